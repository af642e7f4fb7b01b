"""Drafts entries for a target's `operations`, from the writes that were seen."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import ValidationError

from paraphe.authoring.drafting import incidental
from paraphe.authoring.drafting.proposals import ID_IN_A_PATH, Proposal, is_a_write
from paraphe.authoring.exchanges import Exchange
from paraphe.authoring.yaml_editing import Inline, InlineList
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.mandates import PLACEHOLDER, Catalogue, WriteSpec
from paraphe.contracts.operations import BODY, Operation, OperationMatch, may_fit
from paraphe.contracts.policy_advice import says_it_writes
from paraphe.rows.parsing.words import fold

_TECHNICAL_FIELD = re.compile(r"_.*|\?.*|utf8|commit|continue|back_url|.*(csrf|token|nonce|journal_id).*", re.I)
_CONTEXT = re.compile(r"(?:^|\.)(?:_timestamp|client|language|lang|tz)(?:\.|$)")


def operations(exchanges: list[Exchange], ignore: Ignore, known: Catalogue) -> list[Proposal]:
    """Returns a proposal for each kind of write that the catalogue `known` does not have yet."""
    found: dict[str, Proposal] = {}
    routes = [route for spec in known.values() for route in spec.match]
    for exchange in exchanges:
        is_upkeep = exchange.rows and not is_a_write(Exchange(rows=exchange.rows), ignore)
        for operation in exchange.operations if is_a_write(exchange, ignore) and not is_upkeep else ():
            name = _name(operation)
            if operation.doubt or name in known or any(_is_route_of(route, operation) for route in routes):
                continue
            is_unknown = exchange.background and not exchange.was_sent and not says_it_writes(operation)
            if is_unknown or incidental.is_upkeep(name):
                continue
            spec = _spec(operation, exchange)
            try:
                WriteSpec.model_validate(spec)
            except ValidationError:  # a field's name that no catalogue can hold
                continue
            found.setdefault(name, Proposal(("operations",), {name: spec}, _route_in_words(spec["match"])))
    return list(found.values())


def _route_in_words(match: dict[str, Any]) -> str:
    return str(match.get("operation") or f"{match['method']} {match['path']}")


def _is_route_of(route: OperationMatch, operation: Operation) -> bool:
    return may_fit(
        route.model_copy(update={"path": PLACEHOLDER.sub("*", route.path), "fields": {}}), operation, False
    )


def _name(operation: Operation) -> str:
    if operation.name:
        words = _words(operation.name.removeprefix("model."))
    else:
        verb = {"PATCH": "edit", "PUT": "edit", "DELETE": "delete"}.get(operation.method)
        if verb is None and not ID_IN_A_PATH.search(operation.path) and operation.path.endswith("s"):
            verb = "add"
        words = [*filter(None, [verb]), *_words(ID_IN_A_PATH.sub("", operation.path))]
    return _identifier(list(dict.fromkeys(words)), "write")


def _spec(operation: Operation, exchange: Exchange) -> dict[str, Any]:
    """Returns a write's entry. Each id of its path, and each field that is not ignored, becomes a named value."""
    values: dict[str, Any] = {}

    def hole_for_id(found: re.Match[str]) -> str:
        owner = _words(operation.path[: found.start()])[-1:]
        name = _unused(_identifier([*(word.removesuffix("s") for word in owner), "id"], "id"), values)
        values[name] = "As in its address."
        return f"{{{name}}}"

    match = Inline(method=operation.method, path=ID_IN_A_PATH.sub(hole_for_id, operation.path))
    if operation.name:
        match["operation"] = operation.name
    ignored = InlineList(_ignored(operation, exchange))
    fields = {}
    for field in operation.fields:
        if not any(
            field == each or (field.startswith(each.removesuffix("*")) and each.endswith("*"))
            for each in ignored
        ):
            name = _unused(
                _identifier(_words(field)[-1:] if operation.name else _inner_words(field), "value"), values
            )
            values[name], fields[field] = Inline(optional=True), f"{{{name}}}"
    if fields:
        match["fields"] = fields
    spec = {"title": _title(operation), "values": Inline(values), "match": match, "ignore": ignored}
    return {key: value for key, value in spec.items() if value}


def _ignored(operation: Operation, exchange: Exchange) -> Iterator[str]:
    """Yields the fields that say nothing of what a write does, such as tokens and stamps.

    They include the user's whole context, which a call's last argument often holds.
    """
    contexts = {field[: found.start()] for field in operation.fields if (found := _CONTEXT.search(field))}
    yield from (f"{prefix}.*" for prefix in sorted(contexts) if prefix and operation.name)
    masked = exchange.held.masked if exchange.held else []
    for field in operation.fields:
        is_stamp = incidental.is_stamp("_".join(_inner_words(field)))
        is_envelope = operation.name and field in ("id", "jsonrpc", "method", "query", "operationName")
        if field in masked or field == BODY or _TECHNICAL_FIELD.fullmatch(field) or is_stamp or is_envelope:
            yield field


def _title(operation: Operation) -> str:
    return " ".join(_words(_name(operation))).capitalize()


def _words(text: str) -> list[str]:
    return re.findall(r"[a-z][a-z0-9]*", fold(re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", text)))


def _inner_words(field: str) -> list[str]:
    """Returns the words that name a field itself: "due" and "date" for `issue[due_date]`."""
    return _words(field.partition("[")[2]) or _words(field)


def _identifier(words: list[str], default: str) -> str:
    return "_".join(words)[:56] or default


def _unused(name: str, taken: dict[str, Any]) -> str:
    """Returns the name, with a number after it if it is taken."""
    names = (name, *(f"{name}_{n}" for n in range(2, len(taken) + 3)))
    return next(each for each in names if each not in taken and each != "times")
