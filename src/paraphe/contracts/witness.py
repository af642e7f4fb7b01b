"""Defines what the witness, which is the application's own database, says of a write."""

from typing import Literal

from paraphe.contracts.wire import Wire
from paraphe.service.text import quoted, visible

Finding = Literal[
    "confirmed", "absent", "unchanged", "partial", "different", "late", "stale", "deleted", "unavailable"
]  # fmt: skip
"""`paraphe.contracts.write_outcomes` says what each finding means."""


class ValueChange(Wire):
    """Gives one value of a record before a write and after it. A reference is given by the other record's name."""

    label: str
    before: str | None = None
    """It is None for a new row, and when no database was asked."""
    after: str | None = None
    """It is None when only the present value is shown."""


class RecordLine(Wire):
    """Describes what a write does to one record."""

    label: str = ""
    """This says what kind of record it is, in the catalogue's words."""
    name: str = ""
    changes: list[ValueChange] = []
    is_deletion: bool = False
    is_missing: bool = False
    """This is true if the database has no such record, in which case `name` is the request's key."""
    is_made: bool | None = None
    """After the write, this says whether the database shows this line."""


class UnconfirmedField(Wire):
    """Describes a field that the page presents as unchanged, and that the database does not vouch for."""

    label: str
    sent: str
    stored: str | None = None
    """This is what the field's column holds. It is None if the field has no known column."""


class WriteSummary(Wire):
    """Describes a write by its records, and not by the page's words."""

    source: Literal["database", "request"]
    title: str = ""
    records: list[RecordLine] = []
    fields: list[str] = []
    """The lines account for these fields of the request."""
    unconfirmed: list[UnconfirmedField] = []
    outage: str | None = None
    """If the target has a witness that did not answer, this says why."""


def summary_in_words(summary: WriteSummary) -> str:
    """Returns the lines that a terminal shows above a held request. They are empty if no database was asked."""
    lines = []
    if summary.outage:
        lines.append(f"{summary.outage} Nothing is pinned, and only the page names the record.")
    if summary.source == "database":
        lines.append(f"According to the database: {summary.title}".rstrip(": "))
        lines += [f"  {record_in_words(line)}" for line in summary.records]
        lines += [
            f"  The form also sends {field.label} = {quoted(field.sent)}, and the database has {quoted(field.stored)}."
            for field in summary.unconfirmed
            if field.stored is not None
        ]
        if unchecked := [field.label for field in summary.unconfirmed if field.stored is None]:
            lines.append(f"  Only the page says that these are unchanged: {', '.join(unchecked)}.")
    return "\n".join(map(visible, lines))


def record_in_words(line: RecordLine) -> str:
    """Returns one line of English for a record. Its values are quoted, since anyone may have written them."""
    changes = [
        f"{each.label}: " + " → ".join(quoted(text) for text in (each.before, each.after) if text is not None)
        for each in line.changes
    ]
    notes = ["to be deleted"] * line.is_deletion + ["not in the database"] * line.is_missing
    name = [f"{line.label} {quoted(line.name)}"] if line.name else []
    return visible(" · ".join([*name, *notes, *changes]))
