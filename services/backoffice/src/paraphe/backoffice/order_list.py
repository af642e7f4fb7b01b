"""Serves the list of orders, its bulk change of status and its export."""

from datetime import date
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import Response
from sqlalchemy import select

from paraphe.backoffice import rules, shown_values
from paraphe.backoffice.models import Export, Order
from paraphe.backoffice.search import Search, find
from paraphe.backoffice.spreadsheet import to_csv
from paraphe.backoffice.web import AsShown, Clerk, Db, page, redirect

router = APIRouter()


@router.get("/")
def home() -> Response:
    return redirect("/commandes")


@router.get("/commandes")
def list_orders(request: Request, db: Db, user: Clerk, search: Annotated[Search, Query()]) -> Response:
    return page(request, "orders.html", search=search, results=find(db, search))


@router.post("/commandes/lot")
def change_many(
    request: Request,
    db: Db,
    user: Clerk,
    as_shown: AsShown,
    references: Annotated[list[str], Form(default_factory=list)],
    statut: Annotated[str, Form()] = "",
    retour: Annotated[str, Form()] = "",
) -> Response:
    """Changes the status of all the selected orders. If one of them cannot change, none does."""
    search = Search.model_validate(dict(parse_qsl(retour.partition("?")[2].replace("%00", ""))))
    selected = select(Order).where(Order.reference.in_(references)).order_by(Order.reference)
    orders = db.scalars(selected.with_for_update()).all()
    try:
        if not references:
            raise rules.RefusalError("Sélectionnez au moins une commande.")
        if unknown := set(references) - {order.reference for order in orders}:
            raise rules.RefusalError(f"Commande introuvable : {', '.join(sorted(unknown))}.")
        if stale := [
            order for order in orders if shown_values.is_stale(as_shown, shown_values.statuses(order))
        ]:
            if all(order.status == statut for order in orders):
                return redirect(search.url(), "deja")
            raise rules.StaleError(
                ", ".join(f"{order.reference} est maintenant {order.status}" for order in stale)
            )
        for order in orders:
            rules.change_status(order, user, statut)
    except rules.RefusalError as refusal:
        db.rollback()
        error = f"{refusal} Aucune commande n’a été modifiée."
        typed = {"references": references, "statut": statut}
        results = find(db, search)
        return page(
            request, "orders.html", refusal.status, search=search, results=results, error=error, typed=typed
        )
    db.commit()
    return redirect(search.url(), "lot")


@router.post("/commandes/export")
def export(db: Db, user: Clerk, search: Annotated[Search, Form()]) -> Response:
    orders = db.scalars(search.query()).all()
    db.add(Export(search=search.q.strip(), status=search.statut, row_count=len(orders), author=user.name))
    db.commit()
    headers = {"Content-Disposition": f'attachment; filename="commandes-{date.today()}.csv"'}
    return Response(to_csv(orders), media_type="text/csv", headers=headers)
