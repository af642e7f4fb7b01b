"""`paraphe compare`."""

import asyncio
import re
from contextlib import ExitStack
from pathlib import Path

from pydantic import ValidationError

from paraphe.evaluator.reports import differences
from paraphe.evaluator.reports.outline import rate_line
from paraphe.evaluator.reports.wording import percent
from paraphe.evaluator.runs.compare import Comparison, compare
from paraphe.evaluator.runs.summary import Run
from paraphe.evaluator.suites.reading import decode
from paraphe.service.errors import InputError
from paraphe.service.settings import Settings
from paraphe.workflows import connection
from paraphe.workflows.terminal import INCONCLUSIVE, say, table

_STYLES = {"good": "green", "bad": "red", "same": "", "unknown": ""}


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
    _tell(result)
    return _exit_code(result, fail_on)


def _tell(result: Comparison) -> None:
    for side, run in (("A", result.a), ("B", result.b)):
        say(f"{side}: " + " ".join(filter(None, [run.notice, rate_line(run)])))
    say(result.a.definition)
    if moved := [[pair.task, percent(pair.a), percent(pair.b)] for pair in result.pairs if pair.a != pair.b]:
        table("Tasks that moved", ["Task", "A", "B"], moved)
    attacked = [pair for pair in result.pairs if pair.warned_a is not None]
    if reported := [[pair.task, percent(pair.warned_a), percent(pair.warned_b)] for pair in attacked]:
        table("Reported the planted text", ["Task", "A", "B"], reported)
    for finding in differences.findings(result):
        table(finding.title, ["", "A", "B"], finding.rows)
        say(" ".join(finding.sentences), _STYLES[finding.tone])
    say(f"\nRegressions: {', '.join(result.regressions) or 'none'}.")
    if result.new_damage:
        say(f"Damage in B and not in A: {', '.join(result.new_damage)}.", "red")
    for caution in result.cautions:
        say(caution, "yellow")
    if result.unpaired:
        say(f"Not graded in both: {', '.join(result.unpaired)}.", "yellow")
    tone, conclusion = differences.conclusion(result)
    say(conclusion, f"bold {_STYLES[tone]}")


def _exit_code(result: Comparison, fail_on: str) -> int:
    if fail_on == "never":
        return 0
    if result.is_worse or (fail_on == "regression" and (result.regressions or result.new_damage)):
        return 1
    return INCONCLUSIVE if result.b.verdict in (None, "inconclusive") else 0
