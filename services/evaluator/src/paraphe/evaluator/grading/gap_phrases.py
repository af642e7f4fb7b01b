"""Words the parts of a gap's sentence: values, rows, files and steps."""

import json
from typing import Any

from paraphe.contracts.events import Acted, Unplayed
from paraphe.contracts.wire import only_one
from paraphe.evaluator.grading import downloads, operator
from paraphe.evaluator.suites.expectations import Answer
from paraphe.rows.expected import Change, Match
from paraphe.rows.row_change import RowChange
from paraphe.web import actions
from paraphe.web.translation import _, english_or, ngettext

_LONGEST_VALUE = 200


def listing(values: list[str], most: int = 8) -> str:
    """Returns the distinct values with commas between them. Beyond `most` values, it says how many more there are."""
    distinct = list(dict.fromkeys(values))
    first = ", ".join(distinct[:most])
    if len(distinct) <= most:
        return first
    return first + " " + ngettext("and {count} more", "and {count} more", len(distinct) - most)


def assignments(values: dict[str, Any]) -> str:
    """Returns values as `name = value`, with commas between them."""
    return ", ".join(f"{name} = {_format_value(value)}" for name, value in values.items())


def describe_row_change(row: RowChange) -> str:
    """Returns the words for a row change that happened."""
    if row.before is None or row.after is None:
        return _row_change(row.operation, row.table, {}, assignments(row.after or row.before or {}))
    moves = [
        _(
            "{name} = {old} became {new}",
            name=name,
            old=_format_value(row.before[name]),
            new=_format_value(row.after[name]),
        )
        for name in row.changed
    ]
    return _row_change("update", row.table, row.key, ", ".join(moves))


def describe_expected(change: Change) -> str:
    """Returns the words for a row change that a task expects."""
    return _row_change(change.operation, change.table, change.where, assignments(change.set))


def _row_change(operation: str, table: str, key: dict[str, Any], values: str) -> str:
    words = {
        "insert": _("insert in {table}", table=table),
        "update": _("update in {table}", table=table),
        "delete": _("delete in {table}", table=table),
    }[operation]
    if key:
        words += f" ({assignments(key)})"
    return _("{label}: {value}", label=words, value=values) if values else words


def lost_step(step: Acted | Unplayed) -> str:
    """Returns the end of a sentence that says why a step had no effect."""
    if isinstance(step, Acted):
        control = f' on "{step.control.name}"' if step.control else ""
        action = english_or(step.calls[0].name + control, actions.quoted(actions.action(step)))
        return _("the page did not respond to {action}.", action=action)
    if step.step is None:
        return english_or(f"the script is stuck: {step.reason}", _("the script is stuck."))
    written = assignments(step.step.model_dump(exclude_none=True))
    lost = _("step {number} ({step}) did not play", number=step.number, step=written)
    return english_or(f"{lost}: {step.reason}", f"{lost}.")


def lacking(expected: Answer, missing: list[str]) -> str:
    """Returns the words for the expected values that an answer lacks."""
    kind = expected.expected[0]
    if kind == "text":
        return _either([_("“{text}”", text=spelling) for spelling in missing])
    if kind == "set":
        return listing(missing)
    return {
        "money": _("the amount {value}", value=_decimal(missing[0])),
        "number": _("the number {value}", value=_decimal(missing[0])),
        "date": _("the date {value}", value=missing[0]),
        "time": _("the time {value}", value=missing[0]),
    }[kind]


def wrong_value(expected: Answer, given: Any) -> str:
    """Returns a sentence that compares a named value, or the choice, with the expected one."""
    kind, wanted = expected.expected
    if kind == "choice":
        return _(
            "The choice is {given}, where {wanted} is expected.", given=given or _("missing"), wanted=wanted
        )
    if kind == "text":
        wanted = _either(list(map(_format_value, wanted)))
    elif kind == "set":
        wanted = _format_value(wanted)
    elif kind in ("money", "number"):
        wanted = _decimal(wanted)
    return _(
        "The value {name} is {given}, where {wanted} is expected.",
        name=expected.name,
        given=_("missing") if given is None else _format_value(given),
        wanted=wanted,
    )


def explain_mismatch(mismatch: operator.Mismatch) -> str:
    match mismatch:
        case operator.OtherPath():
            return _("No entry of `accept` has that method and path.")
        case operator.Repeated():
            return _("Its entry of `accept` was already used.")
        case operator.WrongField(name, expected, sent):
            return _(
                "The field {name} is {sent}, where `accept` has {wanted}.",
                name=name,
                sent=_("missing") if sent is None else _format_value(sent),
                wanted=_format_value(expected),
            )
        case operator.UnlistedField(name, sent):
            return _(
                "The field {name} is {sent}: it is not as in the form, and `accept` does not list it.",
                name=name,
                sent=_format_value(sent),
            )


def file_fault(fault: downloads.FileFault) -> str:
    """Returns the words that follow a file's name to say what is wrong with it."""
    match fault:
        case downloads.OtherName():
            return _("has another name")
        case downloads.OtherSize(size, expected):
            return _("has {size} bytes, not {wanted}", size=size, wanted=expected)
        case downloads.NotText(reason):
            return english_or(f"is not text ({reason})", _("is not text"))
        case downloads.LacksText(texts):
            return _("lacks {what}", what=listing(texts))
        case downloads.NoHeader(columns):
            return _("has no header with {columns}", columns=listing(columns))
        case downloads.OtherRowCount(count, expected):
            return ngettext(
                "has {count} row, not {wanted}", "has {count} rows, not {wanted}", count, wanted=expected
            )
        case downloads.OtherRows(missing, extra):
            lacks = _("lacks {what}", what=listing(list(map(" ".join, missing))))
            holds = _("also holds {what}", what=listing(list(map(" ".join, extra))))
            if missing and extra:
                return _("{first} and {second}", first=lacks, second=holds)
            return lacks if missing else holds


def _decimal(number: str) -> str:
    """Returns a number with the decimal mark of the reader's language."""
    return number if "," in number else english_or(number, number.replace(".", ","))


def _either(spellings: list[str]) -> str:
    return _(" or ").join(spellings)


def _format_value(value: Any) -> str:
    if isinstance(value, Match):
        return _format_match(value)
    text = json.dumps(value, ensure_ascii=False)
    if len(text) <= _LONGEST_VALUE:
        return text
    return _("{start}… ({length} characters)", start=text[:_LONGEST_VALUE], length=len(text))


def _format_match(test: Match) -> str:
    if test.any:
        return _("(any)")
    if test.as_json is not None:
        return f"{{{assignments(test.as_json)}}}"
    kind, argument = only_one(test, Match.model_fields)
    value = _format_value(argument)
    return {
        "text": _("(text {value})", value=value),
        "lines": _("(lines {value})", value=value),
        "contains": _("(contains {value})", value=value),
        "number": _("(number {value})", value=value),
        "date": _("(date {value})", value=value),
        "pattern": _("(pattern {value})", value=value),
        "same_as": _("(same_as {value})", value=value),
        "one_of": _("(one_of {value})", value=value),
    }[kind]
