"""Reads a YAML file, however it was saved, into a checked model. An error gives its file and line."""

import codecs
import re
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, TypeVar

import yaml
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from paraphe.service.encoding import text_of
from paraphe.service.errors import InputError

MAX_BYTES = 2 * 2**20
MAX_VALUES = 500_000
MAX_CHARACTERS = 20_000_000
MAX_DEPTH = 40
_LONGEST_REMEMBERED = 2**16

KeyPath = tuple[str | int, ...]
Model = TypeVar("Model", bound=BaseModel)
_VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)(?::-([^}]*))?\}")
# This finds é, « or € in UTF-8. A file that holds some would be garbled in silence if it were read as Windows-1252.
_UTF8_SEQUENCE = re.compile(rb"[\xc2\xc3][\x80-\xbf]|\xe2[\x80-\xbf]{2}")


def decode(name: str, data: bytes) -> str:
    """Returns a file's text. Raises an InputError if its encoding is unknown or mixed."""
    text = text_of(data)
    if text is None:
        raise InputError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8.", "suite")
    was_read_as_1252 = text.encode("windows-1252", "replace") == data.removeprefix(codecs.BOM_UTF8)
    if was_read_as_1252 and _UTF8_SEQUENCE.search(data):
        line = data.decode(errors="replace").partition("\ufffd")[0].count("\n") + 1
        raise InputError(f"{name}:{line}: this line is not in the file's encoding. Save it as UTF-8.", "suite")
    return text


def _parse(text: str) -> object:
    # Text pasted on a Mac may hold "é" as two characters, which no page or row would equal.
    return yaml.compose(unicodedata.normalize("NFC", text), yaml.BaseLoader)


# Each run loads its suite and its target anew, and parsing takes most of that time. Nothing changes the nodes.
_parse_again = lru_cache(maxsize=16)(_parse)


@dataclass
class Document:
    """Reads a YAML file in which every scalar is text: `no`, `007` and `1.10` stay as they were written."""

    name: str
    variable: Callable[[str, str | None], str | None]
    """This function gives the value of `${NAME}` or `${NAME:-default}`."""
    unread: Collection[KeyPath] = ()
    """The keys at these places are left out, so that their variables need not be set."""
    verbatim: Collection[KeyPath] = ()
    """The texts at these places keep their variables as they are written."""
    _lines: dict[KeyPath, int] = field(default_factory=dict)
    _characters: int = 0

    def read(self, text: str, model: type[Model]) -> Model:
        if len(text) > MAX_BYTES:
            raise self._fault(1, f"the file is over {MAX_BYTES // 2**20} MiB. Split it.")
        try:
            root = _parse_again(text) if len(text) <= _LONGEST_REMEMBERED else _parse(text)
        except RecursionError:
            raise self._fault(1, f"the file nests over {MAX_DEPTH} levels.") from None
        except yaml.YAMLError as error:
            raise self._syntax_fault(error, text) from None
        if not isinstance(root, yaml.MappingNode):
            raise self._fault(1, "the file must hold keys and values, such as `tasks:` or `live:`.")
        try:
            return model.model_validate(self._build(root, ()))
        except ValidationError as error:
            raise InputError("\n".join(map(self._describe, error.errors()[:10])), "suite") from None

    def has(self, place: KeyPath) -> bool:
        """Returns whether the file that was read has a key, even one that was left out."""
        return place in self._lines

    def fault(self, place: KeyPath, message: str) -> InputError:
        """Returns an error that gives the line of the key at `place`."""
        known: KeyPath = ()
        for part in place:  # pydantic adds steps of its own, such as a union's member
            known += (part,) if (*known, part) in self._lines else ()
        path = ".".join(map(str, known))
        return self._fault(self._lines.get(known, 1), f"{path}: {message}" if path else message)

    def _fault(self, line: int, message: str) -> InputError:
        return InputError(f"{self.name}:{line}: {message}", "suite")

    def _describe(self, error: ErrorDetails) -> str:
        place, message = error["loc"], error["msg"].removeprefix("Value error, ")
        if error["type"] == "missing":
            message = f"`{place[-1]}` is missing"
        elif error["type"] == "unknown_key":
            place += (error["ctx"]["key"],)
        return str(self.fault(place, message))

    def _syntax_fault(self, error: yaml.YAMLError, text: str) -> InputError:
        if not isinstance(error, yaml.MarkedYAMLError) or error.problem_mark is None:
            line = text.count("\n", 0, getattr(error, "position", 0)) + 1
            return self._fault(line, "this line holds a control character.")
        problem = f"{error.context}: {error.problem}" if error.context else str(error.problem)
        if "'\\t'" in problem:
            problem = "YAML allows no tab here: use spaces"
        elif "mapping values" in problem:
            problem += ". Check the indentation, and quote any text that holds `: `"
        return self._fault(error.problem_mark.line + 1, f"{problem}.")

    def _build(self, node: yaml.Node, place: KeyPath) -> Any:
        """Turns a YAML node into plain values, expands its variables, and notes the line of each key."""
        line = self._lines.setdefault(place, node.start_mark.line + 1)
        if len(place) > MAX_DEPTH:
            raise self._fault(line, f"the file nests over {MAX_DEPTH} levels, or an alias refers to itself.")
        if len(self._lines) > MAX_VALUES or self._characters > MAX_CHARACTERS:
            raise self._fault(line, f"aliases expand past {MAX_VALUES} values or {MAX_CHARACTERS} characters.")
        if isinstance(node, yaml.SequenceNode):
            return [self._build(item, (*place, n)) for n, item in enumerate(node.value)]
        if isinstance(node, yaml.ScalarNode):
            self._characters += len(node.value)
            if node.style is None and node.value in ("", "~", "null"):
                return None
            if place in self.verbatim:
                return self._text(node)
            return _VARIABLE.sub(lambda found: self._expand(found, line), self._text(node))
        built = {}
        for name, (key, value) in self._entries(node, len(place)).items():
            self._lines[(*place, name)] = key.start_mark.line + 1
            if (*place, name) not in self.unread:
                built[name] = self._build(value, (*place, name))
        return built

    def _entries(self, node: yaml.Node, depth: int) -> dict[str, tuple[yaml.Node, yaml.Node]]:
        """Returns a mapping's key and value nodes by name, with those that `<<` merges in.

        A repeated key is an error.
        """
        merged: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        own: dict[str, tuple[yaml.Node, yaml.Node]] = {}
        self._characters += 100  # merges of merges multiply too
        if not isinstance(node, yaml.MappingNode) or depth > MAX_DEPTH or self._characters > MAX_CHARACTERS:
            raise self._fault(
                node.start_mark.line + 1, "`<<` takes a mapping, which must not expand without end."
            )
        for key, value in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise self._fault(line, 'a value that starts with {{ needs quotes: "{{ name }}".')
            if key.value == "<<":
                for part in value.value if isinstance(value, yaml.SequenceNode) else [value]:
                    merged = self._entries(part, depth + 1) | merged
            elif key.value in own:
                first = own[key.value][0].start_mark.line + 1
                raise self._fault(line, f"the key `{key.value}` is repeated; it is first on line {first}.")
            else:
                own[self._text(key)] = key, value
        return merged | own

    def _text(self, node: yaml.Node) -> str:
        try:  # JSON writes an emoji as two escapes, which YAML leaves apart
            return str(node.value.encode("utf-16", "surrogatepass").decode("utf-16"))
        except UnicodeError:
            raise self._fault(node.start_mark.line + 1, "this escape is not a character.") from None

    def _expand(self, found: re.Match[str], line: int) -> str:
        escaped, name, default = found.groups()
        value = found[0][1:] if escaped else self.variable(name, default)
        if value is None:
            raise self._fault(line, f"the variable {name} is not set.")
        return value
