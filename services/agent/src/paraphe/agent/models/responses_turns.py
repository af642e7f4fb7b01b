"""Converts a history to the input items of OpenAI's Responses API, and a response to a turn."""

from paraphe.agent.models.base import TransientError, UnusableReplyError, WastedReplyError
from paraphe.agent.models.history import History, Message, Turn
from paraphe.agent.models.openai_turns import (
    FILTERED,
    NOT_JSON,
    UNREADABLE,
    Json,
    call_of,
    data_url,
    require_call_or_answer,
    result_text,
    without_thinking,
)
from paraphe.agent.tasks.ending import OutageError
from paraphe.contracts.events import Usage
from paraphe.service.provider_errors import FILTER_CODES
from paraphe.service.secrets import Masker


def items_of(history: History, pictures: bool) -> list[Json]:
    """Returns the input items for a history.

    Each reply goes back as it came and in its order: the API refuses a call without the reasoning that led to it.
    """
    items: list[Json] = [{"role": "user", "content": _content(history.opening, pictures)}]
    for turn in history.turns:
        items += turn.native
        for call, result in zip(_of_type("function_call", turn.native), turn.results, strict=True):
            output = _content(result, pictures)
            items.append({"type": "function_call_output", "call_id": call["call_id"], "output": output})
    return items


def _content(message: Message, pictures: bool) -> str | list[Json]:
    if not (message.image and pictures):
        return result_text(message, pictures)
    picture = {"type": "input_image", "image_url": data_url(message.image), "detail": "auto"}
    return [{"type": "input_text", "text": message.content}, picture]


def _of_type(kind: str, items: list[Json]) -> list[Json]:
    return [item for item in items if item["type"] == kind]


def usage_of(body: Json) -> Usage:
    """Returns a response's token counts. Its output count already includes the reasoning."""
    counts = body.get("usage") or {}
    cache = counts.get("input_tokens_details") or {}
    return Usage(
        input_tokens=counts.get("input_tokens"),
        cached_tokens=cache.get("cached_tokens"),
        cache_write_tokens=cache.get("cache_write_tokens") or None,
        output_tokens=counts.get("output_tokens"),
    )


def read_into(turn: Turn, body: Json, masker: Masker) -> None:
    """Fills `turn` with a response's text and calls.

    The turn already holds the usage, which counts even if this raises.
    """
    try:
        _require_completed(turn, body, masker)
        turn.native = body["output"]
        parts = [part for message in _of_type("message", turn.native) for part in message["content"]]
        if _of_type("refusal", parts):
            raise UnusableReplyError(FILTERED, turn, retry=False)
        turn.text = without_thinking("\n".join(part["text"] for part in _of_type("output_text", parts)))
        calls = _of_type("function_call", turn.native)
        if not all(call["call_id"] for call in calls):
            raise WastedReplyError(turn, TransientError(UNREADABLE))
        turn.calls = [call_of(call) for call in calls]
    except (LookupError, TypeError, AttributeError) as error:
        raise WastedReplyError(turn, TransientError(UNREADABLE)) from error
    except ValueError as error:
        raise UnusableReplyError(NOT_JSON, turn, retry=True) from error
    require_call_or_answer(turn, is_cut_short=False)


def _require_completed(turn: Turn, body: Json, masker: Masker) -> None:
    """Raises if the response did not reach its end, which the API tells in a reply with status 200."""
    status, error = body.get("status") or "completed", body.get("error") or {}
    if status == "completed" and not error:
        return
    reason = error.get("code") or (body.get("incomplete_details") or {}).get("reason") or status
    if reason in FILTER_CODES:
        raise UnusableReplyError(f"The server's filter stopped the reply ({reason}).", turn, retry=False)
    if status == "incomplete":
        raise UnusableReplyError(f"The model's reply was cut short ({reason}).", turn, retry=True)
    said = masker.mask(f"The model server broke off its reply ({reason}). {error.get('message', '')}".strip())
    if reason == "insufficient_quota":
        raise WastedReplyError(turn, OutageError(said, "quota"))
    is_limit = reason == "rate_limit_exceeded"
    raise WastedReplyError(turn, TransientError(said, cause="quota" if is_limit else "provider"))
