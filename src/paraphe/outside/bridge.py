"""Bridges an assistant's MCP calls, on standard input and output, to a task of the agent service."""

import asyncio
import uuid
from contextlib import suppress

from mcp.server.stdio import stdio_server

from paraphe.agent.doors.toolbox import toolbox
from paraphe.contracts.agent import TaskRequest
from paraphe.contracts.agent_client import AgentTask
from paraphe.contracts.doors import Claim, ClaimRequest, HandIn, ToolResult
from paraphe.contracts.events import Call
from paraphe.contracts.mcp_server import mcp_server
from paraphe.outside.runner import HEARTBEAT, until_closed
from paraphe.service.client import Client
from paraphe.service.errors import ConflictError, NotFoundError, ParapheError, ServiceError

_STARTED_AGAIN = (
    "Not run: the last task has ended. {reason} The browser has started again on the first page. "
    "Call look, and check what was written before you send anything again."
)


async def serve_on_stdio(agent: Client, request: TaskRequest) -> None:
    """Answers the assistant's calls until it closes standard input."""
    async with stdio_server() as (requests, replies):
        browser = _AssistantBrowser(agent, request)
        server = mcp_server(toolbox(request), browser.call)
        try:
            await server.run(requests, replies, server.create_initialization_options())
        finally:
            with suppress(ParapheError):
                await browser.close()


class _AssistantBrowser:
    """Runs an assistant's calls in a task, and starts a new task whenever the last one has ended.

    It logs in only at the first call, since an assistant starts its servers long before it needs them.
    """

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
                # The call is not run: its ref may now name another control, and a held write may never have gone.
                if ended:
                    reason = (await ended.state()).message
                    return ToolResult(text=_STARTED_AGAIN.format(reason=reason), is_error=True)
        reply = await self._agent.call("POST", f"{self._claim.url}/calls", call)
        return ToolResult.model_validate_json(reply.content)

    async def close(self) -> None:
        """Ends the task. A write that still waits for approval is refused."""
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
        """Starts a new task, which logs in to the application, and claims it for the assistant."""
        if self._task:  # a call that was cancelled may have left the last task half open
            await self._task.cancel()
        task = self._task = AgentTask(self._agent, uuid.uuid4().hex[:16])
        state = await task.create(self._request)
        while state.status == "running":
            claim_request = ClaimRequest(wait=1, heartbeat=HEARTBEAT)
            if found := (await self._agent.call("POST", "/v1/claims", claim_request, prefix=task.id)).json():
                return Claim.model_validate(found)
            state = await task.state()
        raise ServiceError(state.message)
