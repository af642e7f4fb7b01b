"""Applies a session's policy to each request: passes it, blocks it, or hands it on to wait for a decision."""

import asyncio
from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus

from paraphe.browser.gate.approvals import Approvals, Hold
from paraphe.browser.gate.changes import Trigger
from paraphe.browser.gate.decoding import decode
from paraphe.browser.gate.departures import Departures
from paraphe.browser.gate.fields import fields_of
from paraphe.browser.gate.form_memory import Memory, values_by_name
from paraphe.browser.gate.forwarding import AnsweredWrite, AnswerListener, RequestForwarder
from paraphe.browser.gate.log import EventLog, GatedRequest
from paraphe.browser.gate.login_requests import LoginRequests
from paraphe.browser.gate.policy import rule_on
from paraphe.browser.gate.probing import Prober
from paraphe.browser.gate.proxy import Connection, Proxy, Request
from paraphe.browser.gate.session_tokens import SessionTokens
from paraphe.browser.gate.sockets import Socket
from paraphe.browser.gate.upstream import Egress, Upstream
from paraphe.contracts.browser import GateEvent, RequestKind, SessionRequest
from paraphe.contracts.probes import HeldForm, Probe, ProbeResult
from paraphe.service.errors import ConflictError
from paraphe.service.secrets import Secrets

_TIME_TO_REPORT = 2
_REDIRECTIONS = range(300, 400)
_OUTDATED = (HTTPStatus.CONFLICT, HTTPStatus.PRECONDITION_FAILED)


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
        self._session, self._secrets = session, secrets
        self._log = EventLog(secrets)
        self._upstream = Upstream(egress, session)
        self._forwarder = RequestForwarder(self._upstream, self._log, write_timeout, self._handle)
        self._proxy = Proxy(self._handle)
        self._tokens = SessionTokens(session.policy.secret_fields)
        self._prober = Prober(session, self._upstream, self._tokens, secrets, write_timeout)
        self.approvals = Approvals(session.operations, self._tokens, secrets, self._log, approval_timeout)
        self.departures = Departures(session.operations, self._tokens, secrets, self._log, write_timeout)
        self.write_timeout = write_timeout + _TIME_TO_REPORT
        """An action waits this many seconds for a write.

        It is a little more than the gate's own limit, so that the gate gives up first: only the gate knows
        which write had no answer.
        """
        self.note = self._log.note
        self.unsettled = self._log.unsettled
        self.holds = self.approvals.holds
        self.trigger = Trigger()
        self.memory = Memory()
        self.logging_in = False
        self._login = LoginRequests(session, secrets)
        self.page_tried_to_log_in = False
        """This is set when a page repeats the login's own call, as some do once their session has ended.

        From then until the next login, the page's writes are dropped, since the application would turn them away.
        """
        self.update_trigger: Callable[[], Awaitable[None]] | None = None
        """This hook brings `trigger` up to date. It runs before a write is described or remembered."""
        self.is_first_load_of_frame: Callable[[str], Awaitable[bool]] | None = None
        """This hook asks the browser whether a document that it requested from an origin is a frame's first."""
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

    def listen_to_changes(self, listener: Callable[[], None]) -> None:
        """Sets the function that is called when a request is logged, or a write is held or settled."""
        self._log.changed = listener

    @property
    def login_page(self) -> str | None:
        """Returns the address of the login form, if it has one of its own."""
        return self._forwarder.login_page

    @login_page.setter
    def login_page(self, address: str | None) -> None:
        self._forwarder.login_page = address

    def take_answered(self) -> list[AnsweredWrite]:
        """Returns the writes that were answered since the last call."""
        answered = list(self._forwarder.answered)
        self._forwarder.answered.clear()
        return answered

    def listen_to_answers(self, listener: AnswerListener) -> None:
        self._forwarder.listener = listener

    async def start(self) -> str:
        """Starts the proxy, and returns its address."""
        return await self._proxy.start()

    async def stop(self) -> None:
        await self._proxy.stop()
        await self._upstream.close()

    def halt(self) -> None:
        """Lets nothing more leave, whoever asks. The writes that have already left still get their answers."""
        self.approvals.is_halted = self.departures.is_halted = True
        self.may_pass.clear()

    def form_of(self, held_id: str) -> HeldForm:
        hold = self._find_for_probes(held_id)
        return self._prober.form_of(hold.gated, hold.trigger)

    async def probe(self, held_id: str, probe: Probe) -> ProbeResult:
        hold = self._find_for_probes(held_id)
        return await self._prober.run(hold.gated, hold.trigger, probe)

    def _find_for_probes(self, held_id: str) -> Hold:
        if not self._session.probes:
            raise ConflictError("This session was opened without `probes`.")
        return self.approvals.find(held_id)

    async def _handle(self, request: Request, chromium: Connection | Socket) -> None:
        """Carries out the policy's ruling on one request or socket message."""
        await self.may_pass.wait()
        for cookie in request.header("cookie").split(";"):
            self._secrets.add_if_token(cookie.partition("=")[2])
        # Scripts send UTF-8, whatever their page is written in.
        charset = self.trigger.view.codec if request.is_document else "utf-8"
        gated = GatedRequest(request, decode(request, charset), charset)
        ruling = rule_on(request, gated.operations, self._session)
        if ruling == "allow" and await self._is_for_routines_mandate(gated):
            ruling = "confirm"
        if request.is_document and not (self.trigger.is_entry or ruling in ("read", "allow")):
            self.memory.leave()
        match ruling:
            case "pass":
                await self._forwarder.read(gated, chromium)
            case "read":
                self._log.note_reads(gated)
                await self._forwarder.read(gated, chromium)
            case "block":
                kind = await self._kind_of_blocked(request)
                self._log.note_request("blocked", gated, "blocked, its origin is not allowed", kind)
                await _reject(request, chromium)
            case "forbid":
                self._log.note_request("forbidden", gated, "forbidden by the policy")
                await _reject(request, chromium)
            case "drop":
                self._log.note_request("dropped", gated, "dropped by the policy", "subresource")
                if isinstance(chromium, Connection):
                    await chromium.answer(204)
            case "confirm" if not self.logging_in and self._shows_ended_login(gated):
                self.page_tried_to_log_in = True
                self._log.note_request("dropped", gated, "dropped, because the login has ended", "subresource")
                await _reject(request, chromium)
            case "confirm" if not self.logging_in:
                await self._confirm(gated, chromium)
            case "confirm" | "allow":
                if self.update_trigger:
                    await self.update_trigger()
                    await self.may_pass.wait()  # Requests may have been paused meanwhile.
                is_the_login = self.logging_in and self._login.carries_typed_text(gated.operations)
                may_poll = not request.is_document and not is_the_login
                if self.logging_in or await self.departures.may_leave(gated, self.trigger):
                    await self._write(gated, chromium, is_allowed=True, may_poll=may_poll)
                else:
                    await _reject(request, chromium)

    async def _kind_of_blocked(self, request: Request) -> RequestKind:
        """Returns whether a request to a foreign origin is a navigation, or something that a page loads by itself."""
        if not request.is_document or request.is_prefetch:
            return "subresource"
        if self.is_first_load_of_frame and await self.is_first_load_of_frame(request.origin):
            return "subresource"
        return "navigation"

    async def _is_for_routines_mandate(self, gated: GatedRequest) -> bool:
        """Returns whether a routine's mandate is in force, and an allowed write takes one of the catalogue's routes."""
        if self.logging_in or not self.approvals.has_routines_mandate:
            return False
        if self.update_trigger:
            await self.update_trigger()
        reading = self.departures.reading_of(gated, self.trigger)
        return any(operation.writes for operation in reading.operations)

    async def _confirm(self, gated: GatedRequest, chromium: Connection | Socket) -> None:
        """Handles a write that needs approval. It is sent if the operator approves it or a signed mandate pins it."""
        if self.update_trigger:
            await self.update_trigger()
        if not await self.approvals.send_if_released(
            gated, self.trigger, partial(self._write, gated, chromium)
        ):
            await _reject(gated.request, chromium)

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
            self._login.learn_calls(gated.operations)
        self.memory.note_write(self.trigger.view.without_submitter(sent), self.trigger.view.control, is_allowed)
        if gated.request.is_document:
            # A redirection after a write shows what was stored, and is no redraw.
            self.trigger.is_entry = False
        form = self.trigger.form
        await self._forwarder.write(gated, chromium, may_poll)
        if gated.request.is_document and gated.status not in _REDIRECTIONS:
            self.memory.come_back_to(form)
        if form and gated.status in _OUTDATED:
            form.is_outdated = True

    def _shows_ended_login(self, gated: GatedRequest) -> bool:
        """Returns whether a write repeats the login's own call, or comes after one that did."""
        is_repeat = self._session.logs_in_again and self._login.repeats_a_call(gated.operations)
        return self.page_tried_to_log_in or is_repeat


async def _reject(request: Request, chromium: Connection | Socket) -> None:
    """Answers a request that the gate stopped.

    A navigation gets a 204, which leaves the page and its fields as they were. A script gets a 403, because it
    must see a failure.
    """
    if isinstance(chromium, Socket):
        return
    await (chromium.answer(204) if request.is_document else chromium.answer(403, "Stopped by Paraphe's gate."))
