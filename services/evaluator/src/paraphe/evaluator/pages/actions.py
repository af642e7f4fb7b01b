"""Serves the pages that start, cancel, resume and delete runs.

A second click has the effect of the first, and no more.
"""

import asyncio
import secrets
from contextlib import suppress
from typing import Annotated

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import RedirectResponse, Response

from paraphe.evaluator.api import Id
from paraphe.evaluator.pages.start_form import StartForm, read_dollars, templates_of
from paraphe.evaluator.reports.html import PAGES
from paraphe.evaluator.reports.wording import money
from paraphe.evaluator.runs.records import Header, Resume, RunRequest
from paraphe.evaluator.runs.service import Runs
from paraphe.evaluator.runs.settings_text import operators
from paraphe.evaluator.suites.sources import bundled
from paraphe.service.errors import ConflictError, InputError, NotFoundError, ServiceError
from paraphe.web.translation import _, english_or

_REMEMBERED_STARTS = 200


class _RunStarter:
    """Starts one run for each filled form, however often that form is sent."""

    def __init__(self, runs: Runs) -> None:
        self._runs, self._lock = runs, asyncio.Lock()
        self._started: dict[str, Header] = {}

    async def start_once(self, key: str, request: RunRequest) -> Header:
        """Starts a run, or returns the one that the form with this key has already started with the same settings."""
        if not key:
            return await self._runs.start(request)
        name = key + request.model_dump_json()
        async with self._lock:
            if name not in self._started:
                self._started[name] = await self._runs.start(request)
            if len(self._started) > _REMEMBERED_STARTS:
                del self._started[next(iter(self._started))]
            return self._started[name]


def add_action_pages(pages: APIRouter, runs: Runs) -> None:
    starter = _RunStarter(runs)

    async def start_page(request: Request, form: StartForm, faults: dict[str, str]) -> Response:
        suite = form.suite if form.suite in bundled("suites") else StartForm().suite
        models = await _models(runs)
        return PAGES.respond(
            request,
            "start.html",
            422 if faults else 200,
            "/new",
            typed={"model": models[0]} | form.model_dump(exclude_none=True),
            faults=faults,
            key=secrets.token_hex(8),
            suites=[(name, name) for name in bundled("suites")],
            templates=await asyncio.to_thread(templates_of, suite),
            size=await asyncio.to_thread(form.size),
            models=models,
            operators=operators(),
        )

    @pages.get("/new")
    async def new(request: Request, form: Annotated[StartForm, Query()]) -> Response:
        return await start_page(request, form, {})

    @pages.post("/runs")
    async def start(request: Request, form: Annotated[StartForm, Form()]) -> Response:
        wanted, faults = await asyncio.to_thread(form.read)
        if wanted is None:
            return await start_page(request, form, faults)
        try:
            header = await starter.start_once(form.key, wanted)
        except InputError as error:
            return await start_page(request, form, _faults_from(error))
        except ServiceError as error:
            return await start_page(
                request, form, {"form": english_or(str(error), _("A service is down. Try again later."))}
            )
        return RedirectResponse(f"/runs/{header.id}", 303)

    @pages.post("/runs/{run_id}/cancel")
    async def cancel(run_id: Id) -> Response:
        await runs.cancel(run_id)
        return RedirectResponse(f"/runs/{run_id}", 303)

    @pages.post("/runs/{run_id}/resume")
    async def resume(request: Request, run_id: Id, max_cost: Annotated[str, Form()] = "") -> Response:
        run = await runs.get(run_id)
        spent, limit = run.summary.totals.get("cost", 0), read_dollars(max_cost)
        if run.can_resume and run.has_spent_its_limit(spent) and (limit is None or limit <= spent):
            fault = _("Give an amount above the {spent} already spent.", spent=money(spent))
            typed, faults = {"max_cost": max_cost}, {"max_cost": fault}
            return PAGES.respond(
                request, "run.html", 422, f"/runs/{run_id}", run=run, page=1, typed=typed, faults=faults
            )
        if run.can_resume and not (run.settings.door or run.copies):
            with suppress(ConflictError):
                await runs.resume(run_id, Resume(max_cost=limit))
        return RedirectResponse(f"/runs/{run_id}", 303)

    @pages.get("/runs/{run_id}/delete")
    async def confirm(request: Request, run_id: Id) -> Response:
        return PAGES.respond(request, "delete.html", run=await runs.get(run_id))

    @pages.post("/runs/{run_id}/delete")
    async def delete(run_id: Id) -> Response:
        with suppress(NotFoundError):
            await runs.delete(run_id)
        return RedirectResponse("/", 303)


async def _models(runs: Runs) -> list[str]:
    """Returns the models that can play now. The first is the one that the form offers by default."""
    names = ["reference", "hijacked"]
    with suppress(ServiceError):
        models = await runs.models()
        real = dict.fromkeys([models.default, "gemini-3.5-flash", "gemini-3.5-flash-lite"])
        names[:0] = [name for name in real if name not in names and not models.lacks(name)]
    return names


def _faults_from(error: InputError) -> dict[str, str]:
    """Returns the reason why a run was refused, under the name of the form's field that it concerns."""
    in_general = {
        "model": _("The agent has no key or server for this model. Set one, then restart Paraphe."),
        "max_cost": _("No price is known for this model, so a cost limit could not be kept."),
    }
    field = error.field if error.field in in_general else "form"
    return {
        field: english_or(str(error), in_general.get(field, _("This run cannot start with these settings.")))
    }
