"""Makes each write that the policy allows wait a moment, until the session's owner has stored it."""

import asyncio
from contextlib import suppress

from paraphe.contracts.browser import Clearances, Departure


class Departures:
    """Holds the allowed writes that are about to leave. None waits until the owner has asked for them once.

    They do not go through the gate's holds, because a page sends them at any time, and not only during an action.
    """

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self.is_followed = False
        self._waiting: dict[str, tuple[Departure, asyncio.Future[bool]]] = {}
        self._arrived = asyncio.Event()

    async def wait_for_clearance(self, departure: Departure) -> bool | None:
        """Returns whether a write may leave, or None if the owner did not answer in time."""
        clearance: asyncio.Future[bool] = asyncio.Future()
        self._waiting[departure.held.id] = departure, clearance
        self._arrived.set()
        try:
            await asyncio.wait([clearance], timeout=self._timeout)
        finally:
            self._waiting.pop(departure.held.id, None)
        return clearance.result() if clearance.done() else None

    async def exchange(self, clearances: Clearances, wait: float) -> list[Departure]:
        """Takes the owner's answers, then returns the writes that still wait, after up to `wait` seconds for one."""
        self.is_followed = True
        for write_id, may_leave in clearances.writes.items():
            if waiting := self._waiting.pop(write_id, None):
                waiting[1].set_result(may_leave)
        if not self._waiting:
            self._arrived.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._arrived.wait(), wait)
        return [departure for departure, _ in self._waiting.values()]
