"""Selects the few rows that a write is about, and tells which of them were written since some moment."""

import re
import uuid
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass

from psycopg.sql import SQL, Composable, Identifier

from paraphe.rows.row_change import Row
from paraphe.witness.connection import Parameters, Reader
from paraphe.witness.tables import Kind, TableShape

MOST_ROWS = 200
"""A query gives no more rows than this."""
_NEXT_TRANSACTION = "txid_snapshot_xmax(txid_current_snapshot())"


@dataclass(frozen=True)
class Moment:
    """Marks a moment in the database's own time, which is the number of its next transaction."""

    transaction: int
    is_on_replica: bool
    under_way: frozenset[str]
    """These earlier transactions had not ended yet. Each is spelt as the version of the rows that it writes."""


@dataclass(frozen=True)
class StoredRow:
    """Holds some columns of one row."""

    values: Row
    identity: str
    """This is the row's primary key, or an empty text if it has none."""
    version: str
    """This changes whenever the row does."""
    is_recent: bool
    """This is false only if nobody has written the row since the moment that the query was given."""


async def now(reader: Reader) -> Moment:
    ((transaction, is_on_replica, under_way),) = await reader.fetch(
        f"""SELECT {_NEXT_TRANSACTION}, pg_is_in_recovery(),
            ARRAY(SELECT (txid_snapshot_xip(txid_current_snapshot()) & 4294967295)::text)""".encode()
    )
    return Moment(transaction, is_on_replica, frozenset(under_way))


async def select_rows(
    reader: Reader,
    table: TableShape,
    where: Mapping[str, str],
    columns: Iterable[str],
    since: int = 0,
    only_recent: bool = False,
    above_key: int | None = None,
) -> list[StoredRow]:
    """Returns the rows whose columns hold the texts of `where`. `above_key` keeps those with a higher primary key."""
    parameters, wanted = Parameters(), list(dict.fromkeys(columns))
    table.require(*where, *wanted)
    tests = [await _equals(reader, table, column, text, parameters) for column, text in where.items()]
    is_recent = _is_recent(since, parameters) if table.has_versions else SQL("true")
    tests += [is_recent] * only_recent
    key = Identifier(table.primary_key) if table.primary_key else SQL("''")
    if above_key is not None:
        tests.append(SQL("{} > {}::int8").format(key, parameters.add(above_key)))
    query = SQL("SELECT {}::text, {}, {}, ARRAY[{}]::text[] FROM {} AS found WHERE {} LIMIT {}").format(
        key,
        SQL("xmin::text" if table.has_versions else "md5(found::text)"),
        is_recent,
        SQL(", ").join(SQL("{}::text").format(Identifier(column)) for column in wanted),
        table.identifier,
        SQL(" AND ").join(tests or [SQL("true")]),
        MOST_ROWS,
    )
    return [
        StoredRow(dict(zip(wanted, values, strict=True)), identity, version, recent)
        for identity, version, recent, values in await reader.fetch(query, parameters)
    ]


async def highest_key(reader: Reader, table: TableShape) -> int | None:
    """Returns the table's highest primary key, or None if that key is no integer."""
    if table.primary_key is None or table.columns[table.primary_key] != "integer":
        return None
    query = SQL("SELECT coalesce(max({}), 0) FROM {}").format(Identifier(table.primary_key), table.identifier)
    return int((await reader.fetch(query))[0][0])


async def count_rows(reader: Reader, table: TableShape) -> int:
    return int((await reader.fetch(SQL("SELECT count(*) FROM {}").format(table.identifier)))[0][0])


def _is_recent(since: int, parameters: Parameters) -> Composable:
    """Returns the condition that a row was written since a moment. A row holds only 32 bits of its transaction."""
    return SQL("((xmin::text::int8 - {since}::int8) & 4294967295) < {next} - {since}::int8").format(
        since=parameters.add(since), next=SQL(_NEXT_TRANSACTION)
    )


async def _equals(
    reader: Reader, table: TableShape, column: str, text: str, parameters: Parameters
) -> Composable:
    """Returns the condition that a column holds a request's text. It never raises an error.

    The column's own type compares the two, so that an index serves, and 7 finds 7.00.
    """
    kind, name = table.columns[column], Identifier(column)
    value = _as_value_of(kind, text)
    if value is None:
        return SQL("false")
    if kind == "integer":
        return SQL("{} = {}::text::int8").format(name, parameters.add(value))
    trial = SQL("SELECT FROM {} WHERE {} = $1 LIMIT 0").format(table.identifier, name)
    if kind in ("text", "uuid") or await reader.can_run(trial, [value]):
        return SQL("{} = {}").format(name, parameters.add(value))
    return SQL("{}::text = {}::text").format(name, parameters.add(value))


def _as_value_of(kind: Kind, text: str) -> str | None:
    """Returns a text as a column of that kind can take it, or None if no such column can hold it."""
    if kind == "integer":
        return text if re.fullmatch(r" *[-+]?[0-9]{1,19} *", text) and abs(int(text)) < 2**63 else None
    if kind == "uuid":
        with suppress(ValueError):
            return str(uuid.UUID(text))
        return None
    return None if "\0" in text else text
