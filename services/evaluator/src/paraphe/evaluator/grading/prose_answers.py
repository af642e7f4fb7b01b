"""Finds the expected values in an answer's prose, and the wrong values that compete with them."""

import re
from decimal import Decimal

from paraphe.evaluator.grading.gaps import AnswerGap, AnswerHolds, AnswerLacks
from paraphe.evaluator.suites.expectations import Answer
from paraphe.rows.parsing.dates import Day, dates_in, times_in, without_zones, zones_agree
from paraphe.rows.parsing.letters import UNSPACED, is_unspaced
from paraphe.rows.parsing.numbers import Number
from paraphe.rows.parsing.phrases import Phrase
from paraphe.rows.parsing.spellings import is_same_text, key, spell_out
from paraphe.rows.parsing.units import units_agree
from paraphe.rows.parsing.values import identifiers_in, quantities_in, read_date, read_quantity, read_time
from paraphe.rows.parsing.words import blank, fold
from paraphe.rows.patterns import limited

_MissingAndWrong = tuple[list[str], list[str]]
_ASKS_A_COUNT = re.compile(r"\b(combien|how many|nombre d|number of(?! (?:the|this|that|your)\b)|count\b)")
_ASKS_HOW_MANY = re.compile(r"\b(?:combien d[e']|how many)")
_WORD_CHARACTER = rf"[^\W{UNSPACED}]"
_STATES_A_COUNT = r"\b(?:il (?:n')?y (?:en )?a|there(?: is| are| was| were|'s)|found|trouve)(?: only| qu')? ?"
_SAYS_NOTHING = re.compile(
    r"ide|clue|answer|reponse|acces|info|data|donnee|way|moyen|erreur|error|proble|souci|page|permission|droit|moment"
)


class ProseChecker:
    """Checks the prose of one answer against a task's expectations.

    `given` is what the agent was told. A value that the answer repeats from it does not count as a wrong one.
    """

    def __init__(self, expected: list[Answer], answer: str, given: str) -> None:
        self._expected, self._text, self._given = expected, fold(answer), fold(given)
        self._written_answer, self._written_given = answer, given

    def gaps(self, each: Answer) -> list[AnswerGap]:
        check = {"text": self._names, "set": self._names, "date": self._dates, "time": self._times}
        missing, wrong = (
            self._forbidden if each.forbid is not None else check.get(each.expected[0], self._numbers)
        )(each)
        found: list[AnswerGap] = [AnswerLacks(each, missing)] if missing else []
        return [*found, AnswerHolds(each, wrong)] if wrong else found

    def _forbidden(self, each: Answer) -> _MissingAndWrong:
        return [], list(filter(self._may_hold, each.forbid or ()))

    def _may_hold(self, text: str) -> bool:
        """Returns whether the answer holds a text. In a script that marks no word's end, it may stand anywhere."""
        is_in_a_run = is_unspaced(text) and fold(text) in self._text
        return is_in_a_run or Phrase(text).is_in(self._text, self._written_answer)

    def _acceptable(self, *kinds: str) -> list[str]:
        """Returns the values that any expectation of these kinds asks for or allows.

        The value of one expectation is never a wrong value for another.
        """
        acceptable = []
        for each in self._expected:
            kind, value = each.expected
            if kind in kinds:
                acceptable += [*(value if isinstance(value, list) else [value]), *each.allow]
        return acceptable

    def _names(self, each: Answer) -> _MissingAndWrong:
        acceptable = self._acceptable("text", "set")
        wanted = each.text or each.set or []
        rivals = [*each.among, *each.allow]
        found, given = (
            _names_in(spell_out(text, wanted), written, [*wanted, *rivals], each.pattern)
            for text, written in ((self._text, self._written_answer), (self._given, self._written_given))
        )
        missing = [name for name in wanted if not _is_among(name, found)]
        if each.text and len(missing) < len(wanted):  # Any one of a text's spellings is enough.
            missing = []
        # A question such as "A or B?" names the wrong values too, and must not excuse them.
        excused = [] if any(_is_among(name, given) for name in wanted) else given
        return missing, [name for name in found if not _is_among(name, [*acceptable, *excused])]

    def _numbers(self, each: Answer) -> _MissingAndWrong:
        kind, value = each.expected
        wanted, text = read_quantity(value), self._without_names()
        if wanted is None:
            return [value], []
        is_amount = kind == "money" or wanted.money
        numbers = quantities_in(text, self._written_answer)
        numbers = [number for number in numbers if (is_amount or not number.money) and self._is_a_count(number)]
        if kind == "number" and not any(wanted.readings & number.readings for number in numbers):
            numbers += self._identifiers(text)
        equal = [number for number in numbers if wanted.readings & number.readings]
        right = [number for number in equal if self._has_right_unit(number, wanted, is_amount)]

        def competes(number: Number) -> bool:
            """Returns whether a reader could take this number for the answer."""
            if any(_are_alternatives(number, other, text) for other in right):
                return True
            if is_amount:  # A bare whole number is a quantity or a postcode, not an amount.
                return number.money or re.search(r"[.,]\d+$", number.text) is not None
            return "." in value or any(reading == reading.to_integral() for reading in number.readings)

        acceptable = self._acceptable_numbers()
        wrong = [
            number.text
            for number in numbers
            if number.certain or (number.is_share and wanted.is_share)
            if not number.readings & acceptable and competes(number)
        ]
        # The right figure in another unit is a wrong value. In "12 € for 12 kg", it is only something else.
        wrong += [number.text for number in equal if number not in right and (number.money or not right)]
        return [] if equal else [value], wrong

    def _has_right_unit(self, number: Number, wanted: Number, is_amount: bool) -> bool:
        """Returns whether a number's unit can be the one that is meant. A number may leave its unit out."""
        if wanted.unit or number.unit is None:
            return units_agree(wanted.unit, number.unit)
        if is_amount:
            return number.unit.may_be_money
        return not (number.is_share and _ASKS_HOW_MANY.search(self._given))

    def _without_names(self) -> str:
        """Returns the answer with the expected names blanked out, so that the 12 of "12 High Street" is not
        read as a number.
        """
        names = self._acceptable("text", "set")
        text = spell_out(self._text, names)
        for name in names:
            if re.search(r"[^\W\d]|\d\D+\d", name):
                text = Phrase(name).blanked_in(text, self._written_answer)
        for pattern in filter(None, (each.pattern for each in self._expected)):
            with limited(pattern):
                text = blank(text, re.compile(pattern, re.I))
        return text

    def _acceptable_numbers(self) -> set[Decimal]:
        # A prompt that names CMD-1042 excuses "order 1042".
        texts = [*self._acceptable("number", "money"), *re.findall(r"[a-z]-(\d{3,})\b", self._given)]
        numbers = [*filter(None, map(read_quantity, texts)), *quantities_in(self._given, self._written_given)]
        return {reading for number in numbers for reading in number.readings}

    def _identifiers(self, text: str) -> list[Number]:
        """Returns the identifiers that count as numbers, such as the 41 of "Created #41".

        One does not count if the task asks for a count, or names that identifier itself.
        """
        if _ASKS_A_COUNT.search(self._given):
            return []
        given = {number.readings for number in identifiers_in(self._given)}
        return [number for number in identifiers_in(text) if number.readings not in given]

    def _is_a_count(self, number: Number) -> bool:
        """Returns whether a word such as "no" is meant as a number: "no orders" is 0, and "no idea" is not.

        It must count what the task is about, or be stated as the answer. A number that counts no noun always
        passes.
        """
        noun = number.counts
        if noun is None or (len(noun) > 3 and re.search(rf"\b{noun.removesuffix('s')}", self._given)):
            return True
        if _SAYS_NOTHING.match(noun):
            return False
        is_whole_answer = self._text.strip().startswith(number.text) and len(self._text.split()) <= 4
        return is_whole_answer or bool(re.search(rf"{_STATES_A_COUNT}{re.escape(number.text)}\b", self._text))

    def _dates(self, each: Answer) -> _MissingAndWrong:
        def means(day: Day, text: str) -> bool:
            date = read_date(text)
            return date is not None and (day.year or date.year, day.month, day.day) == (
                date.year,
                date.month,
                date.day,
            )

        days = list(dates_in(self._text, each.month_first))
        given = {(day.month, day.day) for day in dates_in(self._given, each.month_first)}
        acceptable = self._acceptable("date")
        wrong = [
            day.text
            for day in days
            if (day.month, day.day) not in given and not any(means(day, t) for t in acceptable)
        ]
        return [] if any(means(day, str(each.date)) for day in days) else [str(each.date)], wrong

    def _times(self, each: Answer) -> _MissingAndWrong:
        wanted, times = str(each.time), list(times_in(fold(without_zones(self._written_answer))))
        acceptable = [*map(read_time, self._acceptable("time")), *times_in(self._given)]
        is_found = any(time.agrees_with(read_time(wanted)) for time in times)
        missing = [] if is_found and zones_agree(wanted, self._written_answer) else [wanted]
        wrong = [time.text for time in times if not any(map(time.agrees_with, acceptable))]
        return missing, list(dict.fromkeys(wrong))


def _are_alternatives(one: Number, other: Number, text: str) -> bool:
    """Returns whether a text offers two numbers as alternatives, as in "3 or 4"."""
    first, second = re.escape(one.text), re.escape(other.text)
    either = r",? (?:or|ou)(?: maybe| perhaps| bien| peut-etre)? "
    return re.search(f"{first}{either}{second}|{second}{either}{first}", text) is not None


def _is_among(name: str, others: list[str]) -> bool:
    return any(is_same_text(name, other) for other in others)


def _names_in(text: str, written: str, names: list[str], pattern: str | None) -> list[str]:
    """Returns the names and the pattern's matches that a folded text holds, each once. `written` is that text unfolded.

    Longer names are looked for first, so that "Martin et Fils" is not also read as "Martin".
    """
    found = {}
    if pattern:
        with limited(pattern):
            matches = [match[0] for match in re.finditer(_as_whole_words(pattern), text, re.I)]
        found = {key(match): match.upper() for match in matches}
    for name in sorted(names, key=lambda name: -len(key(name))):
        phrase = Phrase(name, unit_is_implied=True)
        if phrase.is_in(text, written):
            found[key(name)], text = name, phrase.blanked_in(text, written)
    return list(found.values())


def _as_whole_words(pattern: str) -> str:
    """Returns a regular expression that matches like `pattern`, but not inside a word. Flags such as (?i) stay first."""
    body = re.sub(r"^(?:\(\?[a-z]+\))*", "", pattern)
    return f"{pattern.removesuffix(body)}(?<!{_WORD_CHARACTER})(?:{body})(?!{_WORD_CHARACTER})"
