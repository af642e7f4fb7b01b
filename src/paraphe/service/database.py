"""Connects a service to its own database."""

import asyncio
from collections.abc import AsyncIterator, Mapping, Sequence
from contextlib import asynccontextmanager
from typing import Any

import psycopg
from psycopg.rows import DictRow, dict_row
from psycopg_pool import AsyncConnectionPool

from paraphe.service.errors import ServiceError

Connection = psycopg.AsyncConnection[DictRow]
Parameters = Sequence[Any] | Mapping[str, Any]


class Database:
    """Holds a pool of connections, and turns the loss of Postgres into a ServiceError."""

    def __init__(self, url: str) -> None:
        self._pool: AsyncConnectionPool[Connection] = AsyncConnectionPool(
            url,
            kwargs={"autocommit": True, "row_factory": dict_row},
            min_size=1,
            max_size=8,
            timeout=30,
            open=False,
        )

    @asynccontextmanager
    async def connected(self) -> AsyncIterator[None]:
        """Keeps the pool open for the length of the block."""
        async with self._pool:
            yield

    @asynccontextmanager
    async def connection(self) -> AsyncIterator[Connection]:
        try:
            async with self._pool.connection() as connection:
                yield connection
        except (psycopg.OperationalError, psycopg.errors.IdleInTransactionSessionTimeout) as error:
            # After a restart of Postgres, the pool's other connections are dead too.
            await asyncio.shield(self._pool.check())
            raise ServiceError(f"Postgres did not answer: {str(error).splitlines()[0]}") from error

    @asynccontextmanager
    async def transaction(self) -> AsyncIterator[Connection]:
        async with self.connection() as connection, connection.transaction():
            yield connection

    async def query(self, statement: str, parameters: Parameters | None = None) -> list[DictRow]:
        async with self.connection() as connection:
            cursor = await connection.execute(statement, parameters)
            return await cursor.fetchall() if cursor.description else []
