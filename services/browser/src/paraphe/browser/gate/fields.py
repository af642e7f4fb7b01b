"""A request's query and body, as named fields. What cannot be read whole is shown by its hash."""

import hashlib
import json
from collections.abc import Iterator
from email.message import Message
from email.parser import BytesParser
from email.policy import HTTP
from typing import Any
from urllib.parse import parse_qsl

from paraphe.browser.gate.proxy import Request

Pairs = list[tuple[str, str]]
BODY = "(body)"
_CHARSETS = ("utf-8", "us-ascii", "iso-8859-1", "windows-1252")
_METHOD_HEADERS = ("x-http-method-override", "x-http-method", "x-method-override")


def fields_of(request: Request) -> Pairs:
    """A header that replaces the method is shown like the field that does, `_method`."""
    overrides = [("_method", request.header(name)) for name in _METHOD_HEADERS if request.header(name)]
    return overrides + _query_and_body(request)


def hides_fields(request: Request, fields: Pairs) -> bool:
    """Whether the application may find fields in a body that is only shown by its hash."""
    kind = request.header("content-type")
    has_fields = not kind or any(word in kind.lower() for word in ("form", "multipart", "json"))
    unnamed = [value for name, value in fields if name == BODY]
    return has_fields and bool(request.body and unnamed) and _digest(kind, request.body) in unnamed


def _query_and_body(request: Request) -> Pairs:
    """Beside a body, the query's fields start with `?`, so that neither can pass for the other."""
    query = parse_qsl(request.target.partition("?")[2], keep_blank_values=True, errors="backslashreplace")
    if not request.body:
        return query
    content_type = request.header("content-type")
    try:
        body = _read_body(content_type, request)
    except (ValueError, LookupError, RecursionError):
        body = []
    return [(f"?{name}", value) for name, value in query] + (
        body or [(BODY, _digest(content_type, request.body))]
    )


def _digest(kind: str, data: bytes) -> str:
    return f"{kind or 'no type'}, {len(data)} bytes, sha256 {hashlib.sha256(data).hexdigest()}"


def _read_body(content_type: str, request: Request) -> Pairs:
    header = Message()
    header["content-type"] = content_type
    kind, charset = header.get_content_type(), header.get_content_charset("utf-8")
    if request.header("content-encoding") or charset not in _CHARSETS:
        return []
    if kind == "application/x-www-form-urlencoded":
        text = request.body.decode(charset)
        return parse_qsl(text, keep_blank_values=True, encoding=charset, errors="backslashreplace")
    if kind == "multipart/form-data":
        return _read_multipart(content_type, request.body)
    if kind == "application/json" or kind.endswith("+json"):
        # Pairs and strings, not dicts and floats: a repeated key or a long number is shown as it was sent.
        document = json.loads(request.body, object_pairs_hook=tuple, parse_int=str, parse_float=str)
        return [(_encodable(name), _encodable(value)) for name, value in _flatten("", document)]
    return []


def _read_multipart(content_type: str, body: bytes) -> Pairs:
    message = BytesParser(policy=HTTP).parsebytes(f"Content-Type: {content_type}\r\n\r\n".encode() + body)
    if message.defects or (message.preamble or "").strip() or (message.epilogue or "").strip():
        raise ValueError("bytes outside the parts")
    pairs = []
    for part in message.iter_parts():
        name, data = part.get_param("name", header="content-disposition"), part.get_payload(decode=True)
        if not isinstance(name, str) or not isinstance(data, bytes) or "content-transfer-encoding" in part:
            raise ValueError("a part that servers read in different ways")
        if filename := part.get_filename():
            pairs.append((name, f"{filename} ({_digest(part.get_content_type(), data)})"))
        else:
            pairs.append((name, data.decode(errors="backslashreplace")))
    return [(_encodable(name), _encodable(value)) for name, value in pairs]


def _flatten(name: str, value: Any) -> Iterator[tuple[str, str]]:
    if value and isinstance(value, tuple):
        for key, item in value:
            yield from _flatten(f"{name}.{key}" if name else key, item)
    elif value and isinstance(value, list):
        for index, item in enumerate(value):
            yield from _flatten(f"{name}[{index}]" if isinstance(item, tuple | list) else name, item)
    else:
        yield name or BODY, value if isinstance(value, str) else json.dumps({} if value == () else value)


def _encodable(text: str) -> str:
    return text.encode(errors="backslashreplace").decode()
