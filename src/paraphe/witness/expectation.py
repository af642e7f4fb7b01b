"""Says which rows a write should change, and finds out afterwards whether it did."""

from collections import Counter
from typing import Literal

from paraphe.contracts.wire import Wire
from paraphe.contracts.witness import Finding, RecordLine
from paraphe.rows.expected import Value
from paraphe.rows.row_change import Row
from paraphe.witness.connection import Reader
from paraphe.witness.fields import column_has_become, column_holds, is_unpredictable
from paraphe.witness.selecting import MOST_ROWS, StoredRow, count_rows, highest_key, select_rows
from paraphe.witness.tables import TableShape

RowFinding = Literal["made", "rewritten", "already", "absent", "different"]
"""A row is `rewritten` if it held the values already, and has been saved again."""


class RowCheck(Wire):
    """Holds one change that a write should make, and what the database held just before."""

    action: Literal["insert", "update", "delete"]
    table: str
    where: dict[str, str]
    """These columns pick out the row. For an insertion, they are its references to the write's records."""
    set: dict[str, Value] = {}
    guessed: list[str] = []
    """These columns of `set` were guessed from the names of fields.

    A guess may be wrong, so a write can have been made although such a column kept its value.
    """
    line: RecordLine = RecordLine()
    before: list[Row] = []
    """This holds the columns of `set`, for each row that `where` picked out."""
    identity: str = ""
    """This is the primary key of the row, if `where` picked out just one. The write may change its other keys."""
    highest_key: int | None = None
    twins: list[str] = []
    """These are the keys of the rows that already looked like the one to insert. Each is empty if there is no key."""
    row_count: int | None = None
    """This is the size of the table, for a deletion that names no row."""

    @property
    def is_keyed(self) -> bool:
        return self.action != "insert" and bool(self.where)


class Expectation(Wire):
    """Holds all that is needed to settle a write, even after a restart."""

    since: int
    """This is the database's next transaction, just before the write left."""
    checks: list[RowCheck]
    is_complete: bool
    """This is true if the checks account for every field that the request changes."""
    is_on_replica: bool = False


class Testimony(Wire):
    """Says whether the database shows a write, as a whole and for each of its records."""

    finding: Finding
    records: list[RecordLine]


async def note_what_is_there(reader: Reader, check: RowCheck) -> None:
    """Fills in what a check needs to know of the table before the write."""
    table = await reader.shape(check.table)
    if check.is_keyed:
        rows = await select_rows(reader, table, check.where, check.set)
        check.before = [row.values for row in rows]
        check.identity = rows[0].identity if len(rows) == 1 else ""
    elif check.action == "delete":
        check.row_count = await count_rows(reader, table)
    elif check.action == "insert":
        check.highest_key = await highest_key(reader, table)
        if check.highest_key is None:
            check.twins = [row.identity for row in await look_alikes(reader, check, table)]


async def look_alikes(reader: Reader, check: RowCheck, table: TableShape) -> list[StoredRow]:
    """Returns the rows, old or new, that look like the one to insert."""
    texts = {
        column: value.strip()
        for column, value in check.set.items()
        if isinstance(value, str) and table.columns.get(column) == "text"
    }
    rows = await select_rows(reader, table, texts | check.where, check.set)
    return [row for row in rows if _shows(row, check, table)]


async def examine(reader: Reader, expectation: Expectation, was_turned_down: bool) -> Testimony:
    """Looks for a write's changes. `was_turned_down` says that the application's answer was a refusal.

    The finding is `absent` only if the database would have shown the write, or the application agrees.
    """
    claimed: set[tuple[str, str]] = set()
    found = [await _examine(reader, check, expectation.since, claimed) for check in expectation.checks]
    if was_turned_down:
        found = list(map(_despite_refusal, expectation.checks, found))
    found = ["made" if each == "rewritten" else each for each in found]
    lines = [
        check.line.model_copy(update={"is_made": each in ("made", "already")})
        for check, each in zip(expectation.checks, found, strict=True)
    ]
    sure = {each for check, each in zip(expectation.checks, found, strict=True) if not _is_guess(check)}
    tables = [await reader.shape(check.table) for check in expectation.checks]
    sees_all = expectation.is_complete and not (
        any(check.guessed for check in expectation.checks) or any(table.may_hide_rows for table in tables)
    )
    finding: Finding
    if "different" in found:
        finding = "different"
    elif "made" in found:
        finding = "partial" if "absent" in sure else "confirmed"
    elif not (sees_all or was_turned_down):
        finding = "different"
    else:
        finding = "absent" if "absent" in found else "unchanged"
    return Testimony(finding=finding, records=lines)


def _despite_refusal(check: RowCheck, found: RowFinding) -> RowFinding:
    """Returns what a finding is worth against the application's refusal. Only the very values outweigh that."""
    if found == "rewritten":
        return "already"
    is_loose = any(map(is_unpredictable, check.set.values()))
    return "different" if found == "made" and is_loose else found


def _is_guess(check: RowCheck) -> bool:
    return bool(check.guessed) and check.set.keys() == {*check.guessed}


async def _examine(reader: Reader, check: RowCheck, since: int, claimed: set[tuple[str, str]]) -> RowFinding:
    table = await reader.shape(check.table)
    if check.action == "insert":
        return await _examine_insertion(reader, check, table, since, claimed)
    if not check.is_keyed:
        return await _examine_table(reader, check, table, since)
    where = {table.key(None): check.identity} if check.identity else check.where
    rows = await select_rows(reader, table, where, check.set, since)
    if not check.before:
        return "different" if rows else "absent"
    if check.action == "delete":
        if len(rows) < len(check.before) or len(rows) == MOST_ROWS:
            return "different" if rows else "made"
        # An application may only mark the row as deleted.
        return "different" if table.has_versions and any(row.is_recent for row in rows) else "absent"
    return _examine_update(check, table, rows)


def _examine_update(check: RowCheck, table: TableShape, rows: list[StoredRow]) -> RowFinding:
    """Compares the rows that `where` picks out with what they held. Most often there is just one."""
    if not rows:
        # Unless its primary key is gone, the row may only have left a view, or taken another name.
        return "absent" if check.identity else "different"
    if len(rows) > 1 or len(check.before) > 1:
        return _examine_several_updates(check, table, rows)
    (row,), (before,) = rows, check.before
    is_rewritten = row.is_recent and table.has_versions
    found = {
        column: _examine_column(expected, before[column], row.values[column], table, column)
        for column, expected in check.set.items()
    }
    counted = {each for column, each in found.items() if each != "absent" or column not in check.guessed}
    if "different" in counted or {"made", "absent"} <= counted:
        return "different"
    if "made" in counted:
        return "made"
    if "absent" in found.values():
        is_unpredictable_only = all(
            is_unpredictable(check.set[name]) for name in found if found[name] == "absent"
        )
        return "different" if is_rewritten and is_unpredictable_only else "absent"
    return "rewritten" if is_rewritten else "already"


def _examine_several_updates(check: RowCheck, table: TableShape, rows: list[StoredRow]) -> RowFinding:
    """Counts a change of several rows as made only if all of them show it."""
    if len(rows) == MOST_ROWS or len(rows) != len(check.before):
        return "different"
    after = Counter(frozenset(row.values.items()) for row in rows)
    if after != Counter(frozenset(row.items()) for row in check.before):
        return "made" if all(_shows(row, check, table) for row in rows) else "different"
    return "absent"


def _examine_column(
    expected: Value, before: str | None, after: str | None, table: TableShape, column: str
) -> RowFinding:
    if is_unpredictable(expected):
        return "absent" if after == before else "made"
    if after == before:
        return "already" if column_holds(expected, after, table.columns[column]) else "absent"
    return "made" if column_has_become(expected, after, table.columns[column]) else "different"


async def _examine_insertion(
    reader: Reader, check: RowCheck, table: TableShape, since: int, claimed: set[tuple[str, str]]
) -> RowFinding:
    """Looks for a new row. One row answers one check, since a batch may add the same row twice."""

    def is_free(row: StoredRow) -> bool:
        return not row.identity or (
            row.identity not in check.twins and (table.name, row.identity) not in claimed
        )

    if not table.has_versions and check.highest_key is None:
        return "different"  # Nothing tells a view's new rows from its old ones.
    if check.twins and not table.primary_key:
        # With no key, a twin that was saved again would pass for a new row. Only their number tells.
        added = len(await look_alikes(reader, check, table)) - len(check.twins)
        if added <= 0:
            return "absent" if added == 0 and len(check.twins) < MOST_ROWS else "different"
    # With a counter for its key, a new row is found by the index, however large the table is.
    rows = await select_rows(
        reader, table, check.where, check.set, since, only_recent=True, above_key=check.highest_key
    )
    for row in filter(is_free, rows):
        if _shows(row, check, table):
            claimed.add((table.name, row.identity))
            return "made"
    if check.highest_key is not None and table.has_versions:
        rows = await select_rows(reader, table, check.where, check.set, since, only_recent=True)
    return "different" if any(map(is_free, rows)) else "absent"


async def _examine_table(reader: Reader, check: RowCheck, table: TableShape, since: int) -> RowFinding:
    """Settles a change that names no row, by whether any row of the table has moved."""
    if not table.has_versions:
        return "different"
    rows = await select_rows(reader, table, {}, check.set, since, only_recent=True)
    if any(not is_unpredictable(value) for value in check.set.values()) and any(
        _shows(row, check, table) for row in rows
    ):
        return "made"
    has_shrunk = check.row_count is not None and await count_rows(reader, table) != check.row_count
    return "different" if rows or has_shrunk else "absent"


def _shows(row: StoredRow, check: RowCheck, table: TableShape) -> bool:
    return all(
        is_unpredictable(value) or column_has_become(value, row.values[column], table.columns[column])
        for column, value in check.set.items()
    )
