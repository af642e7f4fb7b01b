"""Masks what is kept after a task: reports, recordings and logs."""

import html
import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from urllib.parse import quote, quote_plus, unquote_plus

from paraphe.service.secrets.mask import MASK, SHORTEST_SECRET
from paraphe.service.secrets.names import full_name, is_secret_by_name, meaning_of
from paraphe.service.secrets.shapes import CREDENTIALS, find_by_shape
from paraphe.service.text import escape

_QUOTED_PAIRS = (
    re.compile(r'"(?P<name>[\w .\[\]-]{1,60}+)" ?(?::|=>) ?"(?P<value>(?:[^"\\]|\\.)*+)"'),
    re.compile(r"'(?P<name>[\w .\[\]-]{1,60}+)' ?(?::|=>) ?'(?P<value>[^']*+)'"),
)
_PARAMETER = re.compile(r"(?<![\w%\[\]-])([\w%\[\]-]{1,60}+)=")
_PARAMETER_VALUE = re.compile(r"[^\s&#;,\"'<>)]*")
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_FEW_SECRETS = 500


class Masker:
    """Masks secrets in what is kept: by value where the value is known, by shape, and by name.

    Let it learn from every row and field first, so that a value that is secret in one place is masked in all.
    `asked` is the text of the task. A value that stands in it is not masked for its shape alone.
    """

    def __init__(self, secrets: Iterable[str] = (), asked: str = "") -> None:
        self._asked = asked
        self._spellings: dict[str, set[str]] = {}  # by their last characters, to find them quickly
        self._references: set[str] = set()
        self._kept: set[str] = set()
        self._numbers: dict[str, int] = {}
        for secret in secrets:
            self._add(secret)

    def learn(self, name: str, value: str) -> None:
        """Remembers a value as a secret or as a reference, if its name says so, and the secrets that it contains."""
        if is_secret_by_name(name, value):
            self._add(value)
        elif meaning_of(name) == "reference":
            self._references.add(value)
        else:
            for start, end in self._named_in(value):
                self._add(value[start:end])
                self._add(unquote_plus(value[start:end]))
                with suppress(ValueError):
                    self._add(json.loads(f'"{value[start:end]}"'))

    def learn_row(self, table: str, row: Mapping[str, str | None]) -> None:
        for column, value in row.items():
            if value:
                self.learn(full_name(table, column, row), value)

    def keep(self, value: str) -> None:
        """Leaves a value readable from now on, even if it is a secret."""
        self._kept.add(value)

    def known_in(self, text: str) -> list[str]:
        """Returns the known secrets that stand in a text, as they are spelt there."""
        return sorted({text[start:end] for start, end in self._known_in(text)})

    def mask(self, text: str, name: str = "") -> str:
        """Returns the text with its secrets masked. `name` is that of the field that holds it, if any."""
        return self._mask(text, name, is_numbered=False)

    def mask_row(self, table: str, row: Mapping[str, str | None]) -> dict[str, str | None]:
        """Returns the row with its secrets masked.

        Each secret's mask has its own number, so that rows keep distinct keys and a changed value still differs.
        """
        return {
            column: value and self._mask(value, full_name(table, column, row), is_numbered=True)
            for column, value in row.items()
        }

    def _add(self, secret: str) -> None:
        for spelling in _spellings(secret) if len(secret) >= SHORTEST_SECRET else ():
            self._spellings.setdefault(spelling[-SHORTEST_SECRET:], set()).add(spelling)

    def _mask(self, text: str, name: str, is_numbered: bool) -> str:
        if text in self._kept:
            return text
        if is_secret_by_name(name, text):
            spans = [(0, len(text))]
        else:
            is_reference = meaning_of(name) == "reference"
            spans = [
                *self._known_in(text),
                *self._named_in(text),
                *(() if is_reference else self._shaped_in(text)),
            ]
        parts, done = [], 0
        for start, end in _merged(span for span in spans if text[span[0] : span[1]] not in self._kept):
            parts += [text[done:start], MASK]
            if is_numbered:
                number = self._numbers.setdefault(text[start:end], len(self._numbers) + 1)
                parts.append(str(number).translate(_SUPERSCRIPTS))
            done = end
        return "".join([*parts, text[done:]])

    def _known_in(self, text: str) -> Iterator[tuple[int, int]]:
        # With many secrets, one pass over the text is quicker than one pass for each secret.
        if len(self._spellings) > min(_FEW_SECRETS, len(text)):
            for end in range(SHORTEST_SECRET, len(text) + 1):
                for spelling in self._spellings.get(text[end - SHORTEST_SECRET : end], ()):
                    if text.endswith(spelling, 0, end):
                        yield end - len(spelling), end
            return
        for ending, spellings in self._spellings.items():
            for spelling in spellings if ending in text else ():
                start = -1
                while (start := text.find(spelling, start + 1)) >= 0:
                    yield start, start + len(spelling)

    def _named_in(self, text: str) -> Iterator[tuple[int, int]]:
        """Finds the values that a URL, a JSON document or a header names as secrets."""
        if ":" not in text and "=" not in text and "Bearer" not in text:
            return
        for pattern in _QUOTED_PAIRS:
            for match in pattern.finditer(text):
                if is_secret_by_name(match["name"], match["value"]):
                    yield match.span("value")
        yield from _secret_parameters_in(text)
        for match in CREDENTIALS.finditer(text):
            if MASK not in match[0]:
                yield match.span(1 if match[1] else 2)

    def _shaped_in(self, text: str) -> Iterator[tuple[int, int]]:
        """Finds what looks like a secret, and is neither a known reference nor part of the task."""
        for match in find_by_shape(text):
            if match[0] not in self._references and match[0] not in self._asked:
                yield match.span()


def _secret_parameters_in(text: str) -> Iterator[tuple[int, int]]:
    """Finds the secret values of `name=value` pairs, also in a URL that is itself a pair's value."""
    read_up_to = 0  # no value is read twice, so a page of nothing but `pwd=` takes no longer than another
    for parameter in _PARAMETER.finditer(text):
        name = unquote_plus(parameter[1])
        if parameter.start() >= read_up_to and meaning_of(name) in ("secret", "likely", "ambiguous"):
            value = _PARAMETER_VALUE.match(text, parameter.end())
            assert value, "an empty value matches too"
            read_up_to = value.end()
            if is_secret_by_name(name, value[0]):
                yield value.span()


def _merged(spans: Iterable[tuple[int, int]]) -> list[tuple[int, int]]:
    """Joins the spans that overlap, as a salt does with the hash that contains it."""
    merged: list[tuple[int, int]] = []
    for start, end in sorted(spans):
        if merged and start < merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged


def _spellings(value: str) -> set[str]:
    """Returns a value as it is written in a URL, in JSON, in HTML, in a page's tree, in hexadecimal and in base64."""
    data = value.encode(errors="replace")
    in_json = {json.dumps(value, ensure_ascii=is_ascii)[1:-1] for is_ascii in (True, False)}
    found = {
        value,
        quote(data),
        quote(data, safe=""),
        quote_plus(data),
        html.escape(value),
        escape(value),
        data.hex(),
    }
    found |= (
        in_json | {text.replace("/", "\\/") for text in in_json} | {json.dumps(text)[1:-1] for text in in_json}
    )
    for offset in range(3):
        # Base64 encodes three bytes at a time. The characters at each end also depend on the neighbouring bytes.
        encoded = b64encode(b"\0" * offset + data).decode()
        found.add(encoded[(0, 2, 3)[offset] : (offset + len(data)) * 4 // 3])
    return found
