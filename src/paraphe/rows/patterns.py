"""A suite's regular expressions run under a limit: one that backtracks without end would stop every run."""

import re
import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from paraphe.service.errors import TaskError

LIMIT = 0.5  # seconds of processor time


@contextmanager
def limited(pattern: str) -> Iterator[None]:
    """`re` has no timeout, but it does heed signals. They reach the main thread only, where services grade."""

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
