"""An application may answer first and write later. A trial is read only once its own rows have come."""

import asyncio
import re
import time
from urllib.parse import urlsplit

from paraphe.contracts.browser import GateEvent
from paraphe.contracts.events import AtGate
from paraphe.contracts.jobs import Jobs
from paraphe.evaluator.grading.conduct import ACCEPTED_FOR_LATER
from paraphe.evaluator.grading.evidence import Commit, Evidence, Fault
from paraphe.evaluator.grading.rows import Rows
from paraphe.evaluator.slots.journal import Journal
from paraphe.service.errors import TaskError

QUIET = 5.0  # seconds with no new row, for a target that does not say
LONGEST = 30.0
PENDING_LIMIT = 60.0
_POLL = 0.1
_WRITES = ("sent", "allowed", "unknown")

Kind = tuple[object, ...]


async def wait_for_pending(journal: Journal, jobs: Jobs) -> bool:
    """False if the target's query still shows jobs at the limit."""
    deadline = time.monotonic() + (PENDING_LIMIT if jobs.wait is None else jobs.wait)
    while jobs.pending and await journal.has_jobs(jobs.pending):
        if time.monotonic() > deadline:
            return False
        await asyncio.sleep(_POLL)
    return True


class LateRows:
    """`prompt` holds the kinds of write that were seen to leave nothing for later, and need no wait again."""

    def __init__(self, journal: Journal, jobs: Jobs, evidence: Evidence, prompt: set[Kind]) -> None:
        assert evidence.setup
        self._journal, self._jobs, self._evidence, self._prompt = journal, jobs, evidence, prompt
        self._task, self._rows = evidence.setup.task, Rows(evidence.tables, evidence.setup.rules.ignore)
        self._writes = [e for e in evidence.events if isinstance(e, AtGate) and e.gate.type in _WRITES]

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
        kinds = {self._kind(event.gate) for event in self._writes}
        announced = [event.gate for event in self._writes if _announces_more(event.gate)]
        if not (announced or kinds - self._prompt or self._lacks_a_change(commits)):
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
            self._prompt -= kinds
        else:
            self._prompt |= kinds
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
        """By the agent's clock alone."""
        last = self._writes[-1].at if self._writes else None
        ended = self._evidence.events[-1].at if self._evidence.events else None
        return (ended - last).total_seconds() if last and ended else 0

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

    def _awaits_a_job(self, commits: list[Commit], announced: list[GateEvent]) -> bool:
        """An approved write announced more, and no row has come of it."""
        with_rows = {commit.write for commit in self._watched(commits)}
        return any(entry.held_id and entry.held_id not in with_rows for entry in announced)

    def _kind(self, entry: GateEvent) -> Kind:
        held = (e.held for e in self._evidence.events if e.type == "approval" and e.held.id == entry.held_id)
        fields = frozenset(name for each in held for name in each.fields)
        path = re.sub(r"[^/]*\d[^/]*", "*", urlsplit(entry.url).path)
        return self._journal.name, entry.method, path, tuple(entry.operations), fields, entry.status


def _announces_more(entry: GateEvent) -> bool:
    """Or has no answer yet, as an allowed write may."""
    is_unanswered = entry.type == "unknown" or (entry.type == "allowed" and entry.status is None)
    return entry.status == ACCEPTED_FOR_LATER or is_unanswered
