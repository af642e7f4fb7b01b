"""Chooses what the approval card shows of a held write.

The card hides only the fields that are known to be unchanged.
"""

from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from paraphe.contracts.browser import FieldChange, Held
from paraphe.contracts.operations import values_of
from paraphe.contracts.witness import RecordLine
from paraphe.contracts.write_outcomes import Write
from paraphe.service.text import plain
from paraphe.web.actions import path_of
from paraphe.web.records import record_name, record_sentence
from paraphe.web.translation import _, ngettext


@dataclass(frozen=True)
class Field:
    name: str
    values: list[str]


def record(held: Held) -> str:
    """Returns the card's heading. It is in the page's words only if neither the database nor the request gives one."""
    names = list(dict.fromkeys(filter(None, map(record_name, lines(held)))))
    if held.summary and lines(held):
        several = ngettext("{count} record", "{count} records", len(names)) if names else ""
        return " · ".join(
            filter(None, [held.summary.title, names[0] if len(names) == 1 else several])
        ) or destination(held)
    return held.heading or destination(held)


def lines(held: Held) -> list[RecordLine]:
    return held.summary.records if held.summary else []


def is_batch(held: Held) -> bool:
    return len({record_name(line) for line in lines(held)} - {""}) > 1


def page_changes(held: Held) -> list[FieldChange]:
    """Returns the changes to show in the page's words, which are those that no record's line accounts for."""
    told = held.summary.fields if held.summary and lines(held) else []
    has_database_lines = held.summary is not None and held.summary.source == "database" and bool(told)
    # What was entered and is not in the request cannot be written, and the database has said what is.
    return [each for each in held.changes if each.name not in told and (each.name or not has_database_lines)]


def is_choice_of_rows(change: FieldChange, held: Held) -> bool:
    """Returns whether a change only ticks the rows that the card already lists."""
    return not change.raw_before and len(change.raw_after) > 1 and len(held.record) > 1


def destination(held: Held) -> str:
    """Returns the request's path and the names of its operations. A page can lie in a heading, but not about these."""
    path = unquote(urlsplit(held.url).path) or "/"
    return " ".join([path, *(each.name for each in held.operations if each.name)])


def deletes(held: Held) -> bool:
    methods = [held.method, *(each.method for each in held.operations)]
    return "DELETE" in methods or any(line.is_deletion for line in lines(held))


def button(held: Held) -> str:
    """Returns the name of the control that led to the write, without its role."""
    _role, quote, name = (held.control or "").partition(' "')
    return name.removesuffix('"') if quote else held.control or ""


def other_fields(held: Held) -> list[Field]:
    """Returns the fields to show beside the changes: those whose value no change accounts for.

    Unchanged fields are left out, unless no change was found in the request, since they are then what the write
    is about. A field that is both unchanged and masked is always left out.
    """
    told = {change.name: change.raw_after for change in held.changes}
    in_lines = held.summary.fields if held.summary and lines(held) else []
    is_compared = any(told) or bool(in_lines)
    return [
        field
        for field in _all_fields(held)
        if told.get(field.name) != field.values
        and field.name not in in_lines
        and not (field.name in held.unchanged and (is_compared or field.name in held.masked))
    ]


def hidden_count(held: Held) -> int:
    """Returns how many unchanged fields the card leaves out.

    They are sent with the write too, which matters when it creates a record.
    """
    in_view = {field.name for field in other_fields(held)}
    return len({*held.unchanged} - {*held.masked} - in_view)


def sent_as(change: FieldChange) -> list[str] | None:
    """Returns the values that the request holds for a change.

    Returns None if the page shows the same, or if the change is not in the request.
    """
    is_same = [each.replace("\r\n", "\n") for each in change.raw_after] == [change.after.replace("\r\n", "\n")]
    return None if is_same or not change.name else change.raw_after


def headline(held: Held, is_edit: bool = True) -> str:
    """Returns one line that describes a write in a list. Unlike the card, it may leave things out.

    Unless the write `is_edit`, its form's fields are options, and what they held before is left out.
    """
    if is_batch(held):
        return record(held)
    from_lines = [record_sentence(line.model_copy(update={"name": ""}), _short) for line in lines(held)]
    changes = [
        _("{label}: {before} → {after}", label=each.label, before=_short(each.before), after=_short(each.after))
        if each.before and is_edit
        else _("{label}: {value}", label=each.label, value=_short(each.after))
        for each in page_changes(held)
        if not is_choice_of_rows(each, held)
    ]
    details = [*filter(None, from_lines), *changes]
    return " · ".join(filter(None, [record(held), *(details or [button(held)])]))


def write_headline(write: Write) -> str:
    if write.held is None:
        return " ".join([path_of(write.url), ", ".join(write.operation_names)]).strip()
    return headline(write.held, is_edit=not write.answered_with_file)


def _short(text: str, longest: int = 80) -> str:
    words = plain(text) or _("(empty)")
    return words if len(words) <= longest else f"{words[:longest]}…"


def _all_fields(held: Held) -> list[Field]:
    """Returns every field of a write.

    In a batch, a field's name starts with its operation's position, as it does in a change.
    """
    if not held.operations:
        return [Field(name, values_of(value)) for name, value in held.fields.items()]
    return [
        Field(name if operation.position is None else f"[{operation.position}].{name}", values_of(value))
        for operation in held.operations
        for name, value in operation.fields.items()
    ]
