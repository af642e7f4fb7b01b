"""Brings a slot to its baseline, and erases nothing that is not shown to be Paraphe's own."""

from paraphe.contracts.ignore import Ignore
from paraphe.contracts.target import Slot
from paraphe.evaluator.slots import adoption
from paraphe.evaluator.slots.connection import hold
from paraphe.evaluator.slots.journal import open_journal
from paraphe.evaluator.slots.outside_changes import OutsideChanges


async def settle_outside_changes(slot: Slot, ignore: Ignore, choice: OutsideChanges) -> None:
    """Keeps what was changed outside any trial as the baseline, or discards it."""
    if choice == "keep":
        async with hold(slot) as db:
            await adoption.adopt(db, slot.upkeep.leave_out)
    else:
        async with open_journal(slot) as journal:
            await journal.reset()
