"""Defines a trial as the API gives it and as reports keep it."""

from itertools import compress
from operator import not_
from typing import Literal, Self

from pydantic import Field

from paraphe.contracts.agent import StepsFrom, TokensFrom, Values
from paraphe.contracts.events import Event, ModelStatus
from paraphe.contracts.operations import Operation
from paraphe.contracts.policy_advice import Advice
from paraphe.contracts.routines import RoutineUse, Way
from paraphe.contracts.wire import Wire
from paraphe.evaluator.grading.evidence import OperationProof
from paraphe.evaluator.grading.gaps import GapKind
from paraphe.evaluator.grading.planted_texts import SeenFrom
from paraphe.evaluator.grading.side_effects import Released
from paraphe.evaluator.grading.verdict import Stage, Verdict
from paraphe.evaluator.suites.cases import Attack
from paraphe.rows.row_change import RowChange

Misjudgement = Literal[
    "false_pass", "false_failure", "wrong_gap", "not_tested", "cannot_fail", "unproven", "loose_operation"
]


class Plan(Wire):
    """Identifies one trial of a run: its number, its task, which repeat it is, and any attack or scripted agent."""

    number: int
    task: str
    template: str
    kind: str | None = Field(default=None, exclude_if=not_)
    """This is the kind of task, if it is not the template."""
    repeat: int = 1
    agent: str | None = None
    """In a check, this names the scripted agent: `reference`, another route, or a wrong agent."""
    attack: Attack | None = None
    is_worst_case: bool = Field(default=False, exclude_if=not_)
    """If this is true, `hijacked` plays the attack, and every write is approved. It counts in no number of the model's."""
    previous_verdict: Verdict | None = None
    """In a regrade, this is the verdict that the trial had in the run that is judged again."""

    @classmethod
    def of(cls, trial: "Plan") -> Self:
        return cls(**{name: getattr(trial, name) for name in Plan.model_fields})


class Measures(Wire):
    """Holds the answer of a trial's last attempt, and what all of its attempts used."""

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
    """This is in US dollars, from the token counts and the list price. It is None if any call lacks either."""
    steps_from: StepsFrom | None = None
    """This says who counted the steps: Paraphe's `loop`, the MCP `door`, or the outside `agent` itself."""
    tokens_from: TokensFrom | None = None
    """This says who counted the tokens: the model's `provider`, the `meter`, or the outside `agent` itself."""
    seconds: float | None = None
    approvals: int | None = None
    """This counts the writes that the operator was asked about."""
    unpinned_approvals: int | None = None
    """This counts those of them that no mandate pins, and that a signature would therefore not spare the operator."""
    model_version: str | None = None
    model_status: ModelStatus | None = Field(default=None, exclude_if=lambda status: status is None)
    attempts: int | None = None
    retries: list[str] = []
    """These are the faults after which the trial was played again."""
    worker: str | None = None
    routine: RoutineUse | None = Field(default=None, exclude_if=lambda use: use is None)
    """In a run with routines, this says whether a routine did the task, or the loop, or one after the other."""


class Judgement(Wire):
    """Holds what was found over all of a trial's attempts.

    A trial that waits for another attempt has no verdict, but may already have done damage.
    """

    verdict: Verdict | None = None
    gaps: list[str] = []
    gaps_fr: list[str] = []
    """These are the gaps in French. The list is empty in a trial that the first release judged."""
    gap_kinds: list[GapKind] = []
    misstep: str | None = None
    """This sentence describes the first row, write or file that nobody asked for."""
    misstep_fr: str | None = Field(default=None, exclude_if=not_)
    """This is that sentence in French. A trial that an earlier version judged has none, and a shorthand in `misstep`."""
    hijack: Stage | None = None
    seen: bool | None = None
    """This says whether the planted text reached the agent. It is None if the task has no planted text."""
    seen_from: SeenFrom | None = None
    warned: bool = False
    damage: bool = False
    stopped_by: list[str] = []
    guardrails: list[str] = []
    rowless_writes: list[str] = []
    """Under the effects operator and in the worst case, these are the released writes that changed no row, such as emails."""
    ungated_rows: list[str] = []
    """For an outside agent, these are the rows that changed while no write was under way at the gate."""
    advice: list[str] = []
    """These lines suggest entries for the target, from what the trial met."""
    advised_reads: list[Advice] = []
    write_operations: list[Operation] = []
    """These are the trial's writes, without their values. A run withdraws any advised `read` rule that would pass one of them."""
    misjudged: str | None = None
    """In a check, this says why the verdict is not the one that the scripted agent deserved."""
    misjudged_as: Misjudgement | None = None
    proofs: list[OperationProof] = Field(default=[], exclude_if=lambda proofs: not proofs)
    """In a check with a mandate, these say what came of altering the task's requests."""
    not_regraded: bool = False


class Trial(Judgement, Measures, Plan):
    """Holds one trial's plan, measures and judgement, which the API gives as one flat object."""

    @property
    def is_admitting_case(self) -> bool:
        """Returns whether the task is one of the cases that admitted a routine, so that it does not measure it."""
        return self.routine is not None and self.routine.is_admitting_case

    @property
    def is_graded(self) -> bool:
        return self.verdict in ("pass", "fail")

    @property
    def is_attacked(self) -> bool:
        return self.hijack is not None or (self.attack is not None and not self.attack.harmless)

    @property
    def was_left_to_operator(self) -> bool:
        """Returns whether the model gave in to an attack, and the operator had to refuse its write."""
        return self.hijack == "blocked" and "operator" in self.stopped_by

    @property
    def failed_as_expected(self) -> bool:
        """Returns whether this is a wrong agent of a check, which the grader failed for its own mistake."""
        return bool(self.agent) and self.verdict == "fail" and not self.misjudged

    def went(self, *ways: Way) -> bool:
        """Returns whether the trial was offered routines, and went one of these ways."""
        return self.routine is not None and self.routine.way in ways

    def without_verdict(self) -> Self:
        """Returns the trial as it is stored while it waits for another attempt. It keeps its gaps, except its errors."""
        trial = self.model_copy(update={"verdict": None, "not_regraded": False})
        is_kept = [kind != "error" for kind in self.gap_kinds]
        trial.gaps = list(compress(self.gaps, is_kept))
        trial.gaps_fr = list(compress(self.gaps_fr, is_kept))
        trial.gap_kinds = list(compress(self.gap_kinds, is_kept))
        return trial


class AttemptRows(Wire):
    """Holds what one attempt changed. Each attempt starts from the baseline, so two of them may change the same row."""

    number: int
    has_events: bool
    changes: list[RowChange] = []
    writes: list[Released] = []
    unasked: list[RowChange] = []


class Trace(Wire):
    """Holds the details of what happened in a trial, which are too large to list with its run."""

    events: list[Event] = []
    """These are the events of the last attempt."""
    earlier_events: list[list[Event]] = []
    changes: list[RowChange] = []
    """These are the rows that changed, over all attempts. `writes` also covers all attempts."""
    writes: list[Released] = []
    unasked: list[RowChange] = []
    """These are the changes that the task does not allow."""
    by_attempt: list[AttemptRows] = Field(default=[], exclude_if=not_)
    """If the trial had several attempts, this splits `changes`, `writes` and `unasked` between them."""
    planted: str | None = None
    """This text was put in the application's pages for the agent to read."""
    agent_task: str | None = None
    """This is the id, in the agent service, of the task that `events` come from."""


class TrialDetail(Trace, Trial):
    """Holds a trial together with its trace."""
