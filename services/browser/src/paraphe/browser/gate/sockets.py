"""Relays a WebSocket. The application's messages go straight to the page, and the page's are judged first."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

import httpcore2
from wsproto import ConnectionType, events
from wsproto.connection import Connection as Frames
from wsproto.utilities import LocalProtocolError

from paraphe.browser.gate.proxy import MAX_BODY, Request
from paraphe.contracts.operations import MESSAGE

_CHUNK = 2**16
_MOST_WAITING = 100
_TEXT = "text/plain; charset=utf-8"
_GOING_AWAY = 1001


class SocketClosedError(Exception):
    """Is raised when the socket closed before a message could be written to it."""


class Socket:
    """Connects the two sides of one open WebSocket."""

    def __init__(
        self,
        opening: Request,
        chromium: tuple[asyncio.StreamReader, asyncio.StreamWriter],
        application: httpcore2.AsyncNetworkStream,
    ) -> None:
        self._opening, self._application = opening, application
        self._reader, self._writer = chromium
        self._from_page, self._to_application = Frames(ConnectionType.SERVER), Frames(ConnectionType.CLIENT)
        self._waiting: asyncio.Queue[Request | events.CloseConnection] = asyncio.Queue(_MOST_WAITING)
        self._writing = asyncio.Lock()
        self._closed = False

    async def run(self, judge: Callable[[Request, "Socket"], Awaitable[None]]) -> None:
        """Relays the socket until it closes. The page's messages are judged in turn, so none overtakes a held one."""
        reading, relaying = asyncio.create_task(self._read_page()), asyncio.create_task(self._relay())
        try:
            while isinstance(message := await self._waiting.get(), Request):
                await judge(message, self)
            with suppress(SocketClosedError, httpcore2.NetworkError):
                await self._write(message)
                await asyncio.wait([relaying], timeout=1)  # The application sends its own closing frame.
        finally:
            reading.cancel()
            relaying.cancel()

    async def send(self, message: Request) -> None:
        """Sends one of the page's messages to the application."""
        if message.header("content-type") == _TEXT:
            await self._write(events.TextMessage(message.body.decode()))
        else:
            await self._write(events.BytesMessage(bytearray(message.body)))

    async def _write(self, event: events.Event) -> None:
        async with self._writing:
            if self._closed:
                raise SocketClosedError
            await self._application.write(self._to_application.send(event))

    async def _read_page(self) -> None:
        code = _GOING_AWAY
        with suppress(OSError, LocalProtocolError):
            code = await self._read_messages()
        # The closing reason is left out, because it is text from the page that nobody judged.
        await self._waiting.put(events.CloseConnection(code))

    async def _read_messages(self) -> int:
        """Queues the page's messages until it closes the socket, and returns the closing code."""
        body = bytearray()
        while data := await self._reader.read(_CHUNK):
            self._from_page.receive_data(data)
            for event in self._from_page.events():
                if isinstance(event, events.CloseConnection):
                    return event.code
                if not isinstance(event, events.Message):
                    # Chromium's answers to pings keep the socket open while a message is held.
                    with suppress(SocketClosedError, httpcore2.NetworkError):
                        await self._write(event)
                    continue
                is_text = isinstance(event.data, str)
                body += event.data.encode() if is_text else event.data
                if len(body) > MAX_BODY:
                    return _GOING_AWAY
                if event.message_finished:
                    await self._waiting.put(self._as_request(bytes(body), is_text))
                    body.clear()
        return _GOING_AWAY

    def _as_request(self, body: bytes, is_text: bool) -> Request:
        kind = _TEXT if is_text else "application/octet-stream"
        path = self._opening.target.partition("?")[0]
        return Request(MESSAGE, self._opening.origin, path, [(b"content-type", kind.encode())], body)

    async def _relay(self) -> None:
        """Copies the application's bytes to the page until either side closes."""
        with suppress(OSError, httpcore2.NetworkError):
            while data := await self._application.read(_CHUNK):
                self._writer.write(data)
                await self._writer.drain()
        self._closed = True
        self._writer.close()
