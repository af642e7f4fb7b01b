"""Splits a form that edits several records into its rows."""

import re

from paraphe.browser.gate.form_facts import FormFacts
from paraphe.contracts.catalogue import Route, WriteSpec
from paraphe.contracts.ignore import matches_any
from paraphe.contracts.operations import Operation, glob, values_of
from paraphe.contracts.readings import FormRow


def rows_of(operation: Operation, facts: FormFacts, route: Route, spec: WriteSpec) -> list[FormRow]:
    """Returns the rows of a request, with values only in those that write something.

    A route has rows if a `record` value and another value stand under one `*`, as in `form-*-id` and `form-*-status`.
    """
    rows: dict[str, FormRow] = {}
    for pattern, record, places in _families(route, spec):
        for name in operation.fields:
            if (found := pattern.match(name)) and found[0] not in rows:
                rows[found[0]] = _read_row(
                    FormRow(prefix=found[0], record=record), places, operation, facts, route, spec
                )
    return list(rows.values())


def _families(route: Route, spec: WriteSpec) -> list[tuple[re.Pattern[str], str, dict[str, str]]]:
    """Returns, for each kind of row: the pattern of its prefix, its `record` value, and the value at each place."""
    by_prefix: dict[str, dict[str, str]] = {}
    for place, wanted in route.fields.items():
        found = re.match(r"[^*]*\*[^*]", place)
        if found and isinstance(wanted, str) and route.values_in(place):
            by_prefix.setdefault(found[0], {})[place] = route.values_in(place)[0]
    families = []
    for prefix, places in by_prefix.items():
        records = [value for value in places.values() if value in spec.records]
        if records and len(places) > 1:
            families.append((re.compile(re.escape(prefix).replace(r"\*", ".+?")), records[0], places))
    return families


def _read_row(
    row: FormRow, places: dict[str, str], operation: Operation, facts: FormFacts, route: Route, spec: WriteSpec
) -> FormRow:
    """Fills in a row's key, and its values unless the whole row is as the form had it."""
    ignored = [*spec.ignore, *route.ignore]
    writes = False
    for name in (name for name in operation.fields if name.startswith(row.prefix)):
        value = next((value for place, value in places.items() if glob(place, name)), None)
        text = values_of(operation.fields[name])[-1]
        is_unchanged = name in facts.unchanged
        if value == row.record:
            row.key = text
        elif value and not (is_unchanged and spec.values[value].optional):
            row.values[value], writes = text, True
        writes |= not (is_unchanged or matches_any(name, ignored))
    if writes and row.key:
        row.values[row.record] = row.key
    return row
