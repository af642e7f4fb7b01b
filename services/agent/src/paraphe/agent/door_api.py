"""Defines the routes that outside agents use.

The evaluator relays them to runners, and `paraphe mcp` calls them directly.
"""

import asyncio
import time
from typing import Annotated

from fastapi import APIRouter, Query, Request

from paraphe.agent.api import Id
from paraphe.agent.doors.mcp import McpDoor
from paraphe.agent.doors.outside_session import OutsideAgentSession
from paraphe.agent.supervisor import Supervisor
from paraphe.contracts.doors import Claim, ClaimRequest, ClaimState, DoorState, HandIn, MeteredCall, ToolResult
from paraphe.contracts.events import Call
from paraphe.service.errors import ConflictError, NotFoundError
from paraphe.service.server import same_secret

_POLL = 0.05


def add_door_routes(api: APIRouter, tasks: Supervisor) -> None:
    async def session_of_task(task_id: str) -> OutsideAgentSession:
        await tasks.refer_to_holder(task_id)
        if outside_session := tasks.outside_sessions().get(task_id):
            return outside_session
        raise ConflictError(
            f"Task {task_id} has no door, or has ended ({(await tasks.store.state(task_id)).status})."
        )

    async def session_with_key(key: str) -> OutsideAgentSession:
        for outside_session in tasks.outside_sessions().values():
            if same_secret(key, outside_session.key) and outside_session.is_open:
                return outside_session
        await tasks.peers.refer_to(await tasks.leases.holder_of_door(key))
        raise NotFoundError("This door is closed: its task has ended, or never existed.")

    @api.post("/claims")
    async def claim(prefix: str, body: ClaimRequest, request: Request) -> Claim | None:
        """Claims a task that waits for an outside agent, among those whose id starts with `prefix`.

        Returns null if none comes in time.
        """
        deadline = time.monotonic() + body.wait
        while not await request.is_disconnected():
            for task_id, outside_session in tasks.outside_sessions().items():
                if outside_session.is_offered and task_id.startswith(prefix):
                    return outside_session.claim(body.heartbeat)
            if "holder" in request.query_params:  # Another agent sent the caller here, and the offer has gone.
                break
            if tasks.is_trial_agent:
                await tasks.peers.refer_to(await tasks.leases.holder_of_an_offer(prefix))
            if time.monotonic() >= deadline:
                break
            await asyncio.sleep(_POLL)
        return None

    @api.get("/claims/{task_id}")
    async def claim_state(task_id: Id, wait: Annotated[float, Query(ge=0, le=60)] = 0) -> ClaimState:
        """Returns whether a claimed task is still open. Each call also tells the agent that the runner is alive."""
        try:
            return ClaimState(open=await (await session_of_task(task_id)).stays_open(wait))
        except ConflictError:
            return ClaimState(open=False)

    @api.post("/claims/{task_id}/calls", status_code=204)
    async def note_call(task_id: Id, call: MeteredCall) -> None:
        await (await session_of_task(task_id)).note_call(call)

    @api.post("/claims/{task_id}/answer", status_code=204)
    async def hand_in(task_id: Id, handed_in: HandIn) -> None:
        (await session_of_task(task_id)).hand_in(handed_in)

    @api.get("/doors/{key}")
    async def door(key: Id) -> DoorState:
        return (await session_with_key(key)).state

    @api.post("/doors/{key}/calls")
    async def call_tool(key: Id, call: Call, request: Request) -> ToolResult:
        """Runs one call of a tool. Closing the connection cancels the call."""
        door = (await session_with_key(key)).door
        if not isinstance(door, McpDoor):
            raise NotFoundError("This door has no tools.")
        calling, hanging_up = asyncio.create_task(door.call(call)), asyncio.create_task(_hang_up_of(request))
        try:
            await asyncio.wait([calling, hanging_up], return_when=asyncio.FIRST_COMPLETED)
            return calling.result() if calling.done() else ToolResult(text="Cancelled.", is_error=True)
        finally:
            calling.cancel()
            hanging_up.cancel()


async def _hang_up_of(request: Request) -> None:
    """Returns once the caller has closed its connection."""
    while (await request.receive())["type"] != "http.disconnect":
        pass
