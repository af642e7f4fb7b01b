"""A connection that has a slot's database to itself."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import psycopg

from paraphe.contracts.target import Slot
from paraphe.evaluator.slots.catalog import Connection
from paraphe.service.errors import InputError, ServiceError

_LOCK = 0x70617261706865  # "paraphe"
# Rows go from text back to values under the settings that wrote them (see journal.sql).
SETTINGS = """
    SET DateStyle = 'ISO, YMD'; SET IntervalStyle = 'postgres'; SET TimeZone = 'UTC'; SET extra_float_digits = 3;
    SET bytea_output = 'hex'; SET lc_monetary = 'C'; SET row_security = off; SET lock_timeout = '30s';
    SET statement_timeout = '5min'; SET jit = off
"""


@asynccontextmanager
async def hold(slot: Slot) -> AsyncIterator[Connection]:
    """The lock lives in the database, so it holds across stacks and under any of the database's names."""
    try:
        connection = await psycopg.AsyncConnection.connect(
            slot.database, autocommit=True, connect_timeout=10, client_encoding="utf8", prepare_threshold=None
        )
        async with connection as db:
            await db.execute(SETTINGS)
            try:
                await db.execute("SELECT pg_advisory_lock(%s)", (_LOCK,))
            except psycopg.errors.LockNotAvailable:
                raise ServiceError(f"{slot.name} is in use by another trial or `paraphe play`.") from None
            yield db
    except psycopg.errors.InsufficientPrivilege as error:
        raise InputError(f"A privilege is missing on {slot.name}: {first_line(error)}.", "target") from None
    except psycopg.Error as error:
        message = f"The database {slot.name} failed: {first_line(error)}"
        if "authentication failed" in message or "does not exist" in message:
            raise InputError(message, "target") from None
        raise ServiceError(message) from None


def first_line(error: psycopg.Error) -> str:
    return str(error).strip().partition("\n")[0]
