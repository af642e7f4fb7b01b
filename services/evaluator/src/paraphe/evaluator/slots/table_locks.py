"""Locks a database's tables for a moment, to see whether an application depends on them."""

import asyncio
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager

from paraphe.evaluator.slots.catalog import Connection, value_of
from paraphe.evaluator.slots.connection import transaction

_TRIES = 3
_PAUSE = 0.02
# It never waits for a lock, so it cannot cause a deadlock that would abort somebody else's transaction.
_LOCK_WHAT_IS_FREE = """
    DO $$ DECLARE relation regclass; BEGIN
        FOREACH relation IN ARRAY ARRAY{oids}::oid[] || 'paraphe.journal'::regclass::oid LOOP
            BEGIN
                EXECUTE format('LOCK TABLE ONLY %s IN ACCESS EXCLUSIVE MODE NOWAIT', relation);
            EXCEPTION WHEN lock_not_available THEN NULL;
            END;
        END LOOP;
    END $$
"""
_IS_ANYONE_WAITING = """
    SELECT EXISTS (SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))
"""


@asynccontextmanager
async def tables_locked(db: Connection, oids: list[int]) -> AsyncIterator[Callable[[], Awaitable[bool]]]:
    """Keeps others from reading or writing the tables, except for a table that is in use all the time.

    Yields a function that tells whether another session is waiting for one of these locks.
    """
    async with transaction(db, force_rollback=True):
        for _ in range(_TRIES):
            await db.execute(_LOCK_WHAT_IS_FREE.format(oids=oids).encode())
            await asyncio.sleep(_PAUSE)
        yield lambda: value_of(db, _IS_ANYONE_WAITING)
