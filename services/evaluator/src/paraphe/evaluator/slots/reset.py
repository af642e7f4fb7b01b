"""Undoes the journal, in a time that depends on what was changed and not on the size of the database."""

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial

import psycopg
from psycopg.sql import SQL, Composable, Composed, Identifier, Literal

from paraphe.evaluator.slots import writers
from paraphe.evaluator.slots.catalog import Connection, Table, value_of
from paraphe.evaluator.slots.connection import (
    OWN_APPLICATION,
    SETTINGS,
    check_lock,
    last_rows,
    may_pass,
    with_hint,
)
from paraphe.evaluator.slots.writers import OpenTransaction, Writers
from paraphe.service.errors import InputError

_PAUSE = 0.5  # The application goes on for this many seconds between two tries.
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
# This counts how many more copies of each row there are than in the baseline.
# The order of the writes does not matter.
_BALANCE = """
    SELECT relation, content, sum(sign) AS surplus
    FROM paraphe.journal, LATERAL (VALUES (new, 1), (old, -1)) AS side (content, sign)
    WHERE content IS NOT NULL GROUP BY relation, content HAVING sum(sign) <> 0
"""
_DELETE_BY_KEY = "DELETE FROM ONLY {table} WHERE ({key}) IN (SELECT {key} FROM unnest($1::text[]::{table}[]))"
# This sorts the rows, because on stale statistics a join may compare each row with all the others.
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
_ROWS_BY_KEY = """
    SELECT {row_text} FROM ONLY {table} AS t WHERE ({key}) IN (SELECT {key} FROM unnest($1::text[]::{table}[]))
"""
_ROWS_BY_TEXT = "SELECT {row_text} FROM ONLY {table} AS t WHERE {row_text} = ANY ($1::text[])"
# The trial's writers are remembered, so that their late rows can be told from somebody else's changes.
_FORGET = f"""
    UPDATE paraphe.adoption SET in_trial = false, marked_at = NULL, trial_writers = coalesce((
        SELECT jsonb_agg(jsonb_build_array(role, application, process)) FROM (
            SELECT DISTINCT role, application, process FROM paraphe.journal
            WHERE written_at <= marked_at AND application <> '{OWN_APPLICATION}'
        ) AS writers
    ), trial_writers) WHERE in_trial;
    DELETE FROM paraphe.journal
"""
_KEEP_SEQUENCE = (
    "UPDATE paraphe.sequences SET (value, called) = (SELECT last_value, is_called FROM {}) WHERE name = {}::oid"
)
_SEQUENCES = "paraphe.sequences JOIN pg_sequence ON seqrelid = name WHERE seqrelid <> ALL ({in_use}::oid[])"
_STILL_FIRING = """
    SELECT format('the trigger %%I on %%s', tgname, tgrelid::regclass) FROM pg_trigger
    WHERE tgrelid = ANY (%(tables)s::oid[]) AND tgenabled IN ('A', 'R') AND tgfoid <> 'paraphe.record'::regproc
    UNION ALL SELECT format('the rule %%I on %%s', rulename, ev_class::regclass) FROM pg_rewrite
    WHERE ev_class = ANY (%(tables)s::oid[]) AND ev_enabled IN ('A', 'R')
"""


async def reset(db: Connection, tables: dict[int, Table], others: Writers) -> None:
    """Undoes the whole journal in one transaction. If that fails, the journal stays as it was."""
    await with_writers_paused(db, tables, others, partial(undo_journal, db, tables))


async def with_writers_paused(
    db: Connection,
    tables: dict[int, Table],
    others: Writers,
    work: Callable[[list[OpenTransaction]], Awaitable[None]],
) -> None:
    """Runs `work` in a transaction during which nobody else adds to the journal. Tries again after a conflict.

    `work` is given the transactions that linger in ignored tables. While there are any, the journal cannot be
    locked: `work` then sees it as it was at its start, and what is committed later stays for the next reset.
    """
    deadline = time.monotonic() + writers.PATIENCE
    while True:
        lingering = await others.wait(tables)
        lock = [] if lingering else ["LOCK paraphe.journal IN EXCLUSIVE MODE"]
        try:
            async with db.transaction():
                await db.execute(";".join([SETTINGS, _BEGIN, *lock]).encode())
                await work(lingering)
                return await check_lock(db)
        except (
            psycopg.errors.LockNotAvailable,
            psycopg.errors.SerializationFailure,
            psycopg.errors.DeadlockDetected,
        ):
            if time.monotonic() > deadline:
                raise
            await asyncio.sleep(_PAUSE)


async def undo_journal(db: Connection, tables: dict[int, Table], lingering: list[OpenTransaction]) -> None:
    """Puts the rows back, empties the journal, and rewinds the sequences that no lingering transaction uses."""
    in_use = [oid for writer in lingering for oid in writer.written]
    sequences = _SEQUENCES.format(in_use=Literal(in_use).as_string())
    if balance := await last_rows(db, _BALANCE):
        await _undo(db, tables, balance)
    cached = await last_rows(db, _FORGET, f"SELECT name::text FROM {sequences} AND seqcache > 1")
    # Unlike setval, RESTART makes every session drop the numbers that it has drawn in advance.
    restarts = [f"ALTER SEQUENCE {quoted_name} RESTART" for (quoted_name,) in cached]
    await last_rows(db, *restarts, f"SELECT setval(name, value, called) FROM {sequences}")


async def make_baseline(db: Connection) -> None:
    """Makes the rows and the sequences, as they are now, the baseline that later resets restore."""
    listing = "SELECT name::text, seqrelid FROM paraphe.sequences JOIN pg_sequence ON seqrelid = name"
    sequences = await last_rows(db, _FORGET, listing)
    for quoted_name, oid in sequences:
        await db.execute(SQL(_KEEP_SEQUENCE).format(SQL(quoted_name), oid))


async def _undo(db: Connection, tables: dict[int, Table], balance: list[tuple[int, str, int]]) -> None:
    extra: dict[int, list[str]] = {}
    lacking: dict[int, list[str]] = {}
    for oid, row, surplus in balance:
        (extra if surplus > 0 else lacking).setdefault(oid, []).extend([row] * abs(surplus))
    await db.execute(AS_REPLICA)
    for oid, rows in extra.items():
        async with explained(tables[oid]):
            await delete_rows(db, tables[oid], rows)
    for oid, rows in lacking.items():
        async with explained(tables[oid]):
            await insert_rows(db, tables[oid], rows)
    # The undoing was journaled too, so the journal must now add up to no change.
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


async def present_rows(db: Connection, table: Table, rows: list[str]) -> list[str]:
    """Returns the table's rows that have the key of one of `rows`, or their whole text if it has no key."""
    query = _statement(_ROWS_BY_KEY if table.key else _ROWS_BY_TEXT, table, row_text=await row_text(db, table))
    cursor = await psycopg.AsyncRawCursor(db).execute(query, (rows,))
    return [text for (text,) in await cursor.fetchall()]


async def row_text(db: Connection, table: Table) -> SQL:
    """Returns the SQL expression that writes a row `t` as text, as the journal does."""
    return SQL(await value_of(db, f"SELECT paraphe.row_text({table.oid})"))


async def _run_on(db: Connection, statement: Composed, rows: list[str]) -> None:
    # A raw cursor leaves a `%` in a name alone.
    await psycopg.AsyncRawCursor(db).execute(statement, (rows,))


def _statement(template: str, table: Table, **more: Composable) -> Composed:
    return SQL(template).format(
        table=table.identifier, key=SQL(", ").join(map(Identifier, table.key)), columns=table.writable, **more
    )


@asynccontextmanager
async def explained(table: Table) -> AsyncIterator[None]:
    """Turns a lasting error of Postgres into one that names the table which could not be put back."""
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
