"""Finds the name of a JSON-RPC call or of a GraphQL operation.

A rule can let a call through by its name. So a name is given only to a call that every server of its protocol
reads alike. Any other call has only `others`, which are names by which a rule can stop it.
"""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Any

from graphql import GraphQLError, OperationDefinitionNode, parse

from paraphe.browser.gate.fields import JsonObject
from paraphe.contracts.operations import Pairs, field_key

_RPC_KEYS = {"jsonrpc", "id", "method", "params"}
_GRAPHQL_KEYS = {"query", "operationName", "variables", "extensions"}
_SOCKET_KEYS = {"id", "type", "payload"}
_SOCKET_STARTS = ("subscribe", "start")
_PROCEDURE = re.compile(r"[!-~]{1,200}")  # It has no space, so it cannot pass for `query NAME`.
_MOST_TOKENS = 50_000
_ODD_LINE_END = re.compile("[\r\x85\u2028\u2029]")
_STORED_HASH = "extensions.persistedQuery.sha256Hash"
# The fields with these keys stand for a GraphQL document that only the server holds.
STORED_DOCUMENT = {field_key(_STORED_HASH), "documentid", "doc_id", "queryid"}
# The fields with these keys can choose which call is made.
_CHOOSERS = {"query", "operationname", "method", "model", "params", "extensions", "id", *STORED_DOCUMENT}


@dataclass
class CallName:
    """Holds the name of a call if it is certain, and otherwise the names that the call might have."""

    name: str | None = None
    short: str | None = None
    """This is the method alone, when `name` joins a model and its method."""
    others: list[str] = field(default_factory=list)
    doubtful: bool = False
    """It is true if the request looks like a call, but the gate could not tell what it calls."""


def name_call(document: Any, own: Pairs, query: Pairs, on_socket: bool) -> CallName:
    """Names the call in a JSON document.

    `own` holds the document's fields. `query` holds the URL's fields, which some servers prefer: if one of
    those could choose the call, the name is not certain.
    """
    call = _as_unambiguous_dict(document)
    if on_socket and call.keys() <= _SOCKET_KEYS and call.get("type") in _SOCKET_STARTS:
        call = _as_unambiguous_dict(call.get("payload"))
    naming = _name_rpc(call) or _name_graphql(call, own)
    if naming and not any(field_key(name) in _CHOOSERS for name, _ in query):
        return naming
    return possible_names(own + query)


def name_document(text: str, query: Pairs) -> CallName:
    """Names the operation in a body that is a GraphQL document and nothing else."""
    return name_call(JsonObject([("query", text)]), [("query", text)], query, on_socket=False)


def possible_names(fields: Pairs) -> CallName:
    """Returns every name that a lenient server could find in these fields. None of them counts as certain."""
    values: dict[str, list[str]] = {}
    for name, value in fields:
        values.setdefault(field_key(name).removeprefix("payload_"), []).append(value)
    procedures = values.get("method", []) + values.get("params_method", [])
    names = [*procedures]
    for model in values.get("params_model", [])[:1] + values.get("params_model", [])[-1:]:
        names += [f"{model}.{procedure}" for procedure in procedures]
    doubtful = bool(STORED_DOCUMENT & values.keys()) or len(values.get("params_model", [])) > 2
    # An upload carries its call as JSON text in `operations`, and a GET names its stored document in `extensions`.
    doubtful |= any('"query"' in text for text in values.get("operations", []))
    doubtful |= any("persistedQuery" in text for text in values.get("extensions", []))
    for text in values.get("query", []):
        if "{" in text:  # A text with no brace comes from a search box.
            found = _operations_in(text)
            names += [_title(operation) for operation in found]
            doubtful |= not found
    return CallName(others=list(dict.fromkeys(names)), doubtful=doubtful)


def _as_unambiguous_dict(value: Any) -> dict[str, Any]:
    """Returns a JSON object as a dict.

    The dict is empty if the value is not an object, or if two of its keys could be taken for one, such as
    `method` and `Method`. Servers disagree on which of the two wins.
    """
    if not isinstance(value, JsonObject) or len({field_key(key) for key, _ in value}) < len(value):
        return {}
    return dict(value)


def _is_procedure(value: Any) -> bool:
    return isinstance(value, str) and _PROCEDURE.fullmatch(value) is not None


def _name_rpc(call: dict[str, Any]) -> CallName | None:
    """Names a JSON-RPC call. Returns None if the object is not such a call, or if servers could read it differently."""
    if not call.keys() <= _RPC_KEYS or not _is_procedure(call.get("method")) or len(call) == 1:
        return None
    parameters = call.get("params")
    keys = {field_key(key) for key, _ in parameters} if isinstance(parameters, JsonObject) else set()
    if call["method"] != "call":
        # Servers that take the method from the parameters do not look at the outer one.
        return None if "method" in keys and keys & {"model", "service"} else CallName(call["method"])
    if "method" not in keys:
        return CallName("call")
    inner = _as_unambiguous_dict(parameters)
    owner, procedure = inner.get("model", inner.get("service")), inner.get("method")
    if not _is_procedure(procedure):
        return None
    if owner is None:
        return CallName(procedure)
    return CallName(f"{owner}.{procedure}", procedure) if _is_procedure(owner) else None


def _name_graphql(call: dict[str, Any], fields: Pairs) -> CallName | None:
    """Names a GraphQL operation. Returns None unless the object selects exactly one operation of its own document."""
    text, chosen = call.get("query"), call.get("operationName")
    if not call.keys() <= _GRAPHQL_KEYS or not isinstance(text, str):
        return None
    digest = hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()
    if any(name.endswith(_STORED_HASH) and value != digest for name, value in fields):
        return None
    operations = _operations_in(text)
    if chosen:
        operations = [each for each in operations if each.name and each.name.value == chosen]
    return CallName(_title(operations[0])) if len(operations) == 1 else None


def _operations_in(text: str) -> list[OperationDefinitionNode]:
    """Returns the operations of a GraphQL document.

    Returns none if it is invalid, or if parsers could disagree on it.
    """
    # Parsers disagree on whether a lone CR or a Unicode line end closes a comment.
    comments = [line.partition("#")[2].removesuffix("\r") for line in text.split("\n")]
    if any(_ODD_LINE_END.search(comment) for comment in comments):
        return []
    try:
        document = parse(text, no_location=True, max_tokens=_MOST_TOKENS)
    except (GraphQLError, RecursionError):
        return []
    return [node for node in document.definitions if isinstance(node, OperationDefinitionNode)]


def _title(operation: OperationDefinitionNode) -> str:
    kind = operation.operation.value
    return f"{kind} {operation.name.value}" if operation.name else str(kind)
