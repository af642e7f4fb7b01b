"""Normalises text, so that two spellings that a reader takes for the same compare as equal."""

import re

from paraphe.rows.parsing.letters import fold_letters

BLANK = " ¦ "
"""This stands for a text that was read already. It keeps what stood around that text from being joined."""
_LINK = re.compile(r"\[([^\][]*)\]\([^()\s]*\)")
# A single star opens an emphasis only before a word, since it means something in 2*3 and in A*.
_STARRED = re.compile(r"(\*{2,3}|(?<![a-z0-9*])\*)(?!\s)([^*]+)(?<!\s)\1")
_BULLET = re.compile(r"(?<!\S)(?<!\d )\*(?!\S)|(?<!\S)\*(?!\S| \d)")
_OTHER_MARKDOWN = re.compile(r"`|\\(?![^\W_])|(?<![^\W_])_+|_+(?![^\W_])")


def fold(text: str) -> str:
    """Returns the text without case, optional accents, Markdown or typographic variants. Line ends stay."""
    text = _OTHER_MARKDOWN.sub("", _LINK.sub(r"\1", fold_letters(text)))
    if "*" in text:
        # One emphasis may hold another, which goes first.
        text = _BULLET.sub("", _STARRED.sub(r"\2", _STARRED.sub(r"\2", text)))
    return re.sub(" +", " ", text)


def blank(text: str, pattern: re.Pattern[str]) -> str:
    """Replaces each match with a separator, so that it is not read again and what stood around it is not joined."""
    return pattern.sub(BLANK, text)
