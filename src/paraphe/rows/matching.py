"""Decides whether a field or a column holds what is expected, and pairs expectations with what was found."""

import json
import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, TypeVar

from paraphe.rows.expected import Match
from paraphe.rows.json_values import values_by_path
from paraphe.rows.parsing.values import read_date, read_number
from paraphe.rows.parsing.words import fold, key, phrase
from paraphe.rows.patterns import matches_whole

Expected = str | list[str] | Match | None
Linked = Mapping[str, Collection[str]]
"""This gives the values that each `same_as` test accepts."""
Wanted = TypeVar("Wanted")
Found = TypeVar("Found")


def _moment(text: str) -> datetime:
    moment = datetime.fromisoformat(text)
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


_BY_TYPE: dict[str, Callable[[str], Any]] = {
    "number": Decimal,
    "json": lambda text: json.loads(text, parse_float=Decimal),
    "moment": _moment,
}


def holds(
    expected: Expected, actual: str | list[str] | None, kind: str = "text", linked: Linked | None = None
) -> bool:
    """Returns whether a value is as expected.

    `kind` is the column's type: 25.5 equals 25.50 in a numeric column, and not in a text one.
    """
    if isinstance(expected, Match):
        return bool(expected.any) or (isinstance(actual, str) and _matches(expected, actual, linked or {}))
    if expected is None or actual is None:
        return expected is actual
    if isinstance(expected, list) or isinstance(actual, list):
        left, right = ([side] if isinstance(side, str) else side for side in (expected, actual))
        return sorted(map(_normalised, left)) == sorted(map(_normalised, right))
    try:
        if kind in _BY_TYPE and _BY_TYPE[kind](expected) == _BY_TYPE[kind](actual):
            return True
    except (ValueError, ArithmeticError):
        pass
    return _normalised(expected) == _normalised(actual)


def _normalised(text: str) -> str:
    """Normalises line ends and accents, since a form sends CRLF and Unicode has two ways to write an accent."""
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n")


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in _normalised(text).rstrip().lstrip("\n").split("\n")]


def _is_document(expected: Mapping[str, Expected], actual: str, linked: Linked) -> bool:
    found = values_by_path(actual) or {}
    listed = expected.keys() - {"*"}
    if not (listed <= found.keys() if "*" in expected else listed == found.keys()):
        return False
    return all(holds(expected[path], found[path], linked=linked) for path in listed)


def _matches(match: Match, actual: str, linked: Linked) -> bool:
    if match.same_as is not None:
        return actual in linked.get(match.same_as, ())
    if match.as_json is not None:
        return _is_document(match.as_json, actual, linked)
    if match.text is not None:
        return key(match.text) == key(actual)
    if match.lines is not None:
        return _lines("\n".join(match.lines)) == _lines(actual)
    if match.contains is not None:
        return all(phrase(text).search(fold(actual)) for text in match.contains)
    if match.number is not None:
        return read_number(match.number) == read_number(actual)
    if match.date is not None:
        return read_date(match.date) == read_date(actual)
    if match.pattern is not None:
        return matches_whole(match.pattern, actual)
    return actual in (match.one_of or ())


def pair(
    wanted: Sequence[Wanted], found: Sequence[Found], fits: Callable[[Wanted, Found], bool]
) -> dict[int, int]:
    """Makes as many pairs as possible, and returns a map from indexes of `found` to indexes of `wanted`.

    Earlier entries of `wanted` are served first. Taking the first fit would not do: a loose expectation could take
    the only row that a strict one accepts.
    """
    candidates = [[n for n, item in enumerate(found) if fits(each, item)] for each in wanted]
    pairs: dict[int, int] = {}

    def place(index: int, tried: set[int]) -> bool:
        for n in sorted(candidates[index], key=pairs.__contains__):
            if n not in tried:
                tried.add(n)
                if n not in pairs or place(pairs[n], tried):
                    pairs[n] = index
                    return True
        return False

    for index in range(len(wanted)):
        place(index, set())
    return pairs
