"""Runs the workflows in a thread of their own, since the caller's thread may already have an event loop.

That is so in a notebook, in an async test, and beside Playwright's synchronous interface.
"""

import asyncio
from collections.abc import Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

Result = TypeVar("Result")


def call_in_thread(function: Callable[[], Result]) -> Result:
    """Calls a function in a new thread, and waits for its end even after Ctrl-C."""
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function).result()


def run_in_thread(coroutine: Coroutine[Any, Any, Result]) -> Result:
    """Runs a coroutine in a new thread. Ctrl-C cancels it, lets it clean up, and is then raised again."""
    loop = asyncio.new_event_loop()
    task = loop.create_task(coroutine)

    def run_to_the_end() -> Result:
        with asyncio.Runner(loop_factory=lambda: loop):  # leaving it closes the loop and what is left on it
            return loop.run_until_complete(task)

    with ThreadPoolExecutor(1) as thread:
        ended = thread.submit(run_to_the_end)
        try:
            return ended.result()
        finally:
            if not ended.done():
                loop.call_soon_threadsafe(task.cancel)
