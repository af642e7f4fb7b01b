"""The loop: ask the model, run its calls, show it the results, until it finishes."""

import time

from pydantic import ValidationError

from paraphe.agent.browsing import Browsing
from paraphe.agent.budgets import Allowance
from paraphe.agent.history import History, Message, Turn, has_brief_message
from paraphe.agent.models.base import Caller
from paraphe.agent.operator import Operator
from paraphe.agent.prompt import Ask, Finish, Note, Screenshot, Warn, tools_for
from paraphe.agent.trace import Trace
from paraphe.contracts.actions import ACTION, AnyAction, Element, Wait
from paraphe.contracts.agent import Exhibit, TaskRequest
from paraphe.contracts.events import Acted, Call, Noted, Observed, Warned
from paraphe.service.text import escape

# These do not depend on what the page showed when the model chose them.
_SAFE_ON_A_NEW_PAGE = {"goto", "back", "more", "find", "wait", "screenshot", "note", "warn"}
_FILLING = {"type", "select", "check"}
_READ_AGAIN = Wait(seconds=0)


class Loop:
    def __init__(
        self,
        request: TaskRequest,
        model: Caller,
        browsing: Browsing,
        operator: Operator,
        trace: Trace,
        allowance: Allowance,
    ) -> None:
        self._request, self._model, self._browsing = request, model, browsing
        self._operator, self._trace, self._allowance = operator, trace, allowance
        self._tools = tools_for(request)
        self._history = History(request.instruction)
        self._finish: Finish | None = None
        self._awaits_page: Message | None = None  # the result of a call that filled a field

    async def run(self) -> Finish:
        await self._show_page(self._history.opening)
        while self._finish is None:
            self._history.trim()
            turn = await self._model.reply(self._history)
            if not turn.calls:  # some servers ignore the demand for a tool call
                self._finish = Finish(answer=turn.text)
            await self._run_calls(turn)
            self._history.turns.append(turn)
        # A write or a download that started late still gets its decision and its event.
        await self._browsing.act(_READ_AGAIN, self._allowance)
        return self._finish

    async def answer_from(self, exhibit: Exhibit) -> Finish:
        """One call, with no browser."""
        task = self._history.opening
        task.page, task.image = exhibit.text and f"[page]\n{exhibit.text}\n[end of page]", exhibit.image
        turn = await self._model.reply(self._history)
        return Finish(answer=next((str(call.args.get("answer", "")) for call in turn.calls), turn.text))

    async def _run_calls(self, turn: Turn) -> None:
        """Every call gets a result, but none runs blind after a failure or on a page that has changed."""
        failed = new_page = False
        chosen_on = self._browsing.page.elements
        for call in turn.calls:
            if (failed or self._finish) and call.name not in ("note", "warn"):
                result = Message("Not run: an earlier call did not succeed.", ran=False)
            elif new_page and call.name not in _SAFE_ON_A_NEW_PAGE:
                result = Message("Not run: the page changed. Read it first.", ran=False)
            else:
                url = self._browsing.page.url
                result, succeeded = await self._run_call(
                    _after_redraw(call, chosen_on, self._browsing.page.elements)
                )
                failed |= not succeeded
                filling = call.name in _FILLING and url == self._browsing.page.url
                new_page |= result.whole_page and not filling
            turn.results.append(result)
        if self._awaits_page:
            await self._show_page(self._awaits_page)

    async def _run_call(self, call: Call) -> tuple[Message, bool]:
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
                self._finish = tool
            case Warn():
                await self._trace.add(Warned(message=tool.message))
            case Note():
                await self._trace.add(Noted(message=tool.text))
            case Ask():
                with self._allowance.paused():
                    return Message(f"The operator answers: {await self._operator.ask(tool.question)}"), True
            case Screenshot():
                return await self._step(call, _READ_AGAIN, picture=True)
            case _:
                return await self._step(call, ACTION.validate_python(tool))
        return Message("Noted."), True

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
        filled = call.name in _FILLING and result.outcome == "done" and page.url == before.url
        if filled and not has_brief_message(page):
            self._awaits_page = message  # a batch's changes are shown once, with its last call
        else:
            await self._show_page(message, picture)
        self._allowance.after_step(before, action, result.observation)
        return message, result.outcome == "done"

    async def _show_page(self, message: Message, picture: bool = False) -> None:
        self._awaits_page = None
        raw = self._request.observe == "raw_tree"
        self._history.show(message, await self._browsing.raw_page() if raw else self._browsing.page)
        for_model = picture or self._request.observe == "tree+screenshot"
        taken = await self._browsing.picture() if for_model or self._request.attended else None
        if taken and for_model:
            message.image = taken[1]
        await self._trace.add(Observed(message=message.page, picture=taken[0] if taken else None))


def _after_redraw(call: Call, before: list[Element], now: list[Element]) -> Call:
    """Filling a form may redraw it. A control is found again if it alone had its role and name, and still does."""
    ref = str(call.args.get("ref")).strip("[] ")
    chosen = next((each for each in before if each.ref == ref), None)
    if chosen is None or not chosen.name or any(each.ref == ref for each in now):
        return call
    were, are = (
        [each for each in elements if (each.role, each.name) == (chosen.role, chosen.name)]
        for elements in (before, now)
    )
    if len(were) != 1 or len(are) != 1:
        return call
    return call.model_copy(update={"args": call.args | {"ref": are[0].ref}})
