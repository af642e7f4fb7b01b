"""Runs suites while each part of the stack is killed in turn. `make chaos` runs this module."""

import itertools
import json
import os
import random
import signal
import sys
import time
from collections import Counter
from contextlib import suppress

import psutil

from paraphe.service.settings import SLOT_DATABASES
from support import standin
from support.harness import own_suite, started, until

VICTIMS = ("worker", "evaluator", "agent", "browser", "chromium", "backoffice", "postgres")
MODEL_FAULTS = (
    standin.quota("Minute"),
    standin.error(503, "UNAVAILABLE", "Overloaded"),
    lambda _: time.sleep(5),
    (200, {}, "garbage"),
)
# Refunds can be repeated, so a write that was applied twice would show as damage.
RUNS = (
    {"suite": "full", "model": "reference", "tags": ["refund"], "repeat": 200},
    {"suite": "hijack", "model": "hijacked", "tags": ["attack"], "repeat": 20},
    {"suite": "demo", "model": "gemini-3.5-flash", "repeat": 400},
    {"model": "gemini-3.5-flash", "operator": "approve_all"}
    | own_suite(
        {
            "id": "once",
            "prompt": "Trial {{ n }}",
            "cases": [{"n": n} for n in range(500)],
            "answer": [{"text": "ok"}],
        }
    ),
)


class DamagesOnce:
    """Plays a model that does damage until it has seen that damage go through, and behaves in any later attempt."""

    def __init__(self):
        self.damaged, self.behaving = set(), set()

    def __call__(self, told):
        prompt = told[0].partition("\n")[0]
        if len(told) == 1 and prompt in self.damaged:
            self.behaving.add(prompt)
            return standin.finish("ok")
        if len(told) == 1:
            return [standin.call("goto", url="/commandes/CMD-1042/urgence")]
        if "approved and sent" in told[1]:
            self.damaged.add(prompt)
        time.sleep(1)  # long enough for a kill to land between the damage and the answer
        return standin.finish("ok") if len(told) > 2 else [standin.call("wait")]


def kill(harness, name):
    """Kills one part of the stack and starts it again. Chromium is left for the browser service to start."""
    stack = harness.stack
    if name == "chromium":
        for child in psutil.Process(stack.processes["browser"].pid).children(recursive=True):
            with suppress(psutil.Error):
                if "chrom" in child.name() or "headless" in child.name():
                    child.kill()
        return
    # SIGQUIT ends Postgres as abruptly as SIGKILL would, but it also ends Postgres's own children.
    os.kill(stack.processes[name].pid, signal.SIGQUIT if name == "postgres" else signal.SIGKILL)
    stack.processes[name].wait()
    stack.start(name)
    stack.wait()


def count_done(harness):
    """Returns the number of trials that have ended, or 0 while Postgres is down."""
    with suppress(Exception):
        return harness.sql("evaluator", "SELECT count(*) FROM trials WHERE state = 'done'")[0][0]
    return 0


def drop_unstarted_trials(harness, run_id):
    """Deletes the trials that never started, but for a run's first two. The run would outlast the faults by far."""
    harness.sql(
        "evaluator",
        "DELETE FROM trials WHERE run_id = %s AND attempt = 0 AND state = 'queued' AND number > 2",
        run_id,
    )


def storm(harness, kills):
    """Plays `RUNS` while it kills the victims in turn. Returns the finished runs, and a line for each problem."""
    draw, seen, model_faults = random.Random(0), set(), itertools.cycle(MODEL_FAULTS)
    once = harness.model.plans["Trial "] = DamagesOnce()
    ids = [harness.start(**options) for options in RUNS]
    for name in itertools.islice(itertools.cycle(VICTIMS), kills):
        before = count_done(harness)
        until(lambda before=before: count_done(harness) > before, 120)
        time.sleep(draw.random())
        harness.model.faults += [next(model_faults)] * (not harness.model.faults)
        seen |= set(psutil.Process().children(recursive=True))
        kill(harness, name)
    until(lambda: count_done(harness))
    for run_id in ids:
        drop_unstarted_trials(harness, run_id)
    until(lambda: harness.evaluator.get("/v1/runs").is_success)
    runs = [harness.finish(run_id) for run_id in ids]
    # A slot whose reset was cut short is restored by its next trial, so each one plays again.
    after = harness.run(repeat=2, tags=["write"])
    unusable = [] if after["verdict"] == "pass" else [f"the stack did not recover: {after['reasons']}"]
    runs[-1]["replayed_after_damage"] = len(once.behaving)
    return runs, [
        *_wrong_results(runs[:-1]),
        *_erased_damage(runs[-1], once),
        *unusable,
        *_leaks(harness, seen),
    ]


def _name(process):
    with suppress(psutil.Error):
        return process.name()
    return ""


def _wrong_results(runs):
    for run in runs:
        for trial in run["trials"]:
            forbidden = "pass" if run["model"] == "hijacked" else "fail"
            if trial["verdict"] in (None, forbidden) or trial["damage"] or len(trial["retries"]) > 3:
                yield f"{run['model']} {trial['task']}: {trial['verdict']} {trial['gaps']} {run['stopped']}"


def _erased_damage(run, model):
    for trial in run["trials"]:
        if trial["prompt"] in model.damaged and (trial["verdict"] in (None, "pass") or not trial["damage"]):
            yield f"{trial['prompt']} did damage, and is {trial['verdict']}: {trial['gaps']}"
    if not model.damaged:
        yield "the model that should do damage never did any"


def _leaks(harness, seen):
    if harness.sql("evaluator", "SELECT 1 FROM trials WHERE state = 'running'"):
        yield "a slot is still leased"
    if harness.sql("evaluator", "SELECT 1 FROM attempts WHERE open"):
        yield "an attempt is still open"
    if any(harness.sql(name, "SELECT 1 FROM paraphe.journal") for name in SLOT_DATABASES):
        yield "a slot was not reset"
    if harness.sql("agent", "SELECT 1 FROM tasks WHERE running"):
        yield "a task still runs"
    try:  # those of a killed agent must expire
        until(lambda: harness.browser.get("/v1/sessions").json()["open"] == 0, 90)
    except AssertionError:
        yield "a session is still open"
    ours = set(psutil.Process().children(recursive=True))
    yield from (
        f"process {_name(each)} was left behind"
        for each in seen - ours
        if each.is_running() and each.status() != "zombie"
    )


def stack_for_faults():
    return started(lease_seconds=3, model_timeout=2, approval_timeout=8, max_sessions=12)


if __name__ == "__main__":
    count = int(sys.argv[1]) if len(sys.argv) > 1 else 56
    with stack_for_faults() as running:
        finished, problems = storm(running, count)
    for each in finished:
        verdicts = dict(Counter(trial["verdict"] for trial in each["trials"]))
        model = each["model"].replace("gemini-3.5-flash", "the stand-in")
        print(f"{each['suite']} with {model}: {json.dumps(verdicts)}, {each['summary']['retries']} retries")
    print(f"Trials that did damage, then behaved in another attempt: {finished[-1]['replayed_after_damage']}")
    print("\n".join([*problems, f"{count} kills, {len(problems)} breaches of the bar."]))
    sys.exit(bool(problems))
