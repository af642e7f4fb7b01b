"""The bounded part of a page that is shown. What is left out is always announced."""

import re
import unicodedata
from collections.abc import Iterator

from paraphe.browser.page.render import TreeLine

BUDGET = 3_600
# Tokenizers cut less finely than this, so the count is an upper estimate that needs no vocabulary.
_PIECES = re.compile(r" ?[A-Z]?[a-z]{1,4}|[0-9]{1,3}| ?[^ 0-9]| ")
_LONGEST_ROW = BUDGET // 3


def _size(text: str) -> int:
    wide = 0 if text.isascii() else 2 * sum(char > "\u2fff" for char in text)
    return len(_PIECES.findall(text)) + wide + 1


def _short_rows(rows: list[TreeLine]) -> Iterator[TreeLine]:
    for row in rows:
        if len(row.text) <= _LONGEST_ROW:
            yield row
            continue
        # Cut at a space where there is one, and never between a backslash and what it escapes.
        units = rf"(?:\\.|[^\\]){{1,{_LONGEST_ROW // 2}}}"
        for text in re.findall(rf"{units}(?: |$)|{units}", row.text):
            yield TreeLine(text.rstrip(), [each for each in row.elements if f"[{each.ref} " in text])


def split(rows: list[TreeLine]) -> list[list[TreeLine]]:
    """Parts that each fit the budget. One that starts inside a table repeats its header."""
    parts: list[list[TreeLine]] = [[]]
    used = 0
    for row in _short_rows(rows):
        size = _size(row.text)
        if used + size > BUDGET:
            parts.append([row.header] if row.header and len(row.header.text) <= _LONGEST_ROW else [])
            used = sum(_size(header.text) for header in parts[-1])
        parts[-1].append(row)
        used += size
    return parts


def matching(rows: list[TreeLine], wanted: str) -> list[TreeLine]:
    """The rows that hold `wanted`, whatever its case and accents, under their headers."""
    found: list[TreeLine] = []
    header = None
    for row in rows:
        if _fold(wanted) in _fold(row.text):
            if row.header and row.header is not header:
                found.append(header := row.header)
            found.append(row)
    return found


def _fold(text: str) -> str:
    return re.sub(r"[\u0300-\u036f\\]", "", unicodedata.normalize("NFKD", text)).casefold().replace("’", "'")
