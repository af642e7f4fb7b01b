"""Defines the lines of JSON that a command and its keeper of copies send each other."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from paraphe.contracts.copies import Copy
from paraphe.contracts.target import Target
from paraphe.evaluator.slots.outside_changes import OutsideChanges

LONGEST_LINE = 16 * 2**20  # bytes


class Order(BaseModel):
    """Is the first line that a keeper reads."""

    target: Target
    """This holds the first slot as this machine reaches it, and the keys that say how to copy it."""
    folder: Path
    """The user's command runs here."""
    logs: Path
    count: int
    outside_changes: OutsideChanges | None


class RunOnCopies(BaseModel):
    """Names the run that plays on the copies, which the keeper stops before it removes them."""

    evaluator_url: str
    token: str
    run_id: str


class Report(BaseModel):
    """Is a line that a keeper writes."""

    kind: Literal["ready", "warning", "outside_changes", "wrong_input", "failure"]
    message: str = ""
    copies: list[Copy] = []
