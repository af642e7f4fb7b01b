"""Guards a service's pages with a login, a session cookie, and a CSRF token on every post."""

import re
from typing import Annotated, Literal, Protocol
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, FastAPI, Form, Query, Request
from fastapi.responses import RedirectResponse, Response

from paraphe.service.server import same_secret
from paraphe.web import login_tokens
from paraphe.web.pages import Pages, address_of, use_readers_language

RefusalReason = Literal["", "wrong_token", "wrong_link", "logged_out", "stale_form"]
# To a browser, a second slash or a backslash starts another host's name.
_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")


class Accounts(Protocol):
    """Logs in the people who have a key of their own, and do not use the API token."""

    async def log_in(self, key: str) -> str | None:
        """Returns a new session cookie, or None if the key is wrong."""

    async def name_of(self, cookie: str) -> str | None: ...

    async def log_out(self, cookie: str) -> None: ...


class _RefusedError(Exception):
    """Is raised when a request may not see the page at `wanted`.

    It leads to the login page, or to the page for a stale form.
    """

    def __init__(self, why: RefusalReason, wanted: str) -> None:
        self.why, self.wanted = why, wanted


def page_router(
    app: FastAPI, pages: Pages, token: str, service: str, accounts: Accounts | None = None
) -> APIRouter:
    """Adds the login pages to `app`, and returns a router whose routes require a login.

    Those routes find the reader's name in `request.state.operator`, which is None for a holder of the API
    token.
    """
    cookie = f"paraphe_{service}"
    app.state.pages = pages

    async def check(request: Request) -> None:
        session, is_post = request.cookies.get(cookie, ""), request.method == "POST"
        name = await accounts.name_of(session) if accounts and session else None
        if name is None and not login_tokens.is_valid(token, cookie, session):
            raise _RefusedError("logged_out" if is_post else "", address_of(request))
        # A SameSite cookie is not enough against CSRF: to a browser, every port of one host is the same site.
        csrf = login_tokens.sign(token, f"csrf {session}")
        if is_post and not same_secret(str((await request.form()).get("csrf")), csrf):
            raise _RefusedError("stale_form", address_of(request))
        request.state.operator, request.state.csrf = name, csrf

    def start_session(session: str, wanted: str) -> Response:
        response = RedirectResponse(_own_page(wanted), 303)
        response.set_cookie(cookie, session, max_age=login_tokens.LIFETIME, httponly=True, samesite="lax")
        return response

    @app.exception_handler(_RefusedError)
    async def refuse(request: Request, error: _RefusedError) -> Response:
        wanted = _own_page(error.wanted)
        if error.why == "stale_form":
            return pages.respond(request, "stale.html", 403, wanted=wanted)
        address = f"/login?{urlencode({'next': wanted})}"
        return pages.respond(
            request, "login.html", 401, address, why=error.why, wanted=wanted, has_people=bool(accounts)
        )

    @app.get("/login", include_in_schema=False)
    async def by_link(key: str = "", wanted: Annotated[str, Query(alias="next")] = "/") -> Response:
        if not login_tokens.is_valid(token, f"link to {service}", key):
            raise _RefusedError("wrong_link" if key else "", wanted)
        return start_session(login_tokens.issue(token, cookie), wanted)

    @app.post("/login", include_in_schema=False)
    async def by_secret(
        given: Annotated[str, Form(alias="token")] = "", wanted: Annotated[str, Form(alias="next")] = "/"
    ) -> Response:
        if same_secret(given.strip(), token):
            return start_session(login_tokens.issue(token, cookie), wanted)
        if accounts and (session := await accounts.log_in(given.strip())):
            return start_session(session, wanted)
        raise _RefusedError("wrong_token", wanted)

    router = APIRouter(dependencies=[Depends(use_readers_language), Depends(check)], include_in_schema=False)

    @router.post("/logout")
    async def log_out(request: Request) -> Response:
        if accounts:
            await accounts.log_out(request.cookies[cookie])
        response = RedirectResponse("/login", 303)
        response.delete_cookie(cookie)
        return response

    return router


def _own_page(address: str) -> str:
    """Returns the address if it is this service's, and else the home page, so that a login leads nowhere else."""
    return address if _OWN_PAGE.fullmatch(address) else "/"
