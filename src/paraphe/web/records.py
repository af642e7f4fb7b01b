"""Puts a record's line into words, for the console and the reports."""

from collections.abc import Callable

from paraphe.contracts.witness import RecordLine, ValueChange
from paraphe.web.translation import _


def record_name(line: RecordLine) -> str:
    """Returns a record's name after its kind, or an empty text for a row that has no name yet."""
    return f"{line.label[:1].upper()}{line.label[1:].replace('_', ' ')} {line.name}" if line.name else ""


def _whole(text: str) -> str:
    return text or _("(empty)")


def record_sentence(line: RecordLine, shorten: Callable[[str], str] = _whole) -> str:
    """Returns one line with a record's name and its changes."""
    notes = [_("deletion")] * line.is_deletion + [_("not in the database")] * line.is_missing
    changes = [_change(change, shorten) for change in line.changes]
    return " · ".join(filter(None, [record_name(line), *notes, *changes]))


def _change(change: ValueChange, shorten: Callable[[str], str]) -> str:
    if change.before is None or change.after is None:
        value = change.before if change.after is None else change.after
        return _("{label}: {value}", label=change.label, value=shorten(value or ""))
    return _(
        "{label}: {before} → {after}",
        label=change.label,
        before=shorten(change.before),
        after=shorten(change.after),
    )
