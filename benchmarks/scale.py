"""Measures trials a minute for several values of --jobs, and the memory of a session."""

import time
from contextlib import suppress

import psutil

from benchmarks.tools import live_tab
from support.harness import Harness


def memory(stack: Harness, name: str) -> float:
    """Returns the memory of a service and its children, in MiB.

    It is the proportional set size, so that pages which Chromium's processes share count once.
    """
    process, total = psutil.Process(stack.stack.processes[name].pid), 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += each.memory_full_info().pss
    return total / 2**20


def run(stack: Harness) -> None:
    stack.run()
    for jobs in (1, 2, 4):
        start = time.monotonic()
        passed = stack.run(repeat=4, jobs=jobs)["summary"]["passed"]
        print(f"--jobs {jobs}: {60 * passed / (time.monotonic() - start):.0f} trials a minute")
    before, tabs = memory(stack, "browser"), [live_tab(stack) for _ in range(10)]
    print(
        f"Memory: {before:.0f} MiB for an idle browser service, {(memory(stack, 'browser') - before) / len(tabs):.0f} MiB per session"
    )
