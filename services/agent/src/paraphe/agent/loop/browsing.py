"""Drives a task's browser session, and sends every held write to the operator."""

import asyncio
from contextlib import suppress
from typing import NamedTuple

from paraphe.agent.tasks.budgets import BudgetTracker
from paraphe.agent.tasks.ending import OutageError
from paraphe.agent.tasks.operator_channel import OperatorChannel
from paraphe.agent.tasks.trace import Trace
from paraphe.contracts.actions import AnyAction
from paraphe.contracts.agent import TaskRequest, step_picture
from paraphe.contracts.browser import ActionResult, CdpNews, GateEvent, Observation, SessionRequest
from paraphe.contracts.browser_client import BrowserSession
from paraphe.contracts.events import AtGate, Observed, Undecided
from paraphe.contracts.mandates import Mandate
from paraphe.service.client import Client, uninterrupted
from paraphe.service.errors import BusyError, ParapheError

BUSY_TRIES = 60


class SettledAction(NamedTuple):
    result: ActionResult
    refusal_reasons: list[str]


class Picture(NamedTuple):
    file_id: str
    image: bytes


class TaskBrowser:
    """Runs a task's actions in the browser, and copies the gate's log, the downloads and the pictures to its trace."""

    def __init__(self, browser: Client, trace: Trace, operator: OperatorChannel, request: TaskRequest) -> None:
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
        """Opens the session and logs in. While the browser service is busy, it tries again each second."""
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

    async def close(self) -> None:
        if self._opened is None:
            return
        with suppress(ParapheError):
            await self._record_rest_of_log()
        with suppress(ParapheError):
            await self._opened.close()

    async def _record_rest_of_log(self) -> None:
        """Records what the gate did after the last action's result, or during an action whose result never came."""
        log = await self._session.log(self._logged)
        for event in log.events:
            with suppress(ParapheError):
                await self._keep_download(event)
            self._record(event)
        decided = {event.held.id for event in self._trace.events if event.type == "decision"}
        for held in log.held:
            if held.id not in decided:
                self._trace.keep(Undecided(held=held))

    async def act(self, action: AnyAction, budget_tracker: BudgetTracker) -> SettledAction:
        """Runs an action, and asks the operator about each write that it holds. Returns once no write is held."""
        # A page cannot be pictured while its form is held, and the operator wants to see it filled in.
        if self._attended and self._current_picture is None and action.type in ("click", "press"):
            await self.picture()
        picture, self._current_picture = self._current_picture, None
        result = await self._record_result(await self._session.act(action))
        stops, reasons, wrote = [], [], False
        while held := result.held:
            stops += [f"{event.message}." for event in result.events if event.stops_agent]
            await budget_tracker.before_approval()
            with budget_tracker.paused():
                decision = await self._operator.approve(held, picture)
            if decision.reason and not decision.allow:
                reasons.append(decision.reason)
            result = await self._record_result(await self._session.release(held.id, decision.allow))
            wrote |= decision.allow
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
            await budget_tracker.before_approval()
            with budget_tracker.paused():
                wrote = (await self._operator.approve(news.held[0])).allow
            await self._session.cdp_release(news.held[0].id, wrote)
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
        await self._trace.save()
        _stop_if_a_write_is_unknown(news.events)
        return news

    async def bind(self, mandate: Mandate) -> None:
        await self._session.bind(mandate)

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
        file_id = f"page-{self._pictures}"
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

    async def _record_result(self, result: ActionResult) -> ActionResult:
        self._is_holding = result.held is not None
        self.page = result.observation
        for event in result.events:
            await self._keep_download(event)
            self._record(event)
        if not result.held:  # If a write is held, the request for its approval saves these events.
            await self._trace.save()
        _stop_if_a_write_is_unknown(result.events)
        return result

    async def _keep_download(self, event: GateEvent) -> None:
        if file := event.download:
            content = await self._session.download(file.id)
            await self._trace.store.keep_file(self._trace.state.id, file.id, file.name, content)

    def _record(self, event: GateEvent) -> None:
        self._trace.keep(AtGate.of(event))
        self._logged = event.seq


def _stop_if_a_write_is_unknown(events: list[GateEvent]) -> None:
    """Ends the task if a write may or may not have been applied, because going on could send it a second time."""
    if doubt := next((event for event in events if event.type == "unknown"), None):
        raise OutageError(f"{doubt.message}. Check the application before trying again.")
