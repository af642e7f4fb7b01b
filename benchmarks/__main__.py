"""Runs the benchmarks that the arguments name, each on a new stack. With no argument, runs all but the slow ones."""

import importlib
import sys

from support.harness import started

NAMES = (
    "tree",
    "speed",
    "applications",
    "pages",
    "cost",
    "routine_tokens",
    "journal",
    "listing",
    "trials",
    "doors",
    "scale",
)
SLOW_NAMES = ("copies", "endurance", "recording", "live_writes", "routines")

for name in sys.argv[1:] or NAMES:
    if name not in NAMES + SLOW_NAMES:
        sys.exit(f"No benchmark {name}. Known: {', '.join(NAMES + SLOW_NAMES)}.")
    print(f"\n== {name}", flush=True)
    with started() as running:
        importlib.import_module(f"benchmarks.{name}").run(running)
