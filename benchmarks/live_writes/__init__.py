"""Plays live writes with faults mixed in, compares each stated fate with the database, and times the witness.

A script stands in for the model. APPLICATIONS chooses among comptoir, django and redmine, and WRITES is 50 by default.
"""

import importlib.util
import os
import statistics
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from benchmarks.live_writes import jobs
from benchmarks.live_writes.bench import FAULTS, Bench
from paraphe.contracts.agent import LiveApplication
from paraphe.workflows.live_targets import live_application
from support.harness import Harness

EXAMPLES = Path(__file__).parents[2] / "examples"
TIMED_PAIRS = 40


@contextmanager
def served(name: str, stack: Harness) -> Iterator[tuple[LiveApplication, str]]:
    """Starts an application, and gives its live target with an address that can write to its database."""
    if name == "comptoir":
        live = LiveApplication.model_validate_json(
            stack.settings.secret_file("agent", "live.json").read_bytes()
        )
        yield live, stack.settings.database_url("postgres", "backoffice")
        return
    folder, start = {"django": ("django-admin", "shop"), "redmine": ("redmine", "redmine")}[name]
    spec = importlib.util.spec_from_file_location(name, EXAMPLES / folder / "run.py")
    assert spec and spec.loader
    spec.loader.exec_module(example := importlib.util.module_from_spec(spec))
    with getattr(example, start)() as variables, patch.dict(os.environ, variables):
        yield live_application(str(EXAMPLES / folder / "target.yaml")), variables[f"{start.upper()}_DATABASE"]


def report_time(name: str, bench: Bench) -> None:
    """Times the click that writes, approved at once, with and without the witness in turn."""
    pairs = [(bench.time_write(True), bench.time_write(False)) for _ in range(TIMED_PAIRS + 1)][1:]
    with_witness, without = map(statistics.median, zip(*pairs, strict=True))
    print(
        f"{name}, a write's time with the witness: {with_witness / without:.2f}× (target 1.10), of {without:.3f} s"
    )


def report_fates(name: str, bench: Bench, count: int) -> int:
    """Plays the writes, prints what was said of them, and returns how many statements were wrong."""
    results = [bench.play(FAULTS[n % len(FAULTS)], signed=n // len(FAULTS) % 2 == 0) for n in range(count)]
    for (fault, outcome), times in sorted(Counter((each.fault, each.outcome) for each in results).items()):
        print(f"  {fault}: {outcome} × {times}")
    for wrong in (each for each in results if each.errors):
        print(f"  WRONG, {wrong.fault}: {', '.join(wrong.errors)}")
    wrong_count, unknown = sum(bool(each.errors) for each in results), sum(each.is_unknown for each in results)
    asked = [each.was_asked for each in results if each.fault == "none" and each.signed]
    print(f"{name}, {count} writes: {wrong_count} wrong (target 0), {unknown} unknown")
    print(f"{name}, pinned writes that were held again: {sum(asked)} of {len(asked)}", flush=True)
    return wrong_count


def run(stack: Harness) -> None:
    wrong = 0
    for name in os.environ.get("APPLICATIONS", "comptoir django redmine").split():
        with (
            served(name, stack) as (live, database),
            Bench(stack, getattr(jobs, name.upper()), live, database) as bench,
        ):
            report_time(name, bench)
            wrong += report_fates(name, bench, int(os.environ.get("WRITES", 50)))
    if wrong:
        sys.exit(1)
