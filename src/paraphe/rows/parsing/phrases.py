"""Finds a name, a reference or an amount inside a longer text."""

import re
from collections.abc import Iterator

from paraphe.rows.parsing.letters import accents_agree, is_whole_words, with_scripts_apart
from paraphe.rows.parsing.pieces import Gap, Piece, is_minus, is_trailing_sign, pieces_of
from paraphe.rows.parsing.spellings import with_amounts_as_in
from paraphe.rows.parsing.units import is_currency_sign
from paraphe.rows.parsing.values import read_quantity
from paraphe.rows.parsing.words import BLANK, fold

_WIDEST_GAP = 4  # characters, unless the phrase itself has a wider one
_ZERO_AND_POINT = r"(?:0[.,]|(?<![\w.])\.)"  # .5 is 0.5.
_NOT_AFTER_A_SHORT_NUMBER_AND_COMMA = r"(?<!\b\d,)(?<!\b\d\d,)(?<!\b\d{3},)"  # as in 1,284 and 0,12 kg
_JOINED_BEFORE = re.compile(r"(?:\w[-.@]|\d[\^⁄])\Z")
_JOINED_AFTER = re.compile(r"[-.@]\w|[\^⁄]-?\d")


class Phrase:
    """Finds a text in folded text, whatever separates its words, but never inside a longer word or number.

    With `unit_is_implied`, an amount may be found without its currency or a symbol such as %.
    """

    def __init__(self, text: str, unit_is_implied: bool = False) -> None:
        self._text, self._unit_is_implied = text, unit_is_implied
        folded = fold(text)
        self._pieces = pieces_of(folded)
        self._quantity = read_quantity(text)
        has_a_unit = self._quantity is not None and self._quantity.unit is not None
        pattern = _pattern_of(self._pieces, _gap_patterns(folded), has_a_unit) if self._pieces else "(?!)"
        self._pattern = re.compile(pattern)

    def is_in(self, folded: str, written: str = "") -> bool:
        """Returns whether a text holds the phrase. `written` is that text before folding, with its accents and capitals."""
        is_found = any(self._matches(folded)) or any(self._matches(self._respelt(folded, written)))
        return is_found and accents_agree(self._text, written)

    def starts(self, folded: str) -> bool:
        return any(found.start() == 0 for found in self._matches(folded))

    def blanked_in(self, folded: str, written: str = "") -> str:
        """Returns a text with a separator in place of the phrase, so that it is not read again."""
        text = folded if any(self._matches(folded)) else self._respelt(folded, written)
        matches = list(self._matches(text))
        for found in reversed(matches):
            text = text[: found.start()] + BLANK + text[found.end() :]
        return text if matches else folded

    def _respelt(self, folded: str, written: str) -> str:
        return with_amounts_as_in(self._text, folded, written, self._unit_is_implied)

    def _matches(self, folded: str) -> Iterator[re.Match[str]]:
        place = 0
        while found := self._pattern.search(folded, place):
            is_the_phrase = self._stands_alone(found) and self._has_no_other_symbol(found[0])
            place = found.end() if is_the_phrase else found.start() + 1
            if is_the_phrase:
                yield found

    def _has_no_other_symbol(self, found: str) -> bool:
        """Returns whether the gaps of a match hold only punctuation, and no sign such as the minus of "total: -12"."""
        return _count_symbols(pieces_of(found)) <= _count_symbols(self._pieces)

    def _stands_alone(self, found: re.Match[str]) -> bool:
        """Returns whether a match is no part of a longer word, address, number or row of symbols."""
        text, (start, end) = found.string, found.span()
        first, last = self._pieces[0], self._pieces[-1]
        before = with_scripts_apart(text[max(0, start - 3) : start + 1])[:-1]
        after = with_scripts_apart(text[end - 1 : end + 5])[1:]
        if not is_whole_words(text, start, end) or self._loses_a_minus(before):
            return False
        if first.text == "-" and before[-1:].isalnum():
            return False
        if before.endswith(first.text) if first.is_symbol else _JOINED_BEFORE.search(before):
            return False
        if last.is_symbol:
            return not after.startswith(last.text)
        if "@" in first.text and re.search(r"\w\+\Z", before):  # An address may hold a plus.
            return False
        return not (_JOINED_AFTER.match(after) or is_trailing_sign(text, end))

    def _loses_a_minus(self, before: str) -> bool:
        """Returns whether the phrase is an amount, and the text before its match makes it negative."""
        before = before[:-1] if before and is_currency_sign(before[-1]) else before
        return is_minus(f"{before}0", len(before) - 1) and self._quantity is not None


def _count_symbols(pieces: list[Piece]) -> int:
    return sum(piece.is_symbol for piece in pieces)


def _gap_patterns(folded: str) -> dict[Gap, str]:
    """Returns a regular expression for each kind of gap between the pieces of a phrase."""
    widest = max([_WIDEST_GAP, *map(len, re.findall(r"[\W_]+", folded))])
    return {
        "optional": rf"[\W_]{{0,{widest}}}",
        "needed": rf"[\W_]{{1,{widest}}}",
        "point": "[.,]",
        "slash": "[/⁄]",
        "dash": rf"(?![.,]\d)[\W_]{{1,{widest}}}",
    }


def _pattern_of(pieces: list[Piece], gaps: dict[Gap, str], has_a_unit: bool) -> str:
    """Returns a regular expression for the pieces, which does not match a part of a number with thousands or decimals."""
    first, last = pieces[0].text, pieces[-1].text
    body = re.escape(first) + "".join(gaps[piece.gap] + re.escape(piece.text) for piece in pieces[1:])
    body = re.sub(r"(?<!\d)0\[\.,]", lambda _: _ZERO_AND_POINT, body)
    may_be_thousands = len(first) == 3 and first.isdecimal()
    before = r"(?<!\d )" if may_be_thousands else ""
    if may_be_thousands or (first.isdecimal() and has_a_unit):
        before += _NOT_AFTER_A_SHORT_NUMBER_AND_COMMA
    after = r"(?!,\d)" if last.isdecimal() else ""
    is_one_number = first.isdecimal() and all(piece.is_symbol for piece in pieces[1:])
    if is_one_number:
        before += r"(?<!\d,)(?<!^\.)(?<! \.)"
    if last.isdecimal() and all(piece.is_symbol for piece in pieces[:-1]):
        after += r"(?! \d{3}\b)"
    return before + body + after


def parts_missing_from(text: str, parts: list[str]) -> list[str]:
    """Returns the parts that a text does not hold. The text is as it was written, and not folded."""
    folded = fold(text)
    return [part for part in parts if not Phrase(part).is_in(folded, text)]
