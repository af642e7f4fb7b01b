"""Brings Comptoir's slots up to date when the stack is set up. Each one is a clone of a template."""

from psycopg.sql import SQL, Identifier

from paraphe.backoffice.install import install, is_installed
from paraphe.contracts.target import Slot
from paraphe.evaluator.runs.comptoir_slots import add_missing, comptoir_slot
from paraphe.evaluator.runs.store import Store
from paraphe.evaluator.slots import adoption
from paraphe.evaluator.slots.adoption_state import read_adoption
from paraphe.evaluator.slots.catalog import Connection
from paraphe.evaluator.slots.cloning import clones_of, hold_template
from paraphe.evaluator.slots.connection import LONGEST_TRIAL, SlotInUseError, hold
from paraphe.evaluator.slots.journal import Journal
from paraphe.service.errors import InputError
from paraphe.service.settings import ALL_SLOT_DATABASES, SLOT_DATABASES, SLOT_TEMPLATE, Settings
from paraphe.stack.roles import administrator


async def prepare_slots(settings: Settings) -> None:
    """Migrates and adopts the template, updates each slot that exists, and clones the slots that are missing."""
    template, store = comptoir_slot(settings, SLOT_TEMPLATE), Store(settings)
    async with store.db.connected(), hold_template(template) as db:
        await _install(db, template, settings)
        rows = await store.db.query(
            "SELECT datname FROM pg_database WHERE datname = ANY (%s)", ([*SLOT_DATABASES],)
        )
        added = await clones_of(db, SLOT_TEMPLATE)
        existing = {row["datname"] for row in rows} | {mark.paraphe_clone for mark in added}
        count = len(SLOT_DATABASES)
        for number, name in enumerate(ALL_SLOT_DATABASES, 1):
            if name in existing and not await _update(template.on_database(name), store, settings):
                # Dropping it loses nothing, since a slot holds only demo data. The administrator does it,
                # because the evaluator may not end the back office's connections.
                with administrator(settings) as server:
                    server.execute(SQL("DROP DATABASE {} WITH (FORCE)").format(Identifier(name)))
                count = max(count, number)
        await add_missing(db, settings, count)


async def _update(slot: Slot, store: Store, settings: Settings) -> bool:
    """Resets a slot, and migrates it if it is out of date. Returns False if its journal cannot reset it.

    Trials may be under way, as during an upgrade of a cluster. A slot that is up to date is then left to its trial,
    whose agent may still write even if its worker has died. One that is out of date is waited for.
    """
    is_current = is_installed(slot.database, settings.clerk_password())
    try:
        async with hold(slot, patience="10ms" if is_current else LONGEST_TRIAL) as db:
            is_adopted = await read_adoption(db) is not None
            if is_current and is_adopted and await store.is_leased(slot.name):
                return True
            if is_adopted and not await _reset(Journal(db, slot.name), store):
                return False
            if not (is_current and is_adopted):
                await _install(db, slot, settings)
    except SlotInUseError:
        if not is_current:
            raise
    return True


async def _reset(journal: Journal, store: Store) -> bool:
    try:
        await journal.verify()
        await store.archive.keep_rows(journal)  # the last stack may have died in a trial
        await journal.reset()
    except InputError:
        return False
    return True


async def _install(db: Connection, slot: Slot, settings: Settings) -> None:
    await adoption.release(db)
    separator = "&" if "?" in slot.database else "?"
    install(f"{slot.database}{separator}options=-crole%3Dslots", settings.clerk_password())
    await adoption.adopt(db)
