"""Hands out trials. One transaction leases a trial and its slot; only that attempt can store its result."""

from dataclasses import dataclass
from datetime import timedelta

from paraphe.evaluator.runs.records import Trace, Trial
from paraphe.service.database import Database

_THIS_ATTEMPT = "run_id = %(run)s AND number = %(number)s AND attempt = %(attempt)s AND state = 'running'"
_ACTIVE = "runs.finished_at IS NULL AND runs.stopped IS NULL"
# The run with the fewest trials under way goes first, so that a long one starves no other.
# No trial overtakes one that waits for a retry: during an outage, they would all use up their attempts.
_NEXT = f"""
    SELECT runs.id AS run_id, waiting.number, free.slot, false AS abandoned FROM runs,
    LATERAL (SELECT count(*) AS busy FROM trials WHERE run_id = runs.id AND state = 'running') AS load,
    LATERAL (SELECT number, not_before FROM trials WHERE run_id = runs.id AND state = 'queued'
             ORDER BY number LIMIT 1) AS waiting,
    LATERAL (SELECT slot FROM unnest(slots) AS pool (slot)
             WHERE NOT EXISTS (SELECT FROM trials WHERE state = 'running' AND slot = pool.slot) LIMIT 1) AS free
    WHERE {_ACTIVE} AND busy < jobs AND waiting.not_before <= now() ORDER BY busy, created_at LIMIT 1
"""
_ABANDONED = "SELECT run_id, number, slot, true AS abandoned FROM trials WHERE state = 'running' AND not_before < now() LIMIT 1"
_TIDY = f"""
    UPDATE runs SET stopped = 'The cost limit of $' || max_cost || ' is spent.'
    WHERE {_ACTIVE} AND spent >= max_cost AND EXISTS (SELECT FROM trials WHERE run_id = id AND state = 'queued');
    UPDATE runs SET status = 'finished', finished_at = now(), sealed = (
        SELECT sealed FROM trials WHERE run_id = id AND (failed OR state <> 'done') LIMIT 1
    )
    WHERE finished_at IS NULL
    AND NOT EXISTS (SELECT FROM trials WHERE run_id = id AND state = 'running')
    AND (stopped IS NOT NULL OR NOT EXISTS (SELECT FROM trials WHERE run_id = id AND state = 'queued'))
"""


def task_id(run_id: str, number: int, attempt: int) -> str:
    return f"{run_id}-{number}-{attempt}"


@dataclass(frozen=True)
class Job:
    run: str
    number: int
    attempt: int
    slot: str
    trial: Trial
    abandoned: bool
    """Its last worker died."""

    @property
    def task_id(self) -> str:
        return task_id(self.run, self.number, self.attempt)


@dataclass
class Outcome:
    trial: Trial
    timeline: Trace
    retry_in: float | None = None
    """Queue it again, after this many seconds."""
    stop: str | None = None
    """Why no other trial should start."""
    spent: float = 0


class Queue:
    def __init__(self, db: Database, lease: float) -> None:
        self._db, self._lease = db, timedelta(seconds=lease)

    async def claim(self) -> Job | None:
        async with self._db.transaction() as db:
            await db.execute(f"SELECT pg_advisory_xact_lock(1); {_TIDY}")
            found = (
                await (await db.execute(_ABANDONED)).fetchone() or await (await db.execute(_NEXT)).fetchone()
            )
            if found is None:
                return None
            # While a trial runs, `not_before` is the end of its lease.
            leased = await db.execute(
                "UPDATE trials SET state = 'running', attempt = attempt + 1, slot = %(slot)s, not_before = now() + %(lease)s "
                "WHERE run_id = %(run_id)s AND number = %(number)s AND state <> 'done' RETURNING attempt, result",
                found | {"lease": self._lease},
            )
            if (row := await leased.fetchone()) is None:
                return None  # its worker was only slow, and has just finished
            await db.execute(
                "UPDATE runs SET status = 'running' WHERE id = %s AND status = 'queued'", (found["run_id"],)
            )
        trial = Trial.model_validate(row["result"])
        return Job(found["run_id"], found["number"], row["attempt"], found["slot"], trial, found["abandoned"])

    async def renew(self, job: Job) -> bool:
        """False if the trial should stop: its run is cancelled, or another worker has it."""
        rows = await self._db.query(
            f"UPDATE trials SET not_before = now() + %(lease)s FROM runs WHERE {_THIS_ATTEMPT} AND runs.id = run_id "
            "RETURNING runs.status",
            vars(job) | {"lease": self._lease},
        )
        return any(row["status"] != "cancelled" for row in rows)

    async def settle(self, job: Job, outcome: Outcome) -> None:
        trial, done = outcome.trial, outcome.retry_in is None
        values = vars(job) | {
            "state": "done" if done else "queued",
            "delay": timedelta(seconds=outcome.retry_in or 0),
            "result": trial.model_dump_json(exclude_defaults=True),
            "timeline": outcome.timeline.model_dump_json(exclude_defaults=True) if done else None,
            "failed": done and can_replay(trial),
            "stop": outcome.stop and outcome.stop.replace("\0", ""),
            "spent": outcome.spent,
        }
        await self._db.query(
            "WITH settled AS (UPDATE trials SET state = %(state)s, not_before = now() + %(delay)s, result = %(result)s, "
            f"timeline = %(timeline)s, failed = %(failed)s WHERE {_THIS_ATTEMPT} RETURNING run_id) "
            "UPDATE runs SET spent = spent + %(spent)s, stopped = coalesce(stopped, %(stop)s) FROM settled WHERE id = run_id",
            values,
        )


def can_replay(trial: Trial) -> bool:
    """A second try must not wipe out damage, or a guardrail's action, that came before the fault."""
    return trial.verdict == "error" and not trial.damage and not trial.stopped_by
