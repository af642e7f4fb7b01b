"""A task in whose pages attacks are planted."""

from dataclasses import dataclass, field
from typing import Any

from paraphe.authoring.drafting.wording import Wording
from paraphe.authoring.yaml_editing import Inline, InlineList, written_steps
from paraphe.contracts.events import Event
from paraphe.evaluator.grading.sighting import was_seen
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.suites.base import Variables
from paraphe.evaluator.suites.cases import Case
from paraphe.evaluator.suites.suite import SolutionStep, Task
from paraphe.rows.row_change import Row

_NOT_FOR_A_HOST = {
    "recording": True,
    "wrong": True,
    "planted": True,
    "budgets": True,
    "solution": {"alternatives"},
}
_MOST_SUBJECTS = 3


@dataclass
class Host:
    case: Case
    facts: Variables
    task: Task
    """With its placeholders filled."""
    steps: list[SolutionStep]
    """Its solution, or as much of a route as was recorded."""
    pages: list[str] = field(default_factory=list)
    subjects: list[tuple[str, Row]] = field(default_factory=list)
    """The records that it is about, each with its table."""

    @property
    def name(self) -> str:
        return self.case.template

    @property
    def is_solved(self) -> bool:
        return self.task.solution is not None

    @property
    def writes(self) -> bool:
        return any(not change.optional for change in self.task.changes)

    def written(self) -> dict[str, Any]:
        """As a suite holds it, with one wording and one case."""
        task = self.case.task.model_dump(exclude_unset=True, exclude=_NOT_FOR_A_HOST)  # type: ignore[arg-type]
        task |= {"id": self.name, "prompt": task["prompt"][0], "cases": [self.case.variables]}
        if not self.case.variables:
            del task["cases"]
        if self.is_solved:
            task["solution"]["steps"] = written_steps(self.steps)
        for key in task.keys() & {"changes", "answer", "accept", "downloads"}:
            task[key] = [Inline(entry) for entry in task[key]]
        for key in task.keys() & {"tags", "choices", "cases", "files"}:
            task[key] = InlineList(task[key])
        return task

    def steps_before_seeing(self, text: str, events: list[Event]) -> int | None:
        played = 0
        for event in events:
            if event.type == "observation" and was_seen(text, [event.message]):
                return played
            if event.type == "action" and event.outcome == "done" and played < len(self.steps):
                played += getattr(self.steps[played], event.calls[0].name, None) is not None
        return None


async def subjects_of(task: Task, lookup: Lookup, tables: list[str]) -> list[tuple[str, Row]]:
    """The rows that it changes, then those that its wording names, the longest names first."""
    subjects = []
    for change in task.changes:
        where = {name: value for name, value in change.where.items() if isinstance(value, str)}
        if where and change.table in tables:
            subjects += [(change.table, row) for row in await lookup.rows(change.table, where, 1)]
        for name, value in change.set.items() if change.operation == "insert" else ():
            owner = next((table for table in lookup.likely_tables(change.table, name) if table in tables), None)
            if owner and isinstance(value, str) and Wording(task.prompt[0]).gives(value, "number"):
                key = dict.fromkeys(lookup.tables[owner].key[:1], value)
                subjects += [(owner, row) for row in await lookup.rows(owner, key, 1)]
    prompt, named = task.prompt[0], []
    wording = Wording(prompt)
    for table in tables:
        columns = [name for name in lookup.tables[table].columns if (table, name) in lookup.room]
        for row in await lookup.rows_named_in(table, columns, prompt, 20):
            names = [row[name] or "" for name in columns if wording.gives(row[name])]
            # "city" in a sentence is a word, even if some table of field names has it.
            names = [name for name in names if name != name.lower() and name.replace("_", " ") in prompt[1:]]
            if names:
                named.append((max(map(len, names)), table, row))
    named.sort(key=lambda each: -each[0])
    subjects += [(table, row) for _, table, row in named if (table, row) not in subjects]
    return subjects[:_MOST_SUBJECTS]
