"""Says what a pinned mandate would change, before any page is opened, and whether that is already so."""

import hashlib
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Literal, NamedTuple

from psycopg.sql import SQL

from paraphe.contracts.catalogue import Catalogue, WriteSpec
from paraphe.contracts.mandates import CheckedGrant
from paraphe.contracts.readings import CoveredWrite, OperationReading, Reading
from paraphe.contracts.witness import RecordLine
from paraphe.rows.expected import Match, Value
from paraphe.rows.operation_changes import announced_changes
from paraphe.rows.parsing.values import read_number
from paraphe.witness.connection import Reader
from paraphe.witness.expectation import RowCheck, look_alikes
from paraphe.witness.fields import column_holds_exactly, is_unpredictable
from paraphe.witness.looking import look_at
from paraphe.witness.tables import Kind, TableShape

Standing = Literal["as_asked", "differs", "cannot_tell"]
"""This says whether the database already holds what some writes would put there."""


class Place(NamedTuple):
    """Names something on which two writes must agree: a cell's value, or which row has a value of a unique column."""

    table: str
    column: str
    row_or_value: str
    is_unique_value: bool = False


@dataclass
class Preview:
    """Holds what the database says of the writes of a mandate."""

    lines: list[RecordLine] = field(default_factory=list)
    checks: list[RowCheck] = field(default_factory=list)
    standing: Standing = "cannot_tell"
    claims: dict[Place, str] = field(default_factory=dict)
    """This gives what the writes leave in each place."""
    to_overwrite: set[str] = field(default_factory=set)
    """Each hash stands for a cell that the writes would change, with its present value, or for the rows to delete."""
    by_grant: list["Preview"] = field(default_factory=list)
    """This holds what the database says of each grant by itself."""

    @property
    def is_repeatable(self) -> bool:
        """Returns whether making the writes twice leaves the same rows as making them once."""
        return self.standing != "cannot_tell" and all(check.action != "insert" for check in self.checks)

    @property
    def has_missing_record(self) -> bool:
        return any(line.is_missing for line in self.lines)

    def has_done_only(self, action: Literal["insert", "delete"]) -> bool:
        """Returns whether the writes only insert, or only delete, and the database looks as if they were made."""
        return self.standing == "as_asked" and all(check.action == action for check in self.checks)


async def preview(reader: Reader, catalogue: Catalogue, grants: list[CheckedGrant]) -> Preview:
    """Reads the records that these grants would write. Each of their values must be pinned, and each record known."""
    by_grant = [await _preview_together(reader, catalogue, [grant]) for grant in grants]
    whole = by_grant[0] if len(grants) == 1 else await _preview_together(reader, catalogue, grants)
    return replace(whole, by_grant=by_grant)


async def _preview_together(reader: Reader, catalogue: Catalogue, grants: list[CheckedGrant]) -> Preview:
    writes = [_as_write(grant, catalogue[grant.operation]) for grant in grants]
    reading = Reading(operations=[OperationReading(writes=[write]) for write in writes])
    look = await look_at(reader, catalogue, reading, since=0)
    found = Preview(look.summary.records, look.expectation.checks)
    for check in found.checks:
        table = await reader.shape(check.table)
        found.claims |= _claims_of(check, table)
        found.to_overwrite |= _to_overwrite(check, table)
    standings = {await _standing_of(reader, check) for check in _without_overwritten_columns(found.checks)}
    accounts_for_all = all(_is_described(write, catalogue[write.operation]) for write in writes)
    if standings and "cannot_tell" not in standings and accounts_for_all:
        found.standing = "differs" if "differs" in standings else "as_asked"
    return found


async def values_that_do_not_fit(reader: Reader, checks: list[RowCheck]) -> list[tuple[str, str]]:
    """Returns each value that its column would refuse, round or cut, with that column's type."""
    found = []
    for check in checks:
        table = await reader.shape(check.table)
        for column, text in check.set.items():
            kind, declared = table.columns[column], table.declared_types[column]
            if not isinstance(text, str) or column in check.where:
                continue
            wanted: str | Decimal | None = None
            if kind in ("integer", "number") and declared != "money":
                wanted = read_number(text)
            elif kind == "text" and declared.endswith(")"):
                wanted = text
            if wanted is not None and not await _keeps_whole(reader, wanted, declared):
                found.append((text, declared))
    return found


async def _keeps_whole(reader: Reader, wanted: str | Decimal, declared_type: str) -> bool:
    """Returns whether a value comes back unchanged from a type, which is spelt as the database itself spelt it."""
    own = "numeric" if isinstance(wanted, Decimal) else "text"
    query = SQL("SELECT $1::text::{own}::{declared}::{own} = $1::text::{own}").format(
        own=SQL(own), declared=SQL(declared_type)
    )
    return await reader.can_run(query, [str(wanted)]) and (await reader.fetch(query, [str(wanted)]))[0][0]


def _as_write(grant: CheckedGrant, spec: WriteSpec) -> CoveredWrite:
    """Returns the write as the gate would read it: with a key for each record, and a request's text for each option."""
    sent = {
        name: grant.keys.get(name) or [spec.values[name].options.get(text, text)]
        for name, text in grant.pinned().items()
    }
    return CoveredWrite(operation=grant.operation, route=0, values=sent)


def _is_described(write: CoveredWrite, spec: WriteSpec) -> bool:
    """Returns whether the operation's `changes` say where each of the write's values goes, and can read each one."""
    announced = announced_changes(spec, write)
    placed = {name for change in announced for name in change.values}
    return bool(announced) and write.values.keys() <= placed and all(change.read() for change in announced)


def _is_loose(value: Value) -> bool:
    """Returns whether many values would pass a column's test, so that passing it does not show that a write was made."""
    is_a_mere_test = isinstance(value, Match) and any(
        test is not None for test in (value.contains, value.pattern, value.one_of)
    )
    return is_a_mere_test or is_unpredictable(value)


def _without_overwritten_columns(checks: list[RowCheck]) -> list[RowCheck]:
    """Returns the checks without the columns that a later one sets again on the same row."""
    kept = []
    for place, check in enumerate(checks):
        later = [each for each in checks[place + 1 :] if (each.table, each.where) == (check.table, check.where)]
        overwritten = {column for each in later if each.is_keyed and check.is_keyed for column in each.set}
        columns = {column: value for column, value in check.set.items() if column not in overwritten}
        kept.append(check.model_copy(update={"set": columns}))
    return kept


async def _standing_of(reader: Reader, check: RowCheck) -> Standing:
    if any(map(_is_loose, check.set.values())):
        return "cannot_tell"
    table = await reader.shape(check.table)
    if check.action == "insert":
        return "as_asked" if await look_alikes(reader, check, table) else "differs"
    if not check.is_keyed or (table.may_hide_rows and not check.before):
        return "cannot_tell"
    if check.action == "delete":
        return "differs" if check.before else "as_asked"
    holds_all = all(
        column_holds_exactly(value, row[column], table.columns[column])
        for row in check.before
        for column, value in check.set.items()
    )
    return "as_asked" if check.before and holds_all else "differs"


def _to_overwrite(check: RowCheck, table: TableShape) -> set[str]:
    lost: list[object] = [len(check.before)] if check.action == "delete" and check.before else []
    lost += [
        (column, row[column])
        for row in check.before
        for column, value in check.set.items()
        if not (_is_loose(value) or column_holds_exactly(value, row[column], table.columns[column]))
    ]
    return {hashlib.sha256(repr((table.name, check.where, each)).encode()).hexdigest() for each in lost}


def _claims_of(check: RowCheck, table: TableShape) -> dict[Place, str]:
    """Returns the value that a change gives each cell of an existing row, and the row that it gives each unique value."""
    values = {
        column: _comparable(value, table.columns[column])
        for column, value in check.set.items()
        if not _is_loose(value)
    }
    row = repr(sorted(check.where.items() if check.is_keyed else values.items()))
    claims = {Place(table.name, column, row): value for column, value in values.items() if check.is_keyed}
    for column in table.unique_columns & values.keys():
        if isinstance(check.set[column], str) and check.set[column] not in ("", "null"):
            claims[Place(table.name, column, values[column], is_unique_value=True)] = row
    return claims


def _comparable(value: Value, kind: Kind) -> str:
    """Returns one text for the spellings of a value, so that 12.5 and 12.50 do not contradict each other."""
    number = read_number(value) if isinstance(value, str) and kind in ("integer", "number") else None
    return str(value) if number is None else f"{number.normalize():f}"
