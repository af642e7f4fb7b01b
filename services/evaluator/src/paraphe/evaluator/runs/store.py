"""Stores runs and their trials in Postgres."""

from dataclasses import dataclass
from datetime import timedelta

from psycopg.rows import DictRow

from paraphe.evaluator.grading.evidence import OperationProof
from paraphe.evaluator.runs.proofs import Standing, standing_of
from paraphe.evaluator.runs.records import Header, Progress, Resume
from paraphe.evaluator.runs.summary import Digest
from paraphe.evaluator.suites.sources import Bundle
from paraphe.evaluator.trials.archive import Archive
from paraphe.evaluator.trials.encryption import Seal
from paraphe.evaluator.trials.records import Trace, Trial
from paraphe.service.database import Database
from paraphe.service.errors import ConflictError, NotFoundError
from paraphe.service.settings import Settings
from paraphe.web.translation import _

_HEADER = "header, status, finished_at, stopped, stopped_by_outside_changes, max_cost, outside_changes"
_STANDING = f"{_HEADER}, total, revision, digest, digest_revision"
# A cancelled run has ended once its last trials have stored what they did.
_ENDED = "finished_at IS NOT NULL AND NOT EXISTS (SELECT FROM trials WHERE run_id = id AND state = 'running')"
_STOPPED = "finished_at IS NOT NULL AND sealed IS NOT NULL"


@dataclass
class RunState:
    """Holds a run without its trials, so it costs the same to read however many they are."""

    header: Header
    total: int
    revision: int
    digest: Digest | None
    is_current: bool
    """This is true if the digest was made from the run's latest revision."""


def _standing(row: DictRow) -> RunState:
    digest = row["digest"] and Digest.model_validate(row["digest"])
    return RunState(
        _header(row), row["total"], row["revision"], digest, row["digest_revision"] == row["revision"]
    )


def _header(row: DictRow) -> Header:
    changing = ("status", "finished_at", "stopped", "stopped_by_outside_changes")
    header = Header.model_validate(row["header"] | {name: row[name] for name in changing})
    header.settings.max_cost, header.settings.outside_changes = row["max_cost"], row["outside_changes"]
    return header


def _not_stopped(run_id: str) -> ConflictError:
    return ConflictError(f"Run {run_id} is under way, or has no trial left to play.")


class Store:
    def __init__(self, settings: Settings) -> None:
        self.db = Database(settings.database_url("evaluator"))
        self._seal = Seal(settings)
        self.archive = Archive(self.db, self._seal)

    async def create(self, header: Header, bundle: Bundle, slots: list[str], trials: list[Trial]) -> None:
        options, sealed = header.settings, self._seal.close(bundle.model_dump_json().encode())
        async with self.db.transaction() as db:
            await db.execute(
                "INSERT INTO runs (id, header, sealed, slots, jobs, max_cost, outside_changes, total) "
                "VALUES (%s, %s, %s, %s, %s, %s, %s, %s)",
                (
                    header.id,
                    header.model_dump_json(),
                    sealed,
                    slots,
                    options.jobs,
                    options.max_cost,
                    options.outside_changes,
                    sum(not trial.is_worst_case for trial in trials),
                ),
            )
            async with db.cursor().copy("COPY trials (run_id, number, result) FROM STDIN") as copy:
                for trial in trials:
                    await copy.write_row(
                        (header.id, trial.number, trial.model_dump_json(exclude_defaults=True))
                    )
            if header.regrade_of:  # a copy, so that either run can be erased
                await db.execute(
                    "INSERT INTO attempts (id, run_id, number, attempt, slot, open, evidence) "
                    "SELECT concat_ws('-', %(new)s::text, number, attempt), %(new)s, number, attempt, slot, false, evidence "
                    "FROM attempts WHERE run_id = %(old)s",
                    {"new": header.id, "old": header.regrade_of},
                )

    async def _row(self, run_id: str, columns: str) -> DictRow:
        for row in await self.db.query(f"SELECT {columns} FROM runs WHERE id = %s", (run_id,)):
            return row
        raise NotFoundError(_("No run {id}.", id=run_id))

    async def header(self, run_id: str) -> Header:
        return _header(await self._row(run_id, _HEADER))

    async def state(self, run_id: str) -> RunState:
        return _standing(await self._row(run_id, _STANDING))

    async def bundle(self, run_id: str) -> Bundle:
        sealed = (await self._row(run_id, "sealed"))["sealed"]
        return Bundle.model_validate_json(self._seal.open(sealed or b"", "files"))

    async def recent(self, limit: int, offset: int = 0) -> list[RunState]:
        query = f"SELECT {_STANDING} FROM runs ORDER BY created_at DESC LIMIT %s OFFSET %s"
        return list(map(_standing, await self.db.query(query, (limit, offset))))

    async def under_way(self) -> list[RunState]:
        """Returns the runs that have not ended, however old they are."""
        query = f"SELECT {_STANDING} FROM runs WHERE NOT ({_ENDED}) ORDER BY created_at"
        return list(map(_standing, await self.db.query(query, ())))

    async def large_and_stale(self, trials: int) -> list[str]:
        query = "SELECT id FROM runs WHERE digest_revision IS DISTINCT FROM revision AND total > %s"
        return [row["id"] for row in await self.db.query(query, (trials,))]

    async def keep_digest(self, run_id: str, digest: Digest, revision: int) -> None:
        await self.db.query(
            "UPDATE runs SET digest = %s, digest_revision = %s WHERE id = %s AND coalesce(digest_revision, -1) < %s",
            (digest.model_dump_json(), revision, run_id, revision),
        )

    async def trials(self, run_id: str) -> list[Trial]:
        rows = await self.db.query(
            "SELECT result::text FROM trials WHERE run_id = %s ORDER BY number", (run_id,)
        )
        return [Trial.model_validate_json(row["result"]) for row in rows]

    async def standings(self) -> dict[str, Standing]:
        """Returns, by an operation's digest, what the latest check that sent it has shown."""
        rows = await self.db.query(
            "SELECT id, result::text FROM runs JOIN trials ON run_id = id "
            """WHERE header::text LIKE '%%"operations":%%' AND result::text LIKE '%%"proofs":%%' ORDER BY created_at""",
            (),
        )
        by_run: dict[tuple[str, str], list[OperationProof]] = {}
        for row in rows:
            for proof in Trial.model_validate_json(row["result"]).proofs:
                by_run.setdefault((row["id"], proof.digest), []).append(proof)
        return {digest: standing_of(proofs) for (_run, digest), proofs in by_run.items()}

    async def progress(self, run_id: str, after: int | None = None) -> Progress:
        """Returns how far the run has got. With `after`, includes the trials that were settled after that revision."""
        progress = Progress(**await self._row(run_id, f"{_ENDED} AS ended, total, revision"), trials=[])
        if after is not None and progress.revision > after:
            rows = await self.db.query(
                "SELECT result::text FROM trials WHERE run_id = %s AND state = 'done' AND revision > %s AND revision <= %s "
                "AND number <= %s ORDER BY revision, number",  # The worst case's trials come after the total.
                (run_id, after, progress.revision, progress.total),
            )
            progress.trials = [Trial.model_validate_json(row["result"]) for row in rows]
        return progress

    async def count_done(self, run_id: str) -> int:
        query = "SELECT count(*) FROM trials JOIN runs ON id = run_id WHERE id = %s AND state = 'done' AND number <= total"
        return int((await self.db.query(query, (run_id,)))[0]["count"])

    async def has_evidence(self, run_id: str) -> bool:
        return bool(await self.db.query("SELECT 1 FROM attempts WHERE run_id = %s LIMIT 1", (run_id,)))

    async def trial(self, run_id: str, number: int) -> tuple[Trial, Trace]:
        query = "SELECT result, trace FROM trials WHERE run_id = %s AND number = %s"
        for row in await self.db.query(query, (run_id, number)):
            return Trial.model_validate(row["result"]), Trace.model_validate(row["trace"] or {})
        raise NotFoundError(_("Run {id} has no trial {number}.", id=run_id, number=number))

    async def cancel(self, run_id: str) -> None:
        await self.db.query(
            "UPDATE runs SET status = 'cancelled', finished_at = now(), stopped = 'The run was cancelled.', "
            "stopped_by_outside_changes = false "
            "WHERE id = %s AND finished_at IS NULL",
            (run_id,),
        )

    async def can_resume(self, run_id: str) -> bool:
        left = "SELECT FROM trials WHERE run_id = id AND (can_resume OR state <> 'done')"
        return bool(
            (await self._row(run_id, f"{_ENDED} AND sealed IS NOT NULL AND EXISTS ({left}) AS can"))["can"]
        )

    async def slots(self, run_id: str) -> list[str]:
        return list((await self._row(run_id, "slots"))["slots"])

    async def slots_in_use(self) -> list[str]:
        rows = await self.db.query(f"SELECT DISTINCT unnest(slots) AS slot FROM runs WHERE NOT ({_ENDED})")
        return [row["slot"] for row in rows]

    async def is_leased(self, slot: str) -> bool:
        """Returns whether a trial has this slot. It keeps it until its evidence is stored, even if its worker dies."""
        return bool(
            await self.db.query("SELECT slot FROM trials WHERE state = 'running' AND slot = %s", (slot,))
        )

    async def check_stopped(self, run_id: str) -> None:
        """Raises ConflictError unless the run has stopped with some trial left to play."""
        if not (await self._row(run_id, f"{_STOPPED} AS stopped"))["stopped"]:
            raise _not_stopped(run_id)

    async def resume(self, run_id: str, request: Resume, bundle: Bundle, slots: list[str]) -> None:
        """Queues again the trials that never ran, and those whose error another attempt could clear."""
        sealed = self._seal.close(bundle.model_dump_json().encode())
        async with self.db.transaction() as db:
            reopened = await db.execute(
                "UPDATE runs SET status = 'queued', finished_at = NULL, stopped = NULL, revision = revision + 1, "
                "max_cost = coalesce(%s, max_cost), stopped_by_outside_changes = false, "
                "outside_changes = %s, outside_changes_chosen_at = now(), sealed = %s, slots = %s "
                f"WHERE id = %s AND {_STOPPED}",
                (request.max_cost, request.outside_changes, sealed, slots, run_id),
            )
            if not reopened.rowcount:
                raise _not_stopped(run_id)
            errors = await db.execute("SELECT result FROM trials WHERE run_id = %s AND can_resume", (run_id,))
            for row in await errors.fetchall():
                trial = Trial.model_validate(row["result"]).without_verdict()
                trial.retries = []
                await db.execute(
                    "UPDATE trials SET state = 'queued', can_resume = false, result = %s WHERE run_id = %s AND number = %s",
                    (trial.model_dump_json(exclude_defaults=True), run_id, trial.number),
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
