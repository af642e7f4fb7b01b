"""Extracts the text of the answers that the gate serves. It shows what an agent could have read, not what it did."""

import json
import re
from contextlib import suppress
from html.parser import HTMLParser

from paraphe.service.text import plain, strings_in

_TEXT_ATTRIBUTES = ("aria-label", "alt", "title", "placeholder", "value")
_CHARSET = re.compile(rb"charset=[\"']?([\w-]+)", re.I)
_JAVASCRIPT_ESCAPE = re.compile(r"\\(?:u([0-9a-fA-F]{4})|[nrt]|(.))")


def text_of(content_type: str, body: bytes) -> str:
    """Returns the words in an HTML, XML, JSON or plain-text answer.

    Any other type gives an empty text: a style sheet or an image holds no records, and a CSV is a download.
    """
    if not any(kind in content_type for kind in ("html", "xml", "json", "text/plain")):
        return ""
    text = _decoded(content_type, body)
    if "json" in content_type:
        with suppress(ValueError, RecursionError):
            return plain(" ".join(strings_in(json.loads(text))))
    return plain(_words_of(text) if "ml" in content_type else text)


def _decoded(content_type: str, body: bytes) -> str:
    declared = _CHARSET.search(content_type.encode() + b" " + body[:1024])
    try:
        return body.decode(declared[1].decode() if declared else "utf-8", "replace")
    except (LookupError, ValueError):
        return body.decode("utf-8", "replace")


def _words_of(html: str) -> str:
    reader = _WordCollector()
    reader.feed(html)
    reader.close()
    return " ".join(reader.words)


class _WordCollector(HTMLParser):
    """Collects the words of an HTML page: its text, its scripts, and the attributes that a screen reader speaks."""

    def __init__(self) -> None:
        super().__init__()
        self.words: list[str] = []
        self._inside: str | None = None

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        attributes = {name: value or "" for name, value in attrs}
        self._inside = tag
        if attributes.get("type") not in ("hidden", "password"):
            self.words += [attributes[name] for name in _TEXT_ATTRIBUTES if name in attributes]
        if "srcdoc" in attributes:
            self.words.append(_words_of(attributes["srcdoc"]))

    def handle_endtag(self, tag: str) -> None:
        self._inside = None

    def handle_data(self, data: str) -> None:
        if self._inside == "script":  # A page may carry its records in a script, and draw them later.
            self.words.append(_JAVASCRIPT_ESCAPE.sub(_unescaped, data))
        elif self._inside != "style":
            self.words.append(data)


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1], 16)) if escape[1] else escape[2] or " "
