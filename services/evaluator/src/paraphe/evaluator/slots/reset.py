"""Undoes the journal. It costs what was changed, not the size of the database."""

from psycopg.sql import SQL, Composed, Identifier, Literal

from paraphe.evaluator.slots.catalog import Connection, Table
from paraphe.service.errors import InputError

# How many more times each row is there than in the baseline. The order of the writes does not matter.
_BALANCE = """
    SELECT relation, content, sum(sign) AS surplus
    FROM paraphe.journal, LATERAL (VALUES (new, 1), (old, -1)) AS side (content, sign)
    WHERE content IS NOT NULL GROUP BY relation, content HAVING sum(sign) <> 0
"""
_DELETE_BY_KEY = (
    "DELETE FROM ONLY {table} WHERE ({key}) IN (SELECT {key} FROM unnest({rows}::text[]::{table}[]))"
)
_DELETE_BY_TEXT = """
    DELETE FROM ONLY {table} WHERE ctid = ANY (array(
        SELECT place FROM (
            SELECT place, surplus, row_number() OVER (PARTITION BY content) AS nth
            FROM (SELECT t.ctid AS place, (t.*)::text AS content FROM ONLY {table} AS t) AS present
            JOIN (SELECT content, count(*) AS surplus FROM unnest({rows}::text[]) AS content GROUP BY 1) AS extra
            USING (content)
        ) AS copies WHERE nth <= surplus
    ))
"""
_INSERT = "INSERT INTO {table} ({columns}) OVERRIDING SYSTEM VALUE SELECT {columns} FROM unnest({rows}::text[]::{table}[])"


async def reset(db: Connection, tables: dict[int, Table]) -> None:
    async with db.transaction():
        # No foreign key and no trigger of the application acts on rows that are only put back.
        await db.execute("SET LOCAL session_replication_role = replica; LOCK paraphe.journal")
        balance = await (await db.execute(_BALANCE)).fetchall()
        for oid in {relation for relation, _, _ in balance}:
            rows = [(row, surplus) for relation, row, surplus in balance if relation == oid]
            if extra := [row for row, surplus in rows for _ in range(surplus)]:
                await db.execute(
                    _statement(_DELETE_BY_KEY if tables[oid].key else _DELETE_BY_TEXT, tables[oid], extra)
                )
            if lacking := [row for row, surplus in rows for _ in range(-surplus)]:
                await db.execute(_statement(_INSERT, tables[oid], lacking))
        # The undoing was journaled too, so the books must now balance.
        if left := await (await db.execute(f"{_BALANCE} LIMIT 1")).fetchall():
            raise InputError(
                f"{tables[left[0][0]].label} could not be put back as it was. A trigger or rule set to "
                "ENABLE ALWAYS or ENABLE REPLICA would do that: disable it on this copy, then adopt it again."
            )
        await db.execute(
            "DELETE FROM paraphe.journal; SELECT setval(name, value, called) FROM paraphe.sequences"
        )


def _statement(template: str, table: Table, rows: list[str]) -> Composed:
    return SQL(template).format(
        table=table.identifier,
        key=SQL(", ").join(map(Identifier, table.key)),
        columns=SQL(", ").join(Identifier(name) for name in table.columns if name not in table.generated),
        rows=Literal(rows),
    )
