"""Whatever plays a trial's task."""

from collections.abc import AsyncIterator
from typing import Protocol

from paraphe.contracts.agent import Decision, TaskRequest
from paraphe.contracts.agent_client import AgentTask
from paraphe.contracts.events import Event, gate_log
from paraphe.evaluator.grading.evidence import Downloaded, Evidence
from paraphe.service.errors import NotFoundError


class Player(Protocol):
    async def prepare(self, request: TaskRequest) -> None:
        """Log in, and wait."""

    def follow(self, evidence: Evidence) -> AsyncIterator[Event]:
        """Each event that `evidence` lacks, to the last one. They are added to it, with the task's state."""

    async def start(self) -> None:
        """Go on, after the login or a pause."""

    async def decide(self, held_id: str, allow: bool) -> None: ...

    async def cancel(self) -> None:
        """Returns once the player can write no more."""

    async def result(self, evidence: Evidence) -> None:
        """Completes `evidence` once the task has ended, even if another process followed it until then."""


class BuiltInAgent:
    """The agent service. It stores its trace itself, so that outlives a worker."""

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
    files = [entry.download for entry in gate_log(evidence.events) if entry.download]
    return [Downloaded(id=file.id, name=file.name) for file in files]
