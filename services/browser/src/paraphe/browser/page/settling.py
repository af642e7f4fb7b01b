"""Reads the current tab once it has finished what it was doing."""

import asyncio
import time
from contextlib import suppress
from typing import Any

from playwright.async_api import Error, Frame

from paraphe.browser.gate.gate import Gate
from paraphe.browser.page import scripts
from paraphe.browser.page.activity import FETCH_LIMIT, Activity
from paraphe.browser.page.snapshot import Reader, Snapshot
from paraphe.browser.page.tabs import Tabs

CHAIN_LIMIT = 12.0
# A login knows which control or text it waits for, so it need not wait out a request to learn that it is a long poll.
_LOGIN_PATIENCE = 1.5


class Settler:
    """Waits for the current tab's requests, timers and animations to end, and then reads the tab."""

    def __init__(self, tabs: Tabs, activity: Activity, gate: Gate, reader: Reader) -> None:
        self._tabs, self._activity, self._gate, self._reader = tabs, activity, gate, reader
        self.loading = False
        """This is true if the last reading gave up waiting for something."""

    async def read(self, swept: bool) -> Snapshot:
        """Returns a snapshot of the settled page. It reads again whenever something starts during a reading."""
        self.loading = False
        deadline = None
        discarded = Snapshot()
        while True:
            self.loading |= not await self._activity.idle()
            deadline = deadline or time.monotonic() + CHAIN_LIMIT
            left, started = deadline - time.monotonic(), self._activity.started
            if not self._tabs.pages:
                await self._tabs.open_blank()
            try:
                snapshot = await self._read_when_quiet(left, swept)
                if snapshot is None and not self._gate.unsettled:
                    await self._give_up()
                    snapshot = await self._reader.read(self._tabs.current, None, swept)
            except Error:  # Usually a navigation has replaced the document.
                if left <= 0:
                    raise
                continue
            if snapshot is None:  # A write is under way, and it has its own time limit.
                await self._activity.until(lambda: not self._gate.unsettled)
                deadline = None
                continue
            await self._activity.downloads_begun(snapshot.downloads)
            snapshot.brief[:0] = discarded.brief
            snapshot.missed |= discarded.missed
            if started == self._activity.started or left <= 0:
                self.loading |= left <= 0
                return snapshot
            discarded = snapshot

    async def _read_when_quiet(self, seconds: float, swept: bool) -> Snapshot | None:
        """Reads the page once all its frames are quiet. Returns None if a request is still open after the wait."""
        wait = {
            "limit": 1000 * seconds,
            "patience": 1000 * FETCH_LIMIT,
            # This wait applies to an endpoint that has never answered.
            "firstPatience": 1000 * (_LOGIN_PATIENCE if self._gate.logging_in else FETCH_LIMIT),
            "longPolls": list(self._reader.long_polls),
        }
        if len(self._tabs.current.frames) > 1:
            frames = self._loaded_frames()
            if not all(await asyncio.gather(*(_settle(frame, wait) for frame in frames))):
                return None
        return await self._reader.read(self._tabs.current, wait, swept)

    async def _give_up(self) -> None:
        """Tells every frame to stop waiting for what it has under way."""
        self.loading = True
        for frame in self._loaded_frames():
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(scripts.call(frame, "giveUp"), 1)

    def _loaded_frames(self) -> list[Frame]:
        return [frame for frame in self._tabs.current.frames if frame.url]


async def _settle(frame: Frame, wait: dict[str, Any]) -> bool:
    with suppress(Error, TimeoutError):  # A frame that was removed, or is stuck, must not hold up the others.
        return bool(await asyncio.wait_for(scripts.call(frame, "settle", wait), wait["limit"] / 1000 + 1))
    return True
