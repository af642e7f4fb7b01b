"""The browser service's requests and replies."""

import base64
import re
from typing import Annotated, Any, Literal, Self

from pydantic import Base64Bytes, Field, model_validator

from paraphe.contracts.actions import Element, Step
from paraphe.contracts.mandates import Catalogue, Coverage
from paraphe.contracts.operations import Fields as Fields
from paraphe.contracts.operations import Operation, OperationMatch
from paraphe.contracts.operations import values_of as values_of
from paraphe.contracts.wire import Origin, Url, Wire, origin_of
from paraphe.service.secrets import MASK

RequestKind = Literal["write", "navigation", "subresource"]
GateEventType = Literal[
    "held", "sent", "refused", "expired", "forbidden", "blocked", "allowed", "dropped",
    "unknown", "unreachable", "download", "read", "outside",
]  # fmt: skip
HeaderName = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]+$")]
HeaderValue = Annotated[str, Field(pattern=r"^[!-~]([ -~]*[!-~])?$")]


class _Action(Wire):
    # A base of its own, so that it stays a rule's first key: a suite's hash depends on the order.
    action: Literal["allow", "confirm", "forbid", "drop", "read"]


class Rule(OperationMatch, _Action):
    """When several rules match an operation, the strictest wins: forbid, drop, confirm, allow, read."""


class Policy(Wire):
    asset_origins: list[Origin] = []
    rules: list[Rule] = []
    secret_fields: list[str] = []
    """Field names to mask, beyond the usual names of passwords and CSRF tokens."""


class LoginStep(Step):
    totp: str | None = Field(default=None, repr=False)
    """With `type`, in place of `text`: the base32 secret of an authenticator app, whose current code is typed."""

    @model_validator(mode="before")
    @classmethod
    def _code_stands_for_text(cls, data: Any) -> Any:
        if not isinstance(data, dict) or not data.get("totp"):
            return data
        if not data.get("type") or data.get("text"):
            raise ValueError("`totp` goes with `type`, in place of `text`")
        secret = re.sub(r"[\s=-]", "", str(data["totp"])).upper()
        if not re.fullmatch(r"[A-Z2-7]{8,}", secret) or len(secret) % 8 in (1, 3, 6):
            raise ValueError("`totp` takes the base32 secret that is shown beside the QR code, not a code")
        return data | {"totp": secret, "text": ""}


class Login(Wire):
    url: str | None = None
    """Where the form is, if the start URL does not lead there."""
    steps: list[LoginStep] = Field(min_length=1)
    expect: str | None = None
    """Text that only a logged-in user sees. Without it, no password field may remain."""


class BasicAuth(Wire):
    username: str = Field(pattern=r"^[^:]+$")
    password: str = Field(repr=False)

    @property
    def token(self) -> str:
        return base64.b64encode(f"{self.username}:{self.password}".encode()).decode()


class SessionRequest(Wire):
    start_url: Url
    allowed_origins: list[Origin] = Field(min_length=1)
    policy: Policy = Policy()
    operations: Catalogue = {}
    """What a mandate can name."""
    headers: dict[HeaderName, HeaderValue] = Field(default={}, repr=False)
    basic_auth: BasicAuth | None = Field(default=None, repr=False)
    """Sent to the origin of `start_url` alone."""
    login: Login | None = Field(default=None, repr=False)
    storage_state: dict[str, Any] | None = Field(default=None, repr=False)
    files: dict[str, Base64Bytes] = Field(default={}, repr=False)
    """What `upload` may use, by name."""
    cdp: bool = False
    """Give the session a Chromium of its own, for an outside agent to drive."""

    @model_validator(mode="after")
    def _starts_inside(self) -> Self:
        if origin_of(self.start_url) not in self.allowed_origins:
            raise ValueError("start_url is outside allowed_origins")
        return self


class Observation(Wire):
    """Describes the current page twice: as text for a model, and as elements and facts for code."""

    url: str
    title: str
    tree: str
    """This is the text that a model reads. For a long page, it is only the part that is being shown."""
    elements: list[Element]
    """These are the controls of the part that is being shown, in the page's order."""
    error_status: int | None = None
    """This is the page's HTTP status, if it is 400 or more."""
    is_loading: bool = False
    """This is true if the browser stopped waiting while the page was still loading something."""
    has_more: bool = False
    """This is true if the tree is not the whole page, so that the `more` action has something else to show."""
    browser_dialog: str | None = None
    """This is the kind of browser dialog that waits for an answer: `alert`, `confirm`, `prompt` or `beforeunload`."""
    has_page_dialog: bool = False
    """This is true if the page shows a dialog of its own, which has its own buttons."""
    brief_messages: list[str] = []
    """These messages appeared and then disappeared since the last action began."""

    @property
    def asks_before_leaving(self) -> bool:
        return self.browser_dialog == "beforeunload"

    @property
    def password_field(self) -> Element | None:
        return next((each for each in self.elements if "password" in each.states), None)


class FieldChange(Wire):
    """`label`, `before` and `after` are the page's words. A page can lie, so the values come with them."""

    name: str
    """The request's field. It is empty for an entry that was not found in the request."""
    label: str
    before: str
    after: str
    raw_before: list[str] = []
    raw_after: list[str] = []
    """What the request holds: nothing, for a box that was unticked."""


class Held(Wire):
    """A write that waits at the gate, described from its own bytes."""

    id: str
    method: str
    """As on the wire. WEBSOCKET opens a socket, and MESSAGE is sent on one."""
    url: str
    fields: Fields
    operations: list[Operation] = []
    changes: list[FieldChange] = []
    heading: str | None = None
    """The page's headings above the control."""
    record: list[str] = []
    """What else names the record: the rows that are selected or hold the control, and a formless page's first fields."""
    description: str = ""
    control: str | None = None
    page: str | None = None
    unchanged: list[str] = []
    """Fields that still hold what the page's form came with."""
    masked: list[str] = []
    """Fields that are secret by their name or by the policy."""
    background: bool = False
    """A script sent it, not a form or a link."""
    repeat: bool = False
    """The same request was already sent in this session."""
    mandate: Coverage | None = None
    """How far the session's mandate covers it, if there is one."""

    @property
    def masks_more(self) -> bool:
        """A page can present any value as a password, so a mask outside `masked` may hide what matters."""
        texts = [self.url.partition("?")[0], *(operation.name or "" for operation in self.operations)]
        for fields in (self.fields, *(operation.fields for operation in self.operations)):
            texts += [
                text for name, value in fields.items() if name not in self.masked for text in values_of(value)
            ]
        return any(MASK in text for text in texts)


class Download(Wire):
    id: str
    name: str
    size: int


class GateEvent(Wire):
    type: GateEventType
    kind: RequestKind
    """A popup or a download counts as a navigation."""
    method: str
    url: str
    message: str
    download: Download | None = None
    seq: int = 0
    """Its place in the session's log, from 1."""
    status: int | None = None
    """What the application answered to a write. An `allowed` one may have no answer yet, and a message has none."""
    held_id: str | None = None
    """The held request whose fate this is."""
    operations: list[str] = []
    """The names of the operations that it carries, for those that have one."""
    pinned: Held | None = None
    """The write, if a signed mandate let it go without being held."""

    @property
    def stops_agent(self) -> bool:
        """Blame goes by kind: a foreign font is the page's doing, a write or a navigation the agent's."""
        return self.type in ("refused", "forbidden", "blocked", "outside") and self.kind != "subresource"

    @property
    def may_change_rows(self) -> bool:
        """It reached the application with no approval, and is not a plain GET."""
        return self.type in ("read", "allowed")

    @property
    def is_fault(self) -> bool:
        """The application or the operator did not answer, which is nobody's verdict."""
        return self.type in ("unknown", "unreachable", "expired") and self.kind != "subresource"


class ActionResult(Wire):
    outcome: Literal["done", "held", "blocked", "failed"]
    message: str
    observation: Observation
    events: list[GateEvent]
    held: Held | None = None
    timed_out: bool = False
    """The action failed because the page did not respond to it."""


class GateLog(Wire):
    events: list[GateEvent]
    held: list[Held]


class CdpNews(GateLog):
    """What an outside agent has done in its Chromium."""

    pages: list[str]
    """The text of what the gate has served since the last news."""
    busy: bool
    """A write or a download is under way."""


class SessionCreated(Wire):
    id: str
    url: str
    """The replica that holds the session: send its other requests there."""
    observation: Observation


class Release(Wire):
    allow: bool = Field(strict=True)
