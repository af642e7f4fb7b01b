"""Chooses what the approval card shows of a held write.

The card hides only the fields that are known to be unchanged.
"""

from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from paraphe.contracts.browser import FieldChange, Held
from paraphe.contracts.operations import values_of
from paraphe.service.text import plain
from paraphe.web.translation import _


@dataclass(frozen=True)
class Field:
    name: str
    values: list[str]


def record(held: Held) -> str:
    """Returns the page's name for the record that is written to, or the request's destination if the page gives none."""
    return held.heading or destination(held)


def destination(held: Held) -> str:
    """Returns the request's path and the names of its operations. A page can lie in a heading, but not about these."""
    path = unquote(urlsplit(held.url).path) or "/"
    return " ".join([path, *(each.name for each in held.operations if each.name)])


def deletes(held: Held) -> bool:
    return any(each.method == "DELETE" for each in held.operations) or held.method == "DELETE"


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
    is_compared = any(told)
    return [
        field
        for field in _all_fields(held)
        if told.get(field.name) != field.values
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


def headline(held: Held) -> str:
    """Returns one line that describes a write in a list. Unlike the card, it may leave things out."""
    changes = [
        _("{label}: {before} → {after}", label=each.label, before=_short(each.before), after=_short(each.after))
        if each.before
        else _("{label}: {value}", label=each.label, value=_short(each.after))
        for each in held.changes
    ]
    return " · ".join(filter(None, [record(held), *(changes or [button(held)])]))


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
