"""Closes a task that a killed agent left unfinished, and finds out what became of its writes."""

import asyncio
from collections.abc import Awaitable
from contextlib import suppress

from cryptography.fernet import Fernet, InvalidToken

from paraphe.agent.live.sent_writes import Recovery, SentWrites
from paraphe.agent.live.witness import TaskWitness
from paraphe.agent.tasks import metrics
from paraphe.agent.tasks.store import TaskStore
from paraphe.agent.tasks.trace import Trace
from paraphe.contracts.browser_client import BrowserSession
from paraphe.contracts.events import AtGate, Restarted, Undecided, gate_log
from paraphe.service.client import Client, Result
from paraphe.service.errors import ParapheError

AGENT_STOPPED = "The agent stopped during this task."
_BROWSER_LIMIT = 8


async def recover_task(task_id: str, store: TaskStore, browser: Client, cipher: Fernet) -> None:
    """Ends a task that this process has taken over. If that is cut short too, the next holder can do it again."""
    stored = await store.page(task_id, 0)
    trace, recovery = Trace(store, stored.task, stored.events), Recovery()
    trace.sealed_recovery = await store.sealed_recovery(task_id)
    with suppress(InvalidToken):  # The task never opened a session, or the agent's secrets have changed.
        recovery = Recovery.model_validate_json(cipher.decrypt(trace.sealed_recovery))
    if recovery.session_url:
        session = BrowserSession(browser, recovery.session_url)
        await _record_rest_of_log(session, recovery.logged, trace)
        await trace.save()
        await _try(session.close())
    trace.keep(Restarted())
    if recovery.database:
        witness = TaskWitness(recovery.database, {}, recovery.jobs)
        await SentWrites(trace, witness, cipher, recovery).settle_all()
        await witness.aclose()
    await trace.end("error", AGENT_STOPPED, "infrastructure")
    metrics.RECOVERED_TASKS.inc()


async def _record_rest_of_log(session: BrowserSession, logged_before: int, trace: Trace) -> None:
    """Records what the gate did after the agent died, once the writes that had left have their answers.

    The session is halted first, since its agent may only be frozen, and an outside agent may still drive its browser.
    """
    logged = max((entry.seq for entry in gate_log(trace.events)), default=logged_before)
    await _try(session.halt())
    await _try(_wait_for_answers(session, logged))
    if log := await _try(session.log(logged)):
        for entry in log.events:
            entry.download = None  # Nobody kept the file.
            trace.keep(AtGate.of(entry))
        recorded = {event.held.id for event in trace.events if event.type == "undecided"}
        for held in log.held:  # Even if it was approved, nobody is left to release it.
            if held.id not in recorded:
                trace.keep(Undecided(held=held))


async def _wait_for_answers(session: BrowserSession, logged: int) -> None:
    while (await session.log(logged)).unanswered:
        await asyncio.sleep(0.1)


async def _try(call: Awaitable[Result]) -> Result | None:
    """Returns what a call to the browser gives, or None if it fails or is slow, since the browser may be gone too."""
    with suppress(ParapheError, TimeoutError):
        return await asyncio.wait_for(call, _BROWSER_LIMIT)
    return None
