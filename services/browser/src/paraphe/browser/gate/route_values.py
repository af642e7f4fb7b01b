"""Matches an operation with one route of the catalogue, and reads the values that a mandate speaks of."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass, field

from paraphe.browser.gate.form_facts import FormFacts
from paraphe.browser.gate.form_rows import rows_of
from paraphe.browser.gate.value_matching import meaning_of
from paraphe.contracts.catalogue import PLACEHOLDER, Route, ValueSpec, WriteSpec
from paraphe.contracts.ignore import matches_any
from paraphe.contracts.operations import (
    Operation,
    OperationMatch,
    ValuePattern,
    field_key,
    fits,
    glob,
    values_of,
)
from paraphe.contracts.readings import FormRow

Found = list[tuple[str, str]]
"""Each pair is the name of a value, and a text that the request holds for it."""


@dataclass
class RouteValues:
    """Holds what an operation sends for each value of a route, and sorts its fields by what accounts for them."""

    sent: dict[str, list[str]] = field(default_factory=dict)
    """This maps each value's name to its texts, one for each write. An unchanged optional value is left out."""
    spellings: dict[str, set[str]] = field(default_factory=dict)
    """This holds every text of each value, even one that only says the same thing again."""
    named: set[str] = field(default_factory=set)
    """These fields are values or constants of the route."""
    doubtful: set[str] = field(default_factory=set)
    """These fields pass only because the page says that they are unchanged. One that is left out is `no NAME`."""
    foreign: set[str] = field(default_factory=set)
    """Nothing accounts for these fields."""
    holds: dict[str, list[str]] = field(default_factory=dict)
    """This gives the names of the values that each field holds, even if it is unchanged."""
    rows: list[FormRow] = field(default_factory=list)


def is_same_record(first: RouteValues, second: RouteValues) -> bool:
    """Returns whether two operations on one request read some value alike, so that they are about one record."""
    return any(texts in second.sent.values() for texts in first.sent.values())


def read_route_values(
    operation: Operation, facts: FormFacts, route: Route, spec: WriteSpec
) -> RouteValues | None:
    """Returns the operation's values. Returns None if it is not of this route, or if it contradicts itself."""
    operation = operation.model_copy(update={"fields": dict.fromkeys(facts.emptied, "") | operation.fields})
    in_path = _values_in_path(route.path, operation.path)
    if in_path is None or not _fits_fixed_parts(route, operation) or _is_ambiguous(operation):
        return None
    result, ignored = RouteValues(rows=rows_of(operation, facts, route, spec)), [*spec.ignore, *route.ignore]
    places: dict[str, Found] = {f"/{number}": [pair] for number, pair in enumerate(in_path)}
    for name, texts in operation.fields.items():
        place = _place_of(name, route)
        if place is None and _is_other_spelling(name, route):
            return None
        found = _values_in_field(route, place, values_of(texts), spec) if place else []
        is_a_list = operation.is_json and len(values_of(texts)) > 1
        if found is None or (place and is_a_list and not found and isinstance(route.fields[place], str)):
            return None
        if found:
            result.holds[name] = list(dict.fromkeys(value for value, _ in found))
        row = next((row for row in result.rows if found and name.startswith(row.prefix)), None)
        if row and len(found) > 1:  # Servers differ on which of them goes with the row.
            return None
        is_optional = all(spec.values[value].optional for value, _ in found)
        if row and found[0][0] == row.record and row.record not in row.values:
            # This is the key of a row that writes nothing, or the blank key of a new row.
            (result.doubtful if row.key else result.named).add(name)
        elif found and is_optional and name in facts.unchanged and not (row and found[0][0] == row.record):
            result.doubtful.add(name)
        elif name in route.counts:
            count = sum(row.record == route.counts[name] and bool(row.key) for row in result.rows)
            (result.named if values_of(texts) == [str(count)] else result.foreign).add(name)
        elif place:
            result.named.add(name)
            places.setdefault(place if glob(place, name) else f"also {name}", []).extend(found)
        elif name not in facts.tokens and not matches_any(name, ignored):
            # An operation that says what it changes was proven with its own button. Another may do anything.
            is_other_button = name in facts.buttons and bool(spec.changes)
            (result.doubtful if name in facts.unchanged and not is_other_button else result.foreign).add(name)
    result.doubtful |= {
        f"no {name}" for name in facts.left_out - facts.emptied if not matches_any(name, ignored)
    }
    has_constants = all(_is_in_its_place(name, route, operation, ignored) for name in route.fields)
    return result if has_constants and _gather(places, spec, operation.is_json, result) else None


def _is_in_its_place(place: str, route: Route, operation: Operation, ignored: list[str]) -> bool:
    """Returns whether a route's field is where the route expects it, or else is not sent and may be left out.

    A list may not be left out. A field of the body may not move to the query, where the server may not look for it.
    """
    if place in operation.fields:
        return True
    if isinstance(route.fields[place], list):
        return False
    return f"?{place}" not in operation.fields or matches_any(f"?{place}", ignored)


def _values_in_path(pattern: str, path: str) -> Found | None:
    """Returns the text at each `{value}` of a path's pattern. Returns None if the path has no place for them."""
    texts, names = PLACEHOLDER.split(pattern)[::2], PLACEHOLDER.findall(pattern)
    if not names:
        return []
    expression = r"([^/;\\]+)".join(re.escape(text).replace(r"\*", "[^/]*") for text in texts)
    found = re.fullmatch(expression, path)
    return list(zip(names, found.groups(), strict=True)) if found else None


def _fits_fixed_parts(route: Route, operation: Operation) -> bool:
    """Returns whether the operation matches the route when each `{value}` may be anything."""
    fixed_fields = {
        name: wanted
        for name, wanted in route.fields.items()
        if isinstance(wanted, ValuePattern) or (isinstance(wanted, str) and not route.values_in(name))
    }
    path = PLACEHOLDER.sub("*", route.path)
    match = OperationMatch.model_construct(
        method=route.method, path=path, operation=route.operation, fields=fixed_fields
    )
    return fits(match, operation)


def _is_ambiguous(operation: Operation) -> bool:
    """Returns whether some server could find other values in the operation than the gate did."""
    pairs = {(name, value) for name, values in operation.fields.items() for value in values_of(values)}
    return bool(operation.doubt) or not set(operation.other_fields) <= pairs


def _place_of(name: str, route: Route) -> str | None:
    """Returns the route's entry for a field. A field of the query may say again what one of the body says."""
    if name in route.fields:
        return name
    with_values = [place for place in route.fields if route.values_in(place)]
    by_pattern = [place for place in with_values if glob(place, name)]
    elsewhere = [place for place in route.fields if place.removeprefix("?") == name.removeprefix("?")]
    return next(iter(by_pattern + elsewhere), None)


def _is_other_spelling(name: str, route: Route) -> bool:
    """Returns whether some server would take a field for one of the route's that holds values or a list."""
    places = [
        place for place, wanted in route.fields.items() if route.values_in(place) or isinstance(wanted, list)
    ]
    return field_key(name) in map(field_key, places)


def _values_in_field(route: Route, place: str, texts: list[str], spec: WriteSpec) -> Found | None:
    """Returns the values that a field holds. Returns None if it does not hold what the route's entry says."""
    wanted = route.fields[place]
    if isinstance(wanted, ValuePattern):
        matches = [re.fullmatch(wanted.pattern, text, re.S) for text in texts]
        groups = [pair for each in matches if each for pair in each.groupdict("").items()]
        return [pair for pair in groups if pair[0] in spec.values] if all(matches) else None
    items = wanted if isinstance(wanted, list) else [wanted] * len(texts)
    if len(items) != len(texts):
        return None
    found = []
    for item, text in zip(items, texts, strict=True):
        if hole := PLACEHOLDER.fullmatch(item):
            found.append((hole[1], text))
        elif item != text:
            return None
    return found


def _gather(places: dict[str, Found], spec: WriteSpec, is_json: bool, result: RouteValues) -> bool:
    """Fills in the result's values. Returns False if a required one is missing, or differs from one place to another."""
    by_value: dict[str, dict[str, list[str]]] = defaultdict(dict)
    for place, found in places.items():
        for name, text in found:
            by_value[name].setdefault(place, []).append(text)
    for name, about in spec.values.items():
        in_places = by_value.get(name, {})
        if all(place.startswith("also ") for place in in_places):
            if in_places or not about.optional:
                return False
            continue
        writes = [
            _one_for_each_write(about, texts, is_json or place.endswith("[]") or "*" in place)
            for place, texts in in_places.items()
        ]
        if not about.optional and any(set(each) != set(writes[0]) for each in writes):
            return False
        # A grant counts only its required values, so it cannot allow an optional one that is written twice.
        if about.optional and about.many and any(len(set(each)) < len(each) for each in writes):
            return False
        result.sent[name] = max(writes, key=len)
        result.spellings[name] = {text for texts in in_places.values() for text in texts}
    return True


def _one_for_each_write(about: ValueSpec, texts: list[str], is_a_list: bool) -> list[str]:
    """Returns a field's values. One that is only said again counts once, unless the server may go through a list."""
    meanings = Counter(meaning_of(about, text) for text in texts)
    return list(meanings.elements() if is_a_list or about.many else meanings)
