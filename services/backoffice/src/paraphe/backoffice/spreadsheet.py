"""Writes orders as a CSV file that French Excel opens with a double click."""

import csv
import io
from collections.abc import Iterable

from paraphe.backoffice.french import day
from paraphe.backoffice.models import Order

HEADER = ("Référence", "Date", "Client", "Statut", "Montant (€)", "Rue", "Code postal et ville")


def _as_text(value: str) -> str:
    """Puts an apostrophe before a value that a spreadsheet would otherwise run as a formula."""
    risky = value.lstrip().startswith(tuple("=+-@＝＋－＠")) or value.startswith(("\t", "\r", "\n"))
    return f"'{value}" if risky else value


def to_csv(orders: Iterable[Order]) -> bytes:
    output = io.StringIO()
    writer = csv.writer(output, delimiter=";")
    writer.writerow(HEADER)
    for order in orders:
        writer.writerow(
            (
                _as_text(order.reference),
                day(order.placed_on),
                _as_text(order.customer.name),
                order.status,
                f"{order.amount:.2f}".replace(".", ","),
                _as_text(order.street),
                # Alone in a cell, 07000 would lose its zero.
                _as_text(f"{order.postcode} {order.city}"),
            )
        )
    return output.getvalue().encode("utf-8-sig")  # Without the BOM, Excel garbles accents.
