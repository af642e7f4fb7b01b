"""Serves the routes that log a clerk in and out."""

import re
from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import Response

from paraphe.backoffice import accounts
from paraphe.backoffice.web import COOKIE, Db, page, redirect, set_session

router = APIRouter()
Text = Annotated[str, Form()]


@router.get("/connexion")
def show_form(request: Request, suite: str = "/commandes") -> Response:
    return page(request, "login.html", suite=suite)


@router.post("/connexion")
def log_in(
    request: Request, db: Db, identifiant: Text = "", mot_de_passe: Text = "", suite: Text = ""
) -> Response:
    token = accounts.log_in(db, identifiant.strip(), mot_de_passe)
    if token is None:
        error = "Identifiant ou mot de passe incorrect."
        return page(request, "login.html", 401, suite=suite, identifiant=identifiant, error=error)
    db.commit()
    # Only a local path is followed, so that a link cannot send the clerk on to another site.
    response = redirect(suite if re.match(r"/[a-z]", suite) else "/commandes")
    set_session(response, token)
    return response


@router.post("/deconnexion")
def log_out(request: Request, db: Db) -> Response:
    accounts.log_out(db, request.cookies[COOKIE])
    db.commit()
    response = redirect("/connexion")
    response.delete_cookie(COOKIE)
    return response
