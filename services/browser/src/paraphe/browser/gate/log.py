"""What the gate did, and which writes still have no fate."""

from collections.abc import Callable
from dataclasses import dataclass

from paraphe.browser.gate.proxy import Request
from paraphe.contracts.browser import GateEvent, GateEventType, Held, RequestKind
from paraphe.contracts.operations import Operation
from paraphe.service.secrets import Secrets


@dataclass(eq=False)
class Passage:
    """One request or socket message, on its way through the gate."""

    request: Request
    operations: list[Operation]
    charset: str
    held_id: str | None = None
    permit: str = "allowed"
    """Why it needed no approval, if it did not."""
    pinned: Held | None = None
    status: int | None = None
    """What the application answered."""

    @property
    def read_kind(self) -> RequestKind:
        """Its kind, if it is not a write."""
        return "navigation" if self.request.is_document else "subresource"


class Log:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self.changed: Callable[[], None] = lambda: None
        self.events: list[GateEvent] = []
        """Those that the session has not taken yet."""
        self.unsettled: set[Passage] = set()
        """The writes that an action must wait for."""

    def note(self, what: GateEventType, kind: RequestKind, method: str, url: str, message: str) -> GateEvent:
        event = GateEvent(type=what, kind=kind, method=method, url=self._secrets.scrub_url(url), message="")
        self.reword(event, message)
        self.events.append(event)
        return event

    def reword(self, event: GateEvent, message: str) -> None:
        event.message = f"{event.method} {event.url}: {self._secrets.scrub(message)}".lstrip(" :")

    def tell(
        self,
        what: GateEventType,
        passage: Passage,
        message: str,
        kind: RequestKind = "write",
        status: int | None = None,
    ) -> GateEvent:
        event = self.note(what, kind, passage.request.method, passage.request.url, message)
        event.status, event.held_id, event.operations = status, passage.held_id, self._names(passage)
        event.pinned = passage.pinned
        self.changed()
        return event

    def tell_reads(self, passage: Passage) -> None:
        """One event for each operation that is not already among those that wait to be taken."""
        request = passage.request
        url = request.url.partition("?")[0]
        for operation in passage.operations:
            names = [self._secrets.scrub(operation.name)] if operation.name else []
            this = request.method, self._secrets.scrub_url(url), names
            if not any(e.type == "read" and (e.method, e.url, e.operations) == this for e in self.events):
                message = " ".join([*names, "passed as a read"])
                self.note("read", passage.read_kind, request.method, url, message).operations = names

    def withdraw(self, event: GateEvent) -> None:
        """Unless the session has taken it."""
        self.events[:] = [each for each in self.events if each is not event]

    def settle(self, passage: Passage) -> None:
        if passage in self.unsettled:
            self.unsettled.remove(passage)
            self.changed()

    def _names(self, passage: Passage) -> list[str]:
        return [self._secrets.scrub(each.name) for each in passage.operations if each.name]
