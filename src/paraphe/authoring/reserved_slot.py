"""Gives a command that writes targets or suites a slot to itself."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

from paraphe.contracts.agent_client import AgentTask
from paraphe.evaluator.slots.journal import Journal
from paraphe.evaluator.slots.outside_changes import Choice, OutsideChanges
from paraphe.evaluator.slots.takeover import SlotUse, is_bundled, restore_baseline
from paraphe.evaluator.slots.url_proof import browser_login
from paraphe.evaluator.suites.loading import Application
from paraphe.service.client import Client
from paraphe.service.errors import ConflictError
from paraphe.service.settings import Settings
from paraphe.workflows import connection
from paraphe.workflows.runs import evaluator_client


@dataclass
class ReservedSlot:
    """Holds the browser service's client, and the journal of a slot that nobody else can take."""

    browser: Client
    journal: Journal


@asynccontextmanager
async def reserve_slot(
    settings: Settings, application: Application, outside_changes: OutsideChanges | None = None
) -> AsyncIterator[ReservedSlot]:
    """Takes the target's first slot, proves that its URL serves its database, and resets it before and after.

    Raises OutsideChangesError if the slot was changed outside any trial, unless `outside_changes` says what to do.
    """
    slot = application.target.slots[0]
    async with connection.client(settings, "browser") as browser:
        use = SlotUse(
            target=application.target,
            slot=slot,
            log_in=browser_login(browser, application.session(slot)),
            is_bundled=is_bundled(slot, settings),
            choice=Choice(outside_changes) if outside_changes else None,
        )
        async with use.open_journal() as journal:
            await _stop_last_task(settings, journal)
            await restore_baseline(journal, use)
            try:
                yield ReservedSlot(browser, journal)
            finally:
                if journal.is_in_trial:
                    await journal.reset()


async def _stop_last_task(settings: Settings, journal: Journal) -> None:
    """Stops the agent's task that a dead worker may have left on the slot, once its evidence is stored."""
    if (task_id := await journal.last_task()) is None:
        return
    async with evaluator_client(settings) as evaluator, connection.client(settings, "agent") as agent:
        if await evaluator.is_attempt_open(task_id):
            raise ConflictError(
                f"{journal.name} holds a trial that was cut short. A worker is about to read it: try again."
            )
        await AgentTask(agent, task_id).cancel()
