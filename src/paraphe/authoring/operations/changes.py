"""Writes the `changes` of a learnt operation, from the rows that its request changed."""

from typing import Any

from paraphe.authoring.drafting.masking import ANY
from paraphe.authoring.experiments.comparing import ComparedRow
from paraphe.authoring.operations.values import LearntValue
from paraphe.authoring.yaml_editing import Inline
from paraphe.contracts.catalogue import placeholders_in
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.rows.operation_changes import is_stored_as
from paraphe.rows.row_change import Row, RowChange
from paraphe.service.secrets import Masker


def changes_for(
    rows: list[RowChange],
    required: list[ComparedRow],
    values: list[LearntValue],
    lookup: Lookup,
    masker: Masker,
) -> list[Inline]:
    """Returns one entry for each kind of required row. The records of a batch share one.

    A new row that holds nothing which was entered is optional, unless the write has no other. Its absence does not
    mean that nothing was written.
    """
    entries: list[Inline] = []
    for row in rows:
        compared = next((each for each in required if each.net.kind == (row.table, row.operation)), None)
        if compared is None:
            continue
        entry = Inline({row.operation: row.table})
        if row.before:
            entry["where"] = _where(row, values)
        if row.after:
            entry["set"] = _set(row, compared, values, lookup, masker.mask_row(row.table, row.after))
        if entry not in entries:
            entries.append(entry)
    inputs = {value.name for value in values if value.key is None}
    main = [entry for entry in entries if "where" in entry or placeholders_in(entry) & inputs]
    main = main or [entry for entry in entries if placeholders_in(entry)] or entries
    return [*main, *(Inline(entry, optional=True) for entry in entries if entry not in main)]


def _where(row: RowChange, values: list[LearntValue]) -> dict[str, Any]:
    """Returns the column by which a value singles the row out: its own key, or else its reference to a record."""
    before = row.before or {}
    keyed = [(value, value.key) for value in values if value.key]
    own = [(key.column, value) for value, key in keyed if key.table == row.table and key.source != "reference"]
    by_reference = [(key.seen_in[1], value) for value, key in keyed if key.seen_in[0] == row.table]
    for column, value in [*sorted(own, key=lambda pair: pair[0] not in row.key), *by_reference]:
        if before[column] in value.texts:
            return {column: f"{{{value.name}}}"}
    return dict.fromkeys(row.key or list(before)[:1], ANY)


def _set(
    row: RowChange, compared: ComparedRow, values: list[LearntValue], lookup: Lookup, masked: Row
) -> dict[str, Any]:
    """Returns the values and the constants that a row got. `masked` is the row without its secrets."""
    after = row.after or {}
    written: dict[str, Any] = {}
    for cell in (cell for cell in compared.cells if cell.path is None):
        column = cell.column
        if row.before and column not in row.changed:
            continue
        if value := _value_of(
            row.table,
            column,
            after,
            values,
            lookup,
            is_moved_by_value=cell.is_entered or cell.is_given or cell.moves,
        ):
            written[column] = f"{{{value.name}}}"
        elif not (cell.generated or cell.is_stamp or cell.follows_record) and cell.value == masked[column]:
            # It is a constant if the author chose it, or if another record got the same.
            is_choice = cell.is_entered or cell.follows_value
            if row.before and cell.kind != "number" and (is_choice or compared.on_other_record):
                written[column] = cell.value
    return written or {next(iter(row.changed or after)): ANY}


def _value_of(
    table: str, column: str, after: Row, values: list[LearntValue], lookup: Lookup, is_moved_by_value: bool
) -> LearntValue | None:
    """Returns the value that a column got, or None if it only equals one by chance."""
    for value in values:
        if not any(
            is_stored_as(text, after[column], lookup.tables[table].columns[column]) for text in value.texts
        ):
            continue
        if value.key is None and is_moved_by_value and not lookup.is_reference(table, column):
            return value
        if value.key and (
            value.key.seen_in == (table, column) or (value.key.source == "changed row" and is_moved_by_value)
        ):
            return value
    return None
