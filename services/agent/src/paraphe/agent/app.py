"""Puts the agent service together."""

from fastapi import FastAPI

from paraphe.agent.api import add_routes
from paraphe.agent.console import inbox, task_page
from paraphe.agent.console.frame import PAGES
from paraphe.agent.door_api import add_door_routes
from paraphe.agent.supervisor import Supervisor
from paraphe.service.server import api_router, create_service
from paraphe.service.settings import Settings
from paraphe.web.login import page_router


def create_app(settings: Settings) -> FastAPI:
    tasks = Supervisor(settings)
    app = create_service("agent", lambda _: tasks.running())
    api = api_router(settings.api_token())
    add_routes(api, tasks)
    add_door_routes(api, tasks)
    app.include_router(api)
    console = page_router(app, PAGES, settings.api_token(), "agent", tasks.accounts)
    inbox.add_routes(console, tasks)
    task_page.add_routes(console, tasks)
    app.include_router(console)
    return app
