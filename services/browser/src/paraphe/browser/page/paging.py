"""Splits a page into parts of bounded size, and finds the lines that match a search."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise

from paraphe.browser.page.render import TreeLine
from paraphe.contracts.page_text import has_control, without_control_refs
from paraphe.rows.parsing.letters import fold_letters

BUDGET = 3_600
"""A part holds at most this many tokens."""
# Tokenizers cut a text into longer pieces than these, so their count is an upper estimate that needs no vocabulary.
_PIECES = re.compile(r" ?[A-Z]?[a-z]{1,4}|[0-9]{1,3}| ?[^ 0-9]| ")
_WIDE_CHARACTER = re.compile("[^\0-\u2fff]")  # A Chinese character or an emoji may take three tokens.
_LONGEST_ROW = BUDGET // 3
_LONGEST_MATCH = 2 * BUDGET


def _estimated_tokens(text: str) -> int:
    return len(_PIECES.findall(text)) + 2 * len(_WIDE_CHARACTER.findall(text)) + 1


def _short_rows(rows: list[TreeLine]) -> Iterator[TreeLine]:
    """Yields the rows, with each long one cut into pieces that keep their own elements."""
    for row in rows:
        if len(row.text) <= _LONGEST_ROW:
            yield row
            continue
        unplaced = row.elements
        for text in _cut(row.text):
            # An unlisted control appears in no piece, so it goes with the first one.
            here = [
                each for each in unplaced if has_control(text, each.ref) or not has_control(row.text, each.ref)
            ]
            placed = {each.ref for each in here}
            unplaced = [each for each in unplaced if each.ref not in placed]
            yield TreeLine(text, here, whole=row)


def _cut(text: str) -> Iterator[str]:
    """Cuts a text at a line break or a space if there is one, and never between a backslash and what it escapes."""
    start, longest = 0, _LONGEST_ROW // 2
    while len(text) - start > longest:
        window = text[start : start + longest]
        end = window.rfind("\n") + 1 or window.rfind(" ") + 1
        end = end or longest - (longest - len(window.rstrip("\\"))) % 2
        yield window[:end]
        start += end
    yield text[start:]


def split(rows: list[TreeLine]) -> list[list[TreeLine]]:
    """Returns parts that each fit the budget. A part that starts inside a table repeats the table's header."""
    parts: list[list[TreeLine]] = [[]]
    used = 0
    for row in _short_rows(rows):
        size = _estimated_tokens(row.text) if row.text else 0
        if used + size > BUDGET:
            parts.append([row.header] if row.header and len(row.header.text) <= _LONGEST_ROW else [])
            used = sum(_estimated_tokens(header.text) for header in parts[-1])
        last = parts[-1][-1] if parts[-1] else None
        # Pieces of one line are joined again, so that a cut does not look like a line break.
        if last and row.whole and last.whole is row.whole:
            last.text += row.text
            last.elements += row.elements
        else:
            parts[-1].append(row)
        used += size
    return parts


def matching(rows: list[TreeLine], wanted: str) -> list[TreeLine]:
    """Returns the rows that hold `wanted`, whatever its case and accents, under their tables' headers."""
    found: list[TreeLine] = []
    header = None
    for row in rows:
        if _holds(row.text, wanted):
            if row.header and row.header is not header:
                found.append(header := row.header)
            found += _passages(row, wanted) if len(row.text) > _LONGEST_MATCH else [row]
    return found


def _holds(text: str, wanted: str) -> bool:
    return _fold(wanted) in _fold(text).replace("\n", " ")


def _passages(row: TreeLine, wanted: str) -> list[TreeLine]:
    """Returns only the pieces around each match, for a line that would fill several parts."""
    pieces = list(_short_rows([row]))
    kept = {n for n, piece in enumerate(pieces) if _holds(piece.text, wanted)}
    for n, (piece, following) in enumerate(pairwise(pieces)):
        # The cut fell inside a match.
        if not kept & {n, n + 1} and _holds(piece.text + following.text, wanted):
            kept |= {n, n + 1}
    return [TreeLine(pieces[n].text, pieces[n].elements) for n in sorted(kept)] or [row]


def words(rows: Iterable[TreeLine]) -> set[str]:
    """Returns the rows' texts without their controls' refs, so that two readings can be compared."""
    return {without_control_refs(row.text) for row in rows}


def _fold(text: str) -> str:
    """Folds a text for a search, in which "Nguyen" must find "Nguyễn". It also drops the page's escapes."""
    return fold_letters(text, keeps_tones=False).replace("\\", "")
