"""Creates the stack's secrets, roles and databases, and migrates them. The same code runs under Compose and `paraphe up`."""

import asyncio
import time
from contextlib import suppress

import psycopg
from psycopg.sql import SQL, Identifier, Literal

from paraphe.backoffice.install import install
from paraphe.contracts.agent import BUNDLED_TARGET
from paraphe.contracts.routines import ROUTINES_BY_NAME
from paraphe.evaluator.suites.loading import load_target
from paraphe.evaluator.suites.routines import bundled_routines
from paraphe.evaluator.suites.sources import Packaged
from paraphe.service.errors import ServiceError
from paraphe.service.migrations import upgrade
from paraphe.service.settings import SLOT_TEMPLATE, WITNESS_ROLE, Settings
from paraphe.stack.comptoir import prepare_slots
from paraphe.witness.inspection import tables_of

# The evaluator reaches the slots through their role, and has no way into the live database.
OWNERS = {"backoffice": "backoffice", "agent": "agent", "evaluator": "evaluator", SLOT_TEMPLATE: "slots"}


def provision(settings: Settings) -> None:
    """Brings the stack's state up to date, and adopts the bundled slots. It is safe to run at every start."""
    settings.api_token()
    settings.secret("evaluator", "seal")
    settings.secret("agent", "seal")
    settings.secret("postgres")
    settings.secret_file("postgres").chmod(0o644)  # in Compose, Postgres reads it as another user
    with superuser(settings) as db:
        _create_roles(db, settings)
        existing = {name for (name,) in db.execute("SELECT datname FROM pg_database")}
        for name in OWNERS:
            if name not in existing:
                _create_database(db, name)
            _close_to_others(db, name)
    for service in ("agent", "evaluator"):
        upgrade(settings.database_url(service), service)
    install(settings.database_url("backoffice"), settings.clerk_password())
    asyncio.run(prepare_slots(settings))
    live = load_target(BUNDLED_TARGET, Packaged(settings), settings, live=True).live
    _create_witness(settings, list(tables_of(live.operations)))
    file = settings.secret_file("agent", "live.json")
    file.touch(0o600)
    file.write_text(live.model_dump_json(), encoding="utf-8")
    routines = ROUTINES_BY_NAME.dump_json(bundled_routines())
    settings.secret_file("agent", "routines.json").write_bytes(routines)


def superuser(settings: Settings) -> psycopg.Connection:
    """Connects as the `postgres` user, waiting up to a minute for the server to start."""
    deadline = time.monotonic() + 60
    while True:
        try:
            return psycopg.connect(settings.database_url("postgres"), autocommit=True, connect_timeout=5)
        except psycopg.OperationalError as error:
            if time.monotonic() > deadline or "authentication failed" in str(error):
                raise ServiceError(f"Postgres at {settings.postgres} did not let Paraphe in: {error}") from None
            time.sleep(0.1)


def _create_roles(db: psycopg.Connection, settings: Settings) -> None:
    for role in set(OWNERS.values()):
        with suppress(psycopg.errors.DuplicateObject):
            db.execute(SQL("CREATE ROLE {}").format(Identifier(role)))
        if role != "slots":
            db.execute(
                SQL("ALTER ROLE {} LOGIN PASSWORD {}").format(Identifier(role), Literal(settings.secret(role)))
            )
    db.execute("GRANT slots TO backoffice, evaluator")
    db.execute("ALTER ROLE evaluator CREATEDB")  # It clones Comptoir's slots.
    has_parameter_grants = db.info.server_version >= 150_000
    db.execute(
        "GRANT SET ON PARAMETER session_replication_role TO evaluator"
        if has_parameter_grants
        else "ALTER ROLE evaluator SUPERUSER"
    )


def _create_witness(settings: Settings, tables: list[str]) -> None:
    """Creates the role with which the agent reads these tables of Comptoir's real orders, and nothing else."""
    role, password = Identifier(WITNESS_ROLE), Literal(settings.secret("agent", WITNESS_ROLE))
    with psycopg.connect(settings.database_url("postgres", "backoffice"), autocommit=True) as db:
        with suppress(psycopg.errors.DuplicateObject):
            db.execute(SQL("CREATE ROLE {}").format(role))
        db.execute(SQL("ALTER ROLE {} LOGIN PASSWORD {}").format(role, password))
        db.execute(SQL("GRANT CONNECT ON DATABASE backoffice TO {}").format(role))
        db.execute(SQL("GRANT SELECT ON {} TO {}").format(SQL(", ").join(map(Identifier, tables)), role))


def _create_database(db: psycopg.Connection, name: str) -> None:
    db.execute(SQL("CREATE DATABASE {} OWNER {}").format(Identifier(name), Identifier(OWNERS[name])))


def _close_to_others(db: psycopg.Connection, name: str) -> None:
    db.execute(SQL("REVOKE ALL ON DATABASE {} FROM PUBLIC").format(Identifier(name)))
