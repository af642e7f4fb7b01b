"""Reads a request's query and body as named fields. A body that cannot be read whole is shown by its hash."""

import hashlib
import json
from collections.abc import Iterator
from email.message import Message
from email.parser import BytesParser
from email.policy import HTTP
from typing import Any
from urllib.parse import parse_qsl

from paraphe.browser.gate.proxy import Request
from paraphe.contracts.operations import BODY, MESSAGE, Fields, Pairs

FORM = "application/x-www-form-urlencoded"
UNREADABLE = (ValueError, LookupError, RecursionError)
_DECLARED_CHARSETS = ("utf-8", "us-ascii", "iso-8859-1", "windows-1252")
_METHOD_HEADERS = ("x-http-method-override", "x-http-method", "x-method-override")


class JsonObject(tuple[tuple[str, Any], ...]):
    """Holds a JSON object as pairs and not as a dict, so that a repeated key is kept as it was sent."""


def fields_of(request: Request, charset: str = "utf-8") -> Pairs:
    """Returns all the fields of a request.

    `charset` is the page's character set. A browser sends a form in it, and does not say so in the request.
    """
    return fields_outside_body(request, charset) + body_fields(request, charset)


def fields_outside_body(request: Request, charset: str) -> Pairs:
    """Returns the fields of the query, and a `_method` field for each header that overrides the method.

    If there is a body, the query's names start with `?`, so that neither kind of field can pass for the other.
    """
    overrides = [("_method", request.header(name)) for name in _METHOD_HEADERS if request.header(name)]
    prefix = "?" if request.body else ""
    return overrides + [(prefix + name, value) for name, value in read_form(request.query, charset)]


def body_fields(request: Request, charset: str) -> Pairs:
    """Returns the body's fields. A body with no readable field gives one field, `(body)`, which holds its hash."""
    if not request.body:
        return []
    try:
        fields = _read_body(request, charset)
    except UNREADABLE:
        fields = []
    return fields or [(BODY, digest_of(request))]


def grouped(pairs: Pairs) -> Fields:
    """Groups pairs by name. A name that is repeated gets the list of its values."""
    groups: dict[str, list[str]] = {}
    for name, value in pairs:
        groups.setdefault(name, []).append(value)
    return {name: values[0] if len(values) == 1 else values for name, values in groups.items()}


def digest_of(request: Request) -> str:
    return _digest(request.header("content-type"), request.body)


def media_type(request: Request) -> str:
    return request.header("content-type").partition(";")[0].strip().lower()


def is_json(request: Request) -> bool:
    return media_type(request) == "application/json" or media_type(request).endswith("+json")


def text_of(request: Request) -> str | None:
    """Returns the body as text, or None if it is not text that the gate can read."""
    kind = media_type(request)
    is_text = kind.startswith("text/") or kind.endswith(("xml", "/graphql"))
    try:
        return request.body.decode(_charset_of(request, "utf-8")) if is_text else None
    except UNREADABLE:
        return None


def read_form(text: str, charset: str) -> Pairs:
    return parse_qsl(text, keep_blank_values=True, encoding=charset, errors="backslashreplace")


def read_json(data: bytes | str) -> Any:
    # Numbers stay strings, so that a long one is shown as it was sent.
    return json.loads(data, object_pairs_hook=JsonObject, parse_int=str, parse_float=str)


def json_fields(document: Any) -> Pairs:
    return [(encodable(name), encodable(value)) for name, value in _flatten("", document)]


def encodable(text: str) -> str:
    """Escapes lone surrogates, which JSON can spell and UTF-8 cannot encode."""
    return text.encode(errors="backslashreplace").decode()


def _digest(kind: str, data: bytes) -> str:
    return f"{kind or 'no type'}, {len(data)} bytes, sha256 {hashlib.sha256(data).hexdigest()}"


def _charset_of(request: Request, default: str) -> str:
    """Returns the body's character set. Raises ValueError if the body is compressed or declares an unusual set."""
    header = Message()
    header["content-type"] = request.header("content-type")
    declared = header.get_content_charset()
    if request.header("content-encoding") or declared not in (None, *_DECLARED_CHARSETS):
        raise ValueError("an encoding that the gate does not read")
    return declared or default


def _read_body(request: Request, page_charset: str) -> Pairs:
    charset = _charset_of(request, page_charset)
    if media_type(request) == FORM:
        return read_form(request.body.decode(charset), charset)
    if media_type(request) == "multipart/form-data":
        return _read_multipart(request.header("content-type"), request.body, charset)
    if is_json(request):
        return json_fields(read_json(request.body))
    if request.method == MESSAGE and (text := text_of(request)):
        return _read_message(text)
    return []


def _read_message(text: str) -> Pairs:
    """Reads a socket message as JSON, or else as plain text, since a message declares no content type."""
    try:
        return json_fields(read_json(text))
    except UNREADABLE:
        return [(BODY, text)]


def _read_multipart(content_type: str, body: bytes, charset: str) -> Pairs:
    """Reads a multipart body. A file is shown by its name and hash. Raises ValueError if servers could disagree."""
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
            pairs.append((name, data.decode(charset, errors="backslashreplace")))
    return [(encodable(name), encodable(value)) for name, value in pairs]


def _flatten(name: str, value: Any) -> Iterator[tuple[str, str]]:
    """Yields each leaf of a JSON value under a name such as `lines[0].price`."""
    if value and isinstance(value, JsonObject):
        for key, item in value:
            yield from _flatten(f"{name}.{key}" if name else key, item)
    elif value and isinstance(value, list):
        for index, item in enumerate(value):
            yield from _flatten(f"{name}[{index}]" if isinstance(item, JsonObject | list) else name, item)
    else:
        yield name or BODY, value if isinstance(value, str) else json.dumps({} if value == () else value)
