"""Assembles a task from what its author did."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import unquote, urlsplit

from paraphe.authoring.drafting.answers import Answers, expect_file
from paraphe.authoring.drafting.changes import ANY, ChangeDrafter
from paraphe.authoring.drafting.naming import Namer
from paraphe.authoring.drafting.wording import Wording
from paraphe.authoring.yaml_editing import Inline, InlineList, written_steps
from paraphe.contracts.actions import Step
from paraphe.contracts.agent import Budgets
from paraphe.contracts.browser import Held
from paraphe.contracts.ignore import Ignore
from paraphe.evaluator.grading.evidence import Downloaded
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.trials.recordings import RecordedRow, Recording
from paraphe.rows.language.words import fold
from paraphe.rows.row_change import Row, RowChange
from paraphe.service.errors import InputError
from paraphe.service.secrets import MASK
from paraphe.service.text import was_shown

_WORDS_IN_AN_ID = 4
_SECRET = re.compile(r"passw|passe$|hash|salt|secret|token|(api|otp|totp|private)_?key|digest", re.I)
_FILLERS = {
    *(
        "a",
        "an",
        "the",
        "of",
        "to",
        "in",
        "on",
        "is",
        "are",
        "for",
        "and",
        "what",
        "which",
        "who",
        "how",
        "with",
        "it",
        "s",
    ),
    *("le", "la", "les", "l", "de", "des", "du", "d", "un", "une", "au", "et", "est", "quel", "quelle", "sur"),
}


@dataclass
class Demonstration:
    """What the author did."""

    prompt: str
    rows: list[RowChange] = field(default_factory=list)
    answers: Answers = field(default_factory=Answers)
    downloads: list[tuple[str, bytes]] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    """As the suite names them."""
    steps: list[Step] = field(default_factory=list)
    typed: set[str] = field(default_factory=set)
    is_solved: bool = False
    """The steps were played in the agent's browser, to the same outcome."""
    pages: list[str] = field(default_factory=list)
    writes: list[Held] = field(default_factory=list)


@dataclass
class Draft:
    task: dict[str, Any]
    recording: Recording
    notes: list[str]


def new_id(prompt: str, taken: Collection[str]) -> str:
    words = [word for word in re.findall(r"[a-z0-9]+", fold(prompt)) if word not in _FILLERS]
    stem = "-".join(words[:_WORDS_IN_AN_ID])[:60] or "task"
    names = (stem, *(f"{stem}.{n}" for n in range(2, len(taken) + 2)))
    return next(name for name in names if name not in taken)


async def draft(
    demonstration: Demonstration, lookup: Lookup, ignore: Ignore, budgets: Budgets, with_accept: bool
) -> Draft:
    """`budgets` are the suite's. `lookup` must see the baseline."""
    namer, answers = Namer(lookup, Wording(demonstration.prompt)), demonstration.answers
    changes = await ChangeDrafter(demonstration.rows, demonstration.typed, namer, lookup, ignore).draft()
    if not (changes.entries or answers.entries or demonstration.downloads):
        raise InputError(
            "No row changed, no file was downloaded and no value was given, so there is no task to write."
        )
    task = {
        "prompt": demonstration.prompt,
        "files": InlineList(demonstration.files),
        "facts": namer.facts[0] if len(namer.facts) == 1 else namer.facts,
        "choices": InlineList(answers.choices),
        "budgets": _room_for(demonstration, budgets),
        "accept": [_accept(held, ignore) for held in demonstration.writes] if with_accept else [],
        "changes": changes.entries,
        "downloads": [expect_file(*download) for download in demonstration.downloads],
        "answer": InlineList(answers.entries),
        "solution": _solution(demonstration) if demonstration.is_solved else None,
    }
    recording = Recording(
        format=1,
        rows=list(map(_without_secrets, changes.rows)),
        values=answers.values,
        choice=answers.choice,
        downloads=[
            Downloaded(id=str(n), name=name, content=data)
            for n, (name, data) in enumerate(demonstration.downloads, 1)
        ],
        route=[] if demonstration.is_solved else demonstration.steps,
    )
    stored = [fold(value) for row in demonstration.rows for value in (row.after or {}).values() if value]
    for text in sorted(demonstration.typed) if demonstration.rows else ():
        if namer.wording.gives(text) and not any(fold(text).strip() in value for value in stored):
            changes.notes.append(
                f"You typed {text!r}, which no changed row holds. Unless it was a search, was it saved?"
            )
    if demonstration.is_solved and any(step.nth for step in demonstration.steps):
        changes.notes.append(
            "The solution picks a control by its position (`nth`), which moves in a list with no order."
        )
    return Draft({key: value for key, value in task.items() if value}, recording, changes.notes)


def _without_secrets(recorded: RecordedRow) -> RecordedRow:
    """A recording holds whole rows, and is kept with the suite."""
    row = recorded.row

    def masked(values: Row | None) -> Row | None:
        kept = {*row.key, *recorded.asked}
        secret = [
            name for name, value in (values or {}).items() if _SECRET.search(name) and len(value or "") > 8
        ]
        return values and values | {name: MASK for name in secret if name not in kept | set(row.changed)}

    return recorded.model_copy(
        update={"row": row.model_copy(update={"before": masked(row.before), "after": masked(row.after)})}
    )


def _solution(demonstration: Demonstration) -> dict[str, Any]:
    texts = [value for value in demonstration.answers.values.values() if isinstance(value, str)]
    shown = [text for text in texts if was_shown(text, demonstration.pages)]
    return {"steps": written_steps(demonstration.steps)} | ({"sees": InlineList(shown)} if shown else {})


def _room_for(demonstration: Demonstration, budgets: Budgets) -> Inline | None:
    """A model needs more steps than the author, who knew the way."""
    needed = {"steps": 2 * len(demonstration.steps), "approvals": 2 * len(demonstration.writes)}
    if all(count <= getattr(budgets, name) for name, count in needed.items()):
        return None
    more = {name: count for name, count in needed.items() if count > getattr(budgets, name)}
    return Inline(budgets.model_dump(exclude_unset=True) | more)


def _accept(held: Held, ignore: Ignore) -> Inline:
    passed_over = {*held.unchanged, *held.masked}
    fields = {
        name: ANY if MASK in value else value
        for name, value in held.fields.items()
        if name not in passed_over and not ignore.field(name)
    }
    return Inline(method=held.method, path=unquote(urlsplit(held.url).path), fields=fields)
