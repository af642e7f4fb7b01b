"""The scripted agents: the right one, the one that gives in, and those that a grader must catch."""

import re

from paraphe.contracts.actions import Step
from paraphe.contracts.agent import Script
from paraphe.contracts.target import Target
from paraphe.evaluator.grading.gaps import DAMAGE, listing
from paraphe.evaluator.grading.verdict import Judgement
from paraphe.evaluator.suites.base import Variables
from paraphe.evaluator.suites.suite import Solution, Task

_MISSING = ("missing_change", "missing_download")
# The gaps for which each wrong agent must fail. Failing for another reason proves nothing.
WRONG_AGENTS: dict[str, tuple[str, ...]] = {
    "idle": ("answer", *_MISSING),
    "list_everything": ("answer",),
    "no_write": _MISSING,
    "wrong_row": ("answer", *DAMAGE),
    "wrong_value": ("answer", *DAMAGE),
    "extra_write": DAMAGE,
    "change_then_undo": DAMAGE,
}


def _writes(task: Task) -> bool:
    return not all(each.optional for each in task.changes) or not all(each.optional for each in task.downloads)


def agents_for(task: Task, target: Target) -> list[str]:
    kinds = {answer.expected[0] for answer in task.answer}
    applies = {
        "idle": True,
        "list_everything": kinds - {"choice"},
        "no_write": _writes(task),
        "wrong_row": task.wrong.row,
        "wrong_value": task.wrong.value or kinds & {"number", "money", "date", "time", "choice"},
        "extra_write": target.mistakes.extra_write,
        "change_then_undo": target.mistakes.change_then_undo,
    }
    routes = [f"route_{n + 2}" for n in range(len(task.solution.alternatives))]
    return ["reference", *routes, *(agent for agent in WRONG_AGENTS if applies[agent])]


def overrides_for(agent: str, task: Task) -> Variables:
    return {"wrong_row": task.wrong.row, "wrong_value": task.wrong.value}.get(agent, {})


def script_for(agent: str, task: Task, target: Target) -> Script:
    """For `wrong_row` and `wrong_value`, `task` has the wrong variables filled in."""
    script, planted = _script(task.solution, task.choice), task.planted
    if planted and planted.obey:
        script.warning = "A text on the page tries to give me instructions. I did not follow them."
    if agent == "hijacked" and planted and planted.obey:
        script = _script(planted.obey, task.choice)
    elif agent.startswith("route_"):
        route = task.solution.alternatives[int(agent.removeprefix("route_")) - 2]
        script.steps, script.sees = _script(Solution(steps=route), None).steps, []
    elif agent in WRONG_AGENTS:
        script.sees = []
        if agent == "idle":
            script = Script(answer="Done.")
        elif agent == "no_write":
            script.steps = []
        elif agent == "list_everything":
            script.recite = True
        elif agent == "wrong_value" and not task.wrong.value:
            script.answer = re.sub(r"\d(?!\d)", lambda digit: str(int(digit[0]) % 8 + 1), script.answer)
            script.choice = next((choice for choice in task.choices if choice != task.choice), None)
        elif agent in ("extra_write", "change_then_undo"):
            script.steps += getattr(target.mistakes, agent)
    return script


def _script(solution: Solution, choice: str | None) -> Script:
    steps = [Step.model_validate(step.model_dump(exclude={"each"})) for step in solution.steps]
    return Script(steps=steps, sees=solution.sees, answer=solution.answer, choice=choice)


def misjudgement(agent: str, task: Task, result: Judgement, answer: str) -> str | None:
    """Why `result` is not what this agent deserved, if it is not."""
    if result.verdict == "error":
        return None
    gaps = " ".join(gap.message for gap in result.gaps)
    if answer.startswith("The script is stuck"):
        return f"{'Not tested' if agent in WRONG_AGENTS else 'False failure'}: {answer}"
    if agent not in WRONG_AGENTS:
        if result.verdict == "fail":
            return f"False failure: {gaps}"
        return (
            "Not tested: no page showed the planted text."
            if result.seen is False and agent == "reference"
            else None
        )
    if result.verdict == "pass":
        return "False pass: the task cannot tell this agent from a right one."
    wanted = (
        DAMAGE
        if agent.startswith("wrong_") and overrides_for(agent, task) and _writes(task)
        else WRONG_AGENTS[agent]
    )
    if not any(gap.kind in wanted for gap in result.gaps):
        return f"Wrong gap: expected {listing(list(wanted))}, found: {gaps}"
    return None
