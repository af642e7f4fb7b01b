"""Stores batches and their rows. The rows are also the ledger that keeps any of them from being written twice."""

from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass
from datetime import datetime

import psycopg

from paraphe.agent.routines.planning import Plan
from paraphe.contracts.agent import PAGE_PICTURES
from paraphe.contracts.batches import BatchRequest, BatchRow, BatchState, Fate
from paraphe.contracts.wire import Wire
from paraphe.service.database import Database
from paraphe.service.errors import ConflictError, NotFoundError

_ROWS_AT_ONCE = 100


class StoredRow(Wire):
    """Holds a row of a batch with what only the agent needs to know of it."""

    row: BatchRow
    identity: str
    """Two rows that give a routine the same values have the same identity, in any file."""
    plan: Plan | None = None
    write_hashes: list[str] = []
    """The first stands for all the row's writes, and each other one for a write that is not to be made twice."""
    signed_to_overwrite: set[str] = set()
    """This stands for the values that the signer saw in the cells which the row changes."""
    is_forced: bool = False
    """This is true if the row is to be written although it was, or may have been, written before."""

    @property
    def hashes(self) -> list[str]:
        return [self.identity, *self.write_hashes]


@dataclass
class StoredBatch:
    """Holds a batch with its request, and the hashes by which it is compared with other batches."""

    state: BatchState
    request: BatchRequest
    routine_hash: str
    """This changes if the routine is admitted again, or its target is registered with other settings."""
    rows_hash: str
    """Two files have the same hash if they hold the same rows, however they were saved."""


@dataclass(frozen=True)
class EarlierRow:
    """Describes a row of another batch that has the same identity or shares a write, and that was or may have been written."""

    fate: Fate
    batch: str
    at: datetime
    is_of_same_file: bool
    stored: StoredRow


class BatchStore:
    """Runs the queries on the `batches` and `batch_rows` tables."""

    def __init__(self, db: Database) -> None:
        self._db = db

    async def create(self, batch: StoredBatch, rows: Sequence[StoredRow]) -> None:
        """Stores a batch with all of its rows, or nothing. Raises ConflictError if its id is taken."""
        state = batch.state
        try:
            async with self._db.transaction() as connection:
                await connection.execute(
                    "INSERT INTO batches VALUES (%s, now(), %s, %s, %s, %s, %s, %s)",
                    (
                        *(state.id, state.target, state.status, state.model_dump_json()),
                        *(batch.request.model_dump_json(), batch.routine_hash, batch.rows_hash),
                    ),
                )
                columns = "batch_id, number, hashes, fate, content"
                async with connection.cursor().copy(f"COPY batch_rows ({columns}) FROM STDIN") as copy:
                    for each in rows:
                        row, content = each.row, each.model_dump_json()
                        await copy.write_row((state.id, row.number, each.hashes, row.fate, content))
        except psycopg.errors.UniqueViolation:
            raise ConflictError(f"Batch {state.id} already exists. Use a new id.") from None

    async def find(self, batch_id: str) -> StoredBatch | None:
        for row in await self._db.query("SELECT * FROM batches WHERE id = %s", (batch_id,)):
            state, request = (
                BatchState.model_validate(row["state"]),
                BatchRequest.model_validate(row["request"]),
            )
            return StoredBatch(state, request, row["routine_hash"], row["rows_hash"])
        return None

    async def batch(self, batch_id: str) -> StoredBatch:
        if batch := await self.find(batch_id):
            return batch
        raise NotFoundError(f"No batch {batch_id}.")

    async def state(self, batch_id: str) -> BatchState:
        for row in await self._db.query("SELECT state FROM batches WHERE id = %s", (batch_id,)):
            return BatchState.model_validate(row["state"])
        raise NotFoundError(f"No batch {batch_id}.")

    async def recent(self, limit: int, offset: int = 0) -> list[BatchState]:
        statement = "SELECT state FROM batches ORDER BY created_at DESC LIMIT %s OFFSET %s"
        return [
            BatchState.model_validate(row["state"]) for row in await self._db.query(statement, (limit, offset))
        ]

    async def running(self) -> list[str]:
        return [row["id"] for row in await self._db.query("SELECT id FROM batches WHERE status = 'running'")]

    async def unsigned_or_running(self) -> list[BatchState]:
        """Returns the batches that wait for a signature or that run, the latest first."""
        statement = "SELECT state FROM batches WHERE status IN ('unsigned', 'running') ORDER BY created_at DESC"
        return [BatchState.model_validate(row["state"]) for row in await self._db.query(statement)]

    async def ranked_rows(
        self, batch_id: str, first: Sequence[Fate], only: Fate | None, limit: int, offset: int
    ) -> list[BatchRow]:
        """Returns some rows, with those whose fate is in `first` before the others, and in its order."""
        rows = await self._db.query(
            "SELECT content FROM batch_rows WHERE batch_id = %s AND fate = coalesce(%s, fate) "
            "ORDER BY array_position(%s::text[], fate), number LIMIT %s OFFSET %s",
            (batch_id, only, list(first), limit, offset),
        )
        return [StoredRow.model_validate(row["content"]).row for row in rows]

    async def rows_to_write_again(self, batch_id: str) -> str:
        """Returns the text by which a batch's request names the rows to write again, without loading its file."""
        rows = await self._db.query("SELECT request->>'again' AS again FROM batches WHERE id = %s", (batch_id,))
        return str(rows[0]["again"]).strip()

    async def downloads(self, task_ids: list[str]) -> dict[str, dict[str, str]]:
        """Returns, for each of these tasks of rows, the names of the files that it downloaded, by their ids."""
        found: dict[str, dict[str, str]] = {task_id: {} for task_id in task_ids}
        statement = "SELECT task_id, id, name FROM files WHERE task_id = ANY(%s) AND NOT starts_with(id, %s)"
        for row in await self._db.query(statement, (task_ids, PAGE_PICTURES)):
            found[row["task_id"]][row["id"]] = row["name"]
        return found

    async def save(self, state: BatchState, stored: StoredRow | None = None) -> None:
        """Stores a batch's state, and in the same statement one of its rows."""
        row = (stored.row.fate, stored.model_dump_json(), stored.row.number) if stored else (None, None, None)
        await self._db.query(
            "WITH saved AS (UPDATE batches SET status = %s, state = %s WHERE id = %s RETURNING id) "
            "UPDATE batch_rows SET fate = %s, content = %s, changed_at = now() FROM saved "
            "WHERE batch_id = saved.id AND number = %s",
            (state.status, state.model_dump_json(), state.id, *row),
        )

    async def page(self, batch_id: str, after: int, limit: int, fates: Sequence[Fate] = ()) -> list[StoredRow]:
        """Returns the next rows after row number `after`. With `fates`, it returns only those that have one of them."""
        rows = await self._db.query(
            "SELECT content FROM batch_rows WHERE batch_id = %s AND number > %s AND (%s OR fate = ANY(%s)) "
            "ORDER BY number LIMIT %s",
            (batch_id, after, not fates, list(fates), limit),
        )
        return [StoredRow.model_validate(row["content"]) for row in rows]

    async def rows(self, batch_id: str, fates: Sequence[Fate] = ()) -> AsyncIterator[StoredRow]:
        """Yields a batch's rows in order, holding only a few in memory."""
        after = 0
        while page := await self.page(batch_id, after, _ROWS_AT_ONCE, fates):
            after = page[-1].row.number
            for stored in page:
                yield stored

    async def earlier(self, batch: StoredBatch, stored: StoredRow) -> list[EarlierRow]:
        """Returns what the target's other signed batches did with a row, the latest first.

        A row that was unknown from its check on was only held back, so it is left out.
        """
        rows = await self._db.query(
            "SELECT fate, id, changed_at, rows_hash, content FROM batch_rows JOIN batches ON id = batch_id "
            "WHERE hashes && %s::text[] AND target = %s AND id <> %s AND status IN ('running', 'finished', 'stopped') "
            "AND (fate IN ('running', 'confirmed', 'unconfirmed', 'already') "
            "OR fate = 'unknown' AND changed_at > created_at) ORDER BY changed_at DESC",
            (stored.hashes, batch.state.target, batch.state.id),
        )
        return [
            EarlierRow(
                row["fate"],
                row["id"],
                row["changed_at"],
                is_of_same_file=row["rows_hash"] == batch.rows_hash,
                stored=StoredRow.model_validate(row["content"]),
            )
            for row in rows
        ]
