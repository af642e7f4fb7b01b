"""Applies a session's policy: passes, blocks, or holds each request until someone decides."""

import asyncio
import hashlib
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal

from paraphe.browser.gate.decoding import decode
from paraphe.browser.gate.description import Trigger, describe
from paraphe.browser.gate.fields import fields_of
from paraphe.browser.gate.form_facts import FormFacts, facts_of
from paraphe.browser.gate.form_memory import Memory, values_by_name
from paraphe.browser.gate.forwarding import AnswerListener, RequestForwarder
from paraphe.browser.gate.log import EventLog, GatedRequest
from paraphe.browser.gate.mandate import CoverageResult, MandateKeeper
from paraphe.browser.gate.policy import rule_on
from paraphe.browser.gate.probing import Prober
from paraphe.browser.gate.proxy import Connection, Proxy, Request
from paraphe.browser.gate.session_tokens import SessionTokens
from paraphe.browser.gate.sockets import Socket
from paraphe.browser.gate.upstream import Egress, Upstream
from paraphe.browser.gate.wording import in_words
from paraphe.contracts.browser import GateEvent, Held, SessionRequest
from paraphe.contracts.mandates import Mandate
from paraphe.contracts.operations import Operation, values_of
from paraphe.contracts.probes import HeldForm, Probe, ProbeResult
from paraphe.service.errors import ConflictError, InputError, NotFoundError
from paraphe.service.secrets import Secrets, is_form_token

_TIME_TO_REPORT = 2
_WRITES_AT_ONCE = 6  # Chromium opens this many connections to one origin.
_REDIRECTIONS = range(300, 400)
# With these statuses the application changed nothing, so the mandate allows another try.
_TURNED_DOWN = (400, 409, 422)


@dataclass
class Hold:
    """Holds a write that waits for a decision, with its description."""

    gated: GatedRequest
    held: Held
    operations: list[Operation]
    """A mandate is checked against these operations."""
    facts: FormFacts
    trigger: Trigger
    redirected: "Hold | None" = None
    """If the application sent an earlier write on to this request's address, this is that write."""
    mandate_result: CoverageResult = field(default_factory=CoverageResult)
    decision: asyncio.Future[Literal["approved", "refused", "outside"]] = field(default_factory=asyncio.Future)


class Gate:
    """Decides on every request of one browser session, and logs what it did."""

    def __init__(
        self,
        session: SessionRequest,
        secrets: Secrets,
        egress: Egress,
        approval_timeout: float,
        write_timeout: float,
    ) -> None:
        self._session, self._secrets, self._approval_timeout = session, secrets, approval_timeout
        self._log = EventLog(secrets)
        self._upstream = Upstream(egress, session)
        self._forwarder = RequestForwarder(self._upstream, self._log, write_timeout, self._handle)
        self._proxy = Proxy(self._handle)
        self._tokens = SessionTokens(session.policy.secret_fields)
        self._prober = Prober(session, self._upstream, self._tokens, secrets, write_timeout)
        self._sent: set[bytes] = set()
        self._latest_sent: deque[Hold] = deque(maxlen=_WRITES_AT_ONCE)
        self._mandate: MandateKeeper | None = None
        self.write_timeout = write_timeout + _TIME_TO_REPORT
        """An action waits this many seconds for a write.

        It is a little more than the gate's own limit, so that the gate gives up first: only the gate knows
        which write had no answer.
        """
        self.note = self._log.note
        self.unsettled = self._log.unsettled
        self.holds: dict[str, Hold] = {}
        self.trigger = Trigger()
        self.memory = Memory()
        self.logging_in = False
        self.update_trigger: Callable[[], Awaitable[None]] | None = None
        """This hook brings `trigger` up to date. It runs before a write is described or remembered."""
        self.may_pass = asyncio.Event()
        """New requests wait while this event is cleared."""
        self.may_pass.set()

    @property
    def events(self) -> list[GateEvent]:
        """Returns the events that the session has not taken yet."""
        return self._log.events

    @events.setter
    def events(self, events: list[GateEvent]) -> None:
        self._log.events = events

    @property
    def changed(self) -> Callable[[], None]:
        """Returns the function that is called when a request is logged or a write is settled."""
        return self._log.changed

    @changed.setter
    def changed(self, listener: Callable[[], None]) -> None:
        self._log.changed = listener

    def listen_to_answers(self, listener: AnswerListener) -> None:
        self._forwarder.listener = listener

    async def start(self) -> str:
        """Starts the proxy, and returns its address."""
        return await self._proxy.start()

    async def stop(self) -> None:
        await self._proxy.stop()
        await self._upstream.close()

    def release(self, held_id: str, allow: bool) -> None:
        """Approves or refuses a held write."""
        hold = self._find(held_id)
        del self.holds[held_id]
        hold.decision.set_result("approved" if allow else "refused")

    def form_of(self, held_id: str) -> HeldForm:
        hold = self._find_for_probes(held_id)
        return self._prober.form_of(hold.gated, hold.trigger)

    async def probe(self, held_id: str, probe: Probe) -> ProbeResult:
        hold = self._find_for_probes(held_id)
        return await self._prober.run(hold.gated, hold.trigger, probe)

    def _find(self, held_id: str) -> Hold:
        if held_id not in self.holds:
            raise NotFoundError(f"No request {held_id} is held: it was already answered, or it expired.")
        return self.holds[held_id]

    def _find_for_probes(self, held_id: str) -> Hold:
        if not self._session.probes:
            raise ConflictError("This session was opened without `probes`.")
        return self._find(held_id)

    def bind(self, mandate: Mandate) -> None:
        """Sets the session's mandate. This can be done only once, so that no page can get the mandate widened."""
        if self._mandate:
            raise ConflictError("This session already has its mandate.")
        for fault in filter(None, (grant.find_error(self._session.operations) for grant in mandate.grants)):
            raise InputError(fault, "grants")
        self._mandate = MandateKeeper(mandate, self._session.operations)
        for hold in list(self.holds.values()):  # The start page may have sent writes by itself.
            self._check_against_mandate(hold)

    async def _handle(self, request: Request, chromium: Connection | Socket) -> None:
        """Carries out the policy's ruling on one request or socket message."""
        await self.may_pass.wait()
        for cookie in request.header("cookie").split(";"):
            self._secrets.add_if_token(cookie.partition("=")[2])
        # Scripts send UTF-8, whatever their page is written in.
        charset = self.trigger.view.codec if request.is_document else "utf-8"
        gated = GatedRequest(request, decode(request, charset), charset)
        ruling = rule_on(request, gated.operations, self._session)
        if request.is_document and not (self.trigger.is_entry or ruling in ("read", "allow")):
            self.memory.leave()
        match ruling:
            case "pass":
                await self._forwarder.read(gated, chromium)
            case "read":
                self._log.note_reads(gated)
                await self._forwarder.read(gated, chromium)
            case "block":
                self._log.note_request("blocked", gated, "blocked, its origin is not allowed", "subresource")
                await _reject(request, chromium)
            case "forbid":
                self._log.note_request("forbidden", gated, "forbidden by the policy")
                await _reject(request, chromium)
            case "drop":
                self._log.note_request("dropped", gated, "dropped by the policy", "subresource")
                if isinstance(chromium, Connection):
                    await chromium.answer(204)
            case "confirm" if not self.logging_in:
                await self._confirm(gated, chromium)
            case "confirm" | "allow":
                if self.update_trigger:
                    await self.update_trigger()
                    await self.may_pass.wait()  # Requests may have been paused meanwhile.
                may_poll = not request.is_document and not self._is_the_login(gated)
                await self._write(gated, chromium, is_allowed=True, may_poll=may_poll)

    async def _confirm(self, gated: GatedRequest, chromium: Connection | Socket) -> None:
        """Handles a write that needs approval. It is sent if the operator approves it or a signed mandate pins it."""
        request = gated.request
        if self.update_trigger:
            await self.update_trigger()
        fields = [(name, value) for name, value in fields_of(request) if not is_form_token(name)]
        fingerprint = hashlib.sha256(repr((request.method, request.url, fields)).encode()).digest()
        redirected = self._take_redirected(request)
        gated.follows_redirection = redirected is not None
        is_repeat = fingerprint in self._sent and redirected is None
        held = describe(gated, self.trigger, self._secrets, is_repeat)
        facts = redirected.facts if redirected else facts_of(gated, self.trigger, self._tokens)
        hold = Hold(gated, held, gated.operations, facts, self.trigger, redirected)
        self._check_against_mandate(hold)
        if hold.mandate_result.coverage == "pinned" and self._mandate and self._mandate.signed:
            gated.release_reason, gated.pinned = "pinned by the mandate", hold.held
            is_released = True
        else:
            is_released = await self._hold(hold)
        if is_released:
            self._sent.add(fingerprint)
            self._latest_sent.append(hold)
            await self._write(gated, chromium)
        if self._mandate and (not is_released or gated.status in _TURNED_DOWN):
            self._mandate.give_back(hold.mandate_result)
        if not is_released:
            self._log.settle(gated)
            await _reject(request, chromium)

    def _take_redirected(self, request: Request) -> Hold | None:
        """Returns the write that the application has just sent on to this request's address, if there is one."""
        for earlier in self._latest_sent:
            sent = earlier.gated.request
            if (earlier.gated.resend_to, sent.method, sent.body) == (request.url, request.method, request.body):
                earlier.gated.resend_to = None
                return earlier
        return None

    def _check_against_mandate(self, hold: Hold) -> None:
        """Counts a write against the mandate, if there is one.

        A write outside an unsigned mandate is refused at once.
        """
        if self._mandate is None:
            return
        if earlier := hold.redirected:
            # Many servers send a request on only to add a slash to its path, or to drop one.
            if _without_final_slash(earlier.gated.request) == _without_final_slash(hold.gated.request):
                hold.operations = earlier.operations
            hold.mandate_result = self._mandate.take_instead(
                earlier.mandate_result, hold.operations, hold.facts
            )
        else:
            hold.mandate_result = self._mandate.take(hold.operations, hold.facts)
        hold.held.mandate = hold.mandate_result.coverage
        hold.held.description = in_words(hold.held)
        if hold.mandate_result.coverage == "outside" and not self._mandate.signed:
            self.holds.pop(hold.held.id, None)
            hold.decision.set_result("outside")

    async def _hold(self, hold: Hold) -> bool:
        """Waits for the decision on a write, and returns whether it may be sent."""
        gated = hold.gated
        if not hold.decision.done():
            gated.held_id = hold.held.id
            self.holds[hold.held.id] = hold
            self.unsettled.add(gated)
            self._log.note_request("held", gated, "held for the operator")
            await asyncio.wait([hold.decision], timeout=self._approval_timeout)
            self.holds.pop(hold.held.id, None)
        match hold.decision.result() if hold.decision.done() else None:
            case "approved":
                return True
            case "refused":
                self._log.note_request("refused", gated, "refused by the operator; nothing was sent")
            case "outside":
                self._log.note_request("outside", gated, "outside the task's mandate; nothing was sent")
            case None:
                self._log.note_request(
                    "expired", gated, f"no decision within {self._approval_timeout:g} s; nothing was sent"
                )
        return False

    async def _write(
        self,
        gated: GatedRequest,
        chromium: Connection | Socket,
        is_allowed: bool = False,
        may_poll: bool = False,
    ) -> None:
        """Sends a write, and tells the memory of forms about it. `is_allowed` is true if it needed no approval."""
        sent = values_by_name(fields_of(gated.request, gated.charset))
        if self.logging_in:
            self._tokens.learn_from_login(sent, self.trigger)
        self.memory.note_write(self.trigger.view.without_submitter(sent), self.trigger.view.control, is_allowed)
        if gated.request.is_document:
            # A redirection after a write shows what was stored, and is no redraw.
            self.trigger.is_entry = False
        form = self.trigger.form
        await self._forwarder.write(gated, chromium, may_poll)
        if gated.request.is_document and gated.status not in _REDIRECTIONS:
            self.memory.come_back_to(form)

    def _is_the_login(self, gated: GatedRequest) -> bool:
        """Returns whether a request carries what a login step typed.

        This tells the login itself from a long poll, which a page may start before the login is over.
        """
        if not self.logging_in or self._session.login is None:
            return False
        typed = {step.text for step in self._session.login.steps if step.text}
        sent = [values_of(value) for operation in gated.operations for value in operation.fields.values()]
        return any(typed.intersection(values) for values in sent)


def _without_final_slash(request: Request) -> tuple[str, str, str]:
    return request.origin, request.target.partition("?")[0].rstrip("/"), request.query


async def _reject(request: Request, chromium: Connection | Socket) -> None:
    """Answers a request that the gate stopped.

    A navigation gets a 204, which leaves the page and its fields as they were. A script gets a 403, because it
    must see a failure.
    """
    if isinstance(chromium, Socket):
        return
    await (chromium.answer(204) if request.is_document else chromium.answer(403, "Stopped by Paraphe's gate."))
