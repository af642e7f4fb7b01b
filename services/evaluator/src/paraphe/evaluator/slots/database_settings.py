"""Gives a clone what `CREATE DATABASE … TEMPLATE` leaves behind: the database's privileges and its settings.

Without them, an application could be refused, or find another `search_path` or time zone than on the template.
"""

import psycopg
from psycopg.sql import SQL, Identifier

from paraphe.evaluator.slots.catalog import Connection
from paraphe.evaluator.slots.connection import first_line
from paraphe.service.errors import InputError

_GRANTS = """
    SELECT privilege_type, rolname FROM pg_database, aclexplode(coalesce(datacl, acldefault('d', datdba)))
    LEFT JOIN pg_roles ON pg_roles.oid = grantee WHERE datname = current_database()
"""
_SETTINGS = """
    SELECT rolname, unnest(setconfig) FROM pg_db_role_setting LEFT JOIN pg_roles ON pg_roles.oid = setrole
    WHERE setdatabase = (SELECT oid FROM pg_database WHERE datname = current_database())
"""


async def copy_settings(db: Connection, clone: str) -> None:
    """Copies the privileges and the settings of this connection's database to the database `clone`."""
    database = Identifier(clone)
    await db.execute(SQL("REVOKE ALL ON DATABASE {} FROM PUBLIC").format(database))
    for privilege, role in await (await db.execute(_GRANTS)).fetchall():
        grantee = Identifier(role) if role else SQL("PUBLIC")
        await db.execute(SQL("GRANT {} ON DATABASE {} TO {}").format(SQL(privilege), database, grantee))
    for role, setting in await (await db.execute(_SETTINGS)).fetchall():
        name, _, value = setting.partition("=")
        try:
            await _set(db, database, role, name, value)
        except psycopg.errors.InsufficientPrivilege as error:
            raise InputError(
                f"{db.info.dbname} sets `{name}`{f' for the role {role}' if role else ''}, and {db.info.user} may not "
                f"set it on a clone: {first_line(error)}. Connect as a role that may, or take that setting off the "
                "test database.",
                "target",
            ) from None


async def _set(db: Connection, database: Identifier, role: str | None, name: str, value: str) -> None:
    holder = SQL("ROLE {} IN DATABASE").format(Identifier(role)) if role else SQL("DATABASE")
    alter = SQL("ALTER {} {} SET {}").format(holder, database, Identifier(*name.split(".")))
    if name in ("role", "session_authorization"):  # Trying these out would change who is asking.
        await db.execute(alter + SQL(" TO {}").format(Identifier(value)))
        return
    # Going through the session keeps a list, such as `search_path`, from being read as one word.
    async with db.transaction():
        await db.execute("SELECT set_config(%s, %s, true)", (name, value))
        await db.execute(alter + SQL(" FROM CURRENT"))
