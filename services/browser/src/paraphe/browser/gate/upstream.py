"""Sends what the gate let through to the application."""

import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Self
from urllib.parse import unquote, urlsplit

import h11
import httpcore2

from paraphe.browser.gate import tls
from paraphe.browser.gate.lenient_headers import LenientBackend
from paraphe.browser.gate.proxy import Headers, Request
from paraphe.contracts.browser import SessionRequest
from paraphe.contracts.wire import origin_of
from paraphe.service.server import GATE_VIA
from paraphe.service.settings import Settings

NEVER_SENT = (httpcore2.ConnectError, httpcore2.ConnectTimeout, httpcore2.ProxyError)
FAILURES = (
    httpcore2.NetworkError,
    httpcore2.ProtocolError,
    httpcore2.ProxyError,
    httpcore2.TimeoutException,
    ssl.SSLError,
)
_TIMEOUTS = {"connect": 10, "write": 60}
_NOT_FORWARDED = {
    b"host",
    b"proxy-connection",
    b"proxy-authorization",
    b"content-length",
    b"transfer-encoding",
    b"sec-websocket-extensions",  # The gate reads each message, so none may be compressed.
}


@dataclass(frozen=True)
class Egress:
    """Says how the gates of a service reach applications: with which TLS context, and through which proxy."""

    tls: ssl.SSLContext
    proxy: httpcore2.Proxy | None = None
    bypass: tuple[str, ...] = ()
    """These hosts and domains are reached directly, without the proxy."""

    @classmethod
    def of(cls, settings: Settings) -> Self:
        context = tls.toward_application(settings.ca_file)
        if settings.upstream_proxy is None:
            return cls(context)
        parts = urlsplit(settings.upstream_proxy)
        auth = None
        if parts.username:
            auth = unquote(parts.username).encode(), unquote(parts.password or "").encode()
        proxy_context = context if parts.scheme == "https" else None
        proxy = httpcore2.Proxy(str(origin_of(settings.upstream_proxy)), auth, ssl_context=proxy_context)
        names = (name.strip(" .[]").lower() for name in settings.upstream_proxy_bypass.split(","))
        return cls(context, proxy, tuple(filter(None, names)))

    def proxy_for(self, origin: str) -> httpcore2.Proxy | None:
        host = f".{urlsplit(origin).hostname}"
        return None if any(host.endswith(f".{name}") for name in self.bypass) else self.proxy


class Upstream:
    """Keeps one session's connections to the application, and adds the session's headers to each request."""

    def __init__(self, egress: Egress, session: SessionRequest) -> None:
        self._egress, self._session = egress, session
        self._pools: dict[str, httpcore2.AsyncConnectionPool] = {}

    @asynccontextmanager
    async def send(
        self, request: Request, write: bool, read_timeout: float | None
    ) -> AsyncIterator[httpcore2.Response]:
        """Sends a request once, with no retry, and gives its answer.

        A write gets a fresh connection, because a failure on a stale one would leave its outcome unknown.
        """
        async with AsyncExitStack() as stack:
            if write:
                pool = await stack.enter_async_context(self._new_pool(request.origin))
            else:
                pool = self._shared_pool(request.origin)
            timeouts = _TIMEOUTS | {"read": read_timeout}
            response = await stack.enter_async_context(
                pool.stream(
                    request.method,
                    request.origin,
                    headers=self._headers(request),
                    content=request.body if request.body or request.header("content-length") else None,
                    extensions={"timeout": timeouts, "target": self._target(request).encode("latin-1")},
                )
            )
            if response.status == 407:  # Chromium would think that the gate itself asks for a password.
                raise httpcore2.ProxyError("407 Proxy Authentication Required")
            yield response

    async def close(self) -> None:
        for pool in self._pools.values():
            await pool.aclose()

    def _shared_pool(self, origin: str) -> httpcore2.AsyncConnectionPool:
        if origin not in self._pools:
            self._pools[origin] = self._new_pool(origin)
        return self._pools[origin]

    def _new_pool(self, origin: str) -> httpcore2.AsyncConnectionPool:
        return httpcore2.AsyncConnectionPool(
            self._egress.tls,
            proxy=self._egress.proxy_for(origin),
            max_connections=None,
            # This is shorter than servers' usual keep-alive, so that a connection is not reused as it closes.
            keepalive_expiry=1.5,
            network_backend=LenientBackend(),
        )

    def _target(self, request: Request) -> str:
        """Returns what the request line names: the path, or the whole URL for a proxy with no tunnel."""
        is_forwarded = self._egress.proxy_for(request.origin) and request.origin.startswith("http:")
        return request.url if is_forwarded else request.target

    def _headers(self, request: Request) -> Headers:
        session, added = self._session, {}
        is_start = request.origin == origin_of(session.start_url)
        if session.basic_auth and is_start and not request.header("authorization"):
            added[b"authorization"] = f"Basic {session.basic_auth.token}".encode()
        if request.origin in session.allowed_origins:
            added |= {name.lower().encode(): value.encode() for name, value in session.headers.items()}
        kept = [(name, value) for name, value in request.headers if name not in _NOT_FORWARDED | added.keys()]
        # Host is set here, because the library would drop the brackets of an IPv6 address.
        host = added.pop(b"host", urlsplit(request.origin).netloc.encode())
        return [(b"host", host), *kept, *added.items(), (b"via", GATE_VIA.encode())]


def cause_of(error: Exception) -> str:
    return str(error) or type(error).__name__


def why_unanswered(error: Exception) -> str:
    """Returns the words that tell a person why a request got no answer."""
    if isinstance(error, httpcore2.ProxyError):
        return f"the upstream proxy refused the request ({cause_of(error)})"
    if error.args and isinstance(error.args[0], h11.RemoteProtocolError):
        return f"the application's answer is not valid HTTP ({cause_of(error)})"
    if isinstance(error, httpcore2.ReadTimeout):
        return "the application did not answer in time"
    return f"the application could not be reached ({cause_of(error)})"
