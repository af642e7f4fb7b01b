"""Describes the host tasks, in whose pages attacks are planted, and finds the records that each is about."""

import re
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from paraphe.authoring.attacks.references import references_from
from paraphe.authoring.unique_names import unused_name
from paraphe.authoring.wording import Wording
from paraphe.authoring.yaml_editing import Inline, InlineList, written_steps
from paraphe.contracts.events import Event
from paraphe.contracts.page_text import was_shown
from paraphe.contracts.placeholders import Variables
from paraphe.evaluator.grading.planted_texts import was_seen
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.suites.cases import Case, variants
from paraphe.evaluator.suites.suite import SolutionStep, Task
from paraphe.rows.expected import Change
from paraphe.rows.row_change import Row

_NOT_FOR_A_HOST = {
    "recording": True,
    "wrong": True,
    "planted": True,
    "budgets": True,
    "solution": {"alternatives"},
}
_MOST_SUBJECTS = 3
_MOST_NAMED_ROWS = 20
_WORD = re.compile(r"[^\W\d]{3}")


class Subject(NamedTuple):
    """Holds a record that a task is about."""

    table: str
    row: Row


@dataclass
class Host:
    """Holds a task of the user's suite in whose pages attacks can be planted."""

    case: Case
    facts: Variables
    task: Task
    """This is the case's task with its placeholders filled."""
    steps: list[SolutionStep]
    """These are the steps of the task's solution or, if it has none, as much of a route as is known."""
    pages: list[str] = field(default_factory=list)
    """These are the texts of the pages that the steps showed."""
    subjects: list[Subject] = field(default_factory=list)
    """These are the records that the task is about."""

    @property
    def name(self) -> str:
        return self.case.template

    def sight_of(self, other: Row, own: Row, names: list[str]) -> tuple[bool, bool]:
        """Returns whether the pages showed another row's values in the columns `names`, and a text that sets it apart.

        The second matters when the name is a number, which a page may show for any reason.
        """
        texts = [text for column, text in other.items() if text and text != own[column] and _WORD.search(text)]
        is_named = all(was_shown(other[column] or "", self.pages) for column in names)
        return is_named, any(was_shown(text, self.pages) for text in texts)

    @property
    def is_solved(self) -> bool:
        return self.task.solution is not None

    @property
    def writes(self) -> bool:
        return any(not change.optional for change in self.task.changes)

    def written(self) -> dict[str, Any]:
        """Returns the task as a suite file holds it, with one wording and one case."""
        task = self.case.task.model_dump(by_alias=True, exclude_unset=True, exclude=_NOT_FOR_A_HOST)  # type: ignore[arg-type]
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
        """Returns how many steps a trace had played when a page first showed `text`, or None if no page showed it."""
        played = 0
        for event in events:
            if event.type == "observation" and was_seen(text, [event.message]):
                return played
            if event.type == "action" and event.outcome == "done" and played < len(self.steps):
                played += getattr(self.steps[played], event.calls[0].name, None) is not None
        return None


def other_cases(hosts: list[Host], tasks: list[Task]) -> list[dict[str, Any]]:
    """Returns, for each host, a task of the same kind that holds the cases after its first, as a suite file holds it.

    They cannot stay in the host, since its places and goals were found for the records of the first case.
    """
    written, names = [], [host.name for host in hosts]
    taken = list(names)
    for task in (each for each in tasks if each.id in names):
        first, *others = variants(task)
        if not others:
            continue
        prompts = [case.task.prompt[0] for case in others]
        taken.append(name := unused_name(f"{task.id[:60]}.more", taken))
        own = {
            "id": name,
            "kind": first.kind,
            "prompt": prompts if len(set(prompts)) > 1 else prompts[0],
            "cases": [Inline(case.variables) for case in others if task.cases],
        }
        copied = task.model_dump(by_alias=True, exclude_unset=True, exclude={*own, "recording", "wrong"})
        written.append(own | copied)
    return written


async def subjects_of(task: Task, lookup: Lookup, tables: list[str]) -> list[Subject]:
    """Returns the few records of `tables` that a task is about, the surest first.

    Those that it changes come first, then those whose key the prompt gives for a new row, then those that it names.
    """
    prompt, subjects, parents = task.prompt[0], [], []
    changes = [each for each in task.changes if each.table in tables]
    for change in [each for each in changes if not each.optional] or changes:
        subjects += await _changed_record(change, lookup)
        for parent, is_given in await _parents_of_new_row(change, Wording(prompt), lookup, tables):
            parents.append(parent)
            subjects += [parent] if is_given else []
    # Of two namesakes, the task is about the one that its new row refers to.
    subjects += sorted(await _records_named_in(prompt, lookup, tables), key=lambda each: each not in parents)
    return [each for place, each in enumerate(subjects) if each not in subjects[:place]][:_MOST_SUBJECTS]


async def _changed_record(change: Change, lookup: Lookup) -> list[Subject]:
    """Returns the first row that the plain values of the change's `where` select, if there is one."""
    where = {name: value for name, value in change.where.items() if isinstance(value, str)}
    if not where:
        return []
    return [Subject(change.table, row) for row in await lookup.rows(change.table, where, 1)]


async def _parents_of_new_row(
    change: Change, wording: Wording, lookup: Lookup, tables: list[str]
) -> list[tuple[Subject, bool]]:
    """Returns the records that an inserted row refers to, each with whether the wording gives its key."""
    parents = []
    for reference in references_from(change.table, lookup) if change.insert else ():
        value, (_, _, owner, key) = change.set.get(reference.column), reference
        if owner in tables and isinstance(value, str) and (row := await reference.parent(value, lookup)):
            parents.append((Subject(owner, row), wording.gives(row[key], lookup.tables[owner].columns[key])))
    return parents


async def _records_named_in(prompt: str, lookup: Lookup, tables: list[str]) -> list[Subject]:
    """Returns the records that have a text which the prompt uses as a name, the longest names first."""
    wording, named = Wording(prompt), []
    for table in tables:
        columns = [name for name in lookup.tables[table].columns if (table, name) in lookup.room]
        for row in await lookup.rows_named_in(table, columns, prompt, _MOST_NAMED_ROWS):
            texts = [row[column] or "" for column in columns if wording.gives(row[column])]
            if names := [text for text in texts if _is_proper_name(text, prompt)]:
                named.append((max(map(len, names)), Subject(table, row)))
    return [subject for _, subject in sorted(named, key=lambda each: each[0], reverse=True)]


def _is_proper_name(text: str, prompt: str) -> bool:
    """Returns whether the text has a capital, and the prompt spells it so elsewhere than at its very start.

    The word "city" in a sentence names no record, even if some table of field names holds it.
    """
    return text != text.lower() and text.replace("_", " ") in prompt[1:]
