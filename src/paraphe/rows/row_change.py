"""Defines how a changed row is described."""

from typing import Literal

from paraphe.contracts.wire import Wire

Row = dict[str, str | None]
Columns = dict[str, str]  # each column's name, and its kind, which says how its values are compared


class RowChange(Wire):
    """Holds one row as it was before a change and after it. An insert has no `before`, and a delete has no `after`."""

    table: str
    operation: Literal["insert", "update", "delete"]
    key: Row
    before: Row | None
    after: Row | None
    changed: list[str] = []
    """For an update, these are the columns that differ. Reports leave out those that the target ignores."""
