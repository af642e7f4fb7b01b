"""Writes a date that the wording does not spell out, such as "tomorrow", as one relative to the day of the trial."""

import re
from contextlib import suppress
from datetime import UTC, date, datetime
from typing import Any

from paraphe.authoring.experiments.comparing import Cell, ComparedRow
from paraphe.authoring.naming import Namer
from paraphe.evaluator.slots.lookup import REFERENCE
from paraphe.rows.parsing.epochs import from_epoch

_FARTHEST = 400  # A date that is more days than this from today is a fixed one.
_SECONDS_IN_A_DAY = 24 * 3600
_NEAR = 2  # A date within this many days of today is taken to depend on today, whatever other dates are near.
# Each is a way to write a date, for Python and for Postgres.
_SPELLINGS = {
    "%Y-%m-%d": "YYYY-MM-DD",
    "%d/%m/%Y": "DD/MM/YYYY",
    "%m/%d/%Y": "MM/DD/YYYY",
    "%d.%m.%Y": "DD.MM.YYYY",
    "%d-%m-%Y": "DD-MM-YYYY",
    "%B {day}, %Y": "FMMonth FMDD, YYYY",
    "{day} %B %Y": "FMDD FMMonth YYYY",
}
_PARTS = {"year": "%Y", "month": "%m", "week": "%V"}


def date_in(text: str | None) -> date | None:
    """Returns the day of a date or a timestamp as Postgres writes them, or None for any other text."""
    with suppress(ValueError):
        if text and re.fullmatch(r"\d{4}-\d\d-\d\d([ T][\d:.+Z-]+)?", text):
            return date.fromisoformat(text[:10])
    return None


class RelativeDates:
    """Finds the dates of a task that depend on the day on which it is done, and gives placeholders for them."""

    def __init__(self, namer: Namer, rows: list[ComparedRow]) -> None:
        self._namer, self.today = namer, datetime.now(UTC).date()
        earlier = [value for each in rows for value in (each.row.before or {}).values()]
        self._earlier_dates = {day for value in earlier if (day := date_in(value))}
        self._earlier_dates |= {moment.date() for value in earlier if (moment := from_epoch(value))}
        self.found: dict[date, str] = {}
        """This gives each relative date, with the first column that holds it."""

    @property
    def offsets(self) -> list[int]:
        return [(day - self.today).days for day in self.found]

    def expected(self, table: str, cell: Cell) -> str | None:
        """Returns a cell's value with a placeholder for its date, or None if it has no relative date."""
        moment = from_epoch(cell.value) if cell.kind == "number" and not cell.is_entered else None
        day = moment.date() if moment else date_in(cell.value)
        if day is None or cell.follows_record or self._namer.wording.gives(str(day)):
            return None
        if not self._depends_on_today(day):
            return None
        self.found.setdefault(day, f"{table}.{cell.column}")
        start = self._seconds_placeholder(moment) if moment else self.placeholder(day)
        return start + (cell.value or "")[10:]

    def _seconds_placeholder(self, moment: datetime) -> str:
        """Returns a placeholder for that time of a relative day, in seconds since 1970."""
        day, since_midnight = moment.date(), int(moment.timestamp()) % _SECONDS_IN_A_DAY
        expression = f"extract(epoch FROM {self._in_sql(day)})::bigint + {since_midnight}"
        return self._namer.define(f"{self._name(day)}_in_seconds", expression)

    def expected_part(self, cell: Cell, row: ComparedRow) -> dict[str, Any] | None:
        """Returns the test for a number that may be the year, the month or the week of its row's relative date."""
        if cell.kind != "number" or cell.is_entered or cell.referent or REFERENCE.fullmatch(cell.column):
            return None
        for day in (day for each in row.cells if (day := date_in(each.value)) in self.found and day):
            for part, code in _PARTS.items():
                if cell.value == str(int(day.strftime(code))):
                    expression = f"extract({part} FROM {self._in_sql(day)})::int"
                    return {
                        "one_of": [cell.value, self._namer.define(f"{part}_of_{self._name(day)}", expression)]
                    }
        return None

    def placeholder(self, day: date) -> str:
        return self._namer.define(self._name(day), self._in_sql(day))

    def in_text(self, text: str) -> str:
        """Returns the text of a step with a placeholder wherever it spells a relative date."""
        for day in self.found:
            for spelling, in_postgres in _SPELLINGS.items():
                if (written := day.strftime(spelling.format(day=day.day))) not in text:
                    continue
                expression = f"to_char({self._in_sql(day)}, '{in_postgres}')"
                as_typed = self._namer.define(f"{self._name(day)}_as_typed", expression)
                text = text.replace(written, self.placeholder(day) if written == str(day) else as_typed)
        return text

    def _depends_on_today(self, day: date) -> bool:
        """Returns whether a date is more likely counted from today than from a date that the record already had."""
        distance = abs((day - self.today).days)
        if distance <= _NEAR or self._namer.wording.gives(str(distance), "number"):
            return distance <= _FARTHEST
        from_earlier = [abs((day - earlier).days) for earlier in self._earlier_dates]
        if any(self._namer.wording.gives(str(days), "number") for days in from_earlier):
            return False
        return distance <= min([_FARTHEST, *from_earlier]) or (
            distance % 7 == 0 and all(n % 7 for n in from_earlier)
        )

    def _name(self, day: date) -> str:
        offset = (day - self.today).days
        usual = {-1: "yesterday", 0: "today", 1: "tomorrow"}
        return usual.get(offset) or f"today_{'plus' if offset > 0 else 'minus'}_{abs(offset)}"

    def _in_sql(self, day: date) -> str:
        offset = (day - self.today).days
        return f"current_date {'+' if offset > 0 else '-'} {abs(offset)}" if offset else "current_date"
