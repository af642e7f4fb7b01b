"""A row that changed."""

from typing import Literal

from paraphe.contracts.wire import Wire

Row = dict[str, str | None]
Columns = dict[str, str]  # with how their values compare


class RowChange(Wire):
    table: str
    operation: Literal["insert", "update", "delete"]
    key: Row
    before: Row | None
    after: Row | None
    changed: list[str] = []
    """For an update: the columns that differ. Reports leave out the incidental ones."""
