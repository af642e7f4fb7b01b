"""Hands out trials. One transaction leases a trial and its slot; only that attempt can store its result."""

import time
from dataclasses import dataclass
from datetime import timedelta

from paraphe.evaluator.runs.failure_reasons import UNKNOWN_COST
from paraphe.evaluator.slots.outside_changes import Choice
from paraphe.evaluator.trials.archive import AttemptKey
from paraphe.evaluator.trials.records import Trace, Trial
from paraphe.service.database import Database

REFUSALS = 3

# A worker that froze during its turn would otherwise keep all the others from theirs.
_TAKE_TURN = "SET LOCAL idle_in_transaction_session_timeout = '10s'; SELECT pg_advisory_xact_lock(1)"
_THIS_ATTEMPT = "run_id = %(run)s AND number = %(number)s AND attempt = %(attempt)s AND state = 'running'"
_ACTIVE = "runs.finished_at IS NULL AND runs.stopped IS NULL"
# The run with the fewest trials under way goes first, so that a long one starves no other.
# No trial overtakes one that waits for a retry: during an outage, they would all use up their attempts.
# A retry takes another slot if one is free, since the last one may be what failed.
_NEXT = f"""
    SELECT runs.id AS run_id, waiting.number, free.slot, false AS abandoned FROM runs,
    LATERAL (SELECT count(*) AS busy FROM trials WHERE run_id = runs.id AND state = 'running') AS load,
    LATERAL (SELECT number, not_before, slot FROM trials WHERE run_id = runs.id AND state = 'queued'
             ORDER BY number LIMIT 1) AS waiting,
    LATERAL (SELECT slot FROM unnest(slots) WITH ORDINALITY AS pool (slot, place)
             WHERE NOT EXISTS (SELECT FROM trials WHERE state = 'running' AND slot = pool.slot)
             ORDER BY pool.slot IS NOT DISTINCT FROM waiting.slot, pool.place LIMIT 1) AS free
    WHERE {_ACTIVE} AND busy < jobs AND waiting.not_before <= now()
    AND (max_cost IS NULL OR spent < max_cost) -- a trial may have been settled since the runs were tidied
    ORDER BY busy, created_at LIMIT 1
"""
_ABANDONED = "SELECT run_id, number, slot, true AS abandoned FROM trials WHERE state = 'running' AND not_before < now() LIMIT 1"
# It is one statement, so that a trial which starts meanwhile is counted once.
_DEPTH = f"""
    SELECT array(SELECT slot FROM trials WHERE state = 'running') AS busy_slots, array(
        SELECT json_build_object('slots', slots, 'waiting', waiting, 'room', jobs - busy, 'is_due', not_before <= now())
        FROM runs,
        LATERAL (SELECT count(*) AS busy FROM trials WHERE run_id = runs.id AND state = 'running') AS load,
        LATERAL (SELECT count(*) AS waiting FROM trials WHERE run_id = runs.id AND state = 'queued') AS line,
        LATERAL (SELECT not_before FROM trials WHERE run_id = runs.id AND state = 'queued' ORDER BY number LIMIT 1) AS head
        WHERE {_ACTIVE} AND (max_cost IS NULL OR spent < max_cost) ORDER BY created_at
    ) AS runs
"""
_TIDY = f"""
    UPDATE runs SET stopped = 'The cost limit of $' || max_cost || ' is spent.'
    WHERE {_ACTIVE} AND spent >= max_cost AND EXISTS (SELECT FROM trials WHERE run_id = id AND state = 'queued');
    UPDATE runs SET status = 'finished', finished_at = now(), sealed = (
        SELECT sealed FROM trials WHERE run_id = id AND (can_resume OR state <> 'done') LIMIT 1
    )
    WHERE finished_at IS NULL
    AND NOT EXISTS (SELECT FROM trials WHERE run_id = id AND state = 'running')
    AND (stopped IS NOT NULL OR NOT EXISTS (SELECT FROM trials WHERE run_id = id AND state = 'queued'))
"""


@dataclass(frozen=True)
class Depth:
    """Counts the trials in the queue. Those of a run that is stopped or has spent its cost limit do not wait."""

    running: int
    """These hold a slot. They include those of a dead worker, which need another."""
    waiting: int
    startable: int
    """This many of the waiting trials would start now, if there were workers enough."""


@dataclass(frozen=True)
class Job:
    key: AttemptKey
    trial: Trial
    abandoned: bool
    """The trial's last worker died."""
    choice: Choice | None = None
    """This is what the run was told to do with changes made outside any trial."""
    run_start: str = ""
    """This names the run, and changes each time that the run is resumed."""


@dataclass
class Outcome:
    trial: Trial
    trace: Trace | None
    """If this is None, the trace that is stored stays."""
    retry_in: float | None = None
    """If this is set, the trial is queued again after this many seconds."""
    stop: str | None = None
    """If this is set, it says why no other trial of the run should start."""
    stopped_by_outside_changes: bool = False
    refusal: str | None = None
    """This is what the model's provider said, if that ended the trial. It may be about this task alone."""
    can_resume: bool = False
    """The trial ended in an error that another attempt could clear."""
    spent: float = 0
    has_unknown_cost: bool = False
    """The trial used a model at a cost that is not known, so a cost limit could not be kept."""


class Queue:
    def __init__(self, db: Database, lease: float) -> None:
        self._db, self._lease = db, timedelta(seconds=lease)

    async def claim(self) -> Job | None:
        async with self._db.transaction() as db:
            await db.execute(f"{_TAKE_TURN}; {_TIDY}")
            found = (
                await (await db.execute(_ABANDONED)).fetchone() or await (await db.execute(_NEXT)).fetchone()
            )
            if found is None:
                return None
            # While a trial runs, `not_before` is the end of its lease.
            leased = await db.execute(
                "UPDATE trials SET state = 'running', attempt = attempt + 1, slot = %(slot)s, not_before = now() + %(lease)s "
                "FROM runs WHERE runs.id = run_id AND run_id = %(run_id)s AND number = %(number)s AND state <> 'done' "
                "RETURNING attempt, result, outside_changes, outside_changes_chosen_at AS chosen_at, "
                "clock_timestamp() - outside_changes_chosen_at AS age",
                found | {"lease": self._lease},
            )
            if (row := await leased.fetchone()) is None:
                return None  # its worker was only slow, and has just finished
            await db.execute(
                "UPDATE runs SET status = 'running' WHERE id = %s AND status = 'queued'", (found["run_id"],)
            )
        trial = Trial.model_validate(row["result"])
        key = AttemptKey(found["run_id"], found["number"], row["attempt"], found["slot"])
        chosen_at = time.monotonic() - row["age"].total_seconds()
        choice = Choice(row["outside_changes"], chosen_at) if row["outside_changes"] else None
        return Job(key, trial, found["abandoned"], choice, f"{key.run} {row['chosen_at'].timestamp()}")

    async def depth(self) -> Depth:
        (row,) = await self._db.query(_DEPTH)
        taken, startable = set(row["busy_slots"]), 0
        for run in row["runs"]:
            room = max(0, min(run["room"], run["waiting"])) if run["is_due"] else 0
            slots = [slot for slot in run["slots"] if slot not in taken][:room]
            taken.update(slots)  # Runs may share their slots.
            startable += len(slots)
        return Depth(len(row["busy_slots"]), sum(run["waiting"] for run in row["runs"]), startable)

    async def renew(self, job: Job) -> bool:
        """Extends the lease. Returns False if the trial should stop: its run is cancelled, or another worker has it."""
        rows = await self._db.query(
            f"UPDATE trials SET not_before = now() + %(lease)s FROM runs WHERE {_THIS_ATTEMPT} AND runs.id = run_id "
            "RETURNING runs.status",
            vars(job.key) | {"lease": self._lease},
        )
        return any(row["status"] != "cancelled" for row in rows)

    async def settle(self, job: Job, outcome: Outcome) -> bool:
        """Stores an attempt's outcome. Returns False, and stores nothing, if another worker has taken the trial."""
        trial, done = outcome.trial, outcome.retry_in is None
        stop = outcome.stop
        if outcome.refusal and await self._only_errors(job.key.run):
            stop = (
                f"The first {REFUSALS} trials got no usable reply from the model's provider. {outcome.refusal}"
            )
        if outcome.has_unknown_cost and not stop and await self._has_a_limit_to_keep(job.key.run, not done):
            stop = UNKNOWN_COST
        values = vars(job.key) | {
            "state": "done" if done else "queued",
            "delay": timedelta(seconds=outcome.retry_in or 0),
            "result": trial.model_dump_json(exclude_defaults=True),
            "trace": outcome.trace and outcome.trace.model_dump_json(exclude_defaults=True),
            "outside": outcome.stopped_by_outside_changes,
            "can_resume": done and outcome.can_resume,
            "stop": stop and stop.replace("\0", ""),
            "spent": outcome.spent,
        }
        # The run's row is locked first, so its trials' revisions are committed in order.
        settled = await self._db.query(
            "WITH next AS (SELECT revision + 1 AS next FROM runs WHERE id = %(run)s FOR NO KEY UPDATE), "
            "settled AS (UPDATE trials SET state = %(state)s, not_before = now() + %(delay)s, result = %(result)s, "
            "trace = coalesce(%(trace)s, trace), can_resume = %(can_resume)s, revision = next "
            f"FROM next WHERE {_THIS_ATTEMPT} RETURNING next) "
            "UPDATE runs SET revision = next, spent = spent + %(spent)s, stopped = coalesce(stopped, %(stop)s), "
            "stopped_by_outside_changes = stopped_by_outside_changes OR (%(outside)s AND stopped IS NULL) "
            "FROM settled WHERE id = %(run)s RETURNING id",
            values,
        )
        return bool(settled)

    async def _has_a_limit_to_keep(self, run_id: str, plays_again: bool) -> bool:
        """Returns whether a run has a cost limit, and a trial that is yet to start."""
        rows = await self._db.query(
            "SELECT id FROM runs WHERE id = %s AND max_cost IS NOT NULL "
            "AND (%s OR EXISTS (SELECT FROM trials WHERE run_id = id AND state = 'queued'))",
            (run_id, plays_again),
        )
        return bool(rows)

    async def _only_errors(self, run_id: str) -> bool:
        """Returns whether one more error makes REFUSALS errors, in a run that has no other result."""
        rows = await self._db.query(
            "SELECT count(*) + 1 >= %s AND bool_and(can_resume) AS only_errors FROM trials "
            "WHERE run_id = %s AND state = 'done'",
            (REFUSALS, run_id),
        )
        return bool(rows[0]["only_errors"])
