"""Keeps one task's state and events. An event is stored before anything acts on it."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime

from paraphe.agent.tasks import metrics
from paraphe.agent.tasks.store import TakenOverError, TaskStore
from paraphe.contracts.agent import Cause, TaskState
from paraphe.contracts.browser import GateEvent, Held
from paraphe.contracts.events import Actor, AtGate, Ended, Event, Status
from paraphe.contracts.write_outcomes import count_outcomes, read_writes
from paraphe.service.errors import ServiceError

_SECONDS_TO_SECURE = 2


class Trace:
    """Holds a task's events in memory and saves them.

    An event that Postgres could not take stays in memory, and is stored with the next one.
    """

    def __init__(self, store: TaskStore, state: TaskState, stored: Sequence[Event] = ()) -> None:
        self.store, self.state = store, state
        self.events = list(stored)
        self.count = len(stored)
        """This is the number of events that are stored in Postgres."""
        self.changed = asyncio.Event()
        """This is set, then replaced, each time that new events are stored."""
        self.sealed_recovery: bytes | None = None
        """This is stored with the next events, for the agent that ends the task if this one dies."""
        self._writing = asyncio.Lock()

    def keep(self, event: Event) -> None:
        """Numbers an event and adds it in memory. The next `save` stores it."""
        event.seq, event.at = len(self.events) + 1, datetime.now(UTC)
        self.events.append(event)
        if event.type == "model_call":
            metrics.count_model_call(event.usage)

    async def add(self, event: Event) -> None:
        """Adds an event and stores it at once."""
        self.keep(event)
        await self.save()

    async def save(self) -> None:
        # The save is shielded, so that a cancellation cannot leave an event stored but not counted.
        await asyncio.shield(self._save())

    async def secure(self) -> None:
        """Stores the events before the session that they came from is closed, unless Postgres is away.

        If the task was taken over, waits for its end: the new holder must first read the gate's log for itself.
        """
        with suppress(ServiceError, TimeoutError):
            try:
                await asyncio.wait_for(self.save(), _SECONDS_TO_SECURE)
            except TakenOverError:
                await self.store.wait_for_end(self.state.id)

    async def _save(self) -> None:
        async with self._writing:
            if unsaved := self.events[self.count :]:
                await self.store.append(self.state, unsaved, self.sealed_recovery)
                self.count += len(unsaved)
                self.changed.set()
                self.changed = asyncio.Event()

    async def end(
        self, status: Status, message: str = "", cause: Cause | None = None, by: Actor | None = None
    ) -> None:
        """Records the end of the task and the count of its writes. It tries again until Postgres has stored them.

        Raises TakenOverError if it is for another agent to end the task.
        """
        async with (
            self._writing
        ):  # Without the lock, a save under way could store the last state without the last event.
            for held in _released_but_unreported(self.events):
                self.keep(AtGate.of(_unknown_outcome_entry(held)))
            self.state.status, self.state.message, self.state.cause = status, message, cause
            self.state.seconds = round((datetime.now(UTC) - self.state.created_at).total_seconds(), 3)
            self.keep(Ended(outcome=status, message=message or self.state.answer or "", by=by))
            self.state.writes = count_outcomes(self.events)
        while True:
            try:
                await self.save()
                break
            except ServiceError:  # Postgres is down. The task would seem to run until its end is stored.
                await asyncio.sleep(1)
        metrics.ENDED_TASKS.labels(status).inc()


def _released_but_unreported(events: list[Event]) -> list[Held]:
    """Returns the writes that were let go just before the task was cut short, so that the gate never reported
    on them.
    """
    return [
        write.held
        for write in read_writes(events)
        if write.held and not write.at_gate and write.reported_outcome in ("approved", "sending")
        if write.outcome not in ("stale", "deleted")
    ]


def _unknown_outcome_entry(held: Held) -> GateEvent:
    message = f"{held.method} {held.url}: let go, but the task ended first; it may or may not have been applied"
    return GateEvent(
        type="unknown", kind="write", method=held.method, url=held.url, message=message, held_id=held.id
    )
