"""Accepts `X-Foo : bar` in an answer, as browsers do. HTTP asks a proxy to remove that space, but h11 refuses it."""

import re
import ssl
from collections.abc import Iterable
from typing import Any

import httpcore2

_END_OF_HEAD = re.compile(rb"\r?\n\r?\n")
_SPACE_BEFORE_COLON = re.compile(rb"(\n[^\s:]+)[ \t]+:")
_LONGEST_HEAD = 100 * 1024  # Beyond this size, the parser gives its own error.


class LenientBackend(httpcore2.AnyIOBackend):
    """Opens connections that remove the space before a header's colon in each answer."""

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[httpcore2.SOCKET_OPTION] | None = None,
    ) -> httpcore2.AsyncNetworkStream:
        return _LenientStream(await super().connect_tcp(host, port, timeout, local_address, socket_options))


class _LenientStream(httpcore2.AsyncNetworkStream):
    """Wraps a connection, and corrects the headers that are read after each request."""

    def __init__(self, stream: httpcore2.AsyncNetworkStream) -> None:
        self._stream = stream
        self._expects_head = False
        self._is_socket = False

    async def write(self, buffer: bytes, timeout: float | None = None) -> None:
        self._expects_head = not self._is_socket
        await self._stream.write(buffer, timeout)

    async def read(self, max_bytes: int, timeout: float | None = None) -> bytes:
        data = await self._stream.read(max_bytes, timeout)
        if not self._expects_head:
            return data
        self._expects_head = False
        while not (end := _END_OF_HEAD.search(data)):
            if len(data) > _LONGEST_HEAD or not (more := await self._stream.read(max_bytes, timeout)):
                return data
            data += more
        head, rest = data[: end.end()], data[end.end() :]
        self._is_socket = head.startswith(b"HTTP/1.1 101")
        return _SPACE_BEFORE_COLON.sub(rb"\1:", head) + rest

    async def start_tls(
        self, ssl_context: ssl.SSLContext, server_hostname: str | None = None, timeout: float | None = None
    ) -> httpcore2.AsyncNetworkStream:
        return _LenientStream(await self._stream.start_tls(ssl_context, server_hostname, timeout))

    async def aclose(self) -> None:
        await self._stream.aclose()

    def get_extra_info(self, info: str) -> Any:
        return self._stream.get_extra_info(info)
