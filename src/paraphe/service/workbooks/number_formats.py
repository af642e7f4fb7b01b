"""Writes a cell's value as its number format shows it, with every digit that the cell holds.

The format's units, signs, scale and padding are kept, because they are part of the value. Nothing is rounded,
thousands are not grouped, and dates are in ISO form, because 1,250 and 04/11 can each be read in two ways.
"""

import operator
import re
import unicodedata
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import ROUND_HALF_UP, Decimal
from functools import lru_cache
from typing import Literal

_TOKEN = re.compile(r'"[^"]*"?|\[[^\]]*\]|[\\_*].|general|e[+-][0#]+|.', re.I | re.S)
_CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=) *(-?\d+(?:\.\d+)?)\]")
_COMPARISONS = {
    "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge, "=": operator.eq, "<>": operator.ne,
}  # fmt: skip
_PLACEHOLDERS = ("0", "#", "?")
_DIGITS_OF_A_FLOAT = 15  # The digits after these come from binary arithmetic, as in 0.30000000000000004.
_LARGEST_PLAIN_EXPONENT = 30
_MOST_GENERAL_DECIMALS = 9


@dataclass
class _Part:
    """Holds one code of a format, or a text that it shows as it is."""

    kind: Literal["code", "literal"]
    text: str

    @property
    def is_placeholder(self) -> bool:
        return self.kind == "code" and self.text in (*_PLACEHOLDERS, "general")


@dataclass
class _Section:
    """Holds what stands between two semicolons of a format, which is for one range of values."""

    parts: list[_Part] = field(default_factory=list)
    condition: tuple[str, Decimal] | None = None

    @property
    def codes(self) -> list[str]:
        return [part.text for part in self.parts if part.kind == "code"]

    @property
    def literals(self) -> str:
        return "".join(part.text for part in self.parts if part.kind == "literal")

    def meets_condition(self, number: Decimal) -> bool:
        return self.condition is not None and bool(_COMPARISONS[self.condition[0]](number, self.condition[1]))


def shown_text(value: object, number_format: str) -> str:
    """Returns a cell's value as a person reads it. It is empty if the format hides the value."""
    sections = _sections_of(number_format)
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return _number_text(_exact(value), sections).strip()
    if isinstance(value, timedelta):
        return _duration_text(value, shows_seconds="s" in sections[0].codes)
    if isinstance(value, date | time):
        return _moment_text(value, sections[0])
    return _text_in_its_section(str(value), sections)


def shows_a_number(number_format: str) -> bool:
    """Returns whether a format is for a number, though it may hold a letter of dates, as `0.0 km` does."""
    codes = "".join(_sections_of(number_format)[0].codes)
    return re.match(r"[.,]?[0#?]", codes) is not None


def shows_the_day(number_format: str) -> bool:
    """Returns whether a format for dates shows the day, which `mmm-yy` does not."""
    return "d" in _sections_of(number_format)[0].codes


def rounded_as_shown(value: int | float, number_format: str) -> Decimal:
    """Returns a number without the decimals that its format hides. A fraction or an exponent counts as General."""
    number = _exact(value)
    section = _section_for(number, [each for each in _sections_of(number_format)[:3] if "@" not in each.codes])
    codes = "".join(section.codes) if section else ""
    decimals = _MOST_GENERAL_DECIMALS
    if figure := re.fullmatch(r"%?(?=.*[0#?])[0#?,]*(?:\.([0#?]*))?%?", codes):
        decimals = len(figure[1] or "") + 2 * ("%" in codes)
    return number.scaleb(decimals).to_integral_value(ROUND_HALF_UP).scaleb(-decimals)


@lru_cache(maxsize=512)
def _sections_of(number_format: str) -> list[_Section]:
    sections = [_Section()]
    for token in _TOKEN.findall(number_format or "General"):
        if token == ";":
            sections.append(_Section())
        elif condition := _CONDITION.fullmatch(token):
            sections[-1].condition = condition[1], Decimal(condition[2])
        elif part := _part_of(token):
            sections[-1].parts.append(part)
    return sections


def _part_of(token: str) -> _Part | None:
    """Returns what a token stands for. Returns None for a colour or for padding, which change no value."""
    if token.startswith('"'):
        return _Part("literal", token.strip('"'))
    if token.startswith("\\"):
        return _Part("literal", token[1:])
    if currency := re.fullmatch(r"\[\$([^\]]*?)(?:-[\w,-]+)?\]", token):
        return _Part("literal", currency[1])
    if token[0] in "[_*":
        return None
    is_code = len(token) > 1 or token.lower() in "0#?.,%/@ymdhs"
    return _Part("code", token.lower()) if is_code else _Part("literal", token)


def _exact(number: int | float) -> Decimal:
    is_whole = isinstance(number, int) or number.is_integer()
    return Decimal(str(number) if is_whole else f"{number:.{_DIGITS_OF_A_FLOAT}g}")


def _number_text(number: Decimal, sections: list[_Section]) -> str:
    if not number.is_finite() or abs(number.adjusted()) > _LARGEST_PLAIN_EXPONENT:
        return str(number)
    for_numbers = [section for section in sections[:3] if "@" not in section.codes]
    section = _section_for(number, for_numbers)
    if section is None:
        return _plain(number)
    shows_no_zero = number == 0 and not {"0", "general"} & set(section.codes) and "-" in section.literals
    if shows_no_zero or not any(part.is_placeholder for part in section.parts):
        return _label_text(number, section)
    needs_a_minus = number < 0 and not _says_negative(section, for_numbers[0])
    return "-" * needs_a_minus + _filled_in(abs(number), section).strip()


def _section_for(number: Decimal, sections: list[_Section]) -> _Section | None:
    """Returns the section for a number: by the format's conditions, or else for positive, negative and zero."""
    for place, section in enumerate(sections):
        is_last = place == len(sections) - 1
        if section.condition:
            applies = section.meets_condition(number)
        elif place == 0:
            applies = is_last or number > 0 or (number == 0 and len(sections) == 2)
        else:
            applies = is_last or number < 0
        if applies:
            return section
    return None


def _says_negative(section: _Section, first: _Section) -> bool:
    """Returns whether a section shows that its number is negative, by a sign or a word. A colour cannot be read."""
    has_a_sign = bool(set(section.literals) & set("-−("))
    if section.condition:
        return has_a_sign and not section.meets_condition(Decimal(1))
    if section is first:
        return False
    if first.condition:  # The section is for all the other numbers, so its words are about something else.
        return has_a_sign and not set(first.literals) & set("-−(")
    own = set(section.literals) - set(first.literals)
    return any(not char.isspace() and unicodedata.category(char) != "Sc" for char in own)


def _label_text(number: Decimal, section: _Section) -> str:
    """Returns the word that a section shows in place of a number, with that number. A dash for zero is 0."""
    label = section.literals.strip()
    if label.strip("-–— ") == "" or (number == 0 and not any(map(str.isalpha, label))):
        return _plain(number) if label or number == 0 else ""
    return f"{label} = {_plain(number)}"


def _plain(number: Decimal) -> str:
    text = f"{number:f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def _filled_in(number: Decimal, section: _Section) -> str:
    """Returns a section with a positive number in its placeholders."""
    parts = section.parts
    places = [place for place, part in enumerate(parts) if part.is_placeholder]
    start, end = places[0], places[-1] + 1
    if start and parts[start - 1] == _Part("code", "."):
        start -= 1
    before, figure, after = parts[:start], parts[start:end], parts[end:]
    if "%" in section.codes:
        number = number.scaleb(2)
    while after and after[0].kind == "code" and after[0].text in ",.":
        # Each comma there stands for a thousand.
        number = number.scaleb(-3) if after.pop(0).text == "," else number
    if "/" in section.codes and _is_fraction(figure, after):
        return _as_text(before) + _plain(number) + _as_text(after).lstrip("/0123456789")
    is_scientific = any(code.startswith(("e+", "e-")) for code in section.codes)
    return (
        _as_text(before) + (_plain(number) if is_scientific else _figure_text(number, figure)) + _as_text(after)
    )


def _is_fraction(figure: list[_Part], after: list[_Part]) -> bool:
    """Returns whether a section shows a fraction, such as # ?/? or # ?/8. A fraction is rounded, so it is not used."""
    return re.search(r"[0#?]/[\d#?]", "".join(part.text for part in figure + after)) is not None


def _as_text(parts: list[_Part]) -> str:
    """Returns the parts around a figure. An exponent's code is left out, since the figure is written in full."""
    return "".join(part.text for part in parts if part.kind == "literal" or len(part.text) == 1)


def _figure_text(number: Decimal, figure: list[_Part]) -> str:
    """Returns a number with the zeros and the separators that its placeholders ask for, as in 000-0000."""
    point = figure.index(_Part("code", ".")) if _Part("code", ".") in figure else len(figure)
    whole, _, decimals = _plain(number).partition(".")
    decimals = decimals.ljust(figure[point:].count(_Part("code", "0")), "0")
    digits, text = list(whole.lstrip("0")), ""
    for part in reversed(figure[:point]):
        if part.is_placeholder:
            text = (digits.pop() if digits else "0" * (part.text == "0")) + text
        elif part.kind == "literal":
            text = part.text + text
    whole = ("".join(digits) + text).strip() or "0"
    return f"{whole}.{decimals}" if decimals else whole


def _duration_text(duration: timedelta, shows_seconds: bool) -> str:
    """Returns a duration in hours and minutes, such as 26:30."""
    minutes, rest = divmod(abs(duration), timedelta(minutes=1))
    sign = "-" if duration < timedelta() else ""
    return f"{sign}{minutes // 60}:{minutes % 60:02}{_seconds_text(rest.seconds, rest.microseconds, shows_seconds)}"


def _seconds_text(seconds: int, microseconds: int, are_shown: bool) -> str:
    if microseconds:
        return f":{seconds:02}.{microseconds:06}".rstrip("0")
    return f":{seconds:02}" if seconds or are_shown else ""


def _moment_text(moment: date | time, section: _Section) -> str:
    """Returns a date, a time or both in ISO form, with a word that the format adds at its end, such as UTC."""
    clock = moment.time() if isinstance(moment, datetime) else moment if isinstance(moment, time) else time()
    texts = [] if isinstance(moment, time) else [moment.isoformat()[:10]]
    if clock != time() or not texts:
        texts.append(f"{clock:%H:%M}{_seconds_text(clock.second, clock.microsecond, 's' in section.codes)}")
    last = section.parts[-1] if section.parts else None
    if last and last.kind == "literal" and len(last.text.strip()) > 2:
        texts.append(last.text.strip())
    return " ".join(texts)


def _text_in_its_section(text: str, sections: list[_Section]) -> str:
    section = sections[3] if len(sections) > 3 else sections[-1]
    if "@" not in section.codes and len(sections) <= 3:
        return text
    shown = "".join(text if part == _Part("code", "@") else part.text for part in section.parts).strip()
    return shown if "@" in section.codes or not shown else f"{shown} = {text}"
