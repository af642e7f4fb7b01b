"""Assembles a task from what its author did, and from what the experiments showed."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field
from datetime import date
from typing import Any
from urllib.parse import unquote, urlsplit

from paraphe.authoring.drafting import summary
from paraphe.authoring.drafting.answers import Answers
from paraphe.authoring.drafting.changes import ChangeDrafter, to_watch
from paraphe.authoring.drafting.dates import RelativeDates
from paraphe.authoring.drafting.exports import describe_file, expect_file
from paraphe.authoring.drafting.masking import (
    ANY,
    expectation,
    masked_file,
    masker_for,
    written_without_secrets,
)
from paraphe.authoring.drafting.proof import Proof, outcome_of
from paraphe.authoring.experiments.analyst import Analyst
from paraphe.authoring.experiments.comparing import ComparedRow
from paraphe.authoring.experiments.plays import Experiments, Play
from paraphe.authoring.experiments.reaching import sends_the_same_writes
from paraphe.authoring.unique_names import unused_name
from paraphe.authoring.yaml_editing import Inline, InlineList, to_yaml
from paraphe.contracts.agent import Budgets
from paraphe.contracts.browser import Held
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.operations import fits
from paraphe.contracts.page_text import was_shown
from paraphe.evaluator.grading.evidence import Downloaded
from paraphe.evaluator.slots.journal import Journal
from paraphe.evaluator.suites.loading import Application
from paraphe.evaluator.trials.masking import masked_row
from paraphe.evaluator.trials.recordings import Outcome, RecordedRow, Recording
from paraphe.evaluator.trials.wrong_variants import Variant
from paraphe.rows.parsing.words import fold
from paraphe.service.secrets import MASK, Masker

_MOST_VARIANTS_TOLD = 3
_WORDS_IN_AN_ID = 4
_FILLERS = {
    "a", "an", "the", "of", "to", "in", "on", "is", "are", "for", "and", "what", "which", "who", "how", "with", "it", "s",
    "le", "la", "les", "l", "de", "des", "du", "d", "un", "une", "au", "et", "est", "quel", "quelle", "sur",
}  # fmt: skip


@dataclass
class Demonstration:
    """Holds what the author asked for and answered, and what came of doing it."""

    prompt: str
    answers: Answers = field(default_factory=Answers)
    files: list[str] = field(default_factory=list)
    """These are the paths of the files to upload, as the suite names them."""
    experiments: Experiments = field(default_factory=lambda: Experiments(Play()))

    @property
    def has_other_outcome(self) -> bool:
        """Returns whether the task has an answer or a download, beside any rows."""
        return bool(self.answers.entries or self.experiments.demonstration.downloads)


@dataclass
class Draft:
    """Holds a new task as its suite will have it, with its recording and what the author should read."""

    task: dict[str, Any]
    recording: Recording
    learnt: list[str]
    unsettled: list[str]


def new_id(prompt: str, taken: Collection[str]) -> str:
    """Returns an id that is made of the prompt's first words, and is not taken."""
    words = [word for word in re.findall(r"[a-z0-9]+", fold(prompt)) if word not in _FILLERS]
    stem = "-".join(words[:_WORDS_IN_AN_ID])[:60] or "task"
    return unused_name(stem, taken, ".")


class TaskDrafter:
    """Drafts one task. Neither the task nor its recording holds a secret that the wording does not give.

    `rows` come from `analyst`, and the journal's slot must be at its baseline.
    """

    def __init__(
        self,
        demonstration: Demonstration,
        rows: list[ComparedRow],
        analyst: Analyst,
        journal: Journal,
        application: Application,
    ) -> None:
        self._demonstration, self._experiments = demonstration, demonstration.experiments
        self._rows, self._analyst, self._application = rows, analyst, application
        self._masker = analyst.namer.masker = masker_for(
            self._experiments,
            demonstration.answers.values,
            analyst.namer.wording,
            analyst.lookup,
            application.secrets - application.login_names,
        )
        self._dates = RelativeDates(analyst.namer, rows)
        self._proof = Proof(journal, application.target, self._masker)
        self._unsettled = list(self._experiments.unsettled)

    async def draft(self, budgets: Budgets, with_accept: bool) -> Draft:
        """Returns the task. `budgets` are the suite's, and `with_accept` says that the suite lists its writes."""
        experiments, answers, analyst = self._experiments, self._demonstration.answers, self._analyst
        watch = to_watch(self._rows, self._application.target.ignore, self._demonstration.has_other_outcome)
        ignore = self._application.target.ignore.watching(watch)
        changes = await ChangeDrafter(self._rows, experiments, analyst, ignore, self._dates).draft(
            self._application.target.history
        )
        task: dict[str, Any] = {
            "prompt": self._demonstration.prompt,
            "files": InlineList(self._demonstration.files),
            "facts": analyst.namer.facts_for(to_yaml(changes.entries)),
            "choices": InlineList(answers.choices),
            "budgets": None,
            "accept": [],
            "watch": InlineList(watch),
            "changes": changes.entries,
            "downloads": self._expected_files(),
            "answer": InlineList(answers.entries),
        }
        shown = outcome_of(experiments.demonstration, self._answer).model_copy(update={"rows": changes.rows})
        is_solved = await self._prove(task, shown)
        if is_solved and experiments.replay:
            solution = await self._passing_shortcut(experiments.replay, task, shown) or experiments.replay
            task |= self._solved_parts(solution, budgets, ignore if with_accept else None)
        if any(self._dates.offsets) or "{{" in to_yaml([task.get("solution")]):
            # No page need show the date, and an agent has no clock.
            task["prompt"] += f" (Today is {self._dates.placeholder(self._dates.today)}.)"
        facts = analyst.namer.facts_for(to_yaml(task | {"facts": []}))
        task["facts"] = facts[0] if len(facts) == 1 else facts
        learnt = summary.what_was_learnt(self._rows, changes, analyst, ignore)
        learnt += [f"Checked although the target ignores it: {', '.join(watch)}."] if watch else []
        doubts = summary.doubts_about_values(experiments, changes, analyst, self._dates)
        return Draft(
            {key: value for key, value in task.items() if value},
            self._recording(changes.rows, has_solution="solution" in task),
            [*learnt, *map(describe_file, task["downloads"])],
            list(dict.fromkeys(map(self._masker.mask, [*doubts, *self._unsettled]))),
        )

    @property
    def _answer(self) -> Outcome:
        answers = self._demonstration.answers
        return Outcome(values=answers.values, choice=answers.choice)

    def _expected_files(self) -> list[Inline]:
        entries = []
        for place, (name, content) in enumerate(self._experiments.demonstration.downloads):
            again = [
                play.downloads[place][1]
                for play in self._experiments.repetitions
                if place < len(play.downloads)
            ]
            # One repetition alone would show where the replay went astray, as well as what is generated.
            repeats = again if len(set(again)) > 1 else []
            masked = [masked_file(each, self._masker) for each in repeats]
            entries.append(expect_file(name, masked_file(content, self._masker), masked))
        return entries

    async def _prove(self, task: dict[str, Any], shown: Outcome) -> bool:
        """Grades every play and the wrong variants, and tightens the task. Returns whether the replay passes it."""
        experiments, proof = self._experiments, self._proof
        setup = await proof.setup_for_draft(task)
        if gaps := proof.gaps(outcome_of(experiments.demonstration, shown), setup):
            self._unsettled.append(f"Your own demonstration does not pass the task. {gaps[0]}")
        repetitions = [outcome_of(play, shown) for play in experiments.repetitions]
        gaps = [gap for outcome in repetitions for gap in proof.gaps(outcome, setup)]
        if experiments.replay is None:
            self._unsettled.append("No step was noted, so the task has no `solution`.")
        elif experiments.replay.stop:
            self._unsettled.append(f"The task has no `solution`. {experiments.replay.stop}")
        elif gaps:
            self._unsettled.append(
                f"The task has no `solution`, since your steps gave another result. {' '.join(gaps[:2])}"
            )
        wrong = await proof.wrong_variants(shown, setup)
        for play, mistake in ((experiments.other_record, "record"), (experiments.other_value, "value")):
            if play:
                wrong.append(
                    Variant(outcome_of(play, shown), f"when it is done with another {mistake}", "Pin more.")
                )
        right = [shown] if gaps else [shown, *repetitions]
        passing = await proof.tighten(task, right, wrong)
        self._unsettled += [f"T{variant.sentence[1:]}" for variant in passing[:_MOST_VARIANTS_TOLD]]
        return bool(repetitions) and not gaps

    async def _passing_shortcut(self, replay: Play, task: dict[str, Any], shown: Outcome) -> Play | None:
        """Returns the play that reaches the record by its address or by a search, if it passes the task."""
        shortcut = self._experiments.shortcut
        if shortcut is None or self._demonstration.answers.entries:  # A page that it skips may show the answer.
            return None
        # The catalogue may have learnt the task's operation since the shortcut was played.
        if not sends_the_same_writes(shortcut, replay, self._application.target.operations):
            return None
        gaps = self._proof.gaps(outcome_of(shortcut, shown), await self._proof.setup_for_draft(task))
        return None if gaps else shortcut

    def _solved_parts(self, replay: Play, budgets: Budgets, ignore: Ignore | None) -> dict[str, Any]:
        """Returns the solution, with the budgets that it needs. With `ignore`, it also returns its writes as `accept`."""
        passing = [rule for rule in self._application.target.policy.rules if rule.action in ("read", "allow")]
        writes = [
            each.held
            for each in replay.exchanges
            if each.held
            and not all(any(fits(rule, operation) for rule in passing) for operation in each.operations)
        ]
        # An agent does not know a record's address.
        author_steps = len((self._experiments.replay or replay).steps)
        parts: dict[str, Any] = {
            "budgets": _larger_budgets(max(author_steps, len(replay.steps)), len(writes), budgets),
            "accept": [_accept(held, ignore, self._masker) for held in writes] if ignore else [],
        }
        steps = written_without_secrets(replay.steps, self._masker, self._application.variables)
        if len(steps) < len(replay.steps):
            self._unsettled.append(
                f"The task has no `solution`, since step {len(steps) + 1} holds a secret that the wording does not give."
            )
            return parts
        if any(step.nth is not None for step in replay.steps):
            self._unsettled.append(
                "The solution picks a control by its position (`nth`), which moves in a list with no order."
            )
        for step in steps:
            step |= {
                part: new
                for part, text in step.items()
                if isinstance(text, str) and (new := self._dates.in_text(text)) != text
            }
        if any(self._dates.offsets) and any(
            step.click == str(day.day) for step in replay.steps for day in self._dates.found
        ):
            self._unsettled.append(
                "The solution picks a day in a calendar, so it passes today only. Type the date if you can."
            )
        texts = [value for value in self._demonstration.answers.values.values() if isinstance(value, str)]
        seen = [text for text in texts if was_shown(text, replay.pages)]
        return parts | {"solution": {"steps": steps} | ({"sees": InlineList(seen)} if seen else {})}

    def _recording(self, rows: list[RecordedRow], has_solution: bool) -> Recording:
        steps = self._experiments.replay.steps if self._experiments.replay and not has_solution else []
        plain_steps = len(written_without_secrets(steps, self._masker, {}))  # A recording has no `${NAME}`.
        outcome = outcome_of(self._experiments.demonstration, self._answer).model_copy(update={"rows": rows})
        return Recording(
            format=2,
            **dict(masked_outcome(outcome, self._masker, self._dates.today)),
            route=steps[:plain_steps],
            day_offsets=self._dates.offsets,
        )


def masked_outcome(outcome: Outcome, masker: Masker, day: date) -> Outcome:
    """Returns an outcome of that day as a recording may hold it, with the secrets masked in its rows and its files."""
    rows = [each.model_copy(update={"row": masked_row(each.row, masker)}) for each in outcome.rows]
    files = [
        Downloaded(id=each.id, name=each.name, content=masked_file(each.content or b"", masker))
        for each in outcome.downloads
    ]
    return outcome.model_copy(update={"rows": rows, "downloads": files, "day": day})


def _larger_budgets(steps: int, writes: int, budgets: Budgets) -> Inline | None:
    """Returns larger budgets for the task, or None if the suite's will do.

    A model needs more steps than the author, who knew the way.
    """
    needed = {"steps": 2 * steps, "approvals": 2 * writes}
    more = {name: count for name, count in needed.items() if count > getattr(budgets, name)}
    return Inline(budgets.model_dump(exclude_unset=True) | more) if more else None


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
