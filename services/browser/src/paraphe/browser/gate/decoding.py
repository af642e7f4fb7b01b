"""Decodes a request or a socket message into its operations.

Where servers could parse it differently, each reading is kept, so that a write cannot pass for a read.
"""

import re
from typing import Any, Literal
from urllib.parse import unquote

from paraphe.browser.gate import fields
from paraphe.browser.gate.fields import JsonObject
from paraphe.browser.gate.operation_names import CallName, name_call, name_document, possible_names
from paraphe.browser.gate.proxy import Request
from paraphe.contracts.operations import BODY, MESSAGE, Operation, Pairs, field_key

ACTION_HEADERS = ("Next-Action", "SOAPAction", "X-Amz-Target")
_TUNNELLED = ("PUT", "PATCH", "DELETE")
_UP_TO_LAST_BRACKET = re.compile(r"[^\[]+(\[[^\]]*\])+")
_COMMON_CHARSETS = ("utf-8", "windows-1252")


def decode(request: Request, charset: str = "utf-8") -> list[Operation]:
    """Returns the operations of a request. There is always at least one.

    `charset` is the page's character set if the request comes from a form or a link.
    """
    body = fields.body_fields(request, charset)
    is_unread = body == [(BODY, fields.digest_of(request))]
    if is_unread and _may_have_fields(request):
        return [_operation(request, charset, body, CallName(), hides_fields=True)]
    text = fields.text_of(request) if request.body else None
    if document := _json_in(request, text):
        return _decode_json(request, charset, *document)
    query = _query_readings(request, charset)
    if text is not None and fields.media_type(request) == "application/graphql":
        return [_operation(request, charset, [(BODY, text)], name_document(text, query))]
    if text is not None:
        body = [(BODY, text)]
    others = _other_readings_of_form(request, charset) + _cut_after_brackets(body)
    # A form never gets an operation name. Otherwise markup alone could disguise any write as a query.
    return [_operation(request, charset, body, possible_names(body + others + query), others)]


def _may_have_fields(request: Request) -> bool:
    """Returns whether a server could find fields in the body, judging by its content type."""
    kind = request.header("content-type").lower()
    return not kind or any(word in kind for word in ("form", "multipart", "json"))


def _json_in(request: Request, text: str | None) -> tuple[Any, Pairs] | None:
    """Returns the body's JSON document and its fields, or None if the body is not a JSON object or array.

    Any text is tried, because many servers read JSON whatever its declared type.
    """
    data = request.body if fields.is_json(request) else text
    try:
        document = fields.read_json(data or "")
        return (document, fields.json_fields(document)) if isinstance(document, JsonObject | list) else None
    except fields.UNREADABLE:
        return None


def _decode_json(request: Request, charset: str, document: Any, whole: Pairs) -> list[Operation]:
    """Returns one operation for a JSON object, and one for each element of a batch."""
    query = _query_readings(request, charset)
    if isinstance(document, JsonObject):
        elements: dict[int | None, Any] = {None: document}
    elif document and all(isinstance(element, JsonObject) for element in document):
        elements = dict(enumerate(document))
    else:
        # This is not a valid batch, yet a server may run the calls in it and skip the rest.
        inner = [pair for call in _objects_in(document) for pair in fields.json_fields(call)]
        return [_operation(request, charset, whole, possible_names(inner + query), inner)]
    operations = []
    for position, element in elements.items():
        own = fields.json_fields(element)
        if request.is_document:  # A plain HTML form can be made to spell JSON, so it gets no name.
            naming = possible_names(own + query)
        else:
            naming = name_call(element, own, query, on_socket=request.method == MESSAGE)
        operations.append(_operation(request, charset, own, naming))
        operations[-1].position, operations[-1].is_json = position, True
    return operations


def _objects_in(items: list[Any]) -> list[JsonObject]:
    nested = [found for item in items if isinstance(item, list) for found in _objects_in(item)]
    return [item for item in items if isinstance(item, JsonObject)] + nested


def _query_readings(request: Request, charset: str) -> Pairs:
    """Returns the query's fields, both as split at `&` and as split at `;` too."""
    return fields.read_form(request.query, charset) + _split_at_semicolons(request.query, charset)


def _split_at_semicolons(text: str, charset: str) -> Pairs:
    """Returns the fields found by a server that also splits at `;`. Returns none if the text has no semicolon."""
    return fields.read_form(text.replace(";", "&"), charset) if ";" in text else []


def _cut_after_brackets(pairs: Pairs) -> Pairs:
    """Returns the fields whose names PHP would shorten, under their short names: `user[role].junk` is `user[role]`."""
    cut = [(_UP_TO_LAST_BRACKET.match(name), value) for name, value in pairs]
    return [(found[0], value) for found, value in cut if found and found[0] != found.string]


def _other_readings_of_form(request: Request, charset: str) -> Pairs:
    """Returns the fields that a server would find by splitting a form's body at `;`, or by reading it as JSON."""
    if fields.media_type(request) != fields.FORM:
        return []
    text = request.body.decode(charset, errors="backslashreplace")
    document = _json_in(request, text)
    return _split_at_semicolons(text, charset) + (document[1] if document else [])


def _operation(
    request: Request,
    charset: str,
    body: Pairs,
    naming: CallName,
    other_fields: Pairs | None = None,
    hides_fields: bool = False,
) -> Operation:
    """Builds an operation from the body's fields, and adds what the query and the headers say."""
    sent = fields.fields_outside_body(request, charset) + body
    others = _split_at_semicolons(request.query, charset) + (other_fields or [])
    others += _cut_after_brackets(_query_readings(request, charset))
    method, other_methods = _methods(request.method, sent, others)
    headers = [(f"({name})", value) for name in ACTION_HEADERS if (value := request.header(name.lower()))]
    poses_as_header = any(name.lstrip("?") == f"({header})" for name, _ in sent for header in ACTION_HEADERS)
    if naming.name and (headers or other_methods or method not in ("POST", MESSAGE)):
        # A header or a method also chooses what is done, so the name may be a decoy.
        naming = CallName(others=[name for name in (naming.name, naming.short) if name])
    doubt: Literal["name", "fields"] | None = None
    if hides_fields or poses_as_header:
        doubt = "fields"
    elif naming.doubtful:
        doubt = "name"
    return Operation(
        method=method,
        sent_as=request.method,
        other_methods=other_methods,
        path=unquote(request.target.partition("?")[0]),
        name=naming.name,
        short_name=naming.short,
        other_names=naming.others,
        fields=fields.grouped(headers + sent),
        doubt=doubt,
        other_fields=others,
        recoded_fields=_read_in_other_charsets(request, charset),
    )


def _methods(sent_as: str, sent: Pairs, other_fields: Pairs) -> tuple[str, list[str]]:
    """Returns the effective method, and the other methods that a server may take instead."""
    if sent_as == MESSAGE:
        return MESSAGE, []
    named = {value.upper() for name, value in sent + other_fields if value and field_key(name) == "_method"}
    plainly = {value.upper() for name, value in sent if name in ("_method", "?_method")}
    if sent_as == "POST" and len(named) == 1 and named == plainly and named <= set(_TUNNELLED):
        return named.pop(), []
    return sent_as, sorted(named - {sent_as})


def _read_in_other_charsets(request: Request, charset: str) -> Pairs:
    """Returns the fields as read in the other common character sets.

    The page names its own character set, and must not be able to hide a value from a rule by naming another.
    """
    is_form = "form" in fields.media_type(request)
    read = fields.fields_of if is_form else fields.fields_outside_body
    pairs = [pair for other in _COMMON_CHARSETS if other != charset for pair in read(request, other)]
    return pairs + _cut_after_brackets(pairs)
