"""Puts the agent service together."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import APIRouter, FastAPI

from paraphe.agent.api import add_live_routes, add_task_routes, redirect_to_holders
from paraphe.agent.batches.desk import BatchDesk
from paraphe.agent.console import batch_page, inbox, routines_page, task_page
from paraphe.agent.console.frame import PAGES, Frame
from paraphe.agent.door_api import add_door_routes
from paraphe.agent.routine_api import add_export_routes, add_routine_routes
from paraphe.agent.supervisor import Supervisor
from paraphe.service.metrics import add_metrics
from paraphe.service.server import api_router, create_service
from paraphe.service.settings import Settings
from paraphe.web.login import page_router


def create_app(settings: Settings) -> FastAPI:
    """Builds the live agent, with the batches and the console. It plays the trials too, if no trial agent does."""
    tasks = Supervisor(settings)
    batches = BatchDesk(tasks)

    @asynccontextmanager
    async def running(_: FastAPI) -> AsyncIterator[None]:
        async with tasks.running(), batches.running():
            yield

    app = create_service("agent", running)
    add_metrics(app, settings.api_token())
    api = _api_for_tasks(settings, tasks)
    add_live_routes(api, tasks)
    add_routine_routes(api, tasks, batches)
    app.include_router(api)
    console = page_router(app, PAGES, settings.api_token(), "agent", tasks.accounts)
    frame = Frame(tasks, batches)
    for page in (inbox, task_page, routines_page, batch_page):
        page.add_routes(console, frame)
    add_export_routes(console, tasks, batches)
    app.add_exception_handler(413, routines_page.explain_large_body)
    app.include_router(console)
    return app


def create_trial_app(settings: Settings) -> FastAPI:
    """Builds a trial agent, which only plays trials. Any number of them can run beside the live agent."""
    tasks = Supervisor(settings, is_trial_agent=True)
    app = create_service("trial-agent", lambda _: tasks.running(), tasks.drain)
    add_metrics(app, settings.api_token())
    app.include_router(_api_for_tasks(settings, tasks))
    return app


def _api_for_tasks(settings: Settings, tasks: Supervisor) -> APIRouter:
    api = api_router(settings.api_token())
    redirect_to_holders(api, tasks)
    add_task_routes(api, tasks)
    add_door_routes(api, tasks)
    return api
