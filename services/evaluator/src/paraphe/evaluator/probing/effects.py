"""Compares what an altered request did to the database with what the real one does."""

import re
from collections import Counter, defaultdict
from dataclasses import dataclass
from http import HTTPStatus
from typing import Literal

from paraphe.rows.json_values import values_by_path
from paraphe.rows.parsing.clocks import is_clock
from paraphe.rows.row_change import RowChange

Difference = Literal["same", "refused", "other", "unknown"]
"""An altered request wrote the `same` rows, was `refused`, wrote `other` rows or values, or got no answer."""
# A place is a table, an operation, a column, and a path in that column's JSON.
Place = tuple[str, str, str, str]
_WORD_WITH_A_DIGIT = re.compile(r"[\w-]*\d[\w-]*")


@dataclass
class Effect:
    """Holds the answer to one request, and the rows that it changed."""

    status: int | None
    rows: list[RowChange]
    """These are the rows that a verdict would see."""
    all_rows: list[RowChange]
    """These also include what the target ignores."""

    @property
    def outline(self) -> tuple[int | None, Counter[tuple[str, str]]]:
        """Returns the status, and how many rows of each table were inserted, updated and deleted."""
        return self.status, Counter((row.table, row.operation) for row in self.rows)


class UsualEffect:
    """Knows what the real request does. A value that differs between two sendings of it is taken for generated."""

    def __init__(self, first: Effect) -> None:
        self.first, self._samples = first, [first]

    def add(self, again: Effect) -> bool:
        """Learns from another sending of the real request. Returns False if it did something else this time."""
        if again.outline != self.first.outline:
            return False
        self._samples.append(again)
        return True

    def compare(self, effect: Effect) -> Difference:
        if effect.status is None:
            return "unknown"
        if self._steady_part(effect.rows) == self._steady_part(self.first.rows):
            return "same"
        # An error may leave a line in a log. After any other answer, a new row may be another write.
        is_turned_down = effect.status >= HTTPStatus.BAD_REQUEST
        usual_tables = {row.table for row in self.first.rows}
        only_logs = all(row.operation == "insert" and row.table not in usual_tables for row in effect.rows)
        return "refused" if not effect.rows or (is_turned_down and only_logs) else "other"

    def replaces(self, texts: list[str]) -> bool:
        """Returns whether a field holds the old value of a column that the request changes, as a lock's version does."""
        return any([(row.before or {})[name]] == texts for row in self.first.all_rows for name in row.changed)

    def unusual_rows(self, effect: Effect) -> list[RowChange]:
        """Returns the rows of an effect that the real request does not write in that way."""
        usual = self._steady_part(self.first.rows)
        return [row for row in effect.rows if not self._steady_part([row]) <= usual]

    def _steady_part(self, rows: list[RowChange]) -> Counter[object]:
        """Returns the rows without their generated values. Of a text such as "Order K-75 is paid", the words stay."""
        with_digits, whole = self._varying(ignores_digits=False), self._varying(ignores_digits=True)

        def steady(place: Place, value: str | None) -> str | None:
            return None if place in whole else _without_digits(value) if place in with_digits else value

        return Counter(
            (
                row.table,
                row.operation,
                frozenset((place, steady(place, value)) for place, value in _cells(row).items()),
            )
            for row in rows
        )

    def _varying(self, ignores_digits: bool) -> set[Place]:
        """Returns the places that did not get the same values each time that the real request was sent."""
        samples: list[dict[Place, Counter[str | None]]] = []
        for effect in self._samples:
            samples.append(defaultdict(Counter))
            for row in effect.rows:
                for place, value in _cells(row).items():
                    samples[-1][place][_without_digits(value) if ignores_digits else value] += 1
        places = {place for sample in samples for place in sample}
        return {place for place in places if any(sample[place] != samples[0][place] for sample in samples)}


def _cells(row: RowChange) -> dict[Place, str | None]:
    """Returns what says which row changed, and what it got. A JSON document counts for each of its values."""
    values = (row.key or row.before or {}) if row.before else {}
    values = values | {
        name: (row.after or {})[name] for name in (row.changed if row.before else row.after or {})
    }
    cells: dict[Place, str | None] = {}
    for column, value in values.items():
        for path, text in (values_by_path(value) or {"": value}).items():
            cells[row.table, row.operation, column, path] = "now" if text and is_clock(text) else text
    return cells


def _without_digits(value: str | None) -> str | None:
    return value and _WORD_WITH_A_DIGIT.sub("#", value)
