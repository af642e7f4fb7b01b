"""Follows what a session's pages are doing, so that an observation comes neither early nor late."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urldefrag

from playwright.async_api import BrowserContext, Error, Request

PAGE_LIMIT = 20.0
FETCH_LIMIT = 5.0
_ANNOUNCED_LIMIT = 1.0
_NEW_FRAME_LIMIT = 2.0
# watch.js follows a script's own requests, since it knows what caused each. The others here never end.
_NOT_FOLLOWED = ("fetch", "xhr", "eventsource", "websocket", "media", "ping")


class Activity:
    def __init__(self, context: BrowserContext) -> None:
        self._changed = asyncio.Event()
        self._pending: dict[object, float] = {}  # each with the time at which to stop waiting for it
        self._seen: dict[str, int] = {}
        self._slow: set[str] = set()
        self._navigating: set[object] = set()
        self.started = 0
        self.requests = 0
        self.navigations: set[str] = set()
        """Where pages, popups and downloads tried to go. A frame's first load is not among them."""
        context.on("request", self._on_request)
        context.on("requestfinished", self.end)
        context.on("requestfailed", self.end)

    def notify(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()

    async def until(self, condition: Callable[[], object], timeout: float | None = None) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not condition():
                    await self._changed.wait()

    def begin(self, what: object, limit: float = _ANNOUNCED_LIMIT) -> None:
        self._pending[what] = time.monotonic() + limit
        self.started += 1
        self.notify()

    def end(self, what: object) -> None:
        self._pending.pop(what, None)
        self._navigating.discard(what)
        self.notify()

    @property
    def is_navigating(self) -> bool:
        return bool(self._navigating)

    def announce(self, event: dict[str, Any]) -> None:
        """The renderer tells of a navigation before the network does."""
        if event["url"].startswith("http"):
            self.begin(urldefrag(event["url"]).url)

    def new_action(self) -> None:
        self._seen.clear()

    def resume(self) -> None:
        """Time spent waiting for the operator is not the application's."""
        self._pending = dict.fromkeys(self._pending, time.monotonic() + PAGE_LIMIT) | {
            what: end for what, end in self._pending.items() if isinstance(what, str)
        }

    async def idle(self) -> bool:
        """Wait for what is under way. False if a request had to be left behind."""
        complete = True
        while self._pending:
            what, end = min(self._pending.items(), key=lambda item: item[1])
            await self.until(lambda what=what: what not in self._pending, end - time.monotonic())  # type: ignore[misc]
            if self._pending.pop(what, None) and isinstance(what, Request):
                self._slow.add(_endpoint(what))  # what never comes costs its wait once
                complete = False
        return complete

    def _on_request(self, request: Request) -> None:
        self.requests += 1
        if request.is_navigation_request():
            self.end(request.url)
            if not _leaves_a_page(request):
                return self.begin(request, _NEW_FRAME_LIMIT)
            self.navigations.add(request.url)
            self._navigating.add(request)
            return self.begin(request, PAGE_LIMIT)
        if request.redirected_from and request.redirected_from.url in self.navigations:
            self.navigations.add(request.url)
        endpoint = _endpoint(request)
        self._seen[endpoint] = self._seen.get(endpoint, 0) + 1
        polling = self._seen[endpoint] > 3 or endpoint in self._slow
        if not polling and request.url.startswith("http") and request.resource_type not in _NOT_FOLLOWED:
            self.begin(request, FETCH_LIMIT)
        return None


def _endpoint(request: Request) -> str:
    return request.url.partition("?")[0]


def _leaves_a_page(request: Request) -> bool:
    try:
        return request.frame.parent_frame is None or request.frame.url not in ("", "about:blank")
    except Error:  # a popup's first request has no frame yet
        return True
