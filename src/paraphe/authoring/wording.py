"""Tells which values the wording of a task gives to the agent."""

import re
from decimal import Decimal

from paraphe.rows.parsing.dates import dates_in
from paraphe.rows.parsing.phrases import Phrase
from paraphe.rows.parsing.values import identifiers_in, quantities_in
from paraphe.rows.parsing.words import fold

_DAY = re.compile(r"(\d{4})-(\d\d)-(\d\d)(?: \d\d:|$)")


class Wording:
    """Holds a task's prompt, with the numbers and the days that it mentions."""

    def __init__(self, text: str) -> None:
        self.text, self._folded = text, fold(text)
        numbers = [*quantities_in(self._folded), *identifiers_in(self._folded)]
        self._numbers = {reading for number in numbers if number.certain for reading in number.readings}
        self._days = [day for month_first in (False, True) for day in dates_in(self._folded, month_first)]

    def gives(self, value: str | None, kind: str = "text") -> bool:
        """Returns whether the wording mentions a value. `kind` is the type of the value's column, such as `number`."""
        if value is None or kind in ("boolean", "json") or not any(map(str.isalnum, value)):
            return False
        if found := _DAY.match(value):
            year, month, day = map(int, found.groups())
            return any((each.year or year, each.month, each.day) == (year, month, day) for each in self._days)
        if kind == "number":
            number = Decimal(value)
            in_cents = number / 100
            return number.is_finite() and (
                number in self._numbers or (in_cents > 1 and in_cents in self._numbers)
            )
        return Phrase(value).is_in(self._folded, self.text)
