"""Starts tasks, ends each one exactly once, and keeps track of those that are running."""

import asyncio
import hmac
import logging
from collections.abc import AsyncIterator, Collection
from contextlib import aclosing, asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import partial

from paraphe.agent.doors.outside_session import OutsideAgentSession
from paraphe.agent.live.operators import OperatorAccounts
from paraphe.agent.live.targets import TargetRegistry
from paraphe.agent.loop.browsing import TaskBrowser
from paraphe.agent.loop.loop import Loop
from paraphe.agent.loop.mandate import ask_for_mandate
from paraphe.agent.models import catalog
from paraphe.agent.models.base import Caller
from paraphe.agent.tasks.budgets import Allowance
from paraphe.agent.tasks.ending import BudgetError, DeclinedError, ModelFaultError, OutageError
from paraphe.agent.tasks.operator_channel import OperatorChannel
from paraphe.agent.tasks.store import TaskStore
from paraphe.agent.tasks.trace import Trace
from paraphe.agent.tasks.webhook import Webhook
from paraphe.contracts.agent import BUNDLED_TARGET, Cause, EventPage, TaskRequest, TaskState
from paraphe.contracts.browser import SessionRequest
from paraphe.contracts.events import Actor, Awaited, BudgetSpent, Mandated, Ready, Status
from paraphe.contracts.mandates import NO_CATALOGUE, Clause, Mandate, in_words
from paraphe.service import logs
from paraphe.service.client import Client
from paraphe.service.database import Database
from paraphe.service.errors import ConflictError, InputError, ParapheError
from paraphe.service.settings import Settings
from paraphe.service.text import well_formed

log = logging.getLogger(__name__)


@dataclass
class RunningTask:
    trace: Trace
    operator: OperatorChannel
    work: asyncio.Task[None]
    ending: asyncio.Task[None]
    attended: bool
    outside_session: OutsideAgentSession | None
    stopped_by: Actor | None = None


class Supervisor:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._db = Database(settings.database_url("agent"))
        self._browser = Client(
            "browser", settings.url_of("browser"), settings.api_token(), timeout=120 + settings.write_timeout
        )
        self._pacer = catalog.Pacer()
        self._running: dict[str, RunningTask] = {}
        self._stopping = False
        self.ended_count = 0
        """How many attended tasks have ended since the agent started."""
        self._webhook = Webhook(settings)
        self.store = TaskStore(self._db)
        self.targets = TargetRegistry(settings, self._db, self._browser)
        self.accounts = OperatorAccounts(self._db)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._db.connected(), self._browser:
            for task_id in await self.store.unfinished():
                stored = await self.store.page(task_id, 0)
                trace = Trace(self.store, stored.task, stored.events)
                await trace.end("error", "The agent stopped during this task.", "infrastructure")
            yield
            self._stopping = True
            with suppress(TimeoutError):
                await asyncio.wait_for(asyncio.gather(*map(self.cancel, list(self._running))), 5)

    async def start(self, task_id: str, request: TaskRequest, by: Actor) -> TaskState:
        if not request.door and (problem := catalog.available().lacks(request.model)):
            raise InputError(problem, "model")
        target = None if request.exhibit or request.session else request.target or BUNDLED_TARGET
        session = await self.targets.session(target) if target else None if request.exhibit else request.session
        if session:
            self.targets.refuse_own_services(session)
        if request.mandate and not (session and session.operations):
            raise InputError(NO_CATALOGUE, "mandate")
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
        # Keyed, because the request holds a password.
        fingerprint = hmac.new(
            self._settings.secret("agent").encode(), request.model_dump_json().encode(), "sha256"
        )
        if not await self.store.create(state, fingerprint.hexdigest(), request.attended):
            return await self.store.state(task_id)
        logs.bind(task=task_id)
        trace = Trace(self.store, state)
        announce = partial(self._webhook.announce, state) if request.attended else None
        operator = OperatorChannel(trace, self._settings.approval_timeout, announce)
        browsing = TaskBrowser(self._browser, trace, operator, request)
        outside_session = (
            OutsideAgentSession(request, browsing, operator, trace, self._settings) if request.door else None
        )
        if outside_session and session:
            work = asyncio.create_task(outside_session.run(session))
        else:
            work = asyncio.create_task(self._work(request, session, browsing, trace, operator))
        self._running[task_id] = RunningTask(
            trace,
            operator,
            work,
            asyncio.create_task(self._end(work, browsing, trace)),
            request.attended,
            outside_session,
        )
        return state

    async def cancel(self, task_id: str, by: Actor | None = None) -> TaskState:
        """Returns once the session is closed, so that the task can write no more."""
        if running := self._running.get(task_id):
            if running.work.cancel():
                running.stopped_by = running.stopped_by or by
            await asyncio.shield(running.ending)
        return await self.store.state(task_id)

    async def operator_channel(self, task_id: str) -> OperatorChannel:
        if task_id not in self._running:
            raise ConflictError(f"Task {task_id} has ended ({(await self.store.state(task_id)).status}).")
        return self._running[task_id].operator

    def outside_sessions(self) -> dict[str, OutsideAgentSession]:
        """Those of the tasks under way that have a door, by id."""
        return {
            task_id: running.outside_session
            for task_id, running in self._running.items()
            if running.outside_session
        }

    def attended(self) -> list[RunningTask]:
        """The tasks under way that count on a person, oldest first."""
        return [running for running in self._running.values() if running.attended]

    async def snapshot(self, task_id: str) -> tuple[EventPage, Awaited | None]:
        """A task as it stands, with what it waits for. Its last events may not be stored yet."""
        if running := self._running.get(task_id):
            trace = running.trace
            return EventPage(task=trace.state.model_copy(), events=list(trace.events)), running.operator.awaited
        return await self.store.page(task_id, 0), None

    def revision(self, task_id: str) -> str:
        """It changes whenever `now` does."""
        running = self._running.get(task_id)
        return f"{len(running.trace.events)} {running.operator.awaited is None}" if running else "ended"

    async def events(
        self, task_id: str, after: int = 0, wait: float = 0, until: Collection[str] = ()
    ) -> EventPage:
        """With `until`, only an event of one of those types, or the last one, ends the wait."""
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
                while not has_news():
                    await trace.changed.wait()
        if trace.count < len(trace.events):  # the state in memory is ahead of the stored events
            return await self.store.page(task_id, after)
        return EventPage(task=trace.state, events=trace.events[after:])

    async def _work(
        self,
        request: TaskRequest,
        session: SessionRequest | None,
        browsing: TaskBrowser,
        trace: Trace,
        operator: OperatorChannel,
    ) -> None:
        timeout = self._settings.model_timeout
        pace = partial(self._pacer.wait, request.model, request.requests_per_minute)
        async with aclosing(await asyncio.to_thread(catalog.connect, request, timeout)) as model:
            if session:
                await browsing.open(session)
                await trace.add(Ready(message=browsing.page.url))
            if request.paused:
                await operator.wait_for_start()
            renews = operator.renews if request.renewable else None
            allowance = Allowance(request.budgets, self._settings.task_timeout, trace.state, renews)
            if request.mandate and session:
                catalogue = session.operations
                writer = await asyncio.to_thread(catalog.connect_for_mandate, request, catalogue, timeout)
                async with aclosing(writer):
                    caller = Caller(writer, trace, allowance, timeout, pace)
                    grants = await ask_for_mandate(caller, request.instruction, catalogue)
                words = in_words(grants, catalogue)
                clauses = [Clause.of(grant, catalogue[grant.operation]) for grant in grants]
                mandated = Mandated(grants=grants, clauses=clauses, message=words)
                with allowance.paused():
                    await (operator.submit(mandated) if request.attended else trace.add(mandated))
                await browsing.bind(Mandate(grants=grants, signed=request.attended))
                request = request.model_copy(
                    update={"instruction": f"{request.instruction}\nYour mandate:\n{words}"}
                )
            loop = Loop(
                request, Caller(model, trace, allowance, timeout, pace), browsing, operator, trace, allowance
            )
            finish = await (loop.answer_from(request.exhibit) if request.exhibit else loop.run())
            trace.state.answer, trace.state.choice = finish.answer, finish.choice
            trace.state.values = finish.values or None

    async def _end(self, work: asyncio.Task[None], browsing: TaskBrowser, trace: Trace) -> None:
        await asyncio.wait([work])
        status, message, cause = self._outcome(work)
        if status in ("finished", "failed"):
            await browsing.picture_step()
        await browsing.close()
        if not work.cancelled() and isinstance(error := work.exception(), BudgetError):
            trace.keep(BudgetSpent(outcome=error.budget, message=message))
        await trace.end(status, message, cause, self._running[trace.state.id].stopped_by)
        if self._running.pop(trace.state.id).attended:
            self.ended_count += 1
        log.info("Task %s after %d steps", trace.state.status, trace.state.steps)

    def _outcome(self, work: asyncio.Task[None]) -> tuple[Status, str, Cause | None]:
        if work.cancelled():
            if self._stopping:
                return "error", "The agent stopped during this task.", "infrastructure"
            return "cancelled", "The task was stopped.", None
        match error := work.exception():
            case None:
                return "finished", "", None
            case ModelFaultError():
                return "failed", well_formed(str(error)), None
            case DeclinedError():
                return "cancelled", str(error), None
            case OutageError():
                return "error", well_formed(str(error)), error.cause
            case InputError():
                return "error", str(error), "configuration"
            case ParapheError():
                return "error", str(error), "infrastructure"
            case _:
                log.error("A task broke", exc_info=error)
                return "error", f"The agent broke ({type(error).__name__}); see its log.", "infrastructure"
