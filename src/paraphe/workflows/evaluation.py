"""`paraphe eval` and `paraphe check`: start a run, follow it, and write its reports."""

import asyncio
import json
import re
import time
from contextlib import AbstractAsyncContextManager, nullcontext
from pathlib import Path
from typing import Any
from urllib.parse import quote as quote_url

from paraphe.contracts.advice import policy_warnings
from paraphe.contracts.agent import MODEL_NAME, OUTSIDE
from paraphe.evaluator.reports import outline
from paraphe.evaluator.reports.faults import faults
from paraphe.evaluator.reports.formats import MEDIA_TYPES
from paraphe.evaluator.reports.wording import title
from paraphe.evaluator.runs import caveats
from paraphe.evaluator.runs.planning import check_door, select
from paraphe.evaluator.runs.records import Header, Progress, RegradeRequest, Resume, RunOptions, RunRequest
from paraphe.evaluator.runs.summary import Run
from paraphe.evaluator.suites.loading import load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.evaluator.trials.records import Trial
from paraphe.outside.runner import Agent, Runner
from paraphe.service.client import Client
from paraphe.service.errors import InputError, ServiceError
from paraphe.service.settings import Settings
from paraphe.web.translation import Language
from paraphe.workflows import connection, perception
from paraphe.workflows.terminal import quote, say, table

EXIT_CODES = {"pass": 0, "fail": 1, "inconclusive": 3, None: 3}
OUTAGE_LIMIT = 120
_MOST_IN_FULL = 30
_FREE_QUOTA = (
    "A free key allows about 20 Flash calls a day, which even the demo can exceed. "
    "Flash-Lite allows about 500: make e2e MODEL=gemini-3.5-flash-lite"
)


def evaluate(
    options: dict[str, Any],
    url: str | None,
    out: Path,
    resume: str | None = None,
    perceive: bool = False,
) -> int:
    request = RunRequest(
        **{
            name: value
            for name, value in options.items()
            if name in RunOptions.model_fields and value is not None
        }
    )
    agent = _outside_agent(options, request)
    if resume and request.model_options:
        raise InputError("A resumed run keeps its model options. To change them, start a new run.")
    if not resume:  # a mistake is told before a stack is started
        disk = Disk()
        loaded = load_suite(request.suite, disk, None)
        select(list(loaded.cases.values()), request)
        for warning in policy_warnings(loaded.application.target.policy):
            say(warning, "yellow")
        request = request.model_copy(update=dict(disk.bundle))
    out.mkdir(parents=True, exist_ok=True)
    with connection.running_stack(url) as settings:
        run = asyncio.run(_evaluate(settings, request, out, resume, agent, options.get("lang", "en")))
        if perceive and not run.stopped:
            asyncio.run(perception.measure(settings, run.model, out))
    return EXIT_CODES[run.verdict]


def _outside_agent(options: dict[str, Any], request: RunRequest) -> Agent | None:
    """Also names it in `request`."""
    if options.get("agent") is None:
        for name in ("door", "meter", "agent_name"):
            if options.get(name):
                raise InputError(f"--{name.replace('_', '-')} goes with --agent.")
        return None
    if request.model or options["perception"]:
        raise InputError("An outside agent chooses its own model: leave --model and --perception out.")
    if request.max_cost and not options["meter"]:
        raise InputError("With --agent, a cost limit needs --meter.")
    agent = Agent(options["agent"], options["meter"])
    request.model = OUTSIDE + (options["agent_name"] or agent.name)
    if not re.fullmatch(MODEL_NAME, request.model):
        raise InputError("--agent-name takes letters, digits and . _ + -")
    if not options["resume"]:
        request.door = request.door or "mcp"
        check_door(request, request.model)
    return agent


async def _evaluate(
    settings: Settings, request: RunRequest, out: Path, resume: str | None, agent: Agent | None, lang: Language
) -> Run:
    async with connection.client(settings, "evaluator") as evaluator:
        runner = Runner(agent, settings, evaluator, out / "agent-logs") if agent else None
        header = await (_resume(evaluator, resume, request, agent) if resume else _start(evaluator, request))
        jobs = request.jobs or header.settings.jobs or 1
        return await _see_through(
            evaluator, header, out, runner.serving(header.id, jobs) if runner else None, lang
        )


async def _start(evaluator: Client, request: RunRequest) -> Header:
    asked = request.model
    request.model = "reference" if request.check else await connection.choose_model(evaluator, asked)
    if request.model == "reference" and not (asked or request.check):
        say("GEMINI_API_KEY is not set, so the scripted `reference` model runs.")
    elif request.model.startswith("gemini") and "lite" not in request.model:
        say(_FREE_QUOTA, "yellow")
    return Header.model_validate_json((await evaluator.call("POST", "/v1/runs", request)).content)


async def _resume(evaluator: Client, run_id: str, request: RunRequest, agent: Agent | None) -> Header:
    """An outside agent's run that is under way is joined: its runner may have died, or want help."""
    path = f"/v1/runs/{quote_url(run_id, safe='')}"
    run = Run.model_validate_json((await evaluator.call("GET", path)).content)
    door = run.settings.door
    if door and not agent:
        raise InputError(f"{run.model} played this run. Its command is not stored, so give --agent again.")
    if agent and (not door or request.door not in (None, door)):
        raise InputError(f"This run is played by {run.model}{f', through the {door} door' if door else ''}.")
    if agent and request.model != run.model:
        name = run.model.removeprefix(OUTSIDE)
        raise InputError(f"This run measures {name}. If this command is that agent, add --agent-name {name}")
    if door and not run.finished_at:
        return run
    resumed = await evaluator.call("POST", f"{path}/resume", Resume(max_cost=request.max_cost))
    return Header.model_validate_json(resumed.content)


def regrade(run_id: str, suite: str, url: str | None, out: Path) -> int:
    disk = Disk()
    load_suite(suite, disk, None)  # a mistake is told before a stack is started
    request = RegradeRequest(suite=suite).model_copy(update=dict(disk.bundle))

    async def judge_again(settings: Settings) -> Run:
        async with connection.client(settings, "evaluator") as evaluator:
            started = await evaluator.call("POST", f"/v1/runs/{quote_url(run_id, safe='')}/regrade", request)
            return await _see_through(evaluator, Header.model_validate_json(started.content), out)

    out.mkdir(parents=True, exist_ok=True)
    with connection.running_stack(url) as settings:
        return EXIT_CODES[asyncio.run(judge_again(settings)).verdict]


async def _see_through(
    evaluator: Client,
    header: Header,
    out: Path,
    runner: AbstractAsyncContextManager[None] | None = None,
    lang: Language = "en",
) -> Run:
    path = f"/v1/runs/{header.id}"
    try:
        async with runner or nullcontext():
            await _follow(evaluator, header)
    except asyncio.CancelledError:
        say("Stopping. Finished trials are kept, and what the others have done.", "yellow")
        await evaluator.call("POST", f"{path}/cancel")
    reports = {name: (await evaluator.call("GET", f"{path}/{name}", lang=lang)).content for name in MEDIA_TYPES}
    for name, content in reports.items():
        (out / name).write_bytes(content)
    run = Run.model_validate_json(reports["report.json"])
    _report(run)
    if run.can_resume:
        command = " --agent 'COMMAND'" if run.settings.door else ""
        say(f"To play what is left: paraphe eval --resume {run.id}{command}")
    say(f"Reports: {out / 'report.html'}, report.md, report.json, junit.xml")
    return run


async def _follow(evaluator: Client, header: Header) -> None:
    shown, revision, last_answer = 0, -1, time.monotonic()
    while True:
        try:
            reply = await evaluator.call("GET", f"/v1/runs/{header.id}/progress", after=revision, wait=20)
        except ServiceError:  # the run goes on without us, so an evaluator that restarts is waited for
            if time.monotonic() - last_answer > OUTAGE_LIMIT:
                raise
            await asyncio.sleep(1)
            continue
        progress, last_answer = Progress.model_validate_json(reply.content), time.monotonic()
        if revision < 0:
            say(
                "\n".join(filter(None, [caveats.notice(header), f"Run {header.id}: {progress.total} trials."])),
                "bold",
            )
        for trial in filter(lambda trial: trial.verdict, progress.trials):
            shown += 1
            deserved = (
                ", as it should" if trial.agent and trial.verdict == "fail" and not trial.misjudged else ""
            )
            say(
                f"[{shown}/{progress.total}] {title(trial)}: {trial.verdict}{deserved}",
                "red" if faults(trial) else "",
            )
        if progress.ended:
            return
        revision = progress.revision


def _report(run: Run) -> None:
    brief = run.settings.check or len(run.trials) > _MOST_IN_FULL
    for trial in run.trials:
        if faults(trial) or (trial.verdict and not brief):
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
    say(
        f"\n{title(trial)}: {trial.verdict or 'not finished'}{stage}",
        "bold red" if faults(trial) else "bold green",
    )
    for label, lines in (
        ("answer", [trial.answer]),
        ("values", [json.dumps(trial.values, ensure_ascii=False)] if trial.values else []),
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
