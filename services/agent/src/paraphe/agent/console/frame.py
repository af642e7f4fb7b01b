"""Gives every page of the console its viewer, their time zone, and what waits for a person."""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from fastapi import Depends, Form, Query, Request
from fastapi.responses import Response

from paraphe.agent.batches.desk import BatchDesk
from paraphe.agent.console import batch_wording, card, wording
from paraphe.agent.supervisor import Supervisor
from paraphe.contracts.agent import TaskState
from paraphe.contracts.batches import MAX_FILE
from paraphe.contracts.events import Actor, Awaited
from paraphe.web.pages import Pages

PAGES = Pages(
    Path(__file__).parents[1] / "templates",
    words=wording,
    batch_words=batch_wording,
    card=card,
    MAX_FILE=MAX_FILE,
)
_known_zones = cache(available_timezones)


def _viewer(request: Request) -> Actor:
    zone = request.cookies.get("paraphe_zone")
    return Actor(
        via="console", operator=request.state.operator, time_zone=zone if zone in _known_zones() else None
    )


Viewer = Annotated[Actor, Depends(_viewer)]
Text = Annotated[str, Form()]
PageNumber = Annotated[int, Query(ge=1, le=100_000)]


@dataclass(frozen=True)
class WaitingTask:
    task: TaskState
    asked: Awaited


def waiting(tasks: Supervisor) -> list[WaitingTask]:
    """Returns the tasks that wait for a person, the most urgent first."""
    found = [
        WaitingTask(each.trace.state, each.operator.awaited)
        for each in tasks.attended()
        if each.operator.awaited
    ]
    return sorted(found, key=lambda each: each.asked.deadline or each.task.created_at)


def zone_of(viewer: Actor) -> ZoneInfo:
    return ZoneInfo(viewer.time_zone or "UTC")


@dataclass(frozen=True)
class Frame:
    """Renders the console's pages, whose navigation counts what waits for a person."""

    tasks: Supervisor
    batches: BatchDesk

    def pulse(self, viewer: Actor) -> str:
        """Returns a short text that changes whenever the navigation would. It is a part of each page's own pulse."""
        return f"{len(waiting(self.tasks))} {self.batches.revision} {viewer.time_zone}"

    async def respond(self, request: Request, viewer: Actor, name: str, **context: Any) -> Response:
        open_batches = await self.batches.store.unsigned_or_running()
        return PAGES.respond(
            request,
            name,
            zone=zone_of(viewer),
            waiting=waiting(self.tasks),
            unsigned_batches=[batch for batch in open_batches if batch.status == "unsigned"],
            running_batches=[batch for batch in open_batches if batch.status == "running"],
            now=datetime.now(UTC),
            **context,
        )
