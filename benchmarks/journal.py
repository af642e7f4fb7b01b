"""Times the diff and the reset: on the demo data, on a million rows, and as the changed rows grow tenfold."""

import asyncio
import statistics
import time

import psycopg

from benchmarks.tools import report
from paraphe.backoffice.install import install
from paraphe.contracts.target import Slot
from paraphe.evaluator.grading.evidence import Mark
from paraphe.evaluator.slots.adoption import adopt
from paraphe.evaluator.slots.connection import hold
from paraphe.evaluator.slots.journal import open_journal
from support.harness import Harness

MILLION = """
    INSERT INTO orders (reference, customer_id, placed_on, status, amount, street, postcode, city)
    SELECT 'BIG-' || n, 1, '2026-01-01', 'Livrée', 1, 'rue', '75001', 'Paris' FROM generate_series(1, 1000000) AS n;
    ANALYZE
"""
WRITES = """
    UPDATE orders SET status = 'Expédiée' WHERE reference = 'CMD-1042';
    INSERT INTO notes (reference, text, author) VALUES ('CMD-1042', 'x', 'y')
"""
GROWING = """
    DROP TABLE IF EXISTS items;
    CREATE TABLE items (id int {key}, name text, seen timestamptz DEFAULT now());
    INSERT INTO items SELECT n, 'item ' || n FROM generate_series(1, {count}) AS n
"""


async def measure(slots: list[Slot]) -> list[float]:
    """Returns each slot's median time, in milliseconds, to read two changed rows and to reset."""
    times: list[list[float]] = [[] for _ in slots]
    for slot in slots:
        async with hold(slot) as db:
            await adopt(db)
    for _ in range(40):
        for slot, found in zip(slots, times, strict=True):
            async with open_journal(slot) as journal:
                mark = await journal.mark()
                with psycopg.connect(slot.database) as application:
                    application.execute(WRITES)
                start = time.perf_counter()
                assert len((await journal.commits([Mark(snapshot=mark)]))[0].rows) == 2
                await journal.reset()
                found.append(1000 * (time.perf_counter() - start))
    return list(map(statistics.median, times))


async def measure_growth(slot: Slot, key: str, count: int) -> tuple[float, float]:
    """Changes `count` rows, and returns the microseconds per row of the diff and of the reset."""
    with psycopg.connect(slot.database, autocommit=True) as application:
        application.execute(GROWING.format(key=key, count=count))
        async with hold(slot) as db:
            await adopt(db)
        async with open_journal(slot) as journal:
            mark = await journal.mark()
            application.execute("UPDATE items SET name = name || '!'")
            start = time.perf_counter()
            assert len((await journal.commits([Mark(snapshot=mark)]))[0].rows) == count
            read = time.perf_counter()
            await journal.reset()
            end = time.perf_counter()
        assert application.execute("SELECT count(*) FROM items WHERE name !~ '!'").fetchone() == (count,)
    return 1e6 * (read - start) / count, 1e6 * (end - read) / count


def report_growth(slot: Slot) -> None:
    for table, key in (("with a key", "PRIMARY KEY"), ("with no key", "")):
        few, many = (asyncio.run(measure_growth(slot, key, count)) for count in (10_000, 100_000))
        for step, ours, theirs in zip(("Diff", "Reset"), many, few, strict=True):
            report(f"{step} per row {table}, 100,000 changed rows against 10,000", ours, theirs, 1.5, " µs")


def run(stack: Harness) -> None:
    slots = []
    for name in ("small", "large"):
        stack.sql("postgres", f"CREATE DATABASE {name}")
        slots.append(Slot(url="http://unused.test", database=stack.settings.database_url("postgres", name)))
        install(slots[-1].database, "unused")
    stack.sql("large", MILLION)
    small, large = asyncio.run(measure(slots))
    report("Reset and diff, a million rows against the demo data (and 50 ms at most)", large, small, 2, " ms")
    stack.sql("postgres", "CREATE DATABASE growing")
    report_growth(Slot(url="http://unused.test", database=stack.settings.database_url("postgres", "growing")))
