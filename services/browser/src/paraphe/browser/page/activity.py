"""Follows what a session's pages are doing, so that a page is read neither too early nor too late."""

import asyncio
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urldefrag

from playwright.async_api import BrowserContext, Error, Request

from paraphe.contracts.wire import origin_of

PAGE_LIMIT = 20.0
FETCH_LIMIT = 5.0
_ANNOUNCED_LIMIT = 1.0
_NEW_FRAME_LIMIT = 2.0
_WORKER_LIMIT = 0.3
_DOWNLOAD_LIMIT = 3.0
_REPORT_LIMIT = 5.0
# watch.js follows a script's own requests (fetch and xhr), since it knows what caused each. Requests of the other
# types in this list may never end.
_NOT_FOLLOWED = ("fetch", "xhr", "eventsource", "websocket", "media", "ping")


class Activity:
    """Tracks the requests, navigations, popups and downloads under way, and lets callers wait for a change."""

    def __init__(self, context: BrowserContext) -> None:
        self._changed = asyncio.Event()
        # Each thing under way is mapped to the time at which to stop waiting for it.
        self._pending: dict[object, float] = {}
        self._seen: dict[str, int] = {}
        self._slow: set[str] = set()
        self._navigating: set[object] = set()
        # These count, by origin, the documents that Playwright has reported and the gate has not asked about.
        self._pages_reported: Counter[str | None] = Counter()
        self._frames_reported: Counter[str | None] = Counter()
        self.started = 0
        self.requests = 0
        self.downloads = 0
        """This many downloads have begun since the current action did."""
        self.navigations: set[str] = set()
        """These are the URLs that pages, popups and downloads tried to open. A frame's first load is not included."""
        context.on("request", self._on_request)
        context.on("requestfinished", self._on_end)
        context.on("requestfailed", self._on_end)

    def notify(self) -> None:
        """Wakes every caller of `until`, so that it checks its condition again."""
        self._changed.set()
        self._changed = asyncio.Event()

    async def until(self, condition: Callable[[], object], timeout: float | None = None) -> None:
        """Waits until the condition holds or the timeout passes. A timeout raises no error."""
        with suppress(TimeoutError):
            async with asyncio.timeout(timeout):
                while not condition():
                    await self._changed.wait()

    def begin(self, what: object, limit: float = _ANNOUNCED_LIMIT) -> None:
        """Notes that something is under way, and should be waited for during at most `limit` seconds."""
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
        """Notes a navigation that Chromium's renderer has announced, which it does before the request is seen."""
        if event["url"].startswith("http"):
            self.begin(urldefrag(event["url"]).url)

    def new_action(self) -> None:
        self._seen.clear()
        self.downloads = 0

    async def downloads_begun(self, count: int) -> None:
        """Waits briefly for the downloads that a page has asked for to begin."""
        await self.until(lambda: self.downloads >= count, _DOWNLOAD_LIMIT)

    async def is_first_load_of_frame(self, origin: str) -> bool:
        """Returns whether a document that the gate has just met is the first load of a frame.

        A request often reaches the gate before Playwright reports it, so this waits for the report, and uses
        it up. Reports are matched by origin, because a browser and a proxy spell some URLs differently. When in
        doubt the answer is no, so that an attempt to leave the application is never taken for the page's doing.
        """
        pages, frames = self._pages_reported, self._frames_reported
        await self.until(lambda: pages[origin] or frames[origin], _REPORT_LIMIT)
        is_frame = bool(frames[origin]) and not pages[origin]
        reported = frames if is_frame else pages
        reported[origin] = max(reported[origin] - 1, 0)
        return is_frame

    def resume(self) -> None:
        """Restarts the time limits of pending requests, since a wait for the operator is not the application's delay."""
        self._pending = dict.fromkeys(self._pending, time.monotonic() + PAGE_LIMIT) | {
            what: end for what, end in self._pending.items() if isinstance(what, str)
        }

    async def idle(self) -> bool:
        """Waits for everything that is under way. Returns False if it gave up on a request."""
        complete = True
        while self._pending:
            what, end = min(self._pending.items(), key=lambda item: item[1])
            await self.until(lambda what=what: what not in self._pending, end - time.monotonic())  # type: ignore[misc]
            if self._pending.pop(what, None) and isinstance(what, Request):
                self._slow.add(_endpoint(what))  # An endpoint that never answers is waited for only once.
                complete = False
        return complete

    def _on_end(self, request: Request) -> None:
        self.end(request.url if _is_worker_script(request) else request)

    def _on_request(self, request: Request) -> None:
        self.requests += 1
        if request.is_navigation_request():
            self.end(request.url)
            if not _leaves_a_page(request):
                self._frames_reported[origin_of(request.url)] += 1
                return self.begin(request, _NEW_FRAME_LIMIT)
            self._pages_reported[origin_of(request.url)] += 1
            self.navigations.add(request.url)
            self._navigating.add(request)
            return self.begin(request, PAGE_LIMIT)
        if request.redirected_from and request.redirected_from.url in self.navigations:
            self.navigations.add(request.url)
        if _is_worker_script(request):
            return self.begin(request.url, _WORKER_LIMIT)
        endpoint = _endpoint(request)
        self._seen[endpoint] = self._seen.get(endpoint, 0) + 1
        polling = self._seen[endpoint] > 3 or endpoint in self._slow
        if not polling and request.url.startswith("http") and request.resource_type not in _NOT_FOLLOWED:
            self.begin(request, FETCH_LIMIT)
        return None


def _endpoint(request: Request) -> str:
    return request.url.partition("?")[0]


def _is_worker_script(request: Request) -> bool:
    """Returns whether a request loads a worker. A shared one is never reported to end, so it is waited for only briefly.

    Chromium announces such a request before it has given it the usual headers.
    """
    return request.resource_type == "script" and "user-agent" not in request.headers


def _leaves_a_page(request: Request) -> bool:
    """Returns whether a navigation replaces a page, rather than being the first load of a frame."""
    try:
        return request.frame.parent_frame is None or request.frame.url not in ("", "about:blank")
    except Error:  # A popup's first request has no frame yet.
        return True
