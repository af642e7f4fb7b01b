"""Waits for the rows that an application writes after it has answered, so that they count in their own trial."""

import asyncio
import re
import time
from http import HTTPStatus
from urllib.parse import urlsplit

from paraphe.contracts.jobs import Jobs
from paraphe.contracts.target import Target
from paraphe.contracts.write_outcomes import CATEGORIES, Write, read_writes
from paraphe.evaluator.grading.evidence import Commit, Evidence, Fault
from paraphe.evaluator.grading.rows import RowChecker
from paraphe.evaluator.slots.authorship import JOB_LIFE, LATE_LIFE
from paraphe.evaluator.slots.journal import Journal
from paraphe.service.errors import TaskError

QUIET = 5.0  # If the target has no `jobs`, the wait ends after this many seconds with no new row.
LONGEST = 30.0
PENDING_LIMIT = 60.0
_POLL = 0.1
_WRITES = ("sent", "allowed", "unknown")

WriteKind = tuple[object, ...]


async def wait_for_jobs(journal: Journal, jobs: Jobs, statuses: list[int | None]) -> None:
    """Waits for the rows that come late, after requests that got these statuses: as `jobs` says, or else after a 202."""
    await wait_for_pending(journal, jobs)
    if statuses and not jobs.pending:
        await asyncio.sleep(QUIET * (HTTPStatus.ACCEPTED in statuses) if jobs.wait is None else jobs.wait)


async def wait_for_pending(journal: Journal, jobs: Jobs) -> bool:
    """Waits until the `jobs.pending` query shows no job. Returns False if it still shows one at the time limit."""
    deadline = time.monotonic() + (PENDING_LIMIT if jobs.wait is None else jobs.wait)
    while jobs.pending and await journal.has_jobs(jobs.pending):
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(_POLL)
    return True


def may_write_unmarked(target: Target, evidence: Evidence) -> bool:
    """Returns whether the application may write before the trial's next mark, although no write is under way."""
    has_allow_rule = any(rule.action == "allow" for rule in target.policy.rules)
    return has_allow_rule or any(map(_announces_more, _released_writes(evidence)))


async def note_late_rows(journal: Journal, jobs: Jobs, evidence: Evidence) -> None:
    """Tells the slot for how long this trial may still cause rows, so that they pass for no outside change."""
    writes = _released_writes(evidence)
    if not (journal.protects_outside_changes and evidence.setup and writes):
        return
    rows = RowChecker(evidence.tables, evidence.setup.rules.ignore)
    with_rows = {commit.write for commit in evidence.commits or () if rows.of(commit)}
    last = writes[-1]
    is_turned_down = CATEGORIES[last.reported_outcome] == "not_written"
    is_without_rows = last.is_approved and not is_turned_down and last.id not in with_rows
    if evidence.leaves_a_job or (is_without_rows and _announces_more(last)):
        await journal.expect_late_rows(JOB_LIFE, is_job_awaited=True)
    elif is_without_rows or jobs.wait != 0:
        await journal.expect_late_rows(LATE_LIFE, is_job_awaited=is_without_rows)


def _released_writes(evidence: Evidence) -> list[Write]:
    return [
        write for write in read_writes(evidence.events) if write.at_gate and write.at_gate.gate.type in _WRITES
    ]


class LateRows:
    """Reads a trial's commits once its late rows have come.

    `immediate` holds the kinds of write that were seen to leave nothing for later, so that they need no wait again.
    """

    def __init__(self, journal: Journal, jobs: Jobs, evidence: Evidence, immediate: set[WriteKind]) -> None:
        assert evidence.setup
        self._journal, self._jobs, self._evidence, self._immediate = journal, jobs, evidence, immediate
        self._task, self._rows = evidence.setup.task, RowChecker(evidence.tables, evidence.setup.rules.ignore)
        self._writes = _released_writes(evidence)

    async def read(self) -> list[Commit]:
        if not await wait_for_pending(self._journal, self._jobs):
            self._evidence.leaves_a_job = True
            message = "The application's jobs were still pending when `jobs.wait` ran out."
            self._evidence.fault = Fault(message=message, scope="task")
        commits = await self._journal.commits(self._evidence.marks)
        if self._jobs.pending or self._jobs.wait == 0:
            return commits
        if self._jobs.wait:
            return await self._until_quiet(commits, self._jobs.wait) if self._writes else commits
        return await self._with_no_word_from_the_target(commits)

    async def _with_no_word_from_the_target(self, commits: list[Commit]) -> list[Commit]:
        kinds = {self._kind(write) for write in self._writes}
        announced = [write for write in self._writes if _announces_more(write)]
        if not (announced or kinds - self._immediate or self._lacks_a_change(commits)):
            return commits
        commits = await self._until_quiet(commits, QUIET)
        deadline = time.monotonic() + LONGEST - QUIET
        while self._awaits_a_job(commits, announced) and time.monotonic() < deadline:
            commits = await self._until_quiet(commits, QUIET, since_now=True)
        self._evidence.leaves_a_job = self._awaits_a_job(commits, announced)
        if any(
            commit.phase == "late" or (commit.phase == "after" and commit.write)
            for commit in self._watched(commits)
        ):
            self._immediate -= kinds
        else:
            self._immediate |= kinds
        return commits

    async def _until_quiet(self, commits: list[Commit], quiet: float, since_now: bool = False) -> list[Commit]:
        start = time.monotonic()
        end = start + quiet - (0 if since_now else self._seconds_since_last_write())
        while time.monotonic() < min(end, start + max(LONGEST, 2 * quiet)):
            await asyncio.sleep(_POLL)
            known, commits = commits, await self._journal.commits(self._evidence.marks)
            if len(self._watched(commits)) > len(self._watched(known)):
                end = time.monotonic() + quiet
        return commits

    def _seconds_since_last_write(self) -> float:
        """Returns the time from the last write to the task's end. Both times come from the agent's clock."""
        times = [write.at_gate.at for write in self._writes if write.at_gate and write.at_gate.at]
        ended = self._evidence.events[-1].at if self._evidence.events else None
        return (ended - max(times)).total_seconds() if times and ended else 0

    def _watched(self, commits: list[Commit]) -> list[Commit]:
        return [commit for commit in commits if self._rows.of(commit)]

    def _lacks_a_change(self, commits: list[Commit]) -> bool:
        state = self._evidence.state
        if state is None or not (state.steps or state.door) or state.status != "finished":
            return False
        try:
            return bool(self._rows.compare(self._task.changes, commits)[0])
        except TaskError:  # the verdict will say so
            return False

    def _awaits_a_job(self, commits: list[Commit], announced: list[Write]) -> bool:
        """Returns whether an approved write announced a job, and no row has come of it yet."""
        with_rows = {commit.write for commit in self._watched(commits)}
        return any(write.is_approved and write.id not in with_rows for write in announced)

    def _kind(self, write: Write) -> WriteKind:
        fields = frozenset(write.held.fields if write.held and write.was_asked else ())
        path = re.sub(r"[^/]*\d[^/]*", "*", urlsplit(write.url).path)
        return self._journal.name, write.method, path, tuple(write.operation_names), fields, write.status


def _announces_more(write: Write) -> bool:
    """Returns whether the application said that a job will follow, or has not answered yet."""
    outcome = write.reported_outcome
    is_unanswered = outcome == "unknown" or (write.needed_no_approval and outcome == "unanswered")
    return write.is_accepted_for_later or is_unanswered
