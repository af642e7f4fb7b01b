"""Finds the columns that any save stamps on a record: its clock, its count of saves, and who saved it."""

from paraphe.authoring.experiments import shapes
from paraphe.authoring.experiments.comparing import Cell, ComparedRow
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.rows.row_change import RowChange


async def mark_stamps(rows: list[ComparedRow], login_rows: list[RowChange], lookup: Lookup) -> None:
    """Sets `is_stamp` on each cell that changed alike when another value was saved, and is a stamp by its values."""
    of_the_login = {value for row in login_rows for value in (row.after or {}).values() if value}
    for each in rows:
        table, before, other = each.row.table, each.row.before, each.with_other_value
        if before is None or other is None:
            continue
        alike = [
            cell
            for cell in each.cells
            if cell.column in other.changed and not (cell.path or cell.is_entered or cell.follows_value)
        ]
        # A clock that is set for the first time may be the whole meaning of a write, unless that write is a plain edit.
        is_plain_edit = any(cell.follows_value and before[cell.column] for cell in each.cells)
        clocks = [cell for cell in alike if _is_clock(cell) and (before[cell.column] or is_plain_edit)]
        for cell in alike:
            is_count = _counts_on(cell, before[cell.column]) and not lookup.is_reference(table, cell.column)
            # A column that had a value may hold a state whose number is also the user's, unless it refers to a row.
            may_be_a_user = before[cell.column] is None or (table, cell.column) in lookup.foreign_keys
            is_the_user = may_be_a_user and cell.value in of_the_login and not (cell.is_given or cell.moves)
            # An assignee may be the user too, but then some row has one without the clock, or the clock without one.
            is_author = is_the_user and any(
                [await lookup.are_null_together(table, cell.column, clock.column) for clock in clocks]
            )
            cell.is_stamp = cell in clocks or is_count or is_author


def _is_clock(cell: Cell) -> bool:
    return bool(cell.generated) and shapes.is_clock(cell.value or "")


def _counts_on(cell: Cell, before: str | None) -> bool:
    is_number = cell.kind == "number" and not cell.generated and before is not None and before.isdecimal()
    return is_number and cell.value == str(int(before or 0) + 1)
