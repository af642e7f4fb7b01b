"""Tells whose fault an error reply of an OpenAI-compatible server is, and whether to try again."""

import re
from collections.abc import Iterable

import openai

from paraphe.agent.models.base import TransientError
from paraphe.agent.tasks.ending import ModelFaultError, OutageError
from paraphe.contracts.agent import Cause
from paraphe.service.provider_errors import ErrorBody, is_transient, refusal_in

FORM_REFUSED = (400, 404, 422, 500)
"""A server answers with one of these statuses when it does not take the form of a request."""
LARGER_CONTEXT = (
    "Give it a context of 32,768 tokens or more: OLLAMA_CONTEXT_LENGTH, or llama-server's --ctx-size."
)
# Servers have no codes for these refusals, only sentences.
NO_PICTURES = re.compile(r"(?i)image|multi-?modal|\bvision|should be 'Input text'")
_NO_TOOLS = re.compile(r"support.* tools|--jinja|--enable-auto-tool-choice")
_TOO_LONG = re.compile(r"(?i)context.(size|length|window)")


def body_of(error: openai.APIStatusError) -> ErrorBody:
    """Returns the `error` object of a reply. Some servers wrap it in a list, and some give a bare text instead."""
    match error.body:
        case dict(body) | [{"error": dict(body)}, *_]:
            return body
        case str(text) if not text.startswith("<"):  # A gateway's HTML page says nothing of the request.
            return {"message": text}
        case _:
            return {}


def words_of(error: openai.APIStatusError) -> str:
    """Returns a reply's status and message. The SDK's own text has the message only if it is in OpenAI's form."""
    message = body_of(error).get("message")
    return f"Error code: {error.status_code}" + (
        f" - {message}" if message and isinstance(message, str) else ""
    )


def fault_of(
    error: openai.APIStatusError, said: str, model: str, options: Iterable[str], needs_pictures: bool
) -> Exception:
    """Returns the error to raise for an error reply. `said` quotes the reply, with the key masked."""
    status = error.status_code
    refusal = refusal_in(status, body_of(error))
    if refusal == "credit":
        return OutageError(said, "quota")
    if refusal == "filter":
        return ModelFaultError(f"The server's filter stopped the request. {said}")
    if status in FORM_REFUSED:
        if needs_pictures and NO_PICTURES.search(said):
            return OutageError(f"{model} takes no pictures: use --observe tree. {said}", "configuration")
        if _TOO_LONG.search(said):
            return OutageError(f"The prompt is too long for {model}. {LARGER_CONTEXT} {said}", "configuration")
        if _NO_TOOLS.search(said):
            return OutageError(said, "configuration")
    if is_transient(status) and refusal is None:
        after = error.response.headers.get("retry-after", "")
        cause: Cause = "quota" if status == 429 else "provider"
        return TransientError(said, float(after) if after.isdecimal() else None, cause)
    names_an_option = any(re.search(rf"\b{re.escape(name)}\b", words_of(error)) for name in options)
    return OutageError(said, "configuration" if refusal or names_an_option or status == 404 else "provider")
