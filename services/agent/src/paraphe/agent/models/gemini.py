"""Calls Gemini through google-genai's `generate_content`, on the Gemini API or on Vertex AI."""

import json
import os
import re
from typing import Any

import httpx2
from google import genai
from google.auth import exceptions as auth
from google.genai import errors, types
from pydantic import ValidationError

from paraphe.agent.models.base import TransientError
from paraphe.agent.models.gemini_successor import successor_of
from paraphe.agent.models.gemini_turns import ACCOUNT_LIMITED, contents_of, is_account_limited, read, status_of
from paraphe.agent.models.history import History, Turn
from paraphe.agent.models.prompt import Tool
from paraphe.agent.tasks.ending import OutageError
from paraphe.contracts.agent import THINKING_LEVEL, ModelOptions
from paraphe.contracts.events import ModelStatus
from paraphe.contracts.wire import suggest
from paraphe.service.provider_errors import is_transient
from paraphe.service.secrets import Masker

_SHORTEST_DEADLINE = 10  # the service refuses less; a shorter timeout is kept on our side
_PROBE_TOKENS = 16
# Without these, the SDK makes further calls of its own.
_SINGLE_CALL = {"automatic_function_calling": {"disable": True}, "automatic_continuation": False}
_ONLY_IN_BETA = re.compile(r"-(latest|preview|exp)\b")
# Only these options may be set: `http_options` could send the key elsewhere, and the tools are the loop's.
_OPTIONS = sorted(
    (types.GenerationConfig.model_fields.keys() & types.GenerateContentConfig.model_fields.keys())
    | {THINKING_LEVEL, "safety_settings", "service_tier", "labels", "tool_config"}
)


class Gemini:
    """Calls one Gemini model, and says whose fault each failed call is."""

    def __init__(
        self, name: str, options: ModelOptions, instructions: str, tools: list[Tool], key: str, timeout: float
    ) -> None:
        self._name, self._key = name.removeprefix("vertex:"), key
        self._config = _config(options, instructions, tools)
        http = types.HttpOptions(timeout=int(max(timeout, _SHORTEST_DEADLINE) * 1000))
        # `vertexai` is always given, so that a variable meant for another program cannot redirect the key.
        on_vertex, project = name != self._name, os.environ.get("GOOGLE_CLOUD_PROJECT")
        if on_vertex and project:
            location = os.environ.get("GOOGLE_CLOUD_LOCATION") or "global"
            self._client = genai.Client(vertexai=True, project=project, location=location, http_options=http)
            self._refused = f"Vertex AI refused the credentials for {project}."
            return
        if not on_vertex and _ONLY_IN_BETA.search(name):
            http.api_version = None if os.environ.get("GOOGLE_GENAI_API_VERSION") else "v1beta"
        self._client = genai.Client(vertexai=on_vertex, api_key=key, http_options=http)
        self._refused = "GEMINI_API_KEY was refused."
        if on_vertex:
            self._refused += " Vertex AI takes a key of its own, or GOOGLE_CLOUD_PROJECT."

    async def reply(self, history: History) -> Turn:
        return read(await self._generate(contents_of(history), self._config))

    async def probe(self) -> tuple[str | None, ModelStatus | None]:
        """Makes one call of a few tokens, closes the client, and returns the version that answered and its status.

        Only a call can tell: Google still describes a model that it refuses to run, or routes to another. Raises
        OutageError or TransientError if the key or the model cannot be used.
        """
        config = types.GenerateContentConfig.model_validate(_SINGLE_CALL | {"max_output_tokens": _PROBE_TOKENS})
        try:
            response = await self._generate(contents_of(History("Say OK.")), config)
        finally:
            await self.aclose()
        if is_account_limited(response):
            raise OutageError(ACCOUNT_LIMITED, "configuration")
        return response.model_version, status_of(response)

    async def _generate(
        self, contents: list[types.ContentUnionDict], config: types.GenerateContentConfig
    ) -> types.GenerateContentResponse:
        try:
            return await self._client.aio.models.generate_content(
                model=self._name, contents=contents, config=config
            )
        except errors.APIError as error:
            raise await self._classify(error) from error
        except (httpx2.TransportError, auth.TransportError, OSError) as error:
            raise TransientError(f"Gemini could not be reached ({type(error).__name__}).") from error
        except auth.GoogleAuthError as error:
            if error.retryable:
                raise TransientError("Google gave no access token.") from error
            raise OutageError(f"Google's credentials cannot be used: {error}", "configuration") from error
        except (json.JSONDecodeError, ValidationError, errors.UnknownApiResponseError) as error:
            raise TransientError("Gemini's reply could not be read.") from error
        except ValueError as error:  # the SDK knows that this backend lacks an option
            raise OutageError(f"The request cannot be sent: {error}", "configuration") from error

    async def aclose(self) -> None:
        await self._client.aio.aclose()
        self._client.close()

    async def _classify(self, error: errors.APIError) -> Exception:
        """Returns the error to raise for an error reply, which says its cause and whether to try again."""
        said = f"Gemini answered {error.code} {error.status}: {error.message}"
        said = Masker([self._key or ""]).mask(said)
        details = _details(error)
        if error.code == 429:
            quotas = [v.get("quotaId", "") for detail in details for v in detail.get("violations", ())]
            # A daily quota comes with a short retry delay too, which is misleading.
            if daily := [quota for quota in quotas if "PerDay" in quota]:
                return OutageError(f"The daily quota of {self._name} is spent ({daily[0]}). {said}", "quota")
        if is_transient(error.code):
            delays = (float(d["retryDelay"].removesuffix("s")) for d in details if "retryDelay" in d)
            return TransientError(said, next(delays, None), "quota" if error.code == 429 else "provider")
        if error.code == 402:
            return OutageError(said, "quota")
        if error.code in (401, 403) or "API_KEY_INVALID" in str(details) or "API key" in said:
            return OutageError(f"{self._refused} {said}", "configuration")
        if error.code == 404:
            unknown = f"The model {self._name} is unknown, or withdrawn."
            if not self._client.vertexai:
                unknown += f" Try --model {await successor_of(self._name, self._client)}."
            return OutageError(f"{unknown} {said}", "configuration")
        is_about_an_option = re.search(r"(?i)thinking.?(level|budget)|generation.?config", said)
        if is_about_an_option or error.status == "FAILED_PRECONDITION":
            return OutageError(said, "configuration")
        return OutageError(said, "provider")


def _details(error: errors.APIError) -> list[dict[str, Any]]:
    body = error.details.get("error") if isinstance(error.details, dict) else None
    if not isinstance(body, dict):
        return []
    return body.get("details") or []


def _config(options: ModelOptions, instructions: str, tools: list[Tool]) -> types.GenerateContentConfig:
    for name in options:
        if name not in _OPTIONS:
            raise OutageError(
                f"Gemini has no model option {name!r}. {suggest(name, _OPTIONS)}", "configuration"
            )
    functions = [
        types.FunctionDeclaration(
            name=tool["name"], description=tool["description"], parameters_json_schema=tool.get("parameters")
        )
        for tool in tools
    ]
    fields: dict[str, Any] = {
        "system_instruction": instructions,
        "tools": [types.Tool(function_declarations=functions)],
        "tool_config": {"function_calling_config": {"mode": "ANY"}},
        **_SINGLE_CALL,
    } | options
    level = fields.pop(THINKING_LEVEL, None)
    try:
        config = types.GenerateContentConfig.model_validate(fields)
    except ValidationError as error:
        fault = error.errors()[0]
        place = ".".join(map(str, fault["loc"]))
        raise OutageError(f"The model option {place} is wrong: {fault['msg']}.", "configuration") from None
    if level is not None:
        config.thinking_config = config.thinking_config or types.ThinkingConfig()
        config.thinking_config.thinking_level = types.ThinkingLevel(str(level).upper())
    return config
