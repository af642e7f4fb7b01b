"""Speaks the HTTP proxy protocol to Chromium. It reads whole requests and hands them over, and connects nowhere."""

import asyncio
import logging
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import h11
import httpcore2

from paraphe.browser.gate import tls
from paraphe.contracts.wire import origin_of

Headers = list[tuple[bytes, bytes]]
MAX_BODY = 64 * 2**20
_CHUNK = 2**16
_TLS_HANDSHAKE = b"\x16"
log = logging.getLogger(__name__)


class TooLargeError(Exception):
    """Is raised when the gate stops relaying a page or a file because of its size."""


@dataclass(frozen=True)
class Request:
    """Holds one whole HTTP request, or one WebSocket message."""

    method: str
    origin: str
    target: str
    """This is the path with its query."""
    headers: Headers
    body: bytes

    @property
    def url(self) -> str:
        return self.origin + self.target

    @property
    def query(self) -> str:
        return self.target.partition("?")[2]

    def header(self, name: str) -> str:
        return next((value.decode("latin-1") for key, value in self.headers if key == name.encode()), "")

    @property
    def is_document(self) -> bool:
        """Returns whether the request loads a page or a frame. Chromium sends this header only for those."""
        return bool(self.header("upgrade-insecure-requests"))

    @property
    def is_prefetch(self) -> bool:
        """Returns whether Chromium fetches something ahead of need. No script can set this header."""
        return "prefetch" in self.header("sec-purpose")


class Connection:
    """Reads the requests of one connection from Chromium, and writes their answers."""

    def __init__(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter, origin: str | None) -> None:
        self._reader, self._writer, self._origin = reader, writer, origin
        self._http = h11.Connection(h11.SERVER, max_incomplete_event_size=4 * 2**20)

    async def requests(self) -> AsyncIterator[Request]:
        tunnel = self._origin
        while isinstance(head := await self._next(), h11.Request):
            body = bytearray()
            while isinstance(chunk := await self._next(), h11.Data):
                body += chunk.data
                if len(body) > MAX_BODY:
                    await self.answer(413, f"Paraphe's gate takes bodies of {MAX_BODY // 2**20} MiB at most.")
                    return
            target = head.target.decode("latin-1")
            if head.method == b"CONNECT":
                tunnel = await self._open_tunnel(target)
                continue
            origin = tunnel or origin_of(target)
            if origin is None:
                await self.answer(400, "Not an http(s) URL.")
                return
            path = target if tunnel else "/" + "".join(target.split("/", 3)[3:])
            yield Request(head.method.decode(), origin, path, list(head.headers), bytes(body))
            if self._http.states != {h11.CLIENT: h11.DONE, h11.SERVER: h11.DONE}:
                return
            self._http.start_next_cycle()

    async def answer(self, status: int, text: str = "") -> None:
        """Answers with the gate's own plain text."""
        body = text.encode()
        headers = [("content-type", "text/plain; charset=utf-8"), ("cache-control", "no-cache")]
        await self._send(
            h11.Response(status_code=status, headers=[*headers, ("content-length", str(len(body)))])
        )
        if self._http.our_state is h11.SEND_BODY:
            with suppress(h11.LocalProtocolError):  # An answer to HEAD has no body.
                await self._send(h11.Data(body))
                await self._send(h11.EndOfMessage())

    async def relay(self, method: str, response: httpcore2.Response, copy: bytearray | None = None) -> None:
        """Streams the application's answer to Chromium. The body is also appended to `copy`, if one is given."""
        # Chromium never finishes a `no-store` answer that the script leaves unread. Scripts often leave the
        # answer to a write unread, so only the answer to a GET keeps its Cache-Control.
        dropped = [b"connection", b"keep-alive"]
        if method != "GET":
            dropped.append(b"cache-control")
        headers = [(k, v) for k, v in response.headers if k.lower() not in dropped]
        await self._send(h11.Response(status_code=response.status, headers=headers))
        size = 0
        async for chunk in response.aiter_stream():
            if (size := size + len(chunk)) > MAX_BODY:
                raise TooLargeError(f"the answer is over {MAX_BODY // 2**20} MiB")
            if copy is not None:
                copy += chunk
            await self._send(h11.Data(chunk))
        await self._send(h11.EndOfMessage())

    async def switch_protocols(self, headers: Headers) -> tuple[asyncio.StreamReader, asyncio.StreamWriter]:
        """Accepts a WebSocket, and returns the streams on which Chromium's side of it goes on."""
        await self._send(h11.InformationalResponse(status_code=101, headers=headers))
        return self._reader, self._writer

    async def _open_tunnel(self, authority: str) -> str:
        """Accepts a CONNECT, and returns the origin that it names.

        A tunnel is never passed through. The gate ends its TLS, and reads what it carries as requests too.
        """
        plain, secure = origin_of(f"http://{authority}"), origin_of(f"https://{authority}")
        if plain is None or secure is None:
            raise h11.RemoteProtocolError("CONNECT names no host")
        transport = cast(asyncio.Transport, self._writer.transport)
        transport.pause_reading()
        await self._send(h11.Response(status_code=200, headers=[]))
        self._http = h11.Connection(h11.SERVER, max_incomplete_event_size=4 * 2**20)
        if await _first_byte(transport) != _TLS_HANDSHAKE:  # The tunnel carries a ws:// socket.
            transport.resume_reading()
            return plain
        await self._writer.start_tls(tls.toward_chromium())
        return secure

    async def _next(self) -> object:
        while (event := self._http.next_event()) is h11.NEED_DATA:
            self._http.receive_data(await self._reader.read(_CHUNK))
        return event

    async def _send(self, event: h11.Event) -> None:
        self._writer.write(self._http.send(event) or b"")
        await self._writer.drain()


async def _first_byte(transport: asyncio.Transport) -> bytes:
    """Returns the next byte of a connection, and leaves it in the socket, where TLS needs to find it."""
    loop, ready = asyncio.get_running_loop(), asyncio.Event()
    with transport.get_extra_info("socket").dup() as copy:
        loop.add_reader(copy, ready.set)
        try:
            await ready.wait()
        finally:
            loop.remove_reader(copy)
        return bytes(copy.recv(1, socket.MSG_PEEK))


class Proxy:
    """Listens on loopback, and passes each request to a handler."""

    def __init__(
        self, handle: Callable[[Request, Connection], Awaitable[None]], origin: str | None = None
    ) -> None:
        """Makes a proxy. With an `origin`, it stands in for that one site, and is sent paths in place of URLs."""
        self._handle, self._origin = handle, origin
        self._serving: set[asyncio.Task[None]] = set()

    async def start(self) -> str:
        """Starts to listen on a free port, and returns the address."""
        self._server = await asyncio.start_server(self._accept, "127.0.0.1", 0)
        return f"http://127.0.0.1:{self._server.sockets[0].getsockname()[1]}"

    async def stop(self) -> None:
        self._server.close()
        for task in self._serving:
            task.cancel()
        await asyncio.gather(*self._serving, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(self._serve(Connection(reader, writer, self._origin)))
        self._serving.add(task)
        task.add_done_callback(self._serving.discard)
        task.add_done_callback(lambda _: writer.close())

    async def _serve(self, connection: Connection) -> None:
        """Handles a connection's requests in turn. On any error, the connection closes and nothing more is sent."""
        try:
            async for request in connection.requests():
                await self._handle(request, connection)
        except (OSError, h11.ProtocolError):
            pass
        except Exception:
            log.exception("The gate failed on a request, and dropped it")
