"""Writes a held request as lines of text, in which nothing that a page wrote can pass for a line of the gate's."""

from paraphe.contracts.browser import FieldChange, Held
from paraphe.contracts.operations import MESSAGE, Operation, values_of
from paraphe.service.text import plain, visible

_DOUBTS = {
    "name": "The gate could not tell which operation this is.",
    "fields": "The gate could not read this body: it may hold anything.",
}


def in_words(held: Held) -> str:
    """Returns the text that the operator reads: the request, its record, its changes, its fields and any warnings."""
    lines = [_title(held), *_record(held), *_changes(held), *_request(held), *_warnings(held)]
    return "\n".join(visible(line) for line in lines)


def _title(held: Held) -> str:
    if held.method == MESSAGE:
        return f"{MESSAGE} on the WebSocket {held.url}"
    methods = {operation.method for operation in held.operations}
    if held.method == "WEBSOCKET" or len(methods) > 1 or methods == {held.method}:
        return f"{held.method} {held.url}"
    return f"{methods.pop()} {held.url} (sent as {held.method})"


def _record(held: Held) -> list[str]:
    headings = [held.heading] if held.heading else []
    return [f"On the page: {words}" for words in headings + held.record]


def _changes(held: Held) -> list[str]:
    found = [line for change in held.changes if change.name for line in _change(change)]
    others = [line for change in held.changes if not change.name for line in _change(change)]
    lines = []
    if found:
        lines += ["Changes, in the page's words:", *found]
    if others:
        lines += ["Also entered on this page, and not found as such in the request:", *others]
    return lines


def _change(change: FieldChange) -> list[str]:
    before = f"{change.before or '(empty)'} → " if change.is_before_known else ""
    text = f"  {plain(change.label)}: {before}{change.after or '(empty)'}"
    if not change.name:
        return _split_lines(text)
    if not change.raw_after:
        return _split_lines(f"{text}  [{visible(change.name)} is not sent]")
    if [change.after] == change.raw_after:
        return _split_lines(f"{text}  [{visible(change.name)}]")
    return _split_lines(f"{text}  [{visible(change.name)} = {_quoted(change.raw_after)}]")


def _request(held: Held) -> list[str]:
    lines = []
    for operation in held.operations:
        if title := _operation_title(operation, held):
            lines.append(title)
        for name, value in operation.fields.items():
            note = " (as in the form)" if name in held.unchanged else ""
            lines += _split_lines(f"  {visible(name)} = {_quoted(values_of(value))}{note}")
        if operation.other_methods:
            lines.append(f"Some servers would take its method for {', '.join(operation.other_methods)}.")
        if operation.doubt:
            lines.append(_DOUBTS[operation.doubt])
    return lines


def _operation_title(operation: Operation, held: Held) -> str | None:
    if operation.position is not None:
        place = f"Operation {operation.position + 1} of {len(held.operations)}"
        return f"{place}: {operation.name}" if operation.name else f"{place}:"
    if operation.name:
        return f"Operation: {operation.name}"
    return "Fields:" if operation.fields and (held.changes or held.heading or held.record) else None


def _warnings(held: Held) -> list[str]:
    lines = []
    if held.page:
        lines.append(f"After {held.control or 'an action'} on {held.page}")
    if held.masks_more:
        lines.append("Part of this request is masked as a secret. Refuse it unless you expect one there.")
    if held.method == "WEBSOCKET":
        lines.append("Approving opens a channel. Each message that the page sends on it is judged on its own.")
    if held.mandate == "outside":
        lines.append("This write is outside the mandate that was signed for this task.")
    elif held.mandate == "open":
        lines.append("It is within the mandate, which leaves part of it open.")
    if held.repeat:
        lines.append("This same request was already sent once.")
    return lines


def _quoted(values: list[str]) -> str:
    return ", ".join('"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"' for value in values)


def _split_lines(text: str) -> list[str]:
    """Splits a text into lines, and marks the later ones with `|` to show that they continue a value."""
    first, *rest = text.replace("\r\n", "\n").split("\n")
    return [first, *(f"    | {line}" for line in rest)]
