"""Turns the rows that an author changed into a task's `changes`, each according to its role."""

from dataclasses import dataclass, field
from typing import Any

from paraphe.authoring.drafting.bookkeeping import allowing, blank_columns, history_of
from paraphe.authoring.drafting.dates import RelativeDates
from paraphe.authoring.drafting.masking import ANY
from paraphe.authoring.drafting.upkeep import entries_for_upkeep
from paraphe.authoring.drafting.values import ValueDrafter
from paraphe.authoring.experiments.analyst import Analyst
from paraphe.authoring.experiments.comparing import Cell, ComparedRow
from paraphe.authoring.experiments.plays import Experiments
from paraphe.authoring.yaml_editing import Inline
from paraphe.contracts.history import History
from paraphe.contracts.ignore import Ignore
from paraphe.evaluator.trials.recordings import RecordedRow
from paraphe.rows.row_change import RowChange

_NOT_EMPTY = {"pattern": ".+"}
_ANY_NUMBER_OF = {"many": True, "optional": True}


@dataclass
class Changes:
    """Holds the entries of a task's `changes`, and the rows for its recording."""

    entries: list[Inline] = field(default_factory=list)
    rows: list[RecordedRow] = field(default_factory=list)
    drafted: dict[ComparedRow, Inline] = field(default_factory=dict)
    """This gives the entry of each row that is not upkeep."""


def to_watch(rows: list[ComparedRow], ignore: Ignore, has_other_outcome: bool) -> list[str]:
    """Returns what the target ignores and this task must check: the tables and columns that hold what it asks for.

    `has_other_outcome` says that the task also has an answer or a download.
    """
    required = [each for each in rows if each.role == "required"]
    is_all_ignored = not has_other_outcome and not any(is_checked(each.row, ignore) for each in required)
    names = []
    for each in required:
        table = each.row.table
        asked = [cell for cell in each.cells if cell.follows_value or (cell.is_entered and cell.is_given)]
        follows_the_task = bool(each.net.requests) and any(cell.moves for cell in each.cells)
        if ignore.table(table) and (asked or is_all_ignored or follows_the_task):
            names.append(table)
        cells = each.cells if is_all_ignored and each.row.before else asked
        names += [f"{table}.{cell.column}" for cell in cells if ignore.column(table, cell.column)]
    return list(dict.fromkeys(names))


def is_checked(row: RowChange, ignore: Ignore) -> bool:
    """Returns whether a verdict would see a row's change."""
    has_column = row.operation != "update" or any(not ignore.column(row.table, name) for name in row.changed)
    return has_column and not ignore.table(row.table)


def _counts_a_batch(cell: Cell, row: RowChange, row_count: int) -> bool:
    """Returns whether a number that nobody entered went up by more than one, and by no more than the task has rows."""
    before, after = (row.before or {})[cell.column] or "", cell.value or ""
    if cell.kind != "number" or cell.is_entered or cell.follows_value or cell.referent or cell.generated:
        return False
    return before.isdecimal() and after.isdecimal() and 1 < int(after) - int(before) <= row_count


class ChangeDrafter:
    """Drafts the entries for the rows that a verdict would see."""

    def __init__(
        self,
        rows: list[ComparedRow],
        experiments: Experiments,
        analyst: Analyst,
        ignore: Ignore,
        dates: RelativeDates,
    ) -> None:
        self._rows = [each for each in rows if is_checked(each.row, ignore)]
        self._own = [each for each in self._rows if each.role != "upkeep"]
        self._experiments, self._analyst, self._ignore = experiments, analyst, ignore
        self._values = ValueDrafter(analyst, self._own, dates)
        self._control_rows = experiments.control.rows if experiments.control else []

    async def draft(self, known_history: list[History]) -> Changes:
        """Returns the entries, without those that the target's own `history` makes needless."""
        changes, unknown = Changes(), []
        for each in sorted(self._own, key=lambda each: (each.role != "required", each.row.before is None)):
            recorded = RecordedRow(row=each.row, required=each.role == "required")
            changes.drafted[each] = await self._entry(each, recorded)
            changes.rows.append(recorded)
            known = allowing(history_of(each, self._own, self._analyst.lookup), known_history)
            # The target's entry needs one for the record, which has none if only ignored columns of it changed.
            if known is None or any(cell.record not in self._own for cell in each.about if cell.record):
                unknown.append(each)
            elif each.role == "history":  # The target's entry takes the place of the task's, and may pin less.
                recorded.asked = [name for name in recorded.asked if name in {*known.refers, *known.set}]
        entries = [
            self._named(each, entry)
            for each, entry in changes.drafted.items()
            if each.role != "history" or each in unknown
        ]
        entries += [entry for each in unknown if (entry := await self._other_saves(each))]
        upkeep = [each for each in self._rows if each.role == "upkeep"]
        entries += entries_for_upkeep(upkeep, self._control_rows, self._analyst, self._ignore)
        changes.rows += [RecordedRow(row=each.row, required=False) for each in upkeep if each.is_demonstrated]
        # Required entries may be alike, as two equal lines of an order are. Any number of rows fit one with `many`.
        changes.entries = [
            entry for n, entry in enumerate(entries) if "many" not in entry or entry not in entries[:n]
        ]
        return changes

    async def _entry(self, compared: ComparedRow, recorded: RecordedRow) -> Inline:
        row = compared.row
        if compared.role == "history":
            return await self._history(compared, recorded)
        entry = Inline({row.operation: row.table})
        if row.before:
            entry["where"] = await self._where(compared)
        if row.before and row.after:
            entry |= await self._update(compared, recorded)
        elif row.after:
            entry |= await self._insert(compared, recorded)
        if compared.role == "required":
            return entry
        recorded.asked, recorded.asked_paths = [], {}
        cells = compared.cells
        is_only_touched = row.before and row.after and all(cell.generated or cell.is_stamp for cell in cells)
        return Inline(entry | (_ANY_NUMBER_OF if is_only_touched else {"optional": True}))

    async def _where(self, compared: ComparedRow) -> dict[str, Any]:
        row = compared.row
        made = [each for each in self._own if each.row.before is None and each.net.values == row.before]
        if compared.net.is_transient and made:
            return {name: {"same_as": f"{self._values.name_of(made[0])}.{name}"} for name in row.key}
        return await self._analyst.namer.where(row.table, row.before or {})

    def _watched(self, compared: ComparedRow) -> list[Cell]:
        return [cell for cell in compared.cells if not self._ignore.column(compared.row.table, cell.column)]

    async def _update(self, compared: ComparedRow, recorded: RecordedRow) -> dict[str, Any]:
        """Returns an update's `set`, and its `ignore`, which has the columns that any save or any visit changes."""
        row, cells = compared.row, self._watched(compared)
        free = [name for name in dict.fromkeys(cell.column for cell in cells) if self._is_free(compared, name)]
        values = await self._values.of_cells(
            compared, [cell for cell in cells if cell.column not in free], recorded
        )
        unsteady = [name for name, value in values.items() if value == ANY]
        values |= {name: _NOT_EMPTY for name in unsteady if (row.after or {})[name]}
        visited = [name for each in self._control_rows if each.table == row.table for name in each.changed]
        ignored = [*free, *(name for name in visited if name not in values), *compared.net.changed_twice]
        # A route that saves in several requests moves a clock or a total several times.
        ignored += [
            cell.column for cell in cells if cell.is_clock or _counts_a_batch(cell, row, len(self._own))
        ]
        ignored = [name for name in dict.fromkeys(ignored) if not self._ignore.column(row.table, name)]
        return {"set": values or dict.fromkeys(free, ANY)} | ({"ignore": ignored} if ignored else {})

    def _is_free(self, compared: ComparedRow, column: str) -> bool:
        """Returns whether a column only tells that the row was saved or visited, and nothing of what was done."""
        cell = next(cell for cell in compared.cells if cell.column == column)
        if cell.path is not None or cell.link or cell.is_entered:
            return False
        is_saved = any(
            column in part.changed for exchange, part in compared.net.parts if exchange in compared.net.requests
        )
        is_visited = any(
            each.table == compared.row.table and column in each.changed for each in self._control_rows
        )
        if is_visited and compared.net.requests and not is_saved:
            return True
        return compared.only_marks_a_save(cell)

    async def _insert(self, compared: ComparedRow, recorded: RecordedRow) -> dict[str, Any]:
        """Returns an insertion's `set` and `empty`. Defaults are pinned too, or an agent could set anything beside the task."""
        cells = [cell for cell in self._watched(compared) if not cell.is_stamp]
        blank = [
            cell
            for cell in cells
            if cell.path is None and not cell.generated and not (cell.value or "").strip()
        ]
        cells = sorted((cell for cell in cells if cell not in blank), key=lambda cell: not cell.is_given)
        in_order = [cell for cell in compared.cells if cell in cells and cell.path is not None]
        values = await self._values.of_cells(
            compared, [*(c for c in cells if c.path is None), *in_order], recorded
        )
        pinned = {name: value for name, value in values.items() if value != ANY}
        empty = [cell.column for cell in blank]
        return {"set": pinned or {next(iter(compared.net.values)): ANY}} | ({"empty": empty} if empty else {})

    async def _history(self, compared: ComparedRow, recorded: RecordedRow) -> Inline:
        """Returns an entry for any number of lines about one record."""
        in_columns = [cell for cell in compared.about if cell.path is None]
        values = await self._values.of_cells(compared, in_columns or compared.about, recorded)
        empty = blank_columns(compared, self._own, self._analyst.lookup)
        entry = Inline(insert=compared.row.table, set=values)
        return Inline(entry | ({"empty": empty} if empty else {}) | _ANY_NUMBER_OF)

    async def _other_saves(self, compared: ComparedRow) -> Inline | None:
        """Returns an entry for more lines of history, if a required row is one that also carries the author's comment.

        A comment and an edit that were saved together can also be saved apart, which adds a line with no comment.
        """
        if compared.role != "required" or not compared.about:
            return None
        entry = await self._history(compared, RecordedRow(row=compared.row))
        return entry if "empty" in entry else None

    def _named(self, compared: ComparedRow, entry: Inline) -> Inline:
        if (name := self._values.names.get(compared)) is None:
            return entry
        operation = compared.row.operation
        return Inline({operation: entry[operation], "name": name} | entry)
