"""Finds numbers and amounts, in digits or in words, in text that `words.fold` has normalised."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal

_UNITS = (
    "zero un deux trois quatre cinq six sept huit neuf dix onze douze treize quatorze quinze seize",
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen",
)
_TENS = ("vingt trente quarante cinquante soixante", "twenty thirty forty fifty sixty seventy eighty ninety")
WORDS = (
    {word: n for words in _UNITS for n, word in enumerate(words.split())}
    | {word: 10 * n for words in _TENS for n, word in enumerate(words.split(), 2)}
    | {"une": 1, "vingts": 20, "cent": 100, "cents": 100, "hundred": 100, "mille": 1000, "thousand": 1000}
)
# These have other meanings, so they can be the right number but never a wrong one.
_AMBIGUOUS = {"un", "une", "one", "neuf", "seize", "cent", "cents"}
_ARTICLES = {"un", "une", "one"}
_NONE = re.compile(r"\b(aucune?|none|no(?= \w)|pas de|pas d)\b")
_NEXT_WORD = re.compile(r"[ ']?(?:(?:seule?|single|such) )?([a-z]+)")

_WORD = rf"(?:{'|'.join(sorted(WORDS, key=len, reverse=True))})\b"
IN_WORDS = rf"\b{_WORD}(?:(?:[ -]|(?<=vingt|rente|rante|uante|xante)[ -]et[ -]|(?<=hundred) and ){_WORD})*"
_CURRENCY = r"(?:[€$£]|(?:euros?|eur|dollars?|usd|gbp|chf)\b)"
_CURRENCIES = {"EUR": "€|eur", "USD": r"\$|dollar|usd", "GBP": "£|gbp", "CHF": "chf"}
_YEAR = re.compile(r"\b(en|in|depuis|since) (19|20)\d\d$")
_DIGITS = r"(?:[1-9]\d{0,2}(?P<group>[ .,'])\d{3}(?:(?P=group)\d{3})*(?!\d)|\d+)(?:[.,]\d+)?"
_NUMBER = re.compile(
    rf"(?P<sign>(?<![\w-])-)?(?P<before>(?<![a-z]){_CURRENCY} ?)?(?:(?<![\d.])(?<!\d,)(?P<digits>{_DIGITS})|(?P<words>{IN_WORDS}))"
    rf"(?: ?(?P<scale>[km](?={_CURRENCY})|millions?\b(?: d[e'])?))?"
    rf"(?P<after> ?{_CURRENCY}(?: ?(?P<cents>\d\d)(?![\d.,]?\d| ?[a-z€]))?)?"
)
# These find a number that gives context and is not the answer, as in "sur 5", "the 2 others", "page 4" and "3rd".
_ASIDE_BEFORE = re.compile(
    r"(?:\b(?:sur|parmi|out of|among|of the|page)(?: (?:les|ses|the|its|un total de))? |/ ?|\d of )$"
)
_ASIDE_AFTER = re.compile(r" ?(?:autres?|others?|pages?)\b|(?:e|er|re|eme|st|nd|rd|th)\b")


@dataclass(frozen=True)
class Number:
    """Holds a number as it was found in a text."""

    text: str
    readings: frozenset[Decimal]
    """These are the values that the text can mean. 1,284 has two: 1284 in English, and 1.284 in French."""
    currency: str | None = None
    certain: bool = True
    """This is false for a year, a percentage, or a word with other meanings.

    Such a number can be right, but is never held wrong.
    """
    counts: str | None = None
    """After "no", "une" and the like, this is the next word.

    They are numbers only if it names what was to be counted.
    """

    @property
    def money(self) -> bool:
        return self.currency is not None


def _from_words(text: str) -> int:
    total = current = 0
    for word in re.findall(r"\w+", text):
        value = WORDS.get(word, 0)
        if value == 1000:
            total, current = total + (current or 1) * 1000, 0
        elif value == 100:
            current = (current or 1) * 100
        elif value == 20 and current % 100 == 4:  # quatre-vingts
            current += 76
        else:
            current += value
    return total + current


def _from_digits(digits: str, group: str | None) -> set[Decimal]:
    readings = {Decimal((digits.replace(group, "") if group else digits).replace(",", "."))}
    if group and re.fullmatch(r"\d+[.,]\d{3}", digits):
        readings.add(Decimal(digits.replace(",", ".")))
    return readings


def numbers_in(text: str) -> Iterator[Number]:
    """Yields each number of a text, except those that only give context, as the 5 of "3 out of 5" does."""
    for found in _NUMBER.finditer(text):
        money = bool(found["before"] or found["after"])
        if not money and (
            _ASIDE_BEFORE.search(text[max(0, found.start() - 30) : found.start()])
            or _ASIDE_AFTER.match(text, found.end())
        ):
            continue
        words = found["words"]
        readings = {Decimal(_from_words(words))} if words else _from_digits(found["digits"], found["group"])
        cents, sign = Decimal(found["cents"] or 0) / 100, -1 if found["sign"] else 1
        scale = 1 if not found["scale"] else 1000 if found["scale"] == "k" else 1_000_000
        year = _YEAR.search(text[max(0, found.start() - 8) : found.end()])
        share = text[found.end() : found.end() + 2].lstrip().startswith("%")
        certain = money or not (words in _AMBIGUOUS or share or year)
        signs = (found["before"] or "") + (found["after"] or "")
        currency = next((code for code, names in _CURRENCIES.items() if re.search(names, signs)), None)
        values = frozenset(sign * scale * (value + cents) for value in readings)
        counts = _word_after(found) if words in _ARTICLES and not money else None
        yield Number(found[0], values, currency, certain, counts)
    for found in _NONE.finditer(text):
        yield Number(found[0], frozenset([Decimal(0)]), certain=False, counts=_word_after(found))


def _word_after(found: re.Match[str]) -> str | None:
    word = _NEXT_WORD.match(found.string, found.end())
    return word[1] if word else None
