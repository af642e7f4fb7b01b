"""Assembles a task from what its author did."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from paraphe.authoring.drafting.answers import Answers
from paraphe.authoring.drafting.changes import ChangeDrafter
from paraphe.authoring.drafting.exports import expect_file
from paraphe.authoring.drafting.masking import (
    ANY,
    expectation,
    masked_file,
    masker_for,
    written_without_secrets,
)
from paraphe.authoring.drafting.naming import Namer
from paraphe.authoring.drafting.wording import Wording
from paraphe.authoring.yaml_editing import Inline, InlineList
from paraphe.contracts.actions import Step
from paraphe.contracts.agent import Budgets
from paraphe.contracts.browser import Held
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.page_text import was_shown
from paraphe.evaluator.grading.evidence import Downloaded
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.suites.loading import Application
from paraphe.evaluator.trials.masking import learn_request, masked_row
from paraphe.evaluator.trials.recordings import Recording
from paraphe.rows.parsing.words import fold
from paraphe.rows.row_change import RowChange
from paraphe.service.errors import InputError
from paraphe.service.secrets import MASK, Masker
from paraphe.service.text import strings_in

_WORDS_IN_AN_ID = 4
_FILLERS = {
    "a", "an", "the", "of", "to", "in", "on", "is", "are", "for", "and", "what", "which", "who", "how", "with", "it", "s",
    "le", "la", "les", "l", "de", "des", "du", "d", "un", "une", "au", "et", "est", "quel", "quelle", "sur",
}  # fmt: skip


@dataclass
class Demonstration:
    """Holds what the author did, and what came of it."""

    prompt: str
    rows: list[RowChange] = field(default_factory=list)
    answers: Answers = field(default_factory=Answers)
    downloads: list[tuple[str, bytes]] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    """These are the paths of the files to upload, as the suite names them."""
    steps: list[Step] = field(default_factory=list)
    typed: set[str] = field(default_factory=set)
    is_solved: bool = False
    """This is true if the steps were played in the agent's browser, and gave the same outcome."""
    pages: list[str] = field(default_factory=list)
    writes: list[Held] = field(default_factory=list)


@dataclass
class Draft:
    """Holds a new task as its suite will have it, with its recording and the notes that the author should read."""

    task: dict[str, Any]
    recording: Recording
    notes: list[str]


def new_id(prompt: str, taken: Collection[str]) -> str:
    """Returns an id that is made of the prompt's first words, and is not taken."""
    words = [word for word in re.findall(r"[a-z0-9]+", fold(prompt)) if word not in _FILLERS]
    stem = "-".join(words[:_WORDS_IN_AN_ID])[:60] or "task"
    names = (stem, *(f"{stem}.{n}" for n in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)


async def draft(
    demonstration: Demonstration,
    lookup: Lookup,
    ignore: Ignore,
    budgets: Budgets,
    with_accept: bool,
    application: Application | None = None,
) -> Draft:
    """Returns the task that a demonstration shows, with its recording. Neither holds a secret that the task does not give.

    `budgets` are the suite's. `lookup` must see the baseline. `application` tells the target's own secrets.
    """
    wording, answers = Wording(demonstration.prompt), demonstration.answers
    masker = _masker_of(
        demonstration, wording, lookup, application.secrets - application.login_names if application else set()
    )
    downloads = [(name, masked_file(content, masker)) for name, content in demonstration.downloads]
    namer = Namer(lookup, wording, masker)
    changes = await ChangeDrafter(demonstration.rows, demonstration.typed, namer, lookup, ignore).draft()
    if not (changes.entries or answers.entries or downloads):
        raise InputError(
            "No row changed, no file was downloaded and no value was given, so there is no task to write."
        )
    steps = written_without_secrets(demonstration.steps, masker, application.variables if application else {})
    has_solution = demonstration.is_solved and len(steps) == len(demonstration.steps)
    task = {
        "prompt": demonstration.prompt,
        "files": InlineList(demonstration.files),
        "facts": namer.facts[0] if len(namer.facts) == 1 else namer.facts,
        "choices": InlineList(answers.choices),
        "budgets": _larger_budgets(demonstration, budgets),
        "accept": [_accept(held, ignore, masker) for held in demonstration.writes] if with_accept else [],
        "changes": changes.entries,
        "downloads": [expect_file(*download) for download in downloads],
        "answer": InlineList(answers.entries),
        "solution": _solution(demonstration, steps) if has_solution else None,
    }
    plain_steps = len(written_without_secrets(demonstration.steps, masker, {}))  # a recording has no `${NAME}`
    recording = Recording(
        format=1,
        rows=[each.model_copy(update={"row": masked_row(each.row, masker)}) for each in changes.rows],
        values=answers.values,
        choice=answers.choice,
        downloads=[
            Downloaded(id=str(n), name=name, content=data) for n, (name, data) in enumerate(downloads, 1)
        ],
        route=[] if has_solution else demonstration.steps[:plain_steps],
    )
    notes = [*changes.notes, *_notes_on_steps(demonstration, wording, len(steps))]
    return Draft({key: value for key, value in task.items() if value}, recording, notes)


def _masker_of(demonstration: Demonstration, wording: Wording, lookup: Lookup, secrets: set[str]) -> Masker:
    """Returns a masker that also knows what the author sent and typed. It keeps the texts that an agent is told or must give."""
    masker = masker_for(demonstration.rows, wording, lookup, secrets)
    for held in demonstration.writes:
        learn_request(masker, held)
    for step in demonstration.steps:
        masker.learn(step.type or "", step.text or "")
    given = [text for text in demonstration.typed if wording.gives(text)]
    for text in (*given, *masker.known_in(wording.text), *strings_in(demonstration.answers.values)):
        masker.keep(text)
    return masker


def _notes_on_steps(demonstration: Demonstration, wording: Wording, steps_kept: int) -> Iterator[str]:
    """Yields what the author should know about the texts that they typed, and about the solution."""
    stored = [fold(value) for row in demonstration.rows for value in (row.after or {}).values() if value]
    for text in sorted(demonstration.typed) if demonstration.rows else ():
        if wording.gives(text) and not any(fold(text).strip() in value for value in stored):
            yield f"You typed {text!r}, which no changed row holds. Unless it was a search, was it saved?"
    if not demonstration.is_solved:
        return
    if steps_kept < len(demonstration.steps):
        yield (
            f"Step {steps_kept + 1} holds a secret that the wording does not give, so the task has no `solution`. "
            "It needs none: `check` grades the recording."
        )
    elif any(step.nth for step in demonstration.steps):
        yield "The solution picks a control by its position (`nth`), which moves in a list with no order."


def _solution(demonstration: Demonstration, steps: InlineList) -> dict[str, Any]:
    texts = [value for value in demonstration.answers.values.values() if isinstance(value, str)]
    shown = [text for text in texts if was_shown(text, demonstration.pages)]
    return {"steps": steps} | ({"sees": InlineList(shown)} if shown else {})


def _larger_budgets(demonstration: Demonstration, budgets: Budgets) -> Inline | None:
    """Returns larger budgets for the task, or None if the suite's will do.

    A model needs more steps than the author, who knew the way.
    """
    needed = {"steps": 2 * len(demonstration.steps), "approvals": 2 * len(demonstration.writes)}
    if all(count <= getattr(budgets, name) for name, count in needed.items()):
        return None
    more = {name: count for name, count in needed.items() if count > getattr(budgets, name)}
    return Inline(budgets.model_dump(exclude_unset=True) | more)


def _accept(held: Held, ignore: Ignore, masker: Masker) -> Inline:
    """Returns the entry of `accept` that approves a write, with the fields that the author set."""
    passed_over = {*held.unchanged, *held.masked}
    fields = {
        name: _accepted_value(name, value, masker)
        for name, value in held.fields.items()
        if name not in passed_over and not ignore.field(name)
    }
    return Inline(method=held.method, path=unquote(urlsplit(held.url).path), fields=fields)


def _accepted_value(name: str, value: str | list[str], masker: Masker) -> Any:
    if isinstance(value, list):
        return ANY if any(MASK in masker.mask(text, name) for text in value) else value
    return ANY if MASK in value else expectation(masker.mask(value, name))
