"""Builds a service's HTTP server: its health routes, its bearer token, and errors that name their cause."""

import hmac
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.exception_handlers import http_exception_handler
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse, Response, StreamingResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from pydantic import ValidationError
from starlette.exceptions import HTTPException as RoutingError
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from paraphe.service.draining import Drain
from paraphe.service.errors import BusyError, ConflictError, InputError, NotFoundError, ParapheError
from paraphe.service.text import visible

GATE_VIA = "1.1 paraphe-gate"  # a gate adds this to every request, and Paraphe's own services refuse those
CLOSED_TO_BROWSER = "Paraphe's services are closed to the agent's browser."
MAX_BODY = 32 * 2**20
_STATUSES = {InputError: 422, NotFoundError: 404, ConflictError: 409, BusyError: 429}
Lifespan = Callable[[FastAPI], AbstractAsyncContextManager[None]]


def same_secret(given: str, expected: str) -> bool:
    """Compares two secrets in constant time, so that the time taken does not give one away."""
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def create_service(name: str, lifespan: Lifespan | None = None, drain: Drain | None = None) -> FastAPI:
    app = FastAPI(title=f"Paraphe {name}", version=version("paraphe"), lifespan=lifespan, redoc_url=None)
    app.add_middleware(_RefuseRequestsFromGate)
    app.add_middleware(_LimitBody)
    for kind in (ParapheError, RequestValidationError, ValidationError):
        app.add_exception_handler(kind, _explain)
    app.add_exception_handler(404, _explain_unknown_path)

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok", "service": name}

    @app.get("/readyz", include_in_schema=False)
    async def readyz() -> Response:
        if drain and drain.has_begun:
            return JSONResponse({"status": "stopping", "service": name}, 503)
        return JSONResponse(await healthz())

    app.state.drain = drain
    return app


def replica_url(request: Request) -> str:
    """Returns the address of this replica, since the service's name may stand for several replicas."""
    host, port = request.scope["server"]
    if request.url.hostname in ("127.0.0.1", "localhost"):  # The call may have come through a published port.
        return str(request.base_url).rstrip("/")
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def api_router(token: str) -> APIRouter:
    """Returns the router for `/v1`, which checks the token for all of its routes so that none can forget to."""
    return APIRouter(prefix="/v1", dependencies=[Depends(token_check(token))])


def token_check(token: str) -> Callable[..., Awaitable[None]]:
    """Returns a dependency that refuses each request without this bearer token."""

    async def check(
        given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    ) -> None:
        if given is None or not same_secret(given.credentials, token):
            message = "The bearer token is missing or wrong. `paraphe token` prints it."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    return check


def came_through_gate(scope: Scope) -> bool:
    return any(name == b"via" and GATE_VIA.encode() in value for name, value in scope.get("headers", ()))


def attachment(name: str, content: bytes | AsyncIterator[bytes]) -> Response:
    """Returns a reply that a browser saves and never displays, since an untrusted page chose its name and content."""
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(visible(name), safe='')}",
        "X-Content-Type-Options": "nosniff",
    }
    if isinstance(content, bytes):
        return Response(content, media_type="application/octet-stream", headers=headers)
    return StreamingResponse(content, media_type="application/octet-stream", headers=headers)


async def _explain(request: Request, error: Exception) -> Response:
    """Turns an error into a reply that names its cause: JSON for the API, and a page for a person."""
    detail: str | list[dict[str, Any]]
    message, wrong_fields = "", []
    if isinstance(error, RequestValidationError | ValidationError):
        # FastAPI's own handler echoes the input, which may hold a password.
        status, detail = 422, list(map(_field_error, error.errors()))
        wrong_fields = [fault["loc"][-1] for fault in detail]
    else:
        status = next((code for kind, code in _STATUSES.items() if isinstance(error, kind)), 503)
        detail = message = visible(str(error), keep="\n")
        if isinstance(error, InputError):
            detail = [{"loc": ["body", error.field], "msg": message, "type": "value_error"}]
    if _wants_a_page(request):
        return _error_page(request, status, message=message, wrong_fields=wrong_fields)
    return JSONResponse({"detail": detail}, status, {"Retry-After": "1"} if status == 429 else None)


async def _explain_unknown_path(request: Request, error: Exception) -> Response:
    """Answers a request whose path has no route."""
    assert isinstance(error, RoutingError)
    if _wants_a_page(request) and "text/html" in request.headers.get("accept", ""):
        return _error_page(request, 404)
    return await http_exception_handler(request, error)


def _wants_a_page(request: Request) -> bool:
    return not request.url.path.startswith("/v1/") and hasattr(request.app.state, "pages")


def _error_page(request: Request, status: int, **context: object) -> Response:
    page: Response = request.app.state.pages.respond(request, "error.html", status, "/", **context)
    return page


def _field_error(error: Any) -> dict[str, Any]:
    place = [*error["loc"], *([error["ctx"]["key"]] if error["type"] == "unknown_key" else [])] or ["body"]
    return {"loc": [visible(str(part)) for part in place], "msg": visible(error["msg"]), "type": error["type"]}


class _LimitBody:
    """Refuses a request whose body is too large, whether or not it declares its length."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        declared, received = int(dict(scope.get("headers", ())).get(b"content-length", 0)), 0

        async def counted() -> Message:
            nonlocal received
            if declared <= MAX_BODY:
                message = await receive()
                received += len(message.get("body", b""))
                if received <= MAX_BODY:
                    return message
            raise HTTPException(413, f"A request's body is {MAX_BODY // 2**20} MiB at most.")

        await self.app(scope, counted, send)


class _RefuseRequestsFromGate:
    """Refuses each request that came through a gate.

    This keeps the agent's browser out of Paraphe, whatever a policy allows.
    """

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        answer = PlainTextResponse(CLOSED_TO_BROWSER, 403) if came_through_gate(scope) else self.app
        await answer(scope, receive, send)
