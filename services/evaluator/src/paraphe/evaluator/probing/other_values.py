"""Finds texts to put in a part of a request in place of its own, the likeliest to be accepted first."""

import re

from paraphe.contracts.catalogue import RecordSpec
from paraphe.evaluator.slots.lookup import Column, Lookup
from paraphe.evaluator.trials.wrong_variants import another
from paraphe.rows.row_change import Row, RowChange

WORD = re.compile(r"\w(?:[\w.@-]*\w)?")
"""This matches what may be one value inside a longer text, such as a key in a GraphQL document."""
_ROWS_READ = 50
_OTHERS_OF_A_COLUMN = 2
_MOST_COLUMNS = 4


class OtherValues:
    """Takes other values from the database. `rows` are those that the real request changes."""

    def __init__(self, lookup: Lookup, rows: list[RowChange], records: list[RecordSpec] | None = None) -> None:
        self._lookup, self._rows, self._records = lookup, rows, records or []

    async def for_text(self, text: str) -> list[str]:
        """Returns the same column of other records if the text is one of a changed row, then texts of its own kind."""
        of_records = [
            value for column in await self._columns_with(text) for value in await self.of_column(column, text)
        ]
        return [other for other in dict.fromkeys([*of_records, *self._of_same_kind(text)]) if other != text]

    async def of_column(self, column: Column, text: str) -> list[str]:
        """Returns a column's values in some rows that the request does not change.

        Rows in the state of the changed one come first, since the application may refuse to change any other.
        """
        table, name = column
        changed = [row for row in self._rows if row.table == table and row.before]
        taken = {text, *((row.before or {})[name] for row in changed)}
        rows = await self._lookup.rows(table, {}, _ROWS_READ)
        if changed:
            state = {each: (changed[0].before or {})[each] for each in changed[0].changed}
            rows = [
                *await self._lookup.rows(table, state, _ROWS_READ),
                *sorted(rows, key=lambda row: -_shared(row, state)),
            ]
        others = dict.fromkeys(value for row in rows if (value := row[name]) and value not in taken)
        return list(others)[:_OTHERS_OF_A_COLUMN]

    def is_in_a_row(self, text: str) -> bool:
        return any(text in (row.before or row.after or {}).values() for row in self._rows)

    async def _columns_with(self, text: str) -> list[Column]:
        """Returns the columns that hold a text: in the changed rows, keys first, and in the rows that those refer to."""
        lookup, keys, others = self._lookup, [], []
        for row in self._rows:
            for name, value in (row.before or row.after or {}).items():
                target = self._target_of((row.table, name)) if value else None
                if value == text and row.before and name in row.key:
                    keys.append((row.table, name))
                elif value == text:
                    others.append(target or (row.table, name))
                elif target and not text.isdecimal():
                    # An address may name a parent by a word, such as its slug.
                    for parent in await lookup.rows(target[0], {target[1]: value}, 1):
                        others += [(target[0], column) for column, each in parent.items() if each == text]
        for record in (each for each in self._records if each.table in lookup.tables):
            for name in [record.key] if record.key else lookup.tables[record.table].key:
                if name in lookup.tables[record.table].columns and await lookup.rows(
                    record.table, {name: text}, 1
                ):
                    keys.append((record.table, name))
        return list(dict.fromkeys([*keys, *others]))[:_MOST_COLUMNS] if text else []

    def _target_of(self, column: Column) -> Column | None:
        lookup = self._lookup
        if column in lookup.foreign_keys:
            return lookup.foreign_keys[column]
        likely = [lookup.tables[name] for name in lookup.likely_tables(*column)[:1]]
        return next(((table.name, table.key[0]) for table in likely if len(table.key) == 1), None)

    def _of_same_kind(self, text: str) -> list[str]:
        if text in ("", "null"):
            keys = [value for row in self._rows if row.before for value in row.key.values() if value]
            return ["1", *keys[:1], another(None)]
        if re.fullmatch(r"[0-9]{1,15}", text):
            return [str(int(text) + 1), str(abs(int(text) - 1)), "0"]
        return [another(text), ""]


def _shared(row: Row, state: Row) -> int:
    return sum(row[name] == value for name, value in state.items())
