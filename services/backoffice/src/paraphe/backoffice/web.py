"""Provides what every page needs: its database, its user, the CSRF check and the templates."""

import hmac
import secrets
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

from fastapi import Depends, HTTPException, Request
from fastapi.responses import RedirectResponse, Response
from fastapi.templating import Jinja2Templates
from sqlalchemy.orm import Session

from paraphe.backoffice import accounts, french, shown_values
from paraphe.backoffice.install import DATABASES
from paraphe.backoffice.models import STATUSES, User

COOKIE = "comptoir"
NOTICES = {
    "statut": "Statut enregistré.",
    "lot": "Statut enregistré pour les commandes sélectionnées.",
    "adresse": "Adresse enregistrée.",
    "note": "Note ajoutée.",
    "remboursement": "Remboursement enregistré.",
    "urgence": "Commande signalée comme urgente.",
    "client": "Coordonnées enregistrées.",
    "deja": "C’est enregistré, une seule fois : la même saisie venait de l’être.",
}
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; script-src 'self'; "
    "img-src 'self' data:; frame-ancestors 'self'",
    "Cache-Control": "no-store",
}

templates = Jinja2Templates(Path(__file__).with_name("templates"))
templates.env.filters.update(euros=french.euros, day=french.day, moment=french.moment)
templates.env.globals.update(STATUSES=STATUSES, shown_values=shown_values)


def _database(request: Request) -> Iterator[Session]:
    """Opens a session on the database that the X-Dossier header names. One process serves several databases."""
    database = DATABASES.get(request.headers.get("X-Dossier", ""))
    if database is None:
        raise HTTPException(404, "Dossier inconnu.")
    with Session(request.app.state.engine_of(database), expire_on_commit=False) as db:
        yield db


Db = Annotated[Session, Depends(_database)]


def _user(request: Request, db: Db) -> User:
    """Returns the clerk who is logged in, or redirects to the login page."""
    user = accounts.user_of(db, request.cookies.get(COOKIE, ""))
    if user is None:
        wanted = f"{request.url.path}?{request.url.query}".rstrip("?") if request.method == "GET" else "/"
        raise HTTPException(303, headers={"Location": f"/connexion?suite={quote(wanted)}"})
    request.state.user = user
    return user


Clerk = Annotated[User, Depends(_user)]


def _read_token(token: str, cookie: str | None) -> shown_values.Shown:
    """Checks a form's CSRF token, and returns what the form showed. A wrong token gets a 403."""
    with suppress(ValueError):
        csrf, values = shown_values.unpack(token)
        if cookie and hmac.compare_digest(csrf.encode(), accounts.csrf_token(cookie).encode()):
            return values
    raise HTTPException(403, "Ce formulaire a expiré (jeton csrf invalide). Rechargez la page.")


def _shown(request: Request) -> shown_values.Shown:
    return getattr(request.state, "shown", {})


AsShown = Annotated[shown_values.Shown, Depends(_shown)]


async def check_request(request: Request) -> None:
    """Refuses a POST without its CSRF token, and any text with a NUL character, which Postgres cannot hold."""
    texts = [*request.query_params.values(), *request.path_params.values()]
    if request.method == "POST":
        form = await request.form()
        request.state.shown = _read_token(str(form.get("csrf", "")), request.cookies.get(COOKIE))
        texts += [value for _, value in form.multi_items()]
    if any("\0" in str(text) for text in texts):
        raise HTTPException(400, "La saisie contient un caractère nul.")


def set_session(response: Response, token: str) -> None:
    response.set_cookie(COOKIE, token, httponly=True, samesite="strict")


def page(request: Request, template: str, status: int = 200, **context: Any) -> Response:
    """Renders a template. A visitor with no cookie gets one, since the login form needs a CSRF token too."""
    cookie = request.cookies.get(COOKIE) or secrets.token_urlsafe(32)
    context |= {
        "csrf": accounts.csrf_token(cookie),
        "user": getattr(request.state, "user", None),
        "notice": NOTICES.get(request.query_params.get("fait", "")),
    }
    response = templates.TemplateResponse(request, template, context, status, HEADERS)
    if cookie != request.cookies.get(COOKIE):
        set_session(response, cookie)
    return response


def redirect(url: str, notice: str | None = None) -> Response:
    """Redirects with a 303. `notice` is the key of the message in `NOTICES` that the next page shows."""
    return RedirectResponse(f"{url}{'&' if '?' in url else '?'}fait={notice}" if notice else url, 303)
