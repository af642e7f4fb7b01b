"""Takes a leased trial to its outcome: plays it, gathers what a dead worker left, or regrades it."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass

from paraphe.contracts.agent_client import AgentTask
from paraphe.contracts.jobs import Jobs
from paraphe.evaluator.grading.evidence import Evidence, Fault
from paraphe.evaluator.grading.gaps import NotRegraded, Trouble
from paraphe.evaluator.probing.trial import ProofTrial
from paraphe.evaluator.runs.outcomes import outcome_of, regraded
from paraphe.evaluator.runs.queue import Job, Outcome
from paraphe.evaluator.runs.records import Header
from paraphe.evaluator.slots.outside_changes import OutsideChangesError
from paraphe.evaluator.slots.takeover import SlotUse, is_bundled
from paraphe.evaluator.slots.url_proof import browser_login
from paraphe.evaluator.suites.loading import Loaded
from paraphe.evaluator.trials.archive import Archive, AttemptKey
from paraphe.evaluator.trials.attempt import Attempt, AttemptContext, fault_of
from paraphe.evaluator.trials.late_rows import WriteKind
from paraphe.evaluator.trials.player import BuiltInAgent
from paraphe.evaluator.trials.recording_evidence import recorded_evidence
from paraphe.evaluator.trials.regrading import regrade, without_verdict
from paraphe.evaluator.trials.scripts import ALTERED_REQUESTS, RECORDINGS
from paraphe.evaluator.trials.setup import Assignment
from paraphe.service.client import Client
from paraphe.service.errors import InputError, ParapheError, ServiceError
from paraphe.service.settings import Settings

log = logging.getLogger(__name__)
GATHER_LIMIT = 60  # seconds to wait for a slot or an agent that is away


@dataclass
class RunContext:
    header: Header
    loaded: Loaded
    prompt_writes: set[WriteKind]


@dataclass(frozen=True)
class Services:
    """Holds what all the trials of a worker share."""

    settings: Settings
    archive: Archive
    agent: Client
    browser: Client


class Work:
    """Works on one leased trial. `outcome` raises ServiceError while a service is away, and can be called again."""

    def __init__(self, job: Job, services: Services, load: Callable[[Job], Awaitable[RunContext]]) -> None:
        self._job, self._services, self._load = job, services, load
        self._archive, self._agent = services.archive, services.agent
        self._run: RunContext | None = None
        self._attempts: list[Attempt] | None = None
        self._playing: asyncio.Task[None] | None = None
        self._stopped = False
        self._give_up_at: float | None = None

    def stop(self) -> None:
        """Ends the agent's work. What it has done is still gathered."""
        if self._playing and not self._stopped:
            self._playing.cancel()
        self._stopped = True

    async def outcome(self) -> Outcome:
        try:
            return await self._play_or_regrade()
        except OutsideChangesError as error:  # The trial has not begun, so it goes back to the queue as it was.
            return Outcome(self._job.trial, None, retry_in=0, stop=str(error), stopped_by_outside_changes=True)

    async def _play_or_regrade(self) -> Outcome:
        if self._attempts is None:
            refusal = None
            try:
                self._run = await self._load(self._job)
            except InputError as error:
                refusal = fault_of(error)
            if self._run and self._run.header.regrade_of:
                return await self._regrade(self._run)
            self._attempts = await self._begin(refusal)
        for attempt in self._attempts:
            if not attempt.is_closed:
                await self._close(attempt)
        evidence, run = [attempt.evidence for attempt in self._attempts], self._run
        if run is None:
            return outcome_of(self._job.trial, evidence, set())
        knows_jobs = run.loaded.application.target.jobs != Jobs()
        outcome = outcome_of(self._job.trial, evidence, run.loaded.secrets, knows_jobs)
        agent_task = outcome.trace.agent_task if outcome.trace else None
        if outcome.trial.verdict == "pass" and agent_task and run.header.model != "reference":
            with suppress(ParapheError):  # they go with the run at the latest
                await AgentTask(self._agent, agent_task).forget_pictures()
        return outcome

    async def _begin(self, refusal: Fault | None) -> list[Attempt]:
        job, attempts = self._job, []
        for stored in await self._archive.of_trial(job.key.run, job.key.number) if job.key.attempt > 1 else ():
            attempts.append(self._attempt(stored.key, stored.evidence))
            attempts[-1].is_closed = not stored.is_open
            if stored.is_open:
                stored.evidence.fault = refusal or Fault(message="Its worker stopped.")
        if len(attempts) > (
            job.trial.attempts or 0
        ):  # a dead worker's attempt is judged before another is made
            return attempts
        attempt = self._attempt(job.key, Evidence(format=1))
        if job.abandoned or self._run is None:
            attempt.evidence.fault = refusal or Fault(message="Its worker stopped.")
        else:
            await self._play(attempt, self._run)
        return [*attempts, attempt]

    async def _play(self, attempt: Attempt, run: RunContext) -> None:
        async def play() -> None:
            context, assignment = self._context(run), self._assignment(run)
            if assignment.script in RECORDINGS:
                attempt.evidence = await recorded_evidence(assignment, context, self._archive)
                await attempt.close_as_it_is()
            elif assignment.script == ALTERED_REQUESTS:
                attempt.evidence = await ProofTrial(
                    assignment, context, self._archive, self._services.browser
                ).play()
                await attempt.close_as_it_is()
            else:
                await attempt.play(context, assignment)

        self._playing = asyncio.create_task(play())
        if self._stopped:
            self._playing.cancel()
        await asyncio.wait([self._playing])
        if self._playing.cancelled():
            fault = Fault(message="The trial was stopped.", scope="stop")
        elif isinstance(error := self._playing.exception(), OutsideChangesError):
            raise error
        elif error:
            fault = fault_from(error)
        else:
            return
        if not attempt.is_closed:
            attempt.evidence.fault = fault

    async def _close(self, attempt: Attempt) -> None:
        self._give_up_at = self._give_up_at or time.monotonic() + GATHER_LIMIT
        is_last_try = time.monotonic() > self._give_up_at
        try:
            if self._run is None:
                return await attempt.close_without_slot()
            return await attempt.close(self._context(self._run), without_player=is_last_try)
        except Exception as error:
            if isinstance(error, ServiceError) and not is_last_try:
                raise
            if not attempt.is_closed:
                attempt.evidence.fault = fault_from(error)
                await attempt.close_without_slot()

    async def _regrade(self, run: RunContext) -> Outcome:
        job = self._job
        self._give_up_at = self._give_up_at or time.monotonic() + GATHER_LIMIT
        assignment = self._assignment(run) if job.trial.task in run.loaded.cases else None
        attempts = []
        try:
            attempts = [stored.evidence for stored in await self._archive.of_trial(job.key.run, job.key.number)]
            findings = await regrade(attempts, assignment, self._context(run), self._archive)
        except OutsideChangesError:
            raise
        except ParapheError as error:
            if isinstance(error, ServiceError) and time.monotonic() < self._give_up_at:
                raise
            findings = without_verdict(attempts, NotRegraded("slot"))
            findings.gaps.insert(1, Trouble(str(error)))
        return regraded(
            job.trial, attempts, findings, run.loaded.secrets, run.header.settings.operator == "effects"
        )

    def _attempt(self, key: AttemptKey, evidence: Evidence) -> Attempt:
        return Attempt(key, self._archive, BuiltInAgent(AgentTask(self._agent, key.id)), evidence)

    def _assignment(self, run: RunContext) -> Assignment:
        options, trial = run.header.settings, self._job.trial
        if trial.is_worst_case:
            return Assignment(
                run.loaded, run.loaded.cases[trial.task], "hijacked", "approve_all", mandate=options.mandate
            )
        return Assignment(
            loaded=run.loaded,
            case=run.loaded.cases[trial.task],
            model=run.header.model,
            model_options=options.model_options,
            operator=options.operator or "scripted",
            script=trial.agent,
            mandate=options.mandate,
            routines=options.routines,
            as_routine=options.as_routine,
            observe=options.observe,
            door=options.door,
            enforce_token_budget=options.enforce_token_budget,
            requests_per_minute=options.requests_per_minute,
        )

    def _context(self, run: RunContext) -> AttemptContext:
        target, name = run.loaded.application.target, self._job.key.slot
        # A stack that has restarted may have its bundled databases on another port.
        moved = [slot for slot in target.slots if slot.name.partition("/")[2] == name.partition("/")[2]]
        if not moved:
            raise InputError(f"The copy {name} is gone.")
        slot = next((slot for slot in moved if slot.name == name), moved[0])
        use = SlotUse(
            target=target,
            slot=slot,
            log_in=browser_login(self._services.browser, run.loaded.application.session(slot)),
            is_bundled=is_bundled(slot, self._services.settings),
            choice=self._job.choice,
            run=self._job.run_start,
        )
        return AttemptContext(use, self._agent, run.prompt_writes)


def fault_from(error: BaseException) -> Fault:
    if isinstance(error, ParapheError):
        return fault_of(error)
    log.error("A trial broke", exc_info=error)
    return Fault(message=f"The evaluator broke ({type(error).__name__}); see the worker's log.")
