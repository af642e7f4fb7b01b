"""Proposes policy lines for the requests that a page made by itself, and warns of rules that are misleading."""

import json
import re
from collections.abc import Iterable

from paraphe.contracts.browser import GateEvent, Held, Policy, Rule
from paraphe.contracts.events import Event
from paraphe.contracts.operations import BODY, MESSAGE, Operation, fits, may_fit
from paraphe.contracts.wire import Wire, origin_of
from paraphe.service.secrets import MASK
from paraphe.service.text import quoted

_MOST_LINES = 50
_LONGEST_CHOICE = 100
# The value of these fields often chooses what a URL does.
_CHOOSERS = {"action", "op", "operation", "cmd", "command", "(Next-Action)", "(SOAPAction)", "(X-Amz-Target)"}
_MESSAGE_CHOOSERS = {"type", "event", BODY}
_READING = {
    *("read", "search", "get", "list", "find", "count", "fetch", "view", "query", "lookup"),
    *("filter", "preview", "autocomplete", "suggest", "onchange", "poll", "ping", "bus", "subscription"),
}
_WRITING = {
    *("write", "create", "update", "delete", "remove", "destroy", "unlink", "save", "set", "add", "insert"),
    *("copy", "move", "send", "cancel", "confirm", "approve", "archive", "import", "execute", "mark"),
}


class Advice(Wire):
    """Holds one message about the policy, which may propose a line for it."""

    message: str
    passes: Operation | None = None
    """If the message proposes a `read` rule, this is the operation from which the rule was made."""


def policy_advice(events: list[Event], other_writes: Iterable[Operation] = ()) -> list[Advice]:
    """Returns advice on the blocked origins and the held background requests among these events.

    No proposed rule passes a write that is among the events or in `other_writes`.
    """
    writes = [*writes_seen(events), *other_writes]
    found: list[Advice] = []
    for event in events:
        if event.type == "gate" and event.gate.type == "blocked" and origin_of(event.gate.url):
            found.append(Advice(message=_advise_on_origin(event.gate)))
        elif event.type == "approval" and event.held.background and event.held.method != "GET":
            # A GET gets no advice: it is held only if a rule or its own words say that it writes.
            found += filter(None, (_advise_on_operation(each, writes) for each in event.held.operations))
    return list({advice.message: advice for advice in found}.values())[:_MOST_LINES]


def is_safe(advice: Advice, writes: Iterable[Operation]) -> bool:
    """Returns whether the rule that a piece of advice proposes, if any, passes none of these writes.

    It is used to check one trial's advice again, once the writes of the other trials are known.
    """
    if advice.passes is None:
        return True
    rule = narrowest_rule(advice.passes)
    return rule is not None and not any(may_pass(rule, write) for write in writes)


def outline(operation: Operation) -> Operation:
    """Returns a copy of an operation without its fields, except those that choose what it does."""
    return operation.model_copy(update={"fields": _choosing_fields(operation), "position": None})


def writes_seen(events: list[Event]) -> list[Operation]:
    """Returns the held operations among these events that must be taken for writes."""
    approved = {event.held.id for event in events if event.type == "decision" and event.outcome == "approved"}
    holds = [event.held for event in events if event.type == "approval"]
    return [each for held in holds for each in held.operations if _may_write(each, held, held.id in approved)]


def policy_warnings(policy: Policy) -> list[str]:
    """Returns a warning for each rule that does not mean what it seems to."""
    warnings = []
    for number, rule in enumerate(policy.rules, 1):
        for name, value in rule.fields.items():
            if isinstance(value, str) and "*" in value:
                pattern = ".*".join(re.escape(part) for part in value.split("*"))
                warnings.append(
                    f"Policy rule {number}: `*` is literal in a field's value, so {name} must be exactly "
                    f"{quoted(value)}. For a pattern, write fields: {{{quoted(name)}: {{pattern: {quoted(pattern)}}}}}"
                )
            if name.endswith("operationName") and rule.action == "allow" and not rule.operation:
                warnings.append(
                    f"Policy rule {number}: a mutation can take any {name}. "
                    'To pass a query alone, write {action: read, operation: "query NAME"}'
                )
    return warnings


def says_it_writes(operation: Operation) -> bool:
    """Returns whether an operation is a mutation or a DELETE, or has a verb such as `save`."""
    return operation.is_mutation or operation.method == "DELETE" or bool(_verb_words(operation) & _WRITING)


def says_it_reads(operation: Operation) -> bool:
    """Returns whether an operation looks read-only.

    It does if it is a GraphQL query or subscription, or is named with a word such as `list` and none such as `save`.
    """
    if operation.doubt or operation.other_methods:
        return False
    if operation.name and operation.name.partition(" ")[0] in ("query", "subscription"):
        return not operation.is_mutation
    return bool(_verb_words(operation) & _READING) and not says_it_writes(operation)


def _may_write(operation: Operation, held: Held, is_approved: bool) -> bool:
    """Returns whether a held operation must be taken for a write.

    Nothing proves that a request only reads. So the signs that it writes are checked first, and only then the
    words that say that it reads.
    """
    if not held.background or operation.is_mutation or operation.doubt or operation.other_methods:
        return True
    if held.method == "WEBSOCKET" or says_it_reads(operation):
        return False
    return says_it_writes(operation) or is_approved or operation.name is not None


def _verb_words(operation: Operation) -> set[str]:
    """Returns the lower-case words of an operation's verb.

    Only a name's last part counts: `order.list.cancel` cancels.
    """
    verbs = list(_choosing_fields(operation).values())
    if operation.name and operation.name != "call":
        verbs.append(re.split(r"[./]", operation.name)[-1])
    elif not verbs:
        verbs.append(operation.path.rstrip("/").rpartition("/")[2])
    words = [word.lower() for verb in verbs for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", verb)]
    return {"onchange"} if words[:2] == ["on", "change"] else set(words)


def _choosing_fields(operation: Operation) -> dict[str, str]:
    """Returns the fields that choose what an unnamed operation does, such as `action=list`."""
    if operation.name:
        return {}
    names = _CHOOSERS | _MESSAGE_CHOOSERS if operation.method == MESSAGE else _CHOOSERS
    fields = {name.lstrip("?"): value for name, value in operation.fields.items()}
    return {name: value for name, value in fields.items() if name in names and isinstance(value, str)}


def _advise_on_origin(event: GateEvent) -> str:
    """Returns the advice for a request that was blocked because of its origin."""
    origin = str(origin_of(event.url))
    if event.kind == "subresource" and event.method == "GET":
        return f"Blocked {origin}. If it serves the application's assets: policy: {{asset_origins: [{quoted(origin)}]}}"
    return f"Blocked {origin}. If it is part of the application: origins: [{quoted(origin)}]"


def _advise_on_operation(operation: Operation, writes: list[Operation]) -> Advice | None:
    """Returns the advice for a held background operation, or None if there is nothing useful to say."""
    rule = narrowest_rule(operation)
    what = " ".join(filter(None, [operation.method, operation.path, operation.name]))
    if rule is None:
        return None
    if operation in writes:
        if operation.is_mutation or _verb_words(operation) & _WRITING:
            return None
        return Advice(
            message=f"Held a background {what}. No rule is advised: nothing in it says that it only reads."
        )
    if any(may_pass(rule, write) for write in writes):
        return Advice(
            message=f"Held a background {what}. No rule is advised: it would also pass a write of this run."
        )
    line = f"policy: {{rules: [{_as_yaml(rule)}]}} (`drop` for telemetry)"
    return Advice(message=f"Held a background {what}. If it only reads: {line}", passes=outline(operation))


def may_pass(rule: Rule, write: Operation) -> bool:
    """Returns whether a rule could let a write through, as some server reads that write."""
    return fits(rule, write) or (write.method == rule.method and may_fit(rule, write, other_routes=False))


def narrowest_rule(operation: Operation) -> Rule | None:
    """Returns the narrowest `read` rule that passes an operation, or None if no safe rule can be written."""
    choices = _choosing_fields(operation)
    texts = [operation.path, operation.name or "", *choices.values()]
    # A page chose these texts, and in a target file `*` and `${` would mean more than themselves.
    if any(sign in text for text in texts for sign in ("*", "${", MASK)) or not operation.method.isalpha():
        return None
    if any(len(value) > _LONGEST_CHOICE for value in choices.values()):
        return None
    if operation.name is None and (operation.other_names or (operation.method == MESSAGE and not choices)):
        return None  # A rule without the operation's name would pass every call to that URL.
    names = [operation.name] if operation.name else None
    rule = Rule(
        action="read", method=operation.method, path=operation.path, operation=names, fields=dict(choices)
    )
    return rule if fits(rule, operation) else None


def _as_yaml(rule: Rule) -> str:
    parts = [f"action: {rule.action}", f"method: {rule.method}", f"path: {quoted(rule.path)}"]
    if rule.operation:
        parts.append(f"operation: {quoted(rule.operation[0])}")
    if rule.fields:
        parts.append(f"fields: {json.dumps(rule.fields, ensure_ascii=False)}")
    return "{" + ", ".join(parts) + "}"
