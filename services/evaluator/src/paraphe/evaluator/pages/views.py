"""Serves the pages that show runs."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Query, Request
from fastapi.responses import RedirectResponse, Response

from paraphe.evaluator.api import Id, Number
from paraphe.evaluator.reports.formats import MEDIA_TYPES, build_report
from paraphe.evaluator.reports.html import PAGES, picture_of
from paraphe.evaluator.reports.story import Story
from paraphe.evaluator.reports.trends import trends
from paraphe.evaluator.runs.compare import compare
from paraphe.evaluator.runs.service import Runs
from paraphe.service.errors import InputError
from paraphe.service.server import attachment
from paraphe.web.translation import _, language

RUNS_PER_PAGE = 20
RUNS_IN_TRENDS = 100
Page = Annotated[int, Query(ge=1, le=100_000)]
RunIds = Annotated[list[str], Query(default_factory=list)]


def add_view_pages(pages: APIRouter, runs: Runs) -> None:
    async def pulse() -> str:
        """Returns a short text that changes whenever a run under way does.

        The pages poll it to know when to refresh.
        """
        recent = await runs.store.recent(RUNS_PER_PAGE)
        under_way = [each for each in recent if not each.header.finished_at]
        return str([(each.header.id, each.header.status, each.revision) for each in under_way])

    async def listing(request: Request, page: int, ticked: list[str], problem: str = "") -> Response:
        now = await pulse()
        found = await runs.recent(
            RUNS_IN_TRENDS if page == 1 else RUNS_PER_PAGE + 1, (page - 1) * RUNS_PER_PAGE
        )
        listed = found[:RUNS_PER_PAGE]
        return PAGES.respond(
            request,
            "runs.html",
            422 if problem else 200,
            f"/?page={page}",
            runs=listed,
            trends=trends(found) if page == 1 else [],
            page=page,
            more=len(found) > RUNS_PER_PAGE,
            live=("/pulse", now) if any(run.finished_at is None for run in listed) else None,
            ticked=ticked,
            problem=problem,
        )

    @pages.get("/pulse")
    async def get_pulse() -> str:
        return await pulse()

    @pages.get("/")
    async def home(request: Request, page: Page = 1) -> Response:
        return await listing(request, page, [])

    @pages.get("/runs/{run_id}")
    async def show(request: Request, run_id: Id, page: Page = 1) -> Response:
        now, run = await pulse(), await runs.get(run_id)
        live = None if run.finished_at else ("/pulse", now)
        return PAGES.respond(request, "run.html", run=run, page=page, live=live)

    @pages.get("/runs/{run_id}/trials/{number}")
    async def trial(request: Request, run_id: Id, number: Number) -> Response:
        run = await runs.store.header(run_id)
        story = Story(run, *await runs.store.trial(run_id, number))
        return PAGES.respond(request, "trial.html", run=run, story=story, picture=await picture_of(runs, story))

    @pages.get("/runs/{run_id}/{name}")
    async def download(run_id: Id, name: str) -> Response:
        for known in MEDIA_TYPES:
            if name == known:
                return attachment(name, (await build_report(runs, run_id, known, language())).encode())
        return RedirectResponse(f"/runs/{run_id}", 303)

    @pages.get("/compare")
    async def comparison(request: Request, run: RunIds, a: str = "", b: str = "", page: Page = 1) -> Response:
        """Compares two runs.

        The list's checkboxes name them as `run` twice, newest first, and a link names them as `a` and `b`.
        """
        chosen = [a, b] if a and b else run[::-1]
        if len(chosen) != 2 or not all(name.isprintable() for name in chosen):
            return await listing(request, page, chosen, _("Tick exactly two runs to compare them."))
        try:
            result = await asyncio.to_thread(compare, await runs.get(chosen[0]), await runs.get(chosen[1]))
        except InputError as error:
            return await listing(request, page, chosen, str(error))
        return PAGES.respond(request, "compare.html", comparison=result)
