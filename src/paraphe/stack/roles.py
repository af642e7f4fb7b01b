"""Creates the stack's roles and databases, on a Postgres of its own or on one that it shares with others."""

import time
from contextlib import suppress

import psycopg
from psycopg.sql import SQL, Identifier, Literal

from paraphe.service.errors import InputError, ServiceError
from paraphe.service.settings import ALL_SLOT_DATABASES, SLOT_TEMPLATE, WITNESS_ROLE, Settings

# The evaluator reaches the slots through their role, and has no way into the live database.
OWNERS = {"backoffice": "backoffice", "agent": "agent", "evaluator": "evaluator", SLOT_TEMPLATE: "slots"}
_ROLES = (*OWNERS.values(), WITNESS_ROLE)
_CONNECT_LIMIT = 60  # seconds
_MAY_ADMINISTER = "SELECT rolsuper, rolcreaterole AND rolcreatedb FROM pg_roles WHERE rolname = current_user"
# Every version has made both of these roles members of `slots`, so that tells its roles from somebody else's.
_HAS_OUR_ROLES = """
    SELECT count(DISTINCT member) = 2 FROM pg_auth_members
    WHERE roleid = to_regrole('slots') AND member IN (to_regrole('backoffice'), to_regrole('evaluator'))
"""
_TAKEN_NAMES = """
    SELECT 'role ' || rolname FROM pg_roles WHERE rolname = ANY (%(roles)s)
    UNION ALL SELECT 'database ' || datname FROM pg_database WHERE datname = ANY (%(databases)s) ORDER BY 1
"""


def administrator(settings: Settings) -> psycopg.Connection:
    """Connects as the server's administrator, waiting up to a minute for the server to start."""
    url = settings.database_url("postgres", settings.postgres_admin_database)
    deadline = time.monotonic() + _CONNECT_LIMIT
    while True:
        try:
            return psycopg.connect(url, autocommit=True, connect_timeout=5)
        except psycopg.OperationalError as error:
            if time.monotonic() > deadline or "authentication failed" in str(error):
                raise ServiceError(f"Postgres at {settings.postgres} did not let Paraphe in: {error}") from None
            time.sleep(0.1)


def create_roles(db: psycopg.Connection, settings: Settings, stack_name: str | None) -> None:
    """Creates the roles that are missing, and gives each its password. `stack_name` reserves the server for one stack.

    Raises InputError, and changes nothing, if the administrator lacks a right or if the names are somebody else's.
    """
    ((is_superuser, may_create),) = db.execute(_MAY_ADMINISTER)
    if not (is_superuser or may_create):
        raise InputError(
            f"{db.info.user} cannot set Paraphe up at {settings.postgres}: it needs CREATEROLE and CREATEDB."
        )
    _check_names_are_ours(db, settings, stack_name)
    passwords = {role: settings.secret(role) for role in ("backoffice", "agent", "evaluator")}
    passwords[WITNESS_ROLE] = settings.secret("agent", WITNESS_ROLE)
    try:
        with db.transaction():
            for role in _ROLES:
                _create_role(db, role, passwords.get(role))
                if not is_superuser:  # It must be a role's member to give that role a database.
                    db.execute(SQL("GRANT {} TO CURRENT_USER").format(Identifier(role)))
            db.execute("GRANT slots TO backoffice, evaluator")
            db.execute("ALTER ROLE evaluator CREATEDB")  # It clones Comptoir's slots.
            if stack_name:
                db.execute(SQL("COMMENT ON ROLE slots IS {}").format(Literal(stack_name)))
    except psycopg.errors.InsufficientPrivilege as error:
        raise InputError(
            f"{db.info.user} may not change Paraphe's roles at {settings.postgres}. Use the administrator "
            f"that made them, or a superuser. Postgres says: {error}"
        ) from None
    _let_evaluator_reset(db)


def _check_names_are_ours(db: psycopg.Connection, settings: Settings, stack_name: str | None) -> None:
    """Raises InputError if setting the stack up would take over another program's role or database, or another stack's."""
    if db.execute(_HAS_OUR_ROLES).fetchone() != (True,):
        names = {"roles": list(_ROLES), "databases": [*OWNERS, *ALL_SLOT_DATABASES]}
        if taken := [name for (name,) in db.execute(_TAKEN_NAMES, names)]:
            raise InputError(
                f"Postgres at {settings.postgres} already has the {', the '.join(taken)}, which Paraphe did not "
                "make. Paraphe needs those names, so it changed nothing. Give it another server."
            )
        return
    ((holder,),) = db.execute("SELECT shobj_description(to_regrole('slots'), 'pg_authid')")
    if holder and holder != stack_name:
        raise InputError(
            f"Postgres at {settings.postgres} serves the stack {holder}, and can serve only one. If that stack "
            "is gone for good, run: COMMENT ON ROLE slots IS NULL"
        )


def _create_role(db: psycopg.Connection, role: str, password: str | None) -> None:
    if db.execute("SELECT FROM pg_roles WHERE rolname = %s", (role,)).fetchone() is None:
        db.execute(SQL("CREATE ROLE {}").format(Identifier(role)))
    if password:
        db.execute(SQL("ALTER ROLE {} LOGIN PASSWORD {}").format(Identifier(role), Literal(password)))


def _let_evaluator_reset(db: psycopg.Connection) -> None:
    """Lets the evaluator set `session_replication_role`, as a reset does.

    A managed host has its own way to allow that. If it is still missing, the slots' adoption says what to run.
    """
    has_parameter_grants = db.info.server_version >= 150_000
    with suppress(psycopg.errors.InsufficientPrivilege):
        db.execute(
            "GRANT SET ON PARAMETER session_replication_role TO evaluator"
            if has_parameter_grants
            else "ALTER ROLE evaluator SUPERUSER"
        )


def create_databases(db: psycopg.Connection) -> None:
    """Creates the databases that are missing, and closes each to all but its owner."""
    existing = {name for (name,) in db.execute("SELECT datname FROM pg_database")}
    for name, owner in OWNERS.items():
        if name not in existing:
            db.execute(SQL("CREATE DATABASE {} OWNER {}").format(Identifier(name), Identifier(owner)))
        db.execute(SQL("REVOKE ALL ON DATABASE {} FROM PUBLIC").format(Identifier(name)))


def let_witness_read(settings: Settings, tables: list[str]) -> None:
    """Lets the role with which the agent reads Comptoir's real orders read these tables, and nothing else."""
    role = Identifier(WITNESS_ROLE)
    with psycopg.connect(settings.database_url("backoffice")) as db:
        db.execute(SQL("GRANT CONNECT ON DATABASE backoffice TO {}").format(role))
        db.execute(SQL("GRANT SELECT ON {} TO {}").format(SQL(", ").join(map(Identifier, tables)), role))
