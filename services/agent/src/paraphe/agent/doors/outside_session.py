"""Runs a task that an outside agent does, from the runner's claim to the answer that it hands in."""

import asyncio
import secrets
import time
from base64 import b64encode
from contextlib import suppress

from paraphe.agent.doors.cdp import CdpDoor
from paraphe.agent.doors.mcp import McpDoor
from paraphe.agent.doors.toolbox import answer_schema, toolbox
from paraphe.agent.loop.browsing import TaskBrowser
from paraphe.agent.tasks.budgets import BudgetTracker, out_of_tokens, tokens_used
from paraphe.agent.tasks.ending import BudgetError, ModelFaultError, OutageError
from paraphe.agent.tasks.operator_channel import OperatorChannel
from paraphe.agent.tasks.trace import Trace
from paraphe.contracts.agent import TaskRequest
from paraphe.contracts.browser import SessionRequest
from paraphe.contracts.doors import Claim, DoorState, HandIn, MeteredCall, ReportedUsage
from paraphe.contracts.events import ModelCall, Observed, Ready, Usage, Warned
from paraphe.service.errors import ConflictError
from paraphe.service.settings import Settings

_NOTHING_COUNTED = (
    "The budget of tokens could not be enforced, since the meter counted none of the agent's calls. "
    "Check that the agent reads OPENAI_BASE_URL, ANTHROPIC_BASE_URL or GOOGLE_GEMINI_BASE_URL."
)


class OutsideAgentSession:
    """Offers one task to the runners, serves its door to the one that claims it, and takes the answer."""

    def __init__(
        self,
        request: TaskRequest,
        browsing: TaskBrowser,
        operator: OperatorChannel,
        trace: Trace,
        settings: Settings,
    ) -> None:
        self._request, self._browsing, self._trace, self._settings = request, browsing, trace, settings
        self._operator = operator
        self.door = McpDoor(request, browsing, operator, trace) if request.door == "mcp" else CdpDoor(browsing)
        self.key = secrets.token_urlsafe(24)
        self.is_offered = False
        self._claimed, self._over = asyncio.Event(), asyncio.Event()
        self._heartbeat: float | None = None
        self._last_heard = 0.0
        self._handed_in: HandIn | None = None
        self._overrun: BudgetError | None = None

    @property
    def is_open(self) -> bool:
        return self._claimed.is_set() and not (self._over.is_set() or self._handed_in or self._overrun)

    @property
    def state(self) -> DoorState:
        if isinstance(self.door, McpDoor):
            return DoorState(toolbox=toolbox(self._request))
        return DoorState(socket=self._browsing.cdp_socket)

    async def run(self, session: SessionRequest) -> None:
        """Does the whole task. If the task ends with no answer, raises the same errors as Paraphe's own loop."""
        reason = ""
        try:
            await self._browsing.open(session.model_copy(update={"cdp": self._request.door == "cdp"}))
            await self._trace.add(Ready(message=self._browsing.page.url))
            if self._request.paused:
                await self._operator.wait_for_start()
            await self._wait_for_claim()
            await self._serve()
            self._take_answer()
        except Exception as error:
            reason = str(error)
            raise
        finally:
            self.is_offered = False
            self._over.set()
            self.door.close(reason)

    def claim(self, heartbeat: float | None) -> Claim:
        """Gives the task to a runner.

        With a `heartbeat`, the runner must then be heard from at least that often, in seconds.
        """
        request = self._request
        assert request.door
        self.is_offered, self._heartbeat, self._last_heard = False, heartbeat, time.monotonic()
        self._claimed.set()
        files = request.session.files if request.session else {}
        return Claim(
            id=self._trace.state.id,
            instruction=request.instruction,
            door=request.door,
            url=f"/v1/doors/{self.key}",
            seconds=request.budgets.seconds or self._settings.task_timeout,
            answer_schema=answer_schema(request),
            files={name: b64encode(content) for name, content in files.items()},
        )

    async def stays_open(self, wait: float) -> bool:
        """Notes that the runner is alive, waits up to `wait` seconds for the task to end, and returns whether
        it is still open.
        """
        self._last_heard = time.monotonic()
        with suppress(TimeoutError):
            await asyncio.wait_for(self._over.wait(), min(wait, (self._heartbeat or 2 * wait) / 2))
        self._last_heard = time.monotonic()
        return self.is_open

    async def note_call(self, call: MeteredCall) -> None:
        """Records a call that the meter saw the agent make to its model.

        As in Paraphe's own loop, the call that spends the budget of tokens may still answer, and the next one ends
        the task.
        """
        self._check_open()
        state, budgets = self._trace.state, self._request.budgets
        if self._request.enforce_token_budget and tokens_used(state) >= budgets.tokens:
            self._overrun = out_of_tokens(budgets)
            self.door.stop()
        state.model_calls += 1
        state.usage, state.tokens_from = state.usage.plus(call.usage), "meter"
        state.model_version = call.model_version or state.model_version
        self._trace.keep(
            Observed(message=f"[sent to the model]\n{call.text}", source="meter", with_image=call.with_image)
        )
        await self._trace.add(
            ModelCall(
                usage=call.usage, seconds=call.seconds, model_version=call.model_version, server=call.server
            )
        )

    def hand_in(self, handed_in: HandIn) -> None:
        self._check_open()
        self._handed_in = handed_in
        self._take_usage(handed_in.usage)
        for warning in handed_in.warnings:
            self._trace.keep(Warned(message=warning))
        self.door.stop()

    def _check_open(self) -> None:
        if not self.is_open:
            raise ConflictError(f"Task {self._trace.state.id} is not claimed, or already has its answer.")

    async def _wait_for_claim(self) -> None:
        leases, task_id = self._trace.store.leases, self._trace.state.id
        await leases.offer(task_id, self.key)
        self.is_offered, timeout = True, self._settings.approval_timeout
        try:
            await asyncio.wait_for(self._claimed.wait(), timeout)
        except TimeoutError:
            raise OutageError(f"No runner claimed the trial within {timeout:g} s.", "configuration") from None
        await leases.withdraw(task_id)

    async def _serve(self) -> None:
        budget_tracker = BudgetTracker(self._request.budgets, self._settings.task_timeout, self._trace.state)
        serving = asyncio.create_task(self.door.serve(budget_tracker))
        try:
            while not (await asyncio.wait([serving], timeout=1))[0]:
                if self._is_runner_gone():
                    raise OutageError(f"The agent's runner gave no sign for {self._heartbeat:g} s.")
        finally:
            serving.cancel()
            await asyncio.wait([serving])
        serving.result()

    def _is_runner_gone(self) -> bool:
        silence = time.monotonic() - self._last_heard
        return self.is_open and self._heartbeat is not None and silence > self._heartbeat

    def _take_answer(self) -> None:
        if self._overrun:
            raise self._overrun
        handed_in, state = self._handed_in, self._trace.state
        assert handed_in, "a door stops only for an answer"
        if handed_in.error is not None:
            raise OutageError(handed_in.error, handed_in.cause)
        if handed_in.failure is not None:
            raise ModelFaultError(handed_in.failure)
        if self._request.enforce_token_budget and state.tokens_from != "meter":
            raise OutageError(_NOTHING_COUNTED, "configuration")
        state.answer, state.values = handed_in.answer, handed_in.values or None
        state.answer_secrets = handed_in.secrets
        state.choice = handed_in.choice or (state.answer if state.answer in self._request.choices else None)

    def _take_usage(self, reported: ReportedUsage) -> None:
        """Records the steps, tokens and cost that the agent reports, but only those that Paraphe did not
        measure itself.
        """
        state = self._trace.state
        if state.steps_from is None and reported.steps is not None:
            state.steps, state.steps_from = reported.steps, "agent"
        if state.usage != Usage():
            return
        state.usage = Usage(**reported.model_dump(include=set(Usage.model_fields)))
        state.tokens_from = "agent" if state.usage != Usage() else None
        state.model_calls = state.model_calls or reported.model_calls or 0
        state.reported_cost = reported.cost
