"""Measures whether memory and time per trial grow over a long run: `make bench ONLY=endurance`."""

import os
import statistics
import time

import httpx2

from benchmarks.scale import memory
from benchmarks.tools import report
from paraphe.web.login_tokens import login_link
from support.harness import Harness

TRIALS = int(os.environ.get("TRIALS", 2004))
SERVICES = ("evaluator", "worker", "agent", "browser", "backoffice")


def run(stack: Harness) -> None:
    run_id, samples = stack.start(repeat=TRIALS // 6), []
    while (
        done := stack.sql("evaluator", "SELECT count(*) FROM trials WHERE state = 'done'")[0][0]
    ) < TRIALS - 12:
        samples.append((done, time.monotonic(), {name: memory(stack, name) for name in SERVICES}))
        time.sleep(3)
    summary = stack.finish(run_id)["summary"]
    print(
        f"{summary['passed']} of {summary['trials']} trials pass. The last fifth, against the second tenth to the third:"
    )
    early, late = (
        [each for each in samples if low <= each[0] / TRIALS < high] for low, high in ((0.1, 0.3), (0.8, 1))
    )
    for name in SERVICES:
        report(
            f"Memory of the {name}",
            *(statistics.median(each[2][name] for each in part) for part in (late, early)),
            1.2,
            " MiB",
        )
    report(
        "Time per trial",
        *(1000 * (part[-1][1] - part[0][1]) / (part[-1][0] - part[0][0]) for part in (late, early)),
        1.2,
        " ms",
    )
    with httpx2.Client(base_url=stack.settings.url_of("evaluator"), trust_env=False, timeout=60) as visitor:
        visitor.get(login_link("", stack.settings.api_token(), "evaluator"))
        for path in ("/", f"/runs/{run_id}", f"/runs/{run_id}/report.html"):
            reply = visitor.get(path).raise_for_status()
            print(f"{path}: {reply.elapsed.total_seconds():.2f} s, {len(reply.content) / 1000:,.0f} kB")
