"""`paraphe adopt`."""

import asyncio

from paraphe.authoring import proposing
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.target import Slot
from paraphe.evaluator.slots import adoption
from paraphe.evaluator.slots.adopted import Adoption, read_adoption
from paraphe.evaluator.slots.catalog import Connection, differences, read_tables, shape_of, value_of
from paraphe.evaluator.slots.connection import hold
from paraphe.evaluator.slots.privileges import check_privileges
from paraphe.evaluator.suites.loading import load_target
from paraphe.evaluator.suites.sources import Disk, bundled
from paraphe.service.errors import InputError
from paraphe.service.settings import Settings
from paraphe.workflows.terminal import WRONG_USAGE, ask, is_yes, say

WARNINGS = """\
Adopt test copies only, never production:
  - The data as it is now becomes the baseline. Every later edit, manual ones too, is erased at the next trial.
  - Emails, payments, files and caches are not reset. Switch them off in this copy.
  - The text of the pages goes to the model's provider.
`paraphe adopt --remove` takes all of it out again."""
TRIAL_UNDONE = "A trial was not reset: all that was written since it began will be undone first."


def run(
    name: str, yes: bool, remove: bool, propose: bool | None = None, settings: Settings | None = None
) -> int:
    if name in bundled("targets"):
        raise InputError(f"{name} is adopted each time that the stack starts.")
    target = load_target(name, Disk(), None).target
    if not target.slots:
        raise InputError(f"{name} has no `slots` to adopt. A `live` application is never adopted.")
    if code := asyncio.run(_run(target.slots, yes, remove)):
        return code
    if propose is None and not (yes or remove) and target.ignore == Ignore():
        propose = is_yes(
            asyncio.run(ask("Look through the application, and propose the rest of the target? [y/N] "))
        )
    if propose and not remove:
        proposing.from_a_tour(name, yes, settings)
    return 0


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
            if remove:
                await adoption.release(db)
            else:
                await adoption.adopt(db, slot.upkeep.leave_out)
        say(f"{slot.name}: {'released' if remove else 'adopted'}.", "green")
    return 0


async def _plan(db: Connection, slot: Slot, remove: bool) -> str:
    adopted = await read_adoption(db)
    if adopted and adopted.in_trial:
        await adoption.check_trial_can_be_undone(db, adopted)
    if not remove:
        plan = await _additions(db, slot)
        return f"{plan}\n  {await _fate_of_edits(db, adopted)}" if adopted else plan
    if adopted is None:
        return "not adopted."
    fate = TRIAL_UNDONE if adopted.in_trial else "The data stays as it is."
    return f"the schema `paraphe` and its triggers will be dropped. {fate}"


async def _additions(db: Connection, slot: Slot) -> str:
    await check_privileges(db, slot.upkeep.leave_out)
    tables = len(await read_tables(db, slot.upkeep.leave_out))
    plan = f"will get a schema `paraphe` (a journal and two functions), and two triggers on each of its {tables} tables."
    if left_out := len(await read_tables(db)) - tables:
        plan += f" Tables left out, which no verdict sees and no reset puts back: {left_out}."
    return plan


async def _fate_of_edits(db: Connection, adopted: Adoption) -> str:
    if adopted.in_trial:
        return TRIAL_UNDONE
    writes = await value_of(db, "SELECT count(*) FROM paraphe.journal")
    fate = f"It is already adopted: what was edited since will join the baseline (rows written: {writes})."
    if changed := differences(adopted.shape, await shape_of(db, await adopted.tables(db), adopted.leave_out)):
        fate += f" It has changed since its adoption: {'; '.join(changed[:5])}."
    return fate
