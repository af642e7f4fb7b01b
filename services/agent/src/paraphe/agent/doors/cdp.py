"""The CDP door: the agent drives the browser itself, and each write that it causes goes to the operator."""

import time

from paraphe.agent.loop.browsing import TaskBrowser
from paraphe.agent.tasks.budgets import Allowance

_POLL = 0.25
_TIME_TO_SETTLE = 20  # for a page or a file that is still on its way when the agent ends


class CdpDoor:
    def __init__(self, browsing: TaskBrowser) -> None:
        self._browsing = browsing
        self._stopping = False

    async def serve(self, allowance: Allowance) -> None:
        """Until `stop`, and the end of what the agent's last action started."""
        while not self._stopping:
            if allowance.remaining <= 0:
                raise allowance.out_of_time()
            await self._browsing.follow_outside_agent(_POLL, allowance)
        deadline = time.monotonic() + _TIME_TO_SETTLE
        while await self._browsing.follow_outside_agent(_POLL, allowance) and time.monotonic() < deadline:
            pass

    def stop(self) -> None:
        self._stopping = True

    def close(self, reason: str) -> None:
        """Its connections end with the session."""
