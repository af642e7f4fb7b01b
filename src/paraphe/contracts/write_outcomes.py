"""Reads a task's events and says what became of each of its writes.

This is the only place that pairs a write with the operator's decision and the application's answer, and that
weighs the answer's HTTP status against what the database showed. The console, the terminal, the reports and the
grader all use it, so they cannot disagree. `paraphe.web.outcomes` turns its results into sentences.
"""

import re
from collections import Counter
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import Literal

from paraphe.contracts.agent import Tally
from paraphe.contracts.browser import AnswerSign, Download, GateEvent, Held
from paraphe.contracts.events import (
    Acted,
    Approval,
    AtGate,
    Decided,
    Ended,
    Event,
    Observed,
    Sending,
    Undecided,
    Witnessed,
)
from paraphe.contracts.jobs import Jobs

Outcome = Literal[
    "accepted", "rejected", "refused", "expired", "undecided", "forbidden", "blocked", "outside", "unreachable",
    "unconfirmed", "unanswered", "crashed", "unknown", "held", "approved", "logged_out", "failed_inside",
    "doubtful", "redirected", "sending", "confirmed", "absent", "unchanged", "partial", "different", "late", "stale",
    "deleted",
]  # fmt: skip
OutcomeCategory = Literal["written", "not_written", "unknown", "open"]
CATEGORIES: dict[Outcome, OutcomeCategory] = {
    "accepted": "written",  # The application's answer shows no error.
    "confirmed": "written",  # The database shows its changes.
    "absent": "not_written",  # It was sent, and the database shows none of its changes.
    "unchanged": "not_written",  # It was sent, and its records already held its values.
    "stale": "not_written",  # It was stopped, because someone else had changed its record.
    "deleted": "not_written",  # It was stopped, because its record no longer exists.
    "partial": "unknown",  # The database shows some of its changes, and not others.
    "different": "unknown",  # The database shows neither its changes nor that it changed nothing.
    "late": "unknown",  # The database does not show it, but a job, a replica or the request itself may be late.
    "logged_out": "not_written",  # The application answered with its login page.
    "failed_inside": "not_written",  # The answer holds the error of a JSON-RPC or GraphQL call.
    "redirected": "not_written",  # The application asked for the request to be sent to another address.
    "doubtful": "unknown",  # The answer may be an error or a login page.
    "sending": "open",  # It is about to leave, and the gate has not reported on it yet.
    "rejected": "not_written",  # The application answered with a 4xx status.
    "refused": "not_written",  # The operator refused it.
    "expired": "not_written",  # Nobody decided in time.
    "undecided": "not_written",  # It was still held when the task ended.
    "forbidden": "not_written",  # The policy forbids it.
    "blocked": "not_written",  # It was addressed to an origin that is not allowed.
    "outside": "not_written",  # It is outside the task's mandate.
    "unreachable": "not_written",  # It could not be delivered to the application.
    "unconfirmed": "unknown",  # It is a form, and the application answered with a page and no redirection.
    "unanswered": "unknown",  # It was sent, and no answer was seen, as with a long poll or a socket's message.
    "crashed": "unknown",  # The application answered with a 5xx status.
    "unknown": "unknown",  # The connection failed, or the task ended, while it may have been under way.
    "held": "open",  # It waits for the operator.
    "approved": "open",  # The operator approved it, and the gate has not reported on it yet.
}
"""This table says what each outcome means for the application's data."""

_STATUS_IN_MESSAGE = re.compile(r"; the application answered (\d{3})$")
_SEND_AGAIN = (HTTPStatus.TEMPORARY_REDIRECT, HTTPStatus.PERMANENT_REDIRECT)
_OUTCOMES_OF_SIGNS: dict[AnswerSign, Outcome] = {
    "login": "logged_out",
    "error": "failed_inside",
    "doubt": "doubtful",
}
_FOLLOWS_A_HOLD = ("sent", "refused", "expired", "unknown", "unreachable")


@dataclass(eq=False)
class Write:
    """Holds all that a task's events say about one write."""

    method: str
    url: str
    id: str | None = None
    """This is the id that the gate gave the request. It is None for an allowed write that was not announced."""
    held: Held | None = None
    """This is the gate's description of the request. It is None for an allowed write that was not announced."""
    was_asked: bool = False
    """This is true if the operator was asked to approve the write."""
    decision: Decided | None = None
    at_gate: AtGate | None = None
    """This is the gate's latest report that it sent or stopped the write."""
    sending: Sending | None = None
    witnessed: Witnessed | None = None
    """This is the latest thing that the database said of the write."""
    status: int | None = None
    """This is the HTTP status of the application's answer."""
    was_delivered: bool = False
    """This is true if the gate reported that it delivered the write after the operator's approval."""
    answered_with_file: bool = False
    """This is true if the application's answer to this very request was a download."""
    downloads: list[Download] = field(default_factory=list)
    """These are the files that arrived between the write's approval and the end of the agent's action."""
    picture: str | None = None
    """This is the id of the screenshot that was taken just after the write."""
    was_left_at_gate: bool = False
    """This is true if the gate still held the write when the task ended."""
    is_over: bool = False
    """This is true once the task has ended, after which no decision or answer can come."""

    @property
    def outcome(self) -> Outcome:
        """Returns what became of the write. What the database showed outranks what the application answered."""
        if self.witnessed and self.witnessed.outcome != "unavailable":
            return self.witnessed.outcome
        return self.reported_outcome

    @property
    def rests_on_answer(self) -> bool:
        """Returns whether the write left, and only the application's answer says what became of it."""
        return self.has_left and self.outcome == self.reported_outcome

    @property
    def has_left(self) -> bool:
        """Returns whether the write may have reached the application."""
        if self.at_gate:
            return self.at_gate.gate.type in ("sent", "allowed", "unknown")
        return self.reported_outcome == "unknown"

    @property
    def reported_outcome(self) -> Outcome:
        """Returns the outcome without the database. The gate's report outranks the decision: only it knows what left."""
        match self.at_gate.gate.type if self.at_gate else None:
            case "sent" | "allowed":
                return self._outcome_of_answer()
            case (
                "refused"
                | "expired"
                | "forbidden"
                | "blocked"
                | "outside"
                | "unreachable"
                | "unknown"
                | "stale" as kind
            ):
                return kind
        if self.was_left_at_gate:
            return "undecided"
        if self.sending:
            return "unknown" if self.is_over else "sending"
        if self.decision is None:
            return "undecided" if self.is_over else "held"
        return "unknown" if self.is_approved and self.is_over else self.decision.outcome

    @property
    def category(self) -> OutcomeCategory:
        """Returns what the outcome means for the application's data."""
        return CATEGORIES[self.outcome]

    @property
    def is_approved(self) -> bool:
        return self.decision is not None and self.decision.outcome == "approved"

    @property
    def needed_no_approval(self) -> bool:
        """Returns whether the policy or a signed mandate let the write go without asking the operator."""
        return self.allowed_by is not None

    @property
    def allowed_by(self) -> Literal["mandate", "policy"] | None:
        """Returns what let the write go without asking the operator, if anything did."""
        if self.sending and self.sending.allowed_by != "operator":
            return self.sending.allowed_by
        if self.at_gate is None or self.at_gate.gate.type != "allowed":
            return None
        return "mandate" if self.at_gate.gate.pinned else "policy"

    @property
    def is_accepted_for_later(self) -> bool:
        """Returns whether the application answered that a background job will do the work."""
        return self.status == HTTPStatus.ACCEPTED

    @property
    def operation_names(self) -> list[str]:
        """Returns the names of the operations that the request carries, for those that have a name."""
        if self.held:
            return [operation.name for operation in self.held.operations if operation.name]
        return self.at_gate.gate.operations if self.at_gate else []

    def may_bring_late_rows(self, jobs: Jobs) -> bool:
        """Returns whether the application took the write, and its target does not rule out that the rows come late."""
        return self.reported_outcome == "accepted" and jobs.wait != 0

    def record(self, report: AtGate) -> None:
        """Records the gate's report that it sent or stopped this write."""
        self.at_gate = report
        self.status = _status_of(report.gate) or self.status
        self.was_delivered |= report.gate.type == "sent"

    def _outcome_of_answer(self) -> Outcome:
        if self.status is None:
            return "unanswered"
        if self.status >= HTTPStatus.INTERNAL_SERVER_ERROR:
            return "crashed"
        if self.status >= HTTPStatus.BAD_REQUEST:
            return "rejected"
        if self.at_gate and self.at_gate.gate.answer:
            return _OUTCOMES_OF_SIGNS[self.at_gate.gate.answer]
        if self.status in _SEND_AGAIN:
            return "redirected"
        # An application redirects after it saves a form. When it rejects one, it often shows it again with a 200.
        is_form = self.held is not None and not self.held.background
        shows_a_page = self.status == HTTPStatus.OK and not self.answered_with_file
        return "unconfirmed" if is_form and shows_a_page else "accepted"


class WriteTracker:
    """Follows a task's writes while its events are added one by one, in their order."""

    def __init__(self) -> None:
        self.writes: list[Write] = []
        self._by_id: dict[str, Write] = {}
        self._since_last_page: list[Write] = []
        self._approved_in_this_action: Write | None = None
        self._log_lacks_ids = False
        self._is_reading_gate_log = False
        self._taken: dict[Write, Outcome] = {}

    def add(self, event: Event) -> Write | None:
        """Reads the next event. Returns the write that the event asks about, decides or reports on, if any."""
        self._is_reading_gate_log = isinstance(event, AtGate)
        match event:
            case Approval() | Decided() | Undecided() | Sending() | Witnessed():
                return self._add_event_with_write(event)
            case AtGate():
                return self._add_gate_event(event)
            case Acted():
                self._approved_in_this_action = None
            case Observed():
                self._add_page(event)
            case Ended():
                for write in self.writes:
                    write.is_over = True
        return None

    def take_settled(self) -> list[Write]:
        """Returns the writes that were settled since the last call. Call it after each `add`.

        A write is returned again only if its outcome changes. Nothing is returned in the middle of a run of
        gate events, because a download that follows an answer changes what that answer means.
        """
        if self._is_reading_gate_log:
            return []
        settled = [
            write for write in self.writes if (write.at_gate and not _awaits_witness(write)) or write.is_over
        ]
        changed = [write for write in settled if self._taken.get(write) != write.outcome]
        self._taken |= {write: write.outcome for write in changed}
        return changed

    def _add_event_with_write(self, event: Approval | Decided | Undecided | Sending | Witnessed) -> Write:
        write = self._find_or_start(event.held.id, event.held.method, event.held.url)
        # `Undecided` has the gate's copy, with no summary.
        if not (write.held and isinstance(event, Undecided)):
            write.held = event.held
        match event:
            case Approval():
                write.was_asked, write.decision = True, None  # It may be asked for a second time.
            case Undecided():
                write.is_over = write.was_left_at_gate = True
            case Sending():
                write.sending = event
            case Witnessed():
                write.witnessed = event
            case Decided():
                write.decision = event
                if write.is_approved:
                    self._approved_in_this_action = write
        return write

    def _add_gate_event(self, event: AtGate) -> Write | None:
        entry = event.gate
        if entry.download:
            self._add_download(entry.url, entry.download)
        if entry.type == "held" and entry.held_id is None:
            self._log_lacks_ids = True
        if entry.kind != "write" or entry.type in ("held", "read", "dropped", "download"):
            return None
        write = self._find_or_start(self._id_of(entry), entry.method, entry.url)
        if entry.follows_redirection and entry.pinned:
            self._take_place_of_redirected(write)
        write.held = write.held or entry.pinned
        write.record(event)
        self._since_last_page.append(write)
        return write

    def _take_place_of_redirected(self, write: Write) -> None:
        """Forgets the pinned write that the application sent on with a 307 or a 308, since this one is the same."""
        pinned = [each for each in self.writes if each.needed_no_approval and each.held and each is not write]
        redirected = [each for each in pinned if each.status in _SEND_AGAIN]
        if redirected:
            self.writes.remove(redirected[-1])

    def _add_download(self, url: str, file: Download) -> None:
        for write in self._since_last_page:
            write.answered_with_file |= write.url == url
        if self._approved_in_this_action:
            self._approved_in_this_action.downloads.append(file)

    def _add_page(self, event: Observed) -> None:
        for write in self._since_last_page:
            write.picture = event.picture
        self._since_last_page = []
        if event.source == "served":  # An outside agent reports no actions, so a new page ends its action.
            self._approved_in_this_action = None

    def _id_of(self, entry: GateEvent) -> str | None:
        """Returns the id of the request that a gate entry reports on.

        The first release stored entries with no id. Such an entry goes to the oldest write that waits for a
        report at the same URL.
        """
        if entry.pinned or entry.write_id:
            return entry.pinned.id if entry.pinned else entry.write_id
        if self._log_lacks_ids and entry.held_id is None and entry.type in _FOLLOWS_A_HOLD:
            waiting = (write for write in self.writes if write.at_gate is None and write.url == entry.url)
            return next((write.id for write in waiting), None)
        return entry.held_id

    def _find_or_start(self, write_id: str | None, method: str, url: str) -> Write:
        if write_id in self._by_id:
            return self._by_id[write_id]
        write = Write(method, url, write_id)
        self.writes.append(write)
        if write_id is not None:
            self._by_id[write_id] = write
        return write


def read_writes(events: list[Event]) -> list[Write]:
    """Returns the writes of a task, in the order in which they first appear in its events."""
    tracker = WriteTracker()
    for event in events:
        tracker.add(event)
    return tracker.writes


def own_writes(events: list[Event]) -> list[Write]:
    """Returns the writes that are a task's own work.

    It leaves out those that the policy allows, and those that a page's script tried by itself and that never left.
    """
    return [write for write in read_writes(events) if write.allowed_by != "policy" and not _is_stray(write)]


def _is_stray(write: Write) -> bool:
    is_in_catalogue = (
        write.held is not None and write.held.summary is not None and bool(write.held.summary.title)
    )
    # The gate does not describe a write that it stops by itself.
    is_from_a_script = write.held.background if write.held else write.outcome == "blocked"
    return is_from_a_script and not is_in_catalogue and not write.has_left and write.sending is None


def count_outcomes(events: list[Event]) -> Tally:
    writes = read_writes(events)
    count = Counter(write.category for write in writes)
    return Tally(
        written=count["written"],
        confirmed=sum(write.outcome == "confirmed" for write in writes),
        not_written=count["not_written"],
        unknown=count["unknown"],
    )


def _awaits_witness(write: Write) -> bool:
    return write.has_left and write.sending is not None and write.sending.is_witnessed and not write.witnessed


def _status_of(entry: GateEvent) -> int | None:
    """Returns the HTTP status in a gate entry. The first release stored it only in the entry's message."""
    in_message = _STATUS_IN_MESSAGE.search(entry.message)
    return entry.status or (int(in_message[1]) if in_message else None)
