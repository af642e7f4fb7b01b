"""Deals with the tasks of other agents: finds them, has them stopped, and ends those whose agent is gone."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager

from paraphe.agent.tasks.leases import Holder
from paraphe.agent.tasks.store import TaskStore
from paraphe.contracts.events import Actor
from paraphe.service import logs
from paraphe.service.client import Client
from paraphe.service.errors import ParapheError, ServiceError
from paraphe.service.settings import Settings

log = logging.getLogger(__name__)
_RENEWALS_PER_LEASE = 5
_POLL = 0.1


class HeldElsewhereError(ParapheError):
    """Another agent holds the task, so the request must go to its `url`."""

    def __init__(self, holder: Holder, url: str) -> None:
        super().__init__(f"The agent at {url} holds task {holder.task_id}.")
        self.holder, self.url = holder, url


class Peers:
    """Keeps this agent's leases, and acts on those of the others.

    `recover` ends a task that was taken over. `own_work` gives the work of each task that this agent plays.
    """

    def __init__(
        self,
        settings: Settings,
        store: TaskStore,
        is_trial_agent: bool,
        recover: Callable[[str], Awaitable[None]],
        own_work: Callable[[], Mapping[str, asyncio.Task[None]]],
    ) -> None:
        self._settings, self._store, self._leases = settings, store, store.leases
        self._is_trial_agent, self._recover, self._own_work = is_trial_agent, recover, own_work
        self._agents = Client("agent", settings.url_of("agent"), settings.api_token(), any_replica=True)
        self.recoveries: dict[str, asyncio.Task[None]] = {}
        """These are the tasks that this agent has taken over, and has yet to end."""

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self._agents:
            keeping = asyncio.create_task(self._keep_leases())
            yield
            for unfinished in (keeping, *self.recoveries.values()):
                unfinished.cancel()  # Their leases will end, and another agent will take them over.

    async def refer_to(self, holder: Holder | None) -> None:
        """Raises HeldElsewhereError if another agent plays the task. If one is only ending it, waits for that."""
        if holder is None:
            return
        if url := self._url_of(holder):
            raise HeldElsewhereError(holder, url)
        if not holder.is_live_agent and holder.url is None:
            await self._store.wait_for_end(holder.task_id)

    async def stop_task(self, holder: Holder, by: Actor | None) -> None:
        """Asks a task's holder to stop it, and takes it over from a trial agent that does not answer.

        The task may not have ended on return. Raises ServiceError if it is the live agent that does not answer.
        """
        if url := self._url_of(holder):
            query = {"via": "terminal" if by and by.via == "terminal" else "api", "holder": holder.id or ""}
            try:
                await self._agents.call("POST", f"{url}/v1/tasks/{holder.task_id}/cancel", None, **query)
            except ParapheError:
                if holder.is_live_agent:
                    raise
                if await self._leases.take_from(holder):
                    self._begin_recovery(holder.task_id)
        await asyncio.sleep(_POLL)

    def _url_of(self, holder: Holder) -> str | None:
        """Returns the address of the other agent that plays a task, if one does."""
        if holder.is_live_agent:
            return self._settings.url_of("agent") if self._is_trial_agent else None
        return None if holder.id == self._leases.own_id else holder.url

    async def _keep_leases(self) -> None:
        """Renews this agent's leases, and takes over the tasks whose lease has ended.

        It takes none until Postgres has answered it for a whole lease. After an outage, every lease has ended, and the
        other agents must have the time to renew theirs.
        """
        lease = self._settings.lease_seconds
        in_touch_since = last_renewal = time.monotonic()
        while True:
            await asyncio.sleep(lease / _RENEWALS_PER_LEASE)
            try:
                await self._renew()
                if time.monotonic() - last_renewal > lease / 2:
                    in_touch_since = time.monotonic()
                last_renewal = time.monotonic()
                if last_renewal - in_touch_since > lease:
                    for task_id in await self._leases.take_expired(except_for=self._own_work()):
                        self._begin_recovery(task_id)
            except ServiceError:  # Postgres is away.
                continue
            except Exception:  # If this loop ended, the others would take over each later task of this agent.
                log.exception("The leases could not be kept this time")

    async def _renew(self) -> None:
        """Renews the leases, and stops the work of each task that was taken over while this agent was silent."""
        own_work = self._own_work()
        for task_id in await self._leases.renew([*own_work, *self.recoveries]):
            if work := own_work.get(task_id):
                work.cancel()

    def _begin_recovery(self, task_id: str) -> None:
        if task_id not in self.recoveries:
            self.recoveries[task_id] = asyncio.create_task(self._end_abandoned(task_id))

    async def _end_abandoned(self, task_id: str) -> None:
        logs.bind(task=task_id)
        try:
            await self._recover(task_id)
            log.info("Ended the task of a trial agent that is gone")
        except Exception:
            log.exception("A task that was taken over could not be ended, and will be taken over again")
        finally:
            del self.recoveries[task_id]
