"""Runs one call of a model, be it Paraphe's own or an outside agent's, and words its result."""

import time

from pydantic import BaseModel, ValidationError

from paraphe.agent.loop.browsing import TaskBrowser
from paraphe.agent.models.history import History, Message, has_brief_message
from paraphe.agent.models.prompt import Ask, Finish, Note, Screenshot, Warn
from paraphe.agent.tasks.budgets import Allowance
from paraphe.agent.tasks.operator_channel import OperatorChannel
from paraphe.agent.tasks.trace import Trace
from paraphe.contracts.actions import ACTION, AnyAction, Wait
from paraphe.contracts.agent import TaskRequest
from paraphe.contracts.events import Acted, Call, Noted, Observed, Warned
from paraphe.service.text import escape

FILLING_ACTIONS = {"type", "select", "check"}
READ_AGAIN = Wait(seconds=0)


class CallRunner:
    def __init__(
        self,
        request: TaskRequest,
        tools: dict[str, type[BaseModel]],
        history: History,
        browsing: TaskBrowser,
        operator: OperatorChannel,
        trace: Trace,
        allowance: Allowance,
    ) -> None:
        self._request, self._tools, self._history, self._browsing = request, tools, history, browsing
        self._operator, self._trace, self._allowance = operator, trace, allowance
        self._awaits_page: Message | None = None  # the result of a call that filled a field
        self.finish: Finish | None = None

    async def run(self, call: Call) -> tuple[Message, bool]:
        """Its result, and whether it succeeded."""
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
                with self._allowance.paused():
                    return Message(f"The operator answers: {await self._operator.ask(tool.question)}"), True
            case Screenshot():
                return await self._step(call, READ_AGAIN, picture=True)
            case _:
                return await self._step(call, ACTION.validate_python(tool))
        return Message("Noted."), True

    async def show_filled_page(self) -> None:
        """A batch that fills fields is shown its changes once, at its end."""
        if self._awaits_page:
            await self.show_page(self._awaits_page)

    async def _reject(self, call: Call, reason: str) -> tuple[Message, bool]:
        await self._trace.add(Acted(calls=[call], outcome="invalid", message=reason))
        return Message(reason, failure=reason), False

    async def _step(self, call: Call, action: AnyAction, picture: bool = False) -> tuple[Message, bool]:
        await self._allowance.before_step()
        self._trace.state.steps += 1
        before, start = self._browsing.page, time.monotonic()
        result, reasons = await self._browsing.act(action, self._allowance)
        ref = getattr(action, "ref", None)
        control = next((element for element in before.elements if element.ref == ref), None)
        seconds = round(time.monotonic() - start, 3)
        self._trace.keep(
            Acted(
                calls=[call],
                control=control,
                outcome=result.outcome,
                message=result.message,
                seconds=seconds,
                timed_out=result.timed_out,
            )
        )
        # A result's message can quote the page, so it is escaped like the page.
        text = (
            escape(result.message)
            if result.outcome == "done"
            else f"{result.outcome}: {escape(result.message)}"
        )
        message = Message(" ".join([text, *(f"The operator's reason: {reason}" for reason in reasons)]))
        if result.outcome == "failed":
            message.failure = result.message
        page = result.observation
        filled = call.name in FILLING_ACTIONS and result.outcome == "done" and page.url == before.url
        if filled and not has_brief_message(page):
            self._awaits_page = message
        else:
            await self.show_page(message, picture)
        self._allowance.after_step(before, action, result.observation)
        return message, result.outcome == "done"

    async def show_page(self, message: Message, picture: bool = False) -> None:
        self._awaits_page = None
        raw = self._request.observe == "raw_tree"
        self._history.show(message, await self._browsing.raw_page() if raw else self._browsing.page)
        for_model = picture or self._request.observe == "tree+screenshot"
        taken = await self._browsing.picture() if for_model or self._request.attended else None
        if taken and for_model:
            message.image = taken[1]
        await self._trace.add(Observed(message=message.page, picture=taken[0] if taken else None))
