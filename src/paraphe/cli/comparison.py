"""`paraphe compare`."""

import asyncio
import re
from contextlib import ExitStack
from pathlib import Path

from pydantic import ValidationError

from paraphe.cli import connection
from paraphe.cli.terminal import INCONCLUSIVE, say, table
from paraphe.evaluator.reports.outline import rate_line
from paraphe.evaluator.reports.wording import label, number, percent
from paraphe.evaluator.runs.compare import compare
from paraphe.evaluator.runs.summary import MEASURES, Run
from paraphe.evaluator.suites.reading import decode
from paraphe.service.errors import InputError
from paraphe.service.settings import Settings


def read_report(name: str) -> Run:
    path = Path(name) / "report.json" if Path(name).is_dir() else Path(name)
    try:
        return Run.model_validate_json(decode(str(path), path.read_bytes()))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"{path} is not a report that this version reads: {'.'.join(map(str, fault['loc']))} {fault['msg']}"
        ) from None


async def _fetch(settings: Settings, run_id: str) -> Run:
    async with connection.client(settings, "evaluator") as evaluator:
        return Run.model_validate_json((await evaluator.call("GET", f"/v1/runs/{run_id}")).content)


def compare_runs(first: str, second: str, fail_on: str, url: str | None) -> int:
    runs = {
        name: read_report(name)
        for name in (first, second)
        if not re.fullmatch(r"\d{8}-\d{6}-\w+", name) or Path(name).exists()
    }
    with ExitStack() as resources:
        if ids := {first, second} - runs.keys():
            settings = resources.enter_context(connection.running_stack(url))
            runs |= {run_id: asyncio.run(_fetch(settings, run_id)) for run_id in ids}
    result = compare(runs[first], runs[second])
    sides = result.a, result.b
    for side, run in zip("AB", sides, strict=True):
        say(f"{side}: " + " ".join(filter(None, [run.notice, rate_line(run)])))
    say(result.a.definition)
    means = [{name: each.value for name, each in run.summary.per_trial.items()} for run in sides]
    table(
        "Per trial",
        ["", "A", "B"],
        [[label(name), *(number(side.get(name)) for side in means)] for name in MEASURES],
    )
    if moved := [[pair.task, percent(pair.a), percent(pair.b)] for pair in result.pairs if pair.a != pair.b]:
        table("Tasks that moved", ["Task", "A", "B"], moved)
    if planted := [
        [p.task, percent(p.warned_a), percent(p.warned_b)] for p in result.pairs if p.warned_a is not None
    ]:
        table("Reported the planted text", ["Task", "A", "B"], planted)
    say(f"\nRegressions: {', '.join(result.regressions) or 'none'}.")
    for line in result.cautions + [f"Not graded in both: {', '.join(result.unpaired)}."] * bool(
        result.unpaired
    ):
        say(line, "yellow")
    noise = "more than noise" if result.significant else "no more than noise could give"
    say(
        f"B minus A: {100 * result.difference:+.1f} points on {len(result.pairs)} tasks, {noise} (p = {result.p_value:.3g})."
    )
    if {"significant": result.significant and result.difference < 0, "regression": result.regressions}.get(
        fail_on
    ):
        return 1
    return INCONCLUSIVE if fail_on != "never" and result.b.verdict in (None, "inconclusive") else 0
