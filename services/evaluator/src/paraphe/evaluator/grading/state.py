"""Criterion 2, for the database: every expected row changed, and no other."""

from paraphe.contracts.wire import suggest
from paraphe.evaluator.grading.changes import Columns, Row, RowChange
from paraphe.evaluator.grading.gaps import Gap
from paraphe.evaluator.grading.matching import Expected, holds, pair, show
from paraphe.evaluator.suites.expectations import Change
from paraphe.service.errors import InputError

MOST_GAPS = 50


def check_names(expected: list[Change], tables: dict[str, Columns]) -> None:
    """A misspelt table or column is the suite's mistake, and must not be scored as the model's."""
    for change in expected:
        if change.table not in tables:
            raise InputError(
                f"changes: the table {change.table} is unknown, or the target ignores it. {suggest(change.table, tables)}"
            )
        columns = tables[change.table]
        if unknown := sorted({*change.where, *change.set} - columns.keys()):
            raise InputError(
                f"changes: {change.table} has no column {unknown[0]}. {suggest(unknown[0], columns)}"
            )


def check_rows(expected: list[Change], found: list[RowChange], tables: dict[str, Columns]) -> list[Gap]:
    def is_like(values: dict[str, Expected], row: Row | None, table: str) -> bool:
        return all(holds(value, (row or {})[name], tables[table][name]) for name, value in values.items())

    def explains(change: Change, row: RowChange) -> bool:
        return (
            (change.operation, change.table) == (row.operation, row.table)
            and is_like(change.where, row.before, row.table)
            and is_like(change.set, row.after, row.table)
            and change.set.keys() >= set(row.changed)
        )

    wanted = sorted(expected, key=lambda change: change.optional)
    pairs = pair(wanted, found, explains)
    met = set(pairs.values())
    missing = [change for n, change in enumerate(wanted) if n not in met and not change.optional]
    extra = [row for n, row in enumerate(found) if n not in pairs]
    gaps = [Gap("missing_change", f"This did not happen: {_wish(change)}.") for change in missing]
    gaps += [Gap("unexpected_change", f"Nobody asked for this: {describe(row)}.") for row in extra[:MOST_GAPS]]
    if len(extra) > MOST_GAPS:
        gaps.append(Gap("unexpected_change", f"Nobody asked for {len(extra) - MOST_GAPS} more row changes."))
    return gaps


def _wish(change: Change) -> str:
    where = f" ({show(change.where)})" if change.where else ""
    return f"{change.operation} in {change.table}{where}" + (f": {show(change.set)}" if change.set else "")


def describe(row: RowChange) -> str:
    if row.before is None or row.after is None:
        return f"{row.operation} in {row.table}: {show(row.after or row.before or {})}"
    moves = (
        f"{show({name: row.before[name]})} became {show({'': row.after[name]})[3:]}" for name in row.changed
    )
    return f"update in {row.table} ({show(row.key)}): {', '.join(moves)}"
