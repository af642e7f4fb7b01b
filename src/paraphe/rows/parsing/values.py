"""Reads whole values by their type. A digit that belongs to a date, a time or a reference is not a number."""

import re
from collections.abc import Callable
from datetime import date
from decimal import Decimal

from paraphe.rows.parsing.dates import DATE, TIME, dates_in, times_in
from paraphe.rows.parsing.numbers import Number, numbers_in
from paraphe.rows.parsing.words import blank, fold

_ADDRESSES = re.compile(r"https?://\S+|(?<!\S)\S+@\S+|\b0\d(?:[ .]\d\d){4}\b")
_REFERENCES = re.compile(
    r"\b(?!eur\d|x\d)[a-z]+[-_]?\d[\w-]*|(?:#|\bn ?[°o]\.? ?)\d+|\b\d+(?:-\d+)+\b|\b\d+[a-z]\d\w*"
)
_IDENTIFIER = re.compile(r"(?:#|\bn ?[°o]\.? ?)(\d+)(?![\w-]|[.,]\d)")
_LIST_MARKER = re.compile(r"(?m)(?:(?<!\S)\(?(\d\d?)[.)] +(?=\S)|^\|? ?(\d\d?) (?:\||- )|^\|(\d\d?)\|)")


def _without_list_markers(text: str) -> str:
    """Removes the 1., 2., 3. of a numbered list, which are no values."""
    markers: list[re.Match[str]] = []
    for found in _LIST_MARKER.finditer(text):
        if int(found[1] or found[2] or found[3]) == len(markers) + 1:
            markers.append(found)
    if len(markers) == 1 and not text[: markers[0].start()].endswith("\n"):
        return text  # "Il y en a 1. C'est…"
    for found in reversed(markers):
        text = f"{text[: found.start()]} ¦ {text[found.end() :]}"
    return text


def quantities_in(folded: str) -> list[Number]:
    """Returns the numbers of a text that are not part of an address, a date, a time or a reference."""
    text = _without_list_markers(folded)
    for pattern in (_ADDRESSES, DATE, TIME, _REFERENCES):
        text = blank(text, pattern)
    return list(numbers_in(text))


def identifiers_in(folded: str) -> list[Number]:
    """Returns the numbers that are written like #41 or n° 41.

    They are no counts, but can be the number that was asked for.
    """
    text = blank(folded, _ADDRESSES)
    return [Number(found[0], frozenset([Decimal(found[1])])) for found in _IDENTIFIER.finditer(text)]


def read_number(text: str) -> Decimal | None:
    """Returns the number that `text` is, or None if it is ambiguous or holds anything else but a currency."""
    folded = fold(text).strip()
    if re.fullmatch(r"-?\d+(\.\d+)?", folded):
        return Decimal(folded)
    found = [number for number in numbers_in(folded) if number.text == folded and len(number.readings) == 1]
    return min(found[0].readings) if found and found[0].certain else None


def read_date(text: str, month_first: bool = False) -> date | None:
    """Returns the date that `text` is, or None if it has no year or holds anything else."""
    folded = fold(text).strip()
    for day in dates_in(folded, month_first):
        try:
            return date(day.year, day.month, day.day) if day.year and day.text == folded else None
        except ValueError:
            break
    return None


def read_time(text: str) -> int | None:
    """Returns the first time of day in `text`, in minutes since midnight."""
    return next((minutes for _, minutes in times_in(fold(text))), None)


READERS: dict[str, Callable[[str], object]] = {
    "number": read_number,
    "money": read_number,
    "date": read_date,
    "time": read_time,
}
