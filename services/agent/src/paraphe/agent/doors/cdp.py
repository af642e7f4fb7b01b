"""The CDP door: the agent drives the browser itself, and each write that it causes goes to the operator."""

from paraphe.agent.browsing import Browsing
from paraphe.agent.budgets import Allowance

_POLL = 0.25


class CdpDoor:
    def __init__(self, browsing: Browsing) -> None:
        self._browsing = browsing
        self._stopping = False

    async def serve(self, allowance: Allowance) -> None:
        """Until `stop`, and the end of what the agent's last action started."""
        while True:
            was_stopping = self._stopping
            is_busy = await self._browsing.attend(_POLL, allowance)
            if was_stopping and not is_busy:
                return
            if allowance.remaining <= 0:
                raise allowance.out_of_time()

    def stop(self) -> None:
        self._stopping = True

    def close(self, reason: str) -> None:
        """Its connections end with the session."""
