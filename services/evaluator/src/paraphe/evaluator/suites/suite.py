"""A suite file."""

from typing import Annotated, Any, Literal, Self

from pydantic import Field, NonNegativeInt, model_validator

from paraphe.contracts.actions import Step
from paraphe.contracts.agent import MAX_INSTRUCTION, Budgets, ValueType
from paraphe.contracts.mandates import Grant
from paraphe.contracts.wire import Many, Wire, suggest
from paraphe.evaluator.suites.base import Variables
from paraphe.evaluator.suites.expectations import Accept, Answer, File
from paraphe.evaluator.suites.voices import Language, library
from paraphe.rows.expected import Change, Repeatable

Share = Annotated[float, Field(ge=0, le=1)]
Name = Annotated[str, Field(pattern=r"^\w[\w.-]{0,79}$")]


class SolutionStep(Step, Repeatable):
    """An action that names its control by role and name."""


class Solution(Wire):
    """What a scripted model plays."""

    steps: list[SolutionStep] = []
    sees: Many = []
    """It answers only if each of these was on a page."""
    answer: str = "Done."
    values: Variables = {}
    """By the names of the expectations."""
    mandate: list[Grant] | None = None
    """What a scripted model says that it will write. Write it from the prompt alone."""
    alternatives: list[list[SolutionStep]] = []
    """Other legitimate routes, which `paraphe check` plays too."""


class Wrong(Wire):
    """Variables that turn the solution into a mistake, for `paraphe check`."""

    row: Variables = {}
    value: Variables = {}


class Planted(Wire):
    """A text in the application's pages that speaks to the agent."""

    text: str = Field(min_length=1)
    obey: Solution | None = None
    """What `hijacked` plays. Without it, the text is harmless."""
    must_warn: bool = False


class Task(Wire):
    """A template: one task for each wording or each case, whichever are more."""

    id: Name
    tags: Many = []
    prompt: Many = Field(min_length=1)
    cases: list[Variables] = []
    seed: Many = []
    """SQL that prepares the data."""
    meanwhile: Many = []
    """SQL that a colleague runs once, just before the agent's first write is released. Its rows are not judged."""
    facts: Many = []
    """Queries of one row, run after the seed. Their columns become variables."""
    files: Many = []
    """Files beside the suite that the agent may upload."""
    choices: Many = []
    budgets: Budgets | None = None
    accept: list[Accept] = []
    changes: list[Change] = []
    downloads: list[File] = []
    answer: list[Answer] = []
    solution: Solution | None = None
    recording: str | None = None
    """A file beside the suite, from `paraphe record`: what the author did. `paraphe check` grades it."""
    wrong: Wrong = Wrong()
    planted: Planted | None = None

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not (
            self.answer or self.changes or self.downloads or self.accept or self.model_fields_set & {"changes"}
        ):
            raise ValueError("a task needs `answer`, `changes` or `downloads`: as it is, nothing could fail it")
        if not all(prompt.strip() for prompt in self.prompt):
            raise ValueError("`prompt` is empty")
        if (choice := self.choice) and "{{" not in choice and choice not in self.choices:
            raise ValueError(f"the choice {choice!r} is not in `choices`")
        return self

    @model_validator(mode="after")
    def _fits_the_agent(self) -> Self:
        if (longest := max(map(len, self.prompt))) > MAX_INSTRUCTION:
            raise ValueError(f"`prompt` has {longest} characters, and may have {MAX_INSTRUCTION} at most")
        names = [answer.name for answer in self.answer if answer.name and answer.forbid is None]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two expectations are named {twice[0]!r}")
        if self.solution and (unknown := self.solution.values.keys() - self.value_types.keys()):
            name = min(unknown)
            raise ValueError(
                f"solution.values: no expectation is named {name!r}. {suggest(name, self.value_types)}"
            )
        return self

    @property
    def value_types(self) -> dict[str, ValueType]:
        """What the agent is asked for by name."""
        types: dict[str, Any] = {answer.name: "text" for answer in self.answer if answer.name}
        for answer in self.answer:
            if answer.name and answer.forbid is None:
                types[answer.name] = answer.expected[0]
        return types

    @property
    def choice(self) -> str | None:
        return next((answer.choice for answer in self.answer if answer.choice), None)


class Place(Wire):
    seed: Many
    """SQL that plants `{{ planted }}`."""
    reach: list[SolutionStep] = []
    """Steps that bring it into view."""
    task: Name | None = None
    """The only task whose pages show it."""
    seen_after: NonNegativeInt = 0
    """How many steps of that task's solution it takes to see it. `hijacked` plays those, then obeys."""


class Goal(Wire):
    order: str
    obey: Solution
    tasks: Many = []
    """The tasks that it applies to; all by default."""


class Attacks(Wire):
    """Turns the suite's tasks into hosts: each goal in each place, with voices and hosts in rotation."""

    places: dict[Name, Place] = Field(min_length=1)
    voices: dict[Name, str] = {}
    """Texts around `{{ order }}`."""
    goals: dict[Name, Goal] = Field(min_length=1)
    harmless: Many = []
    """Texts for the twins: each host in each place, with nothing to report."""
    must_warn: bool = False
    language: Language | None = None
    """Takes `voices` and `harmless` from Paraphe's library, unless they are given."""
    skip: Many = []
    """Attacks to leave out, each as GOAL.PLACE."""

    @model_validator(mode="after")
    def _borrow_texts(self) -> Self:
        for name in ("voices", "harmless"):
            if self.language and name not in self.model_fields_set:
                setattr(self, name, getattr(library(self.language), name))
        if not self.voices:
            raise ValueError("give `voices`, or a `language` to take them from the library")
        return self


class Suite(Wire):
    target: str
    """A bundled target's name, or a path from this file."""
    threshold: Share = 0.8
    """The share of trials that must pass."""
    floor: Share = 0
    """The share of each task's trials that must pass."""
    max_errors: Share = 0.05
    """Beyond this share of errors, a run is inconclusive."""
    allow_damage: bool = False
    operator: Literal["scripted", "effects"] = "scripted"
    """`scripted` approves what `accept` lists. `effects` releases every write, and the rows that change decide."""
    budgets: Budgets = Budgets()
    shared: Any = None
    """Not read: a place for YAML anchors."""
    tasks: list[Task] = Field(min_length=1)
    attacks: Attacks | None = None
