"""Calls any server that speaks OpenAI's chat completions: OpenAI, Mistral, DeepSeek, Ollama, llama.cpp, vLLM."""

import json
import os
import re
from typing import Any

import openai

from paraphe.agent.models.base import AdaptedError, TransientError, WastedReplyError
from paraphe.agent.models.history import History, Turn
from paraphe.agent.models.openai_turns import UNREADABLE, Json, messages_of, read_into, usage_of
from paraphe.agent.models.prompt import Tool
from paraphe.agent.models.truncation import Truncation
from paraphe.agent.tasks.ending import ModelFaultError, OutageError
from paraphe.contracts.agent import THINKING_LEVEL, Cause, ModelOptions
from paraphe.contracts.wire import origin_of
from paraphe.service.secrets import Masker
from paraphe.service.text import well_formed

_RESERVED_FIELDS = {"model", "messages", "tools", "stream"}
_LARGER_CONTEXT = (
    "Give it a context of 32,768 tokens or more: OLLAMA_CONTEXT_LENGTH, or llama-server's --ctx-size."
)
_PADDING = "\nThat is the end of the instructions."
# Servers have no codes for these refusals, only sentences.
_ROLE_ORDER = re.compile(r"(?i)role 'user' after role 'tool'|roles must alternate")
_NO_PICTURES = re.compile(r"(?i)image|multi-?modal|\bvision")
_NO_TOOLS = re.compile(r"support.* tools|--jinja|--enable-auto-tool-choice")
_TOO_LONG = re.compile(r"(?i)context.(size|length|window)")


class OpenAiCompatible:
    def __init__(self, name: str, options: ModelOptions, instructions: str, tools: list[Tool]) -> None:
        self._name, self._instructions, self._options = name, instructions, _fields(options)
        empty = {"parameters": {"type": "object", "properties": {}}}
        self._tools: Any = [{"type": "function", "function": empty | tool} for tool in tools]
        self._truncation = Truncation()
        # Requests have this form until the server refuses it.
        self._defaults: Json = {"tool_choice": "required"}
        self._pictures, self._alternate = True, False
        self._key, url = os.environ.get("OPENAI_API_KEY") or "no-key-needed", os.environ["OPENAI_BASE_URL"]
        self._server = origin_of(url)
        self._client = openai.AsyncOpenAI(api_key=self._key, base_url=url, max_retries=0, timeout=None)

    async def reply(self, history: History) -> Turn:
        messages: Any = messages_of(self._instructions, history, self._pictures, self._alternate)
        fields = {name: value for name, value in (self._defaults | self._options).items() if value is not None}
        try:
            # The raw reply is read, because these servers bend the schema that the SDK's types assume.
            response = await self._client.chat.completions.with_raw_response.create(
                model=self._name, messages=messages, tools=self._tools, extra_body=fields
            )
            body = well_formed(json.loads(response.text))
            turn = Turn(calls=[], usage=usage_of(body), version=body.get("model"), server=self._server)
        except openai.APIStatusError as error:
            change = self._adapt(error, history)
            raise AdaptedError(change) if change else self._classify(error, history) from error
        except openai.APIConnectionError as error:
            raise TransientError("The server at OPENAI_BASE_URL could not be reached.") from error
        except (ValueError, TypeError, AttributeError) as error:
            raise TransientError(UNREADABLE) from error
        self._require_whole_prompt(messages, turn, body.get("provider"))
        read_into(turn, body)
        return turn

    async def aclose(self) -> None:
        await self._client.close()

    def _require_whole_prompt(self, messages: list[Json], turn: Turn, provider: object) -> None:
        """Raises if the server cut the prompt.

        If it only may have, lengthens the prompt so that the next call can tell.
        """
        tokens = turn.usage.input_tokens
        match self._truncation.judge(messages, tokens, source=(turn.version, provider)):
            case "doubt":
                self._instructions += _PADDING
                message = f"The model server read {tokens} tokens, which may be all that it can."
                raise WastedReplyError(turn, TransientError(message, delay=0))
            case "cut":
                message = f"The model server truncated the prompt: it read only {tokens} tokens."
                raise WastedReplyError(turn, OutageError(f"{message} {_LARGER_CONTEXT}", "configuration"))

    def _adapt(self, error: openai.APIStatusError, history: History) -> str | None:
        """Changes the form of later requests as a refusal asks, and returns a sentence that says how.

        Returns None if no change applies. Each change is made once, and an option that the user chose is never
        changed.
        """
        said = error.message
        if error.status_code not in (400, 404, 422, 500):
            return None
        if "tool_choice" in said and self._defaults["tool_choice"] and "tool_choice" not in self._options:
            self._defaults["tool_choice"] = None
            return "The model server refuses tool_choice=required, so the model may answer without a tool."
        if "reasoning_effort" in said and "reasoning_effort" not in self._defaults | self._options:
            self._defaults["reasoning_effort"] = "none"
            return "The model server takes tools only with reasoning_effort=none, so the model does not think."
        if not (self._pictures and _has_pictures(history)):
            return None
        if _ROLE_ORDER.search(said) and not self._alternate:
            self._alternate = True
            return "The model server wants a word from the assistant before each screenshot, so one is added."
        # A task that opens with a picture is meant to measure the model with pictures.
        if _NO_PICTURES.search(said) and not history.opening.image:
            self._pictures = False
            return "The model server takes no pictures, so the model gets no screenshot when it asks for one."
        return None

    def _classify(self, error: openai.APIStatusError, history: History) -> Exception:
        """Returns the error to raise for an error reply, which says its cause and whether to try again."""
        said = Masker([self._key]).mask(f"The model server answered: {error.message}")
        status = error.status_code
        if error.code == "insufficient_quota" or status == 402:
            return OutageError(said, "quota")
        if error.code == "content_filter":
            return ModelFaultError(f"The server filtered the prompt. {said}")
        if status in (400, 404, 422, 500):
            if history.opening.image and _NO_PICTURES.search(said):
                return OutageError(
                    f"{self._name} takes no pictures: use --observe tree. {said}", "configuration"
                )
            if _TOO_LONG.search(said):
                return OutageError(
                    f"The prompt is too long for {self._name}. {_LARGER_CONTEXT} {said}", "configuration"
                )
            if _NO_TOOLS.search(said):
                return OutageError(said, "configuration")
        if status in (408, 429) or status >= 500:
            after = error.response.headers.get("retry-after", "")
            cause: Cause = "quota" if status == 429 else "provider"
            return TransientError(said, float(after) if after.isdecimal() else None, cause)
        names_an_option = any(re.search(rf"\b{re.escape(name)}\b", error.message) for name in self._options)
        return OutageError(
            said, "configuration" if names_an_option or status in (401, 403, 404) else "provider"
        )


def _has_pictures(history: History) -> bool:
    return any(message.image for message in history.messages())


def _fields(options: ModelOptions) -> Json:
    if taken := _RESERVED_FIELDS & options.keys():
        raise OutageError(f"{min(taken)!r} is no model option: Paraphe sets it.", "configuration")
    return {"reasoning_effort" if name == THINKING_LEVEL else name: value for name, value in options.items()}
