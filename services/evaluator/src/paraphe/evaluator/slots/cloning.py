"""Clones an adopted database, and drops clones. Each clone is marked, and no database without a mark is dropped."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

import psycopg
from psycopg.sql import SQL, Identifier, Literal
from pydantic import BaseModel, ValidationError

from paraphe.contracts.target import Slot
from paraphe.evaluator.slots.catalog import Connection, value_of
from paraphe.evaluator.slots.connection import SlotInUseError, first_line, hold
from paraphe.evaluator.slots.database_settings import copy_settings
from paraphe.evaluator.slots.journal import Journal
from paraphe.evaluator.slots.outside_changes import Choice
from paraphe.service.client import uninterrupted
from paraphe.service.errors import InputError, ServiceError
from paraphe.service.text import visible

LONGEST_NAME = 63  # Postgres cuts a name after this many bytes.
_PATIENCE = 60  # seconds
_COMMENTS = "SELECT datname, shobj_description(oid, 'pg_database') FROM pg_database ORDER BY oid"
_OWNER = """
    SELECT rolname, pg_has_role(datdba, 'USAGE') FROM pg_database JOIN pg_roles ON pg_roles.oid = datdba
    WHERE datname = current_database()
"""
_MAY_CREATE = "SELECT rolcreatedb OR rolsuper FROM pg_roles WHERE rolname = current_user"
_OTHER_CONNECTIONS = """
    SELECT concat_ws(', ', 'role ' || usename, nullif(application_name, '')), count(*) FROM pg_stat_activity
    WHERE datname = current_database() AND pid <> pg_backend_pid() AND usename IS NOT NULL GROUP BY 1 ORDER BY 1
"""
_RENAME = "UPDATE paraphe.adoption SET shape = jsonb_set(shape, '{database}', to_jsonb(current_database()))"
# The template's last task, its proofs and its late rows say nothing of a clone, which has another server.
_FORGET_TEMPLATE = """
    UPDATE paraphe.adoption SET last_task = NULL, proven_in = NULL, proofs = '{}', proof_failed = false,
        late_until = NULL, job_until = NULL, trial_writers = '[]', job_writers = '[]'
"""


class CloneMark(BaseModel):
    """Is the comment of a database that Paraphe has made, and may drop."""

    paraphe_clone: str
    """This is the clone's name. A clone that somebody has renamed is theirs."""
    template: str
    holder: str
    """This names what the clone was made for."""


@asynccontextmanager
async def hold_template(template: Slot) -> AsyncIterator[Connection]:
    """Yields a connection that holds the template's lock, so that no trial changes it while it is cloned.

    It waits for the lock with no connection open, since one would keep the present holder from cloning.
    """
    deadline = time.monotonic() + _PATIENCE
    async with AsyncExitStack() as held:
        while True:
            try:
                db = await held.enter_async_context(hold(template, patience="10ms"))
                break
            except SlotInUseError:
                if time.monotonic() > deadline:
                    raise
                await asyncio.sleep(0.2)
        yield db


async def check_can_be_cloned(db: Connection, template: Slot) -> None:
    """Raises InputError unless the database is adopted, has its adopted shape, and this role may clone it."""
    await Journal(db, template.name, template.upkeep).verify()
    user = Identifier(await value_of(db, "SELECT current_user::text")).as_string()
    ((owner, acts_as_owner),) = await (await db.execute(_OWNER)).fetchall()
    missing = [] if await value_of(db, _MAY_CREATE) else [f"ALTER ROLE {user} CREATEDB;"]
    if not acts_as_owner:
        missing.append(f"GRANT {Identifier(owner).as_string()} TO {user};  -- the database's owner")
    if missing:
        head = f"{user} may not clone {template.name}. As an administrator, run:"
        raise InputError("\n  ".join([head, *missing]), "target")


async def make_slot(db: Connection, template: Slot, mark: CloneMark, choice: Choice | None = None) -> None:
    """Clones the template, which `db` holds, into a slot at its baseline. A clone that is left half made is dropped.

    Raises OutsideChangesError if the template was changed outside any trial, unless `choice` says what to do with
    those changes. The choice acts on the clone alone.
    """
    try:
        await uninterrupted(_clone(db, mark), patience=None)  # A clone that has no mark could never be dropped.
        async with hold(template.on_database(mark.paraphe_clone)) as clone:
            await _adopt_clone(clone, template, choice)
    except BaseException:
        with suppress(psycopg.Error):  # The first error names the cause.
            await drop(db, mark)
        raise


async def _clone(db: Connection, mark: CloneMark) -> None:
    """Clones the database of this connection, with its owner, privileges and settings, and marks the clone."""
    name = Identifier(mark.paraphe_clone)
    ((owner, _),) = await (await db.execute(_OWNER)).fetchall()
    # The default strategy writes every page to the log as well, and a full log stops the whole server.
    strategy = SQL("STRATEGY FILE_COPY" if db.info.server_version >= 150_000 else "")
    create = SQL("CREATE DATABASE {} TEMPLATE {} OWNER {} {}").format(
        name, Identifier(db.info.dbname), Identifier(owner), strategy
    )
    await db.execute("SET statement_timeout = 0")
    try:
        await db.execute(create)
    except psycopg.errors.ObjectInUse:
        raise InputError(await _explain_use(db), "target") from None
    except psycopg.errors.DuplicateDatabase:
        message = f"A database {name.as_string()} exists, and Paraphe did not make it. Rename it or drop it."
        raise InputError(message, "target") from None
    except psycopg.errors.DiskFull as error:
        size = await value_of(db, "SELECT pg_size_pretty(pg_database_size(current_database()))")
        raise ServiceError(
            f"The disk of the database server is full: each clone of {mark.template} takes {size}. Free some space, "
            f"or ask for fewer copies. Postgres says: {first_line(error)}"
        ) from None
    await db.execute(SQL("COMMENT ON DATABASE {} IS {}").format(name, Literal(mark.model_dump_json())))
    await copy_settings(db, mark.paraphe_clone)


async def _explain_use(db: Connection) -> str:
    rows = await (await db.execute(_OTHER_CONNECTIONS)).fetchall()
    users = "; ".join(f"{count} of {visible(user)}" for user, count in rows) or "some have just closed"
    return (
        f"{db.info.dbname} is in use, and Postgres clones only a database that has no other connection. "
        f"Its connections: {users}. Stop the application that uses it, since each copy has a server of its own, "
        "and close any other client."
    )


async def _adopt_clone(db: Connection, template: Slot, choice: Choice | None) -> None:
    """Makes a new clone an adopted database of its own, at the template's baseline."""
    await db.execute(_RENAME)
    journal = Journal(db, template.name, template.upkeep)
    journal.protects_outside_changes = True
    await journal.reset(choice)
    await db.execute(_FORGET_TEMPLATE)


async def clones_of(db: Connection, template: str) -> list[CloneMark]:
    """Returns the marks of the server's clones of that database, the oldest first."""
    marks = []
    for name, comment in await (await db.execute(_COMMENTS)).fetchall():
        with suppress(ValidationError):
            mark = CloneMark.model_validate_json(comment or "")
            if (mark.paraphe_clone, mark.template) == (name, template):
                marks.append(mark)
    return marks


async def drop(db: Connection, mark: CloneMark) -> None:
    """Drops a clone, and ends its connections. Does nothing unless the database still has that mark."""
    if mark not in await clones_of(db, mark.template):
        return
    statement = SQL("DROP DATABASE IF EXISTS {}").format(Identifier(mark.paraphe_clone))
    try:
        await db.execute(statement + SQL(" WITH (FORCE)"))
    except psycopg.errors.InsufficientPrivilege:  # This role may not end a connection, such as autovacuum's.
        await db.execute(statement)
