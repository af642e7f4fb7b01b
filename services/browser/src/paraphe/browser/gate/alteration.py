"""Rewrites a request as a probe asks, and keeps every other part of it as it was."""

import json
import re
from dataclasses import replace
from email.message import Message
from typing import Any
from urllib.parse import quote, urlencode

from paraphe.browser.gate import fields
from paraphe.browser.gate.decoding import ACTION_HEADERS
from paraphe.browser.gate.fields import JsonObject
from paraphe.browser.gate.page_view import Values
from paraphe.browser.gate.proxy import Request
from paraphe.contracts.operations import BODY, Pairs
from paraphe.contracts.probes import Alteration

_PART_NAME = re.compile(rb'(?i)content-disposition:[^\r]*?[; ]name="([^"]*)"')
_JSON_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?")


class _Number(str):
    """Marks a number of a JSON document, which is kept as it was spelt."""


def altered(request: Request, alteration: Alteration, charset: str) -> Request:
    """Returns a copy of a request with another method, another path or other fields."""
    new, headers = dict(alteration.fields), request.headers
    for name in (name for name in ACTION_HEADERS if f"({name})" in new):
        key = name.lower().encode()
        headers = [pair for pair in headers if pair[0] != key]
        headers += [(key, value.encode()) for value in new.pop(f"({name})")]
    in_query = {
        name.removeprefix("?"): values for name, values in new.items() if name[:1] == "?" or not request.body
    }
    in_body = {name: values for name, values in new.items() if request.body and name[:1] != "?"}
    path = quote(alteration.path, safe="/:@,;=+") if alteration.path else request.target.partition("?")[0]
    query = _altered_form(request.query, in_query, charset) if in_query else request.query
    return replace(
        request,
        method=alteration.method or request.method,
        headers=headers,
        target=f"{path}?{query}" if query else path,
        body=_altered_body(request, in_body, alteration.position, charset) if in_body else request.body,
    )


def _altered_body(request: Request, new: Values, position: int | None, charset: str) -> bytes:
    if BODY in new:
        return "".join(new[BODY]).encode()
    if fields.media_type(request) == fields.FORM:
        return _altered_form(request.body.decode(charset), new, charset).encode()
    if fields.media_type(request) == "multipart/form-data":
        return _altered_multipart(request, new, charset)
    try:
        document = json.loads(
            request.body, object_pairs_hook=JsonObject, parse_int=_Number, parse_float=_Number
        )
    except fields.UNREADABLE:  # Such a body has no field to alter.
        return request.body
    if position is None:
        return _to_json(_altered_json("", document, new)).encode()
    batch = [_altered_json("", each, new) if place == position else each for place, each in enumerate(document)]
    return _to_json(batch).encode()


def _altered_form(text: str, new: Values, charset: str) -> str:
    kept: Pairs = [pair for pair in fields.read_form(text, charset) if pair[0] not in new]
    added = [(name, value) for name, values in new.items() for value in values]
    return urlencode(kept + added, encoding=charset, errors="xmlcharrefreplace")


def _altered_multipart(request: Request, new: Values, charset: str) -> bytes:
    header = Message()
    header["content-type"] = request.header("content-type")
    boundary = f"--{header.get_boundary()}".encode()
    start, *parts, end = request.body.split(boundary)
    names = {name.encode(charset, "replace") for name in new}
    kept = [part for part in parts if not ((found := _PART_NAME.search(part)) and found[1] in names)]
    added = [
        f'\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'.encode(charset, "replace")
        for name, values in new.items()
        for value in values
    ]
    return boundary.join([start, *kept, *added, end])


def _altered_json(name: str, value: Any, new: Values) -> Any:
    """Returns a JSON value with the new values of the fields inside it. Fields are named as `fields.py` names them."""
    if isinstance(value, JsonObject):
        members = {(f"{name}.{key}" if name else key): (key, item) for key, item in value}
        pairs = [
            (key, _altered_json(full_name, item, new))
            for full_name, (key, item) in members.items()
            if new.get(full_name) != [] or (isinstance(item, list) and item)
        ]
        for full_name, texts in new.items():
            parent, _, key = full_name.rpartition(".")
            is_new = not any(
                full_name == each or full_name.startswith((f"{each}.", f"{each}[")) for each in members
            )
            if parent == name and texts and is_new:
                pairs.append((key, _altered_json(full_name, None, new)))
        return JsonObject(pairs)
    if value and isinstance(value, list):
        return _altered_list(name, value, new)
    if name not in new:
        return value
    typed = [_typed_like(value, text) for text in new[name]]
    return typed[0] if len(typed) == 1 and value != [] else typed


def _altered_list(name: str, items: list[Any], new: Values) -> list[Any]:
    """Alters a list, whose plain items are the values of the field `name`, in their order."""
    waiting, result, last = list(new.get(name, ())), [], None
    for index, item in enumerate(items):
        if isinstance(item, JsonObject | list):
            result.append(_altered_json(f"{name}[{index}]", item, new))
        elif name not in new:
            result.append(item)
        elif waiting:
            result.append(_typed_like(last := item, waiting.pop(0)))
    return result + [_typed_like(last, text) for text in waiting]


def _typed_like(old: Any, text: str) -> Any:
    """Returns a text as the JSON value that a page would send in place of `old`."""
    is_a_string = isinstance(old, str) and not isinstance(old, _Number)
    if not is_a_string and text in ("true", "false", "null"):
        return json.loads(text)
    return _Number(text) if not is_a_string and _JSON_NUMBER.fullmatch(text) else text


def _to_json(value: Any) -> str:
    if isinstance(value, JsonObject):
        return "{" + ",".join(f"{json.dumps(key)}:{_to_json(item)}" for key, item in value) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_to_json, value)) + "]"
    return value if isinstance(value, _Number) else json.dumps(value)
