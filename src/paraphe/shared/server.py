"""How a service answers: health, the bearer token, and errors that name their cause."""

import hmac
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from importlib.metadata import version
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse, PlainTextResponse, Response
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.types import ASGIApp, Receive, Scope, Send

from paraphe.shared.browser_api import GATE_VIA
from paraphe.shared.errors import ConflictError, InputError, NotFoundError, ParapheError
from paraphe.shared.text import visible

Lifespan = Callable[[FastAPI], AbstractAsyncContextManager[None]]


def same_secret(given: str, expected: str) -> bool:
    return hmac.compare_digest(given.encode(errors="replace"), expected.encode())


def create_service(name: str, lifespan: Lifespan | None = None) -> FastAPI:
    app = FastAPI(title=f"Paraphe {name}", version=version("paraphe"), lifespan=lifespan, redoc_url=None)
    app.add_middleware(_RefuseTheGate)
    app.add_exception_handler(ParapheError, _explain)
    app.add_exception_handler(RequestValidationError, _explain)

    @app.get("/healthz")
    async def healthz() -> dict[str, str]:
        return {"status": "ok", "service": name}

    return app


def api_router(token: str) -> APIRouter:
    """The router for `/v1`: no route on it can forget the token."""

    async def check(
        given: Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))],
    ) -> None:
        if given is None or not same_secret(given.credentials, token):
            message = "The bearer token is missing or wrong. `paraphe token` prints it."
            raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})

    return APIRouter(prefix="/v1", dependencies=[Depends(check)])


def attachment(name: str, content: bytes) -> Response:
    """A file to save. A page chose its name and content, so a browser must never display it."""
    headers = {
        "Content-Disposition": f"attachment; filename*=UTF-8''{quote(visible(name), safe='')}",
        "X-Content-Type-Options": "nosniff",
    }
    return Response(content, media_type="application/octet-stream", headers=headers)


async def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError):
        # FastAPI's own handler echoes the input, which may hold a password.
        faults = [
            {"loc": [visible(str(part)) for part in e["loc"]], "msg": visible(e["msg"]), "type": e["type"]}
            for e in error.errors()
        ]
        return JSONResponse({"detail": faults}, 422)
    message = visible(str(error), keep="\n")
    if isinstance(error, InputError):
        return JSONResponse({"detail": [{"loc": ["body", error.field], "msg": message, "type": "value_error"}]}, 422)
    status = 404 if isinstance(error, NotFoundError) else 409 if isinstance(error, ConflictError) else 503
    return JSONResponse({"detail": message}, status)


class _RefuseTheGate:
    """Keeps the agent's browser out of Paraphe, under whatever name a policy allows it."""

    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        through_gate = any(k == b"via" and GATE_VIA.encode() in v for k, v in scope.get("headers", ()))
        refusal = "Paraphe's services are closed to the agent's browser."
        await (PlainTextResponse(refusal, 403) if through_gate else self.app)(scope, receive, send)
