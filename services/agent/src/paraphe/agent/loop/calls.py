"""Runs the tool calls of a model, be it Paraphe's own or an outside agent's."""

import time
from typing import NamedTuple

from pydantic import BaseModel, ValidationError

from paraphe.agent.loop.browsing import TaskBrowser
from paraphe.agent.models.history import History, Message
from paraphe.agent.models.prompt import Ask, Finish, Note, Screenshot, Warn
from paraphe.agent.tasks.budgets import BudgetTracker
from paraphe.agent.tasks.operator_channel import OperatorChannel
from paraphe.agent.tasks.trace import Trace
from paraphe.contracts.actions import ACTION, AnyAction, Element, Wait
from paraphe.contracts.agent import TaskRequest
from paraphe.contracts.browser import ActionResult, Observation
from paraphe.contracts.events import Acted, Call, Noted, Observed, Warned
from paraphe.service.text import escape

FILLING_ACTIONS = {"type", "select", "check"}
READ_AGAIN = Wait(seconds=0)


class CallResult(NamedTuple):
    message: Message
    succeeded: bool


class CallRunner:
    """Checks and runs one tool call at a time, records it in the trace, and words its result for the model."""

    def __init__(
        self,
        request: TaskRequest,
        tools: dict[str, type[BaseModel]],
        history: History,
        browsing: TaskBrowser,
        operator: OperatorChannel,
        trace: Trace,
        budget_tracker: BudgetTracker,
    ) -> None:
        self._request, self._tools, self._history, self._browsing = request, tools, history, browsing
        self._operator, self._trace, self._budget_tracker = operator, trace, budget_tracker
        self._awaits_page: Message | None = None  # A call that filled a field gets its page later.
        self.finish: Finish | None = None
        """This is the model's final answer. It is None until the model calls `finish`."""

    async def run(self, call: Call) -> CallResult:
        try:
            tool = self._tools[call.name].model_validate({k: v for k, v in call.args.items() if v is not None})
        except KeyError:
            return await self._reject(call, f"There is no tool {call.name!r}. Tools: {', '.join(self._tools)}.")
        except ValidationError as error:
            faults = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
            return await self._reject(call, f"Bad arguments. {faults}.")
        match tool:
            case Finish() if unknown := (tool.values or {}).keys() - self._request.values.keys():
                known = ", ".join(self._request.values) or "none"
                return await self._reject(call, f"The task has no value {min(unknown)!r}. Its values: {known}.")
            case Finish():
                self.finish = tool
            case Warn():
                await self._trace.add(Warned(message=tool.message))
            case Note():
                await self._trace.add(Noted(message=tool.text))
            case Ask():
                with self._budget_tracker.paused():
                    answer = await self._operator.ask(tool.question)
                return CallResult(Message(f"The operator answers: {answer}"), True)
            case Screenshot():
                return await self._step(call, READ_AGAIN, picture=True)
            case _:
                return await self._step(call, ACTION.validate_python(tool))
        return CallResult(Message("Noted."), True)

    async def show_filled_page(self) -> None:
        """Shows the page after a series of calls that filled fields. The model sees their changes once, at the end."""
        if self._awaits_page:
            await self.show_page(self._awaits_page)

    async def _reject(self, call: Call, reason: str) -> CallResult:
        await self._trace.add(Acted(calls=[call], outcome="invalid", message=reason))
        return CallResult(Message(reason, failure=reason), False)

    async def _step(self, call: Call, action: AnyAction, picture: bool = False) -> CallResult:
        """Runs a browser action, which counts as one step of the task's budget."""
        await self._budget_tracker.before_step()
        self._trace.state.steps += 1
        before, start = self._browsing.page, time.monotonic()
        result, reasons = await self._browsing.act(action, self._budget_tracker)
        self._trace.keep(action_event(call, control_of(action, before), result, start))
        # A result's message can quote the page, so it is escaped like the page.
        text = (
            escape(result.message)
            if result.outcome == "done"
            else f"{result.outcome}: {escape(result.message)}"
        )
        message = Message(" ".join([text, *(f"The operator's reason: {reason}" for reason in reasons)]))
        if result.outcome == "failed":
            message.failure, message.logged_in_again = result.message, result.logged_in_again
        page = result.observation
        filled = call.name in FILLING_ACTIONS and result.outcome == "done" and page.url == before.url
        if filled and not page.brief_messages:
            self._awaits_page = message
        else:
            await self.show_page(message, picture)
        self._budget_tracker.after_step(before, action, result.observation)
        return CallResult(message, result.outcome == "done")

    async def show_page(self, message: Message, picture: bool = False) -> None:
        """Adds the current page to a message for the model, and records in the trace that the model saw it."""
        self._awaits_page = None
        raw = self._request.observe == "raw_tree"
        self._history.show(message, await self._browsing.raw_page() if raw else self._browsing.page)
        for_model = picture or self._request.observe == "tree+screenshot"
        taken = await self._browsing.picture() if for_model or self._request.attended else None
        if taken and for_model:
            message.image = taken.image
        await self._trace.add(Observed(message=message.page, picture=taken.file_id if taken else None))


def control_of(action: AnyAction, page: Observation) -> Element | None:
    """Returns the element of a page that an action aims at, or None if it aims at none of them."""
    ref = getattr(action, "ref", None)
    return next((element for element in page.elements if element.ref == ref), None)


def action_event(call: Call, control: Element | None, result: ActionResult, start: float) -> Acted:
    """Returns the event that records an action, which began at the monotonic time `start` and has just ended."""
    return Acted(
        calls=[call],
        control=control,
        outcome=result.outcome,
        message=result.message,
        seconds=round(time.monotonic() - start, 3),
        timed_out=result.timed_out,
    )
