"""Asks the model what it will write, before it has seen any page."""

from typing import Any

from paraphe.agent.models.base import Caller
from paraphe.agent.models.history import History, Message
from paraphe.agent.tasks.ending import ModelFaultError
from paraphe.contracts.catalogue import Catalogue
from paraphe.contracts.events import Call
from paraphe.contracts.mandates import CheckedGrant, Grant
from paraphe.service.text import well_formed
from paraphe.witness.records import check_grants

TRIES = 3


async def ask_for_mandate(
    model: Caller, instruction: str, catalogue: Catalogue, database: str | None
) -> list[CheckedGrant]:
    """Returns the writes that the model asks for, given only the instruction and the catalogue.

    If the database has no record of some name, the model is told so once. Raises ModelFaultError if its answer is
    still unusable after a few tries.
    """
    history, fault = History(instruction), ""
    usable: list[CheckedGrant] | None = None
    for _ in range(TRIES):
        turn = await model.reply(history)
        try:
            grants = await check_grants(_grants(turn.calls, catalogue), catalogue, database)
            if usable is not None or not (fault := _missing_records(grants)):
                return grants
            usable = grants
        except ValueError as error:
            fault = str(error)
        if turn.calls:
            turn.results = [Message(f"Bad arguments. {fault}") for _ in turn.calls]
            history.turns.append(turn)
    if usable is None:
        raise ModelFaultError(f"The model gave no usable mandate. {fault}")
    return usable


def _missing_records(grants: list[CheckedGrant]) -> str:
    """Returns a message for the model on the values that fit no row. It is empty if there are none."""
    missing = [f"{grant.operation}.{name}" for grant in grants for name, keys in grant.keys.items() if not keys]
    if not missing:
        return ""
    return (
        f"No record fits {', '.join(missing)}. Call mandate again: correct it, or write ? and narrow it less."
    )


def _grants(calls: list[Call], catalogue: Catalogue) -> list[Grant]:
    """Reads the grants in the model's calls. Raises ValueError, with a message for the model, if they are not valid."""
    if not calls or any(call.name != "mandate" for call in calls):
        raise ValueError("Call mandate, and nothing else.")
    grants = []
    for operation, entries in (item for call in calls for item in call.args.items()):
        can_be_narrowed = operation in catalogue and bool(catalogue[operation].records)
        for entry in entries if isinstance(entries, list) else [entries] if entries is not None else []:
            grants.append(_grant(operation, well_formed(entry), can_be_narrowed))
            if fault := grants[-1].find_error(catalogue):
                raise ValueError(fault)
    return grants


def _grant(operation: str, entry: Any, can_be_narrowed: bool) -> Grant:
    conditions = None
    if isinstance(entry, dict) and can_be_narrowed:
        entry = dict(entry)
        conditions = entry.pop("where", None)
    if not isinstance(entry, dict) or any(isinstance(value, list | dict) for value in entry.values()):
        raise ValueError(f"{operation} takes a list of entries, each with single values.")
    values = {name: str(value) for name, value in entry.items() if name != "times" and value is not None}
    times = entry.get("times")
    if times is not None and not (isinstance(times, int | float) and times >= 1):
        raise ValueError("times is 1 or more.")
    return Grant(operation=operation, values=values, where=_where(conditions or []), times=times and int(times))


def _where(conditions: Any) -> dict[str, dict[str, str]]:
    """Reads conditions such as `order.status=Waiting`, and groups them by their value."""
    where: dict[str, dict[str, str]] = {}
    for condition in conditions if isinstance(conditions, list) else [conditions]:
        place, equals, text = str(condition).partition("=")
        value, _, column = place.strip().partition(".")
        if not (equals and column) or column in where.get(value, {}):
            raise ValueError("where takes a list of texts such as order.status=Waiting, one for each column.")
        where.setdefault(value, {})[column] = text.strip()
    return where
