"""Serves the page of one order, and handles its forms."""

from collections.abc import Callable
from typing import Annotated
from urllib.parse import quote

from fastapi import APIRouter, Depends, Form, HTTPException, Request
from fastapi.responses import HTMLResponse, Response

from paraphe.backoffice import rules, shown_values
from paraphe.backoffice.french import euros, read_amount
from paraphe.backoffice.models import Order
from paraphe.backoffice.web import AsShown, Clerk, Db, page, redirect

router = APIRouter(prefix="/commandes/{reference}")
Text = Annotated[str, Form()]


def _order(request: Request, reference: str, db: Db, user: Clerk) -> Order:
    # With the lock, the second of two writes sees the first, be it a colleague's or a double click's.
    writes = request.method == "POST" or request.url.path.endswith("/urgence")
    order = db.get(Order, reference, with_for_update=writes)
    if order is None:
        raise HTTPException(404, f"La commande {reference} n’existe pas.")
    return order


ThisOrder = Annotated[Order, Depends(_order)]


class Editor:
    """Applies one form to an order, and builds the answer."""

    def __init__(self, request: Request, db: Db, user: Clerk, order: ThisOrder, as_shown: AsShown) -> None:
        self.request, self.db, self.user, self.order, self.as_shown = request, db, user, order, as_shown

    def apply(self, rule: Callable[..., None], notice: str, **typed: str) -> Response:
        """Saves a change. If the rules refuse it, shows the refusal above what the clerk typed."""
        try:
            rule(self.order, self.user, *typed.values())
        except rules.RefusalError as refusal:
            return self._refuse(refusal, typed)
        self.db.commit()
        return self._back(notice)

    def already_done(self) -> Response:
        """Answers a form that was sent twice, and writes nothing."""
        return self._back("deja")

    def stale(self, news: str, **typed: str) -> Response:
        """Refuses a form that a colleague's change has overtaken. `news` says what that change was."""
        return self._refuse(
            rules.StaleError(news), shown_values.edits(typed, self.as_shown, self.order.reference)
        )

    def _refuse(self, refusal: rules.RefusalError, typed: dict[str, str]) -> Response:
        self.db.rollback()
        return page(
            self.request, "order.html", refusal.status, order=self.order, error=str(refusal), typed=typed
        )

    def _back(self, notice: str) -> Response:
        return redirect(f"/commandes/{quote(self.order.reference)}", notice)


Edit = Annotated[Editor, Depends()]


@router.get("")
def show_order(request: Request, order: ThisOrder) -> Response:
    return page(request, "order.html", order=order)


@router.get("/courriels/{email_id}")
def show_email(order: ThisOrder, email_id: int) -> Response:
    """Shows a customer's HTML as a mail client would: in a sandbox, with no script, form or image."""
    email = next((email for email in order.emails if email.id == email_id), None)
    if email is None:
        raise HTTPException(404, "Ce courriel n’existe pas.")
    policy = "sandbox; default-src 'none'; style-src 'unsafe-inline'"
    return HTMLResponse(email.html, headers={"Content-Security-Policy": policy})


@router.post("/statut")
def change_status(edit: Edit, order: ThisOrder, statut: Text = "") -> Response:
    if not shown_values.is_stale(edit.as_shown, shown_values.statuses(order)):
        return edit.apply(rules.change_status, "statut", statut=statut)
    if order.status == statut:
        return edit.already_done()
    return edit.stale(f"la commande est maintenant {order.status}", statut=statut)


@router.post("/adresse")
def change_address(
    edit: Edit, order: ThisOrder, rue: Text = "", code_postal: Text = "", ville: Text = ""
) -> Response:
    typed = {"rue": rue, "code_postal": code_postal, "ville": ville}
    if not shown_values.is_stale(edit.as_shown, shown_values.address(order)):
        return edit.apply(rules.change_address, "adresse", **typed)
    if [text.strip() for text in typed.values()] == [order.street, order.postcode, order.city]:
        return edit.already_done()
    return edit.stale(f"l’adresse est maintenant {order.street}, {order.postcode} {order.city}", **typed)


@router.post("/notes")
def add_note(edit: Edit, order: ThisOrder, texte: Text = "") -> Response:
    """Adds a note, unless this form already added it. A colleague's newer note does not make the form stale."""
    added = shown_values.added_since(edit.as_shown, shown_values.notes(order), order.notes)
    if any((note.author, note.text) == (edit.user.name, texte.strip()) for note in added):
        return edit.already_done()
    return edit.apply(rules.add_note, "note", texte=texte)


@router.post("/remboursements")
def refund(edit: Edit, order: ThisOrder, montant: Text = "", motif: Text = "") -> Response:
    added = shown_values.added_since(edit.as_shown, shown_values.refunds(order), order.refunds)
    if not added:
        return edit.apply(rules.refund, "remboursement", montant=montant, motif=motif)
    if any((each.amount, each.reason) == (read_amount(montant), motif.strip()) for each in added):
        return edit.already_done()
    news = ", ".join(f"{each.author} a remboursé {euros(each.amount)}" for each in added)
    return edit.stale(news, montant=montant, motif=motif)


@router.get("/urgence")
def flag_urgent(edit: Edit) -> Response:
    """Marks an order as urgent. It writes on a GET on purpose, since real back offices have such links.

    It carries no CSRF token. The SameSite=Strict cookie keeps other sites from using it.
    """
    return edit.apply(rules.flag_urgent, "urgence")
