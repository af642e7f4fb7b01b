"""Works out which rows each request changed, while a person or a tour uses a slot."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from paraphe.contracts.browser import Held
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.operations import Operation
from paraphe.evaluator.grading.evidence import Commit, Mark
from paraphe.evaluator.grading.rows import RowChecker
from paraphe.evaluator.slots.journal import Journal
from paraphe.rows.row_change import Columns, RowChange

_LONGEST_TURN = 5  # After this many seconds, a request is taken for a long poll.


@dataclass
class Exchange:
    """Holds a request that may write, with its rows. With no operation, it stands for the reading between two."""

    operations: list[Operation] = field(default_factory=list)
    background: bool = False
    held: Held | None = None
    was_sent: bool = True
    page: str | None = None
    """If the exchange only read, this is the URL of the page that it led to."""
    rows: list[RowChange] = field(default_factory=list)


def net_rows(exchanges: list[Exchange], tables: dict[str, Columns], ignore: Ignore) -> list[RowChange]:
    """Returns the rows that the exchanges changed, as a verdict counts them."""
    return [net.row for net in RowChecker(tables, ignore).net([Commit(rows=each.rows) for each in exchanges])]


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
    async def around(self, operations: list[Operation], background: bool) -> AsyncIterator[None]:
        """Wraps one request. Requests that a browser sends together go one at a time, so their rows can be told apart."""
        await self._turn.acquire()
        is_answered = asyncio.Event()

        async def give_way() -> None:
            try:
                await asyncio.wait([answer := asyncio.create_task(is_answered.wait())], timeout=_LONGEST_TURN)
                answer.cancel()
                await self.begin(Exchange())
            finally:
                self._turn.release()

        await self.begin(Exchange(operations, background))
        giving_way = asyncio.create_task(give_way())
        try:
            yield
        finally:
            is_answered.set()
            await giving_way

    async def close(self) -> None:
        """Gives each exchange its rows."""
        commits = await self._journal.commits(self._marks)
        for commit in commits:
            self.exchanges[int(commit.write or 0)].rows += commit.rows
