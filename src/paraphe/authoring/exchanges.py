"""Works out which rows each request changed, while a person or a tour uses a slot."""

import asyncio
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Literal

from paraphe.contracts.browser import Held
from paraphe.contracts.jobs import Jobs
from paraphe.contracts.operations import Operation, values_of
from paraphe.evaluator.grading.evidence import Mark
from paraphe.evaluator.slots.journal import Journal
from paraphe.evaluator.trials.late_rows import wait_for_jobs
from paraphe.rows.row_change import RowChange

ID_IN_A_PATH = re.compile(r"(?<=/)[^/.]*\d[^/.]*(?=/|\.\w+$|$)(?<!/v\d)")
_POLL = re.compile(r"(^|[/._])(bus|poll|longpoll(ing)?)$")
_LONGEST_TURN = 5  # After this many seconds, a request is taken for a long poll.


Cause = Literal["load", "field", "click"]


@dataclass(eq=False)
class Exchange:
    """Holds a request that may write, with its rows. With no operation, it stands for the reading between two."""

    operations: list[Operation] = field(default_factory=list)
    background: bool = False
    held: Held | None = None
    was_sent: bool = True
    status: int | None = None
    """This is the HTTP status of the answer, if one came."""
    cause: Cause = "click"
    """This says what led to it: the loading of a page, the filling of a field, or any other gesture."""
    page: str | None = None
    """In the agent's browser, this is the URL of the page that the gesture led to."""
    rows: list[RowChange] = field(default_factory=list)
    is_upkeep: bool = False
    """This is true if the experiments showed that the request is no part of the task."""

    @property
    def sent_values(self) -> list[str]:
        return [text for each in self.operations for value in each.fields.values() for text in values_of(value)]

    @property
    def routes(self) -> set[tuple[str, str, str | None]]:
        """Returns each operation's method, path and name, whatever record the path names."""
        return {(each.method, ID_IN_A_PATH.sub("*", each.path), each.name) for each in self.operations}

    @property
    def request_line(self) -> str:
        return ", ".join(each.name or f"{each.method} {each.path}" for each in self.operations)


def is_a_poll(operation: Operation) -> bool:
    return _POLL.search(operation.name or operation.path.rstrip("/")) is not None


class ExchangeLog:
    """Marks the journal at the start of each exchange, so that each row can be put down to one of them."""

    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self._marks: list[Mark] = []
        self._turn, self._marking = asyncio.Lock(), asyncio.Lock()
        self.exchanges: list[Exchange] = []

    async def begin(self, exchange: Exchange) -> Exchange:
        """Starts an exchange. What is committed from now until the next one is put down to it."""
        async with self._marking:
            self._marks.append(Mark(snapshot=await self._journal.mark(), write=str(len(self.exchanges))))
            self.exchanges.append(exchange)
        return exchange

    @asynccontextmanager
    async def around(
        self, operations: list[Operation], background: bool
    ) -> AsyncIterator[Callable[[int], None]]:
        """Wraps one request, and yields a function that takes the status of its answer.

        Requests that a browser sends together go one at a time, so that their rows can be told apart.
        """
        await self._turn.acquire()
        is_answered = asyncio.Event()

        async def give_way() -> None:
            try:
                await asyncio.wait([answer := asyncio.create_task(is_answered.wait())], timeout=_LONGEST_TURN)
                answer.cancel()
                await self.begin(Exchange())
            finally:
                self._turn.release()

        def note_status(status: int) -> None:
            exchange.status = status

        exchange = await self.begin(Exchange(operations, background))
        giving_way = asyncio.create_task(give_way())
        try:
            yield note_status
        finally:
            is_answered.set()
            await giving_way

    async def wait_for_jobs(self, jobs: Jobs) -> None:
        """Waits as a trial does for the rows that come late."""
        await wait_for_jobs(self._journal, jobs, [each.status for each in self.exchanges if each.operations])

    async def close(self) -> None:
        """Gives each exchange its rows."""
        commits = await self._journal.commits(self._marks)
        for commit in commits:
            self.exchanges[int(commit.write or 0)].rows += commit.rows
