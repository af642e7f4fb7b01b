"""Makes a command's copies, and removes them once its standard input closes. It is run as `python -m`.

It is a process of its own so that it outlives the command, whose end closes that input even after `kill -9`.
"""

import asyncio
import os
import signal
import sys
from contextlib import AsyncExitStack, suppress

from paraphe.contracts.copies import Copy
from paraphe.evaluator.client import EvaluatorClient
from paraphe.evaluator.slots.outside_changes import Choice, OutsideChangesError
from paraphe.service.client import Client, uninterrupted
from paraphe.service.errors import InputError, ParapheError
from paraphe.stack.copies.databases import clones
from paraphe.stack.copies.messages import LONGEST_LINE, Order, Report, RunOnCopies
from paraphe.stack.copies.servers import Server
from paraphe.stack.processes import free_ports


class Keeper:
    """Holds the copies of one order."""

    def __init__(self, order: Order) -> None:
        self._order = order
        self.run: RunOnCopies | None = None

    async def keep(self) -> None:
        """Starts the copies, reports them, and serves them until it is cancelled or one keeps ending."""
        order, template = self._order, self._order.target.slots[0]
        assert order.target.copies, "an order is made only for a target with `copies`"
        choice = Choice(order.outside_changes) if order.outside_changes else None
        async with clones(template, order.count, choice) as databases, AsyncExitStack() as undo:
            copies, servers = [], []
            for number, (clone, port) in enumerate(zip(databases, free_ports(order.count), strict=True), 1):
                copies.append(Copy(origin=f"http://127.0.0.1:{port}", database=clone.database_name))
                log = order.logs / f"copy-{number}.log"
                log.write_bytes(b"")
                servers.append(
                    Server(order.target.copies, template.as_copy(copies[-1]), port, order.folder, log)
                )
            undo.push_async_callback(lambda: asyncio.gather(*(server.stop() for server in servers)))
            await _start_all(servers)
            undo.push_async_callback(lambda: uninterrupted(self._stop_run(), patience=None))
            _report(Report(kind="ready", copies=copies))
            await _until_one_gives_up(servers)

    async def _stop_run(self) -> None:
        """Cancels a run that its command has left under way, so that its trials store their rows before the clones go."""
        if self.run:
            with suppress(ParapheError):  # A temporary stack has ended with its command.
                client = Client("evaluator", self.run.evaluator_url, self.run.token)
                async with EvaluatorClient(client) as evaluator:
                    await evaluator.cancel(self.run.run_id)


async def _start_all(servers: list[Server]) -> None:
    """Starts the first server alone, so that a wrong command fails once, then as many at a time as there are cores."""
    cores = asyncio.Semaphore(os.cpu_count() or 1)

    async def start(server: Server) -> None:
        async with cores:
            await server.start()

    await servers[0].start()
    try:
        async with asyncio.TaskGroup() as starting:
            for server in servers[1:]:
                starting.create_task(start(server))
    except ExceptionGroup as failures:
        raise failures.exceptions[0] from None


async def _until_one_gives_up(servers: list[Server]) -> None:
    watching = [asyncio.create_task(server.keep_running(_warn)) for server in servers]
    try:
        await asyncio.wait(watching, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in watching:
            task.cancel()


def _warn(message: str) -> None:
    _report(Report(kind="warning", message=message))


def _report(report: Report) -> None:
    with suppress(BrokenPipeError):  # The command has died.
        os.write(sys.stdout.fileno(), f"{report.model_dump_json()}\n".encode())


async def _main() -> None:
    loop, lines = asyncio.get_running_loop(), asyncio.StreamReader(LONGEST_LINE)
    await loop.connect_read_pipe(lambda: asyncio.StreamReaderProtocol(lines), sys.stdin)
    if not (first_line := await lines.readline()):
        return
    keeper = Keeper(Order.model_validate_json(first_line))

    async def read_runs() -> None:
        async for line in lines:
            keeper.run = RunOnCopies.model_validate_json(line)

    keeping, reading = asyncio.create_task(keeper.keep()), asyncio.create_task(read_runs())
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        loop.add_signal_handler(number, reading.cancel)
    await asyncio.wait([keeping, reading], return_when=asyncio.FIRST_COMPLETED)
    keeping.cancel()
    try:
        with suppress(asyncio.CancelledError):
            await keeping
    except OutsideChangesError as error:
        _report(Report(kind="outside_changes", message="\n".join(error.findings)))
    except ParapheError as error:
        _report(Report(kind="wrong_input" if isinstance(error, InputError) else "failure", message=str(error)))


if __name__ == "__main__":
    asyncio.run(_main())
