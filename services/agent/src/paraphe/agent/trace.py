"""One task's state and events. An event is stored before anything acts on it."""

import asyncio
from datetime import UTC, datetime

from paraphe.agent.store import Store
from paraphe.contracts.agent import Cause, Event, Status, TaskState
from paraphe.contracts.browser import GateEvent


class Trace:
    def __init__(self, store: Store, state: TaskState) -> None:
        self.store, self.state = store, state
        self.count = 0
        self.changed = asyncio.Event()
        self._writing = asyncio.Lock()

    async def add(self, event: Event) -> None:
        # Shielded: a cancelled task must not leave an event half counted.
        await asyncio.shield(self._append(event))

    async def _append(self, event: Event) -> None:
        async with self._writing:
            event.seq, event.at = self.count + 1, datetime.now(UTC)
            await self.store.append(self.state, event)
            self.count += 1
        self.changed.set()
        self.changed = asyncio.Event()

    async def end(self, status: Status, message: str = "", cause: Cause | None = None) -> None:
        async with self._writing:
            events = await self.store.events(self.state.id)
            self.count = len(events)
        if doubt := _unconfirmed_write(events):
            await self.add(Event(type="gate", message=doubt.message, gate=doubt))
        self.state.status, self.state.message, self.state.cause = status, message, cause
        self.state.seconds = round((datetime.now(UTC) - self.state.created_at).total_seconds(), 3)
        await self.add(Event(type="end", outcome=status, message=message or self.state.answer or ""))


def _unconfirmed_write(events: list[Event]) -> GateEvent | None:
    """A write that was approved just before the task was cut short."""
    approved = [e.held for e in events if e.type == "decision" and e.outcome == "approved" and e.held]
    settled = [
        e
        for e in events
        if e.gate and e.gate.kind == "write" and e.gate.type in ("sent", "unknown", "unreachable")
    ]
    if len(approved) <= len(settled):
        return None
    last = approved[-1]
    message = (
        f"{last.method} {last.url}: approved, but the task ended first; it may or may not have been applied"
    )
    return GateEvent(type="unknown", kind="write", method=last.method, url=last.url, message=message)
