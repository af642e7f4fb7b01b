"""Defines the errors that stop a task before its answer. An error's class says whose fault it is."""

from paraphe.contracts.agent import Cause


class ModelFaultError(Exception):
    """Is raised when the model is at fault, so the task has failed."""


class BudgetError(ModelFaultError):
    """Is raised when the model has spent one of the task's budgets, which `budget` names."""

    def __init__(self, budget: str, message: str) -> None:
        super().__init__(message)
        self.budget = budget


class OutageError(Exception):
    """Is raised when something other than the model is at fault, so the task has no verdict."""

    def __init__(self, message: str, cause: Cause = "infrastructure") -> None:
        super().__init__(message)
        self.cause = cause


class DeclinedError(Exception):
    """Is raised when the operator declines to sign the mandate."""
