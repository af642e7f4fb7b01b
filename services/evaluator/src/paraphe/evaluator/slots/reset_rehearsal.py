"""Tries at adoption what a reset will need, so that a database that would not come back is refused."""

import psycopg
from psycopg.sql import SQL

from paraphe.evaluator.slots.catalog import Connection, Table
from paraphe.evaluator.slots.connection import may_pass, with_hint
from paraphe.evaluator.slots.reset import AS_REPLICA, delete_rows, insert_rows, row_text
from paraphe.service.errors import InputError

_SHOWN = 10
# Postgres holds new rows to these constraints, and has never checked them on the old rows.
_NOT_VALID = """
    SELECT quote_ident(conname), CASE contype WHEN 'c' THEN pg_get_expr(conbin, conrelid)
        ELSE (SELECT format('num_nulls(%%I) = 0', attname) FROM pg_attribute WHERE (attrelid, attnum) = (conrelid, conkey[1])) END
    FROM pg_constraint WHERE conrelid = %s AND contype IN ('c', 'n') AND NOT convalidated
"""
# Postgres's own types and enums read back what they wrote. A domain, a composite or an extension's type may not.
_WITH_OTHER_TYPES = """
    SELECT DISTINCT attrelid FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
    WHERE attnum > 0 AND typnamespace <> 'pg_catalog'::regnamespace AND typtype <> 'e'
"""
_READS_OTHERWISE = """
    SELECT FROM (SELECT {row_text} AS written FROM ONLY {table} AS t) AS present,
    LATERAL unnest(ARRAY[written::{table}]) AS t WHERE {row_text} <> written LIMIT 1
"""


async def rehearse(db: Connection, tables: dict[int, Table]) -> None:
    with_other_types = {oid for (oid,) in await (await db.execute(_WITH_OTHER_TYPES)).fetchall()}
    obstacles = []
    async with db.transaction(force_rollback=True):
        await db.execute(AS_REPLICA)
        for table in tables.values():
            try:
                async with db.transaction(force_rollback=True):
                    obstacle = await _obstacle(db, table, table.oid in with_other_types)
            except psycopg.Error as error:
                if may_pass(error):
                    raise
                obstacle = with_hint(error)
            if obstacle:
                obstacles.append(f"{table.label}: {obstacle}")
    if obstacles:
        if len(obstacles) > _SHOWN:
            obstacles[_SHOWN:] = [f"and {len(obstacles) - _SHOWN} more tables."]
        head = f"{db.info.dbname} was not adopted, because a reset could not put these tables back:"
        tail = "Correct them on this copy, or name them in the target's `leave_out`."
        raise InputError("\n  ".join([head, *obstacles, tail]), "target")


async def _obstacle(db: Connection, table: Table, has_other_types: bool) -> str | None:
    """Returns why a reset could not put the table back, or None if it could."""
    # Even on no row, Postgres checks privileges, policies, publications and operators.
    await delete_rows(db, table, [])
    if table.has_writable_columns:
        await insert_rows(db, table, [])
    for name, condition in await (await db.execute(_NOT_VALID, (table.oid,))).fetchall():
        breach = SQL("SELECT FROM ONLY {} WHERE NOT ({}) LIMIT 1").format(table.identifier, SQL(condition))
        if (await db.execute(breach)).rowcount:
            return (
                f"an old row breaks the NOT VALID constraint {name}. Correct the row, or drop the constraint."
            )
    if has_other_types:
        misread = SQL(_READS_OTHERWISE).format(table=table.identifier, row_text=await row_text(db, table))
        if (await db.execute(misread)).rowcount:
            return "a value changes when it is written as text and read again."
    return None
