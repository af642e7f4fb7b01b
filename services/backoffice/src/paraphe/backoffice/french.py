"""Writes and reads amounts and dates as a French clerk does."""

import re
from datetime import date, datetime
from decimal import Decimal
from zoneinfo import ZoneInfo

from babel.numbers import format_currency


def euros(amount: Decimal) -> str:
    return format_currency(amount, "EUR", locale="fr_FR")


def day(value: date) -> str:
    return f"{value:%d/%m/%Y}"


def moment(value: datetime) -> str:
    return f"{value.astimezone(ZoneInfo('Europe/Paris')):%d/%m/%Y %H:%M}"


def read_amount(text: str) -> Decimal | None:
    """Returns the amount in a typed text, or None if the text is not one.

    A space may only separate thousands: "1 2" is a typing mistake, and not 12.
    """
    number = text.strip().removesuffix("€").rstrip()
    if not re.fullmatch(r"([0-9]{1,8}|[1-9][0-9]{0,2}(\s[0-9]{3}){1,2})([.,][0-9]{1,2})?", number):
        return None
    return Decimal(re.sub(r"\s", "", number).replace(",", "."))
