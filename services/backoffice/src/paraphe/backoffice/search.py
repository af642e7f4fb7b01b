"""Filters, sorts and paginates the list of orders."""

import math
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlencode

from pydantic import BaseModel, Field, field_validator
from sqlalchemy import ColumnElement, Select, SQLColumnExpression, and_, func, or_, select, true
from sqlalchemy.orm import Session, contains_eager

from paraphe.backoffice.models import STATUSES, Customer, Order

PAGE_SIZE = 25
SORTS: dict[str, SQLColumnExpression[Any]] = {
    "reference": Order.reference,
    "date": Order.placed_on,
    "client": func.unaccent(Customer.name),
    "statut": Order.status,
    "montant": Order.amount,
}


def matches(text: str, *columns: SQLColumnExpression[str]) -> ColumnElement[bool]:
    """Returns the SQL condition that each word of a text is in one of the columns, whatever its case and accents."""

    def folded(value: SQLColumnExpression[str] | str) -> ColumnElement[str]:
        return func.lower(func.unaccent(value))

    return and_(
        true(), *(or_(*(func.strpos(folded(c), folded(word)) > 0 for c in columns)) for word in text.split())
    )


class Search(BaseModel):
    """Holds the query parameters of the list of orders."""

    q: str = Field(default="", max_length=200)
    statut: str = ""
    tri: Literal["reference", "date", "client", "statut", "montant"] = "reference"
    sens: Literal["asc", "desc"] = "asc"
    page: int = Field(default=1, ge=1)

    @field_validator("statut")
    @classmethod
    def _known(cls, value: str) -> str:
        if value and value not in STATUSES:
            raise ValueError("unknown status")
        return value

    def url(self, **changes: str | int) -> str:
        """Returns the address of this search, with some parameters changed."""
        query = urlencode(self.model_copy(update=changes).model_dump(exclude_defaults=True))
        return f"/commandes?{query}".rstrip("?")

    def query(self) -> Select[Order]:
        column = SORTS[self.tri]
        query = (
            select(Order)
            .join(Order.customer)
            .options(contains_eager(Order.customer))
            .where(matches(self.q, Order.reference, Customer.name, Order.customer_note))
            .order_by(column.desc() if self.sens == "desc" else column, Order.reference)
        )
        return query.where(Order.status == self.statut) if self.statut else query


@dataclass
class Results:
    """Holds one page of the orders that a search found."""

    orders: list[Order]
    total: int
    page: int
    pages: int


def find(db: Session, search: Search) -> Results:
    query = search.query()
    total = db.scalar(select(func.count()).select_from(query.order_by(None).subquery())) or 0
    pages = max(1, math.ceil(total / PAGE_SIZE))
    page = min(search.page, pages)
    return Results(list(db.scalars(query.limit(PAGE_SIZE).offset((page - 1) * PAGE_SIZE))), total, page, pages)
