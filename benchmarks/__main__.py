"""Runs the benchmarks that the arguments name, each on a new stack. With no argument, runs all but `endurance`."""

import importlib
import sys

from support.harness import started

NAMES = (
    "tree",
    "speed",
    "applications",
    "pages",
    "cost",
    "journal",
    "listing",
    "trials",
    "doors",
    "scale",
    "endurance",
)

for name in sys.argv[1:] or NAMES[:-1]:
    if name not in NAMES:
        sys.exit(f"No benchmark {name}. Known: {', '.join(NAMES)}.")
    print(f"\n== {name}", flush=True)
    with started() as running:
        importlib.import_module(f"benchmarks.{name}").run(running)
