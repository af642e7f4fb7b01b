"""Lets a replica finish the work that it has before it stops, so that an upgrade cuts no trial short."""

import time
from collections.abc import Callable

from paraphe.service.errors import BusyError


class Drain:
    """Says whether a process still takes new work, and when it may stop."""

    def __init__(self, seconds: float, is_idle: Callable[[], bool]) -> None:
        self._seconds, self._is_idle = seconds, is_idle
        self._deadline: float | None = None

    def begin(self) -> None:
        self._deadline = self._deadline or time.monotonic() + self._seconds

    @property
    def has_begun(self) -> bool:
        return self._deadline is not None

    @property
    def is_over(self) -> bool:
        return self._deadline is not None and (self._is_idle() or time.monotonic() >= self._deadline)

    def refuse_new_work(self) -> None:
        """Raises BusyError once the drain has begun, so that the caller goes to another replica."""
        if self.has_begun:
            raise BusyError("This replica is stopping.")
