"""Splits folded text into the pieces that carry its meaning: words, groups of digits, addresses and symbols."""

import re
import unicodedata
from dataclasses import dataclass
from itertools import groupby
from typing import Literal

from paraphe.rows.parsing.numbers import MINUS_AFTER
from paraphe.rows.parsing.units import is_currency_sign

Gap = Literal["optional", "needed", "point", "slash", "dash"]
"""This says what must stand before a piece.

An `optional` gap may be any punctuation or none. A `needed` one may be any, but not none, as in user_name. The
others keep two groups of digits apart, and differ from each other: 1.2, 1/2 and 1-2.
"""
_ADDRESS = r"(?<![\w.+-])[\w.+-]+@[\w-]+(?:\.[\w-]+)+|https?://[^\s<>\"]*[^\W_]"
_TOKEN = re.compile(rf"{_ADDRESS}|\d+|[^\W\d_]+|\S")
_MEANINGFUL_PUNCTUATION = "%‰‱&@*′"
_SEPARATING_SYMBOLS = "|¦⁄→"
_SIGNS = re.compile(r"[-+#*]{1,3}(?![\w+#*-])")
_ENDS_WITH_A_GRADE = re.compile(r"(?<!\w)(?:[^\W\d]{1,2}|([^\W\d])\1\1)[-+#*]*\Z")  # as A, AB and BBB
_LONGEST_GRADE = 6  # characters, with its signs and the one before it
_MOST_GROUPS = 12  # So many groups are enough to tell how a number is written.
_DIGITS_OF_A_CODE = 5
_DIGITS_OF_A_PHONE_NUMBER = 7


@dataclass
class Piece:
    """Holds one word, group of digits, address or symbol."""

    text: str
    gap: Gap = "optional"

    @property
    def is_symbol(self) -> bool:
        return len(self.text) == 1 and not self.text.isalnum()


def pieces_of(folded: str) -> list[Piece]:
    """Returns the pieces of a text. A text of punctuation alone is one piece, since it has nothing else to tell it by."""
    tokens = [token for token in _TOKEN.finditer(folded) if _has_meaning(token)]
    pieces, end = list[Piece](), 0
    for are_digits, run in groupby(tokens, key=lambda token: token[0].isdecimal()):
        texts, separators = [], []
        for token in run:
            texts.append(token[0])
            separators.append(folded[end : token.start()])
            end = token.end()
        if are_digits:
            pieces += _digit_pieces(texts, separators, is_first=not pieces)
        else:
            pieces += map(Piece, texts, map(_gap_before_a_word, separators))
    return pieces or ([Piece(folded.strip())] if folded.strip() else [])


def _has_meaning(token: re.Match[str]) -> bool:
    char, text, place = token[0], token.string, token.start()
    if len(char) > 1 or char.isalnum():
        return True
    if char in "-#":
        return is_minus(text, place) or is_trailing_sign(text, place)
    if char == "+":  # +5 is 5.
        return text[place - 1 : place].isalnum() or not text[place + 1 : place + 2].isdecimal()
    if char == "°":  # n° only announces a number.
        return not re.search(r"\bn ?$", text[max(0, place - 3) : place])
    is_mark_or_symbol = unicodedata.category(char)[0] in "MS" or unicodedata.category(char) in (
        "Cf",
        "Co",
        "Cn",
    )
    return char in _MEANINGFUL_PUNCTUATION or (is_mark_or_symbol and char not in _SEPARATING_SYMBOLS)


def is_minus(text: str, place: int) -> bool:
    """Returns whether the character at a place is the sign of a number, and not a hyphen."""
    if place < 0 or text[place] != "-" or re.match(r"[\w-]", text[place - 1 : place]):
        return False
    following = text[place + 1 : place + 2]
    return following.isdecimal() or (following != "" and is_currency_sign(following))


def is_trailing_sign(text: str, place: int) -> bool:
    """Returns whether the character at a place is a sign of what it follows, as in A-, C#, 30+ and 45.00-.

    After an ordinary word, a dash is punctuation and a star marks a footnote.
    """
    before = text[max(0, place - _LONGEST_GRADE) : place]
    if not before.rstrip("-+#")[-1:].isalnum() or not _SIGNS.match(text, place):
        return False
    if text[place] in "+#" or _ENDS_WITH_A_GRADE.search(before):
        return True
    return before[-1].isdecimal() and MINUS_AFTER.match(text, place) is not None


def _gap_before_a_word(separator: str) -> Gap:
    return "needed" if separator == "_" else "optional"


def _digit_pieces(groups: list[str], separators: list[str], is_first: bool) -> list[Piece]:
    """Returns the pieces of groups of digits that only punctuation separates. Each group has the separator before it."""
    pieces = [Piece(groups[0], _gap_before_a_word(separators[0]))]
    if separators[0].endswith(" .") or (is_first and separators[0] == "."):  # .5 is 0.5.
        pieces = [Piece("0"), Piece(groups[0], "point")]
    digits, first = sum(map(len, groups)), 0  # `first` is the group that starts the current number.
    for place in range(1, len(groups)):
        if separators[place] in (".", ","):
            number = slice(first, first + _MOST_GROUPS)
            gap = _gap_at_a_point(groups[number], separators[number][1:], separators[place], groups[place])
        else:
            gap, first = (
                _gap_between_numbers(groups[place - 1], separators[place], groups[place], digits),
                place,
            )
        pieces.append(Piece(groups[place], gap))
    return pieces


def _gap_at_a_point(groups: list[str], marks: list[str], mark: str, after: str) -> Gap:
    """Returns what a point or a comma is worth. It only helps reading in 1,284 and 02.61.91.70.01, and not in 12.50.

    `groups` and `marks` are those of the whole number, and `after` is the group that follows this mark.
    """
    if len(after) == 3 and len(groups[0]) <= 3 and groups[0] != "0" and mark == marks[0]:
        may_be_decimal = mark == "." and marks[1:2] not in (["."], [","])
        return "needed" if may_be_decimal else "optional"
    is_in_pairs = marks.count(mark) > 2 and all(len(group) == 2 for group in groups)
    return "optional" if is_in_pairs else "point"


def _gap_between_numbers(before: str, separator: str, after: str, digits: int) -> Gap:
    """Returns what a space, a dash or a slash is worth. It only helps reading in 1 284 and 2026-001, and not in 10-20.

    `digits` counts the digits of all the groups that follow each other there.
    """
    shortest, longest = sorted([len(before), len(after)])
    if shortest > 1 and digits >= _DIGITS_OF_A_CODE:
        return "optional"
    if separator in ("/", "⁄") and longest == 1 and digits < _DIGITS_OF_A_CODE:
        return "slash"
    if separator in ("-", "/", ":", "⁄"):
        return "dash"
    is_thousands = len(after) == 3 and separator in (" ", "'")
    return "optional" if is_thousands or (longest > 1 and digits >= _DIGITS_OF_A_PHONE_NUMBER) else "dash"
