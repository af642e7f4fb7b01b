"""Records what a form showed when it was drawn, so that a stale or repeated form can be told from a fresh one.

The record travels in the form's CSRF token. A field of its own would be one more thing for every client, policy
and operator to know.
"""

import base64
import json
from typing import TypeVar

from pydantic import TypeAdapter

from paraphe.backoffice.models import Customer, Order

Shown = dict[str, str]
"""This maps `record/field` to the value that a form showed."""
Row = TypeVar("Row")
_SHOWN = TypeAdapter(Shown)


def pack(csrf: str, shown: Shown) -> str:
    """Returns a form's token, which joins the CSRF token and what the form shows."""
    return f"{csrf}.{base64.urlsafe_b64encode(json.dumps(shown).encode()).decode()}"


def unpack(token: str) -> tuple[str, Shown]:
    """Splits a form's token into the CSRF token and what the form showed.

    A bare CSRF token gives no values. Raises ValueError if the token is malformed.
    """
    csrf, _, packed = token.partition(".")
    return csrf, _SHOWN.validate_json(base64.urlsafe_b64decode(packed)) if packed else {}


def is_stale(shown: Shown, now: Shown) -> bool:
    """Returns whether any value that the form showed has changed since."""
    return any(shown.get(name, value) != value for name, value in now.items())


def edits(typed: dict[str, str], shown: Shown, record: str | int) -> dict[str, str]:
    """Returns the fields that the clerk changed.

    When the form is drawn again, the others take the colleague's values.
    """
    return {name: text for name, text in typed.items() if shown.get(f"{record}/{name}") != text}


def _of(record: str | int, **values: str) -> Shown:
    return {f"{record}/{name}": value for name, value in values.items()}


def statuses(*orders: Order) -> Shown:
    return {f"{order.reference}/statut": order.status for order in orders}


def address(order: Order) -> Shown:
    return _of(order.reference, rue=order.street, code_postal=order.postcode, ville=order.city)


def contact(customer: Customer) -> Shown:
    return _of(customer.id, courriel=customer.email, telephone=customer.phone)


def notes(order: Order) -> Shown:
    return _of(order.reference, notes=str(len(order.notes)))


def refunds(order: Order) -> Shown:
    return _of(order.reference, refunds=str(len(order.refunds)))


def added_since(shown: Shown, counted: Shown, rows: list[Row]) -> list[Row]:
    """Returns the rows that were added after the form was drawn.

    `counted` is the current result of `notes` or `refunds`. A count is enough, because such rows are only ever
    added.
    """
    (name,) = counted
    count = shown.get(name, "")
    return rows[int(count) :] if count.isdecimal() else []
