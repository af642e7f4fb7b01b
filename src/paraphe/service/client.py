"""Lets a service, or a command, call another service over HTTP."""

import asyncio
import socket
from collections.abc import Awaitable
from contextlib import suppress
from typing import Any, Self, TypeVar

import httpx2
from pydantic import BaseModel

from paraphe.service.errors import (
    BusyError,
    ConflictError,
    InputError,
    NotFoundError,
    ParapheError,
    ServiceError,
)

_ERRORS = {404: NotFoundError, 409: ConflictError, 413: InputError, 429: BusyError}
_SECONDS_TO_FINISH = 5
Result = TypeVar("Result")


class Client:
    """Calls one service. A failed call raises one of Paraphe's own errors, with the service's explanation."""

    def __init__(self, name: str, url: str, token: str, timeout: float = 120) -> None:
        self.name, self.url = name, url.rstrip("/")
        self._turn = 0
        self._http = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {token}"},
            timeout=timeout,
            limits=httpx2.Limits(max_connections=None, keepalive_expiry=20),
            # The machine's proxy settings are for the outside world, not for the stack's other services.
            trust_env=url.startswith("https:"),
        )

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._http.aclose()

    async def next_replica(self) -> str:
        """Returns the URL of each of the service's replicas in turn.

        Replicas share one host name. Without this, kept-alive connections would all stay with one of them.
        """
        url = httpx2.URL(self.url)
        try:
            found = await asyncio.get_running_loop().getaddrinfo(url.host, None, family=socket.AF_INET)
        except OSError:
            return self.url  # the call will say what is wrong
        hosts = sorted({address[0] for *_, address in found})
        if len(hosts) < 2 or url.scheme == "https":  # a certificate is for the name
            return self.url
        self._turn += 1
        return str(url.copy_with(host=hosts[self._turn % len(hosts)]))

    async def call(
        self, method: str, path: str, body: BaseModel | None = None, **query: Any
    ) -> httpx2.Response:
        """Sends a request and returns the reply if it is a success. `path` may be a whole URL, to reach one replica."""
        url = self.url + path if path.startswith("/") else path
        payload = None if body is None else body.model_dump(mode="json", exclude_none=True)
        try:
            response = await self._http.request(method, url, json=payload, params=query or None)
        except httpx2.TransportError as error:
            reason = str(error) or type(error).__name__
            raise ServiceError(f"The {self.name} at {self.url} did not answer: {reason}") from error
        if response.is_success:
            return response
        if response.status_code == 422:
            raise InputError(_detail(response))
        if kind := _ERRORS.get(response.status_code):
            raise kind(_detail(response))
        raise ServiceError(f"The {self.name} answered {response.status_code}: {_detail(response)}")


async def uninterrupted(call: Awaitable[Result]) -> Result:
    """Awaits a call, and gives it a few seconds to finish if the caller is cancelled.

    Use it for a call that creates something, which would otherwise be created after the cleanup and never closed.
    """
    task = asyncio.ensure_future(call)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        with suppress(ParapheError, TimeoutError):
            await asyncio.wait_for(task, _SECONDS_TO_FINISH)
        raise


def _detail(response: httpx2.Response) -> str:
    """Returns the explanation that an error reply holds."""
    try:
        detail = response.json()["detail"]
    except (ValueError, KeyError, TypeError):
        return response.text[:200]
    if not isinstance(detail, list):
        return str(detail)
    return "\n".join(f"{'.'.join(map(str, e['loc'][1:]))}: {e['msg']}".removeprefix(": ") for e in detail)
