"""`paraphe mcp`: the gated browser on standard input and output, for an assistant's live work."""

import asyncio
import uuid
from contextlib import suppress

from mcp.server.stdio import stdio_server

from paraphe.agent.doors.toolbox import toolbox
from paraphe.contracts.advice import policy_warnings
from paraphe.contracts.agent import OUTSIDE, Budgets, TaskRequest, TaskState
from paraphe.contracts.agent_client import AgentTask
from paraphe.contracts.doors import Claim, ClaimRequest, HandIn, ToolResult
from paraphe.contracts.events import Call
from paraphe.contracts.mcp_server import mcp_server
from paraphe.outside.runner import HEARTBEAT, until_closed
from paraphe.service.client import Client
from paraphe.service.errors import ConflictError, NotFoundError, ParapheError, ServiceError
from paraphe.service.settings import Settings
from paraphe.stack.health import is_up
from paraphe.web.passes import login_link
from paraphe.workflows import connection
from paraphe.workflows.live import is_a_name, live_session
from paraphe.workflows.terminal import say

_A_WORKING_DAY = Budgets(steps=10_000, approvals=1_000, seconds=12 * 3600)
_STARTED_AGAIN = (
    "Not run: the last task has ended. {reason} The browser has started again on the first page. "
    "Call look, and check what was written before you send anything again."
)


def serve(target: str | None) -> None:
    request = TaskRequest(
        instruction="An assistant works through `paraphe mcp`.",
        model=f"{OUTSIDE}assistant",
        door="mcp",
        budgets=_A_WORKING_DAY,
        attended=True,
    )
    if target and not is_a_name(target):
        request.session = live_session(target)
        for warning in policy_warnings(request.session.policy):
            say(warning, "yellow", stderr=True)
    else:
        request.target = target
    was_running = is_up(connection.find().url_of("evaluator"), "evaluator")
    with connection.running_stack() as settings:
        console = settings.url_of("agent")
        # `paraphe links` would not find a temporary stack.
        link = console if was_running else login_link(console, settings.api_token(), "agent")
        say(f"Approve writes in the console: {link}", stderr=True)
        asyncio.run(_serve(settings, request))


async def _serve(settings: Settings, request: TaskRequest) -> None:
    async with connection.client(settings, "agent") as agent, stdio_server() as (requests, replies):
        browser = _Browser(agent, request)
        server = mcp_server(toolbox(request), browser.call)
        try:
            await server.run(requests, replies, server.create_initialization_options())
        finally:
            with suppress(ParapheError):
                await browser.close()


class _Browser:
    """It logs in at the first call, since an assistant starts its servers long before it needs them."""

    def __init__(self, agent: Client, request: TaskRequest) -> None:
        self._agent, self._request = agent, request
        self._task: AgentTask | None = None
        self._claim: Claim | None = None
        self._watching: asyncio.Task[None] | None = None
        self._opening = asyncio.Lock()

    async def call(self, call: Call) -> ToolResult:
        async with self._opening:
            if self._claim is None or self._watching is None or self._watching.done():
                ended = self._task if self._claim else None
                self._claim = await self._open()
                self._watching = asyncio.create_task(until_closed(self._agent, self._claim))
                if (
                    ended
                ):  # a ref may now name another control, and a write that was awaited may never have gone
                    reason = (await self._state(ended)).message
                    return ToolResult(text=_STARTED_AGAIN.format(reason=reason), is_error=True)
        reply = await self._agent.call("POST", f"{self._claim.url}/calls", call)
        return ToolResult.model_validate_json(reply.content)

    async def close(self) -> None:
        """A write that is still held is refused."""
        if self._task is None:
            return
        with suppress(ConflictError, NotFoundError, TimeoutError):
            await self._agent.call(
                "POST", f"/v1/claims/{self._task.id}/answer", HandIn(answer="The assistant has left.")
            )
            async with asyncio.timeout(1):
                async for _ in self._task.follow():
                    pass
        await self._task.cancel()

    async def _open(self) -> Claim:
        if self._task:  # a call that was cancelled may have left it half open
            await self._task.cancel()
        task = self._task = AgentTask(self._agent, uuid.uuid4().hex[:16])
        state = await task.create(self._request)
        while state.status == "running":
            wish = ClaimRequest(wait=1, heartbeat=HEARTBEAT)
            if found := (await self._agent.call("POST", "/v1/claims", wish, prefix=task.id)).json():
                return Claim.model_validate(found)
            state = await self._state(task)
        raise ServiceError(state.message)

    async def _state(self, task: AgentTask) -> TaskState:
        return TaskState.model_validate_json((await self._agent.call("GET", f"/v1/tasks/{task.id}")).content)
