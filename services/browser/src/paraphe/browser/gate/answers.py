"""Reads the answer to a write for an error that its HTTP status does not show."""

import json
from typing import Any

import httpx2

from paraphe.browser.gate.proxy import Headers
from paraphe.contracts.browser import AnswerSign
from paraphe.contracts.operations import Operation


def sign_in_body(operations: list[Operation], headers: Headers, body: bytes) -> AnswerSign | None:
    """Returns what a JSON answer shows. For a batch, it is `error` only if every one of its calls failed."""
    if not body.strip():
        return None
    try:
        document = json.loads(httpx2.Response(200, headers=headers, content=body).content)
    except (ValueError, RecursionError, httpx2.DecodingError):
        return "doubt"
    if not any(operation.name for operation in operations):
        return "doubt" if _has_errors(document) else None
    answers = document if isinstance(document, list) else [document]
    signs = set(map(_sign_of_call, answers))
    if signs == {"error"} and len(answers) >= len(operations):
        return "error"
    return "doubt" if signs - {None} else None


def _sign_of_call(answer: Any) -> AnswerSign | None:
    """Reads the answer to one JSON-RPC or GraphQL call. GraphQL may give errors beside the results of other fields."""
    if not isinstance(answer, dict):
        return None
    data = answer.get("data")
    results = [each for each in (data.values() if isinstance(data, dict) else ()) if each is not None]
    if _has_errors(answer):
        return "doubt" if results or answer.get("result") is not None else "error"
    return "doubt" if any(map(_has_errors, [*results, answer.get("result")])) else None


def _has_errors(document: Any) -> bool:
    """Returns whether a JSON object has an `error`, or a list such as `errors` or `userErrors` that is not empty."""
    return isinstance(document, dict) and any(
        value and (name == "error" or name.lower().endswith("errors")) for name, value in document.items()
    )
