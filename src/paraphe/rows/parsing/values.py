"""Reads whole values by their type. A digit that belongs to a date, a time or a reference is not a number."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import lru_cache

from paraphe.rows.parsing.clocks import MOMENT
from paraphe.rows.parsing.dates import DATE, TIME, TimeOfDay, dates_in, times_in
from paraphe.rows.parsing.letters import with_scripts_apart
from paraphe.rows.parsing.numbers import Number, figures_in, numbers_in
from paraphe.rows.parsing.units import units_agree
from paraphe.rows.parsing.words import blank, fold

_ADDRESSES = re.compile(r"https?://\S+|(?<!\S)\S+@\S+|\b0\d(?:[ .]\d\d){4}\b")
_REFERENCES = re.compile(
    r"\b(?!eur\d|x\d|(?<=\d )[kcd]?m[23]\b)[a-z]+[-_]?\d[\w-]*|(?:#|\bn ?[°o]\.? ?)\d+|\b\d+(?:-\d+)+\b"
    r"|\b\d+(?!m[23]\b)[a-z]\d\w*|\b\d+\^-?\d+"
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


def quantities_in(folded: str, written: str = "") -> list[Number]:
    """Returns the numbers of a text that are not part of an address, a date, a time or a reference.

    `written` is the text before folding. Its capitals tell a currency's code from a word.
    """
    text = _without_list_markers(with_scripts_apart(folded))
    for pattern in (_ADDRESSES, DATE, TIME, _REFERENCES):
        text = blank(text, pattern)
    return list(numbers_in(text, written))


def identifiers_in(folded: str) -> list[Number]:
    """Returns the numbers that are written like #41 or n° 41.

    They are no counts, but can be the number that was asked for.
    """
    text = blank(with_scripts_apart(folded), _ADDRESSES)
    return [Number(found[0], frozenset([Decimal(found[1])])) for found in _IDENTIFIER.finditer(text)]


@lru_cache(maxsize=2048)
def read_quantity(text: str) -> Number | None:
    """Returns the number that `text` is, with its unit. Returns None if it is ambiguous or holds anything else."""
    folded = re.sub(r"^\+(?=\d)", "", fold(text).strip())
    if re.fullmatch(r"-?\d+(\.\d+)?", folded):
        return Number(folded, frozenset([Decimal(folded)]))
    number = next(figures_in(folded, text), None)
    if number is None or number.text != folded or not (number.certain or number.is_share):
        return None
    if len(number.readings) == 1:
        return number
    # Of the two readings, 1.250 kg has the decimal one, as 1.250 has, and $1,250 has the English one.
    smaller, larger = sorted(number.readings, key=abs)
    if number.unit and not number.money and "." in folded:
        return replace(number, readings=frozenset([smaller]))
    if number.money and "," in folded and folded[-1].isdecimal():
        return replace(number, readings=frozenset([larger]))
    return None


def read_number(text: str) -> Decimal | None:
    """Returns the number that `text` is, or None if it is ambiguous or holds anything else but a currency."""
    number = read_quantity(text)
    if number is None or (number.unit and not number.money):
        return None
    is_a_name = not number.money and re.search(r"\d ?[km]$", number.text)  # such as 4K or 3M
    return None if is_a_name else min(number.readings)


def is_same_quantity(expected: str, found: str) -> bool:
    """Returns whether a text is the expected number, in no other unit.

    It may leave the unit out. If none is expected, it may add a currency and nothing else.
    """
    wanted, number = read_quantity(expected), read_quantity(found)
    if wanted is None or number is None or wanted.readings != number.readings:
        return False
    if wanted.unit is None:
        return number.unit is None or number.unit.may_be_money
    return units_agree(wanted.unit, number.unit)


def read_date(text: str, month_first: bool = False) -> date | None:
    """Returns the date that `text` is, or None if it has no year or holds anything else."""
    folded = with_scripts_apart(fold(text).strip())
    for day in dates_in(folded, month_first):
        try:
            return date(day.year, day.month, day.day) if day.year and day.text == folded else None
        except ValueError:
            break
    return None


def is_same_date(expected: str, found: str, month_first: bool = False) -> bool:
    """Returns whether a text is the expected date. Two texts that are no dates are not the same date."""
    day = read_date(found, month_first)
    return day is not None and day == read_date(expected)


def read_time(text: str) -> TimeOfDay | None:
    """Returns the first time of day in `text`."""
    return next(times_in(fold(text)), None)


def read_moment(text: str, month_first: bool = False) -> datetime | None:
    """Returns the date and time that `text` is, or None. Only the ISO form may give a zone."""
    if re.fullmatch(MOMENT, text):
        with suppress(ValueError):
            return datetime.fromisoformat(text)
    parts = re.fullmatch(r"(.{6,30}?),? (\d\d?:\d\d.{0,8})", fold(text).strip())
    if parts is None or not TIME.fullmatch(parts[2]):
        return None
    day, clock = read_date(parts[1], month_first), read_time(parts[2])
    if day is None or clock is None or clock.minutes >= 24 * 60:
        return None
    return datetime.combine(day, time()) + timedelta(minutes=clock.minutes, seconds=clock.seconds or 0)


READERS: dict[str, Callable[[str], object]] = {
    "number": read_quantity,
    "money": read_quantity,
    "date": read_date,
    "time": read_time,
}
