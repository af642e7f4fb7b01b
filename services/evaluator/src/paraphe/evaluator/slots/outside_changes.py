"""Describes what was written to a slot outside any trial, which a reset must not erase unless it is told to."""

import asyncio
import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Literal

from paraphe.contracts.ignore import Ignore
from paraphe.evaluator.grading.evidence import Commit
from paraphe.evaluator.grading.rows import RowChecker
from paraphe.evaluator.slots.authorship import Transaction
from paraphe.evaluator.slots.catalog import Connection, Table, value_of
from paraphe.evaluator.slots.diff import diff
from paraphe.rows.row_change import RowChange
from paraphe.service.errors import InputError
from paraphe.service.text import visible

OutsideChanges = Literal["keep", "discard"]

_MOST_TABLES = 8
_MOST_WRITERS = 3
# The entries are read as one transaction, so that a change which was later taken back counts for nothing.
_ENTRIES = """
    SELECT '0', relation, old, new FROM paraphe.journal
    WHERE tx = ANY (%s::xid8[]) AND relation = ANY (%s::oid[]) ORDER BY id
"""
_WAYS_OUT = """\
Nothing was erased. To make these changes part of the baseline, give `--outside-changes keep`, or run \
`paraphe adopt TARGET`. To erase them, give `--outside-changes discard`, or run `paraphe adopt TARGET --discard`.
Paraphe cannot always tell a person from the application. If the application wrote these rows by itself, name \
their tables in the target's `ignore`, or say how long its jobs take in `jobs`."""


class OutsideChangesError(InputError):
    """A reset would erase changes that were made outside any trial. Nothing was erased."""

    def __init__(self, *findings: str) -> None:
        super().__init__("\n".join([*findings, _WAYS_OUT]), "outside_changes")
        self.findings = findings


@dataclass(frozen=True)
class Choice:
    """Holds the user's answer about outside changes. It covers only the changes made before it was given."""

    action: OutsideChanges
    given_at: float = field(default_factory=time.monotonic)
    """This is a time of this process's monotonic clock, since the slot's server may keep another time."""

    async def not_covered(self, db: Connection, transactions: list[Transaction]) -> list[Transaction]:
        age = timedelta(seconds=time.monotonic() - self.given_at)
        given_at = await value_of(db, "SELECT clock_timestamp()") - age
        return [each for each in transactions if each.written_at and each.written_at > given_at]


async def watched_changes(
    db: Connection, tables: dict[int, Table], ignore: Ignore, transactions: list[Transaction]
) -> list[RowChange]:
    """Returns what the transactions changed in all, less the tables and columns that the target ignores."""
    if not transactions:
        return []
    watched = [oid for oid, table in tables.items() if not ignore.table(table.name)]
    entries = await (await db.execute(_ENTRIES, ([each.id for each in transactions], watched))).fetchall()
    rows = RowChecker({table.name: table.columns for table in tables.values()}, ignore)
    # Many rows take seconds to read, during which a worker must still renew its leases.
    return await asyncio.to_thread(lambda: rows.of(Commit(rows=diff(entries, tables).get(0, []))))


def describe(
    slot_name: str, tables: dict[int, Table], changes: list[RowChange], transactions: list[Transaction]
) -> str:
    """Returns the lines that tell the user what was changed on one slot, and by whom."""
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for change in changes:
        counts[change.table][change.operation] += 1
    largest_first = sorted(counts, key=lambda table: (-counts[table].total(), table))
    lines = [
        f"{visible(table)}: {counts[table]['insert']} inserted, {counts[table]['update']} updated, "
        f"{counts[table]['delete']} deleted"
        for table in largest_first[:_MOST_TABLES]
    ]
    if len(counts) > _MOST_TABLES:
        lines.append(f"and {len(counts) - _MOST_TABLES} more tables")
    changed_tables = {oid for oid, table in tables.items() if table.name in counts}
    to_blame = [each for each in transactions if each.writer.role and each.tables & changed_tables]
    writers = dict.fromkeys(map(_name_of_writer, to_blame))
    by_whom = f", by {' and '.join([*writers][:_MOST_WRITERS])}" if writers else ""
    return "\n  ".join([f"{slot_name} was changed outside any trial{by_whom}:", *lines])


def _name_of_writer(transaction: Transaction) -> str:
    role, application = transaction.writer.program
    return visible(f"the role {role} ({application})" if application else f"the role {role}")
