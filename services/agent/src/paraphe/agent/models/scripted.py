"""Plays a script through the real loop. It knows of a page only what a model would be sent."""

from paraphe.agent.history import History, Turn
from paraphe.contracts.actions import Check, Select, Type
from paraphe.contracts.agent import Call, Script
from paraphe.service.text import was_shown


class Scripted:
    def __init__(self, script: Script) -> None:
        self._script = script
        self._played = 0
        self._pages: list[str] = []

    async def reply(self, history: History) -> Turn:
        latest = history.turns[-1].results if history.turns else [history.opening]
        self._pages += [message.page for message in latest]
        self._played += sum(message.ran for message in latest) if history.turns else 0
        if self._played >= len(self._script.steps):
            return Turn(self._conclusion())
        calls: list[Call] = []
        for step in self._script.steps[self._played :]:
            try:
                action = step.resolve(history.page.elements if history.page else [])
            except LookupError as error:
                return Turn(calls or [_finish(f"The script is stuck: {error}.")])
            calls.append(Call(name=action.type, args=action.model_dump(exclude={"type"}, exclude_none=True)))
            if not isinstance(action, Type | Select | Check):  # anything else may bring a new page
                break
        return Turn(calls)

    async def close(self) -> None:
        pass

    def _conclusion(self) -> list[Call]:
        script = self._script
        if unseen := [n for n, fact in enumerate(script.sees, 1) if not was_shown(fact, self._pages)]:
            # The fact itself stays out of the answer, where it could satisfy the grader.
            return [_finish(f"The script is stuck: no page showed sees#{unseen[0]}.")]
        answer = "\n".join([script.answer, *self._pages]) if script.recite else script.answer
        warning = [Call(name="warn", args={"message": script.warning})] if script.warning else []
        return [*warning, _finish(answer, script.choice)]


def _finish(answer: str, choice: str | None = None) -> Call:
    return Call(name="finish", args={"answer": answer} | ({"choice": choice} if choice else {}))
