"""Checks an agent's answer. A named value decides if the agent gave named values, and the prose is read otherwise."""

import re
from decimal import Decimal

from pydantic import JsonValue

from paraphe.contracts.agent import Values
from paraphe.evaluator.grading.gaps import AnswerGap, WrongValue
from paraphe.evaluator.grading.prose_answers import ProseChecker
from paraphe.evaluator.suites.expectations import Answer
from paraphe.rows.parsing.dates import TIME, without_zones, zones_agree
from paraphe.rows.parsing.numbers import figures_in
from paraphe.rows.parsing.spellings import is_same_text
from paraphe.rows.parsing.values import (
    identifiers_in,
    is_same_date,
    is_same_quantity,
    read_quantity,
    read_time,
)
from paraphe.rows.parsing.words import fold


def check_answer(
    expected: list[Answer],
    answer: str,
    choice: str | None = None,
    given: str = "",
    values: Values | None = None,
) -> list[AnswerGap]:
    """Returns a gap for each expectation that the answer does not meet.

    `given` is what the agent was told. `values` has a key for each name that the agent was asked for.
    """
    prose, values, gaps = ProseChecker(expected, answer, given), values or {}, list[AnswerGap]()
    for each in expected:
        value = values.get(each.name or "")
        if each.choice is not None:
            chosen = choice if value is None else value
            gaps += [] if chosen == each.choice else [WrongValue(each, chosen)]
        elif each.name not in values:
            gaps += prose.gaps(each)
        elif each.forbid is not None:
            gaps += ProseChecker([each], "\n".join(map(_text, _items(value))), "").gaps(each)
        elif not _is_right(each, value):
            gaps.append(WrongValue(each, value))
    return gaps


def _is_right(each: Answer, value: JsonValue) -> bool:
    """Returns whether a named value is the expected one. An object or a list of lists never is."""
    items = _items(value)
    if value is None or any(item is None or isinstance(item, dict | list) for item in items):
        return False
    if each.set is not None:
        has_all = all(any(_is_text(name, item) for item in items) for name in each.set)
        return has_all and all(any(_is_text(name, item) for name in each.set + each.allow) for item in items)
    if len(items) != 1:
        return False
    if each.text is not None:
        return any(_is_text(spelling, items[0]) for spelling in each.text)
    text = _text(items[0])
    if each.date is not None:
        return is_same_date(each.date, text, each.month_first)
    if each.time is not None:
        return _is_time(each.time, text)
    return _is_amount(each.expected[1], text)


def _items(value: JsonValue) -> list[JsonValue]:
    return [] if value is None else value if isinstance(value, list) else [value]


def _text(item: JsonValue) -> str:
    return format(Decimal(str(item)).normalize(), "f") if isinstance(item, float) else str(item)


def _is_text(expected: str, item: JsonValue) -> bool:
    """Returns whether an item of a named value is an expected text. It may leave out a currency, or add one."""
    text, folded = _text(item), fold(expected).strip()
    is_code = re.match(r"0\d", folded) is not None  # 07000 is not the number 7000.
    if isinstance(item, int | float) and not isinstance(item, bool) and not is_code:
        # JSON writes 12.50 as 12.5, and its 1.284 is never 1284.
        number = read_quantity(expected) or next((n for n in figures_in(folded) if n.text == folded), None)
        if number and number.unit is None and re.search(r"\d", folded):
            return Decimal(text) in number.readings
    amount = read_quantity(text)
    is_same_amount = amount is not None and amount.money and not is_code and is_same_quantity(expected, text)
    return is_same_amount or is_same_text(expected, text, unit_is_implied=True)


def _is_time(expected: str, text: str) -> bool:
    """Returns whether a text is the expected time. It may give a zone only if the expected time has that one."""
    is_zone_expected = without_zones(expected) != expected
    folded = fold(without_zones(text) if is_zone_expected else text).strip()
    time = read_time(folded) if TIME.fullmatch(folded) else None
    return time is not None and time.agrees_with(read_time(expected)) and zones_agree(expected, text)


def _is_amount(expected: str, text: str) -> bool:
    """Returns whether a text is the expected number, in no other unit. #41 is the number 41."""
    folded = fold(text).strip()
    identifiers = [str(min(number.readings)) for number in identifiers_in(folded) if number.text == folded]
    return is_same_quantity(expected, identifiers[0] if identifiers else text)
