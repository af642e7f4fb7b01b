"""A connection that has a slot's database to itself."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import Any

import psycopg

from paraphe.contracts.target import Slot
from paraphe.evaluator.slots.catalog import Connection
from paraphe.evaluator.slots.writers import lock_holders
from paraphe.service.errors import ConflictError, InputError, ServiceError

_LOCK = 0x70617261706865  # "paraphe"
_SLOT_PATIENCE = "30s"
# Rows go from text back to values under the settings that wrote them (see format_2.sql).
# LOCAL: behind a pooler, the session's next transaction may be the application's.
SETTINGS = """
    SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = 'postgres'; SET LOCAL TimeZone = 'UTC';
    SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'; SET LOCAL lc_monetary = 'C';
    SET LOCAL xmloption = content; SET LOCAL array_nulls = on; SET LOCAL row_security = off;
    SET LOCAL lock_timeout = '30s'; SET LOCAL statement_timeout = '5min'; SET LOCAL jit = off
"""
# Classes of SQLSTATE: the connection, a conflict, resources, a shutdown or timeout, the system, a lock.
_PASSING = ("08", "40", "53", "57", "58", "55P03")


@asynccontextmanager
async def hold(slot: Slot) -> AsyncIterator[Connection]:
    """The lock lives in the database, so it holds across stacks and under any of the database's names."""
    try:
        async with await _connect(slot) as db, _locked(db, slot):
            try:
                yield db
            except psycopg.errors.LockNotAvailable:
                raise ConflictError(f"{slot.name} is locked by {await lock_holders(db)}.") from None
    except psycopg.errors.InsufficientPrivilege as error:
        raise InputError(f"A privilege is missing on {slot.name}: {first_line(error)}.", "target") from None
    except psycopg.Error as error:
        message = f"The database {slot.name} failed: {first_line(error)}"
        if "authentication failed" in message or "does not exist" in message:
            raise InputError(message, "target") from None
        raise ServiceError(message) from None


@asynccontextmanager
async def transaction(db: Connection, force_rollback: bool = False) -> AsyncIterator[None]:
    """Whatever reads or writes the application's rows runs in one."""
    async with db.transaction(force_rollback=force_rollback):
        await db.execute(SETTINGS)
        yield


async def _connect(slot: Slot) -> Connection:
    return await psycopg.AsyncConnection.connect(
        slot.database, autocommit=True, connect_timeout=10, client_encoding="utf8", prepare_threshold=None
    )


@asynccontextmanager
async def _locked(db: Connection, slot: Slot) -> AsyncIterator[None]:
    # A pooler announces a process id of its own making.
    if await _take_lock(db, slot, f"pg_advisory_lock({_LOCK}) WHERE pg_backend_pid() = {db.info.backend_pid}"):
        yield
        return
    # It may lend each transaction another session, so the lock goes with a transaction that stays open.
    async with await _connect(slot) as keeper, keeper.transaction():
        await keeper.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        await _take_lock(keeper, slot, f"pg_advisory_xact_lock({_LOCK})")
        yield


async def _take_lock(db: Connection, slot: Slot, call: str) -> bool:
    patience = f"SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = '{_SLOT_PATIENCE}'"
    try:
        return bool(await last_rows(db, patience, f"SELECT {call}"))
    except psycopg.errors.LockNotAvailable:
        raise ServiceError(
            f"{slot.name} is in use by another trial, or by a command that records on it."
        ) from None


async def last_rows(db: Connection, *statements: str) -> list[tuple[Any, ...]]:
    """Runs them in one round trip, and gives the rows of the last."""
    cursor = await db.execute(";".join(statements).encode())
    while cursor.nextset():
        pass
    return await cursor.fetchall()


def may_pass(error: psycopg.Error) -> bool:
    """Whether the same statement may succeed later, with nothing corrected."""
    return error.sqlstate is None or error.sqlstate.startswith(_PASSING)


def first_line(error: psycopg.Error) -> str:
    return str(error).strip().partition("\n")[0]


def with_hint(error: psycopg.Error) -> str:
    return f"{first_line(error)}. {error.diag.message_hint or ''}".strip()
