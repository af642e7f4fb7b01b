"""Reads the tables and sequences of a slot's database, and compares their shape with the adopted one."""

from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg.sql import SQL, Composed, Identifier

from paraphe.contracts.upkeep import LeaveOut

Connection = psycopg.AsyncConnection[tuple[Any, ...]]

# This selects the relations that belong neither to Postgres nor to Paraphe.
_RELATIONS = """
    pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE n.nspname !~ '^pg_' AND n.nspname NOT IN ('information_schema', 'paraphe')
"""
_OF_EXTENSION = """
    (SELECT true FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e') IS NOT NULL
"""
_TABLES = f"""
    SELECT c.oid, n.nspname, c.relname, {_OF_EXTENSION},
        (SELECT concat_ws('.', nullif(nspname, 'public'), relname)
         FROM pg_class r JOIN pg_namespace ON pg_namespace.oid = relnamespace
         WHERE r.oid = coalesce(pg_partition_root(c.oid), c.oid)),
        (SELECT json_agg(json_build_array(attname, format_type(atttypid, atttypmod), attgenerated <> '') ORDER BY attnum)
         FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped),
        array(SELECT attname::text FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND attnum = ANY (conkey)
              WHERE conrelid = c.oid AND contype = 'p' ORDER BY attnum),
        array(SELECT concat(xmin, tgenabled) FROM pg_trigger
              WHERE tgrelid = c.oid AND tgname IN ('paraphe_rows', 'paraphe_truncate') ORDER BY tgname)
    FROM {_RELATIONS} AND c.relkind = 'r' ORDER BY 2, 3
"""
# This lists each sequence with the tables that own it or draw a default from it.
_SEQUENCES = f"""
    SELECT c.oid, n.nspname, c.relname, {_OF_EXTENSION}, array(
        SELECT refobjid FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype IN ('a', 'i')
        UNION SELECT adrelid FROM pg_depend JOIN pg_attrdef ON classid = 'pg_attrdef'::regclass AND objid = pg_attrdef.oid
        WHERE refclassid = 'pg_class'::regclass AND refobjid = c.oid
    )
    FROM {_RELATIONS} AND c.relkind = 'S'
"""
_ENUM_LABELS = """
    SELECT (SELECT nspname FROM pg_namespace WHERE oid = (SELECT typnamespace FROM pg_type WHERE oid = enumtypid)), enumlabel
    FROM pg_enum ORDER BY oid
"""
_KINDS = {
    "number": ("smallint", "integer", "bigint", "numeric", "real", "double"),
    "json": ("json",),
    "moment": ("timestamp",),
    "boolean": ("boolean",),
}


@dataclass(frozen=True)
class Table:
    """Describes one table, or one partition of a table."""

    oid: int
    identifier: Identifier
    schema: str
    label: str
    name: str
    """This is the table's name as suites write it. A partition goes by the name of its whole table."""
    columns: dict[str, str]
    """This maps each column's name to the kind of its values, which decides how they are compared."""
    generated: list[str]
    key: list[str]
    shape: dict[str, Any]
    """This describes what must not change if the journal is to be read correctly."""
    of_extension: bool

    @property
    def has_writable_columns(self) -> bool:
        return len(self.columns) > len(self.generated)

    @property
    def writable(self) -> Composed:
        """Returns the columns that an INSERT can set, as SQL."""
        return SQL(", ").join(Identifier(name) for name in self.columns if name not in self.generated)


@dataclass(frozen=True)
class Sequence:
    oid: int
    schema: str
    name: str
    of_extension: bool


def _kind(sql_type: str) -> str:
    fits = (
        kind for kind, starts in _KINDS.items() if sql_type.startswith(starts) and not sql_type.endswith("]")
    )
    return next(fits, "text")


async def value_of(db: Connection, query: str) -> Any:
    """Runs a query that gives one row of one column, and returns that value."""
    return (await (await db.execute(query.encode())).fetchall())[0][0]


async def read_tables(db: Connection, leave_out: LeaveOut | None = None) -> dict[int, Table]:
    tables = {}
    cursor = await db.execute(_TABLES)
    for oid, schema, relation, of_extension, name, columns, key, triggers in await cursor.fetchall():
        if leave_out and leave_out.table(schema, name):
            continue
        tables[oid] = Table(
            oid=oid,
            identifier=Identifier(schema, relation),
            schema=schema,
            label=f"{schema}.{relation}",
            name=name,
            columns={column: _kind(sql_type) for column, sql_type, _ in columns or ()},
            generated=[column for column, _, generated in columns or () if generated],
            key=key,
            # A trigger's xmin changes when it is switched off, even if it is then switched on again.
            shape={"columns": columns, "key": key, "journal": [oid, *triggers]},
            of_extension=of_extension,
        )
    return tables


async def read_sequences(db: Connection, leave_out: LeaveOut) -> list[Sequence]:
    """Returns the sequences that a reset rewinds.

    The sequence of a table that is left out is not among them: its rows stay, so their numbers must not come again.
    """
    left_out = (await read_tables(db)).keys() - (await read_tables(db, leave_out)).keys()
    return [
        Sequence(oid, schema, name, of_extension)
        for oid, schema, name, of_extension, users in await (await db.execute(_SEQUENCES)).fetchall()
        if not leave_out.schema_named(schema) and left_out.isdisjoint(users)
    ]


async def shape_of(db: Connection, tables: dict[int, Table], leave_out: LeaveOut) -> dict[str, Any]:
    labels = await (await db.execute(_ENUM_LABELS)).fetchall()
    return {
        "database": db.info.dbname,
        "enums": [label for schema, label in labels if not leave_out.schema_named(schema)] or None,
        "names": {table.label: table.name for table in tables.values()},
        "tables": {table.label: table.shape for table in tables.values()},
    }


def differences(before: dict[str, Any], now: dict[str, Any]) -> list[str]:
    """Returns a phrase for each way in which two results of `shape_of` differ."""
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
        elif "names" in before and before["names"][label] != now["names"][label]:  # format 1 kept none
            found.append(f"{label} was attached or detached as a partition")
    return found
