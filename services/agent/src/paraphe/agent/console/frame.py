"""Gives every page of the console what they all need: who views it, their time zone, and the tasks that wait
for a person.
"""

from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo, available_timezones

from fastapi import Depends, Request
from fastapi.responses import Response

from paraphe.agent.console import card, wording
from paraphe.agent.supervisor import Supervisor
from paraphe.contracts.agent import TaskState
from paraphe.contracts.events import Actor, Awaited
from paraphe.web.pages import Pages

PAGES = Pages(Path(__file__).parents[1] / "templates", words=wording, card=card)
_known_zones = cache(available_timezones)


def _viewer(request: Request) -> Actor:
    zone = request.cookies.get("paraphe_zone")
    return Actor(
        via="console", operator=request.state.operator, time_zone=zone if zone in _known_zones() else None
    )


Viewer = Annotated[Actor, Depends(_viewer)]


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


def respond(request: Request, viewer: Actor, tasks: Supervisor, name: str, **context: Any) -> Response:
    return PAGES.respond(
        request, name, zone=zone_of(viewer), waiting=waiting(tasks), now=datetime.now(UTC), **context
    )
