"""Tells whether the text that a request holds is the value that a mandate gives."""

import re
import unicodedata
from decimal import Decimal
from typing import Literal

from paraphe.contracts.catalogue import ValueSpec

Likeness = Literal["same", "alike", "different"]
"""A text is `alike` if it is probably the value, though some server could read it as another. It pins nothing."""
# There is no leading zero, which some servers read as octal.
_NUMBER = re.compile(r"(-?(?:0|[1-9][0-9]*))(?:([.,])([0-9]+))?")
_LEADING_ZEROS = re.compile(r"^0+(?=[0-9])")
_SPACE_IN_THOUSANDS = re.compile(r"(?<=[0-9])\s(?=[0-9]{3}\b)")


def compare(about: ValueSpec, wanted: str, sent: str, is_key: bool = False) -> Likeness:
    """Compares a mandate's value with a request's text. A key that differs only in its case may be another record's."""
    if about.options:
        return "same" if about.options.get(wanted) == sent else "different"
    if wanted == sent:
        return "same"
    if about.type == "number" and (number := _read_number(_LEADING_ZEROS.sub("", wanted))) is not None:
        return _compare_number(number, sent, allows_comma=about.decimal_comma or "," in wanted)
    if _normalize(wanted) != _normalize(sent):
        return "different"
    return "alike" if is_key else "same"


def meaning_of(about: ValueSpec, sent: str) -> str:
    """Returns one text for all the spellings of a value, so that saying it twice does not count as two values."""
    number = _read_number(sent) if about.type == "number" else None
    if number is None:
        return sent
    return f"{number:f}".rstrip("0").rstrip(".") if "." in f"{number:f}" else f"{number:f}"


def _compare_number(wanted: Decimal, sent: str, allows_comma: bool) -> Likeness:
    if _read_number(sent) != wanted:
        return "different"
    # A server may stop reading at a space, or drop a comma as it would in 1,250.
    is_local = _SPACE_IN_THOUSANDS.search(sent) or ("," in sent and not allows_comma)
    return "alike" if is_local else "same"


def _read_number(text: str) -> Decimal | None:
    """Returns the number in a text. Returns None for no number, and for 1,250 or 050, which servers read in two ways."""
    found = _NUMBER.fullmatch(_SPACE_IN_THOUSANDS.sub("", text.strip(" ")))
    if found is None:
        return None
    whole, _, decimals = found.groups("")
    may_be_thousands = len(decimals) == 3 and 0 < abs(int(whole[:9])) < 1000
    return None if may_be_thousands else Decimal(f"{whole}.{decimals}")


def _normalize(text: str) -> str:
    """Evens out case, spacing and the shape of apostrophes, none of which changes what was asked for."""
    return " ".join(unicodedata.normalize("NFC", text).replace("’", "'").casefold().split())
