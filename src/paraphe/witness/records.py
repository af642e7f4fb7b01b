"""Turns the names and the conditions of a mandate's `record` values into keys."""

import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from itertools import permutations

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.sql import SQL, Composable, Identifier, Literal

from paraphe.contracts.catalogue import Catalogue, RecordSpec
from paraphe.contracts.mandates import CheckedGrant, Grant
from paraphe.service.errors import InputError, ServiceError
from paraphe.service.secrets import is_secret_name
from paraphe.witness.tables import Connection, TableShape, read_table

MOST_KEYS = 10_000
"""Conditions that fit more rows than this narrow nothing."""
_MOST_NAME_COLUMNS = 8
_LIMITS = "SET TRANSACTION READ ONLY; SET LOCAL statement_timeout = '5s'; SET LOCAL DateStyle = 'ISO, YMD'"


class UnknownColumnError(ValueError):
    """Is raised when a grant's `where` names a column that its table lacks."""


@asynccontextmanager
async def open_witness(database: str, catalogue: Catalogue) -> AsyncIterator["Witness"]:
    """Connects to an application's database, and turns Postgres's errors into Paraphe's."""
    try:
        conninfo_to_dict(database)
    except psycopg.Error:  # Its message would quote the password.
        raise InputError(
            "Give a URL such as postgresql://user:password@host:5432/database", "database"
        ) from None
    try:
        async with (
            await psycopg.AsyncConnection.connect(
                database, autocommit=True, connect_timeout=10, client_encoding="utf8", prepare_threshold=None
            ) as db,
            db.transaction(),
        ):
            await db.execute(_LIMITS)
            yield Witness(db, catalogue)
    except psycopg.Error as error:
        # Only the server's own errors are quoted, since the others hold its address.
        cause = error.diag.message_primary or "it could not be reached, or it refused the login"
        raise ServiceError(f"The database could not say which records the mandate names: {cause}") from None


def names_records(catalogue: Catalogue) -> bool:
    return any(spec.records for spec in catalogue.values())


async def read_columns(catalogue: Catalogue, database: str | None) -> dict[str, list[str]]:
    """Returns the columns by which each table's records can be narrowed. With no database, there are none."""
    if database is None or not names_records(catalogue):
        return {}
    async with open_witness(database, catalogue) as witness:
        return await witness.columns()


async def check_grants(grants: list[Grant], catalogue: Catalogue, database: str | None) -> list[CheckedGrant]:
    """Returns the grants with the keys of their records. With no database, they get none."""
    if database is None or not names_records({grant.operation: catalogue[grant.operation] for grant in grants}):
        return [CheckedGrant(**dict(grant)) for grant in grants]
    async with open_witness(database, catalogue) as witness:
        return [await witness.check(grant) for grant in grants]


class Witness:
    """Finds the rows that a catalogue's `record` values stand for."""

    def __init__(self, db: Connection, catalogue: Catalogue) -> None:
        self._db, self._catalogue = db, catalogue
        self._shapes: dict[str, TableShape] = {}

    async def columns(self) -> dict[str, list[str]]:
        records = [record for spec in self._catalogue.values() for record in spec.records.values()]
        return {
            record.table: [
                name for name in (await self._shape(record.table)).columns if not is_secret_name(name)
            ]
            for record in records
        }

    async def check(self, grant: Grant) -> CheckedGrant:
        """Returns a grant with the keys of the records that it names or narrows."""
        checked = CheckedGrant(**dict(grant))
        for name, record in self._catalogue[grant.operation].records.items():
            given, where = grant.pinned().get(name), grant.where.get(name, {})
            if given is None and not where:
                continue
            keys = [""] if given == "" else await self._keys(record, given, where)
            if len(keys) <= MOST_KEYS:
                checked.keys[name] = keys
        return checked

    async def _keys(self, record: RecordSpec, name: str | None, where: dict[str, str]) -> list[str]:
        """Returns the keys of the rows that fit. Case and spacing count, unless no row fits when they do."""
        table = await self._shape(record.table)
        key = record.key or table.primary_key
        if key is None:
            raise InputError(
                f"operations: {table.name} has no primary key of one column, so its `record` needs `key`.",
                "target",
            )
        for fault in filter(None, map(table.lacks, [key, *record.name, *record.references])):
            raise InputError(f"operations: {fault}", "target")
        for fault in filter(None, map(table.lacks, where)):
            raise UnknownColumnError(f"where: {fault}")
        for column in filter(is_secret_name, where):
            raise UnknownColumnError(f"where: {column} holds a secret, so it narrows nothing.")
        wanted = [([column], text) for column, text in where.items()]
        wanted += [] if name is None else [(record.name, name)]
        if any("\0" in text for _, text in wanted):  # No column can hold that character.
            return []
        for is_exact in (True, False):
            tests = [await self._test(record, columns, text, is_exact) for columns, text in wanted]
            query = SQL("SELECT DISTINCT coalesce({}::text, '') FROM {} WHERE {} LIMIT {}").format(
                Identifier(key), table.identifier, SQL(" AND ").join(tests), MOST_KEYS + 1
            )
            if rows := await (await self._db.execute(query)).fetchall():
                return sorted(row[0] for row in rows)
        return []

    async def _test(self, record: RecordSpec, columns: list[str], text: str, is_exact: bool) -> Composable:
        """Returns the condition that a row holds a text in these columns, or refers to a row of that name."""
        table, column = await self._shape(record.table), Identifier(columns[0])
        if len(columns) > 1:
            return _is_text([_joined(columns)], text, is_exact)
        if text == "":
            return SQL("coalesce({}::text, '') = ''").format(column)
        if target := await self._target_of(record, columns[0]):
            other, other_key = target
            return SQL("{}::text IN (SELECT {}::text FROM {} WHERE {})").format(
                column,
                Identifier(other_key),
                other.identifier,
                _is_text(_names_of(other, other_key), text, is_exact),
            )
        if columns[0] in table.numbers and re.fullmatch(r"-?[0-9]+(\.[0-9]+)?", text):
            return SQL("{}::numeric = {}::numeric").format(column, Literal(text))
        return _is_text([SQL("{}::text").format(column)], text, is_exact)

    async def _target_of(self, record: RecordSpec, column: str) -> tuple[TableShape, str] | None:
        """Returns the table and the column that a column refers to, or None if it refers to nothing."""
        if declared := (await self._shape(record.table)).foreign_keys.get(column):
            return await self._shape(declared[0]), declared[1]
        other = await self._shape(record.references[column]) if column in record.references else None
        return (other, other.primary_key) if other and other.primary_key else None

    async def _shape(self, table: str) -> TableShape:
        if table not in self._shapes:
            self._shapes[table] = await read_table(self._db, table)
        return self._shapes[table]


def _names_of(table: TableShape, key: str) -> list[Composable]:
    """Returns all that a row may be called: its key, one of its texts, or two of them, as a first and a last name."""
    texts = [column for column in table.texts if not is_secret_name(column)]
    singles: list[Composable] = [SQL("{}::text").format(Identifier(column)) for column in [key, *texts]]
    return singles + [_joined(list(pair)) for pair in permutations(texts[:_MOST_NAME_COLUMNS], 2)]


def _joined(columns: list[str]) -> Composable:
    return SQL("concat_ws(' ', {})").format(SQL(", ").join(map(Identifier, columns)))


def _is_text(expressions: list[Composable], text: str, is_exact: bool) -> Composable:
    """Returns the condition that one of the expressions is the text."""
    spelling = SQL(
        "{}" if is_exact else r"lower(btrim(regexp_replace(translate({}, '’_', ''' '), '\s+', ' ', 'g')))"
    )
    return SQL("{} IN ({})").format(
        spelling.format(Literal(text)), SQL(", ").join(map(spelling.format, expressions))
    )
