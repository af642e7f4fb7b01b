"""Calls the agent service's API: one task as its operator drives it, and the console's set-up."""

from collections.abc import AsyncIterator, Sequence
from contextlib import suppress
from typing import Any, Literal
from urllib.parse import quote

import httpx2

from paraphe.contracts.agent import (
    Decision,
    EventPage,
    LiveApplication,
    Models,
    NewOperator,
    OperatorInfo,
    OperatorKey,
    Reply,
    TargetInfo,
    TaskRequest,
    TaskState,
)
from paraphe.contracts.browser import Release
from paraphe.contracts.events import Event
from paraphe.service.client import Client, uninterrupted
from paraphe.service.errors import BusyError, ConflictError, NotFoundError, ServiceError
from paraphe.service.settings import Settings

_CREATION_TRIES = 3


def client_for_trials(settings: Settings) -> Client:
    """Returns a client of the agents that play trials: the trial agents if the stack has some, or else the agent."""
    if settings.trial_agent_url:
        return Client("agent", settings.trial_agent_url, settings.api_token(), any_replica=True)
    return Client("agent", settings.url_of("agent"), settings.api_token())


class AgentClient:
    """Asks the agent service for its models, and manages the console's targets and operators."""

    def __init__(self, client: Client) -> None:
        self.client = client

    async def models(self) -> Models:
        return Models.model_validate_json((await self.client.call("GET", "/v1/models")).content)

    async def add_target(self, name: str, application: LiveApplication, check: bool) -> TargetInfo:
        """Registers an application, or replaces the one of that name. With `check`, the agent logs in first."""
        reply = await self.client.call("PUT", f"/v1/targets/{name}", application, check=check)
        return TargetInfo.model_validate_json(reply.content)

    async def targets(self) -> list[TargetInfo]:
        reply = await self.client.call("GET", "/v1/targets")
        return [TargetInfo.model_validate(each) for each in reply.json()]

    async def remove_target(self, name: str) -> None:
        await self.client.call("DELETE", f"/v1/targets/{name}")

    async def add_operator(self, name: str) -> OperatorKey:
        reply = await self.client.call("POST", "/v1/operators", NewOperator(name=name))
        return OperatorKey.model_validate_json(reply.content)

    async def operators(self) -> list[OperatorInfo]:
        reply = await self.client.call("GET", "/v1/operators")
        return [OperatorInfo.model_validate(each) for each in reply.json()]

    async def revoke_operator(self, name: str) -> None:
        await self.client.call("DELETE", f"/v1/operators/{quote(name, safe='')}")


class AgentTask:
    """Creates one task of the agent service, follows its events and answers what it waits for."""

    def __init__(self, client: Client, task_id: str, via: Literal["api", "terminal"] = "api") -> None:
        self.client, self.id, self._path = client, task_id, f"/v1/tasks/{task_id}"
        self._via = via
        self._replica = ""
        """This is the URL of the trial agent that was given the task. While it is empty, any of them is called."""

    async def create(self, request: TaskRequest) -> TaskState:
        for _ in range(_CREATION_TRIES - 1):
            with suppress(BusyError):  # That trial agent has just begun to stop.
                return await self._create(request)
        return await self._create(request)

    async def _create(self, request: TaskRequest) -> TaskState:
        if self.client.any_replica:
            self._replica = await self.client.next_replica()
        reply = await uninterrupted(self.client.call("PUT", self._replica + self._path, request, via=self._via))
        return TaskState.model_validate_json(reply.content)

    async def follow(self, after: int = 0, until: Sequence[str] = ()) -> AsyncIterator[tuple[TaskState, Event]]:
        """Yields each event after number `after`, with the task's latest state, until the task ends.

        If `until` names types of event, the agent gathers events until one of those comes, which saves requests.
        """
        while True:
            reply = await self._get("/events", after=after, wait=20, until=list(until))
            page = EventPage.model_validate_json(reply.content)
            for event in page.events:
                after = event.seq
                yield page.task, event
                if event.type == "end":
                    return

    async def state(self) -> TaskState:
        return TaskState.model_validate_json((await self._get("")).content)

    async def start(self) -> None:
        await self._tell("start")

    async def decide(self, held_id: str, decision: Decision) -> None:
        await self._tell(f"approvals/{held_id}", decision)

    async def sign(self, allow: bool) -> None:
        await self._tell("mandate", Release(allow=allow))

    async def reply(self, question: int, text: str) -> None:
        await self._tell("reply", Reply(text=text, question=question))

    async def cancel(self) -> None:
        """Stops the task, and returns once it can write no more."""
        self._replica = ""  # If its trial agent is gone, another one ends the task.
        with suppress(NotFoundError):
            await self._tell("cancel")

    async def file(self, file_id: str) -> bytes:
        return (await self._get(f"/files/{file_id}")).content

    async def forget_pictures(self) -> None:
        await self.client.call("DELETE", f"{self._path}/pictures")

    async def _get(self, suffix: str, **query: Any) -> httpx2.Response:
        """Reads something of the task. If its trial agent has gone, another one gives what is stored."""
        if self._replica:
            with suppress(ServiceError):
                return await self.client.call("GET", self._replica + self._path + suffix, **query)
            self._replica = ""
        return await self.client.call("GET", self._path + suffix, **query)

    async def _tell(self, what: str, body: Release | Reply | None = None) -> None:
        with suppress(ConflictError):  # the task has ended, or someone else has answered: its events say which
            await self.client.call("POST", f"{self._replica}{self._path}/{what}", body, via=self._via)
