"""Decides whether what a field holds means the same as what was typed in it.

A field may reformat a text, as when 1250.5 becomes 1 250,50 €. It may also mangle it, as when 12,50 becomes 1,250.
When the two cannot be told apart, the texts count as different.
"""

import re
import unicodedata
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from itertools import accumulate

from babel import Locale, UnknownLocaleError
from babel.numbers import get_decimal_symbol, is_currency

from paraphe.browser.page.keyboard.amounts import Amount, is_symbol, read_amount
from paraphe.browser.page.keyboard.moments import ORDERS, Moment, Order, order_shown_by, read_moment
from paraphe.service.text import plain

_TYPOGRAPHY = str.maketrans(dict.fromkeys("‐‑‒–—−", "-") | dict.fromkeys("‘’", "'") | dict.fromkeys("“”", '"'))
_CODE = re.compile(r"[+(]{0,2}[^\W_]+(?:[-./:() ]+[^\W_]+)*[-./:) ]*")
# A number with this many digits is a telephone's or an account's, and may be cut anywhere.
_SHORTEST_REGROUPED = 7
_LONGEST_UNIT = 4


@dataclass(frozen=True)
class FieldFormat:
    """Holds what a page tells of the way in which a field writes its values."""

    language: str = ""
    label: str = ""
    placeholder: str = ""
    earlier: str = ""
    """This is what the field held before the typing."""
    prefix: str = ""
    """The field keeps this text before whatever is typed, as a mask does with a country's code."""
    suffix: str = ""

    @cached_property
    def locale(self) -> Locale | None:
        with suppress(ValueError, UnknownLocaleError):
            return Locale.parse(self.language.replace("-", "_"))
        return None

    @cached_property
    def locales(self) -> tuple[Locale, ...]:
        """Returns the locales in which a month may be named: the page's, and those in which tasks are written."""
        return tuple(filter(None, (self.locale, Locale("en"), Locale("fr"))))

    def moments(self, text: str) -> dict[Order, Moment]:
        """Returns what a normalised text means as a date or a time, under each order that makes it one."""
        return {order: moment for order in ORDERS if (moment := read_moment(text, order, self.locales))}

    @cached_property
    def order(self) -> Order | None:
        """Returns the order of day and month that the placeholder or the earlier value proves, or None."""
        earlier = self.moments(_normalised(self.earlier))
        return order_shown_by(self.placeholder) or (next(iter(earlier)) if len(earlier) == 1 else None)

    @cached_property
    def decimal_mark(self) -> str | None:
        """Returns the decimal mark that the earlier value or the placeholder proves, or None."""
        samples = (read_amount(_normalised(text)) for text in (self.earlier, self.placeholder))
        return next((sample.decimal_mark for sample in samples if sample and sample.decimal_mark), None)

    @property
    def likely_decimal_mark(self) -> str:
        return self.decimal_mark or get_decimal_symbol(self.locale or "en")


def same_meaning(typed: str, held: str, field: FieldFormat) -> bool:
    """Returns whether a field that holds `held` has kept what `typed` meant."""
    typed, held = _normalised(typed), _normalised(held)
    if not typed:  # An empty mask may still draw its separators.
        return not any(char.isalnum() for char in held)
    return _is_same_value(typed, held, field) or _is_within_fixed_text(typed, held, field)


def is_number_or_date(text: str) -> bool:
    text = _normalised(text)
    amount = read_amount(text)
    return bool(amount and is_symbol(amount.unit)) or bool(FieldFormat().moments(text))


def same_prose(typed: str, held: str) -> bool:
    """Returns whether a rich text has the typed words and numbers. Its editor may turn marks into formatting."""

    def words_and_numbers(text: str) -> list[str]:
        unlisted = re.sub(r"(?m)^\s*(\d+[.)]|[-*+]) ", "", text)
        return re.findall(r"(?:(?<!\w)-)?\d+(?:[.,]\d+)*|[^\W\d_]|[€$£%]", _normalised(unlisted))

    return words_and_numbers(typed) == words_and_numbers(held)


def _normalised(text: str) -> str:
    """Evens out case, spacing, typographic variants and the script of digits, none of which changes a value."""
    text = unicodedata.normalize("NFC", plain(text)).translate(_TYPOGRAPHY).casefold()
    return re.sub(r"\d", lambda digit: str(int(digit[0])), text)


def _is_same_value(typed: str, held: str, field: FieldFormat) -> bool:
    if typed == held:
        return True
    if typed_moments := field.moments(typed):
        return _is_same_moment(typed_moments, field.moments(held), field)
    typed_amount, held_amount = read_amount(typed), read_amount(held)
    if typed_amount and held_amount:
        return _is_same_number(typed_amount, held_amount, field) and _is_same_unit(
            typed_amount.unit, held_amount.unit, field
        )
    return _is_same_code(typed, held)


def _is_same_moment(typed: dict[Order, Moment], held: dict[Order, Moment], field: FieldFormat) -> bool:
    """Returns whether both texts are one moment under one order. A field may add a time to a date that had none."""
    is_ambiguous = len(set(typed.values())) > 1
    is_spelt_out = len(held) == len(ORDERS) and len(set(held.values())) == 1
    order = field.order or (_order_of_language(field) if is_ambiguous and is_spelt_out else None)
    if len(typed) == 1 and not order:  # 25/12/2026 has one meaning, however the field writes it back.
        typed = dict.fromkeys(ORDERS, next(iter(typed.values())))
    pairs = [(typed.get(each), held.get(each)) for each in ([order] if order else ORDERS)]
    return any(a and b and a.day == b.day and a.time in (None, b.time) for a, b in pairs)


def _order_of_language(field: FieldFormat) -> Order | None:
    """Returns the order of the page's language. English with no country has none, since pages state it by default."""
    if field.locale is None or field.locale == Locale("en"):
        return None
    return order_shown_by(field.locale.date_formats["short"].pattern)


def _is_same_number(typed: Amount, held: Amount, field: FieldFormat) -> bool:
    if typed.digits == held.digits:
        return typed.values == held.values
    if re.match(r"0\d\d", typed.digits):  # The zeros of a postcode or a reference are part of it.
        return False
    # The field's 1,250 is taken for the typed 1250, but not for the typed 1.250 unless something shows that it is.
    mark = field.likely_decimal_mark if len(typed.values) > 1 else field.decimal_mark
    held_values = {held.readings[mark]} if mark in held.readings else held.values
    return not _values_meant(typed, field).isdisjoint(held_values)


def _values_meant(typed: Amount, field: FieldFormat) -> set[Decimal]:
    """Returns what a typed amount stands for. If it is ambiguous, as 1,250 is, the field or its page decides."""
    if len(typed.values) == 1:
        return typed.values
    mark = field.likely_decimal_mark
    # A point is also how programs write decimals, in every language.
    marks = {mark, "."} if "." in typed.digits else {mark}
    return {value for each, value in typed.readings.items() if each in marks}


def _is_same_unit(typed: str, held: str, field: FieldFormat) -> bool:
    """Returns whether the unit was kept. A field may add its own, and may drop one that goes without saying."""
    if not typed:
        return len(held) <= _LONGEST_UNIT and held != "k"  # 12k is 12,000.
    if held:
        return typed == held
    is_in_label = typed in re.findall(r"\w+", _normalised(f"{field.label} {field.placeholder}"))
    return is_symbol(typed) or is_currency(typed.upper()) or is_in_label


def _is_same_code(typed: str, held: str) -> bool:
    """Returns whether a mask has only changed the separators of a code, such as a telephone number."""
    if not (_CODE.fullmatch(typed) and _CODE.fullmatch(held) and re.search(r"\d", typed)):
        return False
    if _characters(typed) != _characters(held) or ("+" in typed and "+" not in held):
        return False
    lost = {
        mark for place, mark in _cuts_between_digits(typed).items() if place not in _cuts_between_digits(held)
    }
    is_in_pairs = all(len(group) <= 2 for group in re.findall(r"\d+", typed)[1:])
    harmless = "-() ." if is_in_pairs else "-() "
    is_long = len(re.findall(r"\d", typed)) >= _SHORTEST_REGROUPED
    return not lost or (is_long and set("".join(lost)) <= set(harmless))


def _characters(code: str) -> str:
    return "".join(char for char in code if char.isalnum())


def _cuts_between_digits(code: str) -> dict[int, str]:
    """Returns each separator that stands between two digits, by the number of letters and digits before it."""
    counts = list(accumulate(char.isalnum() for char in code))
    return {counts[cut.start()]: cut[0] for cut in re.finditer(r"(?<=\d)[\W_]+(?=\d)", code)}


def _is_within_fixed_text(typed: str, held: str, field: FieldFormat) -> bool:
    """Returns whether the field holds the typed text between the prefix and the suffix that it always shows.

    Bare digits and signs are never such a text, since they would make another number.
    """
    prefix, suffix = _normalised(field.prefix), _normalised(field.suffix)
    if not re.search(r"[^\W\d_]|\+\d|\d[-/]", prefix):
        prefix = ""
    if not re.search(r"[^\W\d_]", suffix):
        suffix = ""
    wholes = {prefix + typed + suffix, prefix + typed} - {typed}
    return any(whole == held or _is_same_code(whole, held) for whole in wholes)
