"""Gives Comptoir, the bundled back office, as many slots as a run asks for, and drops them once no run needs them."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from paraphe.contracts.target import Slot
from paraphe.evaluator.runs.store import Store
from paraphe.evaluator.slots import cloning
from paraphe.evaluator.slots.catalog import Connection
from paraphe.evaluator.slots.cloning import CloneMark
from paraphe.service.settings import (
    ADDED_SLOT_DATABASES,
    ALL_SLOT_DATABASES,
    SLOT_DATABASES,
    SLOT_TEMPLATE,
    Settings,
)

_HOLDER = "Comptoir"
_TAKE_TURN = "SET LOCAL idle_in_transaction_session_timeout = 0; SELECT pg_advisory_xact_lock(2)"


def comptoir_slot(settings: Settings, database: str) -> Slot:
    """Returns one of Comptoir's databases as a slot that can be held. No trial plays on it, so its URL is not its own."""
    return Slot(url=settings.url_of("backoffice"), database=settings.database_url("evaluator", database))


async def add_missing(db: Connection, settings: Settings, count: int) -> None:
    """Clones the template, which `db` holds, for each of the first `count` slots that has no database."""
    existing = {name for (name,) in await (await db.execute("SELECT datname FROM pg_database")).fetchall()}
    template = comptoir_slot(settings, SLOT_TEMPLATE)
    for name in ALL_SLOT_DATABASES[:count]:
        if name not in existing:
            mark = CloneMark(paraphe_clone=name, template=SLOT_TEMPLATE, holder=_HOLDER)
            await cloning.make_slot(db, template, mark)


class ComptoirSlots:
    """Adds and drops the slots beyond those that Comptoir always has."""

    def __init__(self, settings: Settings, store: Store) -> None:
        self._settings, self._store = settings, store
        self._template = comptoir_slot(settings, SLOT_TEMPLATE)
        self._lock = asyncio.Lock()

    @asynccontextmanager
    async def at_least(self, count: int) -> AsyncIterator[None]:
        """Makes sure of that many slots. None is dropped during the block, which must store the run that uses them."""
        if count <= len(SLOT_DATABASES):
            yield
            return
        async with self._turn():
            async with cloning.hold_template(self._template) as db:
                await add_missing(db, self._settings, count)
            yield

    async def drop_unused(self) -> None:
        if not await self._unused():
            return
        async with self._turn(), cloning.hold_template(self._template) as db:
            unused = await self._unused()  # A run may have begun meanwhile.
            for mark in await cloning.clones_of(db, SLOT_TEMPLATE):
                if mark.paraphe_clone in unused:
                    await cloning.drop(db, mark)

    async def _unused(self) -> set[str]:
        rows = await self._store.db.query("SELECT datname FROM pg_database")
        added = {row["datname"] for row in rows} & {*ADDED_SLOT_DATABASES}
        if not added:
            return set()
        return added - {slot.partition("/")[2] for slot in await self._store.slots_in_use()}

    @asynccontextmanager
    async def _turn(self) -> AsyncIterator[None]:
        """Keeps out other calls, and those of a second evaluator, as there is during an upgrade."""
        async with self._lock, self._store.db.transaction() as db:
            await db.execute(_TAKE_TURN)
            yield
