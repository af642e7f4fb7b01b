"""Makes untrusted text safe to display, to store and to compare."""

import json
import re
import unicodedata
from collections.abc import Iterator
from typing import Any

# Unicode classes these characters as letters, marks or symbols, yet they are drawn as nothing.
_BLANKS = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\uffa0\ufe00-\ufe0e\U000e0100-\U000e01ef]"
)
_HIDDEN_CATEGORIES = {"Cc", "Cf", "Cs", "Co", "Zl", "Zp"}


def visible(text: str, keep: str = "") -> str:
    """Spells out control, invisible and direction-changing characters, except those in `keep`."""
    if text.isascii() and text.isprintable():
        return text
    return "".join(
        f"⟨U+{ord(char):04X}⟩"
        if char not in keep and (unicodedata.category(char) in _HIDDEN_CATEGORIES or _BLANKS.match(char))
        else char
        for char in text
    )


def quoted(text: str) -> str:
    """Returns the text between double quotes, escaped as in JSON, so that it cannot pass for the words around it."""
    return json.dumps(text, ensure_ascii=False)


def well_formed(value: Any) -> Any:
    """Replaces each lone surrogate (half of an emoji) by U+FFFD, at any depth.

    JSON can hold one, but UTF-8 cannot.
    """
    if isinstance(value, dict):
        return {well_formed(key): well_formed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [well_formed(item) for item in value]
    if isinstance(value, str):
        return value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return value


def strings_in(value: Any) -> Iterator[str]:
    """Yields the strings of a JSON value, at any depth. The keys of its objects are not included."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from strings_in(item)


def plain(text: str) -> str:
    """Removes invisible formatting characters, and reduces each run of white space to one ordinary space."""
    if not (text.isascii() or text.isprintable()):
        text = "".join(char for char in text if unicodedata.category(char) != "Cf")
    return " ".join(text.split())


def escape(text: str) -> str:
    """Escapes backslashes and square brackets, so that a bare bracket in what a model reads never comes from a page."""
    return text.replace("\\", "\\\\").replace("[", "\\[").replace("]", "\\]")
