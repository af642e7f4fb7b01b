"""Passes outside agents' requests on to their models' providers, and counts the tokens that they use."""

import asyncio
import json
import os
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterator
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import urlsplit

import httpx2
import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response, StreamingResponse
from starlette.routing import Route

from paraphe.contracts.doors import HandIn, MeteredCall
from paraphe.contracts.wire import origin_of
from paraphe.outside.provider_formats import holds_a_file, is_prose, parsed, usage_of
from paraphe.service.errors import InputError
from paraphe.service.text import strings_in, well_formed
from paraphe.stack.services import listen

PROVIDERS = {
    "openai": ("OPENAI_BASE_URL", "https://api.openai.com/v1"),
    "anthropic": ("ANTHROPIC_BASE_URL", "https://api.anthropic.com"),
    "google": ("GOOGLE_GEMINI_BASE_URL", "https://generativelanguage.googleapis.com"),
}
_MODEL_CALLS = ("/chat/completions", "/responses", "/messages", ":generateContent", ":streamGenerateContent")
_HOP_BY_HOP_HEADERS = {
    "host",
    "connection",
    "keep-alive",
    "content-length",
    "transfer-encoding",
    "accept-encoding",
    "content-encoding",
}
_WRONG_KEY = (401, 403)


@dataclass
class Account:
    """Tracks the model calls of one attempt.

    `note` reports each call, and `environment` points the agent's SDK at the meter.
    """

    note: Callable[[MeteredCall], Awaitable[None]]
    environment: dict[str, str]
    provider_error: HandIn | None = None
    """This is set while the agent's latest call failed through the provider's fault.

    It is handed in if the agent then fails.
    """
    _noting: list[asyncio.Task[None]] = field(default_factory=list)
    _seen_texts: set[str] = field(default_factory=set)

    def track(self, noting: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Starts reporting a call in the background, so that `settle` can wait for it."""
        self._noting.append(asyncio.create_task(noting))
        return self._noting[-1]

    async def settle(self) -> None:
        """Returns once every call that has ended is reported."""
        await asyncio.gather(*self._noting)

    def new_text_in(self, request: Any) -> str:
        """Returns the texts of a request that no earlier request held. Each request repeats the ones before it."""
        texts = [text for text in strings_in(request) if text not in self._seen_texts and is_prose(text)]
        self._seen_texts.update(texts)
        return str(well_formed("\n".join(texts)))


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # Ctrl-C is the command's to handle


class Meter:
    """Runs a proxy on the loopback address, which gives each attempt its own URL for each provider."""

    def __init__(self) -> None:
        self._accounts: dict[str, Account] = {}
        self._bases = {name: os.environ.get(variable) or url for name, (variable, url) in PROVIDERS.items()}
        for name, base in self._bases.items():
            if origin_of(base) is None:
                raise InputError(f"{PROVIDERS[name][0]} must be an http(s) URL.")

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        route = Route("/{key}/{provider}/{path:path}", self._pass_on, methods=["GET", "POST", "PUT", "DELETE"])
        config = uvicorn.Config(
            Starlette(routes=[route]),
            log_config=None,
            lifespan="off",
            server_header=False,
            date_header=False,
            timeout_graceful_shutdown=1,
        )
        server, listener = _Server(config), listen("127.0.0.1", 0)
        self._url = f"http://127.0.0.1:{listener.getsockname()[1]}"
        async with httpx2.AsyncClient(timeout=None) as self._http:  # the agent's client has its own limit
            serving = asyncio.create_task(server.serve([listener]))
            try:
                yield
            finally:
                server.should_exit = True
                await serving

    @contextmanager
    def account(self, note: Callable[[MeteredCall], Awaitable[None]]) -> Iterator[Account]:
        """Opens an account for one attempt. Its URLs stop working at the end of the block."""
        key = secrets.token_urlsafe(16)
        environment = {
            PROVIDERS[name][0]: f"{self._url}/{key}/{name}{urlsplit(base).path}"
            for name, base in self._bases.items()
        }
        self._accounts[key] = Account(note, environment)
        try:
            yield self._accounts[key]
        finally:
            del self._accounts[key]

    async def _pass_on(self, request: Request) -> Response:
        account, provider = self._accounts.get(request.path_params["key"]), request.path_params["provider"]
        if account is None or provider not in self._bases:
            return PlainTextResponse("This trial has ended, or never had this address.", 404)
        base = urlsplit(self._bases[provider])
        path = request.scope["raw_path"].decode("latin-1").split("/", 3)[3]
        url = base._replace(path=f"/{path}", query=request.url.query).geturl()
        exchange = _Exchange(account, provider, url, await request.body())
        headers = [(name, value) for name, value in request.headers.items() if name not in _HOP_BY_HOP_HEADERS]
        try:
            sent = self._http.build_request(request.method, url, headers=headers, content=exchange.body)
            reply = await self._http.send(sent, stream=True)
        except httpx2.TransportError as error:
            return PlainTextResponse(
                exchange.blame_provider(f"could not be reached ({type(error).__name__})"), 502
            )
        kept = {name: value for name, value in reply.headers.items() if name not in _HOP_BY_HOP_HEADERS}
        return StreamingResponse(exchange.relay(reply), reply.status_code, kept)


class _Exchange:
    """Follows one request to a provider and its reply.

    It asks for the usage of an OpenAI stream, which gives none otherwise.
    """

    def __init__(self, account: Account, provider: str, url: str, body: bytes) -> None:
        self._account, self._provider, self._server, self._path = (
            account,
            provider,
            origin_of(url),
            urlsplit(url).path,
        )
        self._start, self._request, self.body = time.monotonic(), parsed(body), body
        self._is_model_call = isinstance(self._request, dict) and self._path.endswith(_MODEL_CALLS)
        self._hides_usage = False
        if self._is_model_call and self._path.endswith("/chat/completions") and self._request.get("stream"):
            options = self._request.get("stream_options") or {}
            self._hides_usage = not options.get("include_usage")
            self.body = json.dumps(
                self._request | {"stream_options": options | {"include_usage": True}}
            ).encode()

    def blame_provider(self, what: str, is_wrong_key: bool = False) -> str:
        """Notes that the provider failed, so that the agent is not blamed for it. Returns the sentence that says so."""
        message = f"The model's provider at {self._server} {what}."
        self._account.provider_error = HandIn(
            error=message, cause="configuration" if is_wrong_key else "provider"
        )
        return message

    async def relay(self, reply: httpx2.Response) -> AsyncIterator[bytes]:
        """Yields the provider's reply as it comes, and then reports the call."""
        events: list[Any] = []
        status, last_part = reply.status_code, b""
        self._account.provider_error = None
        if status in (*_WRONG_KEY, 429) or status >= 500:
            self.blame_provider(f"answered {status}", status in _WRONG_KEY)
        try:
            if "text/event-stream" in reply.headers.get("content-type", ""):
                async for line in self._lines(reply, events):
                    yield line
            else:
                last_part = await reply.aread()
                whole = parsed(last_part)
                events += whole if isinstance(whole, list) else [whole]
        except httpx2.HTTPError:
            self.blame_provider("cut its reply short")
        finally:
            # This is shielded, because a client hangs up as soon as it has read a stream's last event.
            await asyncio.shield(self._account.track(self._close(reply, events)))
        yield last_part

    async def _lines(self, reply: httpx2.Response, events: list[Any]) -> AsyncIterator[bytes]:
        """Yields a stream's lines, and appends each one's event to `events`."""
        rest = b""
        async for chunk in reply.aiter_bytes():
            *lines, rest = (rest + chunk).split(b"\n")
            for line in lines:
                event = parsed(line.removeprefix(b"data:")) if line.startswith(b"data:") else None
                events.append(event)
                # A client that did not ask for the usage may expect a choice in every event.
                if not (
                    self._hides_usage
                    and isinstance(event, dict)
                    and event.get("usage")
                    and not event.get("choices")
                ):
                    yield line + b"\n"
        yield rest

    async def _close(self, reply: httpx2.Response, events: list[Any]) -> None:
        await reply.aclose()
        if not (self._is_model_call and reply.is_success):
            return
        usage, version = usage_of(self._provider, self._path, events)
        call = MeteredCall(
            usage=usage,
            model_version=version,
            server=self._server,
            seconds=round(time.monotonic() - self._start, 3),
            text=self._account.new_text_in(self._request),
            with_image=holds_a_file(self._request),
        )
        await self._account.note(call)
