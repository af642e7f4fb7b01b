"""Undoes the journal. It costs what was changed, not the size of the database."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import psycopg
from psycopg.sql import SQL, Composable, Composed, Identifier, Literal

from paraphe.evaluator.slots import writers
from paraphe.evaluator.slots.catalog import Connection, Table, value_of
from paraphe.evaluator.slots.connection import SETTINGS, last_rows, may_pass, with_hint
from paraphe.evaluator.slots.writers import OpenTransaction, Writers
from paraphe.service.errors import InputError

_PAUSE = 0.5  # seconds between two tries, in which the application goes on
# The lock is asked for briefly, since the application queues behind it. A crash that loses this commit
# also brings the journal back, so it need not wait for the disk.
_BEGIN = """
    SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SET LOCAL lock_timeout = '500ms'; SET LOCAL synchronous_commit = off
"""
# No foreign key and no trigger of the application acts on rows that are only put back.
# The `=` of a key's type may live in any schema.
AS_REPLICA = """
    SET LOCAL session_replication_role = replica;
    SELECT set_config('search_path', array_to_string(
        array(SELECT quote_ident(name) FROM unnest(current_schemas(false)) AS name)
        || array(SELECT DISTINCT opcnamespace::regnamespace::text FROM pg_opclass
                 WHERE opcnamespace <> 'pg_catalog'::regnamespace), ','), true)
"""
# How many more times each row is there than in the baseline. The order of the writes does not matter.
_BALANCE = """
    SELECT relation, content, sum(sign) AS surplus
    FROM paraphe.journal, LATERAL (VALUES (new, 1), (old, -1)) AS side (content, sign)
    WHERE content IS NOT NULL GROUP BY relation, content HAVING sum(sign) <> 0
"""
_DELETE_BY_KEY = "DELETE FROM ONLY {table} WHERE ({key}) IN (SELECT {key} FROM unnest($1::text[]::{table}[]))"
# Sorted, not joined: on stale statistics a join may compare each row with all the others.
_DELETE_BY_TEXT = """
    DELETE FROM ONLY {table} WHERE ctid = ANY (array(
        SELECT place FROM (
            SELECT place, row_number() OVER (same ORDER BY place DESC NULLS LAST) AS nth,
                count(*) FILTER (WHERE place IS NULL) OVER same AS surplus
            FROM (
                SELECT t.ctid AS place, {row_text} AS content FROM ONLY {table} AS t
                UNION ALL SELECT NULL, unnest($1::text[])
            ) AS listed WINDOW same AS (PARTITION BY content COLLATE "C")
        ) AS copies WHERE nth <= surplus AND place IS NOT NULL
    ))
"""
_INSERT = "INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE SELECT {columns} FROM unnest($1::text[]::{table}[])"
_FORGET = "DELETE FROM paraphe.journal; UPDATE paraphe.adoption SET in_trial = false WHERE in_trial"
_SEQUENCES = "paraphe.sequences JOIN pg_sequence ON seqrelid = name WHERE seqrelid <> ALL ({in_use}::oid[])"
_STILL_FIRING = """
    SELECT format('the trigger %%I on %%s', tgname, tgrelid::regclass) FROM pg_trigger
    WHERE tgrelid = ANY (%(tables)s::oid[]) AND tgenabled IN ('A', 'R') AND tgfoid <> 'paraphe.record'::regproc
    UNION ALL SELECT format('the rule %%I on %%s', rulename, ev_class::regclass) FROM pg_rewrite
    WHERE ev_class = ANY (%(tables)s::oid[]) AND ev_enabled IN ('A', 'R')
"""


async def reset(db: Connection, tables: dict[int, Table], others: Writers) -> None:
    """All or nothing: if it fails, the journal stays whole."""
    deadline = time.monotonic() + writers.PATIENCE
    while True:
        try:
            return await _reset_beside(db, tables, await others.wait(tables))
        except (
            psycopg.errors.LockNotAvailable,
            psycopg.errors.SerializationFailure,
            psycopg.errors.DeadlockDetected,
        ):
            if time.monotonic() > deadline:
                raise
            await asyncio.sleep(_PAUSE)


async def _reset_beside(db: Connection, tables: dict[int, Table], lingering: list[OpenTransaction]) -> None:
    """What a lingering transaction commits later stays in the journal, for the next reset."""
    opening = [SETTINGS, _BEGIN] if lingering else [SETTINGS, _BEGIN, "LOCK paraphe.journal IN EXCLUSIVE MODE"]
    in_use = [oid for writer in lingering for oid in writer.written]
    sequences = _SEQUENCES.format(in_use=Literal(in_use).as_string())
    async with db.transaction():
        if balance := await last_rows(db, *opening, _BALANCE):
            await _undo(db, tables, balance)
        cached = await last_rows(db, _FORGET, f"SELECT name::text FROM {sequences} AND seqcache > 1")
        # Unlike setval, RESTART makes every session drop the numbers that it has drawn in advance.
        restarts = [f"ALTER SEQUENCE {quoted_name} RESTART" for (quoted_name,) in cached]
        await last_rows(db, *restarts, f"SELECT setval(name, value, called) FROM {sequences}")


async def _undo(db: Connection, tables: dict[int, Table], balance: list[tuple[int, str, int]]) -> None:
    extra: dict[int, list[str]] = {}
    lacking: dict[int, list[str]] = {}
    for oid, row, surplus in balance:
        (extra if surplus > 0 else lacking).setdefault(oid, []).extend([row] * abs(surplus))
    await db.execute(AS_REPLICA)
    for oid, rows in extra.items():
        async with _explained(tables[oid]):
            await delete_rows(db, tables[oid], rows)
    for oid, rows in lacking.items():
        async with _explained(tables[oid]):
            await insert_rows(db, tables[oid], rows)
    # The undoing was journaled too, so the books must now balance.
    if left := await (await db.execute(f"{_BALANCE} LIMIT 1")).fetchall():
        cause = "A row does not read as it did before."
        cursor = await db.execute(_STILL_FIRING, {"tables": [*extra, *lacking]})
        if firing := [name for (name,) in await cursor.fetchall()]:
            cause = f"Disable what ENABLE ALWAYS or ENABLE REPLICA lets act on a reset: {', '.join(firing)}."
        raise _failure(tables[left[0][0]], cause)


async def delete_rows(db: Connection, table: Table, rows: list[str]) -> None:
    if table.key:
        statement = _statement(_DELETE_BY_KEY, table)
    else:
        statement = _statement(_DELETE_BY_TEXT, table, row_text=await row_text(db, table))
    await _run_on(db, statement, rows)


async def insert_rows(db: Connection, table: Table, rows: list[str]) -> None:
    await _run_on(db, _statement(_INSERT, table), rows)


async def row_text(db: Connection, table: Table) -> SQL:
    """The expression that writes a row `t` as the journal does."""
    return SQL(await value_of(db, f"SELECT paraphe.row_text({table.oid})"))


async def _run_on(db: Connection, statement: Composed, rows: list[str]) -> None:
    # A raw cursor leaves a `%` in a name alone.
    await psycopg.AsyncRawCursor(db).execute(statement, (rows,))


def _statement(template: str, table: Table, **more: Composable) -> Composed:
    return SQL(template).format(
        table=table.identifier, key=SQL(", ").join(map(Identifier, table.key)), columns=table.writable, **more
    )


@asynccontextmanager
async def _explained(table: Table) -> AsyncIterator[None]:
    try:
        yield
    except psycopg.Error as error:
        if may_pass(error):
            raise
        raise _failure(table, f"Postgres says: {with_hint(error)}") from None


def _failure(table: Table, cause: str) -> InputError:
    return InputError(
        f"{table.label} could not be put back as it was. {cause} The journal is kept, so the next reset tries again.",
        "target",
    )
