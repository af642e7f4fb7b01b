"""Makes each write that the policy allows wait a moment, until the session's owner has stored it."""

import asyncio
from contextlib import suppress

from paraphe.browser.gate.changes import Trigger
from paraphe.browser.gate.description import describe
from paraphe.browser.gate.form_facts import facts_of
from paraphe.browser.gate.log import EventLog, GatedRequest
from paraphe.browser.gate.mandate import CoverageResult
from paraphe.browser.gate.reading import RequestReader
from paraphe.browser.gate.session_tokens import SessionTokens
from paraphe.contracts.browser import (
    Clearances,
    Departure,
)
from paraphe.contracts.catalogue import Catalogue
from paraphe.contracts.readings import Reading
from paraphe.service.errors import ConflictError
from paraphe.service.secrets import Secrets


class Departures:
    """Holds the allowed writes that are about to leave. They wait only once the owner has asked for them.

    They do not go through the gate's holds, because a page sends them at any time, and not only during an action.
    """

    def __init__(
        self, catalogue: Catalogue, tokens: SessionTokens, secrets: Secrets, log: EventLog, timeout: float
    ) -> None:
        self._catalogue, self._tokens, self._secrets = catalogue, tokens, secrets
        self._log, self._timeout = log, timeout
        self._is_followed = False
        self.is_halted = False
        self._waiting: dict[str, tuple[Departure, asyncio.Future[bool]]] = {}
        self._arrived = asyncio.Event()

    def reading_of(self, gated: GatedRequest, trigger: Trigger) -> Reading:
        """Reads an allowed write in the catalogue's terms."""
        reader = RequestReader(self._catalogue, facts_of(gated, trigger, self._tokens), self._secrets)
        return reader.read(gated.operations, CoverageResult())

    async def may_leave(self, gated: GatedRequest, trigger: Trigger) -> bool:
        """Announces an allowed write, if the session's owner follows those, and returns whether it may leave."""
        if not self._is_followed:
            return True
        held = describe(gated, trigger, self._secrets, repeat=False)
        gated.write_id = held.id
        self._log.unsettled.add(gated)
        clearance = await self._wait_for_clearance(
            Departure(held=held, reading=self.reading_of(gated, trigger))
        )
        if clearance:
            return True
        if clearance is None:
            self._log.note_request("expired", gated, "it could not be stored in time; nothing was sent")
        else:
            self._log.note_stale(gated)
        self._log.settle(gated)
        return False

    async def _wait_for_clearance(self, departure: Departure) -> bool | None:
        """Returns whether a write may leave, or None if the owner did not answer in time."""
        clearance: asyncio.Future[bool] = asyncio.Future()
        self._waiting[departure.held.id] = departure, clearance
        self._arrived.set()
        try:
            await asyncio.wait([clearance], timeout=self._timeout)
        finally:
            self._waiting.pop(departure.held.id, None)
        return clearance.result() if clearance.done() else None

    async def exchange(self, clearances: Clearances, wait: float) -> list[Departure]:
        """Takes the owner's answers, then returns the writes that still wait, after up to `wait` seconds for one."""
        if self.is_halted:
            raise ConflictError("This session is halted, so it clears no write.")
        self._is_followed = True
        for write_id, may_leave in clearances.writes.items():
            if waiting := self._waiting.pop(write_id, None):
                waiting[1].set_result(may_leave)
        if not self._waiting:
            self._arrived.clear()
            with suppress(TimeoutError):
                await asyncio.wait_for(self._arrived.wait(), wait)
        return [departure for departure, _ in self._waiting.values()]
