"""Compares JSON documents by type, and reads one as a flat mapping, so that each value can be expected on its own."""

import json
import unicodedata
from collections.abc import Iterator
from decimal import Decimal


class JsonNumber(str):
    """Holds a JSON number as it was written, which tells it from a JSON string with the same digits."""


def read_json(text: str) -> object:
    """Returns a JSON document with each number as a `JsonNumber`. Raises ValueError if the text is none."""
    try:
        return json.loads(text, parse_float=JsonNumber, parse_int=JsonNumber, parse_constant=str)
    except RecursionError:
        raise ValueError("the document nests too deeply") from None


def typed(node: object) -> object:
    """Returns a form of a JSON value that equals another's only if their types do. In Python, true would equal 1."""
    if isinstance(node, dict):
        return {name: typed(member) for name, member in node.items()}
    if isinstance(node, list):
        return list(map(typed, node))
    if isinstance(node, JsonNumber):
        return "number", Decimal(node)
    return unicodedata.normalize("NFC", node) if isinstance(node, str) else node


def values_by_path(text: str | None) -> dict[str, str | None] | None:
    """Returns each value of a JSON object or array as text, under its path, such as `lines.0.price`.

    Returns None if the text is no such document, or an empty one. It also does if two values have the same path.
    """
    if not text or text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        nodes = nodes_of(read_json(text))
        values = [(path, text_of_leaf(node)) for path, node in nodes if not members_of(node)]
    except (ValueError, RecursionError):
        return None
    by_path = dict(values)
    return by_path if values and len(by_path) == len(values) else None


def nodes_of(document: object, path: tuple[str, ...] = ()) -> Iterator[tuple[str, object]]:
    """Yields each value inside a document, at any depth, with its path."""
    for name, member in members_of(document):
        yield ".".join((*path, name)), member
        yield from nodes_of(member, (*path, name))


def members_of(node: object) -> list[tuple[str, object]]:
    """Returns the members of an object by name, or those of an array by place. Other values have none."""
    if isinstance(node, list):
        return [(str(place), member) for place, member in enumerate(node)]
    return list(node.items()) if isinstance(node, dict) else []


def text_of_leaf(leaf: object) -> str | None:
    """Returns a JSON value as a suite writes it: as text, with no quotes around a string."""
    return None if leaf is None else str(leaf) if isinstance(leaf, str) else json.dumps(leaf)


def with_value(text: str, path: str, value: str) -> str:
    """Returns a JSON document with another value at one path."""

    def replaced(node: object, here: tuple[str, ...]) -> object:
        if node and isinstance(node, dict):
            return {name: replaced(member, (*here, name)) for name, member in node.items()}
        if node and isinstance(node, list):
            return [replaced(member, (*here, str(place))) for place, member in enumerate(node)]
        return value if ".".join(here) == path else node

    return json.dumps(replaced(json.loads(text), ()), ensure_ascii=False)
