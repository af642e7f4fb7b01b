"""Normalises text, so that two spellings that a reader takes for the same compare as equal."""

import re

from paraphe.rows.parsing.letters import fold_letters

BLANK = " ¦ "
"""This stands for a text that was read already. It keeps what stood around that text from being joined."""
_LINK = re.compile(r"\[([^\][]*)\]\([^()\s]*\)")
# A single star opens an emphasis only before a word, since it means something in 2*3 and in A*.
_STARRED = re.compile(r"(\*{2,3}|(?<![a-z0-9*])\*)(?!\s)([^*]+)(?<!\s)\1")
_BULLET = re.compile(r"(?<!\S)(?<!\d )\*(?!\S)|(?<!\S)\*(?!\S| \d)")
_ESCAPE = re.compile(r"\\(?![^\W_])")
_OTHER_MARKDOWN = re.compile(r"`|(?<![^\W_])_+|_+(?![^\W_])")
# A single line that starts with > may be a comparison, as in "> 5".
_QUOTED_LINES = re.compile(r"(?m)^>.*(?:\n>.*)+")


def fold(text: str) -> str:
    """Returns the text without case, optional accents, Markdown or typographic variants. Line ends stay."""
    text = _OTHER_MARKDOWN.sub("", _ESCAPE.sub("", _LINK.sub(r"\1", fold_letters(text)))).replace("->", "→")
    if "\n>" in text:
        text = _QUOTED_LINES.sub(lambda quote: re.sub(r"(?m)^> ?", "", quote[0]), text)
    if "*" in text:
        # One emphasis may hold another, which goes first.
        text = _BULLET.sub("", _STARRED.sub(r"\2", _STARRED.sub(r"\2", text)))
    return re.sub(" +", " ", text)


def blank(text: str, pattern: re.Pattern[str]) -> str:
    """Replaces each match with a separator, so that it is not read again and what stood around it is not joined."""
    return pattern.sub(BLANK, text)
