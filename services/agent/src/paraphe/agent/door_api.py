"""The routes of the doors. The evaluator offers them to runners, and `paraphe mcp` uses them itself."""

import asyncio
import time
from typing import Annotated

from fastapi import APIRouter, Query, Request

from paraphe.agent.api import Id
from paraphe.agent.doors.mcp import McpDoor
from paraphe.agent.doors.visit import Visit
from paraphe.agent.supervisor import Tasks
from paraphe.contracts.doors import Claim, ClaimRequest, ClaimState, DoorState, HandIn, MeteredCall, ToolResult
from paraphe.contracts.events import Call
from paraphe.service.errors import ConflictError, NotFoundError
from paraphe.service.server import same_secret

_POLL = 0.05


def add_door_routes(api: APIRouter, tasks: Tasks) -> None:
    async def claimed(task_id: str) -> Visit:
        if visit := tasks.visits().get(task_id):
            return visit
        raise ConflictError(
            f"Task {task_id} has no door, or has ended ({(await tasks.store.state(task_id)).status})."
        )

    def behind(key: str) -> Visit:
        for visit in tasks.visits().values():
            if same_secret(key, visit.key) and visit.is_open:
                return visit
        raise NotFoundError("This door is closed: its task has ended, or never existed.")

    @api.post("/claims")
    async def claim(prefix: str, body: ClaimRequest, request: Request) -> Claim | None:
        """A task that waits for an outside agent, among those whose id starts with `prefix`."""
        deadline = time.monotonic() + body.wait
        while not await request.is_disconnected():
            for task_id, visit in tasks.visits().items():
                if visit.is_offered and task_id.startswith(prefix):
                    return visit.claim(body.heartbeat)
            if time.monotonic() >= deadline:
                break
            await asyncio.sleep(_POLL)
        return None

    @api.get("/claims/{task_id}")
    async def claim_state(task_id: Id, wait: Annotated[float, Query(ge=0, le=60)] = 0) -> ClaimState:
        try:
            return ClaimState(open=await (await claimed(task_id)).stays_open(wait))
        except ConflictError:
            return ClaimState(open=False)

    @api.post("/claims/{task_id}/calls", status_code=204)
    async def note_call(task_id: Id, call: MeteredCall) -> None:
        await (await claimed(task_id)).note_call(call)

    @api.post("/claims/{task_id}/answer", status_code=204)
    async def hand_in(task_id: Id, handed_in: HandIn) -> None:
        (await claimed(task_id)).hand_in(handed_in)

    @api.get("/doors/{key}")
    async def door(key: Id) -> DoorState:
        return behind(key).state

    @api.post("/doors/{key}/calls")
    async def call_tool(key: Id, call: Call) -> ToolResult:
        door = behind(key).door
        if not isinstance(door, McpDoor):
            raise NotFoundError("This door has no tools.")
        return await door.call(call)
