"""Measures trials a minute for several values of --jobs, what a trial costs each service, and a session's memory."""

import asyncio
import time
from contextlib import suppress

import psutil

from benchmarks.tools import live_tab
from paraphe.evaluator.runs.queue import Queue
from paraphe.evaluator.runs.store import Store
from paraphe.stack import processes
from support.harness import Harness

POSTGRES = {
    "transactions": "SELECT sum(xact_commit + xact_rollback) FROM pg_stat_database",
    "connections opened": "SELECT sum(sessions) FROM pg_stat_database",
    "log written, kB": "SELECT (pg_current_wal_lsn() - '0/0') / 1000",
    "stored, kB": "SELECT (pg_database_size('evaluator') + pg_database_size('agent')) / 1000",
}
STATISTICS_DELAY = 1.5  # Postgres gathers its counts once a second.
MANY_SLOTS = 400


def memory(stack: Harness, name: str) -> float:
    """Returns the memory of a service and its children, in MiB.

    It is the proportional set size, so that pages which Chromium's processes share count once.
    """
    process, total = psutil.Process(stack.stack.processes[name].pid), 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += each.memory_full_info().pss
    return total / 2**20


def processor_seconds(stack: Harness, name: str) -> float:
    """Returns the processor time that a service has used, with its children, living or dead."""
    process, total = psutil.Process(stack.stack.processes[name].pid), 0
    for each in (process, *process.children(recursive=True)):
        with suppress(psutil.Error):
            total += sum(each.cpu_times()[:4])
    return total


def counters(stack: Harness) -> dict[str, float]:
    """Returns all that a trial adds to: processor time in milliseconds, and Postgres's own counts."""
    counts = {f"{name}, ms": 1000 * processor_seconds(stack, name) for name in stack.stack.processes}
    own = psutil.Process(stack.stack.processes["browser"].pid).cpu_times()
    counts["browser without Chromium and its driver, ms"] = 1000 * (own.user + own.system)
    return counts | {name: float(stack.sql("postgres", query)[0][0]) for name, query in POSTGRES.items()}


def cost_of_a_trial(stack: Harness, **request: object) -> None:
    stack.run(**request)  # This loads the model's SDK.
    time.sleep(STATISTICS_DELAY)
    before = counters(stack)
    trials = stack.run(repeat=20, jobs=4, **request)["summary"]["trials"]
    time.sleep(STATISTICS_DELAY)
    print(f"One trial, of {trials}:")
    for name, count in counters(stack).items():
        print(f"  {name}: {(count - before[name]) / trials:.1f}")


def queue_turn(stack: Harness) -> None:
    """Times the part of a trial that every worker does in turn: leasing it, here from a run with many slots."""

    async def lease_all() -> float:
        store = Store(stack.settings)
        async with store.db.connected():
            queue, start = Queue(store.db, lease=600), time.perf_counter()
            for _ in range(MANY_SLOTS):
                assert await queue.claim()
            return (time.perf_counter() - start) / MANY_SLOTS

    processes.stop(stack.stack.processes.pop("worker"))
    run_id = stack.start(repeat=3000, worst_case=False)
    slots = [f"slot-{number}" for number in range(MANY_SLOTS)]
    stack.sql("evaluator", "UPDATE runs SET slots = %s, jobs = %s WHERE id = %s", slots, MANY_SLOTS, run_id)
    stack.sql("evaluator", "ANALYZE")
    print(f"Leasing one of 18,000 trials, on {MANY_SLOTS} slots: {1000 * asyncio.run(lease_all()):.1f} ms")


def run(stack: Harness) -> None:
    stack.run()
    for jobs in (1, 4, 16):
        start = time.monotonic()
        passed = stack.run(repeat=8, jobs=jobs, worst_case=False)["summary"]["passed"]
        print(f"--jobs {jobs}: {60 * passed / (time.monotonic() - start):.0f} trials a minute")
    cost_of_a_trial(stack, model="gemini-3.5-flash", worst_case=False)
    before, tabs = memory(stack, "browser"), [live_tab(stack) for _ in range(10)]
    print(
        f"Memory: {before:.0f} MiB for an idle browser service, {(memory(stack, 'browser') - before) / len(tabs):.0f} MiB per session"
    )
    queue_turn(stack)
