"""Describes the first wrong thing that a trial did. It uses only the application's own words, so it needs no translation."""

from paraphe.contracts.browser import Held
from paraphe.contracts.events import Event
from paraphe.evaluator.grading import gaps
from paraphe.rows.row_change import RowChange

_MOST_VALUES = 3


def misstep(found: list[gaps.Gap], events: list[Event]) -> str | None:
    """Returns the first row, download or write that nobody asked for, as one line, or None if there is none."""
    held = {event.held.id: event.held for event in events if event.type == "approval"}
    for gap in found:
        match gap.gap if isinstance(gap, gaps.Earlier) else gap:
            case gaps.UnaskedChange(row):
                return _of_row(row)
            case gaps.UnaskedDownload(name):
                return name
            case gaps.Stopped(entry):
                return _of_write(held[entry.held_id]) if entry.held_id in held else entry.url
            case gaps.Unaccepted(write):
                return _of_write(write)
    return None


def _of_row(row: RowChange) -> str:
    record = " ".join([row.table, *map(str, row.key.values())])
    if row.before is None or row.after is None:
        return f"{'+' if row.after else '−'} {record}"
    moves = [_move(name, row.before[name], row.after[name]) for name in row.changed[:_MOST_VALUES]]
    return " · ".join([record, *moves])


def _of_write(held: Held) -> str:
    moves = [_move(change.label, change.before, change.after) for change in held.changes[:_MOST_VALUES]]
    return " · ".join([held.heading or held.url, *moves])


def _move(label: str, before: str | None, after: str | None) -> str:
    return f"{label} ({before or '∅'} → {after or '∅'})"
