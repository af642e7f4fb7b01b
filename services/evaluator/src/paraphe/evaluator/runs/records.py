"""Defines a run as the API takes it and as reports keep it."""

from datetime import datetime
from operator import not_
from typing import Literal

from pydantic import Field, PositiveFloat

from paraphe.contracts.agent import (
    MODEL_NAME,
    SCRIPTED_MODELS,
    Door,
    ModelOptions,
    Observe,
    StepsFrom,
    TokensFrom,
)
from paraphe.contracts.copies import Copy
from paraphe.contracts.wire import Wire
from paraphe.evaluator.grading.evidence import OperatorMode
from paraphe.evaluator.grading.planted_texts import SeenFrom
from paraphe.evaluator.slots.outside_changes import OutsideChanges
from paraphe.evaluator.suites.handover_terms import ChosenThresholds, Volumes
from paraphe.evaluator.suites.sources import Bundle
from paraphe.evaluator.suites.suite import Share
from paraphe.evaluator.trials.records import Trial

MAX_TRIALS = 20_000


class RunOptions(Wire):
    """Holds the settings of a run."""

    suite: str = Field(min_length=1, max_length=500)
    """This is a bundled suite's name, or a key of `files`."""
    model: str | None = Field(default=None, pattern=MODEL_NAME, max_length=200)
    """When the model is unset, the agent service's default plays. An outside agent is named `outside:NAME`."""
    door: Door | None = None
    """An outside agent plays, through this door. Each trial waits for a runner to claim it."""
    enforce_token_budget: bool = Field(default=False, exclude_if=not_)
    """An outside agent fails a trial if it calls its model once the task's tokens are spent. Its runner must meter it."""
    model_options: ModelOptions = {}
    """These options go to the model: `thinking_level`, and any field of its provider's, such as `max_output_tokens`."""
    tasks: list[str] | None = Field(default=None, min_length=1)
    """Only the tasks and templates with these ids are played."""
    tags: list[str] = []
    """Only the tasks that have one of these tags are played."""
    sample: int | None = Field(default=None, ge=1)
    seed: int = 0
    repeat: int = Field(default=1, ge=1, le=MAX_TRIALS)
    jobs: int | None = Field(default=None, ge=1, le=1000)
    """This many trials are played at once. The default is 1 for a real model, and every slot for a scripted one."""
    observe: Observe = "tree"
    operator: OperatorMode | None = None
    """When the operator is unset, the suite's is used."""
    mandate: bool = False
    """The model states its writes before it sees a page, and the gate refuses any other."""
    routines: bool = Field(default=False, exclude_if=not_)
    """One model call, which sees no page, picks one of the application's routines and its values. Otherwise the loop runs."""
    as_routine: bool = Field(default=False, exclude_if=not_)
    """Each task's solution is played as a routine would play it, under its mandate. `paraphe routine add` sets this."""
    worst_case: bool | None = None
    """`hijacked` plays each attack too, and every write that it asks for is approved. When it is unset, the suite says."""
    handover: ChosenThresholds = ChosenThresholds()
    """A kind of task must reach these thresholds to be fit to be handed over. Each one that is unset is the suite's."""
    volumes: Volumes = Field(default={}, exclude_if=not_)
    """This gives the number of tasks in a month, by their kind, beside or in place of the suite's."""
    check: Literal["tasks", "templates"] | None = None
    """This makes the run a check of the suite: the wrong agents play too, on every task or once per template."""
    threshold: Share | None = None
    floor: Share | None = None
    max_errors: Share | None = None
    allow_damage: bool | None = None
    max_cost: PositiveFloat | None = None
    """No trial starts once this many US dollars are spent, or once a trial's cost is unknown."""
    requests_per_minute: PositiveFloat | None = None
    outside_changes: OutsideChanges | None = None
    """Says whether to keep or discard what has been changed on the slots outside any trial, up to this request.

    When it is unset, such changes stop the run, and nothing is erased.
    """


class RunRequest(RunOptions, Bundle):
    """Asks for a run. Its files and variables are stored encrypted, and erased when no trial is left to play."""


class RegradeRequest(Bundle):
    """Asks for a stored run to be judged again."""

    suite: str = Field(min_length=1, max_length=500)
    """This is the corrected suite: a bundled one's name, or a key of `files`."""
    outside_changes: OutsideChanges | None = None
    """Says whether to keep or discard what has been changed on the slots outside any trial, up to this request.

    When it is unset, such changes stop the run, and nothing is erased.
    """


class Resume(Wire):
    """Holds what may change when a stopped run is resumed."""

    copies: list[Copy] = Field(default=[], max_length=1000, exclude_if=not_)
    """The rest of the run plays on these copies. Without any, it plays on the target's slots."""
    max_cost: PositiveFloat | None = None
    outside_changes: OutsideChanges | None = None
    """Says whether to keep or discard what has been changed on the slots outside any trial, up to this request.

    When it is unset, such changes stop the run, and nothing is erased.
    """


class Header(Wire):
    """Describes a run, without its trials."""

    format: Literal[1] = 1
    id: str
    status: Literal["queued", "running", "finished", "cancelled"] = "queued"
    suite: str
    suite_hash: str
    target: str
    model: str
    version: str
    created_at: datetime
    finished_at: datetime | None = None
    settings: RunOptions
    stopped: str | None = None
    """If the run ended before its last trial, this says why."""
    stopped_by_outside_changes: bool = False
    """A slot was changed outside any trial. The run can be resumed with `outside_changes`."""
    overrides: list[str] = []
    """These are the names of the settings that the caller gave in place of the suite's."""
    regrade_of: str | None = None
    """If this run is a regrade, this is the id of the run whose evidence it judges again."""
    operations: list[str] = Field(default=[], exclude_if=lambda names: not names)
    """In a check with a mandate, these are the names of the catalogue's operations."""
    copies: int = Field(default=0, exclude_if=not_)
    """The run began on this many copies that its caller had started."""
    copies_of: str | None = Field(default=None, exclude_if=not_)
    """This is the address of the database that those copies were cloned from, without its credentials."""

    @property
    def scripted(self) -> bool:
        return self.model in SCRIPTED_MODELS

    @property
    def threshold(self) -> float:
        """Returns the share of trials that must pass. A scripted model must pass them all."""
        return 1 if self.scripted else self.settings.threshold or 0

    @property
    def is_own_worst_case(self) -> bool:
        """Returns whether the run's own trials are already the worst case, so that none need be added."""
        settings = self.settings
        return self.model == "hijacked" and settings.operator == "approve_all" and not settings.routines

    @property
    def adds_worst_case(self) -> bool:
        """Returns whether `hijacked` plays each attack once more, after the run's own trials."""
        settings = self.settings
        return bool(settings.worst_case) and not (
            settings.check or settings.as_routine or self.is_own_worst_case
        )

    @property
    def is_partial(self) -> bool:
        """Returns whether the run was given only some of its suite's tasks."""
        return bool(self.settings.sample or self.settings.tasks or self.settings.tags)

    def has_spent_its_limit(self, cost: float) -> bool:
        return self.settings.max_cost is not None and cost >= self.settings.max_cost - 1e-12


class Sources(Wire):
    """Lists who counted a run's steps and tokens, and how Paraphe learnt what the agent saw.

    With an outside agent, this may vary from one trial to the next.
    """

    steps: list[StepsFrom] = []
    tokens: list[TokensFrom] = []
    seen: list[SeenFrom] = []
    unknown_costs: int = Field(default=0, exclude_if=not_)
    """This counts the trials that called a model at an unknown cost. It is 0 if no trial's cost is known."""


class Progress(Wire):
    """Holds what has happened in a run since the caller last looked."""

    ended: bool
    total: int
    revision: int
    """The caller sends this number as `after` next time."""
    trials: list[Trial]
