"""One task of the agent, as its operator drives it."""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Literal

from paraphe.contracts.agent import Decision, EventPage, Reply, TaskRequest, TaskState
from paraphe.contracts.browser import Release
from paraphe.contracts.events import Event
from paraphe.service.client import Client, uninterrupted
from paraphe.service.errors import ConflictError, NotFoundError


class AgentTask:
    def __init__(self, client: Client, task_id: str, via: Literal["api", "terminal"] = "api") -> None:
        self.client, self.id, self._path = client, task_id, f"/v1/tasks/{task_id}"
        self._via = via

    async def create(self, request: TaskRequest) -> TaskState:
        reply = await uninterrupted(self.client.call("PUT", self._path, request, via=self._via))
        return TaskState.model_validate_json(reply.content)

    async def follow(self, after: int = 0, until: Sequence[str] = ()) -> AsyncIterator[tuple[TaskState, Event]]:
        """Every event, to the last one, with the task's latest state. `until` names those that cannot wait."""
        while True:
            reply = await self.client.call(
                "GET", f"{self._path}/events", after=after, wait=20, until=list(until)
            )
            page = EventPage.model_validate_json(reply.content)
            for event in page.events:
                after = event.seq
                yield page.task, event
                if event.type == "end":
                    return

    async def start(self) -> None:
        await self._tell("start")

    async def decide(self, held_id: str, decision: Decision) -> None:
        await self._tell(f"approvals/{held_id}", decision)

    async def sign(self, allow: bool) -> None:
        await self._tell("mandate", Release(allow=allow))

    async def reply(self, question: int, text: str) -> None:
        await self._tell("reply", Reply(text=text, question=question))

    async def cancel(self) -> None:
        with suppress(NotFoundError):
            await self._tell("cancel")

    async def file(self, file_id: str) -> bytes:
        return (await self.client.call("GET", f"{self._path}/files/{file_id}")).content

    async def forget_pictures(self) -> None:
        await self.client.call("DELETE", f"{self._path}/pictures")

    async def _tell(self, what: str, body: Release | Reply | None = None) -> None:
        with suppress(ConflictError):  # it has ended, or someone else has answered: the events will say
            await self.client.call("POST", f"{self._path}/{what}", body, via=self._via)
