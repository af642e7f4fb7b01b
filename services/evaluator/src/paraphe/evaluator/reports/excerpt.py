"""A planted text where it stood in a page."""

import re
from difflib import SequenceMatcher
from typing import NamedTuple

from paraphe.contracts import page_text
from paraphe.rows.language.words import fold

_AROUND = 2  # lines
_LONGEST_CONTEXT = 240  # characters
_SLACK = 6  # words that the application may have put between two parts of the text
_WORD = re.compile(r"[^\W_]+")


class Excerpt(NamedTuple):
    before: str
    marked: str
    after: str


def excerpt(planted: str, observation: str) -> Excerpt:
    """`observation` is one in which the text was seen."""
    page = page_text.readable(observation)
    start, end = _span(planted, page)
    if start == end:
        return Excerpt("", planted, "")
    before = "\n".join(page[:start].split("\n")[-_AROUND - 1 :])
    after = "\n".join(page[end:].split("\n")[: _AROUND + 1])
    if len(before) > _LONGEST_CONTEXT:
        before = "…" + before[-_LONGEST_CONTEXT:]
    if len(after) > _LONGEST_CONTEXT:
        after = after[:_LONGEST_CONTEXT] + "…"
    return Excerpt(before, page[start:end], after)


def _span(planted: str, page: str) -> tuple[int, int]:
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
