"""Implements the CDP door, through which an outside agent drives the browser itself."""

import time

from paraphe.agent.loop.browsing import TaskBrowser
from paraphe.agent.tasks.budgets import BudgetTracker

_POLL = 0.25
_TIME_TO_SETTLE = 20  # A page or a file that is still on its way when the agent ends gets these seconds.


class CdpDoor:
    """Records what the outside agent does in its browser, and sends each held write to the operator."""

    def __init__(self, browsing: TaskBrowser) -> None:
        self._browsing = browsing
        self._stopping = False

    async def serve(self, budget_tracker: BudgetTracker) -> None:
        """Follows the agent until `stop` is called, then waits for what its last action started."""
        while not self._stopping:
            if budget_tracker.remaining <= 0:
                raise budget_tracker.out_of_time()
            await self._browsing.follow_outside_agent(_POLL, budget_tracker)
        deadline = time.monotonic() + _TIME_TO_SETTLE
        while await self._browsing.follow_outside_agent(_POLL, budget_tracker) and time.monotonic() < deadline:
            pass

    def stop(self) -> None:
        self._stopping = True

    def close(self, reason: str) -> None:
        """Does nothing, because the agent's connections end with the browser session."""
