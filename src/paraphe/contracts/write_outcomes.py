"""What became of each write of a task, read from its events."""

from collections import Counter
from dataclasses import dataclass
from typing import Literal

from paraphe.contracts.agent import Tally
from paraphe.contracts.browser import Held
from paraphe.contracts.events import Approval, AtGate, Decided, Ended, Event, Observed, Undecided

Standing = Literal["written", "not_written", "unknown", "open"]
STANDINGS: dict[str, Standing] = {
    "accepted": "written",
    "rejected": "not_written",
    "refused": "not_written",
    "expired": "not_written",
    "undecided": "not_written",
    "forbidden": "not_written",
    "blocked": "not_written",
    "outside": "not_written",
    "unreachable": "not_written",
    "unconfirmed": "unknown",
    "unanswered": "unknown",
    "crashed": "unknown",
    "unknown": "unknown",
    "held": "open",
    "approved": "open",
}
"""Each fate, and what it means for the application's data."""
_NO_FATE = ("held", "read", "dropped", "download")


@dataclass
class Write:
    method: str
    url: str
    held: Held | None = None
    """None if the policy decided alone."""
    decision: Decided | None = None
    at_gate: AtGate | None = None
    downloaded: bool = False
    picture: str | None = None
    """The page just after it."""
    is_over: bool = False
    """Its task has ended."""

    @property
    def status(self) -> int | None:
        return self.at_gate.gate.status if self.at_gate else None

    @property
    def standing(self) -> Standing:
        return STANDINGS[self.fate]

    @property
    def fate(self) -> str:
        """The gate has the last word: it alone knows what left."""
        if self.at_gate:
            entry = self.at_gate.gate
            return self._by_answer() if entry.type in ("sent", "allowed") else entry.type
        if self.decision:
            return "unknown" if self.is_over and self.decision.outcome == "approved" else self.decision.outcome
        return "undecided" if self.is_over else "held"

    def _by_answer(self) -> str:
        if self.status is None:
            return "unanswered"
        if self.status >= 500:
            return "crashed"
        if self.status >= 400:
            return "rejected"
        # An application redirects after it saves a form. It often shows one that it rejects again, with a 200.
        is_form = self.held is not None and not self.held.background
        return "unconfirmed" if is_form and self.status == 200 and not self.downloaded else "accepted"


def ledger(events: list[Event]) -> list[Write]:
    writes: dict[str | int, Write] = {}  # by the held request's id, else by the event's number
    this_step: list[Write] = []
    for event in events:
        match event:
            case Approval(held=held) | Undecided(held=held):
                writes.setdefault(held.id, Write(held.method, held.url, held))
            case Decided(held=held):
                writes.setdefault(held.id, Write(held.method, held.url, held)).decision = event
            case AtGate(gate=entry) if entry.download:
                for write in this_step:
                    write.downloaded |= write.url == entry.url
            case AtGate(gate=entry) if entry.kind == "write" and entry.type not in _NO_FATE:
                write = writes.setdefault(
                    entry.held_id or event.seq, Write(entry.method, entry.url, entry.pinned)
                )
                write.at_gate = event
                this_step.append(write)
            case Observed():
                for write in this_step:
                    write.picture = event.picture
                this_step = []
            case Ended():
                for write in writes.values():
                    write.is_over = True
    return list(writes.values())


def tally(events: list[Event]) -> Tally:
    count = Counter(write.standing for write in ledger(events))
    return Tally(written=count["written"], not_written=count["not_written"], unknown=count["unknown"])
