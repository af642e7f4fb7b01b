"""Applies a session's policy: passes, blocks, or holds each request until someone decides."""

import asyncio
import hashlib
import ssl
from collections.abc import Callable
from dataclasses import dataclass, field

from paraphe.browser.gate import upstream
from paraphe.browser.gate.description import Trigger, describe
from paraphe.browser.gate.fields import Pairs, fields_of
from paraphe.browser.gate.policy import rule_on
from paraphe.browser.gate.proxy import Connection, Proxy, Request, TooLargeError
from paraphe.browser.secrets import Secrets
from paraphe.contracts.browser import GateEvent, GateEventType, Held, RequestKind, SessionRequest
from paraphe.service.errors import NotFoundError


@dataclass
class Hold:
    held: Held
    decision: asyncio.Future[bool] = field(default_factory=asyncio.Future)


class Gate:
    def __init__(
        self,
        session: SessionRequest,
        secrets: Secrets,
        tls: ssl.SSLContext,
        patience: float,
        write_timeout: float,
    ) -> None:
        self._session, self._secrets, self._patience = session, secrets, patience
        self.write_timeout = write_timeout
        self.changed: Callable[[], None] = lambda: None
        self._upstream = upstream.Upstream(tls)
        self._proxy = Proxy(self._handle)
        self._sent: set[bytes] = set()
        self.holds: dict[str, Hold] = {}
        self.events: list[GateEvent] = []
        self.trigger = Trigger()
        self.logging_in = False
        self.unsettled: dict[int, str | None] = {}
        """Writes that were held or sent, and whose fate has no event yet. Each has the id of its hold, if any."""

    async def start(self) -> str:
        return await self._proxy.start()

    async def stop(self) -> None:
        await self._proxy.stop()
        await self._upstream.close()

    def release(self, held_id: str, allow: bool) -> None:
        hold = self.holds.pop(held_id, None)
        if hold is None:
            raise NotFoundError(f"No request {held_id} is held: it was already answered, or it expired.")
        hold.decision.set_result(allow)

    def note(self, what: GateEventType, kind: RequestKind, method: str, url: str, message: str) -> GateEvent:
        url = self._secrets.scrub_url(url)
        event = GateEvent(
            type=what, kind=kind, method=method, url=url, message=f"{method} {url}: {message}".lstrip(" :")
        )
        self.events.append(event)
        return event

    async def _handle(self, request: Request, chromium: Connection) -> None:
        for cookie in request.header("cookie").split(";"):
            self._secrets.add_if_token(cookie.partition("=")[2])
        fields = fields_of(request)
        match rule_on(request, fields, self._session):
            case "pass":
                await self._forward(request, chromium)
            case "block":
                self._note("blocked", request, "blocked, its origin is not allowed", "subresource")
                await _turn_away(request, chromium)
            case "forbid":
                self._note("forbidden", request, "forbidden by the policy")
                await _turn_away(request, chromium)
            case "drop":
                self._note("dropped", request, "dropped by the policy", "subresource")
                await chromium.answer(204)
            case "confirm" if not self.logging_in:
                await self._hold(request, fields, chromium)
            case "confirm" | "allow":
                await self._forward(request, chromium, write="allowed")

    async def _hold(self, request: Request, fields: Pairs, chromium: Connection) -> None:
        fingerprint = hashlib.sha256(repr((request.method, request.url, fields)).encode()).digest()
        hold = Hold(describe(request, fields, self.trigger, self._secrets, repeat=fingerprint in self._sent))
        self.holds[hold.held.id] = hold
        self.unsettled[id(request)] = hold.held.id
        self._note("held", request, "held for the operator")
        await asyncio.wait([hold.decision], timeout=self._patience)
        self.holds.pop(hold.held.id, None)
        if hold.decision.done() and hold.decision.result():
            self._sent.add(fingerprint)
            return await self._forward(request, chromium, write="sent")
        if hold.decision.done():
            self._note("refused", request, "refused by the operator; nothing was sent")
        else:
            self._note("expired", request, f"no decision within {self._patience:g} s; nothing was sent")
        return await _turn_away(request, chromium)

    async def _forward(
        self, request: Request, chromium: Connection, write: GateEventType | None = None
    ) -> None:
        ours = request.origin in self._session.allowed_origins
        kind: RequestKind = "write" if write else "navigation" if request.is_document else "subresource"
        if write:
            self.unsettled.setdefault(id(request))
        answered = False
        try:
            async with self._upstream.send(
                request, self._session.headers if ours else {}, bool(write)
            ) as response:
                answered = True
                if response.status in (502, 503, 504):
                    outcome = "the write may or may not have been applied" if write else "it is unavailable"
                    message = f"the application answered {response.status}; {outcome}"
                    self._note("unknown" if write else "unreachable", request, message, kind, response.status)
                elif write:
                    how = "approved" if write == "sent" else "allowed"
                    message = f"{how} and sent; the application answered {response.status}"
                    self._note(write, request, message, status=response.status)
                await chromium.relay(request.method, response)
        except TooLargeError as error:
            self._note(
                "unreachable", request, str(error), "navigation" if request.is_document else "subresource"
            )
        except upstream.FAILURES as error:
            cause = str(error) or type(error).__name__
            if answered:
                if request.is_document:  # half a page must not be taken for the whole
                    self._note("unreachable", request, f"the answer was cut short ({cause})", "navigation")
                return
            if write and not isinstance(error, upstream.NEVER_SENT):
                self._note(
                    "unknown", request, f"sent, with no answer ({cause}); it may or may not have been applied"
                )
            else:
                self._note("unreachable", request, f"the application could not be reached ({cause})", kind)
            # A closed connection would make Chromium send the request again; an answer does not.
            await chromium.answer(502, "The application did not answer.")
        finally:
            self.unsettled.pop(id(request), None)

    def _note(
        self,
        what: GateEventType,
        request: Request,
        message: str,
        kind: RequestKind = "write",
        status: int | None = None,
    ) -> None:
        event = self.note(what, kind, request.method, request.url, message)
        event.status, event.held_id = status, self.unsettled.get(id(request))
        if what != "held":
            self.unsettled.pop(id(request), None)
        self.changed()


async def _turn_away(request: Request, chromium: Connection) -> None:
    """204 leaves a page and its fields as they were; a script must see a failure instead."""
    await (chromium.answer(204) if request.is_document else chromium.answer(403, "Stopped by Paraphe's gate."))
