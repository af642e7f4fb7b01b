"""Puts the evaluator service together."""

from fastapi import FastAPI

from paraphe.evaluator.api import add_routes
from paraphe.evaluator.doors import add_claim_routes, add_doors
from paraphe.evaluator.pages.actions import add_action_pages
from paraphe.evaluator.pages.views import add_view_pages
from paraphe.evaluator.reports.html import PAGES
from paraphe.evaluator.runs.queue import Queue
from paraphe.evaluator.runs.queue_metrics import measure_queue
from paraphe.evaluator.runs.service import Runs
from paraphe.service.metrics import add_metrics
from paraphe.service.server import api_router, create_service
from paraphe.service.settings import Settings
from paraphe.web.login import page_router


def create_app(settings: Settings) -> FastAPI:
    runs = Runs(settings)
    app = create_service("evaluator", lambda _: runs.running())
    queue = Queue(runs.store.db, settings.lease_seconds)
    add_metrics(app, settings.api_token(), lambda: measure_queue(queue))
    api = api_router(settings.api_token())
    add_routes(api, runs)
    add_claim_routes(api, runs)
    app.include_router(api)
    add_doors(app, runs)
    pages = page_router(app, PAGES, settings.api_token(), "evaluator")
    add_action_pages(pages, runs)
    add_view_pages(
        pages, runs
    )  # these come last, since one of their routes takes any name under a run for a file
    app.include_router(pages)
    return app
