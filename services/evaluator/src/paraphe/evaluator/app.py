"""Puts the evaluator service together."""

from fastapi import FastAPI

from paraphe.evaluator.api import add_routes
from paraphe.evaluator.doors import add_claim_routes, add_doors
from paraphe.evaluator.pages import add_pages
from paraphe.evaluator.runs.service import Runs
from paraphe.service.server import api_router, create_service
from paraphe.service.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    runs = Runs(settings)
    app = create_service("evaluator", lambda _: runs.running())
    api = api_router(settings.api_token())
    add_routes(api, runs)
    add_claim_routes(api, runs)
    app.include_router(api)
    add_doors(app, runs)
    add_pages(app, runs)
    return app
