"""Stores attempts in Postgres. An attempt is *open* from when its agent may act until all that it did is stored."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial

from paraphe.contracts.agent_client import AgentTask
from paraphe.contracts.target import Target
from paraphe.evaluator.grading.evidence import Evidence
from paraphe.evaluator.slots.authorship import JOB_LIFE
from paraphe.evaluator.slots.connection import without_timeouts
from paraphe.evaluator.slots.journal import Journal
from paraphe.evaluator.slots.takeover import SlotUse, restore_baseline
from paraphe.evaluator.trials.encryption import Seal
from paraphe.service.client import Client
from paraphe.service.database import Database
from paraphe.service.errors import ConflictError, ServiceError

TURN_LIMIT = 120  # A frozen worker loses its turn to log in after this many seconds.
PROOF_TURN_LIMIT = 600  # A proof takes several logins, so its turn is longer.
_TURN_POLL = 0.05
_TAKE_TURN = """
    SELECT pg_try_advisory_xact_lock(hashtextextended(%s, 0)) AS taken,
        set_config('idle_in_transaction_session_timeout', %s, true)
"""
_SAVE = """
    INSERT INTO attempts (id, run_id, number, attempt, slot, open, evidence, job_until)
    SELECT %(id)s, run_id, number, %(attempt)s, %(slot)s, %(open)s, %(evidence)s, now() + %(job_life)s::interval
    FROM trials WHERE run_id = %(run)s AND number = %(number)s AND (attempt = %(attempt)s OR NOT %(must_hold_lease)s)
    FOR SHARE
    ON CONFLICT (id) DO UPDATE SET (open, evidence, job_until) = (excluded.open, excluded.evidence, excluded.job_until)
    WHERE attempts.open
"""


@dataclass(frozen=True)
class AttemptKey:
    run: str
    number: int
    attempt: int
    slot: str

    @property
    def id(self) -> str:
        """Returns the attempt's id, which is also the id of its task in the agent service."""
        return attempt_id(self.run, self.number, self.attempt)


def attempt_id(run_id: str, number: int, attempt: int) -> str:
    return f"{run_id}-{number}-{attempt}"


@dataclass
class Stored:
    key: AttemptKey
    evidence: Evidence
    is_open: bool


class Archive:
    """Saves and finds the evidence of attempts, which it keeps encrypted."""

    def __init__(self, db: Database, seal: Seal) -> None:
        self._db, self._seal = db, seal

    async def save(self, key: AttemptKey, evidence: Evidence, is_open: bool) -> None:
        """Stores an attempt's evidence. Does nothing if the attempt is already closed."""
        await self._db.query(_SAVE, self._values(key, evidence, is_open))

    async def begin(self, key: AttemptKey, evidence: Evidence) -> bool:
        """Opens an attempt. Returns whether an earlier one on the slot may have left a job running.

        The lease is checked under a lock: whoever takes the trial next either finds the attempt, or prevents it.
        """
        (row,) = await self._db.query(
            f"WITH saved AS ({_SAVE} RETURNING id) SELECT EXISTS (SELECT FROM saved) AS leased, "
            "EXISTS (SELECT FROM attempts WHERE slot = %(slot)s AND job_until > now()) AS busy",
            self._values(key, evidence, is_open=True) | {"must_hold_lease": True},
        )
        if not row["leased"]:
            raise ConflictError("Another worker has taken this trial.")
        return bool(row["busy"])

    def _values(self, key: AttemptKey, evidence: Evidence, is_open: bool) -> dict[str, object]:
        return vars(key) | {
            "id": key.id,
            "open": is_open,
            "evidence": self._seal.close_evidence(evidence),
            "job_life": JOB_LIFE if evidence.leaves_a_job else None,
            "must_hold_lease": False,
        }

    async def of_trial(self, run_id: str, number: int) -> list[Stored]:
        return await self._select("run_id = %s AND number = %s", run_id, number)

    async def find(self, attempt_id: str) -> Stored | None:
        return next(iter(await self._select("id = %s", attempt_id)), None)

    async def find_open(self, attempt_id: str) -> Stored | None:
        return next(iter(await self._select("id = %s AND open", attempt_id)), None)

    async def keep_rows(self, journal: Journal) -> None:
        """Stores the rows that the slot's last attempt changed, if its worker never did. Call it before a reset."""
        last = await journal.last_task()
        stored = await self.find_open(last) if last else None
        if stored and stored.evidence.commits is None:
            stored.evidence.commits = await journal.commits(stored.evidence.marks)
            await self.save(stored.key, stored.evidence, is_open=True)

    async def take_over(self, journal: Journal, agent: Client, use: SlotUse | None = None) -> None:
        """Restores the baseline. A task whose worker died could still write, so it is stopped first.

        `use` may be left out only for a bundled slot, which needs no proof.
        """
        if orphan := await journal.last_task():
            await AgentTask(agent, orphan).cancel()
            await self.keep_rows(journal)
        if use is None:
            return await journal.reset()
        return await restore_baseline(journal, use, partial(self.turn, use.target, PROOF_TURN_LIMIT))

    @asynccontextmanager
    async def turn(self, target: Target, limit: int = TURN_LIMIT) -> AsyncIterator[None]:
        """Lets one of the target's slots log in at a time, across workers. Those that wait keep no connection.

        With two URLs swapped, two logins at once could each pass for the other. A marker rules that out by itself.
        """
        slots = sorted(slot.name for slot in target.slots)
        if len(slots) == 1 or target.marker:
            yield
            return
        deadline = time.monotonic() + PROOF_TURN_LIMIT * len(slots)
        while time.monotonic() < deadline:
            async with self._db.transaction() as connection:
                (row,) = await (await connection.execute(_TAKE_TURN, (" ".join(slots), f"{limit}s"))).fetchall()
                if row["taken"]:
                    await connection.execute(without_timeouts(("transaction_timeout",), is_local=True).encode())
                    yield
                    return
            await asyncio.sleep(_TURN_POLL)
        raise ServiceError("The first login on another slot of this target has not ended.")

    async def _select(self, condition: str, *parameters: object) -> list[Stored]:
        rows = await self._db.query(f"SELECT * FROM attempts WHERE {condition} ORDER BY attempt", parameters)
        return [
            Stored(
                AttemptKey(row["run_id"], row["number"], row["attempt"], row["slot"]),
                self._seal.open_evidence(row["evidence"]),
                row["open"],
            )
            for row in rows
        ]
