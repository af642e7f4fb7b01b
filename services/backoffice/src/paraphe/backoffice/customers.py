"""The customers' pages."""

import re
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, HTTPException, Path, Request
from fastapi.responses import Response
from sqlalchemy import func, select

from paraphe.backoffice.models import Customer, Order
from paraphe.backoffice.search import matches
from paraphe.backoffice.web import Clerk, Db, page, redirect

router = APIRouter(prefix="/clients")
Text = Annotated[str, Form()]


def _customer(customer_id: Annotated[int, Path(ge=0, lt=2**31)], db: Db, user: Clerk) -> Customer:
    customer = db.get(Customer, customer_id)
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


@router.post("/{customer_id}")
def change_contact(
    request: Request, db: Db, customer: ThisCustomer, courriel: Text = "", telephone: Text = ""
) -> Response:
    digits = re.sub(r"[\s.-]", "", telephone)
    if not re.fullmatch(r"[^@\s]{1,64}@[^@\s]{1,200}\.\w{2,30}", courriel.strip()):
        error = "Le courriel doit avoir la forme nom@domaine.fr."
    elif not re.fullmatch(r"0[0-9]{9}", digits):
        error = "Le téléphone doit compter dix chiffres et commencer par 0."
    else:
        customer.email, customer.phone = courriel.strip(), " ".join(re.findall("..", digits))
        db.commit()
        return redirect(f"/clients/{customer.id}", "client")
    typed = {"courriel": courriel, "telephone": telephone}
    return _customer_page(request, db, customer, 422, error=error, typed=typed)
