"""Holds what the adapters of OpenAI's two APIs share: the server, the flow of a call, and the changes to a request."""

import json
import os
from abc import ABC, abstractmethod

import openai

from paraphe.agent.models.base import AdaptedError, TransientError, UnusableReplyError, WastedReplyError
from paraphe.agent.models.history import History, Turn
from paraphe.agent.models.openai_faults import (
    FORM_REFUSED,
    LARGER_CONTEXT,
    NO_PICTURES,
    body_of,
    fault_of,
    words_of,
)
from paraphe.agent.models.openai_turns import UNREADABLE, Json
from paraphe.agent.models.truncation import Truncation
from paraphe.agent.tasks.ending import OutageError
from paraphe.contracts.agent import ModelOptions
from paraphe.contracts.events import Usage
from paraphe.contracts.wire import origin_of
from paraphe.service.provider_errors import is_malformed_call
from paraphe.service.secrets import Masker
from paraphe.service.text import well_formed

NO_PARAMETERS = {"parameters": {"type": "object", "properties": {}}}
_PADDING = "\nThat is the end of the instructions."
_LONGEST_QUOTE = 300


class OpenAiAdapter(ABC):
    """Calls the server at OPENAI_BASE_URL. A subclass gives the format of one API's requests and replies."""

    def __init__(self, name: str, options: Json, instructions: str) -> None:
        self._name, self._instructions, self._options = name, instructions, options
        self._truncation = Truncation()
        # Requests have this form until the server refuses it.
        self._defaults: Json = {"tool_choice": "required"}
        self._pictures = True
        key, url = os.environ.get("OPENAI_API_KEY") or "no-key-needed", os.environ["OPENAI_BASE_URL"]
        self._masker, self._server = Masker([key]), origin_of(url)
        self._client = openai.AsyncOpenAI(api_key=key, base_url=url, max_retries=0, timeout=None)

    @abstractmethod
    def _prompt(self, history: History) -> list[Json]:
        """Returns the conversation in the API's format."""

    @abstractmethod
    async def _send(self, prompt: list[Json], fields: Json) -> str:
        """Sends a request and returns its raw reply, since servers bend the schema that the SDK's types assume."""

    @abstractmethod
    def _usage(self, body: Json) -> Usage:
        """Returns a reply's token counts."""

    @abstractmethod
    def _read_into(self, turn: Turn, body: Json) -> None:
        """Fills `turn` with a reply's text and calls, or raises the error that says why it cannot be used."""

    @abstractmethod
    def _advice(self, error: openai.APIStatusError) -> str | None:
        """Returns the sentence that names the other API, if an error suggests that the model needs it."""

    async def reply(self, history: History) -> Turn:
        prompt = self._prompt(history)
        fields = {name: value for name, value in (self._defaults | self._options).items() if value is not None}
        try:
            body = well_formed(json.loads(await self._send(prompt, fields)))
            turn = Turn(calls=[], usage=self._usage(body), version=body.get("model"), server=self._server)
        except openai.APIStatusError as error:
            raise self._classify(error, history) from error
        except openai.APIConnectionError as error:
            raise TransientError("The server at OPENAI_BASE_URL could not be reached.") from error
        except (ValueError, TypeError, AttributeError) as error:
            raise TransientError(UNREADABLE) from error
        self._require_whole_prompt(prompt, turn, body.get("provider"))
        self._read_into(turn, body)
        return turn

    async def aclose(self) -> None:
        await self._client.close()

    def _require_whole_prompt(self, prompt: list[Json], turn: Turn, provider: object) -> None:
        """Raises if the server cut the prompt.

        If it only may have, lengthens the prompt so that the next call can tell.
        """
        tokens = turn.usage.input_tokens
        match self._truncation.judge(prompt, tokens, source=(turn.version, provider)):
            case "doubt":
                self._instructions += _PADDING
                message = f"The model server read {tokens} tokens, which may be all that it can."
                raise WastedReplyError(turn, TransientError(message, delay=0))
            case "cut":
                message = f"The model server truncated the prompt: it read only {tokens} tokens."
                raise WastedReplyError(turn, OutageError(f"{message} {LARGER_CONTEXT}", "configuration"))

    def _classify(self, error: openai.APIStatusError, history: History) -> Exception:
        """Returns the error to raise for an error reply, after changing the form of later requests if it asks to."""
        said = self._masker.mask(f"The model server answered: {words_of(error)}")
        # This comes first: the reply quotes the model, whose words must not be taken for the server's.
        if is_malformed_call(error.status_code, body_of(error)):
            message = f"The model's tool call was malformed. {said[:_LONGEST_QUOTE]}"
            return UnusableReplyError(message, Turn(calls=[], server=self._server), retry=True)
        if error.status_code in FORM_REFUSED and (change := self._adapt(words_of(error), history)):
            return AdaptedError(change)
        said = " ".join(filter(None, [self._advice(error), said]))
        return fault_of(error, said, self._name, self._options, needs_pictures=bool(history.opening.image))

    def _adapt(self, refusal: str, history: History) -> str | None:
        """Changes the form of later requests as a refusal asks, and returns a sentence that says how.

        Returns None if no change applies. Each change is made once, and an option that the user chose is never
        changed.
        """
        if "tool_choice" in refusal and self._leave_out("tool_choice"):
            return "The model server refuses tool_choice=required, so the model may answer without a tool."
        # A task that opens with a picture is meant to measure the model with pictures.
        if self._sends_pictures(history) and NO_PICTURES.search(refusal) and not history.opening.image:
            self._pictures = False
            return "The model server takes no pictures, so the model gets no screenshot when it asks for one."
        return None

    def _leave_out(self, field: str) -> bool:
        """Stops sending a field that Paraphe chose. Returns false if it is already left out, or is the user's."""
        return field not in self._options and self._defaults.pop(field, None) is not None

    def _sends_pictures(self, history: History) -> bool:
        return self._pictures and any(message.image for message in history.messages())


def refuse_reserved(options: ModelOptions, reserved: set[str]) -> None:
    """Raises if an option names a field that the adapter must set itself."""
    if taken := reserved & options.keys():
        raise OutageError(f"{min(taken)!r} is no model option: Paraphe sets it.", "configuration")
