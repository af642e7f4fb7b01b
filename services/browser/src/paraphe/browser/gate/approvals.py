"""Holds each write that needs approval until it is decided, and counts it against the session's mandate."""

import asyncio
import hashlib
import time
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from typing import Literal

from paraphe.browser.gate.changes import Trigger
from paraphe.browser.gate.description import describe
from paraphe.browser.gate.fields import fields_of
from paraphe.browser.gate.form_facts import FormFacts, facts_of
from paraphe.browser.gate.log import EventLog, GatedRequest
from paraphe.browser.gate.mandate import CoverageResult, MandateKeeper
from paraphe.browser.gate.proxy import Request
from paraphe.browser.gate.reading import RequestReader
from paraphe.browser.gate.session_tokens import SessionTokens
from paraphe.browser.gate.wording import in_words
from paraphe.contracts.browser import Decider, GateRelease, Held
from paraphe.contracts.catalogue import Catalogue
from paraphe.contracts.mandates import Mandate
from paraphe.contracts.operations import Operation
from paraphe.contracts.readings import Reading, has_open_value
from paraphe.service.errors import ConflictError, InputError, NotFoundError
from paraphe.service.secrets import Secrets, is_form_token

_WRITES_AT_ONCE = 6  # Chromium opens this many connections to one origin.
# With these statuses the application changed nothing, so the mandate allows another try.
_TURNED_DOWN = (400, 409, 422)

_Decision = Literal["approved", "pinned", "refused", "outside", "stale"]
_REFUSALS: dict[Decider, _Decision] = {"operator": "refused", "mandate": "outside", "witness": "stale"}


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
    decision: asyncio.Future[_Decision] = field(default_factory=asyncio.Future)
    fingerprint: bytes = b""
    """Two requests with the same fingerprint are the same write."""
    since: float = field(default_factory=time.monotonic)
    """The wait for a decision is counted from this time."""


class Approvals:
    """Keeps one session's held writes, its mandate, and what it has already sent."""

    def __init__(
        self, catalogue: Catalogue, tokens: SessionTokens, secrets: Secrets, log: EventLog, timeout: float
    ) -> None:
        self._catalogue, self._tokens, self._secrets = catalogue, tokens, secrets
        self._log, self._timeout = log, timeout
        self._mandate: MandateKeeper | None = None
        self._sent: set[bytes] = set()
        self._latest_sent: deque[Hold] = deque(maxlen=_WRITES_AT_ONCE)
        self.holds: dict[str, Hold] = {}
        """These are the writes that wait for a decision, by their ids."""
        self.is_halted = False

    @property
    def has_routines_mandate(self) -> bool:
        return self._mandate is not None and self._mandate.is_of_routine

    def release(self, held_id: str, release: GateRelease) -> None:
        """Sends or stops a held write.

        It may go in the mandate's name if only its form's other fields are in doubt, since the caller can check those.
        """
        if self.is_halted:
            raise ConflictError("This session is halted, so it releases no write.")
        hold = self.find(held_id)
        is_covered = self._mandate and self._mandate.signed and hold.mandate_result.is_inside
        may_be_pinned = is_covered and not has_open_value(hold.mandate_result.doubts)
        if release.allow and release.by == "mandate" and not may_be_pinned:
            raise ConflictError("No signed mandate pins this write.")
        del self.holds[held_id]
        if release.allow:
            hold.decision.set_result("pinned" if release.by == "mandate" else "approved")
        else:
            hold.decision.set_result(_REFUSALS[release.by])

    def keep_holding(self) -> None:
        """Gives each held write its whole time again."""
        for hold in self.holds.values():
            hold.since = time.monotonic()

    def give_back(self, write_id: str) -> None:
        """Stops counting a sent write against the mandate, and as a repeat, because it was not made."""
        for hold in self._latest_sent:
            if hold.held.id == write_id:
                self._sent.discard(hold.fingerprint)
                if self._mandate:
                    self._mandate.give_back(hold.mandate_result)

    def reading_of(self, held_id: str) -> Reading:
        hold = self.find(held_id)
        reader = RequestReader(self._catalogue, hold.facts, self._secrets)
        return reader.read(hold.operations, hold.mandate_result)

    def find(self, held_id: str) -> Hold:
        if held_id not in self.holds:
            raise NotFoundError(f"No request {held_id} is held: it was already answered, or it expired.")
        return self.holds[held_id]

    def bind(self, mandate: Mandate) -> None:
        """Sets the session's mandate. Only one of a series can be replaced, so that no page can get one widened."""
        if self._mandate and not self._mandate.is_one_of_a_series:
            raise ConflictError("This session already has its mandate.")
        for fault in filter(None, (grant.find_error(self._catalogue) for grant in mandate.grants)):
            raise InputError(fault, "grants")
        self._mandate = MandateKeeper(mandate, self._catalogue)
        for earlier in self._latest_sent:  # What these used up was the earlier mandate's.
            earlier.mandate_result.uses = []
        for hold in list(self.holds.values()):  # The start page may have sent writes by itself.
            self._check_against_mandate(hold)

    async def send_if_released(
        self, gated: GatedRequest, trigger: Trigger, send: Callable[[], Awaitable[None]]
    ) -> bool:
        """Holds a write, and calls `send` if the operator approves it or a signed mandate pins it.

        Returns whether it did.
        """
        hold = self._new_hold(gated, trigger)
        self._check_against_mandate(hold)
        if self._is_pinned(hold) and self._mandate and not self._mandate.holds_pinned:
            hold.decision.set_result("pinned")
        is_released = await self._wait_for_decision(hold)
        if is_released:
            self._sent.add(hold.fingerprint)
            self._latest_sent.append(hold)
            await send()
        if self._mandate and (not is_released or gated.status in _TURNED_DOWN):
            self._mandate.give_back(hold.mandate_result)
        if not is_released:
            self._log.settle(gated)
        return is_released

    def _new_hold(self, gated: GatedRequest, trigger: Trigger) -> Hold:
        request = gated.request
        fields = [(name, value) for name, value in fields_of(request) if not is_form_token(name)]
        fingerprint = hashlib.sha256(repr((request.method, request.url, fields)).encode()).digest()
        redirected = self._take_redirected(request)
        gated.follows_redirection = redirected is not None
        is_repeat = fingerprint in self._sent and redirected is None
        held = describe(gated, trigger, self._secrets, is_repeat)
        facts = redirected.facts if redirected else facts_of(gated, trigger, self._tokens)
        return Hold(gated, held, gated.operations, facts, trigger, redirected, fingerprint=fingerprint)

    def _is_pinned(self, hold: Hold) -> bool:
        return hold.mandate_result.coverage == "pinned" and self._mandate is not None and self._mandate.signed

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
        if self._mandate.is_of_routine:
            hold.held.grants = sorted({use.grant_index for use in hold.mandate_result.uses})
        hold.held.description = in_words(hold.held)
        if hold.mandate_result.coverage == "outside" and not self._mandate.signed:
            self.holds.pop(hold.held.id, None)
            hold.decision.set_result("outside")

    async def _wait_for_decision(self, hold: Hold) -> bool:
        """Waits for the decision on a write, and returns whether it may be sent."""
        gated = hold.gated
        if not hold.decision.done():
            gated.held_id = hold.held.id
            self.holds[hold.held.id] = hold
            self._log.unsettled.add(gated)
            if self._is_pinned(hold):
                self._log.changed()
            else:
                self._log.note_request("held", gated, "held for the operator")
            while not hold.decision.done() and (left := hold.since + self._timeout - time.monotonic()) > 0:
                await asyncio.wait([hold.decision], timeout=left)
            self.holds.pop(hold.held.id, None)
        match hold.decision.result() if hold.decision.done() else None:
            case "approved":
                return True
            case "pinned":
                hold.held.mandate = "pinned"
                gated.release_reason, gated.pinned, gated.held_id = "pinned by the mandate", hold.held, None
                return True
            case "stale":
                self._log.note_stale(gated)
            case "refused":
                self._log.note_request("refused", gated, "refused by the operator; nothing was sent")
            case "outside":
                self._log.note_request("outside", gated, "outside the task's mandate; nothing was sent")
            case None:
                self._log.note_request(
                    "expired", gated, f"no decision within {self._timeout:g} s; nothing was sent"
                )
        return False


def _without_final_slash(request: Request) -> tuple[str, str, str]:
    return request.origin, request.target.partition("?")[0].rstrip("/"), request.query
