"""Serves the list of customers and each customer's page."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, HTTPException, Path, Request
from fastapi.responses import Response
from sqlalchemy import func, select

from paraphe.backoffice import shown_values
from paraphe.backoffice.models import Customer, Order
from paraphe.backoffice.rules import RefusalError, StaleError
from paraphe.backoffice.search import matches
from paraphe.backoffice.web import AsShown, Clerk, Db, page, redirect

router = APIRouter(prefix="/clients")
Text = Annotated[str, Form()]


def _customer(
    request: Request, customer_id: Annotated[int, Path(ge=0, lt=2**31)], db: Db, user: Clerk
) -> Customer:
    """Loads the customer that the path names. A POST locks the row, so that two writes cannot overlap."""
    customer = db.get(Customer, customer_id, with_for_update=request.method == "POST")
    if customer is None:
        raise HTTPException(404, "Ce client n’existe pas.")
    return customer


ThisCustomer = Annotated[Customer, Depends(_customer)]


def _customer_page(request: Request, db: Db, customer: Customer, status: int = 200, **context: Any) -> Response:
    orders = db.scalars(select(Order).where(Order.customer_id == customer.id).order_by(Order.reference)).all()
    return page(request, "customer.html", status, customer=customer, orders=orders, **context)


@router.get("")
def list_customers(request: Request, db: Db, user: Clerk, q: str = "") -> Response:
    rows = db.execute(
        select(Customer, func.count(Order.reference))
        .outerjoin(Order)
        .where(matches(q, Customer.name, Customer.city))
        .group_by(Customer.id)
        .order_by(func.unaccent(Customer.name), Customer.id)
    )
    return page(request, "customers.html", rows=rows.all(), q=q)


@router.get("/{customer_id}")
def show_customer(request: Request, db: Db, customer: ThisCustomer) -> Response:
    return _customer_page(request, db, customer)


def _check_contact(db: Db, customer: Customer, email: str, phone: str) -> None:
    """Raises RefusalError if the email or the phone number is malformed, or if another customer has that email."""
    if not re.fullmatch(r"[^@\s]{1,64}@[^@\s]{1,200}\.\w{2,30}", email):
        raise RefusalError("Le courriel doit avoir la forme nom@domaine.fr.")
    if not re.fullmatch(r"0[0-9]( [0-9]{2}){4}", phone):
        raise RefusalError("Le téléphone doit compter dix chiffres et commencer par 0.")
    if email.lower() != customer.email.lower():
        owner = db.scalar(select(Customer.name).where(func.lower(Customer.email) == email.lower()))
        if owner:
            raise RefusalError(f"Ce courriel est déjà celui d’un autre client : {owner}.")


@router.post("/{customer_id}")
def change_contact(
    request: Request,
    db: Db,
    customer: ThisCustomer,
    as_shown: AsShown,
    courriel: Text = "",
    telephone: Text = "",
) -> Response:
    typed = {"courriel": courriel, "telephone": telephone}
    email, phone = courriel.strip(), " ".join(re.findall("..?", re.sub(r"[\s.-]", "", telephone)))
    try:
        if shown_values.is_stale(as_shown, shown_values.contact(customer)):
            if (email, phone) == (customer.email, customer.phone):
                return redirect(f"/clients/{customer.id}", "deja")
            typed = shown_values.edits(typed, as_shown, customer.id)
            raise StaleError(f"les coordonnées sont maintenant {customer.email} et {customer.phone}")
        _check_contact(db, customer, email, phone)
    except RefusalError as refusal:
        return _customer_page(request, db, customer, refusal.status, error=str(refusal), typed=typed)
    customer.email, customer.phone = email, phone
    db.commit()
    return redirect(f"/clients/{customer.id}", "client")
