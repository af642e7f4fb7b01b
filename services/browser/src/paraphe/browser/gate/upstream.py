"""Sends what the gate let through to the application."""

import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager

import httpcore2

from paraphe.browser.gate.proxy import Request
from paraphe.service.server import GATE_VIA

NEVER_SENT = (httpcore2.ConnectError, httpcore2.ConnectTimeout)
FAILURES = (httpcore2.NetworkError, httpcore2.ProtocolError, httpcore2.TimeoutException, ssl.SSLError)
_TIMEOUTS = {"connect": 10, "write": 60, "read": 60}
_NOT_FORWARDED = {b"host", b"proxy-connection", b"proxy-authorization", b"content-length", b"transfer-encoding"}


class Upstream:
    def __init__(self, context: ssl.SSLContext) -> None:
        self._context = context
        # Shorter than servers' usual keep-alive, so that a connection is not reused as it closes.
        self._pool = httpcore2.AsyncConnectionPool(context, max_connections=None, keepalive_expiry=1.5)

    @asynccontextmanager
    async def send(
        self, request: Request, extra: dict[str, str], write: bool
    ) -> AsyncIterator[httpcore2.Response]:
        """Nothing is retried. A write gets a fresh connection: a stale one would leave its fate unknown."""
        added = {name.lower().encode(): value.encode() for name, value in extra.items()}
        headers = [(k, v) for k, v in request.headers if k not in _NOT_FORWARDED and k not in added]
        headers += [*added.items(), (b"via", GATE_VIA.encode())]
        async with AsyncExitStack() as stack:
            pool = self._pool
            if write:
                pool = await stack.enter_async_context(httpcore2.AsyncConnectionPool(self._context))
            yield await stack.enter_async_context(
                pool.stream(
                    request.method,
                    request.origin,
                    headers=headers,
                    content=request.body if request.body or request.header("content-length") else None,
                    extensions={"timeout": _TIMEOUTS, "target": request.target.encode("latin-1")},
                )
            )

    async def close(self) -> None:
        await self._pool.aclose()
