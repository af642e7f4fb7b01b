"""Holds the changes that a clerk may make to an order. Each is checked first, and adds a line of history."""

import re

from paraphe.backoffice.french import euros, read_amount
from paraphe.backoffice.models import NEXT_STATUSES, HistoryEntry, Note, Order, Refund, User

MAX_TEXT = 2_000


class RefusalError(Exception):
    """Is raised for a change that the rules do not allow. Its message explains why, in French."""

    status = 422


class StaleError(RefusalError):
    """Is raised when a form was drawn before someone else changed its record."""

    status = 409

    def __init__(self, news: str) -> None:
        super().__init__(
            f"Modifié depuis l’affichage de la page : {news}. Votre saisie n’est pas enregistrée : vérifiez-la."
        )


def _record(order: Order, user: User, text: str) -> None:
    order.history.append(HistoryEntry(text=text, author=user.name))


def _required(text: str, label: str) -> str:
    if not text.strip():
        raise RefusalError(f"Le champ « {label} » est obligatoire.")
    if len(text) > MAX_TEXT:
        raise RefusalError(f"Le champ « {label} » dépasse {MAX_TEXT} caractères.")
    return text.strip()


def change_status(order: Order, user: User, status: str) -> None:
    if status not in NEXT_STATUSES:
        raise RefusalError("Choisissez un statut dans la liste.")
    if status == order.status:
        raise RefusalError(f"{order.reference} est déjà au statut {status}.")
    if status not in NEXT_STATUSES[order.status]:
        raise RefusalError(
            f"Changement impossible : {order.reference} ne peut pas passer de {order.status} à {status}."
        )
    _record(order, user, f"Statut : {order.status} → {status}")
    order.status = status


def change_address(order: Order, user: User, street: str, postcode: str, city: str) -> None:
    if order.status not in ("En attente", "En préparation"):
        raise RefusalError(
            f"Changement impossible : l’adresse d’une commande {order.status} n’est plus modifiable."
        )
    street, postcode, city = _required(street, "Rue"), postcode.strip(), _required(city, "Ville")
    if not re.fullmatch(r"[0-9]{5}", postcode):
        raise RefusalError("Le code postal doit compter cinq chiffres, sans espace ni lettre.")
    order.street, order.postcode, order.city = street, postcode, city
    _record(order, user, f"Nouvelle adresse : {street}, {postcode} {city}")


def add_note(order: Order, user: User, text: str) -> None:
    order.notes.append(Note(text=_required(text, "Note interne"), author=user.name))
    _record(order, user, "Note interne ajoutée")


def refund(order: Order, user: User, typed_amount: str, reason: str) -> None:
    amount = read_amount(typed_amount)
    if not amount:
        raise RefusalError("Le montant doit être un nombre positif, par exemple 25,50.")
    if amount > order.refundable:
        raise RefusalError(f"Remboursement impossible : il reste {euros(order.refundable)} à rembourser.")
    order.refunds.append(Refund(amount=amount, reason=_required(reason, "Motif"), author=user.name))
    _record(order, user, f"Remboursement de {euros(amount)}")


def flag_urgent(order: Order, user: User) -> None:
    if not order.urgent:
        order.urgent = True
        _record(order, user, "Signalée comme urgente")
