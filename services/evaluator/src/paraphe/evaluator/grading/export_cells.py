"""Compares the rows of an export with the expected ones, by what each cell means."""

import re
from collections import defaultdict
from dataclasses import dataclass
from decimal import Decimal

from paraphe.rows.parsing.letters import accents_agree
from paraphe.rows.parsing.units import Unit, units_agree
from paraphe.rows.parsing.values import read_date, read_moment, read_quantity
from paraphe.rows.parsing.words import fold

Row = tuple[str, ...]


@dataclass(frozen=True)
class Meaning:
    """Holds what a cell means, so that two spellings of one value compare as equal."""

    value: object
    """This is a number, a date, a moment or a folded text."""
    unit: Unit | None = None


def meaning_of(cell: str, month_first: bool) -> Meaning:
    # Exports write ="x" or 'x to keep a cell as text.
    cell = re.sub(r'^="(.*)"$', r"\1", cell).removeprefix("'")
    folded = fold(cell).strip()
    if not re.search(r"\d", folded):
        return Meaning(folded)
    if re.fullmatch(r"-?\d([.,]\d+)?e[+-]\d\d?", folded):
        return Meaning(Decimal(folded.replace(",", ".")))
    number = None if folded.startswith("+") else read_quantity(cell)  # +33 starts a phone number.
    if number and not number.may_be_a_code:
        return Meaning(min(number.readings), number.unit)
    return Meaning(read_date(cell, month_first) or read_moment(cell, month_first) or folded)


def as_the_task_writes(stored: list[Row], shown: list[Row], wanted: list[Row], month_first: bool) -> list[Row]:
    """Returns a workbook's rows with each cell as it is stored or as it is shown, whichever the task gives.

    A task may expect 0.075 or 7.5%. If it expects 12 €, a 12 that is shown as $12 is compared as $12, and differs.
    """
    if not wanted or stored == shown:
        return stored
    meanings = [{meaning_of(cell, month_first) for cell in column} for column in zip(*wanted, strict=True)]
    values = [{meaning.value for meaning in column} for column in meanings]

    def chosen(place: int, as_stored: str, as_shown: str) -> str:
        if as_stored == as_shown or meaning_of(as_stored, month_first) in meanings[place]:
            return as_stored
        return as_shown if meaning_of(as_shown, month_first).value in values[place] else as_stored

    places = range(len(meanings))
    return [tuple(map(chosen, places, *cells)) for cells in zip(stored, shown, strict=True)]


def unmatched_rows(rows: list[Row], others: list[Row], month_first: bool) -> list[Row]:
    """Returns those of `rows` that have no counterpart in `others`."""
    meanings = _meanings_of({cell for row in rows + others for cell in row}, month_first)

    def values(row: Row) -> tuple[object, ...]:
        return tuple(meanings[cell].value for cell in row)

    def has_same_units(one: str, other: str) -> bool:
        return meanings[one].unit == meanings[other].unit and accents_agree(one, other)

    def agree(one: str, other: str) -> bool:
        return _may_be_same_unit(meanings[one].unit, meanings[other].unit) and accents_agree(one, other)

    available = defaultdict(list)
    for other in others:
        available[values(other)].append(other)
    # Rows with the very same units pair off first, so that a row with no currency does not take another's match.
    for fits in (has_same_units, agree):
        left = []
        for row in rows:
            candidates = available[values(row)]
            match = next((other for other in candidates if all(map(fits, row, other))), None)
            if match is None:
                left.append(row)
            else:
                candidates.remove(match)
        rows = left
    return rows


def _meanings_of(cells: set[str], month_first: bool) -> dict[str, Meaning]:
    """Returns what each cell means. Cells that differ only in case mean the same, though TOP is also a currency."""
    spellings = {cell.lower(): cell for cell in sorted(cells, reverse=True)}
    meanings = {lower: meaning_of(cell, month_first) for lower, cell in spellings.items()}
    return {cell: meanings[cell.lower()] for cell in cells}


def _may_be_same_unit(one: Unit | None, other: Unit | None) -> bool:
    """Returns whether two cells can be in one unit. Only a currency may be left out, since 12 % is not 12."""
    if one and other:
        return units_agree(one, other)
    return all(unit is None or unit.is_money for unit in (one, other))
