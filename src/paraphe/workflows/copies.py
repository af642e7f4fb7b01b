"""Gives a run as many slots as it needs, by starting copies of the application if its target says how."""

import asyncio
import sys
from asyncio.subprocess import PIPE
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Self
from urllib.parse import urlsplit

from paraphe.contracts.agent import BUNDLED_TARGET
from paraphe.contracts.copies import Copy, is_loopback
from paraphe.contracts.target import Slot, Target
from paraphe.evaluator.client import EvaluatorClient
from paraphe.evaluator.runs.records import Header
from paraphe.evaluator.slots.outside_changes import OutsideChanges, OutsideChangesError
from paraphe.evaluator.suites.loading import Application
from paraphe.service.errors import InputError, ServiceError
from paraphe.service.settings import Settings
from paraphe.stack.copies.messages import LONGEST_LINE, Order, Report, RunOnCopies
from paraphe.stack.copies.servers import answers
from paraphe.workflows.dialogue import Dialogue
from paraphe.workflows.outside_changes import ask_keep_or_discard

_DOCKER_HOST = "host.docker.internal"  # Containers know this machine by that name.
_KEEPER = (sys.executable, "-P", "-m", "paraphe.stack.copies.keeper")


class SlotSupply:
    """Starts the copies that one run needs, if any, and removes them when it is left."""

    def __init__(self, settings: Settings, evaluator: EvaluatorClient, dialogue: Dialogue) -> None:
        self._settings, self._evaluator, self._dialogue = settings, evaluator, dialogue
        self._undo = AsyncExitStack()
        self._to_keeper: asyncio.StreamWriter | None = None
        self.copies: list[Copy] = []
        """The run must be given these. There are none if it plays on the target's own slots."""

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._undo.aclose()

    async def provide(self, application: Application, jobs: int, choice: OutsideChanges | None) -> list[Copy]:
        """Starts and returns `jobs` copies, unless the target's slots or the stack's own copies will do."""
        if not await self._needs_copies(application, jobs):
            return []
        listed = application.target.slots[0]
        template, logs = _as_seen_here(listed), self._settings.home / "logs"
        logs.mkdir(parents=True, exist_ok=True, mode=0o700)
        keys = application.target.model_dump(include={"copies", "ignore", "leave_out"}, exclude_unset=True)
        order = Order(
            target=Target(slots=[template], **keys),
            folder=Path(application.name).resolve().parent,
            logs=logs.resolve(),
            count=jobs,
            outside_changes=choice,
        )
        self._dialogue.status(f"Starting copies of the application on clones of {template.name}: {jobs}.")
        try:
            copies = await self._undo.enter_async_context(self._kept(order))
        except OutsideChangesError as error:
            order.outside_changes = await ask_keep_or_discard(str(error), self._dialogue)
            if order.outside_changes is None:
                raise
            copies = await self._undo.enter_async_context(self._kept(order))
        if order.outside_changes:
            self._dialogue.say(
                f"That choice applies to the copies alone: {template.name} stays as it is.", "hint"
            )
        self.copies = [_as_the_stack_sees(copy, listed) for copy in copies]
        return self.copies

    def note_run(self, run: Header) -> Header:
        """Tells the keeper which run plays on the copies, so that it stops that run if this process dies."""
        if self._to_keeper:
            url, token = self._settings.url_of("evaluator"), self._settings.api_token()
            message = RunOnCopies(evaluator_url=url, token=token, run_id=run.id)
            self._to_keeper.write(f"{message.model_dump_json()}\n".encode())
        return run

    async def _needs_copies(self, application: Application, jobs: int) -> bool:
        slots = application.target.slots
        has_too_few = jobs > len(slots)
        if application.name == BUNDLED_TARGET or not (has_too_few or application.target.copies):
            return False
        if await self._evaluator.serves_copies_of(slots[0].name):
            return False
        if application.target.copies is None:
            hint = f"Trials at once: {len(slots)}, one on each slot. With `copies` in the target, Paraphe makes more."
            self._dialogue.say(hint, "hint")
            return False
        on_this_machine = [slot for slot in map(_as_seen_here, slots) if is_loopback(slot.url)]
        return has_too_few or not all(await asyncio.gather(*map(answers, on_this_machine)))

    @asynccontextmanager
    async def _kept(self, order: Order) -> AsyncIterator[list[Copy]]:
        """Has a keeper start the copies. When the block ends, waits until it has removed them."""
        keeper = await asyncio.create_subprocess_exec(
            *_KEEPER, stdin=PIPE, stdout=PIPE, limit=LONGEST_LINE, start_new_session=True
        )
        assert keeper.stdin and keeper.stdout
        first_report: asyncio.Future[Report] = asyncio.get_running_loop().create_future()
        relaying = asyncio.create_task(_relay(keeper.stdout, first_report, self._dialogue))
        self._to_keeper = keeper.stdin
        try:
            keeper.stdin.write(f"{order.model_dump_json(exclude_unset=True)}\n".encode())
            yield _copies_in(await first_report)
        finally:
            keeper.stdin.close()
            await relaying
            await keeper.wait()


def _as_seen_here(slot: Slot) -> Slot:
    """Returns the slot with the addresses by which this machine reaches it, where they are those of a container."""
    return slot.model_copy(
        update={key: getattr(slot, key).replace(_DOCKER_HOST, "127.0.0.1") for key in ("url", "database")}
    )


def _as_the_stack_sees(copy: Copy, listed: Slot) -> Copy:
    """Gives a copy the listed slot's name for this machine, which the application and its cookies may depend on."""
    host = urlsplit(listed.url).hostname or ""
    if host == _DOCKER_HOST or (is_loopback(listed.url) and host != "::1"):
        return Copy(origin=copy.origin.replace("127.0.0.1", host), database=copy.database)
    return copy


async def _relay(lines: asyncio.StreamReader, first_report: asyncio.Future[Report], dialogue: Dialogue) -> None:
    """Hands over the keeper's first report, and shows each later one as a warning."""
    async for line in lines:
        report = Report.model_validate_json(line)
        if not first_report.done():
            first_report.set_result(report)
        elif report.message:
            dialogue.say(report.message, "warning")
    if not first_report.done():
        first_report.set_result(
            Report(kind="failure", message="The process that starts the copies has stopped.")
        )


def _copies_in(report: Report) -> list[Copy]:
    """Returns the copies that a keeper's first report names, or raises the error that it tells of."""
    match report.kind:
        case "ready":
            return report.copies
        case "outside_changes":
            raise OutsideChangesError(report.message)
        case "wrong_input":
            raise InputError(report.message, "target")
        case _:
            raise ServiceError(report.message)
