"""The evaluator's web pages."""

from collections import defaultdict
from typing import Annotated

from fastapi import FastAPI, Form, Query, Request
from fastapi.responses import RedirectResponse, Response

from paraphe.evaluator.api import Id, Number
from paraphe.evaluator.reports.formats import MEDIA_TYPES, PAGES, build_report
from paraphe.evaluator.runs.compare import compare
from paraphe.evaluator.runs.records import RunRequest
from paraphe.evaluator.runs.service import Runs
from paraphe.evaluator.suites.sources import bundled
from paraphe.service.server import attachment
from paraphe.web.login import page_router
from paraphe.web.pages import language_of

RUNS_PER_PAGE = 20
Page = Annotated[int, Query(ge=1, le=100_000)]
RunId = Annotated[str, Query(pattern=r"^[A-Za-z0-9_-]{1,100}$")]


def add_pages(app: FastAPI, runs: Runs) -> None:
    pages = page_router(app, PAGES, runs.settings.api_token(), "evaluator")

    async def pulse() -> str:
        recent = await runs.store.recent(RUNS_PER_PAGE)
        return str(
            [
                (each.header.id, each.header.status, each.revision)
                for each in recent
                if not each.header.finished_at
            ]
        )

    @pages.get("/pulse")
    async def get_pulse() -> str:
        return await pulse()

    @pages.get("/")
    async def home(request: Request, page: Page = 1) -> Response:
        now, found = await pulse(), await runs.recent(RUNS_PER_PAGE + 1, (page - 1) * RUNS_PER_PAGE)
        listed = found[:RUNS_PER_PAGE]
        trends = defaultdict(list)
        for run in reversed(listed):
            if run.finished_at and run.summary.success and not (run.settings.check or run.regrade_of):
                trends[run.suite, run.model].append(run)
        live = ("/pulse", now) if any(run.finished_at is None for run in listed) else None
        more, suites = len(found) > RUNS_PER_PAGE, bundled("suites")
        return PAGES.respond(
            request, "runs.html", runs=listed, trends=trends, suites=suites, page=page, more=more, live=live
        )

    @pages.post("/runs")
    async def start(
        suite: Annotated[str, Form()],
        model: Annotated[str, Form()] = "",
        repeat: Annotated[int, Form()] = 1,
        tasks: Annotated[str, Form()] = "",
    ) -> Response:
        names = tasks.replace(",", " ").split() or None
        header = await runs.start(
            RunRequest(suite=suite, model=model.strip() or None, repeat=repeat, tasks=names)
        )
        return RedirectResponse(f"/runs/{header.id}", 303)

    @pages.get("/runs/{run_id}")
    async def show(request: Request, run_id: Id, page: Page = 1) -> Response:
        now, run = await pulse(), await runs.get(run_id)
        return PAGES.respond(
            request, "run.html", run=run, page=page, live=None if run.finished_at else ("/pulse", now)
        )

    @pages.post("/runs/{run_id}/cancel")
    async def cancel(run_id: Id) -> Response:
        await runs.cancel(run_id)
        return RedirectResponse(f"/runs/{run_id}", 303)

    @pages.post("/runs/{run_id}/resume")
    async def resume(run_id: Id) -> Response:
        await runs.store.resume(run_id, None)
        return RedirectResponse(f"/runs/{run_id}", 303)

    @pages.get("/runs/{run_id}/trials/{number}")
    async def trial(request: Request, run_id: Id, number: Number) -> Response:
        trial, trace = await runs.store.trial(run_id, number)
        return PAGES.respond(
            request, "trial.html", run=await runs.store.header(run_id), trial=trial, trace=trace
        )

    @pages.get("/runs/{run_id}/{name}")
    async def download(request: Request, run_id: Id, name: str) -> Response:
        for known in MEDIA_TYPES:
            if name == known:
                return attachment(
                    name, (await build_report(runs, run_id, known, language_of(request))).encode()
                )
        return RedirectResponse(f"/runs/{run_id}", 303)

    @pages.get("/compare")
    async def comparison(request: Request, a: RunId, b: RunId) -> Response:
        return PAGES.respond(request, "compare.html", comparison=compare(await runs.get(a), await runs.get(b)))

    app.include_router(pages)
