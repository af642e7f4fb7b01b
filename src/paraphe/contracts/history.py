"""Defines the part of a target that says where the application keeps the history of its records."""

from typing import Annotated

from pydantic import Field

from paraphe.contracts.wire import Many, Wire


class History(Wire):
    """Allows, in every task, any number of new rows in a table, provided that they are about a row that the task changes."""

    table: str
    refers: dict[str, Annotated[str, Field(pattern=r"^.+\.[^.]+$")]] = Field(min_length=1)
    """Each of these columns must hold a value of such a row, written `table.column`. It may be a line of history too."""
    set: dict[str, str] = {}
    """These columns must hold these values, such as the type of the record."""
    empty: Many = []
    """These columns must be NULL or blank, so that no comment passes for history."""
