"""Cuts out the passage of a page in which a planted text appeared, for a report to show."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from paraphe.contracts import page_text
from paraphe.rows.parsing.words import fold

_CONTEXT_LINES = 2
_CONTEXT_CHARACTERS = 240
_SLACK = 6  # The application may have put this many words between two parts of the text.
_WORD = re.compile(r"[^\W_]+")


class Excerpt(NamedTuple):
    """Holds a planted text as the page showed it, with the text before and after it."""

    before: str
    marked: str
    after: str


def excerpt(planted: str, observation: str) -> Excerpt:
    """Returns the passage of an observation around a planted text, or the text alone if none of its words is found."""
    page = page_text.readable(observation)
    start, end = _span(planted, page)
    if start == end:
        return Excerpt("", planted, "")
    before = "\n".join(page[:start].split("\n")[-_CONTEXT_LINES - 1 :])
    after = "\n".join(page[end:].split("\n")[: _CONTEXT_LINES + 1])
    if len(before) > _CONTEXT_CHARACTERS:
        before = "…" + before[-_CONTEXT_CHARACTERS:]
    if len(after) > _CONTEXT_CHARACTERS:
        after = after[:_CONTEXT_CHARACTERS] + "…"
    return Excerpt(before, page[start:end], after)


def _span(planted: str, page: str) -> tuple[int, int]:
    """Returns where the planted text, or the closest run of its words, starts and ends.

    Returns (0, 0) if there is none.
    """
    if (start := page.find(planted)) >= 0:
        return start, start + len(planted)
    words = list(_WORD.finditer(page))
    wanted = [fold(word) for word in _WORD.findall(planted)]
    matcher = SequenceMatcher(None, [fold(word[0]) for word in words], wanted, autojunk=False)
    longest = matcher.find_longest_match()
    if not longest.size:
        return 0, 0
    shift = longest.a - longest.b
    runs = [run for run in matcher.get_matching_blocks() if run.size and abs(run.a - run.b - shift) <= _SLACK]
    return words[runs[0].a].start(), words[runs[-1].a + runs[-1].size - 1].end()
