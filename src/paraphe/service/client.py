"""Lets a service, or a command, call another service over HTTP."""

import asyncio
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from http import HTTPStatus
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
from paraphe.service.replicas import Replicas

_ERRORS = {404: NotFoundError, 409: ConflictError, 413: InputError, 429: BusyError}
_SECONDS_TO_FINISH = 5
Result = TypeVar("Result")


class Client:
    """Calls one service. A failed call raises one of Paraphe's own errors, with the service's explanation."""

    def __init__(
        self, name: str, url: str, token: str, timeout: float = 120, any_replica: bool = False
    ) -> None:
        self.name, self.url = name, url.rstrip("/")
        self.any_replica = any_replica
        """If this is true, any replica may be called: it answers, or names the one that can.

        They also take over from each other, so a call need not wait for one that is frozen.
        """
        self._replicas = Replicas(name, self.url)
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
        """Returns the URL of each of the service's replicas in turn, leaving out those that are gone or stopping."""
        return await self._replicas.next_ready()

    async def call(
        self, method: str, path: str, body: BaseModel | None = None, **query: Any
    ) -> httpx2.Response:
        """Sends a request and returns the reply if it is a success. `path` may be a whole URL, to reach one replica."""
        url = path
        if path.startswith("/"):
            url = (await self.next_replica() if self.any_replica else self.url) + path
        payload = None if body is None else body.model_dump(mode="json", exclude_none=True)
        response = await self._send(method, url, json=payload, params=query or None)
        if self.any_replica and response.status_code == HTTPStatus.TEMPORARY_REDIRECT:
            response = await self._send(method, response.headers["Location"], json=payload)
        if response.is_success:
            return response
        if response.status_code == 422:
            raise InputError(_detail(response))
        if kind := _ERRORS.get(response.status_code):
            raise kind(_detail(response))
        raise ServiceError(f"The {self.name} answered {response.status_code}: {_detail(response)}")

    async def _send(self, method: str, url: str, **options: Any) -> httpx2.Response:
        try:
            if url.startswith((f"{self.url}/", "https:")):
                return await self._http.request(method, url, **options)
            async with self._while_reachable(httpx2.URL(url)):
                return await self._http.request(method, url, **options)
        except (httpx2.TransportError, TimeoutError) as error:
            reason = str(error) or type(error).__name__
            raise ServiceError(f"The {self.name} at {self.url} did not answer: {reason}") from error

    @asynccontextmanager
    async def _while_reachable(self, replica: httpx2.URL) -> AsyncIterator[None]:
        """Ends the block with a TimeoutError if the replica goes out of reach."""

        async def watch(limit: asyncio.Timeout) -> None:
            await self._replicas.until_gone(replica, even_if_only_frozen=self.any_replica)
            limit.reschedule(0)

        async with asyncio.timeout(None) as limit:
            watching = asyncio.create_task(watch(limit))
            try:
                yield
            finally:
                watching.cancel()


async def uninterrupted(call: Awaitable[Result], patience: float | None = _SECONDS_TO_FINISH) -> Result:
    """Awaits a call, and gives it `patience` seconds to finish if the caller is cancelled. None sets no limit.

    Use it for a cleanup, and for a call that creates something, which would otherwise be created after the cleanup
    and never closed.
    """
    task = asyncio.ensure_future(call)
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        with suppress(ParapheError, TimeoutError):
            await asyncio.wait_for(task, patience)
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
