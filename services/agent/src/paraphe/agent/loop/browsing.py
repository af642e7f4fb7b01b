"""Drives a task's browser session, and has each of its writes ruled on and settled."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

from paraphe.agent.live.sent_writes import SentWrites
from paraphe.agent.live.witness import TaskWitness
from paraphe.agent.loop.write_guard import WriteGuard
from paraphe.agent.loop.write_news import STALE, news_of
from paraphe.agent.tasks.budgets import BudgetTracker
from paraphe.agent.tasks.ending import OutageError
from paraphe.agent.tasks.operator_channel import OperatorChannel
from paraphe.agent.tasks.trace import Trace
from paraphe.contracts.actions import AnyAction, Goto
from paraphe.contracts.agent import PAGE_PICTURES, TaskRequest, step_picture
from paraphe.contracts.browser import (
    ActionResult,
    CdpNews,
    Clearances,
    GateEvent,
    GateLog,
    Observation,
    SessionRequest,
)
from paraphe.contracts.browser_client import BrowserSession
from paraphe.contracts.events import AtGate, LoggedInAgain, Observed, Undecided
from paraphe.contracts.mandates import Mandate
from paraphe.contracts.routines import Routine
from paraphe.contracts.write_outcomes import Write, read_writes
from paraphe.service.client import Client, uninterrupted
from paraphe.service.errors import BusyError, ParapheError

BUSY_TRIES = 60


class SettledAction(NamedTuple):
    result: ActionResult
    refusal_reasons: list[str]


class StartOver(Goto):
    """Loads an address anew, and drops whatever was entered on the current page. No model is offered it."""


@dataclass
class SharedSession:
    """Passes one logged-in browser session from each row of a batch to the next."""

    opened: BrowserSession | None = None
    logged: int = 0
    """This is the number of the last gate entry that an earlier row has recorded."""

    async def close(self) -> None:
        opened, self.opened = self.opened, None
        if opened:
            with suppress(ParapheError):
                await opened.close()


class Picture(NamedTuple):
    file_id: str
    image: bytes


class TaskBrowser:
    """Runs a task's actions in the browser, and copies the gate's log, the downloads and the pictures to its trace."""

    def __init__(
        self,
        browser: Client,
        trace: Trace,
        operator: OperatorChannel,
        request: TaskRequest,
        witness: TaskWitness | None,
        sent_writes: SentWrites,
        shared: SharedSession | None = None,
    ) -> None:
        self._shared = shared
        self.is_fresh = True
        """This is false if an earlier task has used the session, so that `page` is unknown until the first action."""
        self._witness, self._sent_writes = witness, sent_writes
        self._following_allowed_writes: asyncio.Task[None] | None = None
        self._browser, self._trace, self._operator = browser, trace, operator
        self._opened: BrowserSession | None = None
        self._pause_after_writes = request.pause_after_writes
        self._keeps_steps = request.pictures
        self._pictured_step: int | None = None
        self._is_holding = False
        self._attended = request.attended
        self._pictures = 0
        self._current_picture: str | None = None  # It shows the page until the next action.
        self._logged = 0  # This is the number of the last gate entry that the trace holds.

    async def open(self, request: SessionRequest) -> None:
        """Opens the session and logs in, or takes over the shared one."""
        if self._witness:
            await self._witness.start()
        if self._shared and self._shared.opened:
            self._opened, self._shared.opened, self._logged = self._shared.opened, None, self._shared.logged
            self.page, self.is_fresh = self._opened.start_page, False
        else:
            await self._log_in(request)
        self._sent_writes.note_session(self._session.url, self._logged)
        self._guard = WriteGuard(
            self._session, request.operations, self._witness, self._sent_writes, self._operator, self._trace
        )
        # A trial needs no record of its allowed writes, since its slot's journal has every row.
        if not self._pause_after_writes and any(rule.action == "allow" for rule in request.policy.rules):
            await self._session.departures(Clearances(), 0)
            self._following_allowed_writes = asyncio.create_task(self._guard.follow_allowed_writes())

    async def _log_in(self, request: SessionRequest) -> None:
        """Opens a session. While the browser service is busy, it tries again each second."""
        # A second login would write rows that the trial's verdict would put down to the agent.
        request = request.model_copy(update={"logs_in_again": not (self._pause_after_writes or request.cdp)})
        for remaining in reversed(range(BUSY_TRIES)):
            try:
                await uninterrupted(self._create(request))
                break
            except BusyError:
                if not remaining:
                    raise
                await asyncio.sleep(1)

    async def _create(self, request: SessionRequest) -> None:
        self._opened = await BrowserSession.open(self._browser, request)
        self.page = self._opened.start_page

    @property
    def _session(self) -> BrowserSession:
        assert self._opened, "the session is used before it is opened"
        return self._opened

    async def close(self, went_well: bool = False) -> None:
        """Closes the session, then settles the writes that were still under way.

        A shared session is passed on instead, if the task went well and no write is left in it.
        """
        if self._following_allowed_writes:
            self._following_allowed_writes.cancel()
            await asyncio.wait([self._following_allowed_writes])
        if self._opened:
            is_idle = False
            with suppress(ParapheError):
                log = await self._record_rest_of_log()
                is_idle = not (log.held or log.unanswered)
            if self._shared and went_well and is_idle:
                self._shared.opened, self._shared.logged = self._opened, self._logged
            else:
                await self._trace.secure()
                with suppress(ParapheError):
                    await self._opened.close()
        await self._sent_writes.settle_all()
        if self._witness:
            await self._witness.aclose()

    async def _record_rest_of_log(self) -> GateLog:
        """Records what the gate did after the last action's result, or during an action whose result never came."""
        log = await self._session.log(self._logged)
        for event in log.events:
            with suppress(ParapheError):
                await self._keep_download(event)
            self._record(event)
        decided = {write.id for write in read_writes(self._trace.events) if write.decision or write.sending}
        for held in log.held:
            if held.id not in decided:
                self._trace.keep(Undecided(held=held))
        return log

    async def act(self, action: AnyAction, budget_tracker: BudgetTracker) -> SettledAction:
        """Runs an action, and asks the operator about each write that it holds. Returns once no write is held."""
        # A page cannot be pictured while its form is held, and the operator wants to see it filled in.
        if self._attended and self._current_picture is None and action.type in ("click", "press"):
            await self.picture()
        picture, self._current_picture = self._current_picture, None
        settled: list[Write] = []
        acting = self._session.reload(action) if isinstance(action, StartOver) else self._session.act(action)
        result = await self._record_result(await acting, settled, budget_tracker)
        stops, reasons, wrote, is_stale = [], [], False, False
        while True:
            is_stale |= any(event.type == "stale" for event in result.events)
            if not (result.held or is_stale):
                break
            stops += [f"{event.message}." for event in result.events if event.stops_agent]
            if result.held:
                ruling = await self._guard.rule_on(result.held, budget_tracker, picture)
                reasons += [ruling.reason] if ruling.reason else []
                wrote |= ruling.allow
                following = await self._session.release(result.held.id, ruling.allow, ruling.by)
            else:
                stops.append(STALE)
                following, is_stale = await self._session.reload(), False
            result = await self._record_result(following, settled, budget_tracker)
        if not (self._witness and self._witness.is_passive) and not result.logged_in_again:
            result.message = " ".join([result.message, *dict.fromkeys(filter(None, map(news_of, settled)))])
        if wrote or stops or any(event.stops_agent or event.type == "allowed" for event in result.events):
            with budget_tracker.paused():
                await self.picture_step()
        if (wrote or any(event.may_change_rows for event in result.events)) and self._pause_after_writes:
            with budget_tracker.paused():
                await self._operator.pause()
        if stops:
            has_news = result.outcome != "done" or result.events
            result.outcome, result.message = (
                "blocked",
                " ".join([*stops, result.message] if has_news else stops),
            )
        return SettledAction(result, reasons)

    @property
    def cdp_socket(self) -> str:
        return self._session.cdp_socket

    async def follow_outside_agent(self, wait: float, budget_tracker: BudgetTracker) -> bool:
        """Records what an outside agent has done in its browser, and asks the operator about one held write.

        Returns False if no write or download is held or under way.
        """
        news = await self._record_news(wait)
        wrote = False
        if news.held:
            ruling = await self._guard.rule_on(news.held[0], budget_tracker)
            wrote = ruling.allow
            await self._session.cdp_release(news.held[0].id, ruling.allow, ruling.by)
            news.events += (await self._record_news(0)).events
        has_passed = any(event.may_change_rows for event in news.events)
        if self._pause_after_writes and (wrote or has_passed):
            with budget_tracker.paused():
                await self._operator.pause()
        if news.held or has_passed:
            await self._session.cdp_resume()
        return news.busy or bool(news.held)

    async def _record_news(self, wait: float) -> CdpNews:
        news = await self._session.cdp_news(self._logged, wait)
        for event in news.events:
            await self._keep_download(event)
            self._record(event)
        for page in news.pages:
            self._trace.keep(Observed(message=page, source="served"))
        await self._settle_writes(news.events)
        await self._trace.save()
        return news

    async def bind(self, mandate: Mandate, may_pin: bool, routine: Routine | None = None) -> None:
        """Holds the session to a mandate. With `may_pin`, a write that it pins is sent with no approval."""
        is_a_row = self._shared is not None
        terms = {"holds_pinned": True, "is_of_routine": routine is not None, "is_one_of_a_series": is_a_row}
        await self._session.bind(mandate.model_copy(update=terms))
        self._guard.may_pin, self._guard.sends_only_pinned = may_pin, is_a_row
        self._guard.usual_fields = routine.usual_fields if routine else {}

    async def raw_page(self) -> Observation:
        return await self._session.raw_page()

    async def picture(self) -> Picture | None:
        """Takes a screenshot and stores it with the task.

        Returns None if there is none to take, as while a dialog is open.
        """
        try:
            image = await self._session.screenshot()
        except ParapheError:
            return None
        self._pictures += 1
        file_id = f"{PAGE_PICTURES}{self._pictures}"
        await self._trace.store.keep_file(self._trace.state.id, file_id, f"{file_id}.png", image)
        self._current_picture = file_id
        return Picture(file_id, image)

    async def picture_step(self) -> None:
        """Stores a screenshot of the current step for the report, if the task keeps those.

        Does nothing while a write is held, because a page that waits for one cannot be pictured.
        """
        step = self._trace.state.steps
        if not self._keeps_steps or self._opened is None or self._is_holding or step == self._pictured_step:
            return
        self._pictured_step, file_id = step, step_picture(step)
        with suppress(ParapheError):
            image = await self._session.screenshot()
            await self._trace.store.keep_file(self._trace.state.id, file_id, f"{file_id}.png", image)

    async def _record_result(
        self, result: ActionResult, settled: list[Write], budget_tracker: BudgetTracker
    ) -> ActionResult:
        """Records an action's result, and adds to `settled` the writes whose fate it tells."""
        self._is_holding = result.held is not None
        self.page = result.observation
        # An earlier row of the batch has recorded the older entries.
        result.events = [event for event in result.events if event.seq > self._logged]
        for event in result.events:
            await self._keep_download(event)
            self._record(event)
        with budget_tracker.paused():
            settled += await self._settle_writes(result.events)
        if result.logged_in_again:
            self._trace.keep(LoggedInAgain())
        if not result.held:  # If a write is held, the ruling on it saves these events.
            await self._trace.save()
        return result

    async def _settle_writes(self, events: list[GateEvent]) -> list[Write]:
        """Settles the writes that have their answers.

        It ends the task if one may or may not have been applied, because going on could send it a second time.
        """
        settled = await self._sent_writes.settle_answered()
        for write in settled:
            is_trusted = not (self._witness and self._witness.is_passive)
            if write.id and is_trusted and self._sent_writes.is_surely_not_made(write):
                await self._session.give_back(write.id)
        confirmed = [write.at_gate.gate for write in settled if write.at_gate and write.outcome == "confirmed"]
        for event in events:
            if event.type == "unknown" and event not in confirmed:
                raise OutageError(f"{event.message}. Check the application before trying again.")
        return settled

    async def _keep_download(self, event: GateEvent) -> None:
        if file := event.download:
            content = await self._session.download(file.id)
            await self._trace.store.keep_file(self._trace.state.id, file.id, file.name, content)

    def _record(self, event: GateEvent) -> None:
        self._trace.keep(AtGate.of(event))
        self._logged = event.seq
