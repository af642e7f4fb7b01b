"""Defines the agent service's requests and replies."""

import json
from datetime import datetime
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Base64Bytes, Field, JsonValue, PositiveFloat, PositiveInt, model_validator

from paraphe.contracts.actions import Step
from paraphe.contracts.browser import Release, SessionRequest
from paraphe.contracts.events import Actor, Event, Status, Usage
from paraphe.contracts.jobs import Jobs
from paraphe.contracts.mandates import Grant
from paraphe.contracts.routines import Routine, RoutineUse
from paraphe.contracts.wire import Wire
from paraphe.service.text import well_formed

SCRIPTED_MODELS = ("reference", "hijacked")
DEFAULT_MODEL = "gemini-3.5-flash"
OUTSIDE = "outside:"  # This prefix goes before an outside agent's name, wherever a model is named.
OPENAI_CHAT, OPENAI_RESPONSES = "openai:", "openai-responses:"
ON_OPENAI_SERVER = (OPENAI_CHAT, OPENAI_RESPONSES)
"""A model whose name starts with one of these runs on the server at OPENAI_BASE_URL."""
MODEL_NAME = r"^(reference|hijacked|(vertex:)?gemini-[A-Za-z0-9._-]+|openai(-responses)?:[!-~]+|outside:[A-Za-z0-9._+-]+)$"

MAX_INSTRUCTION = MAX_REPLY = 20_000
MAX_REASON = 2_000
MAX_OPTIONS = 4_000
THINKING_LEVEL = "thinking_level"
NO_OPTIONS = "A scripted model takes no options: name a real model."
STEP_PICTURES = "step-"
PAGE_PICTURES = "page-"
BUNDLED_TARGET = "comptoir"
TARGET_NAME = r"^[A-Za-z0-9][A-Za-z0-9_-]{0,59}$"

ValueType = Literal["text", "number", "money", "date", "time", "set", "choice"]
Values = dict[str, JsonValue]
Observe = Literal["tree", "raw_tree", "tree+screenshot"]
Door = Literal["mcp", "cdp"]
StepsFrom = Literal["loop", "door", "agent"]
TokensFrom = Literal["provider", "meter", "agent"]


def _storable(options: Values) -> Values:
    """Returns a model's options unchanged. Raises ValueError if they are too long or hold malformed text."""
    if well_formed(options) != options:
        raise ValueError("must hold well-formed text only")
    if len(json.dumps(options, allow_nan=False)) > MAX_OPTIONS:
        raise ValueError(f"must take {MAX_OPTIONS} characters at most, as JSON")
    return options


ModelOptions = Annotated[Values, AfterValidator(_storable)]


def step_picture(step: int) -> str:
    """Returns the id of the file that shows the page after that many steps."""
    return f"{STEP_PICTURES}{step}"


class Budgets(Wire):
    """Sets how much a task may use before it is stopped."""

    steps: PositiveInt = 15
    tokens: PositiveInt = 500_000
    approvals: PositiveInt = 10
    seconds: PositiveFloat | None = None
    """This is the task's time limit, and defaults to PARAPHE_TASK_TIMEOUT.

    Time spent waiting for the operator or for the rate limit does not count.
    """


class Script(Wire):
    """Holds the steps that a scripted model plays, and the answer that it then gives."""

    steps: list[Step] = []
    sees: list[str] = []
    """The model gives `answer` only if each of these texts was in a page that it saw."""
    answer: str
    values: Values | None = None
    choice: str | None = None
    warning: str | None = None
    mandate: list[Grant] = []
    variables: dict[str, str] = {}
    """If the model is offered routines, it takes from these the values that its mandate does not give."""
    recite: bool = False
    """If this is true, the model appends every page that it saw to its answer, and gives those pages as each value."""


class Exhibit(Wire):
    """Holds one view of a page, from which the model answers without a browser."""

    text: str = ""
    image: Base64Bytes | None = None


class TaskRequest(Wire):
    """Describes a task to start."""

    instruction: str = Field(min_length=1, max_length=MAX_INSTRUCTION)
    model: str = Field(pattern=MODEL_NAME)
    model_options: ModelOptions = {}
    """These options go to the model.

    They are `thinking_level` and any field of the provider's own, such as `max_output_tokens`.
    """
    session: SessionRequest | None = None
    target: str | None = Field(default=None, pattern=TARGET_NAME)
    """This names a registered application, in place of `session`.

    With neither, the task runs on the bundled application.
    """
    exhibit: Exhibit | None = None
    budgets: Budgets = Budgets()
    observe: Observe = "tree"
    choices: list[str] = []
    """If there are choices, the model's `finish` tool takes one of them beside the answer."""
    values: dict[str, ValueType] = {}
    """If there are values, the model's `finish` tool takes each of them, by name, beside the answer."""
    script: Script | None = None
    paused: bool = False
    """If this is true, the task waits for POST …/start after it has logged in."""
    mandate: bool = False
    """If this is true, the model states what it will write before it sees any page, and the gate holds it to that."""
    routines: bool = False
    """If this is true, one model call, which sees no page, first picks a routine of the application, or none."""
    routine: Routine | None = Field(default=None, repr=False)
    """This routine is being admitted. It is played with the script's variables, and the loop never takes over."""
    database: str | None = Field(default=None, repr=False)
    """This database is the task's witness, in place of its target's. Its address is kept, encrypted, until the end."""
    jobs: Jobs = Jobs()
    """This says how long after its answer the application may still write. It is used only if `database` is set."""
    passive_witness: bool = False
    """If this is true, the witness only reports: it stops no write, and tells the model nothing."""
    pause_after_writes: bool = False
    """If this is true, the task waits for POST …/start after each action that wrote or sent a `read` request.

    The caller can then tell that action's rows from later ones.
    """
    attended: bool = False
    """This says that a person follows the task.

    The model may then ask questions, and each step keeps a picture of the page.
    """
    pictures: bool = False
    """If this is true, the task keeps a picture of the page after each action that wrote or was stopped, and
    after the last action.
    """
    renewable: bool = False
    """If this is true, a task that has spent a budget waits for POST …/renewal and does not fail at once."""
    requests_per_minute: PositiveFloat | None = None
    door: Door | None = None
    """This is the door through which an outside agent does the task. It goes with a model named `outside:NAME`."""
    enforce_token_budget: bool = Field(default=False, exclude_if=lambda is_enforced: not is_enforced)
    """If this is true, `budgets.tokens` holds for an outside agent too, on the calls that its runner reports."""

    @model_validator(mode="after")
    def _script_fits_model(self) -> Self:
        if (self.model in SCRIPTED_MODELS) != (self.script is not None):
            raise ValueError(
                f"a script goes with a scripted model ({', '.join(SCRIPTED_MODELS)}), and only then"
            )
        if self.routine and not (self.script and self.session):
            raise ValueError("a `routine` goes with a `script` and a `session`")
        if self.script and self.model_options:
            raise ValueError(NO_OPTIONS)
        return self

    @model_validator(mode="after")
    def _door_fits_model(self) -> Self:
        if self.model.startswith(OUTSIDE) != (self.door is not None):
            raise ValueError(f"a door goes with a model named {OUTSIDE}NAME, and only then")
        if self.door and (self.mandate or self.exhibit or self.renewable):
            raise ValueError("a door goes with none of `mandate`, `exhibit` and `renewable`")
        if (self.door or self.exhibit) and (self.routines or self.routine):
            raise ValueError("routines go with neither a door nor an `exhibit`")
        return self

    @model_validator(mode="after")
    def _one_application(self) -> Self:
        if self.session and self.target:
            raise ValueError("give `session` or `target`, not both")
        return self


class Decision(Release):
    """Holds the operator's decision on a held write."""

    reason: str = Field(default="", max_length=MAX_REASON)
    """This reason is passed on to the model if the write is refused."""
    outside_mandate: bool = Field(default=False, strict=True)
    """This must be true to approve a write that is outside the task's mandate."""


class Reply(Wire):
    """Holds the operator's answer to a question of the model."""

    text: str = Field(min_length=1, max_length=MAX_REPLY)
    question: PositiveInt | None = None
    """This is the `seq` of the question. If it is given, a late answer cannot go to the next question."""


class Renew(Release):
    """Holds the operator's choice to renew a task's budgets or not."""

    overrun: PositiveInt
    """This is the `seq` of the `overrun` event that asks for the renewal."""


Cause = Literal["configuration", "quota", "provider", "infrastructure"]


class Tally(Wire):
    """Counts a task's writes by what became of them."""

    written: int = 0
    confirmed: int = 0
    """This many of the written ones were seen in the application's database."""
    not_written: int = 0
    unknown: int = 0


class TaskState(Wire):
    """Holds a task's status, its answer and what it has used so far."""

    id: str
    instruction: str
    model: str
    model_options: Values = {}
    created_at: datetime
    status: Status = "running"
    """A task that is `failed` ended by the model's fault. One in `error` did not, and has a `cause`."""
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
    """This count of the task's writes is set when the task ends."""
    door: Door | None = None
    steps_from: StepsFrom | None = "loop"
    """This says who counted the steps. It is None if nobody did, and `steps` then means nothing."""
    tokens_from: TokensFrom | None = "provider"
    reported_cost: float | None = None
    """This is what an outside agent says that it spent, in US dollars."""
    routine: RoutineUse | None = Field(default=None, exclude_if=lambda use: use is None)
    """If the task was offered routines, or is a row of a batch, this says which way it went."""
    batch: str | None = Field(default=None, exclude_if=lambda batch: batch is None)
    """If the task is a row of a batch, this is the batch's id."""
    answer_secrets: list[str] = Field(default=[], exclude_if=lambda secrets: not secrets, repr=False)
    """These parts of an outside agent's answer are its own keys. The answer is graded whole, and reports mask them."""


class EventPage(Wire):
    """Holds a task's state with some or all of its events."""

    task: TaskState
    events: list[Event]


class LiveApplication(SessionRequest):
    """Describes an application to work on: the browser's session, and the witness that only the agent reaches."""

    database: str | None = Field(default=None, repr=False)
    jobs: Jobs = Jobs()

    @property
    def session(self) -> SessionRequest:
        """Returns the part that may go to the browser."""
        return SessionRequest.model_construct(
            **{name: getattr(self, name) for name in SessionRequest.model_fields}
        )


class TargetInfo(Wire):
    """Holds all that the agent ever reveals of a registered application.

    Its login, its headers and its database's address stay in the agent.
    """

    name: str
    origin: str
    takes_mandate: bool
    bundled: bool = False
    has_witness: bool = False
    warnings: list[str] = []
    """These were found when its witness was tried."""


class OperatorInfo(Wire):
    name: str
    created_at: datetime
    revoked_at: datetime | None = None


class NewOperator(Wire):
    name: str


class OperatorKey(Wire):
    name: str
    key: str = Field(repr=False)
    """This key is shown only once, since the agent stores only its hash."""


class Models(Wire):
    """Says which model providers the agent can reach, and which model is its default."""

    default: str
    gemini: bool
    """This is true if the agent has a Gemini key."""
    openai: bool
    """This is true if the agent knows an OpenAI-compatible server."""
    vertex: bool = False
    """This is true if the agent has a Google Cloud project, or a key to use on Vertex AI."""
    openai_server: str | None = None
    """This is the origin of the OpenAI-compatible server, which tells whose prices apply."""

    def lacks(self, model: str) -> str | None:
        """Returns the reason why the agent cannot call a model, or None if it can."""
        if model.startswith(OUTSIDE):
            return f"{model} names an outside agent, which needs a door."
        for prefix, is_set, variable in (
            ("gemini", self.gemini, "GEMINI_API_KEY"),
            ("vertex:", self.vertex, "GOOGLE_CLOUD_PROJECT"),
            (ON_OPENAI_SERVER, self.openai, "OPENAI_BASE_URL"),
        ):
            if model.startswith(prefix) and not is_set:
                return (
                    f"{model} needs {variable}, which the running agent lacks. Set it, then restart the stack."
                )
        return None
