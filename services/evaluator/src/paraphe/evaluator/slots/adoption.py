"""Adds the journal to a database, and removes it."""

from pathlib import Path
from typing import Any

import psycopg
from psycopg.sql import SQL, Identifier
from psycopg.types.json import Jsonb

from paraphe.evaluator.slots.catalog import OWN_RELATIONS, Connection, read_tables, shape_of, value_of
from paraphe.service.errors import InputError

# ALWAYS: the triggers also record a session that has switched the others off.
_TRIGGERS = """
    CREATE TRIGGER paraphe_rows AFTER INSERT OR UPDATE OR DELETE ON {0} FOR EACH ROW EXECUTE FUNCTION paraphe.record();
    CREATE TRIGGER paraphe_truncate BEFORE TRUNCATE ON {0} EXECUTE FUNCTION paraphe.record();
    ALTER TABLE {0} ENABLE ALWAYS TRIGGER paraphe_rows, ENABLE ALWAYS TRIGGER paraphe_truncate
"""


async def adopted_shape(db: Connection) -> dict[str, Any] | None:
    if await value_of(db, "SELECT to_regclass('paraphe.adoption')") is None:
        return None
    return dict(await value_of(db, "SELECT shape FROM paraphe.adoption"))


async def check_privileges(db: Connection) -> None:
    """Names each one that is missing, as the statement that would grant it."""
    user, database = (Identifier(name).as_string() for name in (db.info.user, db.info.dbname))
    if db.info.server_version < 130_000:
        raise InputError(
            f"The journal needs Postgres 13 or later, and {database} is on an older one.", "target"
        )
    missing = []
    if not await value_of(db, "SELECT has_database_privilege(current_database(), 'CREATE')"):
        missing.append(f"GRANT CREATE ON DATABASE {database} TO {user};")
    owners = await db.execute(
        f"SELECT DISTINCT relowner::regrole::text FROM {OWN_RELATIONS} "
        "AND relkind IN ('r', 'S') AND NOT pg_has_role(relowner, 'USAGE')"
    )
    missing += [f"GRANT {owner} TO {user};  -- the owner of tables" for (owner,) in await owners.fetchall()]
    try:
        async with db.transaction():
            await db.execute("SET LOCAL session_replication_role = replica")
    except psycopg.errors.InsufficientPrivilege:
        recent = db.info.server_version >= 150_000
        missing.append(
            f"GRANT SET ON PARAMETER session_replication_role TO {user};"
            if recent
            else f"ALTER ROLE {user} SUPERUSER;"
        )
    if missing:
        raise InputError(
            "\n  ".join([f"{user} lacks privileges on {database}. As an administrator, run:", *missing]),
            "target",
        )


async def adopt(db: Connection) -> None:
    """The data as it is now becomes the baseline."""
    await check_privileges(db)
    async with db.transaction():
        await release(db)
        await db.execute(Path(__file__).with_name("journal.sql").read_bytes())
        for table in (await read_tables(db)).values():
            await db.execute(SQL(_TRIGGERS).format(table.identifier))
        sequences = await db.execute(f"SELECT n.nspname, c.relname FROM {OWN_RELATIONS} AND relkind = 'S'")
        for schema, name in await sequences.fetchall():
            keep = SQL("INSERT INTO paraphe.sequences SELECT tableoid, last_value, is_called FROM {}")
            await db.execute(keep.format(Identifier(schema, name)))
        shape = await shape_of(db, await read_tables(db))
        await db.execute("INSERT INTO paraphe.adoption (shape) VALUES (%s)", (Jsonb(shape),))


async def release(db: Connection) -> None:
    """A schema named paraphe that is not ours is left alone."""
    if await adopted_shape(db) is not None:
        await db.execute("DROP SCHEMA paraphe CASCADE")
