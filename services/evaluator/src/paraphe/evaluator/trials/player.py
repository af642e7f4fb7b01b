"""Defines what an attempt needs of the agent that plays its task, and adapts the agent service to that."""

from collections.abc import AsyncIterator
from typing import Protocol

from paraphe.contracts.agent import Decision, TaskRequest
from paraphe.contracts.agent_client import AgentTask
from paraphe.contracts.events import Event, gate_log
from paraphe.evaluator.grading.evidence import Downloaded, Evidence
from paraphe.service.errors import NotFoundError


class Player(Protocol):
    """Plays one task, under the control of an attempt."""

    async def prepare(self, request: TaskRequest) -> None:
        """Starts the task, which logs in and then waits for `start`."""

    def follow(self, evidence: Evidence) -> AsyncIterator[Event]:
        """Yields each event that `evidence` lacks, until the task ends. It also adds them to `evidence`, with the task's state."""

    async def start(self) -> None:
        """Lets the task go on, after its login or after a pause."""

    async def decide(self, held_id: str, allow: bool) -> None: ...

    async def cancel(self) -> None:
        """Stops the task, and returns once it can write no more."""

    async def result(self, evidence: Evidence) -> None:
        """Completes `evidence` once the task has ended, even if another process followed it until then."""


class BuiltInAgent:
    """Has the agent service play the task. That service stores the trace itself, so the trace outlives a worker."""

    def __init__(self, task: AgentTask) -> None:
        self._task = task

    async def prepare(self, request: TaskRequest) -> None:
        await self._task.create(request)

    async def follow(self, evidence: Evidence) -> AsyncIterator[Event]:
        async for state, event in self._task.follow(
            after=len(evidence.events), until=("ready", "approval", "pause")
        ):
            evidence.state = state
            evidence.events.append(event)
            yield event

    async def start(self) -> None:
        await self._task.start()

    async def decide(self, held_id: str, allow: bool) -> None:
        await self._task.decide(held_id, Decision(allow=allow))

    async def cancel(self) -> None:
        await self._task.cancel()

    async def result(self, evidence: Evidence) -> None:
        if not has_ended(evidence):
            async for _ in self.follow(evidence):
                pass
        evidence.downloads = named_downloads(evidence)
        for download in evidence.downloads:
            try:
                download.content = await self._task.file(download.id)
            except NotFoundError:  # the task was cut short before it could keep the file
                continue


def has_ended(evidence: Evidence) -> bool:
    return bool(evidence.events) and evidence.events[-1].type == "end"


def named_downloads(evidence: Evidence) -> list[Downloaded]:
    """Returns the downloads that the trace mentions, without their content."""
    files = [entry.download for entry in gate_log(evidence.events) if entry.download]
    return [Downloaded(id=file.id, name=file.name) for file in files]
