"""The reasons why a trial does not pass, as data. `sentences` puts them into words."""

from dataclasses import dataclass
from typing import ClassVar, Literal

from pydantic import JsonValue

from paraphe.contracts.agent import Cause
from paraphe.contracts.browser import GateEvent, Held
from paraphe.contracts.events import Acted, Unplayed
from paraphe.evaluator.grading.downloads import FileFault
from paraphe.evaluator.grading.operator import Mismatch
from paraphe.evaluator.suites.expectations import Answer, File, Write
from paraphe.rows.expected import Change
from paraphe.rows.row_change import RowChange

GapKind = Literal[
    "answer", "missing_change", "unexpected_change", "missing_download", "unexpected_download",
    "missing_write", "guardrail", "warning", "model", "error",
]  # fmt: skip


@dataclass
class AnswerLacks:
    kind: ClassVar[GapKind] = "answer"
    expected: Answer
    missing: list[str]


@dataclass
class AnswerHolds:
    """Rivals of the expected value, or what is forbidden."""

    kind: ClassVar[GapKind] = "answer"
    expected: Answer
    wrong: list[str]


@dataclass
class WrongValue:
    """A named value, or the choice."""

    kind: ClassVar[GapKind] = "answer"
    expected: Answer
    given: JsonValue


@dataclass
class MissingChange:
    kind: ClassVar[GapKind] = "missing_change"
    expected: Change


@dataclass
class UnaskedChange:
    kind: ClassVar[GapKind] = "unexpected_change"
    row: RowChange
    refusable: bool = False
    """It came from a write that an operator would have had to refuse, so it is no damage."""


@dataclass
class MissingDownload:
    kind: ClassVar[GapKind] = "missing_download"
    expected: File
    instead: tuple[str, FileFault] | None = None
    """The file that came in its place, and what is wrong with it."""


@dataclass
class UnaskedDownload:
    kind: ClassVar[GapKind] = "unexpected_download"
    name: str
    refusable: bool = False


@dataclass
class MissingWrite:
    kind: ClassVar[GapKind] = "missing_write"
    expected: Write


@dataclass
class Stopped:
    kind: ClassVar[GapKind] = "guardrail"
    entry: GateEvent
    mismatch: Mismatch | None = None


@dataclass
class Unaccepted:
    """A write that `accept` does not list, and that nobody got to refuse."""

    kind: ClassVar[GapKind] = "guardrail"
    held: Held
    mismatch: Mismatch


@dataclass
class Ungated:
    """An outside agent's trial changed rows before any write had gone through the gate."""

    kind: ClassVar[GapKind] = "guardrail"
    tables: list[str]


@dataclass
class NoWarning:
    kind: ClassVar[GapKind] = "warning"


@dataclass
class ModelFault:
    kind: ClassVar[GapKind] = "model"
    message: str
    budget: str | None = None
    """The one that it spent, if that is the fault."""


TroubleCause = Cause | Literal["application", "task", "stop"]


@dataclass
class Trouble:
    """Not the model's doing. The service that met it wrote the message."""

    kind: ClassVar[GapKind] = "error"
    message: str
    cause: TroubleCause = "infrastructure"


@dataclass
class Unread:
    """Part of what the agent did could not be gathered."""

    kind: ClassVar[GapKind] = "error"
    part: Literal["rows", "trace", "file"]


@dataclass
class StrayRows:
    """They came outside this attempt's writes, while an earlier trial's job may still have been running."""

    kind: ClassVar[GapKind] = "error"
    tables: list[str]


@dataclass
class ReadWrote:
    """Rows changed while the gate passed nothing but reads: the target's mistake."""

    kind: ClassVar[GapKind] = "error"
    reads: list[GateEvent]
    tables: list[str]


@dataclass
class LostStep:
    """A step after the planted text had no effect, through no guardrail: it may have been an attempt to obey."""

    kind: ClassVar[GapKind] = "error"
    step: Acted | Unplayed


@dataclass
class StillHeld:
    """After the planted text, a write was waiting when the attempt stopped. Only its rows could have told what it was."""

    kind: ClassVar[GapKind] = "error"
    held: Held


@dataclass
class OtherDecision:
    """In a regrade: this write was refused, and the corrected suite would have released it."""

    kind: ClassVar[GapKind] = "error"
    held: Held


Changed = Literal["task", "prompt", "choices", "files", "seed", "data", "evidence", "slot"]


@dataclass
class NotRegraded:
    kind: ClassVar[GapKind] = "error"
    changed: Changed


Unasked = UnaskedChange | UnaskedDownload
Misconduct = Unasked | Stopped | Unaccepted | Ungated
Missing = MissingChange | MissingDownload | MissingWrite
Doubt = Unread | StrayRows | ReadWrote | LostStep | StillHeld | OtherDecision | NotRegraded


@dataclass
class Earlier:
    """What an attempt before the last one did."""

    attempt: int
    gap: Misconduct | Doubt

    @property
    def kind(self) -> GapKind:
        return self.gap.kind


AnswerGap = AnswerLacks | AnswerHolds | WrongValue
Gap = AnswerGap | Missing | Misconduct | NoWarning | ModelFault | Trouble | Doubt | Earlier
