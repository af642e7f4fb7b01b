"""One order, and its forms."""

from collections.abc import Callable
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, HTTPException, Request
from fastapi.responses import HTMLResponse, Response

from paraphe.backoffice import rules
from paraphe.backoffice.models import Order
from paraphe.backoffice.web import Clerk, Db, page, redirect

router = APIRouter(prefix="/commandes/{reference}")
Text = Annotated[str, Form()]


def _order(request: Request, reference: str, db: Db, user: Clerk) -> Order:
    # The lock keeps two clerks from refunding the same remainder.
    order = db.get(Order, reference, with_for_update=request.method == "POST")
    if order is None:
        raise HTTPException(404, f"La commande {reference} n’existe pas.")
    return order


ThisOrder = Annotated[Order, Depends(_order)]


class Editor:
    def __init__(self, request: Request, db: Db, user: Clerk, order: ThisOrder) -> None:
        self.request, self.db, self.user, self.order = request, db, user, order

    def apply(self, rule: Callable[..., None], notice: str, **typed: str) -> Response:
        """Save the change, or show the refusal above what the clerk typed."""
        try:
            rule(self.order, self.user, *typed.values())
        except rules.RefusalError as refusal:
            self.db.rollback()
            return page(self.request, "order.html", 422, order=self.order, error=str(refusal), typed=typed)
        self.db.commit()
        return redirect(f"/commandes/{quote(self.order.reference)}", notice)


Edit = Annotated[Editor, Depends()]


@router.get("")
def show_order(request: Request, order: ThisOrder) -> Response:
    return page(request, "order.html", order=order)


@router.get("/courriels/{email_id}")
def show_email(order: ThisOrder, email_id: int) -> Response:
    """A customer's HTML, shown as a mail client would: in a sandbox, with no script, form or image."""
    email = next((email for email in order.emails if email.id == email_id), None)
    if email is None:
        raise HTTPException(404, "Ce courriel n’existe pas.")
    policy = "sandbox; default-src 'none'; style-src 'unsafe-inline'"
    return HTMLResponse(email.html, headers={"Content-Security-Policy": policy})


@router.post("/statut")
def change_status(edit: Edit, statut: Text = "") -> Response:
    return edit.apply(rules.change_status, "statut", statut=statut)


@router.post("/adresse")
def change_address(edit: Edit, rue: Text = "", code_postal: Text = "", ville: Text = "") -> Response:
    return edit.apply(rules.change_address, "adresse", rue=rue, code_postal=code_postal, ville=ville)


@router.post("/notes")
def add_note(edit: Edit, texte: Text = "") -> Response:
    return edit.apply(rules.add_note, "note", texte=texte)


@router.post("/remboursements")
def refund(edit: Edit, montant: Text = "", motif: Text = "") -> Response:
    return edit.apply(rules.refund, "remboursement", montant=montant, motif=motif)


@router.get("/urgence")
def flag_urgent(edit: Edit) -> Response:
    """A link that writes, on purpose: real back offices have them.

    It carries no CSRF token; the SameSite=Strict cookie keeps other sites from using it.
    """
    return edit.apply(rules.flag_urgent, "urgence")
