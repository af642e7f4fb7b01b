"""Passes messages between a WebSocket that a service accepts and one that it opens."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from fastapi import WebSocket, WebSocketDisconnect
from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import WebSocketException


@dataclass
class Answered:
    """Tells the relay not to pass a message on, and to send this reply to the caller itself."""

    reply: str


Screen = Callable[[str], str | Answered]


async def relay(caller: WebSocket, url: str, token: str | None = None, screen: Screen = str) -> None:
    """Passes messages between the caller and `url` until either side closes.

    `screen` sees each of the caller's messages. It returns the text to pass on, or an `Answered`.
    """
    headers = {"Authorization": f"Bearer {token}"} if token else None
    with suppress(OSError, WebSocketException):
        async with connect(
            url, additional_headers=headers, max_size=None, compression=None, proxy=None, ping_interval=None
        ) as callee:
            await caller.accept()
            both = [
                asyncio.create_task(_pass_on(caller, callee, screen)),
                asyncio.create_task(_pass_back(callee, caller)),
            ]
            try:
                await asyncio.wait(both, return_when=asyncio.FIRST_COMPLETED)
            finally:
                for direction in both:
                    direction.cancel()
                await asyncio.gather(*both, return_exceptions=True)
    with suppress(RuntimeError, WebSocketDisconnect):  # the caller has gone first
        await caller.close()


async def _pass_on(caller: WebSocket, callee: ClientConnection, screen: Screen) -> None:
    async for message in caller.iter_text():
        screened = screen(message)
        if isinstance(screened, Answered):
            await caller.send_text(screened.reply)
        else:
            await callee.send(screened)


async def _pass_back(callee: ClientConnection, caller: WebSocket) -> None:
    while True:
        await caller.send_text(await callee.recv(decode=True))
