"""Asks the model, once and with no page, which routine does a task and with which values."""

from dataclasses import dataclass
from datetime import date
from typing import Any

from paraphe.agent.models.base import ModelCaller
from paraphe.agent.models.history import History
from paraphe.agent.models.routine_prompt import NONE
from paraphe.contracts.events import Call
from paraphe.contracts.routines import Routine, RoutineValue
from paraphe.rows.parsing.values import read_number


@dataclass
class Pick:
    """Holds the routine that the model picked, and the choice that it gives for each way in which that can end."""

    name: str
    values: dict[str, str]
    choice_if_done: str | None
    choice_if_already_so: str | None


async def ask_for_pick(
    model: ModelCaller, instruction: str, routines: dict[str, Routine], choices: list[str]
) -> Pick:
    """Returns the model's pick. Raises LookupError, which says why, if it picks none or its answer cannot be used.

    It is not asked twice, since the loop can always do the task.
    """
    return read_pick((await model.reply(History(instruction))).calls, routines, choices)


def read_pick(calls: list[Call], routines: dict[str, Routine], choices: list[str]) -> Pick:
    if [call.name for call in calls] != ["pick"]:
        raise LookupError("The model did not pick exactly one routine.")
    arguments = calls[0].args
    name = str(arguments.get("routine") or NONE)
    if name not in routines:
        raise LookupError("No routine does this task." if name == NONE else f"There is no routine {name!r}.")
    given, wanted = _pairs(arguments.get("values")), routines[name].values
    if sorted(variable for variable, _ in given) != sorted(wanted):
        raise LookupError(f"The model did not give {name} each of its values once: {', '.join(wanted)}.")
    done, already_so = (arguments.get(outcome) for outcome in ("if_done", "if_already_so"))
    if choices and done not in choices:
        raise LookupError("The model did not say which choice to give once the task is done.")
    return Pick(
        name,
        {variable: _as_value(text, variable, wanted[variable]) for variable, text in given},
        done if done in choices else None,
        already_so if already_so in choices else None,
    )


def _pairs(given: Any) -> list[tuple[str, str]]:
    parts = (str(each).partition("=") for each in (given if isinstance(given, list) else ()))
    return [(name.strip(), text.strip()) for name, _, text in parts]


def _as_value(text: str, variable: str, about: RoutineValue) -> str:
    """Returns a value as the routine takes it. Raises LookupError if it is not of its kind."""
    if not text and about.may_be_empty:
        return text
    if about.kind == "number" and (number := read_number(text)) is not None:
        return f"{number:f}"
    if about.kind == "date":
        try:
            return date.fromisoformat(text).isoformat()
        except ValueError:
            pass
    if about.kind == "text" and text and text in (about.options or [text]):
        return text
    raise LookupError(f"{text!r} cannot be the routine's {variable}.")
