"""Tells whether two texts are spellings of one name, reference or amount."""

import re
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate

from paraphe.rows.parsing.letters import accents_agree
from paraphe.rows.parsing.numbers import Number, figures_in, hint_of
from paraphe.rows.parsing.pieces import Gap, Piece, pieces_of
from paraphe.rows.parsing.units import units_agree
from paraphe.rows.parsing.values import read_quantity
from paraphe.rows.parsing.words import fold

_CACHED_TEXTS = 2048
_GAPS_IN_A_KEY: dict[Gap, str] = {"point": ".", "slash": "/", "dash": " "}
_STRETCH = re.compile(r'[^\n;"]+')  # No amount goes beyond a line or a cell.
_SHORT_LIST = re.compile(
    r"\b([a-z]+-)\d{3,}((?:(?:,? (?:et|and|ou|or|&) |, ?| ?[/;] ?)-?\d{3,}(?![.,]\d\d?\b|\w| ?[€$£]| eur))+)"
)


@dataclass(frozen=True)
class _Spelling:
    """Holds a text's key, and the places in its pieces where one of them starts."""

    key: str
    cuts: frozenset[int]
    needed_cuts: frozenset[int]
    """Another spelling must be cut at these places too: "user name" spells user_name, and "username" does not."""

    def matches(self, other: "_Spelling") -> bool:
        return self.key == other.key and self.needed_cuts <= other.cuts and other.needed_cuts <= self.cuts


# A set of names is compared pair by pair, so each name is read many times.
@lru_cache(maxsize=_CACHED_TEXTS)
def _spelling_of(text: str) -> _Spelling:
    pieces = _pieces_of_whole(fold(text))
    starts = list(accumulate((len(piece.text) for piece in pieces), initial=0))
    needed = (start for start, piece in zip(starts, pieces, strict=False) if piece.gap == "needed")
    return _Spelling(_joined(pieces), frozenset(starts), frozenset(needed))


def key(text: str) -> str:
    """Returns a text that is the same for two spellings of one name or reference. `is_same_text` is stricter."""
    return _spelling_of(text).key


def key_without_symbols(text: str) -> str:
    """Returns the key of a text's words and digits alone, so that "Total (€)" has the key of "Total"."""
    return _joined([piece for piece in pieces_of(fold(text)) if not piece.is_symbol])


def _joined(pieces: list[Piece]) -> str:
    return "".join(_GAPS_IN_A_KEY.get(piece.gap, "") + piece.text for piece in pieces)


def _pieces_of_whole(folded: str) -> list[Piece]:
    """Returns the pieces of a whole value, in which (45.00) and "- 45.00" are negative."""
    if signed := re.fullmatch(r"\((.+)\)|- (.+)", folded.strip()):
        amount = signed[1] or signed[2]
        if re.search(r"\d", amount) and read_quantity(amount):
            return [Piece("-"), *pieces_of(amount)]
    return pieces_of(folded)


def is_same_text(expected: str, found: str, unit_is_implied: bool = False) -> bool:
    """Returns whether two texts differ only in case, accents, punctuation, and the way they write a unit.

    With `unit_is_implied`, `found` may leave out a currency or a symbol such as %.
    """
    wanted = _spelling_of(expected)
    is_same = wanted.matches(_spelling_of(found))
    if not is_same and _amounts_in(expected):
        is_same = wanted.matches(
            _spelling_of(with_amounts_as_in(expected, fold(found), found, unit_is_implied))
        )
    return is_same and accents_agree(expected, found)


def with_amounts_as_in(expected: str, folded: str, written: str, unit_is_implied: bool) -> str:
    """Returns a folded text in which the amounts of `expected` are written as `expected` writes them.

    "EUR 12" then reads "12 €", and "$12" stays. `written` is the same text before folding.
    """
    models = _amounts_in(expected)
    if not models:
        return folded
    hints = re.compile("|".join(map(hint_of, models)))

    def is_spelling_of(model: Number, number: Number) -> bool:
        if model.readings != number.readings or number.counts is not None or number.may_be_a_code:
            return False
        has_a_symbol = model.money or (model.unit is not None and not model.unit.text.isalpha())
        return units_agree(model.unit, number.unit) if number.unit else unit_is_implied and has_a_symbol

    def respelt(stretch: re.Match[str]) -> str:
        text, parts, end = stretch[0], [], 0
        for number in figures_in(text, written) if hints.search(text) else ():
            if model := next((model for model in models if is_spelling_of(model, number)), None):
                parts += [text[end : number.start], model.text]
                end = number.end
        return "".join([*parts, text[end:]])

    return _STRETCH.sub(respelt, folded)


@lru_cache(maxsize=_CACHED_TEXTS)
def _amounts_in(text: str) -> tuple[Number, ...]:
    return tuple(number for number in figures_in(fold(text), text) if number.unit and not number.may_be_a_code)


def spell_out(text: str, references: list[str]) -> str:
    """Writes out the references of a shortened list in folded text: "cmd-1033, 1040" becomes "cmd-1033, cmd-1040".

    It does so only where they have the shape of one of `references`.
    """
    shapes = {_shape(reference) for reference in references}

    def whole(found: re.Match[str]) -> str:
        first, rest = found[0].removesuffix(found[2]), re.findall(r"\d+", found[2])
        alike = _shape(first) in shapes and any(_shape(found[1] + digits) in shapes for digits in rest)
        return ", ".join([first, *(found[1] + digits for digits in rest)]) if alike else found[0]

    return _SHORT_LIST.sub(whole, text)


def _shape(reference: str) -> str:
    return re.sub(r"\d", "0", key(reference))
