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
# A login knows which control or text it waits for, so it need not sit out a long poll to learn what it is.
_LOGIN_PATIENCE = 1.5


class Settler:
    def __init__(self, tabs: Tabs, activity: Activity, gate: Gate, reader: Reader) -> None:
        self._tabs, self._activity, self._gate, self._reader = tabs, activity, gate, reader
        self.loading = False
        """The last reading left something behind."""

    async def read(self, swept: bool) -> Snapshot:
        """Reads again whenever something started while the page was being read."""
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
            except Error:  # usually a navigation that took the document away
                if left <= 0:
                    raise
                continue
            if snapshot is None:  # a write has its own limit
                await self._activity.until(lambda: not self._gate.unsettled)
                deadline = None
                continue
            snapshot.brief[:0] = discarded.brief
            snapshot.missed |= discarded.missed
            if started == self._activity.started or left <= 0:
                self.loading |= left <= 0
                return snapshot
            discarded = snapshot

    async def _read_when_quiet(self, seconds: float, swept: bool) -> Snapshot | None:
        wait = {
            "limit": 1000 * seconds,
            "patience": 1000 * FETCH_LIMIT,
            # For an endpoint that has never answered.
            "firstPatience": 1000 * (_LOGIN_PATIENCE if self._gate.logging_in else FETCH_LIMIT),
            "longPolls": list(self._reader.long_polls),
        }
        if len(self._tabs.current.frames) > 1:
            frames = self._loaded_frames()
            if not all(await asyncio.gather(*(_settle(frame, wait) for frame in frames))):
                return None
        return await self._reader.read(self._tabs.current, wait, swept)

    async def _give_up(self) -> None:
        self.loading = True
        for frame in self._loaded_frames():
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(scripts.call(frame, "giveUp"), 1)

    def _loaded_frames(self) -> list[Frame]:
        return [frame for frame in self._tabs.current.frames if frame.url]


async def _settle(frame: Frame, wait: dict[str, Any]) -> bool:
    with suppress(Error, TimeoutError):  # a frame that went away, or is stuck, must not hold up the others
        return bool(await asyncio.wait_for(scripts.call(frame, "settle", wait), wait["limit"] / 1000 + 1))
    return True
