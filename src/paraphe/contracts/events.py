"""The events of a task's trace: one type for each thing that can happen."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import (
    Field,
    SerializationInfo,
    SerializerFunctionWrapHandler,
    TypeAdapter,
    field_validator,
    model_serializer,
    model_validator,
)

from paraphe.contracts.actions import Element, Step
from paraphe.contracts.browser import GateEvent, Held
from paraphe.contracts.mandates import Clause, Grant
from paraphe.contracts.wire import Wire
from paraphe.service.text import well_formed

Status = Literal["running", "finished", "failed", "error", "cancelled"]

# On the wire every event has these keys, whatever its type, and programs read them without checking.
_COMMON_KEYS: dict[str, Any] = {"calls": []} | dict.fromkeys(
    ("control", "outcome", "gate", "held", "usage", "seconds", "picture")
)


class Usage(Wire):
    """None means that nobody measured it."""

    input_tokens: int | None = None
    cached_tokens: int | None = None
    output_tokens: int | None = None

    def plus(self, other: "Usage") -> "Usage":
        totals = {}
        for name, mine in self:
            theirs = getattr(other, name)
            totals[name] = mine if theirs is None else (mine or 0) + theirs
        return Usage(**totals)


class Call(Wire):
    name: str
    args: dict[str, Any] = {}

    _storable = field_validator("name", "args", mode="before")(well_formed)


class Unplayed(Wire):
    """What a scripted model could not do."""

    step: Step | None = None
    number: int | None = None
    """The step's place in the script, from 1."""
    reason: str
    stuck: bool = False
    """The script stopped there."""


class Actor(Wire):
    """Who did something, and through what."""

    via: Literal["console", "terminal", "api"]
    operator: str | None = None
    """None for whoever holds the API token."""
    time_zone: str | None = None
    """Their browser's. An event's `at` is in UTC."""


class _Event(Wire):
    seq: int = 0
    at: datetime | None = None
    type: str
    message: str = ""

    @model_validator(mode="before")
    @classmethod
    def _without_padding(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        padding = _COMMON_KEYS.keys() - cls.model_fields.keys()
        return {key: value for key, value in data.items() if key not in padding}

    @model_serializer(mode="wrap")
    def _with_padding(self, dump: SerializerFunctionWrapHandler, info: SerializationInfo) -> Any:
        fields = dump(self) | {"type": self.type}
        return fields if info.exclude_defaults else fields | (_COMMON_KEYS | fields)


class _Awaited(_Event):
    """The task waits for its operator."""

    deadline: datetime | None = None


class _Answer(_Event):
    by: Actor | None = None
    """None if time ran out, and in what an earlier version stored."""


class Ready(_Event):
    """Logged in. The message is the start page's URL."""

    type: Literal["ready"] = "ready"


class Observed(_Event):
    """The message is the page, as the model got it."""

    type: Literal["observation"] = "observation"
    picture: str | None = None
    """The id of a file of the task."""
    source: Literal["served", "meter"] | None = None
    """For an outside agent: the text of what the gate served to its browser, or of what the meter saw it send."""
    with_image: bool = False
    """The meter saw an image go with it."""


class ModelCall(_Event):
    type: Literal["model_call"] = "model_call"
    calls: list[Call] = []
    usage: Usage = Usage()
    seconds: float = 0
    model_version: str | None = None
    server: str | None = None
    """The origin of an OpenAI-compatible server."""
    unplayed: list[Unplayed] = []


class Retry(_Event):
    """The model's provider failed, and will be asked again."""

    type: Literal["retry"] = "retry"
    adapted: bool = False
    """The server refused the request's form, so the rest of the task uses another. The message says which."""


class Acted(_Event):
    type: Literal["action"] = "action"
    calls: list[Call]
    control: Element | None = None
    outcome: Literal["done", "held", "blocked", "failed", "invalid"]
    seconds: float | None = None
    timed_out: bool = False


class AtGate(_Event):
    """An entry of the gate's log."""

    type: Literal["gate"] = "gate"
    outcome: str | None = None
    gate: GateEvent

    @classmethod
    def of(cls, entry: GateEvent) -> "AtGate":
        return cls(outcome=entry.type, message=entry.message, gate=entry)


class Approval(_Awaited):
    """A write waits for the operator."""

    type: Literal["approval"] = "approval"
    held: Held
    picture: str | None = None
    """The page before the action that led to it."""


class Decided(_Answer):
    """The message is the operator's reason."""

    type: Literal["decision"] = "decision"
    outcome: Literal["approved", "refused", "expired"]
    held: Held


class Undecided(_Event):
    """A write was still held when the task ended, so it was never sent."""

    type: Literal["undecided"] = "undecided"
    held: Held


class Mandated(_Awaited):
    """What the model says that it will write. The message tells it in words."""

    type: Literal["mandate"] = "mandate"
    grants: list[Grant] = []
    clauses: list[Clause] = []


class Signed(_Answer):
    type: Literal["signature"] = "signature"
    outcome: Literal["approved", "refused"]


class Paused(_Event):
    """A write, or a request that the policy calls a read, has been answered, and the task waits for POST …/start."""

    type: Literal["pause"] = "pause"


class Question(_Awaited):
    type: Literal["question"] = "question"


class Replied(_Answer):
    type: Literal["reply"] = "reply"


class Warned(_Event):
    type: Literal["warning"] = "warning"


class Noted(_Event):
    type: Literal["note"] = "note"


class BudgetSpent(_Event):
    type: Literal["budget"] = "budget"
    outcome: str
    """Which budget."""


class Overrun(_Awaited):
    """A budget is spent, and the operator may renew it."""

    type: Literal["overrun"] = "overrun"
    outcome: str
    """Which budget."""


class Renewal(_Answer):
    type: Literal["renewal"] = "renewal"
    outcome: Literal["approved", "refused"]


class Ended(_Event):
    type: Literal["end"] = "end"
    outcome: Status
    by: Actor | None = None
    """Who stopped it, if someone did."""


Event = Annotated[
    Ready
    | Observed
    | ModelCall
    | Retry
    | Acted
    | AtGate
    | Approval
    | Decided
    | Undecided
    | Mandated
    | Signed
    | Paused
    | Question
    | Replied
    | Warned
    | Noted
    | BudgetSpent
    | Overrun
    | Renewal
    | Ended,
    Field(discriminator="type"),
]
EVENT: TypeAdapter[Event] = TypeAdapter(Event)
Awaited = Approval | Mandated | Question | Overrun
Answer = Decided | Signed | Replied | Renewal


def gate_log(events: list[Event]) -> list[GateEvent]:
    return [event.gate for event in events if isinstance(event, AtGate)]


def exchanges(events: list[Event]) -> list[tuple[Awaited, Answer | None]]:
    """All that was put to the operator, each with its answer. A task asks one thing at a time."""
    pairs: list[tuple[Awaited, Answer | None]] = []
    for event in events:
        if isinstance(event, Awaited):
            pairs.append((event, None))
        elif isinstance(event, Answer):
            pairs[-1] = pairs[-1][0], event
    return pairs
