"""Drafts entries for a target's `operations`, from the writes that were seen."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from pydantic import ValidationError

from paraphe.authoring.drafting.proposal import Proposal
from paraphe.authoring.exchanges import ID_IN_A_PATH, Exchange
from paraphe.authoring.yaml_editing import Inline, InlineList
from paraphe.contracts.mandates import PLACEHOLDER, Catalogue, WriteSpec
from paraphe.contracts.operations import BODY, Operation, OperationMatch, may_fit
from paraphe.contracts.policy_advice import says_it_writes
from paraphe.rows.parsing.words import fold

_ENVELOPE = ("id", "jsonrpc", "method", "query", "operationName")  # JSON-RPC and GraphQL define these fields.


def operations(writes: list[Exchange], known: Catalogue, repeated: Sequence[Exchange] = ()) -> list[Proposal]:
    """Returns a proposal for each kind of write that the catalogue `known` does not have yet.

    `repeated` are the exchanges of another play that had the same outcome.
    """
    found: dict[str, Proposal] = {}
    routes = [route for spec in known.values() for route in spec.match]
    for exchange in writes:
        for operation in exchange.operations:
            name = _name(operation)
            if operation.doubt or name in known or any(_is_route_of(route, operation) for route in routes):
                continue
            if exchange.background and not exchange.was_sent and not says_it_writes(operation):
                continue
            again = [each for other in repeated for each in other.operations if _is_same_call(each, operation)]
            spec = _spec(operation, InlineList(_ignored(operation, exchange, again)))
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


def _spec(operation: Operation, ignored: InlineList) -> dict[str, Any]:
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
    fields = {}
    for field in operation.fields:
        if field not in ignored:
            name = _unused(
                _identifier(_words(field)[-1:] if operation.name else _inner_words(field), "value"), values
            )
            values[name], fields[field] = Inline(optional=True), f"{{{name}}}"
    if fields:
        match["fields"] = fields
    spec = {"title": _title(operation), "values": Inline(values), "match": match, "ignore": ignored}
    return {key: value for key, value in spec.items() if value}


def _is_same_call(first: Operation, second: Operation) -> bool:
    return (first.method, first.path, first.name) == (second.method, second.path, second.name)


def _ignored(operation: Operation, exchange: Exchange, again: list[Operation]) -> Iterator[str]:
    """Yields the fields that say nothing of what a write does.

    They are the protocol's own, the secrets that the gate hides, and those that had another value in a play that gave
    the same rows.
    """
    masked = exchange.held.masked if exchange.held else []
    for field, value in operation.fields.items():
        has_varied = len(again) == 1 and again[0].fields.get(field) != value
        # A value that a new row got from a sequence varies too, but it says which record is meant.
        is_stored = any(value in (row.after or row.key).values() for row in exchange.rows)
        if (
            field in masked
            or field == BODY
            or (operation.name and field in _ENVELOPE)
            or (has_varied and not is_stored)
        ):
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
