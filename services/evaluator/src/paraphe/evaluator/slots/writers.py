"""Waits for the application's open transactions by polling, since queueing for a lock would stop all its writes."""

import asyncio
import time
from dataclasses import dataclass

from paraphe.contracts.ignore import Ignore
from paraphe.evaluator.slots.catalog import Connection, Table
from paraphe.service.errors import ConflictError
from paraphe.service.text import visible

PATIENCE = 30.0  # seconds
IGNORED_PATIENCE = 5.0  # This applies to an idle transaction that has written only to ignored tables.
_POLL = 0.02
_LOCKS = """
    pg_locks WHERE locktype = 'relation' AND granted AND pid IS DISTINCT FROM pg_backend_pid()
    AND database = (SELECT oid FROM pg_database WHERE datname = current_database())
"""
_JOURNAL_WRITERS = f"""
    SELECT virtualtransaction FROM {_LOCKS} AND relation = 'paraphe.journal'::regclass AND mode = 'RowExclusiveLock'
"""
# A role may not see the state of another's sessions, and a prepared transaction has none.
_OPEN = f"""
    SELECT virtualtransaction, pid, concat_ws(', ', usename, nullif(application_name, ''), state),
        coalesce(state = 'active', false),
        CASE WHEN state LIKE 'idle%' THEN extract(epoch FROM now() - state_change)::float8 ELSE 0 END,
        coalesce(written, '{{}}')
    FROM (
        SELECT virtualtransaction, pid,
            array_agg(relation) FILTER (WHERE mode IN ('RowExclusiveLock', 'AccessExclusiveLock')) AS written
        FROM {_LOCKS} GROUP BY 1, 2
    ) AS held LEFT JOIN pg_stat_activity USING (pid) ORDER BY xact_start
"""


@dataclass(frozen=True)
class OpenTransaction:
    id: str
    pid: int | None
    session: str
    is_active: bool
    idle_seconds: float
    written: list[int]
    """These are the oids of the tables and sequences that the transaction has written to."""

    def __str__(self) -> str:
        return (
            f"Postgres process {self.pid} ({visible(self.session)})" if self.pid else "a prepared transaction"
        )


class Writers:
    """Waits for the transactions that have written to the journal and have not ended."""

    def __init__(self, db: Connection, ignore: Ignore) -> None:
        self._db, self._ignore = db, ignore
        self._first_seen: dict[str, float] = {}

    async def wait(self, tables: dict[int, Table]) -> list[OpenTransaction]:
        """Waits for the transactions that have written so far. Returns those that linger in ignored tables."""
        awaited = {writer for (writer,) in await (await self._db.execute(_JOURNAL_WRITERS)).fetchall()}
        while awaited:
            writers = [each for each in await _open_transactions(self._db) if each.id in awaited]
            if all([self._lingers(writer, tables) for writer in writers]):  # noqa: C419 - each is checked
                return writers
            await asyncio.sleep(_POLL)
        return []

    def _lingers(self, writer: OpenTransaction, tables: dict[int, Table]) -> bool:
        """Returns whether the transaction can be passed over. Raises ConflictError if it cannot, and lasts too long."""
        first_seen = self._first_seen.setdefault(writer.id, time.monotonic())
        waited = max(time.monotonic() - first_seen, writer.idle_seconds)
        names = sorted({tables[oid].name for oid in writer.written if oid in tables})
        if not writer.is_active and all(map(self._ignore.table, names)):
            return waited > IGNORED_PATIENCE
        if waited > PATIENCE:
            raise ConflictError(
                f"{writer} wrote to {', '.join(names)} in {self._db.info.dbname}, and has not committed in "
                f"{PATIENCE:.0f} s. Until its transaction ends, no trial can be read or reset there."
            )
        return False


async def lock_holders(db: Connection) -> str:
    """Names the oldest transactions that hold a lock in the database, for a message."""
    return " or ".join(map(str, (await _open_transactions(db))[:3])) or "a transaction that has just ended"


async def _open_transactions(db: Connection) -> list[OpenTransaction]:
    return [OpenTransaction(*row) for row in await (await db.execute(_OPEN)).fetchall()]
