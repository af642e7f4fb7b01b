"""Finds dates and times of day in text that `words.fold` has normalised."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from paraphe.rows.parsing.letters import with_scripts_apart
from paraphe.rows.parsing.numbers import IN_WORDS, numbers_in

_MONTHS = [
    "janvier|janv|january|jan", "fevrier|fevr|fev|february|feb", "mars|march|mar", "avril|avr|april|apr",
    "mai|may", "juin|june|jun", "juillet|juil|july|jul", "aout|august|aug", "septembre|september|sept|sep",
    "octobre|october|oct", "novembre|november|nov", "decembre|december|dec",
]  # fmt: skip
_MONTH = rf"(?:{'|'.join(_MONTHS)})\b"
_DAY = r"\d{1,2}(?!\d)(?:er|st|nd|rd|th)?\b"
DATE = re.compile(
    r"(?<![\w/.-])(?:(?P<iso>\d{4}(?P<dash>[-/])\d\d?(?P=dash)\d\d?|\d{4} [年년] \d\d? [月월] \d\d? [日일])(?:t(?=\d))?"
    r"|(?P<digits>\d\d?(?P<mark>[-/.])\d\d?(?P=mark)(?:\d{4}|\d\d)|\d\d?/(?:0[1-9]|1[0-2]))(?![\d/]|\.\d)"
    rf"|(?:(?P<day>{_DAY}|premier|{IN_WORDS})[ -](?:of )?(?P<month>{_MONTH})|(?P<month_first>{_MONTH})\.? (?P<day_after>{_DAY}))"
    r"(?:\.?,?[ -](?P<year>\d{4})\b)?"
    rf"|{_MONTH} \d{{4}}\b)"
)
TIME = re.compile(
    rf"(?<![\w:])(?P<hour>\d\d?|{IN_WORDS})(?:(?::|[ ]?h(?:eures?)? ?)(?P<minute>[0-5]\d)(?::(?P<second>\d\d))?(?!\d)"
    r"| ?(?:h|heures?|o'clock)\b"
    rf"(?: (?P<less>moins (?:le )?)?(?P<spoken>(?:et )?(?:demie|quart)\b|(?<=moins )\d\d?\b|(?!une?\b){IN_WORDS}))?"
    r"|(?= ?[ap]\.?m\b))(?: ?(?P<noon>[ap])\.?m\b|(?P<late> du soir| de l'apres))?"
)
# This is read before folding, because only capitals tell CET and EST from French words.
_ZONE = re.compile(
    r"(?:(?<=\d:\d\d)|(?<=\dh\d\d)|(?<=[\d ]h)|(?<=[\d ][AaPp][Mm]))"
    r" ?\(?(Z|(?:UTC|GMT)(?: ?[+-]\d\d?(?::?\d\d)?)?|\+\d\d:?\d\d|(?<=:\d\d:\d\d)-[01]\d:\d\d(?!:)|[A-Z]{1,3}T)\b\)?"
)
_FRACTIONS = {"demie": 30, "quart": 15}
# "le 3 ou 4 novembre", "november 4 or 5", "9 ou 10 h": the short one borrows the other's month or unit.
_OR = r" (?:ou|or) (?:le |a |the )?"
_SHORT_DAY = re.compile(rf"(?<![\w/.:,-])({_DAY})({_OR}{_DAY}( {_MONTH}))")
_SHORT_HOUR = re.compile(rf"(?<![\w/.:,-])(\d\d?)({_OR}\d\d?( ?h(?:eures?)?| ?[ap]\.?m)(?![a-z]))")
_SHORT_LAST = re.compile(rf"(({_MONTH})\.? {_DAY}{_OR})({_DAY})(?![/.:-]\d| {_MONTH})")


@dataclass(frozen=True)
class Day:
    """Holds a date as it was found. A text may give no year."""

    text: str
    year: int | None
    month: int
    day: int


@dataclass(frozen=True)
class TimeOfDay:
    """Holds a time as it was found. A text may give no seconds."""

    text: str
    minutes: int
    """This counts from midnight."""
    seconds: int | None

    def agrees_with(self, other: "TimeOfDay | None") -> bool:
        """Returns whether two times can be the same. Seconds count only if both give them."""
        if other is None or self.minutes != other.minutes:
            return False
        return self.seconds is None or other.seconds in (None, self.seconds)


def _integer(text: str) -> int:
    """Reads a whole number that is written in digits or in words."""
    if digits := re.match(r"\d+", text):
        return int(digits[0])
    return 1 if text == "premier" else int(min(next(numbers_in(text)).readings))


def _spelt_out(text: str) -> str:
    """Writes out what two alternatives share: "3 ou 4 novembre" becomes "3 novembre ou 4 novembre"."""
    for short_first in (_SHORT_DAY, _SHORT_HOUR):
        text = short_first.sub(r"\1\3\2", text)
    return _SHORT_LAST.sub(r"\1\2 \3", text)


def dates_in(text: str, month_first: bool = False) -> Iterator[Day]:
    """Yields each date of a text. With `month_first`, 11/04 is 4 November."""
    for found in DATE.finditer(_spelt_out(with_scripts_apart(text))):
        year: int | None
        if found["iso"]:
            year, month, day = map(int, re.findall(r"\d+", found["iso"]))
        elif found["digits"]:
            day, month, *rest = map(int, re.findall(r"\d+", found["digits"]))
            year = rest[0] + 2000 * (rest[0] < 100) if rest else None
            if month > 12 or (month_first and day <= 12):
                day, month = month, day
        elif name := found["month"] or found["month_first"]:
            month = next(n for n, names in enumerate(_MONTHS, 1) if name in names.split("|"))
            day, year = (
                _integer(found["day"] or found["day_after"]),
                int(found["year"]) if found["year"] else None,
            )
        else:
            continue  # a month with a year is no day; DATE matches it so that the year is not read as a count
        yield Day(found[0], year, month, day)


def times_in(text: str) -> Iterator[TimeOfDay]:
    """Yields each time of day of a text."""
    for found in TIME.finditer(_spelt_out(with_scripts_apart(text))):
        hour = _integer(found["hour"])
        if found["noon"] or found["late"]:
            hour = hour % 12 + 12 * (found["noon"] != "a")
        said = (found["minute"] or found["spoken"] or "0").removeprefix("et ")
        minutes = (_FRACTIONS.get(said) or _integer(said)) * (-1 if found["less"] else 1)
        yield TimeOfDay(found[0], 60 * hour + minutes, int(found["second"]) if found["second"] else None)


def without_zones(written: str) -> str:
    """Returns a text that is not folded, without the time zones that follow its times."""
    return _ZONE.sub("", written)


def zones_agree(one: str, other: str) -> bool:
    """Returns whether two texts that are not folded share a time zone, or one of them names none."""
    first, second = ({_offset_or_name(zone) for zone in _ZONE.findall(text)} for text in (one, other))
    return not (first and second) or bool(first & second)


def _offset_or_name(zone: str) -> int | str:
    """Returns a zone's offset in minutes. A name such as CST stays as it is, since it has several meanings."""
    if offset := re.search(r"([+-])(\d\d??):?(\d\d)?$", zone):
        return (60 * int(offset[2]) + int(offset[3] or 0)) * (-1 if offset[1] == "-" else 1)
    return 0 if zone in ("Z", "UTC", "GMT") else zone
