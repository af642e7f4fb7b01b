"""Adopts a target's test databases, or removes their adoption, after telling the user what that will do."""

import asyncio

from paraphe.authoring import target_updates
from paraphe.authoring.context import AuthoringContext
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.target import Slot, Target
from paraphe.evaluator.slots import adoption
from paraphe.evaluator.slots.adoption_state import Adoption, read_adoption
from paraphe.evaluator.slots.catalog import Connection, differences, read_tables, shape_of, value_of
from paraphe.evaluator.slots.connection import hold
from paraphe.evaluator.slots.privileges import check_privileges
from paraphe.evaluator.slots.takeover import settle_outside_changes
from paraphe.evaluator.suites.loading import load_target
from paraphe.evaluator.suites.sources import Disk, bundled
from paraphe.service.errors import InputError
from paraphe.workflows import connection
from paraphe.workflows.dialogue import Dialogue

_WARNINGS = """\
Adopt test copies only, never production:
  - The data as it is now becomes the baseline. A later edit stops the next run, which asks whether to keep or
    discard it. An edit that is made during a trial is erased with that trial.
  - Emails, payments, files and caches are not reset. Switch them off in this copy.
  - The text of the pages goes to the model's provider.
`paraphe adopt --remove` takes all of it out again."""
_TRIAL_UNDONE = "A trial was not reset: what it wrote will be undone first."


def adopt_target(name: str, yes: bool, propose: bool | None, dialogue: Dialogue) -> bool:
    """Adopts each slot of a target file, then proposes entries for that file. Returns False if the user declines.

    If `propose` is None, the user is asked about proposals, unless the target already has some `ignore` entry.
    """
    target = _adoptable_target(name)
    if not asyncio.run(adopt_slots(target.slots, yes, dialogue)):
        return False
    if propose is None and not yes and target.ignore == Ignore():
        propose = asyncio.run(
            dialogue.confirm("Look through the application, and propose the rest of the target?")
        )
    if propose:
        with connection.running_stack(dialogue) as settings:
            asyncio.run(target_updates.propose_from_a_tour(AuthoringContext(settings, dialogue), name, yes))
    return True


async def adopt_slots(slots: list[Slot], yes: bool, dialogue: Dialogue) -> bool:
    """Says what adoption will add to each slot, and adopts them if the user agrees. Returns whether they did."""
    for slot in slots:
        async with hold(slot) as db:
            adopted = await _checked_adoption(db)
            plan = await _describe_additions(db, slot)
            if adopted:
                plan += f"\n  {await _describe_edits(db, adopted)}"
        dialogue.say(f"{slot.name}: {plan}")
    dialogue.say(_WARNINGS, "warning")
    if not await _is_agreed(yes, dialogue):
        return False
    for slot in slots:
        async with hold(slot) as db:
            await adoption.adopt(db, slot.upkeep.leave_out)
        dialogue.say(f"{slot.name}: adopted.", "success")
    return True


def remove_adoption(name: str, yes: bool, dialogue: Dialogue) -> bool:
    """Takes the journal and its triggers out of each slot of a target file. Returns False if the user declines."""
    return asyncio.run(_release_slots(_adoptable_target(name).slots, yes, dialogue))


def discard_edits(name: str, yes: bool, dialogue: Dialogue) -> bool:
    """Puts each slot of a target file back to its baseline. Returns False if the user declines."""
    return asyncio.run(_discard_edits(_adoptable_target(name), yes, dialogue))


def _adoptable_target(name: str) -> Target:
    if name in bundled("targets"):
        raise InputError(f"{name} is adopted each time that the stack starts.")
    target = load_target(name, Disk(), None).target
    if not target.slots:
        raise InputError(f"{name} has no `slots` to adopt. A `live` application is never adopted.")
    return target


async def _release_slots(slots: list[Slot], yes: bool, dialogue: Dialogue) -> bool:
    for slot in slots:
        async with hold(slot) as db:
            adopted = await _checked_adoption(db)
        if adopted is None:
            dialogue.say(f"{slot.name}: not adopted.")
        else:
            effect = _TRIAL_UNDONE if adopted.in_trial else "The data stays as it is."
            dialogue.say(f"{slot.name}: the schema `paraphe` and its triggers will be dropped. {effect}")
    if not await _is_agreed(yes, dialogue):
        return False
    for slot in slots:
        async with hold(slot) as db:
            await adoption.release(db)
        dialogue.say(f"{slot.name}: released.", "success")
    return True


async def _discard_edits(target: Target, yes: bool, dialogue: Dialogue) -> bool:
    for slot in target.slots:
        async with hold(slot) as db:
            if await read_adoption(db) is None:
                raise InputError(f"{slot.name} is not adopted, so it has no baseline to go back to.")
            writes = await _count_writes(db)
        dialogue.say(
            f"{slot.name}: all that was written since its baseline will be erased (rows written: {writes})."
        )
    if not await _is_agreed(yes, dialogue):
        return False
    for slot in target.slots:
        await settle_outside_changes(slot, target.ignore, "discard")
        dialogue.say(f"{slot.name}: back at its baseline.", "success")
    return True


async def _is_agreed(yes: bool, dialogue: Dialogue) -> bool:
    if yes or await dialogue.confirm("Go on?"):
        return True
    dialogue.say("Nothing was changed.")
    return False


async def _checked_adoption(db: Connection) -> Adoption | None:
    """Returns the database's adoption, if it has one. Raises an error if it holds a trial that cannot be undone."""
    adopted = await read_adoption(db)
    if adopted and adopted.in_trial:
        await adoption.check_trial_can_be_undone(db, adopted)
    return adopted


async def _count_writes(db: Connection) -> int:
    return int(await value_of(db, "SELECT count(*) FROM paraphe.journal"))


async def _describe_additions(db: Connection, slot: Slot) -> str:
    """Says what adoption will add to a database. Raises an error if the role may not add it."""
    await check_privileges(db, slot.upkeep.leave_out)
    tables = len(await read_tables(db, slot.upkeep.leave_out))
    plan = f"will get a schema `paraphe` (a journal and two functions), and two triggers on each of its {tables} tables."
    if left_out := len(await read_tables(db)) - tables:
        plan += f" Tables left out, which no verdict sees and no reset puts back: {left_out}."
    return plan


async def _describe_edits(db: Connection, adopted: Adoption) -> str:
    """Says what adopting a database again will do with the rows that were written since its last adoption."""
    if adopted.in_trial:
        return _TRIAL_UNDONE
    writes = await _count_writes(db)
    effect = f"It is already adopted: what was edited since will join the baseline (rows written: {writes})."
    if changed := differences(adopted.shape, await shape_of(db, await adopted.tables(db), adopted.leave_out)):
        effect += f" It has changed since its adoption: {'; '.join(changed[:5])}."
    return effect
