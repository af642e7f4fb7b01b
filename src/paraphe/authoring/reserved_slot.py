"""What the commands that write targets and suites share: a slot to themselves, and the user's files."""

import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path

from paraphe.contracts.agent_client import AgentTask
from paraphe.evaluator.slots.journal import Journal, open_journal
from paraphe.evaluator.slots.outside_changes import OutsideChanges
from paraphe.evaluator.suites.loading import Application, load_target
from paraphe.evaluator.suites.sources import Disk, bundled
from paraphe.service.client import Client
from paraphe.service.errors import ConflictError, InputError
from paraphe.service.settings import Settings
from paraphe.workflows import connection


@dataclass
class ReservedSlot:
    browser: Client
    journal: Journal


class Edited(Disk):
    """The caller's files, some of them as they are about to be written."""

    def __init__(self, texts: dict[str, str]) -> None:
        super().__init__()
        self._texts = {os.path.abspath(name): text for name, text in texts.items()}  # noqa: PTH100 (no link is followed)

    def text(self, name: str, kind: str = "") -> str:
        if (text := self._texts.get(os.path.abspath(name))) is None:  # noqa: PTH100
            return super().text(name, kind)
        self.bundle.files[name] = text
        return text


def check_has_slot(name: str) -> None:
    """A mistake is told before a stack is started."""
    if not load_target(name, Disk(), None).target.slots:
        raise InputError(f"{name} has no `slots`: this is done on a test copy.")


def target_from(name: str, suite: Path) -> str:
    """As that suite must write it."""
    return name if name in bundled("targets") else os.path.relpath(name, suite.parent)


@asynccontextmanager
async def reserve_slot(
    settings: Settings, application: Application, outside_changes: OutsideChanges | None = None
) -> AsyncIterator[ReservedSlot]:
    """The first slot, at its baseline before and after."""
    async with AsyncExitStack() as undo:
        browser, agent, evaluator = [
            await undo.enter_async_context(connection.client(settings, name))
            for name in ("browser", "agent", "evaluator")
        ]
        journal = await undo.enter_async_context(open_journal(application.target.slots[0]))
        if last := await journal.last_task():
            if (await evaluator.call("GET", f"/v1/attempts/{last}")).json()["open"]:
                raise ConflictError(
                    f"{journal.name} holds a trial that was cut short. A worker is about to read it: try again."
                )
            await AgentTask(agent, last).cancel()
        await journal.reset()
        undo.push_async_callback(journal.reset)
        yield ReservedSlot(browser, journal)
