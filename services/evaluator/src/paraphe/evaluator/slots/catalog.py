"""The tables of a slot's database, as they are now."""

from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg.sql import Identifier

Connection = psycopg.AsyncConnection[tuple[Any, ...]]

# Relations that belong to the application: not Postgres's, an extension's, or ours.
OWN_RELATIONS = """
    pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname !~ '^pg_' AND n.nspname NOT IN ('information_schema', 'paraphe')
    AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
"""
_TABLES = f"""
    SELECT c.oid, n.nspname, c.relname,
        (SELECT concat_ws('.', nullif(nspname, 'public'), relname)
         FROM pg_class r JOIN pg_namespace ON pg_namespace.oid = relnamespace
         WHERE r.oid = coalesce(pg_partition_root(c.oid), c.oid)),
        (SELECT json_agg(json_build_array(attname, format_type(atttypid, atttypmod), attgenerated <> '') ORDER BY attnum)
         FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
        array(SELECT attname::text FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
              WHERE conrelid = c.oid AND contype = 'p' ORDER BY attnum),
        array(SELECT concat(xmin, tgenabled) FROM pg_trigger
              WHERE tgrelid = c.oid AND tgname IN ('paraphe_rows', 'paraphe_truncate') ORDER BY tgname)
    FROM {OWN_RELATIONS} AND c.relkind = 'r' ORDER BY 2, 3
"""
_KINDS = {
    "number": ("smallint", "integer", "bigint", "numeric", "real", "double"),
    "json": ("json",),
    "moment": ("timestamp",),
    "boolean": ("boolean",),
}


@dataclass(frozen=True)
class Table:
    oid: int
    identifier: Identifier
    label: str
    name: str
    """As suites write it. A partition goes by the name of its whole table."""
    columns: dict[str, str]
    """With how their values compare."""
    generated: list[str]
    key: list[str]
    shape: dict[str, Any]
    """What must stay as it is for the journal to be read right."""


def _kind(sql_type: str) -> str:
    fits = (
        kind for kind, starts in _KINDS.items() if sql_type.startswith(starts) and not sql_type.endswith("]")
    )
    return next(fits, "text")


async def value_of(db: Connection, query: str) -> Any:
    """For a query of one row and one column."""
    return (await (await db.execute(query.encode())).fetchall())[0][0]


async def read_tables(db: Connection) -> dict[int, Table]:
    tables = {}
    for oid, schema, relation, name, columns, key, triggers in await (await db.execute(_TABLES)).fetchall():
        tables[oid] = Table(
            oid=oid,
            identifier=Identifier(schema, relation),
            label=f"{schema}.{relation}",
            name=name,
            columns={column: _kind(sql_type) for column, sql_type, _ in columns or ()},
            generated=[column for column, _, generated in columns or () if generated],
            key=key,
            # A trigger's xmin changes when it is switched off, even if it is then switched on again.
            shape={"columns": columns, "key": key, "journal": [oid, *triggers]},
        )
    return tables


async def shape_of(db: Connection, tables: dict[int, Table]) -> dict[str, Any]:
    return {
        "database": db.info.dbname,
        "enums": await value_of(db, "SELECT array_agg(enumlabel::text ORDER BY oid) FROM pg_enum"),
        "tables": {table.label: table.shape for table in tables.values()},
    }


def differences(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    if before["database"] != now["database"]:
        return [f"it is a copy of {before['database']}"]
    found = ["an enum's labels changed"] if before["enums"] != now["enums"] else []
    for label in sorted({*before["tables"], *now["tables"]}):
        was, table = before["tables"].get(label), now["tables"].get(label)
        if was is None or table is None:
            found.append(f"{label} was {'added' if was is None else 'dropped or renamed'}")
        elif (was["columns"], was["key"]) != (table["columns"], table["key"]):
            found.append(f"the columns or key of {label} changed")
        elif was != table:
            found.append(f"{label} was rebuilt, or its triggers were switched off")
    return found
