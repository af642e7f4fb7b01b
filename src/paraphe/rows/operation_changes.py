"""Reads the `changes` of a catalogue's operation, and looks for them among the rows that a write changed."""

from collections.abc import Mapping
from dataclasses import dataclass
from itertools import product
from typing import Any

from pydantic import ValidationError

from paraphe.contracts.catalogue import PLACEHOLDER, WriteSpec, placeholders_in
from paraphe.contracts.readings import CoveredWrite, FormRow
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


@dataclass
class AnnouncedChange:
    """Holds one row that a request should change: an entry of `changes`, with the request's text for each value."""

    entry: dict[str, Any]
    values: dict[str, str]

    def read(self) -> Change | None:
        """Returns the change, or None if the request holds no clear number or date where the entry expects one."""
        try:
            return read_change(self.entry, self.values)
        except ValidationError:
            return None

    def value_in(self, part: str, column: str) -> str | None:
        """Returns the name of the value that a column of `where` or `set` holds, or None for a constant."""
        return min(placeholders_in(self.entry[part][column]), default=None)


def announced_changes(spec: WriteSpec, write: CoveredWrite) -> list[AnnouncedChange]:
    """Returns the rows that a request must change. An entry stands for one row for each record of a batch."""
    announced = []
    for entry in (entry for entry in spec.changes if not read_change(entry).optional):
        for row, sent in write.by_row():
            if kept := _part_that_applies(entry, spec, sent, row):
                names = sorted(placeholders_in(kept))
                for texts in product(*(sent[name] for name in names)):
                    change = AnnouncedChange(kept, dict(zip(names, texts, strict=True)))
                    is_of_row = row is not None and not row.values.keys().isdisjoint(names)
                    if row is None or is_of_row or change not in announced:
                        announced.append(change)
    return announced


def _part_that_applies(
    entry: dict[str, Any], spec: WriteSpec, sent: Mapping[str, list[str]], row: FormRow | None
) -> dict[str, Any] | None:
    """Returns an entry without the columns whose value was not sent. Returns None if nothing of it is asked for."""
    edits_existing_row = row is not None and row.key and entry.get("insert") == spec.records[row.record].table
    if edits_existing_row or placeholders_in(entry.get("where")) - sent.keys():
        return None
    if placeholders_in(entry) <= sent.keys():
        return entry
    kept = {column: value for column, value in entry["set"].items() if placeholders_in(value) <= sent.keys()}
    entered = [name for name in placeholders_in(kept) if spec.values[name].optional or name not in spec.records]
    return entry | {"set": kept} if entered else None


def missing_changes(
    spec: WriteSpec, write: CoveredWrite, rows: list[RowChange], tables: Mapping[str, Columns]
) -> list[Change]:
    """Returns the changes that a request announces, and that no row shows."""
    missing = []
    for announced in announced_changes(spec, write):
        change = announced.read()
        if change is None or not any(_shows(row, change, tables[row.table]) for row in rows):
            missing.append(change or read_change(announced.entry))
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
