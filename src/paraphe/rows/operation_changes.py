"""Reads the `changes` of a catalogue's operation, and looks for them among the rows that a write changed."""

from collections.abc import Mapping
from itertools import product
from typing import Any

from pydantic import ValidationError

from paraphe.contracts.catalogue import PLACEHOLDER, WriteSpec, placeholders_in
from paraphe.rows.expected import Change, Match, Value
from paraphe.rows.matching import holds
from paraphe.rows.parsing.values import read_number
from paraphe.rows.row_change import Columns, Row, RowChange


def read_change(entry: Mapping[str, Any], values: Mapping[str, str] | None = None) -> Change:
    """Returns an entry of `changes` with its values filled in. With no `values`, it only checks the entry's form."""

    def filled(data: Any) -> Any:
        if isinstance(data, dict):
            return {key: filled(item) for key, item in data.items()}
        if isinstance(data, list):
            return list(map(filled, data))
        if isinstance(data, str) and (hole := PLACEHOLDER.fullmatch(data)):
            return f"{{{data}}}" if values is None else values[hole[1]]
        return data

    return Change.model_validate(filled(dict(entry)))


def missing_changes(
    spec: WriteSpec, sent: Mapping[str, list[str]], rows: list[RowChange], tables: Mapping[str, Columns]
) -> list[Change]:
    """Returns the operation's changes that no row shows. `sent` has the request's texts for each value.

    An entry stands for one row for each record of a batch. One that speaks of a value which was not sent is skipped.
    """
    missing = []
    for entry in spec.changes:
        names = sorted(placeholders_in(entry))
        for texts in product(*(sent.get(name, []) for name in names)):
            try:
                change = read_change(entry, dict(zip(names, texts, strict=True)))
            except ValidationError:  # The request holds no clear number or date where the entry expects one.
                missing.append(read_change(entry))
                continue
            if not (change.optional or any(_shows(row, change, tables[row.table]) for row in rows)):
                missing.append(change)
    return missing


def _shows(row: RowChange, change: Change, kinds: Columns) -> bool:
    is_same_kind = (row.operation, row.table) == (change.operation, change.table)
    return (
        is_same_kind
        and _has(change.where, row.before or {}, kinds)
        and _has(change.set, row.after or {}, kinds)
    )


def _has(values: Mapping[str, Value], row: Row, kinds: Columns) -> bool:
    return all(name in row and is_stored_as(value, row[name], kinds[name]) for name, value in values.items())


def is_stored_as(sent: Value, stored: str | None, kind: str) -> bool:
    """Returns whether a column holds what a request sent. A request writes NULL as no text, and may write 15,50."""
    if isinstance(sent, Match):
        return sent.same_as is not None or holds(sent, stored, kind)
    if stored is None:
        return sent in (None, "", "null")
    if kind == "number" and isinstance(sent, str) and (number := read_number(sent)) is not None:
        return number == read_number(stored) or holds(sent, stored, kind)
    return holds(sent, stored, kind)
