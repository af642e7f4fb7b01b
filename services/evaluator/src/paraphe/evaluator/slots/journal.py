"""An adopted database, as a trial uses it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import psycopg
from psycopg.sql import Literal

from paraphe.contracts.target import Slot
from paraphe.evaluator.grading.changes import Columns
from paraphe.evaluator.grading.evidence import Commit, Mark
from paraphe.evaluator.slots.adoption import adopted_shape
from paraphe.evaluator.slots.catalog import Connection, Table, differences, read_tables, shape_of, value_of
from paraphe.evaluator.slots.connection import SETTINGS, first_line, hold
from paraphe.evaluator.slots.diff import Entry, diff
from paraphe.evaluator.slots.reset import reset
from paraphe.evaluator.suites.base import TaskError, Variables
from paraphe.evaluator.suites.placeholders import PLACEHOLDER, value_for
from paraphe.service.errors import InputError


class Journal:
    def __init__(self, db: Connection, name: str) -> None:
        self._db, self.name = db, name
        self._tables: dict[int, Table] = {}

    async def verify(self) -> None:
        """Nothing is reset or read unless the database is adopted, and still as it was then."""
        before = await adopted_shape(self._db)
        if before is None:
            raise InputError(
                f"{self.name} is not adopted, so it was left untouched. Run `paraphe adopt`.", "target"
            )
        self._tables = await read_tables(self._db)
        if changed := differences(before, await shape_of(self._db, self._tables)):
            raise InputError(
                f"{self.name} has changed since its adoption ({'; '.join(changed[:5])}), so its journal cannot "
                "be trusted. Check its data, then run `paraphe adopt` again.",
                "target",
            )

    @property
    def columns(self) -> dict[str, Columns]:
        return {table.name: table.columns for table in self._tables.values()}

    async def last_task(self) -> str | None:
        """The agent's task that last used this slot."""
        task_id: str | None = await value_of(self._db, "SELECT last_task FROM paraphe.adoption")
        return task_id

    async def assign(self, task_id: str | None) -> None:
        await self._db.execute("UPDATE paraphe.adoption SET last_task = %s", (task_id,))

    async def reset(self) -> None:
        await reset(self._db, self._tables)

    async def seed(self, statements: list[str], variables: Variables) -> None:
        if statements:
            async with _task_sql("seed"), self._db.transaction():
                for statement in statements:
                    await self._db.execute(fill_sql(statement, variables).encode())
                await self._db.execute(SETTINGS)  # a seed may have set others

    async def facts(
        self, queries: list[str], variables: Variables, fixed: Variables | None = None
    ) -> Variables:
        """What the queries give. `fixed` wins over that, and over the variables."""
        known = dict(fixed or {})
        if not queries:
            return known
        async with _task_sql("facts"), self._db.transaction():
            await self._db.execute("SET TRANSACTION READ ONLY")
            for query in queries:
                cursor = await self._db.execute(fill_sql(query, variables | known).encode())
                if cursor.rowcount != 1 or cursor.description is None:
                    raise InputError(
                        f"a query gave {cursor.rowcount} rows, not one. For a list, use array(SELECT …)"
                    )
                for column, value in zip(cursor.description, (await cursor.fetchall())[0], strict=True):
                    if value is None:  # it has no text, so using it is an error
                        known.pop(column.name, None)
                    else:
                        known[column.name] = (
                            list(map(_text, value)) if isinstance(value, list) else _text(value)
                        )
                known |= fixed or {}
        return known

    async def mark(self) -> str:
        return str(await value_of(self._db, "SELECT pg_current_snapshot()::text"))

    async def entries(self, mark: str) -> list[Entry]:
        async with self._db.transaction():
            await self._db.execute("LOCK paraphe.journal IN SHARE MODE")  # waits for transactions under way
            cursor = await self._db.execute(
                "SELECT tx::text, relation, old, new FROM paraphe.journal "
                "WHERE NOT pg_visible_in_snapshot(tx, %s::pg_snapshot) ORDER BY id",
                (mark,),
            )
            return await cursor.fetchall()

    async def commits(self, marks: list[Mark]) -> list[Commit]:
        """What was committed since the first mark, each with the moment of the last mark before it."""
        entries = await self.entries(marks[0].snapshot)
        await self.verify()
        commits = []
        for transaction, rows in diff(entries, self._tables).items():
            mark = next(mark for mark in reversed(marks) if not _sees(mark.snapshot, transaction))
            commits.append(Commit(write=mark.write, phase=mark.phase, since=mark.since, rows=rows))
        return commits

    async def has_jobs(self, query: str) -> bool:
        try:
            async with _task_sql("jobs.pending"), self._db.transaction():
                await self._db.execute("SET TRANSACTION READ ONLY")
                row = await (await self._db.execute(query.encode())).fetchone()
        except TaskError as error:  # it would fail every task
            raise InputError(str(error), "target") from None
        return row is not None and row not in ((0,), (False,), (None,))


def _sees(snapshot: str, transaction: int) -> bool:
    """Whether the transaction had committed when the snapshot was taken."""
    _, first_unseen, under_way = snapshot.split(":")
    return transaction < int(first_unseen) and str(transaction) not in under_way.split(",")


@asynccontextmanager
async def open_journal(slot: Slot) -> AsyncIterator[Journal]:
    async with hold(slot) as db:
        journal = Journal(db, slot.name)
        await journal.verify()
        yield journal


@asynccontextmanager
async def _task_sql(part: str) -> AsyncIterator[None]:
    try:
        yield
    except psycopg.OperationalError:
        raise
    except psycopg.Error as error:
        raise TaskError(f"{part}: {first_line(error)}") from None
    except InputError as error:
        raise TaskError(f"{part}: {error}") from None


def fill_sql(statement: str, variables: Variables) -> str:
    return PLACEHOLDER.sub(lambda found: Literal(value_for(found, variables)).as_string(), statement)


def _text(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)
