"""Reads a column of dates, with the day or the month first."""

import re
from datetime import date, datetime, time
from functools import cached_property

from babel.dates import format_date

from paraphe.agent.spreadsheets.columns import Column, Conventions
from paraphe.agent.spreadsheets.lines import Cell, UnreadableError
from paraphe.agent.spreadsheets.wording import quoted
from paraphe.rows.parsing.letters import fold_letters
from paraphe.rows.parsing.values import read_date
from paraphe.web.translation import _, language

_LONGEST = 60
_MONTHS = 12
_FIRST_YEAR = 1901  # A small number that is formatted as a date falls in 1900.
_YEARS_AHEAD = 10  # Further ahead, a year of two digits may well be of the last century.
_WEEKDAY = re.compile(
    r"^((mon|tues|wednes|thurs|fri|satur|sun)day|(lun|mar|mercre|jeu|vendre|same)di|dimanche),? "
)
_CLOCK = re.compile(r"(?:,? |(?<=\d)t)\d\d?:\d\d.*")
_MIDNIGHT = re.compile(r"(?:,? |(?<=\d)t)(?:0?0:00(?::00(?:\.0+)?)?(?:z|\+00:00)?|12:00(?::00)? am)$")
_DAY_AND_MONTH = re.compile(r"(\d\d?)[-/.](\d\d?)[-/.]\d{4}")
_SHORT_YEAR = re.compile(r"(\d\d?([/.])\d\d?\2|\d\d?[- ][a-z]+\.?[- ])(\d\d)")


def _spelling_of(cell: Cell) -> tuple[str, bool]:
    """Returns a cell's text without a weekday or a time of midnight, and whether a century was added to its year."""
    text = _MIDNIGHT.sub("", _WEEKDAY.sub("", " ".join(fold_letters(cell.text[:_LONGEST]).split())))
    text = re.sub(r"^(\d{4})\.(\d\d?)\.(\d\d?)$", r"\1-\2-\3", text)
    short = _SHORT_YEAR.fullmatch(text)
    if short and 2000 + int(short[3]) <= date.today().year + _YEARS_AHEAD:
        return f"{short[1]}20{short[3]}", True
    return text, False


def _is_month_first(cell: Cell) -> bool | None:
    """Returns whether a cell puts its month first. Returns None if it does not show its order beyond doubt."""
    text = _spelling_of(cell)[0]
    found = _DAY_AND_MONTH.fullmatch(text)
    if found is None or max(int(found[1]), int(found[2])) <= _MONTHS or read_date(text) is None:
        return None
    return int(found[2]) > _MONTHS


def _in_words(day: date) -> str:
    return format_date(day, "long", locale=language())


class DateColumn(Column):
    """Reads a column of dates. The other cells may say what 03/04/2027 means."""

    @cached_property
    def _orders(self) -> Conventions[bool]:
        return Conventions(
            (row, _is_month_first(cell)) for row, cell in self.cells.items() if cell.stored is None
        )

    @cached_property
    def _may_be_swapped(self) -> bool:
        """Returns whether a spreadsheet program seems to have read the column in the wrong order.

        It then makes a wrong date of 03/04/2027, and leaves 13/04/2027 as a text.
        """
        days = [cell.stored.day for cell in self.cells.values() if isinstance(cell.stored, date)]
        return bool(self._orders.first_rows) and max(days) <= _MONTHS

    def _read_filled(self, cell: Cell) -> str:
        day = self._stored_day(cell, cell.stored) if isinstance(cell.stored, date) else self._written_day(cell)
        if day.year < _FIRST_YEAR:
            raise _not_a_date(cell)
        return day.isoformat()

    def _stored_day(self, cell: Cell, stored: date) -> date:
        if isinstance(stored, datetime) and stored.time() != time():
            raise _has_a_time(cell)
        if stored.day != stored.month and self._may_be_swapped:
            raise UnreadableError(
                _(
                    "The cell holds {date}, but row {row} has a date that stayed a text, so the spreadsheet may have "
                    "swapped days and months. Check the column, and type its dates again.",
                    date=_in_words(stored),
                    row=min(self._orders.first_rows.values()),
                )
            )
        return date(stored.year, stored.month, stored.day)

    def _written_day(self, cell: Cell) -> date:
        text, had_a_short_year = _spelling_of(cell)
        if _CLOCK.search(text):
            raise _has_a_time(cell)
        day, month_first = read_date(text), read_date(text, month_first=True)
        if day is None or month_first is None or not re.search(r"\d{4}", text) or len(cell.text) > _LONGEST:
            raise _not_a_date(cell)
        if day != month_first:
            day = self._settled(cell, day, month_first)
        if had_a_short_year and "year" not in self.remarks:
            self.remarks["year"] = _(
                "In the column {column}, years have two digits: {cell} is read as {value}.",
                column=quoted(self.header),
                cell=quoted(cell.text),
                value=_in_words(day),
            )
        return day

    def _settled(self, cell: Cell, day_first: date, month_first: date) -> date:
        order = self._orders.only
        if order is None:
            raise UnreadableError(
                _(
                    "{cell} can be read in two ways. Write {one} for {one_in_words}, or {other} for {other_in_words}.",
                    cell=quoted(cell.text),
                    one=day_first.isoformat(),
                    one_in_words=_in_words(day_first),
                    other=month_first.isoformat(),
                    other_in_words=_in_words(month_first),
                )
            )
        day = month_first if order else day_first
        if "order" not in self.remarks:
            self.remarks["order"] = self._settled_by(self._orders.first_rows[order], cell, _in_words(day))
        return day


def _not_a_date(cell: Cell) -> UnreadableError:
    return UnreadableError(
        _(
            "{cell} is not a date with a day, a month and a full year. Write it like 2027-03-25.",
            cell=quoted(cell.text),
        )
    )


def _has_a_time(cell: Cell) -> UnreadableError:
    return UnreadableError(
        _("{cell} has a time of day, which would be lost. Keep only the date.", cell=quoted(cell.text))
    )
