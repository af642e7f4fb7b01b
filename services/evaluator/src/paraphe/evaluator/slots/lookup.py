"""Reads a slot's rows, in the journal's text form, for the code that drafts or checks a task."""

import re
from collections.abc import Mapping
from typing import Self

import psycopg
from psycopg.sql import SQL, Composable, Identifier, Literal

from paraphe.evaluator.slots.catalog import Connection, Table
from paraphe.evaluator.slots.connection import last_rows, transaction
from paraphe.evaluator.slots.diff import parse_row
from paraphe.evaluator.slots.reset import row_text
from paraphe.rows.row_change import Row

Column = tuple[str, str]  # A column is named by its table, then by its own name.
UNBOUNDED = 2**30
REFERENCE = re.compile(r"(.+?)(_id|Id)|(?:id|fk)_(.+)")

_FOREIGN_KEYS = """
    SELECT conrelid, own.attname, confrelid, other.attname FROM pg_constraint
    JOIN pg_attribute own ON own.attrelid = conrelid AND own.attnum = conkey[1]
    JOIN pg_attribute other ON other.attrelid = confrelid AND other.attnum = confkey[1]
    WHERE contype = 'f' AND cardinality(conkey) = 1
"""
# The modifier of a varchar is its length plus 4.
_TEXT_COLUMNS = f"""
    SELECT attrelid, attname, CASE WHEN atttypmod < 0 THEN {UNBOUNDED} ELSE atttypmod - 4 END FROM pg_attribute
    WHERE atttypid IN ('text'::regtype, 'varchar'::regtype) AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    ORDER BY attrelid, attnum
"""


class Lookup:
    """Finds rows, and the references between tables, in a slot's database."""

    def __init__(self, db: Connection, tables: dict[int, Table]) -> None:
        self._db, self._parts = db, list(tables.values())
        self.tables = {table.name: table for table in self._parts}
        self.foreign_keys: dict[Column, Column] = {}
        self.room: dict[Column, int] = {}
        """This gives the most characters that each text column can hold."""
        self._quoted: dict[str, str] = {}

    @classmethod
    async def open(cls, db: Connection, tables: dict[int, Table]) -> Self:
        lookup = cls(db, tables)
        for oid, column, other, other_column in await last_rows(db, _FOREIGN_KEYS):
            if oid in tables and other in tables:
                lookup.foreign_keys[tables[oid].name, column] = tables[other].name, other_column
        for oid, column, room in await last_rows(db, _TEXT_COLUMNS):
            if oid in tables:
                lookup.room[tables[oid].name, column] = room
        names = {name for table in tables.values() for name in (*table.name.split(".", 1), *table.columns)}
        cursor = await db.execute("SELECT name, quote_ident(name) FROM unnest(%s::text[]) AS name", ([*names],))
        lookup._quoted = dict(await cursor.fetchall())
        return lookup

    async def rows(self, table: str, where: Mapping[str, str | None], limit: int) -> list[Row]:
        """Returns the rows that have the given values. A value that its column could not hold matches no row."""
        return await self._select(table, SQL(self.condition(where)), limit)

    async def rows_named_in(self, table: str, columns: list[str], text: str, limit: int) -> list[Row]:
        """Returns the rows whose value in one of the columns appears in the text. `_` counts as a space."""
        tests = [
            SQL("length({0}) > 2 AND strpos({1}, lower(replace({0}, '_', ' '))) > 0").format(
                Identifier(column), SQL("lower({})").format(Literal(text.replace("_", " ")))
            )
            for column in columns
        ]
        return await self._select(table, SQL(" OR ").join(tests), limit) if tests else []

    async def has_text(self, table: str, text: str) -> bool:
        """Returns whether any row of the table holds the text, in any column and any case."""
        test = SQL("strpos(lower(t::text), lower({})) > 0").format(Literal(text))
        return bool(await self._select(table, test, 1))

    async def are_null_together(self, table: str, first: str, second: str) -> bool:
        """Returns whether every row of the table has a value in both columns, or in neither."""
        test = SQL("({} IS NULL) <> ({} IS NULL)").format(Identifier(first), Identifier(second))
        return not await self._select(table, test, 1)

    def is_reference(self, table: str, column: str) -> bool:
        return (table, column) in self.foreign_keys or REFERENCE.fullmatch(column) is not None

    def likely_tables(self, table: str, column: str) -> list[str]:
        """Returns the tables that a column may refer to, the likeliest first.

        Many applications declare no foreign key. There, `status_id` suggests `statuses` or `issue_statuses`.
        """
        if declared := self.foreign_keys.get((table, column)):
            return [declared[0]]
        found = REFERENCE.fullmatch(column)
        stem = (found[1] or found[3]).lower().rpartition("_")[2].removesuffix("y") if found else None
        names = [name for name in self.tables if stem and re.search(rf"(^|[_.]){stem}(y|ies|e?s)?$", name)]
        own = table.removesuffix("s")
        return sorted(names, key=lambda name: (name == table, not name.startswith(own), len(name)))

    async def refers_to(self, column: Column, other: Column) -> bool:
        """Returns whether each value of `column` is also a value of `other`, as a foreign key would require.

        Some applications write 0 or an empty text for no reference.
        """
        query = SQL(
            "SELECT FROM {table} AS t WHERE t.{column}::text NOT IN ('', '0') AND NOT EXISTS "
            "(SELECT FROM {other} AS o WHERE o.{key}::text = t.{column}::text) LIMIT 1"
        ).format(
            table=SQL(self.table_in_sql(column[0])),
            column=Identifier(column[1]),
            other=SQL(self.table_in_sql(other[0])),
            key=Identifier(other[1]),
        )
        async with transaction(self._db):
            return (await self._db.execute(query)).rowcount == 0

    def table_in_sql(self, table: str) -> str:
        return ".".join(self._quoted[part] for part in table.split(".", 1))

    def column_in_sql(self, column: str) -> str:
        return self._quoted[column]

    def condition(self, where: Mapping[str, str | None]) -> str:
        tests = [
            f"{self._quoted[name]} IS NULL"
            if value is None
            else f"{self._quoted[name]} = {Literal(value).as_string()}"
            for name, value in where.items()
        ]
        return " AND ".join(tests) or "true"

    async def _select(self, table: str, condition: Composable, limit: int) -> list[Row]:
        found = []
        try:
            async with transaction(self._db):
                for part in (part for part in self._parts if part.name == table):
                    order = SQL(", ").join(map(Identifier, part.key)) if part.key else SQL("1")
                    query = SQL("SELECT {} FROM ONLY {} AS t WHERE {} ORDER BY {} LIMIT {}").format(
                        await row_text(self._db, part), part.identifier, condition, order, limit
                    )
                    found += [
                        parse_row(text, part) or {} for (text,) in await last_rows(self._db, query.as_string())
                    ]
        except (psycopg.DataError, psycopg.errors.UndefinedFunction):
            return []
        return found[:limit]
