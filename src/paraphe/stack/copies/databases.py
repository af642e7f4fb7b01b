"""Makes the clones that one command's copies serve, and drops them."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import psycopg

from paraphe.contracts.target import Slot
from paraphe.evaluator.slots import cloning
from paraphe.evaluator.slots.catalog import Connection, value_of
from paraphe.evaluator.slots.cloning import CloneMark
from paraphe.evaluator.slots.connection import reaching
from paraphe.evaluator.slots.outside_changes import Choice
from paraphe.service.client import uninterrupted
from paraphe.service.errors import ParapheError, ServiceError

_HOLDER = "Paraphe copies "
_ROOM_FOR_SUFFIX = 20  # bytes
_PRESENCE_CHECK = 2  # seconds


@asynccontextmanager
async def clones(template: Slot, count: int, choice: Choice | None) -> AsyncIterator[list[Slot]]:
    """Yields that many clones of an adopted database, at its baseline, and drops them when the block ends.

    Meanwhile a connection shows the name of their holder. Clones whose holder shows nowhere were left by a machine
    that stopped, and are dropped here too.
    """
    batch = secrets.token_hex(4)
    stem = template.database_name.encode()[: cloning.LONGEST_NAME - _ROOM_FOR_SUFFIX].decode(errors="ignore")
    marks = [
        CloneMark(
            paraphe_clone=f"{stem}_copy_{batch}_{n}", template=template.database_name, holder=_HOLDER + batch
        )
        for n in range(1, count + 1)
    ]
    slots = [template.on_database(mark.paraphe_clone) for mark in marks]
    async with AsyncExitStack() as undo:
        async with cloning.hold_template(template) as db:
            await _drop_abandoned(db, template)
            await cloning.check_can_be_cloned(db, template)
            undo.push_async_callback(lambda: uninterrupted(_drop_all(template, marks), patience=None))
            for mark in marks:
                await cloning.make_slot(db, template, mark, choice)
            await undo.enter_async_context(_presence(slots[0], marks[0].holder))
        yield slots


async def _drop_abandoned(db: Connection, template: Slot) -> None:
    present = await value_of(db, "SELECT array_agg(application_name) FROM pg_stat_activity")
    for mark in await cloning.clones_of(db, template.database_name):
        if mark.holder.startswith(_HOLDER) and mark.holder not in present:
            with suppress(psycopg.errors.ObjectInUse, psycopg.errors.InsufficientPrivilege):  # It harms no run.
                await cloning.drop(db, mark)


async def _drop_all(template: Slot, marks: list[CloneMark]) -> None:
    """Drops each clone that can be dropped. Raises ServiceError, with their names, if some are left."""
    failures = {}
    for mark in marks:  # Each drop has a connection of its own, so that another command can clone in between.
        try:
            async with reaching(template) as db:
                await cloning.drop(db, mark)
        except ParapheError as error:
            failures[mark.paraphe_clone] = error
    if failures:
        raise ServiceError(
            f"These clones may be left, and the next run on copies will try to drop them: {', '.join(failures)}. "
            f"{next(iter(failures.values()))}"
        )


@asynccontextmanager
async def _presence(slot: Slot, holder: str) -> AsyncIterator[None]:
    """Keeps a connection open under the holder's name, and opens another if Postgres ends it."""
    is_shown = asyncio.Event()

    async def show() -> None:
        while True:
            with suppress(ParapheError):
                async with reaching(slot) as db:
                    while True:
                        await db.execute("SELECT set_config('application_name', %s, false)", (holder,))
                        is_shown.set()
                        await asyncio.sleep(_PRESENCE_CHECK)
            await asyncio.sleep(_PRESENCE_CHECK / 10)

    showing = asyncio.create_task(show())
    try:
        await is_shown.wait()
        yield
    finally:
        showing.cancel()
        await asyncio.wait([showing])
