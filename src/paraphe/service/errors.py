"""Defines the failures that Paraphe explains in one sentence, without a traceback."""


class ParapheError(Exception):
    """An error of this kind has a message that names the cause and can be shown to the user."""


class InputError(ParapheError):
    """The caller asked for something wrong. `field` is the part of the request to correct."""

    def __init__(self, message: str, field: str = "") -> None:
        super().__init__(message)
        self.field = field


class TaskError(InputError):
    """One task is at fault. The others can still be played."""


class NotFoundError(ParapheError):
    """No run, task or session has that id."""


class ConflictError(ParapheError):
    """The request is well formed, but it comes too early or too late."""


class ServiceError(ParapheError):
    """Something that Paraphe relies on is missing, down or broken."""


class BusyError(ServiceError):
    """A service is at its limit for now."""
