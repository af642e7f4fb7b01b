"""Asks the model what it will write, before it has seen any page."""

from collections.abc import Awaitable, Callable
from functools import partial
from typing import Any, TypeVar

from paraphe.agent.live.witness import TaskWitness
from paraphe.agent.models.base import ModelCaller
from paraphe.agent.models.history import History, Message
from paraphe.agent.tasks.ending import ModelFaultError
from paraphe.contracts.catalogue import Catalogue
from paraphe.contracts.events import Call, Mandated
from paraphe.contracts.mandates import CheckedGrant, Clause, Grant, in_words
from paraphe.service.text import well_formed
from paraphe.witness.connection import WitnessError

TRIES = 3
Found = TypeVar("Found")


class MandateLookup:
    """Asks the witness about a mandate's records, if there is one.

    If it fails in an `attended` task, the work goes on without it. A trial stops, since it would measure something else.
    """

    def __init__(self, witness: TaskWitness | None, catalogue: Catalogue, attended: bool) -> None:
        self._witness, self._catalogue, self._attended = witness, catalogue, attended
        self.has_failed = False

    async def columns(self) -> dict[str, list[str]]:
        return await self._ask(TaskWitness.columns) or {}

    async def check(self, grants: list[Grant]) -> list[CheckedGrant]:
        checked = await self._ask(lambda witness: witness.check_grants(grants))
        return checked or [CheckedGrant(**dict(grant)) for grant in grants]

    async def describe(self, grants: list[CheckedGrant]) -> Mandated:
        """Returns the event that the operator signs. The records' values are in its clauses, which no model reads."""
        clauses = [Clause.of(grant, self._catalogue[grant.operation]) for grant in grants]
        for grant, clause in zip(grants, clauses, strict=True) if self._attended else ():
            clause.records = await self._ask(partial(TaskWitness.present_values, grant=grant)) or []
        return Mandated(
            grants=[grant.stated for grant in grants],
            clauses=clauses,
            message=in_words(grants, self._catalogue),
            witness=None if self._witness is None else "unavailable" if self.has_failed else "present",
        )

    async def _ask(self, question: Callable[[TaskWitness], Awaitable[Found]]) -> Found | None:
        if self._witness is None or self.has_failed:
            return None
        try:
            return await question(self._witness)
        except WitnessError:
            if not self._attended:
                raise
            self.has_failed = True
            return None


async def ask_for_mandate(
    model: ModelCaller, instruction: str, catalogue: Catalogue, lookup: MandateLookup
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
            grants = await lookup.check(_grants(turn.calls, catalogue))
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
