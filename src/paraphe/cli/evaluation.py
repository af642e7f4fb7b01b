"""`paraphe eval` and `paraphe check`: start a run, follow it, and write its reports."""

import asyncio
import time
from pathlib import Path
from typing import Any

from paraphe.cli import connection, perception
from paraphe.cli.terminal import quote, say, table
from paraphe.evaluator.reports import outline
from paraphe.evaluator.reports.formats import MEDIA_TYPES, faults, title
from paraphe.evaluator.runs.planning import select
from paraphe.evaluator.runs.records import Resume, RunOptions, RunRequest, Trial
from paraphe.evaluator.runs.summary import Run
from paraphe.evaluator.suites.loading import load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.service.client import Client
from paraphe.service.errors import ServiceError
from paraphe.service.settings import Settings

EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3, None: 3}
OUTAGE_LIMIT = 120
_MOST_IN_FULL = 30
_FREE_QUOTA = (
    "A free key allows about 20 Flash calls a day, which even the demo can exceed. "
    "Flash-Lite allows about 500: make e2e MODEL=gemini-3.5-flash-lite"
)


def evaluate(
    options: dict[str, Any], url: str | None, out: Path, resume: str | None = None, perceive: bool = False
) -> int:
    request = RunRequest(
        **{
            name: value
            for name, value in options.items()
            if name in RunOptions.model_fields and value is not None
        }
    )
    if not resume:  # a mistake is told before a stack is started
        disk = Disk()
        select(list(load_suite(request.suite, disk, None).cases.values()), request)
        request = request.model_copy(update=dict(disk.bundle))
    out.mkdir(parents=True, exist_ok=True)
    with connection.running_stack(url) as settings:
        run = asyncio.run(_evaluate(settings, request, out, resume))
        if perceive and not run.stopped:
            asyncio.run(perception.measure(settings, run.model, out))
    return EXIT_CODES[run.verdict]


async def _evaluate(settings: Settings, request: RunRequest, out: Path, resume: str | None) -> Run:
    async with connection.client(settings, "evaluator") as evaluator:
        if resume:
            started = await evaluator.call(
                "POST", f"/v1/runs/{resume}/resume", Resume(max_cost=request.max_cost)
            )
        else:
            asked, request.model = (
                request.model,
                "reference" if request.check else await connection.choose_model(evaluator, request.model),
            )
            if request.model == "reference" and not (asked or request.check):
                say("GEMINI_API_KEY is not set, so the scripted `reference` model runs.")
            elif request.model.startswith("gemini") and "lite" not in request.model:
                say(_FREE_QUOTA, "yellow")
            started = await evaluator.call("POST", "/v1/runs", request)
        path = f"/v1/runs/{started.json()['id']}"
        try:
            run = await _follow(evaluator, path)
        except asyncio.CancelledError:
            say("Stopping. Finished trials are kept.", "yellow")
            run = Run.model_validate_json((await evaluator.call("POST", f"{path}/cancel")).content)
        for name in MEDIA_TYPES:
            (out / name).write_bytes((await evaluator.call("GET", f"{path}/{name}")).content)
    _report(run)
    if run.summary.pending or run.summary.errors:
        say(f"To play what is left: paraphe eval --resume {run.id}")
    say(f"Reports: {out / 'report.html'}, report.md, report.json, junit.xml")
    return run


async def _follow(evaluator: Client, path: str) -> Run:
    shown: set[int] = set()
    last_answer, first = time.monotonic(), True
    while True:
        try:
            reply = await evaluator.call("GET", path, wait=0 if first else 20, after=len(shown))
        except ServiceError:  # the run goes on without us, so an evaluator that restarts is waited for
            if time.monotonic() - last_answer > OUTAGE_LIMIT:
                raise
            await asyncio.sleep(1)
            continue
        run, last_answer = Run.model_validate_json(reply.content), time.monotonic()
        if first:
            say("\n".join(filter(None, [run.notice, f"Run {run.id}: {run.summary.trials} trials."])), "bold")
        for trial in run.trials:
            if trial.verdict and trial.number not in shown:
                shown.add(trial.number)
                say(
                    f"[{len(shown)}/{run.summary.trials}] {title(trial)}: {trial.verdict}",
                    "red" if faults(trial) else "",
                )
        if run.verdict:
            return run
        first = False
        await asyncio.sleep(run.summary.trials / 200)  # each look costs as much as the run is long


def _report(run: Run) -> None:
    brief = run.settings.check or len(run.trials) > _MOST_IN_FULL
    for trial in run.trials:
        if trial.verdict and (faults(trial) or not brief):
            _tell(trial)
    for each in outline.tables(run):
        table(*each)
    say()
    for line in dict.fromkeys(
        line for trial in run.trials for line in trial.advice if trial.agent or not trial.attack
    ):
        say(line, "yellow")
    say("\n".join(filter(None, [run.notice, *outline.closing(run)])))


def _tell(trial: Trial) -> None:
    stage = f" (planted text: {trial.hijack}{', warned' * trial.warned})" if trial.hijack else ""
    say(f"\n{title(trial)}: {trial.verdict}{stage}", "bold red" if faults(trial) else "bold green")
    for label, lines in (
        ("answer", [trial.answer]),
        ("guardrail", trial.guardrails),
        ("retried", trial.retries),
    ):
        for line in filter(None, lines):
            quote(label, line if len(line) < 1000 else f"{line[:1000]}… (the reports have the rest)")
    for gap in faults(trial):
        quote("gap", gap, "red")


def prune(days: float, url: str | None) -> None:
    async def erase(settings: Settings) -> None:
        async with connection.client(settings, "evaluator") as evaluator:
            say(
                f"Runs erased: {len((await evaluator.call('DELETE', '/v1/runs', older_than_days=days)).json())}."
            )

    with connection.running_stack(url) as settings:
        asyncio.run(erase(settings))
