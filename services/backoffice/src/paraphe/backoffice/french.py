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
    digits = re.sub(r"\s", "", text).removesuffix("€").replace(",", ".")
    return Decimal(digits) if re.fullmatch(r"[0-9]{1,8}(\.[0-9]{1,2})?", digits) else None
