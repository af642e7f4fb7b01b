"""Defines a proposal, which is an entry that could be added to a target."""

from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Proposal:
    """Holds an entry that could be added to a target, and the reason to show to the author."""

    place: tuple[str, ...]
    """These keys lead to where the entry goes in the target."""
    entry: Any
    reason: str
    is_likely: bool = True
    """This is true if what was seen bears the proposal out. Any other is written only if a person picks it."""
