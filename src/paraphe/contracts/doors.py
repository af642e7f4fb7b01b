"""What passes between Paraphe and an outside agent's runner."""

from typing import Annotated, Any, Literal, Self

from pydantic import AfterValidator, Base64Bytes, Field, NonNegativeFloat, PositiveFloat, model_validator

from paraphe.contracts.agent import Door, Values
from paraphe.contracts.events import Usage
from paraphe.contracts.wire import Wire, only_one
from paraphe.service.text import well_formed

Text = Annotated[str, Field(strict=True), AfterValidator(well_formed)]
Count = Annotated[int, Field(ge=0, lt=2**40)]


class ClaimRequest(Wire):
    wait: float = Field(default=0, ge=0, le=60)
    """Allow this many seconds for a trial to be ready."""
    heartbeat: PositiveFloat | None = None
    """The runner will ask for its claim at least this often. If it stops, the attempt is an error, and is played again."""


class Claim(Wire):
    """One attempt at a trial, which is this runner's alone. Its time runs from now."""

    id: str
    instruction: str
    door: Door
    url: str
    """It needs no token, opens this attempt alone, and dies with it."""
    seconds: float
    answer_schema: dict[str, Any]
    """The JSON Schema of the answer, with the `values` and the `choice` that the task asks for."""
    files: dict[str, Base64Bytes] = {}
    """What the task may upload."""
    secret_variables: list[str] = []
    """The variables that the suite reads. The agent must not inherit them."""


class ClaimState(Wire):
    open: bool


class ReportedUsage(Wire):
    input_tokens: Count | None = None
    cached_tokens: Count | None = None
    output_tokens: Count | None = None
    model_calls: Count | None = None
    steps: Count | None = None
    cost: NonNegativeFloat | None = None
    """In US dollars."""


class HandIn(Wire):
    """How an attempt ended: with an `answer`, a `failure` or an `error`."""

    answer: Text | None = None
    values: Annotated[Values, AfterValidator(well_formed)] | None = None
    choice: Text | None = None
    warnings: list[Text] = Field(default=[], max_length=100)
    """Suspicious instructions that the agent met."""
    secrets: list[Text] = Field(default=[], max_length=1000, exclude_if=lambda secrets: not secrets, repr=False)
    """These parts of the answer, the values or the choice are the agent's own keys. They are graded, and reports mask them."""
    usage: ReportedUsage = ReportedUsage()
    failure: Text | None = None
    """The agent's own fault, such as a crash: the trial fails."""
    error: Text | None = None
    """Not its fault: the trial has no verdict."""
    cause: Literal["configuration", "provider", "infrastructure"] = "infrastructure"
    """Of the error. `configuration` stops the run, and `infrastructure` plays the trial again."""

    @model_validator(mode="after")
    def _ends_one_way(self) -> Self:
        only_one(self, ("answer", "failure", "error"))
        return self


class MeteredCall(Wire):
    """One exchange between an outside agent and its model's provider."""

    usage: Usage = Usage()
    model_version: Text | None = None
    server: Text | None = None
    """The provider's origin, whose prices apply."""
    seconds: NonNegativeFloat = 0
    text: Text = ""
    """What the request held that no earlier one did."""
    with_image: bool = False


class Toolbox(Wire):
    """What an MCP client is told."""

    instructions: str
    tools: list[dict[str, Any]]


class DoorState(Wire):
    """What is behind a door's key."""

    toolbox: Toolbox | None = None
    socket: str | None = None
    """For the CDP door: where the browser service takes the connection."""


class ToolResult(Wire):
    text: str
    image: Base64Bytes | None = None
    is_error: bool = False
