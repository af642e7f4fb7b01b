"""Checks an agent's answer. A named value decides if the agent gave named values, and the prose is read otherwise."""

from decimal import Decimal

from pydantic import JsonValue

from paraphe.contracts.agent import Values
from paraphe.evaluator.grading.gaps import AnswerGap, WrongValue
from paraphe.evaluator.grading.prose_answers import ProseChecker
from paraphe.evaluator.suites.expectations import Answer
from paraphe.rows.parsing.dates import TIME
from paraphe.rows.parsing.values import identifiers_in, quantities_in, read_date, read_number, read_time
from paraphe.rows.parsing.words import fold, key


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
            gaps += ProseChecker([each], "\n".join(_texts(value)), "").gaps(each)
        elif not _is_right(each, value):
            gaps.append(WrongValue(each, value))
    return gaps


def _is_right(each: Answer, value: JsonValue) -> bool:
    """Returns whether a named value is the expected one."""
    texts = _texts(value)
    if each.set is not None:
        found, wanted = set(map(key, texts)), set(map(key, each.set))
        return value is not None and wanted <= found <= wanted | set(map(key, each.allow))
    if len(texts) != 1:
        return False
    text = fold(texts[0]).strip()
    if each.text is not None:
        return any(key(spelling) == key(text) or _same_number(spelling, value) for spelling in each.text)
    if each.date is not None:
        return read_date(text, each.month_first) == read_date(each.date)
    if each.time is not None:
        return TIME.fullmatch(text) is not None and read_time(text) == read_time(each.time)
    return _is_amount(each.expected[1], text)


def _texts(value: JsonValue) -> list[str]:
    """Returns a JSON value as a list of texts, with one text for each item of a list."""
    items = [] if value is None else value if isinstance(value, list) else [value]
    return [
        format(Decimal(str(item)).normalize(), "f") if isinstance(item, float) else str(item) for item in items
    ]


def _same_number(spelling: str, value: JsonValue) -> bool:
    """Returns whether a JSON number equals an expected text. JSON writes 12.50 as 12.5, so the texts may differ."""
    return isinstance(value, float) and read_number(spelling) == Decimal(str(value))


def _is_amount(expected: str, text: str) -> bool:
    """Returns whether a text is the expected number, and names no other currency."""
    currencies = {number.currency for side in (fold(expected), text) for number in quantities_in(side)}
    identifiers = [min(number.readings) for number in identifiers_in(text) if number.text == text]
    number = identifiers[0] if identifiers else read_number(text)
    return number == read_number(expected) and len(currencies - {None}) <= 1
