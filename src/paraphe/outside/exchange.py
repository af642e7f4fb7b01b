"""Follows one request of an outside agent to its model's provider, and reads the reply on its way back."""

import asyncio
import json
import re
import time
from collections.abc import AsyncIterator
from typing import Any
from urllib.parse import urlsplit

import httpx2

from paraphe.contracts.doors import HandIn, MeteredCall
from paraphe.contracts.events import Usage
from paraphe.contracts.wire import origin_of
from paraphe.outside import provider_formats as formats
from paraphe.outside.account import Account
from paraphe.outside.provider_faults import ProviderFault, provider_fault
from paraphe.service.provider_errors import is_malformed_call

_CUT_SHORT = ProviderFault("cut its reply short")
_STREAM_FIELD = re.compile(rb"(data|event|id|retry|error)?:")


class Exchange:
    """Reports one call to an attempt's account, with its tokens if they are known, and says who is at fault if it failed."""

    def __init__(self, account: Account, method: str, url: str, body: bytes) -> None:
        self._account, self._server, self._start = account, origin_of(url), time.monotonic()
        path, request = urlsplit(url).path, formats.parsed(body)
        self._request: dict[str, Any] = request if isinstance(request, dict) else {}
        self._may_be_billed = method == "POST" and not formats.is_free(path)
        self._format = formats.format_of(path) if self._may_be_billed else None
        self._status: int | None = None
        self._events: list[Any] = []
        self._is_stream = self._hides_usage = False
        self.body = self._asking_for_usage() if self._format == "chat" and self._request.get("stream") else body
        account.unreported.add(self._report)

    def _asking_for_usage(self) -> bytes:
        """Returns the request for a chat completion's stream, changed so that the stream gives its usage."""
        given = self._request.get("stream_options")
        options = given if isinstance(given, dict) else {}
        self._hides_usage = not options.get("include_usage")
        return json.dumps(self._request | {"stream_options": options | {"include_usage": True}}).encode()

    def unreachable(self, error: httpx2.TransportError) -> str:
        """Ends an exchange that got no reply. Returns the sentence that blames the provider."""
        self._account.unreported.discard(self._report)
        return self._blame(ProviderFault(f"could not be reached ({type(error).__name__})"))

    async def read(self, reply: httpx2.Response) -> bytes | None:
        """Reports the call, and returns its whole reply, or None if the provider cut it short."""
        self._status, content = reply.status_code, None
        try:
            content = await reply.aread()
        except httpx2.HTTPError:
            await reply.aclose()
        else:
            whole = formats.parsed(content)
            self._events = whole if isinstance(whole, list) else [whole]
        self._report(is_cut_short=content is None)
        await self._account.until_reported()
        return content

    async def relay(self, reply: httpx2.Response) -> AsyncIterator[bytes]:
        """Yields a stream as it comes, and then reports the call.

        The provider is not blamed for a stream that it closes early with no error, since the model may be the cause.
        """
        self._status, self._is_stream = reply.status_code, True
        is_cut_short, stray_text = False, b""
        try:
            async for line in _lines(reply):
                stray_text += b"" if _STREAM_FIELD.match(line) else line
                event = formats.event_in(line)
                self._events += [event] if event else []
                # A client that did not ask for the usage may expect a choice in every event.
                if not (self._hides_usage and event and event.get("usage") and not event.get("choices")):
                    yield line
        except httpx2.HTTPError:
            is_cut_short = self._format is None or not self._is_whole
        finally:
            # Gemini ends a failed stream with plain JSON.
            if isinstance(last := formats.parsed(stray_text), dict):
                self._events.append(last)
            self._report(is_cut_short)
            # This is shielded, because a client hangs up as soon as it has read a stream's last event.
            await asyncio.shield(reply.aclose())
        await self._account.until_reported()

    @property
    def _is_whole(self) -> bool:
        return not self._is_stream or self._format is None or any(map(formats.ends_a_stream, self._events))

    def _report(self, is_cut_short: bool = False) -> None:
        """Reports the call from what has come of its reply so far. It does nothing the second time."""
        if self._report not in self._account.unreported:
            return
        self._account.unreported.discard(self._report)
        error = next(filter(None, map(formats.error_in, self._events)), None)
        if self._status is not None:
            fault = provider_fault(self._status, error, names_a_model=self._format is not None)
            if is_cut_short and not error and self._status < 300:
                fault = _CUT_SHORT
            if fault:
                self._blame(fault)
            elif self._may_be_billed:
                self._account.provider_error = None
        if self._may_be_billed and not self._was_refused(error):
            self._account.report(self._call())

    def _was_refused(self, error: dict[str, Any] | None) -> bool:
        """Returns whether the provider turned the request down before its model worked, which costs nothing."""
        if self._status is None or (error and is_malformed_call(self._status, error)):
            return False
        holds_only_errors = error is not None and all(map(formats.is_only_an_error, self._events))
        return self._status >= 300 or holds_only_errors

    def _call(self) -> MeteredCall:
        usage, version = formats.usage_of(self._format, self._events)
        asked_for = self._request.get("model")
        return MeteredCall(
            usage=usage if self._is_whole else Usage(),  # The counts of half a stream are too low.
            model_version=version or (asked_for if isinstance(asked_for, str) else None),
            server=self._server,
            seconds=round(time.monotonic() - self._start, 3),
            text="" if self._format == "embeddings" else self._account.new_text_in(self._request),
            with_image=formats.holds_a_file(self._request),
        )

    def _blame(self, fault: ProviderFault) -> str:
        """Notes that the provider failed, so that the agent is not blamed for it. Returns the sentence that says so."""
        message = f"The model's provider at {self._server} {fault.what}."
        self._account.provider_error = HandIn(error=message, cause=fault.cause)
        return message


async def _lines(reply: httpx2.Response) -> AsyncIterator[bytes]:
    """Yields a reply's lines with their endings, byte for byte."""
    rest = b""
    async for chunk in reply.aiter_bytes():
        *lines, rest = (rest + chunk).split(b"\n")
        for line in lines:
            yield line + b"\n"
    yield rest
