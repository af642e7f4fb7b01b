"""Reads a JSON document as a flat mapping, so that each value in it can be expected on its own."""

import json
from collections.abc import Iterator


def values_by_path(text: str | None) -> dict[str, str | None] | None:
    """Returns each value of a JSON object or array as text, under its path, such as `lines.0.price`.

    Returns None if the text is no such document, or an empty one. It also does if two values have the same path.
    """
    if not text or text.lstrip()[:1] not in ("{", "["):
        return None
    try:
        document = json.loads(text, parse_float=str, parse_int=str, parse_constant=str)
        values = list(_values_in(document, ())) if document else []
    except (ValueError, RecursionError):
        return None
    by_path = dict(values)
    return by_path if values and len(by_path) == len(values) else None


def _values_in(node: object, path: tuple[str, ...]) -> Iterator[tuple[str, str | None]]:
    if node and isinstance(node, dict | list):
        for name, member in node.items() if isinstance(node, dict) else enumerate(node):
            yield from _values_in(member, (*path, str(name)))
    else:
        yield ".".join(path), node if node is None or isinstance(node, str) else json.dumps(node)


def with_value(text: str, path: str, value: str) -> str:
    """Returns a JSON document with another value at one path."""

    def replaced(node: object, here: tuple[str, ...]) -> object:
        if node and isinstance(node, dict):
            return {name: replaced(member, (*here, name)) for name, member in node.items()}
        if node and isinstance(node, list):
            return [replaced(member, (*here, str(place))) for place, member in enumerate(node)]
        return value if ".".join(here) == path else node

    return json.dumps(replaced(json.loads(text), ()), ensure_ascii=False)
