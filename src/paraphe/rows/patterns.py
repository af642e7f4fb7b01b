"""Runs a suite's regular expressions under a time limit, since one that backtracks without end would stop every run."""

import re
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from paraphe.service.errors import TaskError

LIMIT = 0.5  # seconds of processor time


@contextmanager
def limited(pattern: str) -> Iterator[None]:
    """Raises a TaskError if the block uses too much processor time.

    `re` has no timeout, but a signal interrupts it. Signals reach only the main thread, which is where the services
    grade, so another thread has no limit.
    """

    def give_up(*_: object) -> None:
        raise TaskError(
            f"The pattern '{pattern}' takes too long to match. Avoid a repeat inside a repeat: "
            r"write '[\w ]+' for '(\w+ ?)+'."
        )

    if threading.current_thread() is not threading.main_thread():
        yield
        return
    previous = signal.signal(signal.SIGVTALRM, give_up)
    signal.setitimer(signal.ITIMER_VIRTUAL, LIMIT)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)


def matches_whole(pattern: str, text: str) -> bool:
    with limited(pattern):
        return re.fullmatch(pattern, text, re.S) is not None
