"""Reads what the database declares about a table: its columns, its key and its references."""

from dataclasses import dataclass
from typing import Any

import psycopg
from psycopg.sql import Identifier

from paraphe.contracts.wire import suggest
from paraphe.service.errors import InputError

Connection = psycopg.AsyncConnection[tuple[Any, ...]]

# A table is named as a suite names it, with its schema unless that is `public`.
_NAME = "concat_ws('.', nullif(nspname, 'public'), relname)"
_COLUMNS = f"""
    SELECT nspname, relname, attname, typcategory,
        EXISTS (SELECT FROM pg_constraint WHERE conrelid = c.oid AND contype = 'p' AND conkey = ARRAY[attnum]),
        (SELECT ARRAY[{_NAME}, other.attname] FROM pg_constraint
         JOIN pg_class r ON r.oid = confrelid JOIN pg_namespace ON pg_namespace.oid = r.relnamespace
         JOIN pg_attribute other ON other.attrelid = confrelid AND other.attnum = confkey[1]
         WHERE conrelid = c.oid AND contype = 'f' AND conkey = ARRAY[a.attnum] AND NOT r.relispartition LIMIT 1)
    FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    JOIN pg_attribute a ON attrelid = c.oid AND attnum > 0 AND NOT attisdropped JOIN pg_type t ON t.oid = atttypid
    WHERE {_NAME} = %s AND relkind IN ('r', 'p', 'v', 'm', 'f') ORDER BY attnum
"""


@dataclass(frozen=True)
class TableShape:
    """Describes a table or a view."""

    name: str
    identifier: Identifier
    columns: list[str]
    texts: list[str]
    numbers: list[str]
    primary_key: str | None
    """This is None unless the primary key is one column."""
    foreign_keys: dict[str, tuple[str, str]]
    """This gives the table and the column that each foreign key refers to."""

    def lacks(self, column: str) -> str | None:
        """Returns a sentence that says that the table has no such column, or None if it has."""
        return (
            None
            if column in self.columns
            else f"{self.name} has no column {column!r}. {suggest(column, self.columns)}"
        )


async def read_table(db: Connection, name: str) -> TableShape:
    """Returns the shape of a table that a catalogue names. Raises InputError if there is no such table."""
    rows = await (await db.execute(_COLUMNS, (name,))).fetchall()
    if not rows:
        raise InputError(f"operations: a `record` names the table {name}, which the database lacks.", "target")
    return TableShape(
        name=name,
        identifier=Identifier(*rows[0][:2]),
        columns=[column for _, _, column, *_ in rows],
        texts=[column for _, _, column, category, *_ in rows if category == "S"],
        numbers=[column for _, _, column, category, *_ in rows if category == "N"],
        primary_key=next((column for _, _, column, _, is_key, _ in rows if is_key), None),
        foreign_keys={column: (target[0], target[1]) for _, _, column, _, _, target in rows if target},
    )
