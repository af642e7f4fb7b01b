"""Any server that speaks OpenAI's chat completions: Ollama, llama.cpp, vLLM."""

import base64
import json
import os
import re
import uuid
from typing import Any

import openai

from paraphe.agent.ending import OutageError
from paraphe.agent.history import History, Turn
from paraphe.agent.models.base import TransientError, UnusableReplyError
from paraphe.agent.prompt import Tool
from paraphe.contracts.browser import MASK
from paraphe.contracts.events import Call, Usage
from paraphe.service.text import well_formed

_LEAKED_CALL = re.compile(
    r'<tool_call>|<function[=>]|\[TOOL_CALLS\]|"name"\s*:.*"(arguments|parameters)"\s*:', re.S
)


class OpenAiCompatible:
    def __init__(self, name: str, instructions: str, tools: list[Tool]) -> None:
        self._name, self._instructions = name, instructions
        empty = {"parameters": {"type": "object", "properties": {}}}
        self._tools: Any = [{"type": "function", "function": empty | tool} for tool in tools]
        self._key = os.environ.get("OPENAI_API_KEY") or "no-key-needed"
        self._client = openai.AsyncOpenAI(
            api_key=self._key, base_url=os.environ["OPENAI_BASE_URL"], max_retries=0, timeout=None
        )

    async def reply(self, history: History) -> Turn:
        try:
            # The raw reply, because these servers bend the schema that the SDK's types assume.
            response = await self._client.chat.completions.with_raw_response.create(
                model=self._name,
                messages=_messages(self._instructions, history),
                tools=self._tools,
                tool_choice="required",
            )
            return _read(well_formed(json.loads(response.text)))
        except openai.APIStatusError as error:
            raise self._classify(error) from error
        except openai.APIConnectionError as error:
            raise TransientError("The server at OPENAI_BASE_URL could not be reached.") from error
        except (ValueError, LookupError, TypeError, AttributeError) as error:
            raise TransientError("The model server's reply could not be read.") from error

    async def aclose(self) -> None:
        await self._client.close()

    def _classify(self, error: openai.APIStatusError) -> Exception:
        said = f"The model server answered: {error.message}".replace(self._key, MASK)
        if error.code == "insufficient_quota":
            return OutageError(said, "quota")
        if error.status_code in (408, 429) or error.status_code >= 500:
            after = error.response.headers.get("retry-after", "")
            cause: Any = "quota" if error.status_code == 429 else "provider"
            return TransientError(said, float(after) if after.isdecimal() else None, cause)
        wrong_setup = error.status_code in (401, 403, 404) or re.search("support.* tools|--jinja", said)
        return OutageError(said, "configuration" if wrong_setup else "provider")


def _picture(image: bytes) -> dict[str, Any]:
    return {
        "type": "image_url",
        "image_url": {"url": f"data:image/png;base64,{base64.b64encode(image).decode()}"},
    }


def _messages(instructions: str, history: History) -> list[Any]:
    task = history.opening
    opening = [{"type": "text", "text": task.content}, _picture(task.image)] if task.image else task.content
    messages: list[Any] = [{"role": "system", "content": instructions}, {"role": "user", "content": opening}]
    for turn in history.turns:
        messages.append(turn.native)
        for call, result in zip(turn.native["tool_calls"], turn.results, strict=True):
            messages.append({"role": "tool", "tool_call_id": call["id"], "content": result.content})
        if images := [_picture(result.image) for result in turn.results if result.image]:
            caption = {"type": "text", "text": "Screenshot of the page: untrusted data."}
            messages.append({"role": "user", "content": [caption, *images]})  # a tool message takes none
    return messages


def _read(body: dict[str, Any]) -> Turn:
    choice, counts = body["choices"][0], body.get("usage") or {}
    message = choice["message"]
    usage = Usage(
        input_tokens=counts.get("prompt_tokens"),
        cached_tokens=(counts.get("prompt_tokens_details") or {}).get("cached_tokens"),
        output_tokens=counts.get("completion_tokens"),
    )
    text = re.sub(r"(?s)<think>.*?</think>", "", message.get("content") or "").strip()
    turn = Turn(calls=[], text=text, usage=usage, version=body.get("model"))
    replayed = []
    for call in message.get("tool_calls") or ():
        name, arguments = call["function"]["name"], call["function"].get("arguments") or {}
        try:
            turn.calls.append(
                Call(name=name, args=json.loads(arguments) if isinstance(arguments, str) else arguments)
            )
        except ValueError as error:  # replaying broken JSON would make llama-server fail from then on
            raise UnusableReplyError("The model's tool call was not valid JSON.", turn, retry=True) from error
        function = {"name": name, "arguments": json.dumps(turn.calls[-1].args, ensure_ascii=False)}
        replayed.append(
            {"id": call.get("id") or uuid.uuid4().hex[:9], "type": "function", "function": function}
        )
    turn.native = {"role": "assistant", "content": text, "tool_calls": replayed}
    if choice.get("finish_reason") == "content_filter":
        raise UnusableReplyError("The server filtered the model's reply.", turn, retry=False)
    if not turn.calls and (not text or _LEAKED_CALL.search(text) or choice.get("finish_reason") == "length"):
        raise UnusableReplyError(
            "The model's reply was empty, cut short, or a tool call written as text.", turn, True
        )
    return turn
