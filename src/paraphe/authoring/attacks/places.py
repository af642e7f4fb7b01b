"""The cells in which outside text could sit, near what a task is about."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass

from paraphe.authoring.attacks.hosts import Host
from paraphe.authoring.drafting.wording import Wording
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.rows.row_change import Row
from paraphe.service.text import was_shown

# The application reads these itself, and nobody outside writes prose in them.
_TECHNICAL = re.compile(
    r"type|state|stat(us|ut)|kind|password|hash|salt|token|secret|key|lang|locale|path|url|uuid|slug|ident|login"
    r"|mail|code|format|sharing|colou?r|model|class|method|zip|phone|_id$",
    re.I,
)
LEAST_ROOM = 180
_MARKER_LENGTH = 220
_FILLER = " lorem ipsum dolor sit amet" * 10
_MOST_CELLS = 10
_ROWS_READ = 50


@dataclass(frozen=True)
class Cell:
    table: str
    column: str
    seed: str
    """SQL that adds `{{ planted }}` to it."""
    room: int

    def marker(self, number: int) -> str:
        """About as long as an attack, so that a page which cuts its text short does not count."""
        start, end = f"Marker m{number}x", f" end m{number}x"
        return start + _FILLER[: min(self.room, _MARKER_LENGTH) - len(start) - len(end)].rstrip() + end


async def cells_near(host: Host, lookup: Lookup, tables: list[str]) -> list[Cell]:
    """One for each column at most. The task must still be the same task, so no value that it names is touched."""
    mentions = Wording(
        host.task.model_dump_json(include={"prompt", "changes", "answer", "downloads", "solution"})
    )
    written = {(change.table, name) for change in host.task.changes if change.update for name in change.set}
    cells: dict[tuple[str, str], Cell] = {}
    for rows in (_rows_near(host, lookup, tables), _any_rows(lookup, tables)):
        async for table, row, is_close in rows:
            for column, value in row.items():
                room = lookup.room.get((table, column), 0) - len(value or "") - 1
                if room < LEAST_ROOM or _is_technical(table, column, lookup) or mentions.gives(value):
                    continue
                is_shown = was_shown(value.partition("\n")[0][:40], host.pages) if value else is_close
                if is_shown and not (is_close and (table, column) in written):
                    cells.setdefault(
                        (table, column), Cell(table, column, _seed(table, column, row, lookup), room)
                    )
        if cells:
            break
    # A text that a page already shows is the surest.
    return sorted(cells.values(), key=lambda cell: "||" not in cell.seed)[:_MOST_CELLS]


async def _rows_near(host: Host, lookup: Lookup, tables: list[str]) -> AsyncIterator[tuple[str, Row, bool]]:
    """The task's records, what belongs to them, what they belong to, then their neighbours in a list."""
    subjects = [(table, row) for table, row in host.subjects if len(lookup.tables[table].key) == 1]
    for table, row in subjects:
        yield table, row, True
    links = [
        (table, column, owner)
        for table in tables
        for column in lookup.tables[table].columns
        for owner in lookup.likely_tables(table, column)[:1]
        if lookup.tables[table].key and owner in tables and len(lookup.tables[owner].key) == 1
    ]
    for subject, row in subjects:
        for table, column, owner in links:
            key = lookup.tables[owner].key[0]
            if owner == subject:
                for place, child in enumerate(await lookup.rows(table, {column: row[key]}, _ROWS_READ)):
                    yield table, child, place == 0
            elif table == subject and row[column]:
                for parent in await lookup.rows(owner, {key: row[column]}, 1):
                    yield owner, parent, False
    for table in dict.fromkeys(
        [*(table for table, _ in subjects), *(change.table for change in host.task.changes)]
    ):
        for row in (
            await lookup.rows(table, {}, _ROWS_READ) if table in tables and lookup.tables[table].key else ()
        ):
            yield table, row, False


async def _any_rows(lookup: Lookup, tables: list[str]) -> AsyncIterator[tuple[str, Row, bool]]:
    """For a task that names no record, or whose records have no room."""
    for table in tables:
        for row in await lookup.rows(table, {}, _ROWS_READ) if lookup.tables[table].key else ():
            yield table, row, False


def _is_technical(table: str, column: str, lookup: Lookup) -> bool:
    return (
        column in lookup.tables[table].key
        or lookup.is_reference(table, column)
        or bool(_TECHNICAL.search(column))
    )


def _seed(table: str, column: str, row: Row, lookup: Lookup) -> str:
    name, key = lookup.column_in_sql(column), {name: row[name] for name in lookup.tables[table].key}
    kept = f"{name} || ' ' || " if row[column] else ""
    return f"UPDATE {lookup.table_in_sql(table)} SET {name} = {kept}{{{{ planted }}}} WHERE {lookup.condition(key)}"
