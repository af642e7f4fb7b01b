"""A Postgres with no stack around it, and the steps of a trial on it.

JOURNAL_POSTGRES names a folder of Postgres programs to use in place of the machine's own.
"""

import asyncio
import os
import tempfile
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

import psycopg

from paraphe.contracts.target import Target
from paraphe.evaluator.grading.evidence import Mark
from paraphe.evaluator.slots import adoption
from paraphe.evaluator.slots.connection import hold
from paraphe.evaluator.slots.journal import open_journal
from paraphe.service.settings import Settings
from paraphe.stack.postgres import Postgres
from paraphe.stack.processes import stop
from paraphe.stack.roles import administrator


@contextmanager
def postgres_alone():
    programs = os.environ.get("JOURNAL_POSTGRES")
    with tempfile.TemporaryDirectory() as home:
        Path(home).chmod(0o711)
        Path(home, "logs").mkdir()
        settings = Settings(home=Path(home))
        postgres = Postgres(settings, Path(programs) if programs else None)
        settings.postgres = f"127.0.0.1:{postgres.port}"
        process = postgres.start()
        try:
            with administrator(settings) as db:
                db.execute("ALTER SYSTEM SET fsync = off")
                db.execute("SELECT pg_reload_conf()")
            yield settings
        finally:
            stop(process)


@contextmanager
def new_database(settings):
    """A superuser's connection to it, which also carries its `url` and its `slot`."""
    name = f"test_{uuid.uuid4().hex[:8]}"
    with administrator(settings) as server:
        server.execute(f"CREATE DATABASE {name}")
    url = settings.database_url("postgres", name)
    with psycopg.connect(url, autocommit=True) as db:
        db.url, db.slot = url, slot_of(url)
        yield db
    with administrator(settings) as server:  # Its files are far quicker to delete before they reach the disk.
        server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def slot_of(database, site=None, **target):
    slot = {"url": "http://app.test", "database": database} | (site or {})
    return Target(slots=[slot], **target).slots[0]


def as_new_role(db, **target):
    """Makes the slot connect as a role with no privilege, and returns its name."""
    role = f"{db.info.dbname}_role"
    db.execute(f"CREATE ROLE {role} LOGIN PASSWORD 'x'")
    db.slot = slot_of(f"postgresql://{role}:x@{db.slot.name}", **target)
    return role


def adopt(slot):
    async def run():
        async with hold(slot) as connection:
            await adoption.adopt(connection, slot.upkeep.leave_out)

    asyncio.run(run())


def release(slot):
    async def run():
        async with hold(slot) as connection:
            await adoption.release(connection)

    asyncio.run(run())


def play(slot, work, reset=True):
    """The commits that `work` made, and the tables' columns."""

    async def run():
        async with open_journal(slot) as journal:
            mark = await journal.mark()
            work()
            commits = await journal.commits([Mark(snapshot=mark)])
            if reset:
                await journal.reset()
            return commits, journal.columns

    return asyncio.run(run())


def changes(db, statement, reset=True):
    """The rows that a trial changes if it runs the statement."""
    commits, _ = play(db.slot, lambda: db.execute(statement), reset)
    return [row for commit in commits for row in commit.rows]


def column(db, query):
    return [value for (value,) in db.execute(query)]


def wait_for(url):
    deadline = time.monotonic() + 10
    while True:
        try:
            return psycopg.connect(url).close()
        except psycopg.OperationalError:
            if time.monotonic() > deadline:
                raise
            time.sleep(0.05)
