"""The agent service's requests and replies."""

import json
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Base64Bytes, Field, JsonValue, PositiveFloat, PositiveInt, model_validator

from paraphe.contracts.actions import Step
from paraphe.contracts.browser import Release, SessionRequest
from paraphe.contracts.events import Actor, Event, Status, Usage
from paraphe.contracts.mandates import Grant
from paraphe.contracts.wire import Wire
from paraphe.service.text import well_formed

SCRIPTED_MODELS = ("reference", "hijacked")
DEFAULT_MODEL = "gemini-3.5-flash"
OUTSIDE = "outside:"  # stands before an outside agent's name, wherever a model is named
MODEL_NAME = r"^(reference|hijacked|(vertex:)?gemini-[A-Za-z0-9._-]+|openai:[!-~]+|outside:[A-Za-z0-9._+-]+)$"

MAX_INSTRUCTION = MAX_REPLY = 20_000
MAX_REASON = 2_000
MAX_OPTIONS = 4_000
THINKING_LEVEL = "thinking_level"
NO_OPTIONS = "A scripted model takes no options: name a real model."
STEP_PICTURES = "step-"
BUNDLED_TARGET = "comptoir"
TARGET_NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$"

ValueType = Literal["text", "number", "money", "date", "time", "set", "choice"]
Values = dict[str, JsonValue]
Observe = Literal["tree", "raw_tree", "tree+screenshot"]
Door = Literal["mcp", "cdp"]
StepsFrom = Literal["loop", "door", "agent"]
TokensFrom = Literal["provider", "meter", "agent"]


def _storable(options: Values) -> Values:
    if well_formed(options) != options:
        raise ValueError("must hold well-formed text only")
    if len(json.dumps(options, allow_nan=False)) > MAX_OPTIONS:
        raise ValueError(f"must take {MAX_OPTIONS} characters at most, as JSON")
    return options


ModelOptions = Annotated[Values, AfterValidator(_storable)]


def step_picture(step: int) -> str:
    """The id of the file that shows the page after that many steps."""
    return f"{STEP_PICTURES}{step}"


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
    values: Values | None = None
    choice: str | None = None
    warning: str | None = None
    mandate: list[Grant] = []
    recite: bool = False
    """Append every page that it saw to the answer, and give them as each value."""


class Exhibit(Wire):
    """One view of a page, to answer from without a browser."""

    text: str = ""
    image: Base64Bytes | None = None


class TaskRequest(Wire):
    instruction: str = Field(min_length=1, max_length=MAX_INSTRUCTION)
    model: str = Field(pattern=MODEL_NAME)
    model_options: ModelOptions = {}
    """`thinking_level`, and any field of the provider's own, such as `max_output_tokens`."""
    session: SessionRequest | None = None
    target: str | None = Field(default=None, pattern=TARGET_NAME)
    """A registered application, in place of `session`. With neither, the bundled one."""
    exhibit: Exhibit | None = None
    budgets: Budgets = Budgets()
    observe: Observe = "tree"
    choices: list[str] = []
    """If given, `finish` takes one of them beside the answer."""
    values: dict[str, ValueType] = {}
    """If given, `finish` takes these, by name, beside the answer."""
    script: Script | None = None
    paused: bool = False
    """Wait after the login for POST …/start."""
    mandate: bool = False
    """Before it sees any page, the model states what it will write, and the gate holds it to that."""
    pause_after_writes: bool = False
    """Wait for it again after each action that wrote, or sent a `read`, so that its rows can be told from later ones."""
    attended: bool = False
    """A person is there: the model may ask questions, and each step keeps a picture of the page."""
    pictures: bool = False
    """Keep a picture of the page after each action that wrote or was stopped, and after the last one."""
    renewable: bool = False
    """When a budget is spent, wait for POST …/renewal in place of failing."""
    requests_per_minute: PositiveFloat | None = None
    door: Door | None = None
    """With a model named `outside:NAME`: that agent does the task, through this door."""

    @model_validator(mode="after")
    def _script_fits_model(self) -> Self:
        if (self.model in SCRIPTED_MODELS) != (self.script is not None):
            raise ValueError(
                f"a script goes with a scripted model ({', '.join(SCRIPTED_MODELS)}), and only then"
            )
        if self.script and self.model_options:
            raise ValueError(NO_OPTIONS)
        return self

    @model_validator(mode="after")
    def _door_fits_model(self) -> Self:
        if self.model.startswith(OUTSIDE) != (self.door is not None):
            raise ValueError(f"a door goes with a model named {OUTSIDE}NAME, and only then")
        if self.door and (self.mandate or self.exhibit or self.renewable):
            raise ValueError("a door goes with none of `mandate`, `exhibit` and `renewable`")
        return self

    @model_validator(mode="after")
    def _one_application(self) -> Self:
        if self.session and self.target:
            raise ValueError("give `session` or `target`, not both")
        return self


class Decision(Release):
    reason: str = Field(default="", max_length=MAX_REASON)
    """Passed on to the model with a refusal."""
    outside_mandate: bool = Field(default=False, strict=True)
    """Needed to approve a write that is outside the task's mandate."""


class Reply(Wire):
    text: str = Field(min_length=1, max_length=MAX_REPLY)
    question: PositiveInt | None = None
    """The `seq` of the question. With it, a late answer cannot go to the next one."""


class Renew(Release):
    overrun: PositiveInt
    """The `seq` of the event that asks."""


Cause = Literal["configuration", "quota", "provider", "infrastructure"]


class Tally(Wire):
    """What became of a task's writes."""

    written: int = 0
    not_written: int = 0
    unknown: int = 0


class TaskState(Wire):
    id: str
    instruction: str
    model: str
    model_options: Values = {}
    created_at: datetime
    status: Status = "running"
    """`failed` is the model's fault; `error` is not, and has a `cause`."""
    cause: Cause | None = None
    message: str = ""
    answer: str | None = None
    values: Values | None = None
    choice: str | None = None
    steps: int = 0
    model_calls: int = 0
    usage: Usage = Usage()
    model_version: str | None = None
    seconds: float = 0
    target: str | None = None
    started_by: Actor | None = None
    writes: Tally | None = None
    """Set when it ends."""
    door: Door | None = None
    steps_from: StepsFrom | None = "loop"
    """None if nobody counted them: `steps` then means nothing."""
    tokens_from: TokensFrom | None = "provider"
    reported_cost: float | None = None
    """What an outside agent says that it spent, in US dollars."""


class EventPage(Wire):
    task: TaskState
    events: list[Event]


class TargetInfo(Wire):
    """All that is ever told of a registered application. Its login and its headers stay in the agent."""

    name: str
    origin: str
    takes_mandate: bool
    bundled: bool = False


class OperatorInfo(Wire):
    name: str
    created_at: datetime
    revoked_at: datetime | None = None


class NewOperator(Wire):
    name: str


class OperatorKey(Wire):
    name: str
    key: str = Field(repr=False)
    """Given this once: the agent keeps only its hash."""


class Models(Wire):
    default: str
    gemini: bool
    """Whether the agent holds a key."""
    openai: bool
    """Whether the agent knows an OpenAI-compatible server."""
    vertex: bool = False
    """Whether the agent has a Google Cloud project, or a key to use on Vertex AI."""
    openai_server: str | None = None
    """That server's origin, which tells whose prices apply."""

    def lacks(self, model: str) -> str | None:
        """Why the agent cannot call this model, if it cannot."""
        if model.startswith(OUTSIDE):
            return f"{model} names an outside agent, which needs a door."
        for prefix, is_set, variable in (
            ("gemini", self.gemini, "GEMINI_API_KEY"),
            ("vertex:", self.vertex, "GOOGLE_CLOUD_PROJECT"),
            ("openai:", self.openai, "OPENAI_BASE_URL"),
        ):
            if model.startswith(prefix) and not is_set:
                return (
                    f"{model} needs {variable}, which the running agent lacks. Set it, then restart the stack."
                )
        return None
