"""Reads a model's request and its reply, in the formats of OpenAI, Anthropic and Google."""

import json
import re
from contextlib import suppress
from typing import Any, Literal

from genai_prices.data_snapshot import get_snapshot

from paraphe.contracts.events import Usage

_ENCODED_FILE = re.compile(r"data:[\w/+.-]+;base64,|[A-Za-z0-9+/_=-]{1000,}$")
_FILE_KEYS = {"image_url", "inline_data", "inlineData", "file_data", "fileData", "media_type", "file_id"}
_FILE_TYPES = ("image", "audio", "video", "document")

Format = Literal[
    "chat", "completions", "responses", "embeddings", "messages", "generate_content", "interactions"
]
_FORMATS_OF_PATHS: dict[str, Format] = {
    "/chat/completions": "chat",
    "/completions": "completions",
    "/responses": "responses",
    "/responses/compact": "responses",
    "/embeddings": "embeddings",
    "/messages": "messages",
    ":generateContent": "generate_content",
    ":streamGenerateContent": "generate_content",
    ":embedContent": "embeddings",
    ":batchEmbedContents": "embeddings",
    "/interactions": "interactions",
}
# genai-prices reads each of these formats, under this provider and this flavor.
_READERS = {
    "chat": ("openai", "chat"),
    "completions": ("openai", "chat"),
    "responses": ("openai", "responses"),
    "embeddings": ("openai", "embeddings"),
    "messages": ("anthropic", "default"),
    "generate_content": ("google", "default"),
}
_FREE_PATH = re.compile(
    r"(:countTokens|/(count_tokens|input_tokens|(de)?tokenize|moderations|cancel|files|api/show))$"
    r"|/(uploads|conversations)(/|$)"
)
_LAST_EVENTS = (
    "[DONE]", "message_delta", "message_stop", "response.completed", "response.incomplete", "response.failed",
    "interaction.completed",
)  # fmt: skip


def parsed(data: bytes) -> Any:
    """Returns the value of a JSON text, or None if the text is not JSON."""
    with suppress(ValueError, RecursionError):
        return json.loads(data)
    return None


def holds_a_file(request: Any) -> bool:
    if isinstance(request, dict):
        is_a_file = bool(_FILE_KEYS & request.keys()) or request.get("type") in _FILE_TYPES
        return is_a_file or any(map(holds_a_file, request.values()))
    return isinstance(request, list) and any(map(holds_a_file, request))


def is_prose(text: str) -> bool:
    """Returns whether a request's string is text for the model to read, and not an encoded file."""
    return not _ENCODED_FILE.match(text)


def is_free(path: str) -> bool:
    """Returns whether a POST to this path is known to run no billed model. Any other may cost something."""
    return bool(_FREE_PATH.search(path))


def format_of(path: str) -> Format | None:
    """Returns the format of the calls that are posted to a path, or None if the meter does not know it."""
    return next((name for ending, name in _FORMATS_OF_PATHS.items() if path.endswith(ending)), None)


def event_in(line: bytes) -> dict[str, Any] | None:
    """Returns the event that a line of a stream holds, if it holds one."""
    name, _, data = line.partition(b":")
    if name == b"error":  # Older versions of llama.cpp send an error in this way.
        return {"error": parsed(data)}
    if name != b"data":
        return None
    event = {"type": "[DONE]"} if data.strip() == b"[DONE]" else parsed(data)
    return event if isinstance(event, dict) else None


def ends_a_stream(event: dict[str, Any]) -> bool:
    """Returns whether an event shows that the model has finished, so that the stream's counts are final."""
    if event.get("type") in _LAST_EVENTS or event.get("event_type") in _LAST_EVENTS:
        return True
    replies = event.get("choices") or event.get("candidates") or [event.get("promptFeedback")]
    return any(
        isinstance(reply, dict) and reply.get(reason)
        for reply in replies
        for reason in ("finish_reason", "finishReason", "blockReason")
    )


def error_in(event: Any) -> dict[str, Any] | None:
    """Returns the error that a reply or one of a stream's events tells of, as an object."""
    if not isinstance(event, dict):
        return None
    reply = _reply_in(event)
    error = reply.get("error")
    if not error and reply.get("type") == "error":
        error = event
    if not error and reply.get("status") == "failed":
        errors = reply.get("errors")
        error = errors[0] if errors and isinstance(errors, list) else "failed"
    if isinstance(error, dict):
        return error or None
    return {"message": error} if error else None


def is_only_an_error(event: Any) -> bool:
    """Returns whether an event holds nothing that a model made or used."""
    if not isinstance(event, dict):
        return False
    tells_of_work = _reply_in(event) is not event or event.get("usage")
    return event.get("type") == "[DONE]" or (error_in(event) is not None and not tells_of_work)


def usage_of(kind: Format | None, events: list[Any]) -> tuple[Usage, str | None]:
    """Returns a reply's token counts, which are None if it gives none, and the model that answered.

    `events` are those of a stream, or else the one reply.
    """
    reply = _merged(events)
    runs_in_the_background = reply.get("status") in ("queued", "in_progress")
    if kind is None or runs_in_the_background:
        return Usage(), None
    with suppress(ValueError, TypeError):
        usage, version = _interaction_usage(reply) if kind == "interactions" else _listed_usage(kind, reply)
        if usage.input_tokens:  # No prompt is empty, so a zero means that the server does not count.
            return usage, version
    return Usage(), None


def _listed_usage(kind: Format, reply: dict[str, Any]) -> tuple[Usage, str | None]:
    """Reads the counts of a reply in one of the formats that genai-prices knows."""
    provider_id, flavor = _READERS[kind]
    provider = next(each for each in get_snapshot().providers if each.id == provider_id)
    version, counts = provider.extract_usage(reply, api_flavor=flavor)
    usage = Usage(
        input_tokens=counts.input_tokens,
        cached_tokens=counts.cache_read_tokens,
        output_tokens=counts.output_tokens,
        cache_write_tokens=counts.reported_value("cache_write_tokens") or None,
        hour_cache_write_tokens=counts.reported_value("cache_write_1h_tokens") or None,
    )
    if kind == "chat" and (total := reply["usage"].get("total_tokens")):
        # Some servers count thinking in the total alone.
        usage.output_tokens = max(usage.output_tokens or 0, int(total) - (usage.input_tokens or 0))
    return usage, version


def _interaction_usage(reply: dict[str, Any]) -> tuple[Usage, str | None]:
    """Reads the counts of Gemini's Interactions API, which gives thinking and the tools' prompts apart."""
    counts, model = reply.get("usage"), reply.get("model")
    if not isinstance(counts, dict) or not counts.get("total_input_tokens"):
        return Usage(), None
    usage = Usage(
        input_tokens=counts["total_input_tokens"] + counts.get("total_tool_use_tokens", 0),
        cached_tokens=counts.get("total_cached_tokens", 0),
        output_tokens=counts.get("total_output_tokens", 0) + counts.get("total_thought_tokens", 0),
    )
    return usage, model.removeprefix("models/") if isinstance(model, str) else None


def _reply_in(event: dict[str, Any]) -> dict[str, Any]:
    """Returns the part of the reply that an event wraps, or else the event itself."""
    wrapped = (event.get(name) for name in ("message", "response", "interaction"))
    return next((part for part in wrapped if isinstance(part, dict)), event)


def _merged(events: list[Any]) -> dict[str, Any]:
    """Merges a stream's events into one reply.

    A stream gives its usage in parts, and a later count replaces an earlier one.
    """
    whole: dict[str, Any] = {}
    for event in filter(lambda event: isinstance(event, dict), events):
        for name, value in _reply_in(event).items():
            if name in ("usage", "usageMetadata") and isinstance(value, dict):
                whole[name] = whole.get(name, {}) | {
                    key: count for key, count in value.items() if count is not None
                }
            elif value:
                whole[name] = value
    return whole
