"""Reads the error that a model's provider answers with.

Paraphe's own loop and the meter of outside agents both use these rules, so that they blame the same party.
"""

import json
import re
from collections.abc import Mapping
from typing import Literal

ErrorBody = Mapping[str, object]
"""This is the `error` object of a reply."""

Refusal = Literal["filter", "key", "credit", "account", "model"]
"""This names what stands in the way of a request, and would still if it were sent again."""

FILTER_CODES = ("content_filter", "bio_policy", "cyber_policy", "misalignment_policy_violation")

# Providers give these refusals various statuses, 400 among them, so only their words tell them apart.
_WRONG_KEY = re.compile(
    r"(?i)api_key_invalid|invalid_api_key|(incorrect|invalid) api key|api key (not valid|expired)"
)
# A longer code such as `token_quota_exceeded` may be a limit per minute, so `quota_exceeded` must be a whole word.
_NO_CREDIT = re.compile(
    r"insufficient_quota|\bquota_exceeded|PerDay|billing_|credit balance is too low|specified (\w+ )?API usage limits"
)
_UNFIT_ACCOUNT = re.compile(r"(?i)failed_precondition|organization has been disabled")
_UNKNOWN_MODEL = re.compile(r"model_not_found")
_UNKNOWN_TURN = re.compile(r"(?i)item with id|previous.(response|interaction)")

_MALFORMED_CALL_LABEL = re.compile(r"malformed_(function|tool)_call|unexpected_tool_call|too_many_tool_calls")
# A local server answers 500 when it cannot parse its own model's call, as it does in an outage.
_PARSER_ERROR = re.compile(
    r"error parsing tool call|XML syntax error on line|expected element type <"  # Ollama
    r"|Failed to parse (input at pos|tool call arguments)|The model produced output that does not match"  # llama.cpp
)
# Some of Ollama's parsers pass on the bare error of Go's decoder.
_BARE_PARSER_ERROR = re.compile(
    r"invalid character '|unexpected end of JSON input|json: cannot unmarshal|failed to parse (JSON|XML)"
    r"|empty function name|EOF$"
)

# An error inside a reply has no status of its own. The first of these patterns that its labels match gives it one.
_STATUSES_OF_LABELS = {
    "authentication": 401,
    "permission": 403,
    "not_found": 404,
    "rate_limit": 429,
    "invalid|context|too_large|image|filter|policy|safety|recitation|prohibited|block|spii|signature": 400,
}


def refusal_in(status: int, error: ErrorBody | None) -> Refusal | None:
    """Returns the lasting refusal that a reply tells of, or None if it tells of none."""
    said = json.dumps(error)
    # A filter comes first, because it may answer 403, as a wrong key does.
    if error and error.get("code") in FILTER_CODES:
        return "filter"
    if status == 402 or _NO_CREDIT.search(said):
        return "credit"
    if status in (401, 403) or _WRONG_KEY.search(said):
        return "key"
    if _UNFIT_ACCOUNT.search(said):
        return "account"
    if (status == 404 or _UNKNOWN_MODEL.search(said)) and not _UNKNOWN_TURN.search(said):
        return "model"
    return None


def is_transient(status: int) -> bool:
    """Returns whether a request that failed with this status may succeed if it is sent again."""
    return status in (408, 429) or status >= 500


def is_malformed_call(status: int, error: ErrorBody) -> bool:
    """Returns whether the model did answer, but with a tool call that its server could not take."""
    has_failed_inside = status == 500 or 200 <= status < 300
    is_labelled_so = _MALFORMED_CALL_LABEL.search(_labels(error)) is not None
    return is_labelled_so or (has_failed_inside and _is_parser_error(error))


def status_of(error: ErrorBody) -> int:
    """Returns the HTTP status that an error inside a reply stands for. It is 500 if nothing says otherwise."""
    code = error.get("code")
    if isinstance(code, int) and 400 <= code < 600:
        return code
    labels = _labels(error)
    return next((status for pattern, status in _STATUSES_OF_LABELS.items() if re.search(pattern, labels)), 500)


def _is_parser_error(error: ErrorBody) -> bool:
    message = str(error.get("message"))
    if _PARSER_ERROR.search(message):
        return True
    # A gateway that is written in Go has the same bare errors for faults of its own, but labels them otherwise.
    is_from_ollama = error.get("type") == "api_error" and not error.get("code")
    return is_from_ollama and bool(_BARE_PARSER_ERROR.match(message))


def _labels(error: ErrorBody) -> str:
    return " ".join(str(error.get(name)) for name in ("type", "code", "status")).lower()
