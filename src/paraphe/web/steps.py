"""A trace as a person reads it: each action with its writes, their fate and the page that followed."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from paraphe.contracts.browser import GateEvent, Held
from paraphe.contracts.events import Acted, Decided, Ended, Event, Observed
from paraphe.web import actions
from paraphe.web.translation import _

Tone = Literal["", "good", "warn", "bad"]
_PAGE = "[page] "
_PART_OF_A_PAGE = "[page] changed lines only"


@dataclass
class Write:
    held: Held
    decision: Decided | None = None
    fate: GateEvent | None = None
    is_undecided: bool = False

    @property
    def words(self) -> str:
        if self.fate:
            return actions.fate(self.fate)
        if self.is_undecided:
            return _("Still held when the task ended. Nothing was sent.")
        if self.decision and self.decision.outcome == "expired":
            return _("Nobody decided in time. Nothing was sent.")
        if self.decision is None:
            return _("Held for the operator.")
        return _("Approved.") if self.decision.outcome == "approved" else _("Nothing was sent.")


@dataclass
class Step:
    title: str
    at: datetime | None
    number: int | None = None
    """Its place among the agent's actions. A warning or an answer has none."""
    acted: Acted | None = None
    tone: Tone = ""
    said: str = ""
    """The model's or the operator's own words."""
    detail: str = ""
    """A service's message, which is in English."""
    writes: list[Write] = field(default_factory=list)
    entries: list[GateEvent] = field(default_factory=list)
    """What the gate did besides holding those."""
    page: Observed | None = None

    @property
    def gate_log(self) -> list[GateEvent]:
        return [*(write.fate for write in self.writes if write.fate), *self.entries]

    @property
    def page_title(self) -> str:
        """Empty if the page is still the same."""
        first_line = self.page.message.partition("\n")[0] if self.page else ""
        if not first_line.startswith(_PAGE) or first_line == _PART_OF_A_PAGE:
            return ""
        address, _space, title = first_line.removeprefix(_PAGE).partition(" ")
        return title.replace("\\[", "[").replace("\\]", "]") or address


def steps_of(events: list[Event]) -> list[Step]:
    reader = _Reader()
    for event in events:
        reader.read(event)
    for step in reader.steps:
        step.tone = _tone_at_the_gate(step) or step.tone
    return reader.steps


class _Reader:
    """In a trace, what an action met at the gate comes before the action. An outside agent may show no action at all."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        self._writes: dict[str, Write] = {}
        self._under_way: Step | None = None
        self._actions = 0

    def read(self, event: Event) -> None:
        match event.type:
            case "action":
                self._act(event)
            case "approval" | "undecided" | "decision":
                write = self._write(event.held, event.at)
                write.is_undecided = event.type == "undecided"
                if event.type == "decision":
                    write.decision = event
            case "gate":
                self._note(event.gate, event.at)
            case "observation":
                self._see(event)
            case _:
                if step := _aside(event):
                    self._under_way = None
                    self.steps.append(step)

    def _act(self, event: Acted) -> None:
        step = self._current(event.at)
        self._under_way = None
        step.title, step.acted = actions.action(event), event
        if event.outcome != "invalid":
            self._actions += 1
            step.number = self._actions
        if event.outcome in ("failed", "invalid"):
            step.tone, step.detail = "warn", event.message

    def _current(self, at: datetime | None) -> Step:
        if self._under_way is None:
            self._under_way = Step(_("The page made a request"), at)
            self.steps.append(self._under_way)
        return self._under_way

    def _write(self, held: Held, at: datetime | None) -> Write:
        if held.id not in self._writes:
            self._writes[held.id] = Write(held)
            step = self._current(at)
            step.title = _("Asked to write")
            step.writes.append(self._writes[held.id])
        return self._writes[held.id]

    def _note(self, entry: GateEvent, at: datetime | None) -> None:
        is_background = entry.kind == "subresource" and not entry.held_id
        if entry.type in ("held", "read") or (is_background and entry.type != "allowed"):
            return
        if entry.pinned:
            self._write(entry.pinned, at).fate = entry
        elif write := self._writes.get(entry.held_id or ""):
            write.fate = entry
        else:
            self._current(at).entries.append(entry)

    def _see(self, event: Observed) -> None:
        self._under_way = None
        if not self.steps or self.steps[-1].page:
            self.steps.append(Step(_sighting(event), event.at))
        self.steps[-1].page = event


def _sighting(event: Observed) -> str:
    if event.source == "served":
        return _("Its browser received a page")
    return _("Sent this to its model") if event.source == "meter" else _("Read the page")


def _aside(event: Event) -> Step | None:
    """What is not done in the page."""
    match event.type:
        case "ready":
            return Step(_("Opened the application"), event.at)
        case "model_call" if event.message.strip():
            return Step(_("The model says"), event.at, said=event.message)
        case "retry":
            return Step(_("The model’s provider failed, and was asked again"), event.at, detail=event.message)
        case "warning":
            return Step(_("Warned the operator"), event.at, tone="warn", said=event.message)
        case "note":
            return Step(_("Took a note"), event.at, said=event.message)
        case "question":
            return Step(_("Asked the operator"), event.at, said=event.message)
        case "reply":
            return Step(_("The operator answered"), event.at, said=event.message)
        case "mandate" if event.clauses:
            return Step(
                _("Stated what it would write"), event.at, said="\n".join(map(actions.clause, event.clauses))
            )
        case "mandate":
            return Step(_("Stated what it would write"), event.at, detail=event.message)
        case "signature" if event.outcome == "approved":
            return Step(_("The operator signed the mandate"), event.at, tone="good")
        case "signature":
            return Step(_("The mandate was not signed"), event.at, tone="bad")
        case "overrun":
            return Step(actions.spent_budget(event.outcome), event.at, tone="warn")
        case "renewal" if event.outcome == "approved":
            return Step(_("The operator let it continue"), event.at)
        case "budget":
            return Step(actions.spent_budget(event.outcome), event.at, tone="bad")
        case "end":
            return _ending(event)
        case _:
            return None


def _ending(event: Ended) -> Step:
    if event.outcome == "finished":
        return Step(_("Gave its answer"), event.at, said=event.message)
    if event.outcome == "cancelled":
        return Step(_("The task was stopped"), event.at)
    if event.outcome == "failed":
        return Step(_("Ended with no answer"), event.at, tone="bad", detail=event.message)
    return Step(_("Ended on an error"), event.at, tone="warn", detail=event.message)


def _tone_at_the_gate(step: Step) -> Tone:
    log = step.gate_log
    if any(entry.stops_agent for entry in log):
        return "bad"
    is_waiting = any(write.fate is None for write in step.writes)
    if is_waiting or any(entry.is_fault or (entry.status or 0) >= 400 for entry in log):
        return "warn"
    return "good" if any(entry.type in ("sent", "allowed") for entry in log) else ""
