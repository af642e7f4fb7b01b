"""Gemini, through google-genai's `generate_content`."""

import json
from typing import Any

import httpx2
from google import genai
from google.genai import errors, types
from pydantic import ValidationError

from paraphe.agent.ending import OutageError
from paraphe.agent.history import History, Message, Turn
from paraphe.agent.models.base import TransientError, UnusableReplyError
from paraphe.agent.prompt import Tool
from paraphe.contracts.browser import MASK
from paraphe.contracts.events import Call, Usage

_SHORTEST_DEADLINE = 10  # the service refuses less; a shorter timeout is kept on our side
_BLOCKED = {"SAFETY", "RECITATION", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII"}
_WORTH_ANOTHER_TRY = {
    "STOP",
    "MAX_TOKENS",
    "MALFORMED_FUNCTION_CALL",
    "UNEXPECTED_TOOL_CALL",
    "MALFORMED_RESPONSE",
}


class Gemini:
    def __init__(self, name: str, instructions: str, tools: list[Tool], key: str, timeout: float) -> None:
        self._name, self._key = name, key
        options = types.HttpOptions(timeout=int(max(timeout, _SHORTEST_DEADLINE) * 1000))
        self._client = genai.Client(api_key=key, http_options=options)
        functions = [
            types.FunctionDeclaration(
                name=tool["name"],
                description=tool["description"],
                parameters_json_schema=tool.get("parameters"),
            )
            for tool in tools
        ]
        self._config = types.GenerateContentConfig(
            system_instruction=instructions,
            tools=[types.Tool(function_declarations=functions)],
            tool_config=types.ToolConfig(
                function_calling_config=types.FunctionCallingConfig(mode=types.FunctionCallingConfigMode.ANY)
            ),
            automatic_function_calling=types.AutomaticFunctionCallingConfig(disable=True),
            automatic_continuation=False,
        )

    async def reply(self, history: History) -> Turn:
        try:
            response = await self._client.aio.models.generate_content(
                model=self._name, contents=_contents(history), config=self._config
            )
        except errors.APIError as error:
            raise self._classify(error) from error
        except (httpx2.TransportError, OSError) as error:
            raise TransientError(f"Gemini could not be reached ({type(error).__name__}).") from error
        except (json.JSONDecodeError, ValidationError, errors.UnknownApiResponseError) as error:
            raise TransientError("Gemini's reply could not be read.") from error
        return _read(response)

    async def probe(self) -> str | None:
        """Why the key or the model cannot be used, if so. It spends no quota."""
        try:
            await self._client.aio.models.get(model=self._name)
        except errors.APIError as error:
            return str(self._classify(error))
        except (httpx2.TransportError, OSError, ValueError) as error:
            return f"Gemini could not be reached ({type(error).__name__})."
        finally:
            await self.aclose()
        return None

    async def aclose(self) -> None:
        await self._client.aio.aclose()
        self._client.close()

    def _classify(self, error: errors.APIError) -> Exception:
        said = f"Gemini answered {error.code} {error.status}: {error.message}".replace(self._key, MASK)
        body = error.details.get("error") if isinstance(error.details, dict) else None
        details: list[dict[str, Any]] = body.get("details") or [] if isinstance(body, dict) else []
        if error.code == 429:
            quotas = [v.get("quotaId", "") for detail in details for v in detail.get("violations", ())]
            # A daily quota comes with a short retry delay too, which is misleading.
            if daily := [quota for quota in quotas if "PerDay" in quota]:
                return OutageError(f"The daily quota of {self._name} is spent ({daily[0]}). {said}", "quota")
        if error.code in (408, 429) or error.code >= 500:
            delays = (float(d["retryDelay"].removesuffix("s")) for d in details if "retryDelay" in d)
            return TransientError(said, next(delays, None), "quota" if error.code == 429 else "provider")
        if error.code == 402:
            return OutageError(said, "quota")
        if error.code in (401, 403) or "API_KEY_INVALID" in str(details) or "API key" in said:
            return OutageError(f"GEMINI_API_KEY was refused. {said}", "configuration")
        if error.code == 404:
            return OutageError(f"The model name {self._name} is unknown. {said}", "configuration")
        return OutageError(said, "configuration" if error.status == "FAILED_PRECONDITION" else "provider")


def _contents(history: History) -> list[types.ContentUnionDict]:
    opening = [types.Part(text=history.opening.content)]
    if history.opening.image:
        opening.append(types.Part.from_bytes(data=history.opening.image, mime_type="image/png"))
    contents: list[types.ContentUnionDict] = [types.Content(role="user", parts=opening)]
    for turn in history.turns:
        calls = [part.function_call for part in turn.native.parts if part.function_call]
        answers = [_answer(call, result) for call, result in zip(calls, turn.results, strict=True)]
        # The model's content goes back as it came, signatures included; its calls are answered together.
        contents += [turn.native, types.Content(role="user", parts=answers)]
    return contents


def _answer(call: types.FunctionCall, result: Message) -> types.Part:
    images = (
        [types.FunctionResponsePart.from_bytes(data=result.image, mime_type="image/png")]
        if result.image
        else None
    )
    response = types.FunctionResponse(
        id=call.id, name=call.name, response={"output": result.content}, parts=images
    )
    return types.Part(function_response=response)


def _read(response: types.GenerateContentResponse) -> Turn:
    candidate = response.candidates[0] if response.candidates else types.Candidate()
    parts = (candidate.content.parts if candidate.content else None) or []
    turn = Turn(
        calls=[Call(name=c.name or "", args=c.args or {}) for part in parts if (c := part.function_call)],
        text="".join(part.text for part in parts if part.text and not part.thought).strip(),
        usage=_usage(response.usage_metadata),
        version=response.model_version,
        native=candidate.content,
    )
    if response.prompt_feedback and (block := response.prompt_feedback.block_reason):
        raise UnusableReplyError(f"Gemini blocked the prompt ({block.value}).", turn, retry=False)
    if not response.candidates:
        raise TransientError("Gemini's reply had no candidate.")
    reason = candidate.finish_reason.value if candidate.finish_reason else "STOP"
    if reason == "STOP" and (turn.calls or turn.text):
        return turn
    if reason in _BLOCKED:
        raise UnusableReplyError(f"Gemini blocked its reply ({reason}).", turn, retry=False)
    if reason in _WORTH_ANOTHER_TRY:
        raise UnusableReplyError(f"The model's reply was empty or malformed ({reason}).", turn, retry=True)
    raise OutageError(f"Gemini stopped with {reason}.", "provider")


def _usage(usage: types.GenerateContentResponseUsageMetadata | None) -> Usage:
    if usage is None or usage.prompt_token_count is None:
        return Usage()
    return Usage(
        input_tokens=usage.prompt_token_count + (usage.tool_use_prompt_token_count or 0),
        cached_tokens=usage.cached_content_token_count or 0,
        output_tokens=(usage.candidates_token_count or 0)
        + (usage.thoughts_token_count or 0),  # thinking is billed
    )
