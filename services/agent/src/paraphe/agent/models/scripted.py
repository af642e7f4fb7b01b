"""Plays a script through the real loop, in place of a model."""

from paraphe.agent.models.history import History, Turn
from paraphe.agent.models.prompt import Finish
from paraphe.contracts.actions import Check, Select, Type
from paraphe.contracts.agent import Script
from paraphe.contracts.events import (
    Call,
    Unplayed,
)
from paraphe.contracts.page_text import was_shown


class Scripted:
    """Replies with a script's steps and then with its answer. It knows only the pages that a model would be shown."""

    def __init__(self, script: Script) -> None:
        self._script = script
        self._played = 0
        # This names the last turn's action if it was not one of the script's steps.
        self._extra_action: str | None = None
        self._pages: list[str] = []

    async def reply(self, history: History) -> Turn:
        latest = history.turns[-1].results if history.turns else [history.opening]
        self._pages += [message.page for message in latest]
        failures = self._count_played(history) if history.turns and not self._extra_action else []
        turn = self._next_steps(history) if self._played < len(self._script.steps) else self._conclusion()
        turn.unplayed[:0] = failures
        return turn

    async def aclose(self) -> None:
        pass

    def _count_played(self, history: History) -> list[Unplayed]:
        """Moves past the steps that the last turn ran.

        Returns those that had no effect, which are not tried again.
        """
        failures = []
        turn = history.turns[-1]
        for place, (call, result) in enumerate(zip(turn.calls, turn.results, strict=True)):
            if not result.ran or self._played == len(self._script.steps):
                continue
            if result.failure and place > 0 and not result.logged_in_again and _is_gone(call, history):
                # An earlier step of the batch redrew this step's control, so it will be looked for on the new page.
                break
            if result.failure:
                failures.append(self._unplayed(result.failure))
            self._played += 1
        return failures

    def _unplayed(self, reason: str, stuck: bool = False) -> Unplayed:
        return Unplayed(
            step=self._script.steps[self._played], number=self._played + 1, reason=reason, stuck=stuck
        )

    def _next_steps(self, history: History) -> Turn:
        """Returns a turn with the next steps that can be played on the current page, or one that gives up."""
        calls: list[Call] = []
        has_waited, self._extra_action = self._extra_action == "wait", None
        is_leaving = history.page and history.page.asks_before_leaving
        # The script meant to leave the page.
        if is_leaving and self._script.steps[self._played].dialog is None:
            self._extra_action = "dialog"
            return Turn([Call(name="dialog", args={"accept": True})])
        for step in self._script.steps[self._played :]:
            try:
                action = step.resolve(history.page.elements if history.page else [])
            except LookupError as error:
                if calls:
                    break
                if history.page and history.page.is_loading and not has_waited:
                    self._extra_action = "wait"
                    return Turn([Call(name="wait", args={})])
                return _give_up(self._unplayed(f"{error}.", stuck=True))
            calls.append(Call(name=action.type, args=action.model_dump(exclude={"type"}, exclude_none=True)))
            if not isinstance(action, Type | Select | Check):  # Any other action may bring a new page.
                break
        return Turn(calls)

    def _conclusion(self) -> Turn:
        """Returns the turn that gives the script's answer, or gives up if a text in `sees` was never shown."""
        script = self._script
        if unseen := [n for n, fact in enumerate(script.sees, 1) if not was_shown(fact, self._pages)]:
            # The fact itself stays out of the answer, where it could satisfy the grader.
            return _give_up(Unplayed(reason=f"no page showed sees#{unseen[0]}.", stuck=True))
        finish = Finish(answer=script.answer, choice=script.choice, values=script.values)
        if script.recite:
            finish.answer = "\n".join([script.answer, *self._pages])
            finish.values = dict.fromkeys(script.values or (), finish.answer) or None
        warning = [Call(name="warn", args={"message": script.warning})] if script.warning else []
        return Turn([*warning, Call(name="finish", args=finish.model_dump(exclude_none=True))])


def _is_gone(call: Call, history: History) -> bool:
    """Returns whether the call aims at a control that is no longer on the page."""
    refs = {element.ref for element in history.page.elements} if history.page else set()
    return "ref" in call.args and call.args["ref"] not in refs


def _give_up(cause: Unplayed) -> Turn:
    finish = Call(name="finish", args={"answer": f"The script is stuck: {cause.reason}"})
    return Turn([finish], unplayed=[cause])
