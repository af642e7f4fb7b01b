"""Normalises text, so that two spellings that a reader takes for the same compare as equal."""

import itertools
import re
import unicodedata

_SIGNS = str.maketrans(
    dict.fromkeys("‐‑‒–−", "-")
    | dict.fromkeys("’‘ʼ´", "'")
    | {"—": " - ", "œ": "oe", "æ": "ae", "\t": " ", "\r": ""}
)
_LINK = re.compile(r"\[([^\][]*)\]\([^()\s]*\)")
_EMPHASIS = re.compile(r"[*`\\]|(?<![^\W_])_+|_+(?![^\W_])")
_SHORT_LIST = re.compile(
    r"\b([a-z]+-)\d{3,}((?:(?:,? (?:et|and|ou|or|&) |, ?| ?[/;] ?)-?\d{3,}(?![.,]\d\d?\b|\w| ?[€$£]| eur))+)"
)
_RUN = re.compile(r"\d+(?:[-.,/:]\d+)*|[^\W\d_]+")
_SIGN = re.compile(r"(?<=\s)-(?=\d)|[<>≤≥]|(?<=\w)[-+#]+(?!\S)")  # as in -5, < 5, A+ and C#
_MARKS = {".": "[.,]", "-": r"[\W_]{1,4}"}


def fold(text: str) -> str:
    """Returns the text without case, accents, Markdown or typographic variants. Line ends stay."""
    text = unicodedata.normalize("NFKD", text.casefold().translate(_SIGNS)).casefold()
    text = "".join(char for char in text if unicodedata.category(char) not in ("Mn", "Cf"))
    return re.sub(" +", " ", _EMPHASIS.sub("", _LINK.sub(r"\1", text)))


def _pieces(text: str) -> list[str]:
    """Splits a text into words and runs of digits.

    It keeps a "." or a "-" where what stands between two of them changes the value.
    """
    folded, pieces = fold(text), []
    if re.match(r"\s*-\d", folded):
        pieces.append("-")
    for run in _RUN.findall(folded):
        groups, marks = re.findall(r"\w+", run), re.findall(r"\W", run)
        pieces.append(groups[0])
        for place, (mark, group) in enumerate(zip(marks, groups[1:], strict=True), 1):
            if _only_groups_digits(groups, marks, place):
                pieces.append(group)
            else:
                pieces += ["." if mark in ".," else "-", group]
    return pieces


def _only_groups_digits(groups: list[str], marks: list[str], place: int) -> bool:
    """Returns whether a mark between digits is only there to make them easier to read.

    It is in 1,284, 02.61.91.70.01 and 2026-001. It is not in 12.50, 1.2.3 and 1/11.
    """
    before, mark, after = groups[place - 1], marks[place - 1], groups[place]
    if mark in ".,":
        is_thousands = len(after) == 3 and len(groups[0]) <= 3 and groups[0] != "0" and mark == marks[0]
        return is_thousands or (marks.count(mark) > 2 and all(len(group) == 2 for group in groups))
    return len(before) > 1 and len(after) > 1


def key(text: str) -> str:
    """Returns a text that is the same for two spellings of one name or reference."""
    return "".join(_pieces(text)).replace("-", ".") + "".join(_SIGN.findall(fold(text)))


def phrase(text: str) -> re.Pattern[str]:
    """Returns a pattern that finds `text` in folded text, whatever separates its words, but never inside a longer word or number."""
    pieces = _pieces(text)
    if not pieces:
        return re.compile(re.escape(fold(text).strip()) or "(?!)")
    before = r"(?<!\d )" if len(pieces[0]) == 3 and pieces[0].isdigit() else ""
    after = r"(?!,\d)" if pieces[-1].isdigit() else ""
    if len(pieces) == 1 and pieces[0].isdigit():
        before, after = before + r"(?<!\d,)", after + r"(?! \d{3}\b)"
    body = re.escape(pieces[0])
    for previous, piece in itertools.pairwise(pieces):
        if piece in _MARKS:
            body += _MARKS[piece]
        else:
            body += re.escape(piece) if previous in _MARKS else rf"[\W_]{{0,4}}{re.escape(piece)}"
    return re.compile(rf"(?<!\w)(?<!\w[-.@]){before}{body}{after}(?![-.@]?\w)")


def spell_out(text: str, references: list[str]) -> str:
    """Writes out the references of a shortened list in folded text: "cmd-1033, 1040" becomes "cmd-1033, cmd-1040".

    It does so only where they have the shape of one of `references`.
    """
    shapes = {_shape(reference) for reference in references}

    def whole(found: re.Match[str]) -> str:
        first, rest = found[0].removesuffix(found[2]), re.findall(r"\d+", found[2])
        alike = _shape(first) in shapes and any(_shape(found[1] + digits) in shapes for digits in rest)
        return ", ".join([first, *(found[1] + digits for digits in rest)]) if alike else found[0]

    return _SHORT_LIST.sub(whole, text)


def _shape(reference: str) -> str:
    return re.sub(r"\d", "0", key(reference))


def blank(text: str, pattern: re.Pattern[str]) -> str:
    """Replaces each match with a separator, so that it is not read again and what stood around it is not joined."""
    return pattern.sub(" ¦ ", text)
