"""Matches an operation with one route of the catalogue, and reads the values that a mandate speaks of."""

import re
from dataclasses import dataclass

from paraphe.contracts.browser import Held
from paraphe.contracts.ignore import matches_any
from paraphe.contracts.mandates import PLACEHOLDER, WriteSpec, field_placeholders
from paraphe.contracts.operations import Fields, Operation, OperationMatch, field_key, fits, glob, values_of


@dataclass
class RouteValues:
    """Holds what an operation sends for each `{value}` of a route."""

    sent: dict[str, list[str]]
    """This maps each value's name to its texts. An optional value is left out if its field is unchanged."""
    trusts_page: bool
    """It is true if some field was accepted only because the page says that it is unchanged."""


def read_route_values(
    operation: Operation, held: Held, route: OperationMatch, spec: WriteSpec
) -> RouteValues | None:
    """Returns the operation's values. Returns None if the route does not account for all that it sends."""
    sent = _values_in_path(route.path, operation.path)
    if sent is None or not _fits_fixed_parts(route, operation) or _is_ambiguous(operation):
        return None
    fields = _with_unticked_boxes(operation.fields, held)
    if any(_is_other_spelling(name, route) for name in fields):
        return None
    must_be_unchanged = []
    for name, texts in fields.items():
        value = _value_held_by(name, route)
        if value is None:
            if not _is_accounted_for(name, held, route, spec):
                must_be_unchanged.append(name)
        elif spec.values[value].optional and name in held.unchanged:
            must_be_unchanged.append(name)
        else:
            sent.setdefault(value, []).extend(values_of(texts))
    if not set(must_be_unchanged) <= set(held.unchanged) or _lacks_required_value(sent, spec):
        return None
    return RouteValues(sent, trusts_page=bool(must_be_unchanged))


def _values_in_path(pattern: str, path: str) -> dict[str, list[str]] | None:
    """Returns the text at each `{value}` of a path's pattern. Returns None if the path has no place for them."""
    texts, names = PLACEHOLDER.split(pattern)[::2], PLACEHOLDER.findall(pattern)
    if not names:
        return {}
    expression = r"([^/;\\]+)".join(re.escape(text).replace(r"\*", "[^/]*") for text in texts)
    found = re.fullmatch(expression, path)
    return {name: [text] for name, text in zip(names, found.groups(), strict=True)} if found else None


def _fits_fixed_parts(route: OperationMatch, operation: Operation) -> bool:
    """Returns whether the operation matches the route when each `{value}` may be anything."""
    holes = field_placeholders(route)
    fixed_fields = {name: wanted for name, wanted in route.fields.items() if name not in holes}
    return fits(
        route.model_copy(update={"path": PLACEHOLDER.sub("*", route.path), "fields": fixed_fields}), operation
    )


def _is_ambiguous(operation: Operation) -> bool:
    """Returns whether some server could find other values in the operation than the gate did."""
    pairs = {(name, value) for name, values in operation.fields.items() for value in values_of(values)}
    return bool(operation.doubt) or not set(operation.other_fields) <= pairs


def _with_unticked_boxes(fields: Fields, held: Held) -> Fields:
    """Adds an empty field for each box that was unticked, since a form sends nothing for that change."""
    unticked: Fields = {change.name: "" for change in held.changes if change.name and not change.raw_after}
    return unticked | fields


def _value_held_by(name: str, route: OperationMatch) -> str | None:
    """Returns the name of the `{value}` that the route expects in a field, if there is one."""
    return next((value for pattern, value in field_placeholders(route).items() if glob(pattern, name)), None)


def _is_other_spelling(name: str, route: OperationMatch) -> bool:
    """Returns whether a field holds no value of the route, though some server would take it for one that does."""
    return _value_held_by(name, route) is None and field_key(name) in map(field_key, field_placeholders(route))


def _is_accounted_for(name: str, held: Held, route: OperationMatch, spec: WriteSpec) -> bool:
    """Returns whether a field that holds no value is fixed by the route, is a secret, or is ignored."""
    return name in route.fields or name in held.masked or matches_any(name, spec.ignore)


def _lacks_required_value(sent: dict[str, list[str]], spec: WriteSpec) -> bool:
    return any(name not in sent for name, about in spec.values.items() if not about.optional)
