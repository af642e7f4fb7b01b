"""Reverses the stored order of rows, to find the queries that depend on it. A reset changes that order."""

from psycopg.sql import SQL

from paraphe.evaluator.slots.catalog import Connection, Table
from paraphe.evaluator.slots.reset import AS_REPLICA

LARGEST = 2 * 2**20  # Reversing a table of more bytes than this would slow a check down.
_READ_SO_FAR = """
    SELECT DISTINCT relation FROM pg_locks
    WHERE pid = pg_backend_pid() AND locktype = 'relation' AND pg_relation_size(relation) <= %s
"""
_REVERSE = """
    WITH gone AS (DELETE FROM ONLY {table} RETURNING ctid, *)
    INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE SELECT {columns} FROM gone ORDER BY ctid DESC
"""


async def reverse_if_read(db: Connection, tables: list[Table]) -> None:
    """Reverses the stored order of the rows in those of `tables` that this transaction has read.

    It skips a table that is over `LARGEST` bytes or has no writable column. The caller must then roll back.
    """
    read = {oid for (oid,) in await (await db.execute(_READ_SO_FAR, (LARGEST,))).fetchall()}
    await db.execute(AS_REPLICA)
    for table in tables:
        if table.oid in read and table.has_writable_columns:
            await db.execute(SQL(_REVERSE).format(table=table.identifier, columns=table.writable))
