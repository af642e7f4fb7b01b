"""Starts tasks, ends each one exactly once, and keeps track of those that are running."""

import asyncio
import hmac
import logging
from collections.abc import AsyncIterator, Callable, Collection, Coroutine
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial
from typing import NamedTuple

from paraphe.agent.doors.outside_session import OutsideAgentSession
from paraphe.agent.live.operators import OperatorAccounts
from paraphe.agent.live.sent_writes import Recovery, SentWrites
from paraphe.agent.live.targets import TargetRegistry
from paraphe.agent.live.witness import TaskWitness
from paraphe.agent.loop.browsing import TaskBrowser
from paraphe.agent.loop.recovery import AGENT_STOPPED, recover_task
from paraphe.agent.models import catalog
from paraphe.agent.models.pacing import Pacer
from paraphe.agent.peers import Peers
from paraphe.agent.routines.registry import RoutineRegistry
from paraphe.agent.tasks import metrics
from paraphe.agent.tasks.ending import BudgetError, DeclinedError, ModelFaultError, OutageError
from paraphe.agent.tasks.leases import Leases
from paraphe.agent.tasks.operator_channel import OperatorChannel
from paraphe.agent.tasks.store import TakenOverError, TaskStore
from paraphe.agent.tasks.trace import Trace
from paraphe.agent.tasks.webhook import Webhook
from paraphe.agent.work import SignedRow, TaskWork
from paraphe.contracts.agent import BUNDLED_TARGET, Cause, EventPage, LiveApplication, TaskRequest, TaskState
from paraphe.contracts.events import Actor, Awaited, BudgetSpent, Status
from paraphe.contracts.mandates import NO_CATALOGUE
from paraphe.service import logs
from paraphe.service.cipher import cipher_of
from paraphe.service.client import Client
from paraphe.service.database import Database
from paraphe.service.draining import Drain
from paraphe.service.errors import ConflictError, InputError, ParapheError, ServiceError
from paraphe.service.settings import Settings
from paraphe.service.text import well_formed

log = logging.getLogger(__name__)


@dataclass
class RunningTask:
    """Holds a task under way.

    `work` does the task, and `ending` waits for that, then closes the session and the trace.
    """

    trace: Trace
    operator: OperatorChannel
    work: asyncio.Task[None]
    ending: asyncio.Task[None]
    attended: bool
    outside_session: OutsideAgentSession | None
    stopped_by: Actor | None = None


class _Ending(NamedTuple):
    status: Status
    message: str = ""
    cause: Cause | None = None


class Supervisor:
    """Owns the agent's running tasks, and the stores that the routes use.

    A trial agent is one of any number that play trials. The live agent does all the rest, and there is one.
    """

    def __init__(self, settings: Settings, is_trial_agent: bool = False) -> None:
        self._settings, self.is_trial_agent = settings, is_trial_agent
        self.db = Database(settings.database_url("agent"))
        self._browser = Client(
            "browser", settings.url_of("browser"), settings.api_token(), timeout=120 + settings.write_timeout
        )
        self._cipher = cipher_of(settings, "agent")
        self._pacer = Pacer(self.db)
        self._running: dict[str, RunningTask] = {}
        metrics.RUNNING_TASKS.set_function(lambda: len(self._running))
        self._stopping = False
        self.ended_count = 0
        """This is the number of attended tasks that have ended since the agent started."""
        self._webhook = Webhook(settings)
        self.leases = Leases(self.db, settings.lease_seconds)
        self.store = TaskStore(self.db, self.leases)
        self._recover = partial(recover_task, store=self.store, browser=self._browser, cipher=self._cipher)
        self.peers = Peers(settings, self.store, is_trial_agent, self._recover, self._work_by_task)
        self.drain = Drain(settings.drain_seconds, lambda: not (self._running or self.peers.recoveries))
        self.targets = TargetRegistry(settings, self.db, self._browser)
        self.routines = RoutineRegistry(settings, self.db, self.targets)
        self.accounts = OperatorAccounts(self.db)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Runs the service.

        On entry the live agent ends the tasks that the one before left unfinished. On exit an agent stops its own.
        """
        async with self.db.connected(), self._browser, self.peers.running():
            if not self.is_trial_agent:
                await asyncio.gather(*map(self._recover, await self.leases.take_from_last_live_agent()))
            yield
            self._stopping = True
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*map(self.cancel, list(self._running))), 5)

    async def start(
        self, task_id: str, request: TaskRequest, by: Actor, own_url: str | None = None
    ) -> TaskState:
        """Starts a task and returns its state. `own_url` is the address at which this process was called.

        If the same task already exists, returns its state and starts nothing.
        """
        self.drain.refuse_new_work()
        if not request.door and (problem := catalog.available().lacks(request.model)):
            raise InputError(problem, "model")
        target = None if request.exhibit or request.session else request.target or BUNDLED_TARGET
        if self.is_trial_agent and (target or request.attended):
            raise InputError(
                "A trial agent does no live work. Send this task to the agent at PARAPHE_AGENT_URL."
            )
        application = await self._application_of(request, target)
        session = application.session if application else None
        if session:
            self.targets.refuse_own_services(session)
        if request.mandate and not (session and session.operations):
            raise InputError(NO_CATALOGUE, "mandate")
        on_offer = (
            await self.routines.on_offer(target, session.operations) if request.routines and session else {}
        )
        state = self._new_state(task_id, request, target, by)
        if not await self._create(state, request, own_url if self.is_trial_agent else None):
            return await self.store.state(task_id)
        self._launch(state, request, application, lambda work: work.run(on_offer))
        return state

    async def play_row(self, task_id: str, request: TaskRequest, row: SignedRow) -> EventPage:
        """Does one row of a signed batch as a task, and returns that task's state and events once it has ended."""
        state = self._new_state(task_id, request, request.target, row.signer)
        state.batch = row.batch
        if not await self._create(state, request):
            raise ConflictError(f"Task {task_id} has already played its row.")
        running = self._launch(state, request, row.application, lambda work: work.play_row(row), row)
        await asyncio.shield(running.ending)
        return EventPage(task=state, events=running.trace.events)

    @staticmethod
    def _new_state(task_id: str, request: TaskRequest, target: str | None, by: Actor) -> TaskState:
        state = TaskState(
            id=task_id,
            instruction=request.instruction,
            model=request.model,
            model_options=request.model_options,
            created_at=datetime.now(UTC),
            target=target,
            started_by=by,
        )
        if request.door:
            state.door, state.tokens_from = request.door, None
            state.steps_from = "door" if request.door == "mcp" else None
        return state

    async def _create(self, state: TaskState, request: TaskRequest, own_url: str | None = None) -> bool:
        """Stores a new task. Returns False if the same one already exists."""
        fingerprint = self.fingerprint(request.model_dump_json())
        return await self.store.create(state, fingerprint, request.attended, own_url)

    def fingerprint(self, text: str) -> str:
        """Returns a hash of a text. It is keyed, because the text may hold a password."""
        return hmac.new(self._settings.secret("agent").encode(), text.encode(), "sha256").hexdigest()

    def _launch(
        self,
        state: TaskState,
        request: TaskRequest,
        application: LiveApplication | None,
        do: Callable[[TaskWork], Coroutine[None, None, None]],
        row: SignedRow | None = None,
    ) -> RunningTask:
        """Puts together the parts of a stored task, and starts its work, unless an outside agent does that."""
        logs.bind(task=state.id)
        session, witness = application.session if application else None, None
        if application and application.database and application.operations:
            witness = TaskWitness(
                application.database,
                application.operations,
                application.jobs,
                request.passive_witness,
                lent=row.planner.database if row else None,
            )
        trace = Trace(self.store, state)
        announce = partial(self._webhook.announce, state) if request.attended else None
        operator = OperatorChannel(trace, self._settings.approval_timeout, announce)
        recovery = Recovery(database=witness.address, jobs=witness.jobs) if witness else Recovery()
        sent_writes = SentWrites(trace, witness, self._cipher, recovery)
        browsing = TaskBrowser(
            self._browser, trace, operator, request, witness, sent_writes, row.session if row else None
        )
        outside_session = (
            OutsideAgentSession(request, browsing, operator, trace, self._settings) if request.door else None
        )
        if outside_session and session:
            work = asyncio.create_task(outside_session.run(session))
        else:
            pace = partial(self._pacer.wait, request.model, request.requests_per_minute)
            work = asyncio.create_task(
                do(TaskWork(request, session, witness, browsing, trace, operator, self._settings, pace))
            )
        self._running[state.id] = RunningTask(
            trace,
            operator,
            work,
            asyncio.create_task(self._end(work, browsing, trace)),
            request.attended,
            outside_session,
        )
        return self._running[state.id]

    async def _application_of(self, request: TaskRequest, target: str | None) -> LiveApplication | None:
        """Returns the application that a task works on, or None if it only reads an exhibit."""
        if target:
            application = await self.targets.application(target)
        elif request.session and not request.exhibit:
            application = LiveApplication.model_construct(**dict(request.session))
        else:
            return None
        if request.database:
            application.database, application.jobs = request.database, request.jobs
        return application

    async def cancel(self, task_id: str, by: Actor | None = None) -> TaskState:
        """Stops a task, whichever agent holds it.

        Returns only once its browser session is closed, so that the task can write no more.
        """
        while task_id not in self._running and (holder := await self.leases.holder_of_task(task_id)):
            if holder.is_live_agent and not self.is_trial_agent:
                break
            await self.peers.stop_task(holder, by)
        if running := self._running.get(task_id):
            if running.work.cancel():
                running.stopped_by = running.stopped_by or by
            await asyncio.shield(running.ending)
        return await self.store.state(task_id)

    async def operator_channel(self, task_id: str) -> OperatorChannel:
        """Returns the channel through which a running task gets its answers.

        Raises ConflictError if the task has ended.
        """
        await self.refer_to_holder(task_id)
        if task_id not in self._running:
            raise ConflictError(f"Task {task_id} has ended ({(await self.store.state(task_id)).status}).")
        return self._running[task_id].operator

    async def refer_to_holder(self, task_id: str) -> None:
        """Raises HeldElsewhereError if another agent plays the task."""
        if task_id not in self._running:
            await self.peers.refer_to(await self.leases.holder_of_task(task_id))

    def _work_by_task(self) -> dict[str, asyncio.Task[None]]:
        return {task_id: running.work for task_id, running in self._running.items()}

    def outside_sessions(self) -> dict[str, OutsideAgentSession]:
        """Returns the session of each running task that an outside agent does, by the task's id."""
        return {
            task_id: running.outside_session
            for task_id, running in self._running.items()
            if running.outside_session
        }

    def attended(self) -> list[RunningTask]:
        """Returns the running tasks that a person follows, oldest first."""
        return [running for running in self._running.values() if running.attended]

    async def snapshot(self, task_id: str) -> tuple[EventPage, Awaited | None]:
        """Returns a task's state and events as they are now, and what it waits for.

        The last events may not be stored yet.
        """
        if running := self._running.get(task_id):
            trace = running.trace
            return EventPage(task=trace.state.model_copy(), events=list(trace.events)), running.operator.awaited
        return await self.store.page(task_id, 0), None

    def revision(self, task_id: str) -> str:
        """Returns a short text that changes whenever the task's snapshot does."""
        running = self._running.get(task_id)
        return f"{len(running.trace.events)} {running.operator.awaited is None}" if running else "ended"

    async def events(
        self, task_id: str, after: int = 0, wait: float = 0, until: Collection[str] = ()
    ) -> EventPage:
        """Returns a task's stored events after number `after`, waiting up to `wait` seconds for a new one.

        With `until`, only an event of one of those types, or the task's last event, ends the wait.
        """
        if wait:
            await self.refer_to_holder(task_id)
        running = self._running.get(task_id)
        if running is None:
            return await self.store.page(task_id, after)
        trace = running.trace

        def has_news() -> bool:
            return any(
                not until or event.type in (*until, "end") for event in trace.events[after : trace.count]
            )

        with suppress(TimeoutError):
            async with asyncio.timeout(wait):
                while task_id in self._running and not has_news():
                    await trace.changed.wait()
        if trace.count < len(trace.events):  # The state in memory is ahead of the stored events.
            return await self.store.page(task_id, after)
        return EventPage(task=trace.state, events=trace.events[after:])

    async def _end(self, work: asyncio.Task[None], browsing: TaskBrowser, trace: Trace) -> None:
        """Waits for a task's work to stop, then closes its browser session and records how it ended."""
        await asyncio.wait([work])
        status, message, cause = self._outcome(work)
        if status in ("finished", "failed"):
            await browsing.picture_step()
        await browsing.close(went_well=status == "finished")
        if not work.cancelled() and isinstance(error := work.exception(), BudgetError):
            trace.keep(BudgetSpent(outcome=error.budget, message=message))
        try:
            await trace.end(status, message, cause, self._running[trace.state.id].stopped_by)
            log.info("Task %s after %d steps", trace.state.status, trace.state.steps)
        except TakenOverError:
            log.warning("Another agent has taken this task over, since this one was silent")
            with suppress(ServiceError):
                await self.store.wait_for_end(trace.state.id)
            trace.changed.set()  # Those who wait for its events now read the stored ones.
        if self._running.pop(trace.state.id).attended:
            self.ended_count += 1

    def _outcome(self, work: asyncio.Task[None]) -> _Ending:
        if work.cancelled():
            if self._stopping:
                return _Ending("error", AGENT_STOPPED, "infrastructure")
            return _Ending("cancelled", "The task was stopped.")
        match error := work.exception():
            case None:
                return _Ending("finished")
            case ModelFaultError():
                return _Ending("failed", well_formed(str(error)))
            case DeclinedError():
                return _Ending("cancelled", str(error))
            case OutageError():
                return _Ending("error", well_formed(str(error)), error.cause)
            case InputError():
                return _Ending("error", str(error), "configuration")
            case ParapheError():
                return _Ending("error", str(error), "infrastructure")
            case _:
                log.error("A task broke", exc_info=error)
                return _Ending(
                    "error", f"The agent broke ({type(error).__name__}); see its log.", "infrastructure"
                )
