"""Keeps numbered clones of an adopted database from one run to the next, for copies that a cluster serves."""

from datetime import datetime

from paraphe.contracts.target import Slot
from paraphe.evaluator.slots import cloning
from paraphe.evaluator.slots.adoption_state import read_adoption
from paraphe.evaluator.slots.catalog import Connection, value_of
from paraphe.evaluator.slots.cloning import CloneMark
from paraphe.evaluator.slots.connection import LONGEST_TRIAL, hold, reaching
from paraphe.service.errors import InputError

_HOLDER = "paraphe clone"


async def keep_clones(template: Slot, count: int) -> list[str]:
    """Leaves exactly `count` clones of the template's last adoption, and returns their names.

    While the clones are as they should be, the template is only read, so it may be in use.
    """
    names = [f"{template.database_name}_copy_{number}" for number in range(count)]
    if names and len(names[-1].encode()) > cloning.LONGEST_NAME:
        raise InputError(f"{names[-1]} is too long for a database's name. Give the template a shorter one.")
    async with cloning.hold_template(template) as db:
        current = []
        for mark in await cloning.clones_of(db, template.database_name):
            if mark.holder != _HOLDER:
                continue
            if mark.paraphe_clone in names and await _is_current(template.on_database(mark.paraphe_clone), db):
                current.append(mark.paraphe_clone)
            else:
                async with hold(
                    template.on_database(mark.paraphe_clone), LONGEST_TRIAL
                ):  # A trial may be on it.
                    await cloning.drop(db, mark)
        for name in names:
            if name not in current:
                await _add(db, template, name)
    return names


async def _add(db: Connection, template: Slot, name: str) -> None:
    if adoption := await read_adoption(db):  # No target is at hand, so the adoption says what is left out.
        template = template.leaving_out(adoption.leave_out)
    await cloning.check_can_be_cloned(db, template)
    mark = CloneMark(paraphe_clone=name, template=template.database_name, holder=_HOLDER)
    await cloning.make_slot(db, template, mark)


async def check_current(template: Slot, clones: list[Slot]) -> None:
    """Raises InputError if the template was adopted again since a clone was made, which would then hold old data."""
    async with reaching(template) as db:
        for clone in clones:
            if not await _is_current(clone, db):
                raise InputError(
                    f"{clone.name} is older than the last adoption of {template.name}. Run `paraphe clone` again: "
                    "on Kubernetes, `helm upgrade` does.",
                    "target",
                )


async def _is_current(clone: Slot, template: Connection) -> bool:
    async with reaching(clone) as db:
        return await _adopted_at(db) == (await _adopted_at(template) or "never")


async def _adopted_at(db: Connection) -> datetime | None:
    """Returns when the database was adopted. Returns None if it is not, as with a clone that was left half made."""
    adoption = await read_adoption(db)
    if adoption is None or adoption.shape["database"] != db.info.dbname:
        return None
    adopted_at: datetime = await value_of(db, "SELECT adopted_at FROM paraphe.adoption")
    return adopted_at
