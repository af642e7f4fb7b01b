"""Finds the columns that any save stamps on a record: its clock, its count of saves, and who saved it."""

from paraphe.authoring.experiments import shapes
from paraphe.authoring.experiments.comparing import Cell, ComparedRow
from paraphe.authoring.experiments.plays import Experiments
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.rows.parsing.clocks import is_clock
from paraphe.rows.row_change import RowChange


class StampFinder:
    """Tells stamps by their values, among the columns that a save changes whatever the author entered."""

    def __init__(self, experiments: Experiments, lookup: Lookup) -> None:
        self._lookup = lookup
        self._later_rows = experiments.later_edit.rows if experiments.later_edit else []
        self._values_of_the_login = {
            value for row in experiments.login_rows for value in (row.after or {}).values() if value
        }

    async def mark(self, rows: list[ComparedRow]) -> None:
        """Sets `is_stamp` on the cells of the rows."""
        edited = [each for each in rows if _is_plain_edit(each)]
        of_edited = {name for each in edited for name in await self._of_update(each, set())}
        for each in rows:
            stamps = await (self._of_update(each, of_edited) if each.row.before else self._of_insert(each))
            for cell in each.cells:
                cell.is_stamp = cell.column in stamps

    async def _of_update(self, compared: ComparedRow, of_edited: set[str]) -> list[str]:
        """Returns the stamps among the columns that changed alike when another value was saved.

        `of_edited` has the stamps of the rows that the author edited. A row that got only those was saved with them.
        """
        other = compared.with_other_value
        alike = [name for name in _impersonal_columns(compared) if other and name in other.changed]
        is_plain_edit = _is_plain_edit(compared) or of_edited.issuperset(compared.row.changed)
        return await self._stamps(compared.row, alike, is_plain_edit)

    async def _of_insert(self, compared: ComparedRow) -> list[str]:
        """Returns the stamps among the columns that changed when the new record was edited, and not while it was made."""
        while_made = {name for _, part in compared.net.parts for name in part.changed}
        stamps = []
        for row in self._later_rows:
            if (row.table, row.operation) == (compared.row.table, "update"):
                names = [name for name in _impersonal_columns(compared) if name in {*row.changed} - while_made]
                stamps += await self._stamps(row, names, is_plain_edit=True)
        return stamps

    async def _stamps(self, update: RowChange, columns: list[str], is_plain_edit: bool) -> list[str]:
        before, after = update.before or {}, update.after or {}
        # A clock that is set for the first time may be the whole meaning of a write, unless that write is a plain edit.
        clocks = [
            name
            for name in columns
            if is_clock(after[name] or "") and (shapes.has_a_time(before[name]) or is_plain_edit)
        ]
        # In a row that the author did not edit, a count is a total of the business, such as a stock.
        counts = [name for name in columns if is_plain_edit and self._is_count(update, name)]
        return [*clocks, *counts, *[name for name in columns if await self._is_author(update, name, clocks)]]

    def _is_count(self, update: RowChange, column: str) -> bool:
        old, new = (update.before or {})[column] or "", (update.after or {})[column]
        is_number = self._lookup.tables[update.table].columns[column] == "number" and old.isdecimal()
        return is_number and new == str(int(old) + 1) and not self._lookup.is_reference(update.table, column)

    async def _is_author(self, update: RowChange, column: str, clocks: list[str]) -> bool:
        """Returns whether a column got a value that the login wrote, and is set on exactly the rows that have a clock.

        An assignee may be the user too, but then some row has one without the clock, or the clock without one.
        """
        table, lookup = update.table, self._lookup
        # A number that replaces another may be a state that happens to equal the user's key.
        may_be_a_user = (update.before or {})[column] is None or (table, column) in lookup.foreign_keys
        if not may_be_a_user or (update.after or {})[column] not in self._values_of_the_login:
            return False
        return any([await lookup.are_null_together(table, column, clock) for clock in clocks])


def _is_plain_edit(compared: ComparedRow) -> bool:
    """Returns whether the author replaced a value that the row had."""
    before = compared.row.before or {}
    return any(_is_input(cell) and before.get(cell.column) for cell in compared.cells)


def _is_input(cell: Cell) -> bool:
    return cell.follows_value and (cell.is_entered or cell.is_given)


def _impersonal_columns(compared: ComparedRow) -> list[str]:
    """Returns the written columns that hold nothing which the author entered or the wording gives."""
    return [
        cell.column
        for cell in compared.cells
        if not (cell.path or cell.is_entered or cell.follows_value or (cell.is_given and cell.referent))
    ]
