"""Makes an operation's title from the wording of the task that it was learnt from."""

import re

from paraphe.authoring.experiments.comparing import is_same
from paraphe.rows.parsing.dates import dates_in
from paraphe.rows.parsing.values import read_date

_GAP = "…"


def title_from(wording: str, values: list[str]) -> str:
    """Returns a task's wording on one line, with a gap for each of its values."""
    title = " ".join(wording.split())
    for text in sorted([*values, *_other_spellings(title, values)], key=len, reverse=True):
        if words := text.replace("_", " ").split():
            spelt = r"[\s_]+".join(map(re.escape, words))
            whole_and_maybe_quoted = rf"""(?<![\w.-])["“«']?{spelt}["”»']?(?![\w-]|\.\d)"""
            title = re.sub(whole_and_maybe_quoted, _GAP, title, flags=re.IGNORECASE)
    list_of_gaps = rf"{_GAP}(, {_GAP})+( \w+ {_GAP})?"
    return re.sub(list_of_gaps, _GAP, title).removesuffix(".")


def _other_spellings(wording: str, values: list[str]) -> list[str]:
    """Returns the dates and numbers of a wording that mean one of the values, however it spells them."""
    days = {read_date(value) for value in values} - {None}
    dates = [each.text for each in dates_in(wording.lower()) if read_date(each.text) in days]
    numbers = re.findall(r"\d+(?:[.,]\d+)?", wording)
    return dates + [number for number in numbers if any(is_same(number, value) for value in values)]
