"""Who may see a service's pages: a login, then a cookie, and a CSRF token on every post."""

from typing import Annotated

from fastapi import APIRouter, Depends, FastAPI, Form, Request
from fastapi.responses import RedirectResponse, Response

from paraphe.service.server import same_secret
from paraphe.web import passes
from paraphe.web.pages import Pages, speak_to_reader


class _RefusedError(Exception):
    def __init__(self, status: int) -> None:
        self.status = status


def page_router(app: FastAPI, pages: Pages, token: str, service: str) -> APIRouter:
    cookie = f"paraphe_{service}"
    app.state.pages = pages

    async def check(request: Request) -> None:
        session = request.cookies.get(cookie, "")
        if not passes.is_valid(token, cookie, session):
            raise _RefusedError(401)
        # SameSite is not enough: to a browser, every port of one host is the same site.
        request.state.csrf = passes.sign(token, f"csrf {session}")
        if request.method == "POST" and not same_secret(
            str((await request.form()).get("csrf")), request.state.csrf
        ):
            raise _RefusedError(403)

    def admit(allowed: bool) -> Response:
        if not allowed:
            raise _RefusedError(401)
        response = RedirectResponse("/", 303)
        response.set_cookie(
            cookie, passes.issue(token, cookie), max_age=passes.LIFE, httponly=True, samesite="lax"
        )
        return response

    @app.exception_handler(_RefusedError)
    async def refuse(request: Request, error: _RefusedError) -> Response:
        return pages.respond(request, "login.html", error.status, expired=error.status == 403)

    @app.get("/login", include_in_schema=False)
    async def by_link(key: str = "") -> Response:
        return admit(passes.is_valid(token, f"link to {service}", key))

    @app.post("/login", include_in_schema=False)
    async def by_token(given: Annotated[str, Form(alias="token")] = "") -> Response:
        return admit(same_secret(given.strip(), token))

    return APIRouter(dependencies=[Depends(speak_to_reader), Depends(check)], include_in_schema=False)
