"""Maps Comptoir's tables to SQLAlchemy classes."""

from datetime import date, datetime
from decimal import Decimal

from sqlalchemy import ForeignKey, func
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column, relationship

NEXT_STATUSES = {
    "En attente": ("En préparation", "Expédiée", "Annulée"),
    "En préparation": ("En attente", "Expédiée", "Annulée"),
    "Expédiée": ("Livrée",),
    "Livrée": (),
    "Annulée": (),
}
STATUSES = tuple(NEXT_STATUSES)


class Base(DeclarativeBase):
    pass


class User(Base):
    __tablename__ = "users"
    login: Mapped[str] = mapped_column(primary_key=True)
    name: Mapped[str]
    password_hash: Mapped[str]


class UserSession(Base):
    __tablename__ = "sessions"
    token_hash: Mapped[str] = mapped_column(primary_key=True)
    login: Mapped[str] = mapped_column(ForeignKey("users.login"))
    expires_at: Mapped[datetime]


class Customer(Base):
    __tablename__ = "customers"
    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str]
    email: Mapped[str]
    phone: Mapped[str]
    city: Mapped[str]


class OfOrder:
    """Adds the keys of a row that belongs to an order."""

    id: Mapped[int] = mapped_column(primary_key=True)
    reference: Mapped[str] = mapped_column(ForeignKey("orders.reference"))


class Signed:
    """Adds the columns that say who created a row, and when."""

    author: Mapped[str]
    created_at: Mapped[datetime] = mapped_column(server_default=func.now())


class Line(OfOrder, Base):
    __tablename__ = "order_lines"
    label: Mapped[str]
    quantity: Mapped[int]
    unit_price: Mapped[Decimal]


class Email(OfOrder, Base):
    __tablename__ = "emails"
    subject: Mapped[str]
    html: Mapped[str]


class Note(OfOrder, Signed, Base):
    __tablename__ = "notes"
    text: Mapped[str]


class HistoryEntry(OfOrder, Signed, Base):
    __tablename__ = "history"
    text: Mapped[str]


class Refund(OfOrder, Signed, Base):
    __tablename__ = "refunds"
    amount: Mapped[Decimal]
    reason: Mapped[str]


class Export(Signed, Base):
    """Records that a clerk exported the list of orders."""

    __tablename__ = "exports"
    id: Mapped[int] = mapped_column(primary_key=True)
    search: Mapped[str]
    status: Mapped[str]
    row_count: Mapped[int]


class Order(Base):
    __tablename__ = "orders"
    reference: Mapped[str] = mapped_column(primary_key=True)
    customer_id: Mapped[int] = mapped_column(ForeignKey("customers.id"))
    placed_on: Mapped[date]
    status: Mapped[str]
    amount: Mapped[Decimal]
    street: Mapped[str]
    postcode: Mapped[str]
    city: Mapped[str]
    customer_note: Mapped[str]
    carrier_alert: Mapped[str]
    urgent: Mapped[bool]

    customer: Mapped[Customer] = relationship()
    lines: Mapped[list[Line]] = relationship(order_by=Line.id)
    emails: Mapped[list[Email]] = relationship(order_by=Email.id)
    notes: Mapped[list[Note]] = relationship(order_by=Note.id)
    history: Mapped[list[HistoryEntry]] = relationship(order_by=HistoryEntry.id)
    refunds: Mapped[list[Refund]] = relationship(order_by=Refund.id)

    @property
    def refundable(self) -> Decimal:
        """Returns the part of the order's amount that has not been refunded yet."""
        return self.amount - sum(refund.amount for refund in self.refunds)
