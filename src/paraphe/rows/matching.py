"""Decides whether a field or a column holds what is expected, and pairs expectations with what was found."""

import unicodedata
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any, TypeVar

from paraphe.rows.expected import Match
from paraphe.rows.json_values import JsonNumber, members_of, nodes_of, read_json, text_of_leaf, typed
from paraphe.rows.parsing.phrases import parts_missing_from
from paraphe.rows.parsing.spellings import is_same_text
from paraphe.rows.parsing.values import is_same_date, is_same_quantity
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
    "json": lambda text: typed(read_json(text)),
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
    return is_same_by_type(expected, actual, kind) or _normalised(expected) == _normalised(actual)


def is_same_by_type(one: str, other: str, kind: str) -> bool:
    """Returns whether two texts are one number, JSON document or moment. It is false for a column of another kind."""
    try:
        return kind in _BY_TYPE and bool(_BY_TYPE[kind](one) == _BY_TYPE[kind](other))
    except (ValueError, ArithmeticError, RecursionError):
        return False


def _normalised(text: str) -> str:
    """Normalises line ends and accents, since a form sends CRLF and Unicode has two ways to write an accent."""
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n")


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in _normalised(text).rstrip().lstrip("\n").split("\n")]


def _is_document(expected: Mapping[str, Expected], actual: str, linked: Linked) -> bool:
    """Returns whether a text is a JSON object or array with the expected value at each path, and no other."""
    try:
        document = read_json(actual)
        nodes = list(nodes_of(document))
    except (ValueError, RecursionError):
        return False
    by_path, listed = dict(nodes), expected.keys() - {"*"}
    if not isinstance(document, dict | list) or len(by_path) < len(nodes) or not listed <= by_path.keys():
        return False
    arrays = [path for path in listed if isinstance(expected[path], list)]
    covered = listed | {f"{path}.{place}" for path in arrays for place, _ in members_of(by_path[path])}
    has_others = any(path not in covered and not members_of(node) for path, node in nodes)
    if has_others and "*" not in expected:
        return False
    return all(_is_json_value(expected[path], by_path[path], linked) for path in listed)


def _is_json_value(expected: Expected, node: object, linked: Linked) -> bool:
    """Returns whether a value inside a JSON document is as expected. A list stands for an array, in its order."""
    if isinstance(expected, list):
        if not isinstance(node, list) or len(node) != len(expected):
            return False
        return all(_is_json_value(item, member, linked) for item, member in zip(expected, node, strict=True))
    kind = "json" if isinstance(node, JsonNumber) else "text"
    return not members_of(node) and holds(expected, text_of_leaf(node), kind, linked)


def _matches(match: Match, actual: str, linked: Linked) -> bool:
    if match.same_as is not None:
        return actual in linked.get(match.same_as, ())
    if match.as_json is not None:
        return _is_document(match.as_json, actual, linked)
    if match.text is not None:
        return is_same_text(match.text, actual)
    if match.lines is not None:
        return _lines("\n".join(match.lines)) == _lines(actual)
    if match.contains is not None:
        return not parts_missing_from(actual, match.contains)
    if match.number is not None:
        return is_same_quantity(match.number, actual)
    if match.date is not None:
        return is_same_date(match.date, actual)
    if match.pattern is not None:
        return matches_whole(match.pattern, actual)
    return _normalised(actual) in map(_normalised, match.one_of or ())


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
