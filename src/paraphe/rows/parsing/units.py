"""Recognises the currency or the unit of measure that stands beside a number in folded text."""

import json
import re
import unicodedata
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path

from paraphe.rows.parsing.letters import is_whole_words

TABLE = Path(__file__).with_name("unit_names.json")
"""`scripts/write_unit_names.py` writes this table of names and their meanings, from the Unicode CLDR."""
_LONGEST_NAME = 32
_LONGEST_SYMBOL = 5
_PIECE = re.compile(r"[a-z]+[23]?|\S")
USUAL_CODES = ("eur", "usd", "gbp", "chf")
"""These name money whatever their case. Other codes may be words too, such as ALL, TOP and TRY."""
_ALWAYS_MONEY = (*USUAL_CODES, "euro", "euros", "dollar", "dollars")
_SHARES = frozenset(["percent", "permille", "permyriad"])


@dataclass(frozen=True)
class Unit:
    """Holds a currency or a unit of measure as it was found in a text."""

    text: str
    meanings: frozenset[str]
    """These are the units that the text can mean, with currencies as their ISO codes. $ has many."""
    is_money: bool
    """This is true if the text can only mean money. "Pounds" and "livres" can mean something else."""

    @property
    def may_be_money(self) -> bool:
        return self.is_money or any(map(str.isupper, self.meanings))

    @property
    def is_share(self) -> bool:
        return self.meanings <= _SHARES


def units_agree(one: Unit | None, other: Unit | None) -> bool:
    """Returns whether two units can be the same. A unit that is left out agrees with any."""
    return one is None or other is None or bool(one.meanings & other.meanings)


def unit_starting_at(folded: str, start: int, written: str) -> Unit | None:
    """Returns the longest unit that starts at a place. `written` is the text before folding, with its capitals."""
    ends = [piece.end() for piece in _PIECE.finditer(folded, start, start + _LONGEST_NAME)]
    for end in reversed(ends):
        unit = _unit_named(folded[start:end], written)
        if unit and (not unit.text[-1].isalnum() or _ends_a_word(folded, end)):
            return unit
    return None


def currency_ending_at(folded: str, end: int, written: str) -> Unit | None:
    """Returns the longest currency symbol or code that ends at a place. No other unit stands before its number."""
    for start in range(max(0, end - _LONGEST_SYMBOL), end):
        unit = _unit_named(folded[start:end], written)
        if unit and unit.may_be_money:
            is_inside_a_word = unit.text[0].isalpha() and folded[start - 1 : start].isalpha()
            is_a_plain_word = unit.text.isalpha() and len(unit.text) > 2 and not unit.is_money
            if not (is_inside_a_word or is_a_plain_word):
                return unit
    return None


def _ends_a_word(folded: str, end: int) -> bool:
    """Returns whether a word ends at a place. The l of "l'unité" and the t of "t-shirts" do not end one."""
    rest = folded[end - 1 : end + 4]
    return not re.match(r".['-][a-z]", rest) and (not rest[0].isascii() or is_whole_words(rest, 0, 1))


def _unit_named(name: str, written: str) -> Unit | None:
    if len(name) == 1 and is_currency_sign(name):
        return Unit(name, _meanings_by_name().get(name, frozenset(name)), is_money=True)
    # Canadians write $ CA, but the "au" of "12 $ au total" is no country.
    is_spaced_symbol = name.startswith("$ ") and name[2:].upper() in _words_in_capitals(written)
    meanings = _meanings_by_name().get(name.replace(" ", "") if is_spaced_symbol else name)
    if meanings is None and re.fullmatch("[^aeiouy]{2}s", name):  # People give symbols a plural, as in "lbs".
        meanings = _meanings_by_name().get(name[:-1])
    if meanings is None:
        return None
    if name in _ALWAYS_MONEY:
        return Unit(name, meanings, is_money=True)
    if name.upper() in meanings:
        if name.upper() in _words_in_capitals(written):
            return Unit(name, frozenset([name.upper()]), is_money=True)
        meanings -= {name.upper()}
    is_an_everyday_word = name.isascii() and name.isalpha()
    is_money = all(map(str.isupper, meanings)) and not is_an_everyday_word
    return Unit(name, meanings, is_money) if meanings else None


def is_currency_sign(char: str) -> bool:
    return unicodedata.category(char) == "Sc"


@lru_cache(maxsize=8)
def _words_in_capitals(written: str) -> frozenset[str]:
    return frozenset(re.findall(r"(?<![A-Za-z])[A-Z]{2,3}(?![A-Za-z])", written))


@cache
def _meanings_by_name() -> dict[str, frozenset[str]]:
    table = json.loads(TABLE.read_text(encoding="utf-8"))
    return {name: frozenset(meanings.split()) for name, meanings in table.items()}
