"""Measures 16 cloned slots against one, with a stand-in model that takes 5 s a call: `make bench ONLY=copies`.

Each side is timed as a whole, with its cloning, starting, proofs and removal. The stand-in repeats the reference
solutions, and gives up on one task, so that the verdicts to compare are not all alike.
"""

import json
import os
import runpy
import tempfile
import time
from pathlib import Path
from typing import Any

from support.harness import Harness
from support.standin import call, finish

SLOTS = 16
SECONDS_PER_CALL = 5
ROUNDS = int(os.environ.get("ROUNDS", 32))  # The 16 slots play each task this many times.
SHOP = Path(__file__).parents[1] / "examples" / "django-admin"
SHOP_TASKS = ("price", "stock-total", "pause-in-list", "planted-notes", "planted-description")


def run(stack: Harness) -> None:
    answer = stack.model.gemini

    def answer_slowly(*request: Any) -> Any:
        time.sleep(SECONDS_PER_CALL)
        return answer(*request)

    stack.model.gemini = answer_slowly
    compare(stack, "Comptoir", ["demo", "--no-worst-case"], {})
    with runpy.run_path(str(SHOP / "run.py"))["shop"](is_served=False) as variables:
        assert stack.cli("adopt", SHOP / "target.yaml", "--yes", **variables).returncode == 0
        tasks = [word for task in SHOP_TASKS for word in ("--task", task)]
        compare(stack, "Django", [str(SHOP / "suite.yaml"), *tasks], variables)


def compare(stack: Harness, name: str, suite: list[str], variables: dict[str, str]) -> None:
    def evaluate(*options: object) -> tuple[dict[str, Any], float]:
        with tempfile.TemporaryDirectory() as out:
            start = time.monotonic()
            done = stack.cli("eval", *suite, *options, "--out", out, **variables)
            assert done.returncode in (0, 1), done.stdout + done.stderr
            return json.loads(Path(out, "report.json").read_text()), time.monotonic() - start

    teach(stack, evaluate("--model", "reference")[0])
    rates, verdicts = {}, {}
    for jobs, repeat in ((1, 2), (SLOTS, ROUNDS)):
        report, seconds = evaluate("--model", "gemini-3.5-flash", "--jobs", jobs, "--repeat", repeat)
        trials = report["trials"]
        rates[jobs], verdicts[jobs] = 60 * len(trials) / seconds, {(t["task"], t["verdict"]) for t in trials}
        passed, retried = report["summary"]["passed"], sum(bool(trial["retries"]) for trial in trials)
        print(
            f"{name}, --jobs {jobs}: {len(trials)} trials in {seconds:.0f} s, {rates[jobs]:.1f} a minute; "
            f"{passed} pass, {retried} were tried again",
            flush=True,
        )
    ratio = rates[SLOTS] / rates[1]
    print(f"{name}: {ratio:.1f}× (target 10: {'met' if ratio >= 10 else 'MISSED'})")
    print(f"{name}: verdicts that differ: {sorted(verdicts[1] ^ verdicts[SLOTS]) or 'none'}", flush=True)


def teach(stack: Harness, reference: dict[str, Any]) -> None:
    """Gives the stand-in the calls of each trial of a reference run. A new session has the same refs."""
    stack.model.reset({})
    for trial in reference["trials"]:
        events = stack.evaluator.get(f"/v1/runs/{reference['id']}/trials/{trial['number']}").json()["events"]
        turns = [event["calls"] for event in events if event["type"] == "model_call"]
        plan = [[call(each["name"], **each["args"]) for each in turn] for turn in turns]
        stack.model.plans[trial["prompt"].partition("\n")[0]] = plan
    first = reference["trials"][0]["prompt"].partition("\n")[0]
    stack.model.plans[first] = [*stack.model.plans[first][:-1], finish("I cannot tell.")]
