"""Amounts and dates, as a French clerk reads and types them."""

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
    """A space only sets thousands apart: "1 2" is a slip, not 12."""
    number = text.strip().removesuffix("€").rstrip()
    if not re.fullmatch(r"([0-9]{1,8}|[1-9][0-9]{0,2}(\s[0-9]{3}){1,2})([.,][0-9]{1,2})?", number):
        return None
    return Decimal(re.sub(r"\s", "", number).replace(",", "."))
