"""Puts the agent service together."""

from fastapi import FastAPI

from paraphe.agent.api import add_routes
from paraphe.agent.console import add_console
from paraphe.agent.door_api import add_door_routes
from paraphe.agent.tasks import Tasks
from paraphe.service.server import api_router, create_service
from paraphe.service.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    tasks = Tasks(settings)
    app = create_service("agent", lambda _: tasks.running())
    api = api_router(settings.api_token())
    add_routes(api, tasks)
    add_door_routes(api, tasks)
    app.include_router(api)
    add_console(app, tasks, settings.api_token())
    return app
