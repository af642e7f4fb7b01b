"""Reads a model's request and its reply, in the formats of OpenAI, Anthropic and Google."""

import json
import re
from contextlib import suppress
from typing import Any

from genai_prices.data_snapshot import get_snapshot

from paraphe.contracts.events import Usage

_ENCODED_FILE = re.compile(r"data:[\w/+.-]+;base64,|[A-Za-z0-9+/_=-]{1000,}$")
_FILE_KEYS = {"image_url", "inline_data", "inlineData", "file_data", "fileData", "media_type", "file_id"}


def parsed(data: bytes) -> Any:
    """Returns the value of a JSON text, or None if the text is not JSON."""
    with suppress(ValueError, RecursionError):
        return json.loads(data)
    return None


def holds_a_file(request: Any) -> bool:
    if isinstance(request, dict):
        return bool(_FILE_KEYS & request.keys()) or any(map(holds_a_file, request.values()))
    return isinstance(request, list) and any(map(holds_a_file, request))


def is_prose(text: str) -> bool:
    """Returns whether a request's string is text for the model to read, and not an encoded file."""
    return not _ENCODED_FILE.match(text)


def usage_of(provider: str, path: str, events: list[Any]) -> tuple[Usage, str | None]:
    """Returns a reply's token counts and the model that answered.

    `events` are those of a stream, or else the one reply.
    """
    is_chat = path.endswith("/chat/completions")
    flavor = "chat" if is_chat else "responses" if provider == "openai" else "default"
    prices = next(each for each in get_snapshot().providers if each.id == ("openai" if is_chat else provider))
    try:
        version, counts = prices.extract_usage(_merged(events), api_flavor=flavor)
    except ValueError:  # the reply tells no usage
        return Usage(), None
    usage = Usage(
        input_tokens=counts.input_tokens,
        cached_tokens=counts.cache_read_tokens,
        output_tokens=counts.output_tokens,
    )
    return usage, version


def _merged(events: list[Any]) -> dict[str, Any]:
    """Merges a stream's events into one reply.

    A stream gives its usage in parts, and a later count replaces an earlier one.
    """
    whole: dict[str, Any] = {}
    for event in filter(lambda event: isinstance(event, dict), events):
        inner = event.get("message") or event.get("response")
        for name, value in (inner if isinstance(inner, dict) else event).items():
            if name in ("usage", "usageMetadata") and isinstance(value, dict):
                whole[name] = whole.get(name, {}) | {
                    key: count for key, count in value.items() if count is not None
                }
            elif value:
                whole[name] = value
    return whole
