"""Reads the amount that a field's text spells, whichever separators, sign and unit the field gives it."""

import re
from dataclasses import dataclass
from decimal import Decimal

from paraphe.rows.parsing.units import is_currency_sign

_AMOUNT = re.compile(r"(?P<before>[^\d_]*?)(?P<digits>[.,]?\d(?:[\d.,' ]*\d)?)[.,]?(?P<after>[^\d_]*)")
# Digits are grouped by three. In India they are grouped by two before the last three.
_GROUPED = r"[1-9]\d{0,2}(?P<group>[.,' ])(?:\d{2,3}(?P=group))*\d{3}"
_MINUS_BEFORE = re.compile(r"(?<![^\W\d])-")  # The hyphen of "AB-12" is no sign.


@dataclass(frozen=True)
class Amount:
    """Holds what a text that is one number can mean."""

    readings: dict[str, Decimal]
    """This maps each decimal mark under which the text is valid to its value. 1,250 has two values."""
    unit: str
    """These are the letters and symbols around the number, such as `€`, `%` or `kg`."""
    digits: str
    """This is the number as it is written, without its sign and its unit."""

    @property
    def values(self) -> set[Decimal]:
        return set(self.readings.values())

    @property
    def decimal_mark(self) -> str | None:
        """Returns the decimal mark that this text proves to be in use, or None if it fits both."""
        return next(iter(self.readings)) if len(self.readings) == 1 else None


def read_amount(text: str) -> Amount | None:
    """Returns the amount that a normalised text is, or None if it is not one number."""
    found = _AMOUNT.fullmatch(text)
    if found is None:
        return None
    before, after = found["before"], found["after"]
    is_in_brackets = "(" in before and ")" in after
    is_negative = is_in_brackets or bool(_MINUS_BEFORE.search(before)) or after.rstrip().endswith("-")
    readings = {
        mark: -value if is_negative else value
        for mark in ".,"
        if (value := _value_of(found["digits"], mark)) is not None
    }
    unit = re.sub(r"[-+() .]", "", before + after)
    return Amount(readings, unit, found["digits"]) if readings else None


def _value_of(digits: str, decimal_mark: str) -> Decimal | None:
    whole, _, decimals = digits.partition(decimal_mark)
    if not re.fullmatch(rf"{_GROUPED}|\d*", whole) or not re.fullmatch(r"\d*", decimals):
        return None
    return Decimal(re.sub(r"\D", "", whole) + "." + decimals + "0")


def is_symbol(unit: str) -> bool:
    """Returns whether a unit is only a currency's sign or a percent sign, which a field may leave to its label."""
    return all(char == "%" or is_currency_sign(char) for char in unit)
