"""Keeps the calls to a model under a number per minute."""

import asyncio
from collections import defaultdict
from datetime import timedelta

from paraphe.service.database import Database

_TAKE_TURN = """
    INSERT INTO model_turns VALUES (%(model)s, clock_timestamp() + %(gap)s)
    ON CONFLICT (model) DO UPDATE SET next_at = clock_timestamp() + %(gap)s WHERE model_turns.next_at <= clock_timestamp()
    RETURNING model
"""
_TIME_LEFT = "SELECT next_at - clock_timestamp() AS left FROM model_turns WHERE model = %s"
_LONGEST_GAP = 24 * 3600


class Pacer:
    """Spaces the calls to each model, across all tasks and all agents, since a provider's limit is per key.

    No turn is booked ahead, so a task that is stopped while it waits delays no other. A rate below one call a
    minute has a line of its own: its next turn is stored, and would otherwise hold up later runs for hours.
    """

    def __init__(self, db: Database) -> None:
        self._db = db
        self._lines: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def wait(self, model: str, per_minute: float | None) -> None:
        if not per_minute:
            return
        gap = timedelta(seconds=min(60 / per_minute, _LONGEST_GAP))
        line = model if per_minute >= 1 else f"{model} at {per_minute} a minute"
        async with self._lines[line]:
            while not await self._db.query(_TAKE_TURN, {"model": line, "gap": gap}):
                (row,) = await self._db.query(_TIME_LEFT, (line,))
                await asyncio.sleep(row["left"].total_seconds())
