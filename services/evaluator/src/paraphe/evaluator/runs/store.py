"""Runs in Postgres."""

import base64
import hashlib
import json
from datetime import timedelta

from cryptography.fernet import Fernet, InvalidToken
from psycopg.rows import DictRow

from paraphe.evaluator.runs.records import Header, Trace, Trial
from paraphe.evaluator.suites.sources import Bundle
from paraphe.service.database import Database
from paraphe.service.errors import ConflictError, InputError, NotFoundError
from paraphe.service.settings import Settings


def _header(row: DictRow) -> Header:
    header = Header.model_validate(
        row["header"] | {name: row[name] for name in ("status", "finished_at", "stopped")}
    )
    header.settings.max_cost = row["max_cost"]
    return header


class Store:
    def __init__(self, settings: Settings) -> None:
        self.db = Database(settings.database_url("evaluator"))
        self._seal = Fernet(
            base64.urlsafe_b64encode(hashlib.sha256(settings.secret("evaluator", "seal").encode()).digest())
        )

    async def create(self, header: Header, bundle: Bundle, slots: list[str], trials: list[Trial]) -> None:
        options, sealed = header.settings, self._seal.encrypt(bundle.model_dump_json().encode())
        async with self.db.transaction() as db:
            await db.execute(
                "INSERT INTO runs (id, header, sealed, slots, jobs, max_cost) VALUES (%s, %s, %s, %s, %s, %s)",
                (header.id, header.model_dump_json(), sealed, slots, options.jobs, options.max_cost),
            )
            async with db.cursor().copy("COPY trials (run_id, number, result) FROM STDIN") as copy:
                for trial in trials:
                    await copy.write_row(
                        (header.id, trial.number, trial.model_dump_json(exclude_defaults=True))
                    )

    async def _row(self, run_id: str, columns: str) -> DictRow:
        for row in await self.db.query(f"SELECT {columns} FROM runs WHERE id = %s", (run_id,)):
            return row
        raise NotFoundError(f"No run {run_id}.")

    async def header(self, run_id: str) -> Header:
        return _header(await self._row(run_id, "header, status, finished_at, stopped, max_cost"))

    async def bundle(self, run_id: str) -> Bundle:
        try:
            return Bundle.model_validate_json(
                self._seal.decrypt((await self._row(run_id, "sealed"))["sealed"] or b"")
            )
        except InvalidToken:
            raise InputError(
                "This run's files cannot be opened: the evaluator's secrets have changed."
            ) from None

    async def recent(self, limit: int, offset: int = 0) -> list[Header]:
        rows = await self.db.query(
            "SELECT header, status, finished_at, stopped, max_cost FROM runs ORDER BY created_at DESC LIMIT %s OFFSET %s",
            (limit, offset),
        )
        return list(map(_header, rows))

    async def trials(self, run_id: str) -> list[Trial]:
        rows = await self.db.query(
            "SELECT result::text FROM trials WHERE run_id = %s ORDER BY number", (run_id,)
        )
        return [Trial.model_validate_json(row["result"]) for row in rows]

    async def progress(self, run_id: str) -> tuple[str, int, int]:
        """The status, and how many trials are done, of how many."""
        count = "(SELECT count(*) FROM trials WHERE run_id = id"
        row = await self._row(run_id, f"status, {count} AND state = 'done') AS done, {count}) AS total")
        return row["status"], row["done"], row["total"]

    async def trial(self, run_id: str, number: int) -> tuple[Trial, Trace]:
        query = "SELECT result, timeline FROM trials WHERE run_id = %s AND number = %s"
        for row in await self.db.query(query, (run_id, number)):
            return Trial.model_validate(row["result"]), Trace.model_validate(row["timeline"] or {})
        raise NotFoundError(f"Run {run_id} has no trial {number}.")

    async def cancel(self, run_id: str) -> None:
        await self.db.query(
            "UPDATE runs SET status = 'cancelled', finished_at = now(), stopped = 'The run was cancelled.' "
            "WHERE id = %s AND finished_at IS NULL",
            (run_id,),
        )

    async def resume(self, run_id: str, max_cost: float | None) -> None:
        """Queue again what has no verdict: the trials that never ran, and the errors that hide nothing."""
        await self.header(run_id)
        async with self.db.transaction() as db:
            reopened = await db.execute(
                "UPDATE runs SET status = 'queued', finished_at = NULL, stopped = NULL, max_cost = coalesce(%s, max_cost) "
                "WHERE id = %s AND finished_at IS NOT NULL AND sealed IS NOT NULL",
                (max_cost, run_id),
            )
            if not reopened.rowcount:
                raise ConflictError(f"Run {run_id} is under way, or has no trial left to play.")
            errors = await db.execute(
                "SELECT number, result FROM trials WHERE run_id = %s AND failed", (run_id,)
            )
            for row in await errors.fetchall():
                plan = {
                    name: row["result"].get(name) for name in ("number", "task", "template", "agent", "attack")
                }
                await db.execute(
                    "UPDATE trials SET state = 'queued', failed = false, timeline = NULL, result = %s "
                    "WHERE run_id = %s AND number = %s",
                    (json.dumps(plan | {"repeat": row["result"].get("repeat", 1)}), run_id, row["number"]),
                )

    async def older_than(self, age: timedelta) -> list[str]:
        return [
            row["id"]
            for row in await self.db.query("SELECT id FROM runs WHERE finished_at < now() - %s", (age,))
        ]

    async def attempts(self, run_id: str) -> list[tuple[int, int]]:
        query = "SELECT number, generate_series(1, attempt) AS attempt FROM trials WHERE run_id = %s"
        return [(row["number"], row["attempt"]) for row in await self.db.query(query, (run_id,))]

    async def delete(self, run_id: str) -> None:
        await self.db.query("DELETE FROM runs WHERE id = %s", (run_id,))
