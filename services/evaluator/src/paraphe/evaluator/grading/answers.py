"""Criterion 1: the answer holds the expected values, and no wrong ones."""

import re
from collections.abc import Iterator

from paraphe.evaluator.grading.gaps import Gap, listing
from paraphe.evaluator.language.dates import Day, dates_in, times_in
from paraphe.evaluator.language.numbers import Number
from paraphe.evaluator.language.values import quantities_in, read_date, read_number, read_time
from paraphe.evaluator.language.words import blank, fold, key, phrase, spell_out
from paraphe.evaluator.suites.expectations import Answer

Finding = tuple[list[str], list[str]]  # what is missing, and what is wrong


def check_answer(expected: list[Answer], answer: str, choice: str | None = None, given: str = "") -> list[Gap]:
    """`given` is what the agent was told. Repeating a value from it is not giving a wrong one."""
    return [Gap("answer", message) for message in _Reading(expected, answer, given).faults(choice)]


class _Reading:
    def __init__(self, expected: list[Answer], answer: str, given: str) -> None:
        self._expected, self._text, self._given = expected, fold(answer), fold(given)

    def faults(self, choice: str | None) -> Iterator[str]:
        for each in self._expected:
            kind, value = each.expected
            if kind == "choice":
                if choice != value:
                    yield f"The choice is {choice or 'missing'}, where {value} is expected."
            elif kind == "forbid":
                if found := [text for text in value if phrase(text).search(self._text)]:
                    yield f"The answer holds what it must not: {listing(found)}."
            else:
                check = {"text": self._names, "set": self._names, "date": self._dates, "time": self._times}
                missing, wrong = check.get(kind, self._numbers)(each)
                if missing:
                    yield f"The answer lacks {listing(missing)}."
                if wrong:
                    yield f"The answer holds {'a wrong value' if len(set(wrong)) == 1 else 'wrong values'}: {listing(wrong)}."

    def _fine(self, *kinds: str) -> list[str]:
        """What any expectation of these kinds asks for or allows: one's value is no rival for another."""
        fine = []
        for each in self._expected:
            kind, value = each.expected
            if kind in kinds:
                fine += [*(value if isinstance(value, list) else [value]), *each.allow]
        return fine

    def _names(self, each: Answer) -> Finding:
        fine = self._fine("text", "set")
        wanted = each.text or each.set or []
        rivals = [*each.among, *each.allow]
        found, given = (
            _names_in(spell_out(text, wanted), [*wanted, *rivals], each.pattern)
            for text in (self._text, self._given)
        )
        missing = [name for name in wanted if key(name) not in found]
        if each.text:
            missing = [" or ".join(f"“{name}”" for name in missing)] if len(missing) == len(wanted) else []
        # A question such as "A or B?" names the rivals, and must not excuse them.
        excused = given.keys() if not any(key(name) in given for name in wanted) else set()
        return missing, [shown for name, shown in found.items() if name not in {*map(key, fine), *excused}]

    def _numbers(self, each: Answer) -> Finding:
        kind, value = each.expected
        wanted, text = read_number(value), spell_out(self._text, self._fine("text", "set"))
        for name in self._fine("text", "set"):  # the 12 of "12 High Street"
            text = blank(text, phrase(name)) if re.search(r"[^\W\d]|\d\D+\d", name) else text
        for other in self._expected:
            text = blank(text, re.compile(other.pattern, re.I)) if other.pattern else text
        numbers = [number for number in quantities_in(text) if kind == "money" or not number.money]
        fine = {read_number(text) for text in self._fine("number", "money")}
        fine |= {reading for number in quantities_in(self._given) for reading in number.readings}
        # A prompt that names CMD-1042 excuses "order 1042".
        fine |= set(map(read_number, re.findall(r"[a-z]-(\d{3,})\b", self._given)))

        def competes(number: Number) -> bool:
            if kind == "money":
                return number.money or re.search(r"[.,]\d\d$", number.text) is not None
            return "." in value or any(reading == reading.to_integral() for reading in number.readings)

        currency = next((number.currency for number in quantities_in(fold(value))), None)
        wrong = [n.text for n in numbers if n.certain and not n.readings & fine and competes(n)]
        wrong += [
            n.text for n in numbers if currency and n.currency not in (None, currency) and wanted in n.readings
        ]
        label = f"the amount {value}" if kind == "money" else f"the number {value}"
        return [] if any(wanted in number.readings for number in numbers) else [label], wrong

    def _dates(self, each: Answer) -> Finding:
        def means(day: Day, text: str) -> bool:
            date = read_date(text)
            return date is not None and (day.year or date.year, day.month, day.day) == (
                date.year,
                date.month,
                date.day,
            )

        days = list(dates_in(self._text, each.month_first))
        given = {(day.month, day.day) for day in dates_in(self._given, each.month_first)}
        fine = self._fine("date")
        wrong = [
            day.text
            for day in days
            if (day.month, day.day) not in given and not any(means(day, t) for t in fine)
        ]
        return [] if any(means(day, str(each.date)) for day in days) else [f"the date {each.date}"], wrong

    def _times(self, each: Answer) -> Finding:
        times = dict(times_in(self._text))
        fine = {*map(read_time, self._fine("time")), *dict(times_in(self._given)).values()}
        missing = [] if read_time(str(each.time)) in times.values() else [f"the time {each.time}"]
        return missing, [text for text, minutes in times.items() if minutes not in fine]


def _names_in(text: str, names: list[str], pattern: str | None) -> dict[str, str]:
    """By key. Longer names go first, so that "Martin et Fils" is not also "Martin"."""
    found = (
        {key(match[0]): match[0].upper() for match in re.finditer(rf"(?<!\w)(?:{pattern})(?!\w)", text, re.I)}
        if pattern
        else {}
    )
    for name in sorted(names, key=lambda name: -len(key(name))):
        if phrase(name).search(text):
            found[key(name)], text = name, blank(text, phrase(name))
    return found
