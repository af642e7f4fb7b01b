"""Compares a trial's time and memory through each door with those of Paraphe's own loop. No model is called."""

import statistics
import sys
import tempfile
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil

from benchmarks.tools import report
from paraphe.evaluator.runs.summary import Run
from support import plain_agent
from support.harness import Harness

BATCH, ROUNDS = 3, 3
AGENT = f"{sys.executable} {plain_agent.__file__}"
PLAYERS = {
    "loop": ("--model", "reference"),
    "mcp": ("--agent", AGENT, "--door", "mcp"),
    "cdp": ("--agent", AGENT, "--door", "cdp"),
}


def _megabytes(stack: Harness) -> float:
    """Returns the proportional memory of the services and their Chromiums. The outside agent's is left out."""
    total = 0
    for name in ("browser", "agent", "evaluator", "worker"):
        service = psutil.Process(stack.stack.processes[name].pid)
        for process in (service, *service.children(recursive=True)):
            with suppress(psutil.Error):
                total += process.memory_full_info().pss
    return total / 2**20


def _growth(stack: Harness, work: Callable[[], object]) -> float:
    """Returns the most memory, in MiB, that the stack uses above its idle level while `work` runs."""
    idle = peak = _megabytes(stack)
    working = threading.Thread(target=work)
    working.start()
    while working.is_alive():
        peak = max(peak, _megabytes(stack))
        time.sleep(0.05)
    return peak - idle


def _seconds_per_trial(stack: Harness, player: str) -> float:
    """Returns the mean time of a trial, from the run's creation to its end, so without the command's start-up."""
    with tempfile.TemporaryDirectory() as out:
        result = stack.cli_process(
            "eval", "--task", "statut", "--repeat", BATCH, "--jobs", 1, "--out", out, *PLAYERS[player]
        )
        run = Run.model_validate_json((Path(out) / "report.json").read_bytes())
    assert run.summary.passed == BATCH and run.finished_at, result.stdout
    return (run.finished_at - run.created_at).total_seconds() / BATCH


def run(stack: Harness) -> None:
    times: dict[str, list[float]] = {player: [] for player in PLAYERS}
    for _ in range(ROUNDS + 1):
        for player in PLAYERS:
            times[player].append(_seconds_per_trial(stack, player))
    seconds = {player: statistics.median(values[1:]) for player, values in times.items()}
    memory = {player: _growth(stack, partial(_seconds_per_trial, stack, player)) for player in PLAYERS}
    for door in ("mcp", "cdp"):
        report(
            f"A trial of `statut` through {door}, against the loop", seconds[door], seconds["loop"], unit=" s"
        )
        report(
            f"Its peak memory above the idle stack, through {door}", memory[door], memory["loop"], unit=" MiB"
        )
