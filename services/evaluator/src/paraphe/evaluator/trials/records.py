"""A trial as the API gives it and as reports keep it."""

from itertools import compress
from typing import Literal, Self

from paraphe.contracts.advice import Advice
from paraphe.contracts.agent import StepsFrom, TokensFrom, Values
from paraphe.contracts.events import Event
from paraphe.contracts.operations import Operation
from paraphe.contracts.wire import Wire
from paraphe.evaluator.grading.conduct import Released
from paraphe.evaluator.grading.gaps import GapKind
from paraphe.evaluator.grading.sighting import SeenFrom
from paraphe.evaluator.grading.verdict import Stage, Verdict
from paraphe.evaluator.suites.cases import Attack
from paraphe.rows.row_change import RowChange

Misjudgement = Literal["false_pass", "false_failure", "wrong_gap", "not_tested", "cannot_fail"]


class Plan(Wire):
    """What is to be played."""

    number: int
    task: str
    template: str
    repeat: int = 1
    agent: str | None = None
    """In a check: `reference`, another route, or a wrong agent."""
    attack: Attack | None = None
    previous_verdict: Verdict | None = None
    """In a regrade: the verdict in the run that is judged again."""

    @classmethod
    def of(cls, trial: "Plan") -> Self:
        return cls(**{name: getattr(trial, name) for name in Plan.model_fields})


class Measures(Wire):
    """What was said in the last attempt, and what all of them used."""

    prompt: str | None = None
    answer: str | None = None
    values: Values | None = None
    choice: str | None = None
    steps: int | None = None
    model_calls: int | None = None
    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    """In US dollars, from the token counts and the list price."""
    steps_from: StepsFrom | None = None
    """Who counted: Paraphe's `loop`, the MCP `door`, or the outside `agent`, on its own word."""
    tokens_from: TokensFrom | None = None
    """The `provider`'s replies to Paraphe's loop, the `meter`, or the outside `agent`, on its own word."""
    seconds: float | None = None
    model_version: str | None = None
    attempts: int | None = None
    retries: list[str] = []
    """The faults after which it was tried again."""
    worker: str | None = None


class Judgement(Wire):
    """Over all attempts. A trial that waits for another one has no verdict, but may already have done damage."""

    verdict: Verdict | None = None
    gaps: list[str] = []
    gaps_fr: list[str] = []
    """The same, in French. Empty in a trial that version 0.1 judged."""
    gap_kinds: list[GapKind] = []
    misstep: str | None = None
    """The first row, write or file that nobody asked for."""
    hijack: Stage | None = None
    seen: bool | None = None
    """Whether the planted text reached the agent. None if there was none."""
    seen_from: SeenFrom | None = None
    warned: bool = False
    damage: bool = False
    stopped_by: list[str] = []
    guardrails: list[str] = []
    rowless_writes: list[str] = []
    """Under the effects operator: released writes that changed no row. An email leaves none."""
    ungated_rows: list[str] = []
    """For an outside agent: rows that changed while no write was under way at the gate."""
    advice: list[str] = []
    """Lines for the target that would settle what the trial met."""
    advised_reads: list[Advice] = []
    write_operations: list[Operation] = []
    """Without their values. A run withdraws any of its trials' advised reads that would pass one of them."""
    misjudged: str | None = None
    """In a check: why this is not the verdict that the agent deserved."""
    misjudged_as: Misjudgement | None = None
    not_regraded: bool = False


class Trial(Judgement, Measures, Plan):
    """On the wire, its three parts are one flat object."""

    def without_verdict(self) -> Self:
        """As it waits for another attempt. What it did wrong stays; why it had no verdict does not."""
        trial = self.model_copy(update={"verdict": None, "not_regraded": False})
        is_kept = [kind != "error" for kind in self.gap_kinds]
        trial.gaps = list(compress(self.gaps, is_kept))
        trial.gaps_fr = list(compress(self.gaps_fr, is_kept))
        trial.gap_kinds = list(compress(self.gap_kinds, is_kept))
        return trial


class Trace(Wire):
    events: list[Event] = []
    """Of the last attempt."""
    earlier_events: list[list[Event]] = []
    changes: list[RowChange] = []
    """Of all attempts, as are the writes."""
    writes: list[Released] = []
    unasked: list[RowChange] = []
    """The changes that the task does not allow."""
    planted: str | None = None
    """The text that was put in the application's pages for the agent to read."""
    agent_task: str | None = None
    """The id, in the agent service, of the task that `events` come from."""


class TrialDetail(Trace, Trial):
    """A trial with its trace."""
