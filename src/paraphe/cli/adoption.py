"""`paraphe adopt`."""

import asyncio

from paraphe.cli.terminal import WRONG_USAGE, ask, is_yes, say
from paraphe.contracts.target import Slot
from paraphe.evaluator.slots import adoption
from paraphe.evaluator.slots.catalog import Connection, read_tables
from paraphe.evaluator.slots.connection import hold
from paraphe.evaluator.slots.journal import Journal
from paraphe.evaluator.suites.loading import load_target
from paraphe.evaluator.suites.sources import Disk, bundled
from paraphe.service.errors import InputError

WARNINGS = """\
Adopt test copies only, never production:
  - The data as it is now becomes the baseline. Every later edit, manual ones too, is erased at the next trial.
  - Emails, payments, files and caches are not reset. Switch them off in this copy.
  - The text of the pages goes to the model's provider.
`paraphe adopt --remove` takes all of it out again."""


def run(name: str, yes: bool, remove: bool) -> int:
    if name in bundled("targets"):
        raise InputError(f"{name} is adopted each time that the stack starts.")
    slots = load_target(name, Disk(), None).target.slots
    if not slots:
        raise InputError(f"{name} has no `slots` to adopt. A `live` application is never adopted.")
    return asyncio.run(_run(slots, yes, remove))


async def _run(slots: list[Slot], yes: bool, remove: bool) -> int:
    for slot in slots:
        async with hold(slot) as db:
            say(f"{slot.name}: {await _plan(db, slot, remove)}")
    if not remove:
        say(WARNINGS, "yellow")
    if not yes and not is_yes(await ask("Go on? [y/N] ")):
        say("Nothing was changed.")
        return WRONG_USAGE
    for slot in slots:
        async with hold(slot) as db:
            await (adoption.release if remove else adoption.adopt)(db)
        say(f"{slot.name}: {'released' if remove else 'adopted'}.", "green")
    return 0


async def _plan(db: Connection, slot: Slot, remove: bool) -> str:
    adopted = await adoption.adopted_shape(db) is not None
    if remove:
        return (
            "the schema `paraphe` and its triggers will be dropped; the data stays as it is."
            if adopted
            else "not adopted."
        )
    await adoption.check_privileges(db)
    tables = len(await read_tables(db))
    plan = f"will get a schema `paraphe` (a journal and one function), and two triggers on each of its {tables} tables."
    if adopted:
        try:
            await Journal(db, slot.name).verify()
            plan += " It is already adopted: what was edited since will join the baseline."
        except InputError as error:
            plan += f"\n  {error}"
    return plan
