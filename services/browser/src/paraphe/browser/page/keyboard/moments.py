"""Reads the date and the time of day that a field's text spells, under a given order of day and month."""

import re
from dataclasses import dataclass
from datetime import date, time
from functools import lru_cache
from typing import Literal

from babel import Locale

Order = Literal["day first", "month first"]
ORDERS: tuple[Order, ...] = ("day first", "month first")

_TIME = re.compile(
    r"(?<![\d:])(?P<hour>\d\d?)(?:(?::| ?h ?)(?P<minute>\d\d)(?::(?P<second>\d\d))?|(?= ?[ap]\.?m\b)| ?h$)"
    r"(?: ?(?P<half>[ap])\.?m\.?)?$"
)
_PART = re.compile(r"(\d+)(?:st|nd|rd|th|er)?|([^\W\d_]+)")
_FIRST_SHORT_YEAR = 69  # As in POSIX, 69 stands for 1969 and 68 for 2068.


@dataclass(frozen=True)
class Moment:
    """Holds a date, a time of day, or both."""

    day: date | None
    time: time | None


def read_moment(text: str, order: Order, locales: tuple[Locale, ...]) -> Moment | None:
    """Returns the moment that a normalised text is, or None. Names of months are those of `locales`."""
    found = _TIME.search(text)
    rest = text[: found.start()].rstrip(" ,t") if found else text
    try:
        moment = Moment(_day_of(rest, order, locales) if rest else None, _time_of(found) if found else None)
    except (ValueError, OverflowError):
        return None
    return moment if text else None


def order_shown_by(pattern: str) -> Order | None:
    """Returns the order that a format such as `dd/mm/yyyy` or `MM/TT/JJJJ` shows, or None if it is no such format.

    The word for a month starts with an m in the languages that write such formats.
    """
    found = re.search(r"\b([^\W\d])\1?[-/. ]([^\W\d])\2?[-/. ]([^\W\d])\3*\b", pattern.casefold())
    if found is None or "y" in found[1] or "m" not in found.group(1, 2):
        return None
    return "month first" if found[1] == "m" else "day first"


def _time_of(found: re.Match[str]) -> time:
    hour = int(found["hour"])
    if found["half"] and hour <= 12:
        hour = hour % 12 + (12 if found["half"] == "p" else 0)
    return time(hour, int(found["minute"] or 0), int(found["second"] or 0))


def _day_of(text: str, order: Order, locales: tuple[Locale, ...]) -> date:
    """Returns the date that a text is. Raises ValueError if it is none."""
    parts = _PART.findall(text)
    numbers = [digits for digits, _ in parts if digits]
    words = [word for _, word in parts if word]
    months, other_words = _calendar_words(locales)
    if "_" in text or not all(word in months or word in other_words for word in words):
        raise ValueError(text)
    # A weekday comes first, and may be spelt like a month, as "mar." is in French and in English.
    named = [months[word] for word in words if word in months][-1:]
    if named and len(numbers) == 2:
        year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
        return date(_year_of(year), named[0], int(day))
    first, second, third = numbers
    if len(first) == 4:
        return date(int(first), int(second), int(third))
    day, month = (first, second) if order == "day first" else (second, first)
    if " " in text.strip() and len(third) != 4:  # Three pairs of digits are more likely a code.
        raise ValueError(text)
    return date(_year_of(third), int(month), int(day))


def _year_of(digits: str) -> int:
    if len(digits) == 2:
        return int(digits) + (1900 if int(digits) >= _FIRST_SHORT_YEAR else 2000)
    if len(digits) != 4:
        raise ValueError(digits)
    return int(digits)


@lru_cache(maxsize=32)
def _calendar_words(locales: tuple[Locale, ...]) -> tuple[dict[str, int], set[str]]:
    """Returns the number of each name of a month, and the other words that a date may hold, such as weekdays."""
    months: dict[str, int] = {}
    others: set[str] = set()
    for locale in reversed(locales):
        for context in ("format", "stand-alone"):
            for width in ("wide", "abbreviated"):
                months |= {name.casefold().strip("."): n for n, name in locale.months[context][width].items()}
                others |= {name.casefold().strip(".") for name in locale.days[context][width].values()}
        literals = re.sub(r"'([^']*)'|[a-zA-Z]", r" \1 ", locale.date_formats["long"].pattern)
        others |= set(literals.split())
    return months, others
