"""Follows the references between rows, whatever the type of their keys."""

from typing import NamedTuple

from paraphe.evaluator.slots.lookup import Lookup
from paraphe.rows.row_change import Row


class Reference(NamedTuple):
    """Says that a column holds the `key` of a row of `owner`, which need not be that table's primary key."""

    table: str
    column: str
    owner: str
    key: str

    async def parent(self, value: str | None, lookup: Lookup) -> Row | None:
        """Returns the row that a value of the column refers to, if there is one."""
        return next(iter(await lookup.rows(self.owner, {self.key: value}, 1)), None) if value else None


def references_from(table: str, lookup: Lookup) -> list[Reference]:
    """Returns a table's foreign keys, and the references that the names of its other columns suggest."""
    found = []
    for column in lookup.tables[table].columns:
        if declared := lookup.foreign_keys.get((table, column)):
            found.append(Reference(table, column, *declared))
            continue
        for owner in lookup.likely_tables(table, column)[:1]:
            if len(key := lookup.tables[owner].key) == 1:
                found.append(Reference(table, column, owner, key[0]))
    return found
