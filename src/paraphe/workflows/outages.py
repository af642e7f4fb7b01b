"""Waits for a service that restarts, since a run or a batch is stored and outlasts it."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import TypeVar

from paraphe.service.errors import ServiceError

_OUTAGE_LIMIT = 120  # seconds for which a service that does not answer is waited for
Reply = TypeVar("Reply")


async def through_outage(call: Callable[[], Awaitable[Reply]], pause: float = 1) -> Reply:
    """Makes a call, and makes it again every `pause` seconds while the service is away."""
    deadline = time.monotonic() + _OUTAGE_LIMIT
    while True:
        try:
            return await call()
        except ServiceError:
            if time.monotonic() > deadline:
                raise
            await asyncio.sleep(pause)
