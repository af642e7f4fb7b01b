"""Builds Comptoir's web application from its pages."""

from functools import cache, partial
from pathlib import Path

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import HTMLResponse, Response
from fastapi.staticfiles import StaticFiles
from pydantic import ValidationError
from sqlalchemy import Engine, NullPool
from sqlalchemy.exc import OperationalError
from starlette.exceptions import HTTPException

from paraphe.backoffice import customers, login, order_list, order_page
from paraphe.backoffice.web import check_request, page, redirect
from paraphe.service.metrics import add_metrics
from paraphe.service.migrations import engine_for
from paraphe.service.settings import ADDED_SLOT_DATABASES, Settings


async def _error_page(request: Request, error: Exception) -> Response:
    """Turns an error into a page in French, or into the redirection that it asks for."""
    if isinstance(error, RequestValidationError | ValidationError):
        names = ", ".join(str(fault["loc"][-1]) for fault in error.errors())
        return page(request, "error.html", 422, error=f"Valeur incorrecte pour : {names}.")
    if not isinstance(error, HTTPException):
        return page(request, "error.html", 503, error="La base de données ne répond pas. Réessayez.")
    if error.headers and "Location" in error.headers:
        return redirect(error.headers["Location"])
    message = (
        "Cette page n’existe pas." if error.detail in ("Not Found", "Method Not Allowed") else error.detail
    )
    return page(request, "error.html", error.status_code, error=message)


def _engine_of(settings: Settings, database: str) -> Engine:
    """Returns a database's engine. One for an added slot keeps no connection open, which would prevent dropping it."""
    is_added = database in ADDED_SLOT_DATABASES
    return engine_for(settings.database_url("backoffice", database), NullPool if is_added else None)


def create_app(settings: Settings) -> FastAPI:
    app = FastAPI(title="Comptoir", redoc_url=None, default_response_class=HTMLResponse)
    app.state.engine_of = cache(partial(_engine_of, settings))
    for kind in (HTTPException, RequestValidationError, ValidationError, OperationalError):
        app.add_exception_handler(kind, _error_page)
    for module in (login, order_list, order_page, customers):
        app.include_router(module.router, dependencies=[Depends(check_request)])
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))

    add_metrics(app, token=None)  # Comptoir never has the stack's token.

    @app.get("/healthz")
    async def healthz() -> Response:
        return Response('{"status":"ok","service":"backoffice"}', media_type="application/json")

    return app
