"""Describes what an agent did, in the words of someone who uses the application."""

from urllib.parse import unquote, urlsplit

from paraphe.contracts.browser import Held
from paraphe.contracts.events import Acted
from paraphe.contracts.mandates import Clause
from paraphe.contracts.operations import values_of
from paraphe.web.records import record_sentence
from paraphe.web.translation import _, ngettext

LONGEST_QUOTE = 120


def quoted(text: object, longest: int = LONGEST_QUOTE) -> str:
    """Returns a text on one line, in the language's quotation marks, shortened to `longest` characters."""
    words = " ".join(str(text).split())
    return _("“{text}”", text=words if len(words) <= longest else words[:longest] + "…")


def path_of(url: str) -> str:
    """Returns the decoded path of a URL, or the whole URL if it cannot be parsed."""
    try:
        return unquote(urlsplit(url).path) or "/"
    except ValueError:
        return url


def action(event: Acted) -> str:
    """Returns a sentence for what the agent tried. It does not say whether that worked: the event's outcome does."""
    call = event.calls[0]
    given = {name: quoted(value) for name, value in call.args.items()}
    text = given.get("text", quoted(""))
    control = (
        quoted(event.control.name) if event.control and event.control.name else _("a control with no name")
    )
    match call.name, call.args:
        case _ if event.outcome == "invalid":
            return _("Asked for an action that does not exist, or asked wrongly")
        case "click", {"how": "double"}:
            return _("Double-clicked {control}", control=control)
        case "click", {"how": "right"}:
            return _("Right-clicked {control}", control=control)
        case "click", {"how": "hover"}:
            return _("Pointed at {control}", control=control)
        case "click", {}:
            return _("Clicked {control}", control=control)
        case "drag", {}:
            return _("Dragged {control}", control=control)
        case "type", {"old": str()}:
            return _("Replaced {old} by {text} in {control}", old=given["old"], text=text, control=control)
        case "type", {}:
            return _("Typed {text} in {control}", text=text, control=control)
        case "select", {}:
            return _("Chose {option} in {control}", option=given.get("option"), control=control)
        case "check", {"checked": False}:
            return _("Unticked {control}", control=control)
        case "check", {}:
            return _("Ticked {control}", control=control)
        case "upload", {}:
            return _("Attached {file} to {control}", file=given.get("file"), control=control)
        case "press", {}:
            return _("Pressed the key {key}", key=given.get("key"))
        case "goto", {}:
            return _("Went to {address}", address=given.get("url"))
        case "back", {}:
            return _("Went back")
        case "dialog", {"accept": False}:
            return _("Dismissed the browser’s dialog")
        case "dialog", {}:
            return _("Accepted the browser’s dialog")
        case "tab", {}:
            return _("Switched to tab {number}", number=call.args.get("number"))
        case "more", {}:
            return _("Read more of the page")
        case "find", {}:
            return _("Searched the page for {text}", text=text)
        case "wait", {}:
            return _("Waited for the page")
        case "screenshot", {}:
            return _("Looked at a picture of the page")
        case _:
            return call.name


def changes(held: Held) -> list[str]:
    """Returns one line for each thing that a write changes.

    They are the database's, if it was asked. If not even the page tells what changes, the lines are the request's
    fields that are not known to be unchanged.
    """
    if held.summary and any(line.changes or line.is_deletion for line in held.summary.records):
        others = [each for each in held.changes if each.name and each.name not in held.summary.fields]
        in_page_words = changes(held.model_copy(update={"summary": None, "changes": others})) if others else []
        return [*map(record_sentence, held.summary.records), *in_page_words]
    if held.changes:
        empty = _("(empty)")
        return [
            _(
                "{label}: {before} → {after}",
                label=each.label,
                before=each.before or empty,
                after=each.after or empty,
            )
            if each.is_before_known
            else _("{label}: {value}", label=each.label, value=each.after or empty)
            for each in held.changes
        ]
    left_out = {*held.unchanged, *held.masked}
    fields = [each.fields for each in held.operations] or [held.fields]
    lines = [each.name for each in held.operations if each.name]
    for name, value in (pair for each in fields for pair in each.items()):
        if name not in left_out and any(values_of(value)):
            lines.append(_("{label}: {value}", label=name, value=", ".join(values_of(value))))
    return lines


def spent_budget(name: str) -> str:
    """Returns a sentence that says which budget the agent spent."""
    return {
        "steps": _("The agent used all the steps that it was allowed."),
        "tokens": _("The agent used all the tokens that it was allowed."),
        "time": _("The agent ran out of time."),
        "calls": _("The model kept thinking and gave no answer."),
        "approvals": _("The agent asked for more approvals than it was allowed."),
        "loop": _("The agent went round in circles, and was stopped."),
    }.get(name, _("The agent spent one of its budgets."))


def how_often(limit: int | None) -> str:
    """Returns the words for how many times a mandate allows a write."""
    if limit is None:
        return _("as often as needed")
    return _("once") if limit == 1 else ngettext("up to {count} time", "up to {count} times", limit)


def clause(granted: Clause) -> str:
    """Returns one line that describes one write of a mandate."""
    values = [
        _(
            "{label}: {value}",
            label=label,
            value=_("to be looked up") if value is None else quoted(value, len(value)),
        )
        for label, value in granted.values
    ]
    narrowed = [
        _("{label}: {value}", label=label, value=_("among those with {conditions}", conditions=conditions))
        for label, conditions in granted.narrowed.items()
    ]
    return " · ".join([f"{granted.title}, {how_often(granted.limit)}", *values, *narrowed])
