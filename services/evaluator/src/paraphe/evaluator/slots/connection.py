"""Connects to a slot's database, and holds the lock that keeps other trials off it."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from typing import Any
from weakref import WeakKeyDictionary

import psycopg

from paraphe.contracts.target import Slot
from paraphe.evaluator.slots.catalog import Connection, value_of
from paraphe.evaluator.slots.writers import lock_holders
from paraphe.service.errors import ConflictError, InputError, ServiceError

_LOCK = 0x70617261706865  # "paraphe"
_SLOT_PATIENCE = "30s"
LONGEST_TRIAL = "30min"  # Whoever must not cut a trial short waits this long for its slot.
OWN_APPLICATION = "Paraphe journal"  # The journal knows Paraphe's own writes by this application_name.
# Rows go from text back to values under the settings that wrote them (see format_2.sql).
# The settings are LOCAL because, behind a pooler, the session's next transaction may be the application's.
SETTINGS = f"""
    SET LOCAL DateStyle = 'ISO, YMD'; SET LOCAL IntervalStyle = 'postgres'; SET LOCAL TimeZone = 'UTC';
    SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex'; SET LOCAL lc_monetary = 'C';
    SET LOCAL xmloption = content; SET LOCAL array_nulls = on; SET LOCAL row_security = off;
    SET LOCAL lock_timeout = '30s'; SET LOCAL statement_timeout = '5min'; SET LOCAL jit = off;
    SET LOCAL idle_in_transaction_session_timeout = 0; SET LOCAL application_name = '{OWN_APPLICATION}'
"""
# These SQLSTATE classes are transient: the connection, a conflict, resources, a shutdown, the system, a lock.
_PASSING = ("08", "40", "53", "57", "58", "55P03")
_SESSION_TIMEOUTS = ("idle_session_timeout", "idle_in_transaction_session_timeout", "transaction_timeout")
# Behind a pooler, a second connection keeps the slot's lock. This maps the first connection to that one.
_lock_keepers: WeakKeyDictionary[Connection, Connection] = WeakKeyDictionary()


class SlotInUseError(ServiceError):
    """Somebody else holds the slot's lock."""


@asynccontextmanager
async def hold(slot: Slot, patience: str | None = None) -> AsyncIterator[Connection]:
    """Yields a connection that holds the slot's lock, for which it waits at most the interval `patience`.

    The lock lives in the database, so it holds across stacks and under any of the database's names.
    """
    async with reaching(slot) as db, _locked(db, slot, patience or _SLOT_PATIENCE):
        try:
            yield db
        except psycopg.errors.LockNotAvailable:
            raise ConflictError(f"{slot.name} is locked by {await lock_holders(db)}.") from None


@asynccontextmanager
async def reaching(slot: Slot) -> AsyncIterator[Connection]:
    """Yields a connection that takes no lock, and turns Postgres's errors into Paraphe's."""
    try:
        async with await connect(slot) as db:
            yield db
    except psycopg.errors.InsufficientPrivilege as error:
        raise InputError(f"A privilege is missing on {slot.name}: {first_line(error)}.", "target") from None
    except psycopg.Error as error:
        message = f"The database {slot.name} failed: {first_line(error)}"
        if "authentication failed" in message or "does not exist" in message:
            raise InputError(message, "target") from None
        raise ServiceError(message) from None


@asynccontextmanager
async def transaction(db: Connection, force_rollback: bool = False) -> AsyncIterator[None]:
    """Opens a transaction with Paraphe's settings. All that reads or writes the application's rows runs in one."""
    async with db.transaction(force_rollback=force_rollback):
        await db.execute(SETTINGS)
        yield
        await check_lock(db)


async def check_lock(db: Connection) -> None:
    """Raises ServiceError if the slot's lock has been lost, since another trial may have the slot by now.

    Only a lock that a second connection keeps needs this check. Otherwise the lock ends with `db` itself.
    """
    if keeper := _lock_keepers.get(db):
        try:
            await keeper.execute("SELECT")
        except psycopg.Error as error:
            raise ServiceError(f"The lock on {db.info.dbname} was lost: {first_line(error)}") from None


def without_timeouts(names: tuple[str, ...], is_local: bool) -> str:
    """Returns a query that switches these timeouts off. It passes over those that the server lacks or has off."""
    return (
        f"SELECT set_config(name, '0', {is_local}) FROM unnest(ARRAY{list(names)}) AS name "
        "WHERE current_setting(name, true) <> '0'"
    )


async def connect(slot: Slot) -> Connection:
    return await psycopg.AsyncConnection.connect(
        slot.database, autocommit=True, connect_timeout=10, client_encoding="utf8", prepare_threshold=None
    )


@asynccontextmanager
async def _locked(db: Connection, slot: Slot, patience: str) -> AsyncIterator[None]:
    """Holds the slot's advisory lock, and keeps the server's timeouts from ending the session that has it."""
    is_direct = (
        f"pg_backend_pid() = {db.info.backend_pid}"  # A pooler announces a process id of its own making.
    )
    keep_session = f"{without_timeouts(_SESSION_TIMEOUTS, is_local=False)} AND {is_direct}"
    if await _take_lock(db, slot, patience, keep_session, f"pg_advisory_lock({_LOCK}) WHERE {is_direct}"):
        yield
        return
    # A pooler may lend each transaction another session, so the lock goes with a transaction that stays open.
    async with await connect(slot) as keeper, keeper.transaction():
        keep_transaction = without_timeouts(_SESSION_TIMEOUTS, is_local=True)
        await _take_lock(keeper, slot, patience, keep_transaction, f"pg_advisory_xact_lock({_LOCK})")
        _lock_keepers[db] = keeper
        async with _kept_awake(db):
            yield


@asynccontextmanager
async def _kept_awake(db: Connection) -> AsyncIterator[None]:
    """Keeps `idle_session_timeout` from ending a pooled session, without a setting that others would inherit."""
    setting = "coalesce(current_setting('idle_session_timeout', true), '0')"
    timeout = await value_of(db, f"SELECT extract(epoch FROM {setting}::interval)::float8")

    async def ping() -> None:
        with suppress(psycopg.Error):  # The holder will meet the same error at its next statement.
            while timeout:
                await asyncio.sleep(timeout / 3)
                if db.info.transaction_status == psycopg.pq.TransactionStatus.IDLE:
                    # Unlike SELECT, SHOW takes no snapshot, so it cannot disturb a transaction that has just begun.
                    await db.execute("SHOW application_name")

    pinging = asyncio.create_task(ping())
    try:
        yield
    finally:
        pinging.cancel()
        await asyncio.wait([pinging])


async def _take_lock(db: Connection, slot: Slot, patience: str, settings: str, call: str) -> bool:
    timeouts = f"SET LOCAL statement_timeout = 0; SET LOCAL lock_timeout = '{patience}'"
    try:
        return bool(await last_rows(db, timeouts, settings, f"SELECT {call}"))
    except psycopg.errors.LockNotAvailable:
        raise SlotInUseError(
            f"{slot.name} is in use by another trial, or by a command that records on it."
        ) from None


async def last_rows(db: Connection, *statements: str) -> list[tuple[Any, ...]]:
    """Runs the statements in one round trip, and returns the rows of the last one."""
    cursor = await db.execute(";".join(statements).encode())
    while cursor.nextset():
        pass
    return await cursor.fetchall()


def may_pass(error: psycopg.Error) -> bool:
    """Returns whether the statement that failed may succeed later, with nothing corrected."""
    return error.sqlstate is None or error.sqlstate.startswith(_PASSING)


def first_line(error: psycopg.Error) -> str:
    return str(error).strip().partition("\n")[0]


def with_hint(error: psycopg.Error) -> str:
    return f"{first_line(error)}. {error.diag.message_hint or ''}".strip()
