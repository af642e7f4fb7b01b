"""Calls any server that speaks OpenAI's chat completions: OpenAI, Mistral, DeepSeek, Ollama, llama.cpp, vLLM."""

import re
from typing import Any

import openai

from paraphe.agent.models.history import History, Turn
from paraphe.agent.models.openai_adapter import NO_PARAMETERS, OpenAiAdapter, refuse_reserved
from paraphe.agent.models.openai_faults import words_of
from paraphe.agent.models.openai_turns import Json, messages_of, read_into, usage_of
from paraphe.agent.models.prompt import Tool
from paraphe.contracts.agent import OPENAI_RESPONSES, THINKING_LEVEL, ModelOptions
from paraphe.contracts.events import Usage

_RESERVED_FIELDS = {"model", "messages", "tools", "stream"}
_ROLE_ORDER = re.compile(r"(?i)role 'user' after role 'tool'|roles must alternate")


class OpenAiCompatible(OpenAiAdapter):
    """Speaks chat completions, in the dialect that the server's refusals ask for."""

    def __init__(self, name: str, options: ModelOptions, instructions: str, tools: list[Tool]) -> None:
        super().__init__(name, _fields(options), instructions)
        self._tools: Any = [{"type": "function", "function": NO_PARAMETERS | tool} for tool in tools]
        self._alternate = False

    def _prompt(self, history: History) -> list[Json]:
        return messages_of(self._instructions, history, self._pictures, self._alternate)

    async def _send(self, prompt: Any, fields: Json) -> str:
        response = await self._client.chat.completions.with_raw_response.create(
            model=self._name, messages=prompt, tools=self._tools, extra_body=fields
        )
        return response.text

    def _usage(self, body: Json) -> Usage:
        return usage_of(body)

    def _read_into(self, turn: Turn, body: Json) -> None:
        read_into(turn, body)

    def _advice(self, error: openai.APIStatusError) -> str | None:
        return f"Name the model {OPENAI_RESPONSES}{self._name}." if "v1/responses" in words_of(error) else None

    def _adapt(self, refusal: str, history: History) -> str | None:
        if "reasoning_effort" in refusal and "reasoning_effort" not in self._defaults | self._options:
            self._defaults["reasoning_effort"] = "none"
            return (
                "The model server takes tools only with reasoning_effort=none, so the model does not think. "
                f"To let it think, name it {OPENAI_RESPONSES}{self._name}."
            )
        if self._sends_pictures(history) and _ROLE_ORDER.search(refusal) and not self._alternate:
            self._alternate = True
            return "The model server wants a word from the assistant before each screenshot, so one is added."
        return super()._adapt(refusal, history)


def _fields(options: ModelOptions) -> Json:
    refuse_reserved(options, _RESERVED_FIELDS)
    return {"reasoning_effort" if name == THINKING_LEVEL else name: value for name, value in options.items()}
