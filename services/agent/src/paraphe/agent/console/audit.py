"""Lists what was done in a task and by whom, for its audit trail."""

from datetime import datetime
from typing import NamedTuple

from paraphe.agent.console import card, wording
from paraphe.contracts.agent import TaskState
from paraphe.contracts.events import Event, exchanges
from paraphe.contracts.write_outcomes import Write, read_writes
from paraphe.web.translation import _


class AuditEntry(NamedTuple):
    at: datetime | None
    what: str
    about: str = ""
    who: str = ""


def audit_trail(task: TaskState, events: list[Event]) -> list[AuditEntry]:
    """Returns the entries in the order of their events."""
    entries = {
        0: AuditEntry(task.created_at, _("Started the task"), who=wording.describe_actor(task.started_by))
    }
    for question, answer in exchanges(events):
        # A mandate that nobody had to sign has no deadline.
        if answer or (question.deadline and task.status != "running"):
            who = "" if answer is None or wording.is_unanswered(answer) else wording.describe_actor(answer.by)
            entries[(answer or question).seq] = AuditEntry(
                (answer or events[-1]).at, wording.describe_answer(answer), wording.subject(question), who
            )
    for write in read_writes(events):
        entries |= _entries_of_write(write)
    for event in events:
        if event.type == "restart":
            entries[event.seq] = AuditEntry(event.at, _("The agent service was restarted"))
        elif event.type == "login":
            entries[event.seq] = AuditEntry(event.at, _("The login had expired, so Paraphe logged in again"))
        elif event.type == "end" and event.outcome == "cancelled" and event.by:
            entries[event.seq] = AuditEntry(
                event.at, _("Stopped the task"), who=wording.describe_actor(event.by)
            )
    return [entries[seq] for seq in sorted(entries)]


def _entries_of_write(write: Write) -> dict[int, AuditEntry]:
    """Returns the entry of a write that was sent or stopped with no decision of a person, by its event's number."""
    if write.witnessed and write.outcome in ("stale", "deleted"):
        entry = AuditEntry(
            write.witnessed.at, _("Stopped an outdated write"), card.write_headline(write), "Paraphe"
        )
        return {write.witnessed.seq: entry}
    event = write.sending or write.at_gate
    if event and write.needed_no_approval and not write.was_left_at_gate:
        what = _("Sent with no approval")
        return {event.seq: AuditEntry(event.at, what, card.write_headline(write), wording.who_decided(write))}
    return {}
