"""Finds numbers and amounts, in digits or in words, in text that `words.fold` has normalised."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal

from paraphe.rows.parsing.units import USUAL_CODES, Unit, currency_ending_at, is_currency_sign, unit_starting_at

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
_YEAR = re.compile(r"\b(en|in|depuis|since) (19|20)\d\d$")
_INDIAN_GROUPS = r"[1-9]\d?(?:,\d\d)+,\d{3}(?!\d)"
_THOUSANDS = r"[1-9]\d{0,2}(?P<group>[ .,'])\d{3}(?:(?P=group)\d{3})*(?!\d)"
_DIGITS = rf"(?:(?P<indian>{_INDIAN_GROUPS})|{_THOUSANDS}|\d+)(?:[.,]\d+)?"
# With an ordinary slash and no whole part, 3/5 is rather "3 out of 5".
_FRACTION = r"(?:(?P<whole>\d+) (?=\d[/⁄]\d\b)|(?=\d+⁄))(?P<above>\d+)[/⁄](?P<below>[1-9]\d*)"
_FIGURE = re.compile(rf"(?<![\d.])(?<!\d,)(?:{_FRACTION}|(?P<digits>{_DIGITS}))|(?P<words>{IN_WORDS})")
_POWERS_OF_TEN = {
    "k": 3, "thousand": 3, "mille": 3, "千": 3, "万": 4, "萬": 4, "만": 4, "lakh": 5, "m": 6, "million": 6, "crore": 7,
    "億": 8, "亿": 8, "억": 8, "md": 9, "bn": 9, "billion": 9, "milliard": 9,
}  # fmt: skip
_SCALE = re.compile(
    rf" ?({'|'.join(_POWERS_OF_TEN)})(?:(?<=[a-z]{{4}})s)?(?:(?<![a-z])|(?![a-z\d']|-[a-z])|(?=eur\b))"
)
_OF = re.compile(r" d(?:e |')")
_CENTS = re.compile(r" ?(\d\d)(?![\d.,]?\d| ?[a-z€])")
_MINUS_BEFORE = re.compile(r"(?<![\w-])-\Z")
_MINUS_IN_WORDS = re.compile(r"\b(?:minus|negative|moins) \Z")
MINUS_AFTER = re.compile(r"-(?!-| ?\w)")
"""This finds the sign of 45.00-. If a word or a number follows, it is only a dash."""
_OPENS_A_VALUE = re.compile(r"(?:^|[:=|]|(?<![\w'-])(?:is|was|of|est|etait|de)) ?\Z")
_CONTEXT = 30  # characters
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
    unit: Unit | None = None
    certain: bool = True
    """This is false for a year, a percentage, or a word with other meanings.

    Such a number can be right, but is never held wrong.
    """
    counts: str | None = None
    """After "no", "une" and the like, this is the next word.

    They are numbers only if it names what was to be counted.
    """
    start: int = 0
    is_aside: bool = False
    """This is true for a number that only gives context, as the 5 of "3 out of 5" does."""

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    @property
    def money(self) -> bool:
        return self.unit is not None and self.unit.is_money

    @property
    def may_be_a_code(self) -> bool:
        """Returns whether the text may only look like a number, as 007 and 4K do."""
        return bool(re.match(r"0\d", self.text) or (self.unit is None and re.search(r"\d ?[a-z]$", self.text)))

    @property
    def is_share(self) -> bool:
        return self.unit is not None and self.unit.is_share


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


def _readings(figure: re.Match[str]) -> set[Decimal]:
    if figure["words"]:
        return {Decimal(_from_words(figure["words"]))}
    if figure["below"]:
        return {Decimal(figure["whole"] or 0) + Decimal(figure["above"]) / Decimal(figure["below"])}
    digits, group = figure["digits"], "," if figure["indian"] else figure["group"]
    readings = {Decimal((digits.replace(group, "") if group else digits).replace(",", "."))}
    if group and re.fullmatch(r"\d+[.,]\d{3}", digits):
        readings.add(Decimal(digits.replace(",", ".")))
    return readings


def numbers_in(text: str, written: str = "") -> Iterator[Number]:
    """Yields each number of a text, except those that only give context, as the 5 of "3 out of 5" does.

    `written` is the text before folding. Its capitals tell a currency's code from a word.
    """
    yield from (number for number in figures_in(text, written) if not number.is_aside)
    for found in _NONE.finditer(text):
        yield Number(found[0], frozenset([Decimal(0)]), certain=False, counts=_word_after(found))


def figures_in(text: str, written: str = "") -> Iterator[Number]:
    """Yields each number that a text writes in digits or in words, with its sign, its scale and its unit."""
    place = 0
    while figure := _FIGURE.search(text, place):
        number = _NumberReader(figure, written, earliest=place).read()
        place = number.end
        yield number


def hint_of(number: Number) -> str:
    """Returns a regular expression that finds a part of any spelling of a number. It is quicker than reading each one."""
    digits = "".join(map(str, min(number.readings).normalize().as_tuple().digits))
    in_digits = r"\D*".join(digits)
    return rf"(?<![1-9]){in_digits}(?![1-9])|\d[/⁄]\d\b|\b{_WORD}"


class _NumberReader:
    """Reads one number outwards from its figure. Each step takes in more of the text on one side or on both."""

    def __init__(self, figure: re.Match[str], written: str, earliest: int) -> None:
        self._figure, self._text, self._written, self._earliest = figure, figure.string, written, earliest
        self._start, self._end = figure.span()
        self._readings = _readings(figure)
        self._unit: Unit | None = None

    def read(self) -> Number:
        is_negative = self._take_minus_before() or self._take_parentheses_after_currency()
        self._take_currency_before()
        self._take_scale()
        self._take_unit_after()
        signs = {-1} if is_negative or self._take_minus_before() else self._take_accountants_signs()
        readings = frozenset(value.copy_sign(sign) for value in self._readings for sign in signs)
        number = Number(self._text[self._start : self._end], readings, self._unit, start=self._start)
        return number if number.money else self._in_context(number)

    def _in_context(self, number: Number) -> Number:
        """Notes what the words around a number say of it: that it is a year, an article or only an aside."""
        words, figure_end = self._figure["words"], self._figure.end()
        before = self._text[max(0, self._start - _CONTEXT) : self._start]
        is_year = _YEAR.search(before + self._figure[0])
        return replace(
            number,
            certain=not (words in _AMBIGUOUS or number.is_share or is_year),
            counts=_word_after(self._figure) if words in _ARTICLES else None,
            is_aside=bool(_ASIDE_BEFORE.search(before) or _ASIDE_AFTER.match(self._text, figure_end)),
        )

    def _find_before(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        return pattern.search(self._text, max(self._earliest, self._start - _CONTEXT), self._start)

    def _opens_a_value(self, place: int) -> bool:
        """Returns whether a value is announced at a place, as it is after "Balance:" or "the balance is"."""
        return _OPENS_A_VALUE.search(self._text, max(0, place - _CONTEXT), place) is not None

    def _take_minus_before(self) -> bool:
        """Takes in a minus sign, or the word for it. In "50 € minus 4 €", that word subtracts and is no sign."""
        minus = self._find_before(_MINUS_BEFORE)
        if (word := self._find_before(_MINUS_IN_WORDS)) and self._opens_a_value(word.start()):
            minus = word
        self._start = minus.start() if minus else self._start
        return minus is not None

    def _currency_before(self, place: int) -> tuple[Unit, int] | None:
        """Returns the currency that stands before a place, and where it starts."""
        end = place - (self._text[place - 1 : place] == " ")
        unit = currency_ending_at(self._text, end, self._written)
        if unit is None or end - len(unit.text) < self._earliest:
            return None
        if unit.text.isalpha() and unit.text not in USUAL_CODES:
            has_cents = re.search(r"[.,]\d\d$", self._figure[0]) is not None
            if re.match(r"0\d", self._figure[0]) or (end == place and not has_cents):
                return None  # The letters only start a reference, as in PEN12 and CUP 007.
            unit = replace(unit, is_money=unit.is_money and has_cents)  # TOP 3 and PHP 8 need not be money.
        return unit, end - len(unit.text)

    def _take_currency_before(self) -> None:
        if found := self._currency_before(self._start):
            self._unit, self._start = found

    def _take_parentheses_after_currency(self) -> bool:
        """Takes in the parentheses of $(12.00), which make the amount negative."""
        is_negative = self._is_in_parentheses() and self._follows_a_currency_sign(self._start - 1)
        if is_negative:
            self._start, self._end = self._start - 1, self._end + 1
        return is_negative

    def _follows_a_currency_sign(self, place: int) -> bool:
        return place > self._earliest and is_currency_sign(self._text[place - 1])

    def _is_in_parentheses(self) -> bool:
        return self._text[self._start - 1 : self._start] + self._text[self._end : self._end + 1] == "()"

    def _take_scale(self) -> None:
        """Takes in the k of 12k, or the word of "2 millions d'euros"."""
        scale = _SCALE.match(self._text, self._end)
        if scale is None or (scale[1] == "m" and not self._is_m_for_million(scale)):
            return
        self._readings = {value * 10 ** _POWERS_OF_TEN[scale[1]] for value in self._readings}
        self._end = scale.end()
        if (of := _OF.match(self._text, self._end)) and unit_starting_at(self._text, of.end(), self._written):
            self._end = of.end()

    def _is_m_for_million(self, scale: re.Match[str]) -> bool:
        """Returns whether an m means a million and not metres, as it does beside a currency or as a capital."""
        after = self._unit_after(scale.end())
        is_capital = f"{self._figure[0]}M" in self._written
        return self._unit is not None or is_capital or (after is not None and after[0].is_money)

    def _unit_after(self, place: int) -> tuple[Unit, int] | None:
        """Returns the unit that stands after a place, and where it ends."""
        start = place + (self._text[place : place + 1] == " ")
        unit = unit_starting_at(self._text, start, self._written)
        return (unit, start + len(unit.text)) if unit else None

    def _take_unit_after(self) -> None:
        found = self._unit_after(self._end)
        if found is None:
            return
        unit, end = found
        if self._unit and self._unit.is_money:
            # A second name can only say which currency the first one is, as in $12 CAD.
            if not (unit.text[0].isalpha() and (shared := self._unit.meanings & unit.meanings)):
                return
            unit = Unit(unit.text, shared, is_money=True)
        self._unit, self._end = unit, end
        if unit.is_money and (cents := _CENTS.match(self._text, end)):
            self._readings = {value + Decimal(cents[1]) / 100 for value in self._readings}
            self._end = cents.end()

    def _take_accountants_signs(self) -> set[int]:
        """Takes in the parentheses of (45.00) or the sign of 45.00-, and returns the signs that the number can have.

        In a sentence, parentheses usually hold a remark. "Total: (45 €)" can be read in both ways.
        """
        has_decimals = re.search(r"[.,]\d", self._figure[0]) is not None
        is_alone = self._start <= 1 and self._end == len(self._text) - 1
        if not (has_decimals or is_alone or (self._unit and self._unit.is_money)):
            return {1}
        if self._is_in_parentheses() and self._opens_a_value(self._start - 1):
            self._start, self._end = self._start - 1, self._end + 1
            return {-1} if is_alone or self._unit is None else {-1, 1}
        if MINUS_AFTER.match(self._text, self._end):
            self._end += 1
            return {-1}
        return {1}


def _word_after(found: re.Match[str]) -> str | None:
    word = _NEXT_WORD.match(found.string, found.end())
    return word[1] if word else None
