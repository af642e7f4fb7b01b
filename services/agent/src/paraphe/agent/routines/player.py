"""Plays a routine's steps in a task's browser, with no model."""

import time

from paraphe.agent.loop.browsing import StartOver, TaskBrowser
from paraphe.agent.loop.calls import action_event, control_of
from paraphe.agent.tasks.budgets import BudgetTracker
from paraphe.agent.tasks.trace import Trace
from paraphe.contracts.actions import AnswerDialog, AnyAction, More, Step, Wait
from paraphe.contracts.browser import ActionResult
from paraphe.contracts.events import Call
from paraphe.contracts.write_outcomes import Write, own_writes
from paraphe.service.secrets import MASK, is_secret_name

_MOST_PARTS = 8
_SECONDS_TO_APPEAR = 3


class _StartAgainError(Exception):
    """Is raised when the page was loaded anew under the steps, because the login expired or the form was stale."""


class _StepError(Exception):
    """Is raised when a step cannot be played. Its message is the cause."""


class RoutinePlayer:
    """Plays steps. It decides nothing about their writes: the gate holds each one, as it does a model's."""

    def __init__(
        self, browsing: TaskBrowser, trace: Trace, budget_tracker: BudgetTracker, start_url: str
    ) -> None:
        self._browsing, self._trace, self._budget_tracker = browsing, trace, budget_tracker
        self._start_url = start_url
        self._first_event = 0  # The present play of the steps began at this event.

    async def play(self, steps: list[Step]) -> str | None:
        """Plays the steps. Returns None if they reached their end, and otherwise where they stopped and why.

        If the login expires before anything was written, they are played once more.
        """
        is_fresh, stop = self._browsing.is_fresh, None
        for _ in range(2):
            number, self._first_event = 0, len(self._trace.events)
            try:
                played = 0 if is_fresh else await self._start_over(steps[0])
                for number, step in enumerate(steps[played:], played + 1):  # noqa: B007 (the error needs it)
                    await self._play(step)
                return None
            except _StepError as error:
                return f"{_name_of(number, steps)}: {error}"
            except _StartAgainError:
                is_fresh, stop = False, f"{_name_of(number, steps)}: the login expired."
                if any(write.category != "not_written" for write in own_writes(self._trace.events)):
                    break
        return stop

    async def return_to_start(self) -> None:
        await self._act(StartOver(url=self._start_url))

    async def _start_over(self, first: Step) -> int:
        """Leaves the page that an earlier play ended on. Returns 1 if that plays the first step too, and else 0."""
        # An address with a fragment may only add a tab to the page, so the start page comes before it.
        is_own_page = first.goto is not None and "#" not in first.goto
        result = await self._act(StartOver(url=first.goto if first.goto and is_own_page else self._start_url))
        if result.outcome == "failed" and not result.logged_in_again:
            raise _StepError(result.message)
        return int(is_own_page)

    async def _play(self, step: Step) -> None:
        if self._browsing.page.asks_before_leaving and step.dialog is None:
            await self._act(AnswerDialog(accept=True))
        result = await self._act(await self._resolve(step))
        if result.logged_in_again:
            raise _StartAgainError
        writes = own_writes(self._trace.events[self._first_event :])
        if result.outcome == "failed" or any(map(_has_gone_wrong, writes)):
            raise _StepError(result.message)

    async def _resolve(self, step: Step) -> AnyAction:
        """Returns a step's action. If its control is missing, this first reads further down, then waits for it."""
        browsing = self._browsing
        for _ in range(_MOST_PARTS):
            if step.can_resolve(browsing.page.elements) or not browsing.page.has_more:
                break
            await self._act(More())
        if not step.can_resolve(browsing.page.elements) and browsing.page.error_status is None:
            await self._act(Wait(seconds=None if browsing.page.is_loading else _SECONDS_TO_APPEAR))
        try:
            return step.resolve(browsing.page.elements)
        except LookupError as error:
            status = browsing.page.error_status
            raise _StepError(f"the application answered {status}." if status else f"{error}.") from None

    async def _act(self, action: AnyAction) -> ActionResult:
        self._trace.state.steps += 1
        before, start = self._browsing.page, time.monotonic()
        result, _ = await self._browsing.act(action, self._budget_tracker)
        control = control_of(action, before)
        arguments = action.model_dump(exclude={"type"}, exclude_none=True)
        if "text" in arguments and control and ("password" in control.states or is_secret_name(control.name)):
            arguments["text"] = MASK
        self._trace.keep(action_event(Call(name=action.type, args=arguments), control, result, start))
        return result


def _has_gone_wrong(write: Write) -> bool:
    return write.category in ("not_written", "unknown") and write.outcome not in ("unchanged", "late")


def _name_of(number: int, steps: list[Step]) -> str:
    if not number:
        return "Opening the first page"
    written = ", ".join(
        f"{key}: {value}"
        for key, value in steps[number - 1].model_dump(exclude_none=True).items()
        if key != "text"
    )
    return f"Step {number} ({written})"
