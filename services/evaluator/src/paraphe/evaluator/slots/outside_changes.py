"""Finds what was written to a slot outside any trial, which a reset must not erase unless it is told to."""

from typing import Literal

from paraphe.service.errors import InputError

OutsideChanges = Literal["keep", "discard"]


class OutsideChangesError(InputError):
    """A reset would erase changes that were made outside any trial. Nothing was erased."""
