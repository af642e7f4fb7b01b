"""Finds what a role lacks to adopt a database, and words it as statements that an administrator can run."""

import json
from dataclasses import dataclass

import psycopg
from psycopg.sql import Identifier

from paraphe.contracts.upkeep import LeaveOut
from paraphe.evaluator.slots.catalog import Connection, Table, read_sequences, read_tables, value_of
from paraphe.service.errors import InputError


@dataclass(frozen=True)
class _Host:
    """Describes a managed Postgres service, whose customers have no superuser."""

    sign: str
    """This role exists only on this host, so it identifies the host."""
    own_roles: tuple[str, ...]
    """The roles that the host keeps to itself have names that start with one of these."""
    replica_advice: str


_HOSTS = (
    _Host("rds_superuser", ("rdsadmin",), "GRANT rds_superuser TO {user};"),
    _Host("azure_pg_admin", ("azuresu",), "GRANT azure_pg_admin TO {user};"),
    _Host(
        "supabase_admin",
        ("supabase_",),
        "-- Connect as postgres: Supabase lets it set session_replication_role.",
    ),
)
_FOREIGN = """
    SELECT rolname, rolsuper, array_agg(c.oid) FROM pg_class c JOIN pg_roles r ON r.oid = relowner
    WHERE c.oid = ANY (%s::oid[]) AND NOT pg_has_role(relowner, 'USAGE') GROUP BY 1, 2 ORDER BY 1
"""
_CLOSED_SCHEMAS = """
    SELECT DISTINCT relnamespace::regnamespace::text FROM pg_class
    WHERE oid = ANY (%s::oid[]) AND NOT has_schema_privilege(relnamespace, 'USAGE')
"""
_FORCED_POLICIES = """
    SELECT oid FROM pg_class WHERE oid = ANY (%s::oid[]) AND relforcerowsecurity AND row_security_active(oid)
"""


async def check_privileges(db: Connection, leave_out: LeaveOut) -> None:
    user, database = (Identifier(name).as_string() for name in (db.info.user, db.info.dbname))
    if db.info.server_version < 130_000:
        raise InputError(
            f"The journal needs Postgres 13 or later, and {database} is on an older one.", "target"
        )
    roles = await value_of(db, "SELECT array_agg(rolname::text) FROM pg_roles")
    host = next((host for host in _HOSTS if host.sign in roles), None)
    missing = []
    if not await value_of(db, "SELECT has_database_privilege(current_database(), 'CREATE')"):
        missing.append(f"GRANT CREATE ON DATABASE {database} TO {user};")
    missing += await _for_relations(db, leave_out, user, host)
    if not await _may_be_replica(db):
        missing.append(_replica_advice(db, user, host))
    if missing:
        head = f"{user} lacks privileges on {database}. As an administrator, run:"
        raise InputError("\n  ".join([head, *missing]), "target")


async def _for_relations(db: Connection, leave_out: LeaveOut, user: str, host: _Host | None) -> list[str]:
    tables = await read_tables(db, leave_out)
    sequences = await read_sequences(db, leave_out)
    schemas = {oid: table.schema for oid, table in tables.items()} | {
        each.oid: each.schema for each in sequences
    }
    missing, out_of_reach = [], set()
    for owner, is_superuser, owned in await (await db.execute(_FOREIGN, (list(schemas),))).fetchall():
        if host and (is_superuser or owner.startswith(host.own_roles)):
            out_of_reach.update(owned)
        else:
            missing.append(f"GRANT {Identifier(owner).as_string()} TO {user};  -- the owner of tables")
    in_reach = [oid for oid in schemas if oid not in out_of_reach]
    for (schema,) in await (await db.execute(_CLOSED_SCHEMAS, (in_reach,))).fetchall():
        missing.append(f"GRANT USAGE ON SCHEMA {schema} TO {user};")
    for (oid,) in await (await db.execute(_FORCED_POLICIES, (in_reach,))).fetchall():
        missing.append(
            f"ALTER TABLE {tables[oid].identifier.as_string()} NO FORCE ROW LEVEL SECURITY;"
            "  -- or connect as a role with BYPASSRLS: its policies would hide rows from the journal"
        )
    if out_of_reach:
        missing.append(_leave_out_advice(leave_out, tables, schemas, out_of_reach))
    return missing


def _leave_out_advice(
    so_far: LeaveOut, tables: dict[int, Table], schemas: dict[int, str], out_of_reach: set[int]
) -> str:
    """Returns the `leave_out` to write. It names a whole schema if the application has nothing in it."""
    shared = {schema for oid, schema in schemas.items() if oid not in out_of_reach}
    whole = {schemas[oid] for oid in out_of_reach} - shared
    single = {table.name for oid, table in tables.items() if oid in out_of_reach and table.schema in shared}
    advice = {"schemas": sorted({*so_far.schemas, *whole}), "tables": sorted({*so_far.tables, *single})}
    return f"-- The host keeps some tables to itself. In the target, write: leave_out: {json.dumps(advice)}"


async def _may_be_replica(db: Connection) -> bool:
    """Tries to set `session_replication_role`, since hosts allow it in ways that the catalog does not show."""
    try:
        async with db.transaction(force_rollback=True):
            await db.execute("SET LOCAL session_replication_role = replica")
    except psycopg.errors.InsufficientPrivilege:
        return False
    return True


def _replica_advice(db: Connection, user: str, host: _Host | None) -> str:
    if host:
        return host.replica_advice.format(user=user)
    if db.info.server_version >= 150_000:
        return f"GRANT SET ON PARAMETER session_replication_role TO {user};"
    return f"ALTER ROLE {user} SUPERUSER;"
