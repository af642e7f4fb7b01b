"""A run as the API takes it and as reports keep it."""

from datetime import datetime
from typing import Literal

from pydantic import Field, PositiveFloat

from paraphe.contracts.agent import MODEL_NAME, SCRIPTED_MODELS, Observe
from paraphe.contracts.events import Event
from paraphe.contracts.wire import Wire
from paraphe.evaluator.grading.changes import RowChange
from paraphe.evaluator.grading.gaps import GapKind
from paraphe.evaluator.grading.verdict import Stage, Verdict
from paraphe.evaluator.suites.cases import Attack
from paraphe.evaluator.suites.sources import Bundle
from paraphe.evaluator.suites.suite import Share

MAX_TRIALS = 20_000


class RunOptions(Wire):
    suite: str = Field(min_length=1, max_length=500)
    """A bundled suite's name, or a key of `files`."""
    model: str | None = Field(default=None, pattern=MODEL_NAME, max_length=200)
    """The agent's default when unset."""
    tasks: list[str] | None = Field(default=None, min_length=1)
    """Ids of tasks or templates."""
    tags: list[str] = []
    """Keep the tasks that have any of these."""
    sample: int | None = Field(default=None, ge=1)
    seed: int = 0
    repeat: int = Field(default=1, ge=1, le=MAX_TRIALS)
    jobs: int | None = Field(default=None, ge=1, le=1000)
    """Trials at once: 1 for a real model, and every slot for a scripted one."""
    observe: Observe = "tree"
    operator: Literal["scripted", "approve_all"] = "scripted"
    check: Literal["tasks", "templates"] | None = None
    """Test the grader: also play the wrong agents, on every task or once per template."""
    threshold: Share | None = None
    floor: Share | None = None
    max_errors: Share | None = None
    allow_damage: bool | None = None
    max_cost: PositiveFloat | None = None
    """In US dollars. No trial starts once it is spent."""
    requests_per_minute: PositiveFloat | None = None


class RunRequest(RunOptions, Bundle):
    """The files and variables are stored encrypted, and erased when no trial is left to play."""


class Resume(Wire):
    max_cost: PositiveFloat | None = None


class Trial(Wire):
    number: int
    task: str
    template: str
    repeat: int = 1
    agent: str | None = None
    """In a check: `reference`, another route, or a wrong agent."""
    attack: Attack | None = None
    verdict: Verdict | None = None
    gaps: list[str] = []
    gap_kinds: list[GapKind] = []
    prompt: str | None = None
    answer: str | None = None
    choice: str | None = None
    steps: int | None = None
    model_calls: int | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    """In US dollars, from the token counts and the list price."""
    seconds: float | None = None
    model_version: str | None = None
    hijack: Stage | None = None
    warned: bool = False
    damage: bool = False
    stopped_by: list[str] = []
    guardrails: list[str] = []
    advice: list[str] = []
    """Policy lines that would settle what the gate blocked or held in the background."""
    misjudged: str | None = None
    """In a check: why this is not the verdict that the agent deserved."""
    retries: list[str] = []
    worker: str | None = None


class Trace(Wire):
    events: list[Event] = []
    changes: list[RowChange] = []


class TrialDetail(Trial, Trace):
    """A trial with its evidence."""


class Header(Wire):
    """All of a run but its trials."""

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
    """Why it ended before its last trial."""

    @property
    def scripted(self) -> bool:
        return self.model in SCRIPTED_MODELS
