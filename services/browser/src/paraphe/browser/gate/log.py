"""Records what the gate did, and which writes have no outcome yet."""

from collections.abc import Callable
from dataclasses import dataclass

from paraphe.browser.gate.proxy import Request
from paraphe.contracts.browser import GateEvent, GateEventType, Held, RequestKind
from paraphe.contracts.operations import Operation
from paraphe.service.secrets import Secrets


@dataclass(eq=False)
class GatedRequest:
    """Holds one request or socket message while it goes through the gate."""

    request: Request
    operations: list[Operation]
    charset: str
    held_id: str | None = None
    release_reason: str = "allowed"
    """This tells the log why a write needed no approval. It is unused for a write that was held."""
    pinned: Held | None = None
    """This describes the write, if a signed mandate let it go without being held."""
    write_id: str | None = None
    """This is the id under which an allowed write was announced."""
    status: int | None = None
    """This is the status that the application answered to a write."""
    resend_to: str | None = None
    """If the application answered a write with a 307 or a 308, the browser will send it again to this URL."""
    follows_redirection: bool = False

    @property
    def read_kind(self) -> RequestKind:
        """Returns the kind under which the request is logged when it is not a write."""
        return "navigation" if self.request.is_document else "subresource"


class EventLog:
    """Collects the gate's events, with their secrets masked, until the session takes them."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self.changed: Callable[[], None] = lambda: None
        self.events: list[GateEvent] = []
        """These are the events that the session has not taken yet."""
        self.unsettled: set[GatedRequest] = set()
        """These are the writes that have no outcome yet, and that an action must wait for."""

    def note(self, what: GateEventType, kind: RequestKind, method: str, url: str, message: str) -> GateEvent:
        """Adds an event and returns it, without calling `changed`."""
        event = GateEvent(type=what, kind=kind, method=method, url=self._secrets.scrub_url(url), message="")
        self.set_message(event, message)
        self.events.append(event)
        return event

    def set_message(self, event: GateEvent, message: str) -> None:
        """Sets an event's message, after its method and URL."""
        event.message = f"{event.method} {event.url}: {self._secrets.scrub(message)}".lstrip(" :")

    def note_request(
        self,
        what: GateEventType,
        gated: GatedRequest,
        message: str,
        kind: RequestKind = "write",
        status: int | None = None,
    ) -> GateEvent:
        """Adds an event about a request, calls `changed`, and returns the event."""
        event = self.note(what, kind, gated.request.method, gated.request.url, message)
        event.status, event.held_id, event.operations = status, gated.held_id, self._names(gated)
        event.pinned, event.follows_redirection = gated.pinned, gated.follows_redirection
        event.write_id = gated.write_id
        self.changed()
        return event

    def note_stale(self, gated: GatedRequest) -> None:
        """Adds the event of a write that the witness stopped."""
        self.note_request("stale", gated, "its record has changed since the page was loaded; nothing was sent")

    def note_reads(self, gated: GatedRequest) -> None:
        """Adds a `read` event for each operation of a request, unless the same event still waits to be taken."""
        request = gated.request
        url = request.url.partition("?")[0]
        for operation in gated.operations:
            names = [self._secrets.scrub(operation.name)] if operation.name else []
            this = request.method, self._secrets.scrub_url(url), names
            if not any(e.type == "read" and (e.method, e.url, e.operations) == this for e in self.events):
                message = " ".join([*names, "passed as a read"])
                self.note("read", gated.read_kind, request.method, url, message).operations = names

    def withdraw(self, event: GateEvent) -> None:
        """Removes an event from the log. Does nothing if the session has already taken it."""
        self.events[:] = [each for each in self.events if each is not event]

    def settle(self, gated: GatedRequest) -> None:
        """Lets actions stop waiting for a write."""
        if gated in self.unsettled:
            self.unsettled.remove(gated)
            self.changed()

    def _names(self, gated: GatedRequest) -> list[str]:
        return [self._secrets.scrub(each.name) for each in gated.operations if each.name]
