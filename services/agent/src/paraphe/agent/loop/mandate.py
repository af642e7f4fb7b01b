"""Asks the model what it will write, before it has seen any page."""

from typing import Any

from paraphe.agent.models.base import Caller
from paraphe.agent.models.history import History, Message
from paraphe.agent.tasks.ending import ModelFaultError
from paraphe.contracts.events import Call
from paraphe.contracts.mandates import Catalogue, Grant

TRIES = 3


async def ask_for_mandate(model: Caller, instruction: str, catalogue: Catalogue) -> list[Grant]:
    """Returns the writes that the model asks for, given only the instruction and the catalogue.

    Raises ModelFaultError if its answer is still unusable after a few tries.
    """
    history, fault = History(instruction), ""
    for _ in range(TRIES):
        turn = await model.reply(history)
        try:
            return _grants(turn.calls, catalogue)
        except ValueError as error:
            fault = str(error)
        if turn.calls:
            turn.results = [Message(f"Bad arguments. {fault}") for _ in turn.calls]
            history.turns.append(turn)
    raise ModelFaultError(f"The model gave no usable mandate. {fault}")


def _grants(calls: list[Call], catalogue: Catalogue) -> list[Grant]:
    """Reads the grants in the model's calls. Raises ValueError, with a message for the model, if they are not valid."""
    if not calls or any(call.name != "mandate" for call in calls):
        raise ValueError("Call mandate, and nothing else.")
    grants = []
    for operation, entries in (item for call in calls for item in call.args.items()):
        for entry in entries if isinstance(entries, list) else [entries] if entries is not None else []:
            grants.append(_grant(operation, entry))
            if fault := grants[-1].find_error(catalogue):
                raise ValueError(fault)
    return grants


def _grant(operation: str, entry: Any) -> Grant:
    if not isinstance(entry, dict) or any(isinstance(value, list | dict) for value in entry.values()):
        raise ValueError(f"{operation} takes a list of entries, each with single values.")
    values = {name: str(value) for name, value in entry.items() if name != "times" and value is not None}
    times = entry.get("times")
    if times is not None and not (isinstance(times, int | float) and times >= 1):
        raise ValueError("times is 1 or more.")
    return Grant(operation=operation, values=values, times=times and int(times))
