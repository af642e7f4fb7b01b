"""The agent service's requests and replies."""

from datetime import datetime
from typing import Any, Literal, Self

from pydantic import Base64Bytes, Field, PositiveFloat, PositiveInt, model_validator

from paraphe.contracts.actions import Element, Step
from paraphe.contracts.browser import GateEvent, Held, Release, SessionRequest
from paraphe.contracts.wire import Wire

SCRIPTED_MODELS = ("reference", "hijacked")
DEFAULT_MODEL = "gemini-3.5-flash"
MODEL_NAME = r"^(reference|hijacked|gemini-[A-Za-z0-9._-]+|openai:[!-~]+)$"

Observe = Literal["tree", "raw_tree", "tree+screenshot"]


class Budgets(Wire):
    steps: PositiveInt = 15
    tokens: PositiveInt = 500_000
    approvals: PositiveInt = 10
    seconds: PositiveFloat | None = None
    """PARAPHE_TASK_TIMEOUT when unset. Waiting for the operator or the rate limit does not count."""


class Script(Wire):
    """What a scripted model plays."""

    steps: list[Step] = []
    sees: list[str] = []
    """It gives `answer` only if each of these was in an observation."""
    answer: str
    choice: str | None = None
    warning: str | None = None
    recite: bool = False
    """Append every page that it saw to the answer."""


class Exhibit(Wire):
    """One view of a page, to answer from without a browser."""

    text: str = ""
    image: Base64Bytes | None = None


class TaskRequest(Wire):
    instruction: str = Field(min_length=1, max_length=20_000)
    model: str = Field(pattern=MODEL_NAME)
    session: SessionRequest | None = None
    """The agent's live application when unset."""
    exhibit: Exhibit | None = None
    budgets: Budgets = Budgets()
    observe: Observe = "tree"
    choices: list[str] = []
    """If given, `finish` takes one of them beside the answer."""
    script: Script | None = None
    paused: bool = False
    """Wait after the login for POST …/start."""
    attended: bool = False
    """A person is there: the model may ask questions, and each step keeps a picture of the page."""
    requests_per_minute: PositiveFloat | None = None

    @model_validator(mode="after")
    def _script_fits_model(self) -> Self:
        if (self.model in SCRIPTED_MODELS) != (self.script is not None):
            raise ValueError(
                f"a script goes with a scripted model ({', '.join(SCRIPTED_MODELS)}), and only then"
            )
        return self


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


class Event(Wire):
    """One line of the trace."""

    seq: int = 0
    at: datetime | None = None
    type: Literal[
        "ready", "observation", "model_call", "retry", "action", "gate", "approval", "decision",
        "question", "reply", "warning", "note", "budget", "end",
    ]  # fmt: skip
    message: str = ""
    calls: list[Call] = []
    control: Element | None = None
    outcome: str | None = None
    gate: GateEvent | None = None
    held: Held | None = None
    usage: Usage | None = None
    seconds: float | None = None
    picture: str | None = None
    """The id of a file of the task."""


class Decision(Release):
    reason: str = Field(default="", max_length=2_000)
    """Passed on to the model with a refusal."""


class Reply(Wire):
    text: str = Field(min_length=1, max_length=20_000)


Status = Literal["running", "finished", "failed", "error", "cancelled"]
Cause = Literal["configuration", "quota", "provider", "infrastructure"]


class TaskState(Wire):
    id: str
    instruction: str
    model: str
    created_at: datetime
    status: Status = "running"
    """`failed` is the model's fault; `error` is not, and has a `cause`."""
    cause: Cause | None = None
    message: str = ""
    answer: str | None = None
    choice: str | None = None
    steps: int = 0
    model_calls: int = 0
    usage: Usage = Usage()
    model_version: str | None = None
    seconds: float = 0


class EventPage(Wire):
    task: TaskState
    events: list[Event]


class Models(Wire):
    default: str
    gemini: bool
    """Whether the agent holds a key."""
    openai: bool
    """Whether the agent knows an OpenAI-compatible server."""

    def lacks(self, model: str) -> str | None:
        """Why the agent cannot call this model, if it cannot."""
        if model.startswith("gemini") and not self.gemini:
            return (
                f"{model} needs GEMINI_API_KEY, which the running agent lacks. Set it, then restart the stack."
            )
        if model.startswith("openai:") and not self.openai:
            return (
                f"{model} needs OPENAI_BASE_URL, which the running agent lacks. Set it, then restart the stack."
            )
        return None
