"""The ways in which a task stops before its answer. The class says whose fault it is."""

from paraphe.contracts.agent import Cause


class ModelFaultError(Exception):
    """The model's own doing: the task has failed."""


class BudgetError(ModelFaultError):
    def __init__(self, budget: str, message: str) -> None:
        super().__init__(message)
        self.budget = budget


class OutageError(Exception):
    """Not the model's doing: the task has no verdict."""

    def __init__(self, message: str, cause: Cause = "infrastructure") -> None:
        super().__init__(message)
        self.cause = cause


class DeclinedError(Exception):
    """The operator did not sign the mandate."""
