"""Implements the MCP door, through which an outside agent calls the same tools as Paraphe's own model."""

import asyncio
from base64 import b64encode
from contextlib import suppress

from paraphe.agent.doors.toolbox import door_tools
from paraphe.agent.loop.browsing import TaskBrowser
from paraphe.agent.loop.calls import READ_AGAIN, CallRunner
from paraphe.agent.models.history import History, Message
from paraphe.agent.tasks.budgets import BudgetTracker
from paraphe.agent.tasks.operator_channel import OperatorChannel
from paraphe.agent.tasks.trace import Trace
from paraphe.contracts.agent import TaskRequest
from paraphe.contracts.doors import ToolResult
from paraphe.contracts.events import Call
from paraphe.service.text import escape

ANSWER_WITHIN_SECONDS = 45  # A call is answered within these seconds, because MCP clients give up after 60.
_READ_ONLY_TOOLS = ("wait", "look")
_HELD = "Still held: a write waits for the operator, in Paraphe's console. Do not send it again: call wait."
_SLOW = "The application has not answered yet. Do not repeat the action: call wait."
_NOT_RUN = "Not run, since the call before it was not over."
_QueuedCall = tuple[Call, asyncio.Future[ToolResult]]


class McpDoor:
    """Runs an outside agent's tool calls, one at a time."""

    def __init__(
        self, request: TaskRequest, browsing: TaskBrowser, operator: OperatorChannel, trace: Trace
    ) -> None:
        self._request, self._browsing, self._operator, self._trace = request, browsing, operator, trace
        self._history = History(request.instruction)
        self._waiting: asyncio.Queue[_QueuedCall | None] = asyncio.Queue()
        self._pending_result: asyncio.Future[ToolResult] | None = None  # The client has yet to get it.
        self._one_call_at_a_time = asyncio.Lock()
        self._closed: ToolResult | None = None

    async def call(self, call: Call) -> ToolResult:
        """Runs a call and returns its result, always within the time that a client waits.

        If the call takes longer, as when the operator is slow, it goes on in the background and the `wait` tool
        gives its result.
        """
        preface = [] if call.name in _READ_ONLY_TOOLS else [_NOT_RUN]
        with suppress(TimeoutError):
            async with asyncio.timeout(ANSWER_WITHIN_SECONDS), self._one_call_at_a_time:
                if self._closed:
                    return self._closed
                if self._pending_result is None:
                    self._pending_result, preface = asyncio.Future(), []
                    self._waiting.put_nowait((call, self._pending_result))
                result = await asyncio.shield(self._pending_result)
                self._pending_result = None
                if preface:
                    return ToolResult(text=f"{_NOT_RUN} Its result: {result.text}", is_error=True)
                return result
        return ToolResult(text=" ".join([*preface, _HELD if self._operator.pending else _SLOW]))

    async def serve(self, budget_tracker: BudgetTracker) -> None:
        """Runs the queued calls until `stop` is called."""
        request = self._request
        calls = CallRunner(
            request,
            door_tools(request),
            self._history,
            self._browsing,
            self._operator,
            self._trace,
            budget_tracker,
        )
        while waiting := await self._next(budget_tracker):
            call, result = waiting
            result.set_result(await self._run(calls, call, budget_tracker))
        # A write or a download that started late still gets its decision and its event.
        await self._browsing.act(READ_AGAIN, budget_tracker)

    def stop(self) -> None:
        self._waiting.put_nowait(None)

    def close(self, reason: str) -> None:
        """Answers the call under way, and every later one, with the reason why the task has ended."""
        self._closed = ToolResult(text=f"The task has ended. {reason}".strip(), is_error=True)
        if self._pending_result and not self._pending_result.done():
            self._pending_result.set_result(self._closed)

    async def _next(self, budget_tracker: BudgetTracker) -> _QueuedCall | None:
        """Returns the next queued call, or None after `stop`. Raises if the task's time runs out first."""
        try:
            async with asyncio.timeout(budget_tracker.remaining):
                waiting = await self._waiting.get()
        except TimeoutError:
            raise budget_tracker.out_of_time() from None
        if waiting and budget_tracker.remaining <= 0:
            raise budget_tracker.out_of_time()
        return waiting

    async def _run(self, calls: CallRunner, call: Call, budget_tracker: BudgetTracker) -> ToolResult:
        self._history.page = None  # The client may have dropped earlier pages, so each page is given whole.
        if call.name == "look":  # This costs no step, since Paraphe's own model also sees its pages for free.
            result, _ = await self._browsing.act(READ_AGAIN, budget_tracker)
            message, succeeded = Message(escape(result.message)), True
            await calls.show_page(message)
        else:
            message, succeeded = await calls.run(call)
            await calls.show_filled_page()
        image = b64encode(message.image) if message.image else None
        return ToolResult(text=message.content, image=image, is_error=not succeeded)
