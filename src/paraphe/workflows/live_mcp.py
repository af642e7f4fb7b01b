"""Gives an assistant the gated browser for live work. A person approves its writes in the console."""

import asyncio

from paraphe.contracts.agent import OUTSIDE, Budgets, TaskRequest
from paraphe.contracts.policy_advice import policy_warnings
from paraphe.outside import bridge
from paraphe.service.settings import Settings
from paraphe.web.login_tokens import login_link
from paraphe.workflows import connection
from paraphe.workflows.dialogue import Dialogue
from paraphe.workflows.live_targets import aim_at, is_target_name, live_application

_A_WORKING_DAY = Budgets(steps=10_000, approvals=1_000, seconds=12 * 3600)


def serve(target: str | None, dialogue: Dialogue) -> None:
    """Serves MCP on standard input and output until the assistant leaves, so it sends only status messages."""
    request = TaskRequest(
        instruction="An assistant works through `paraphe mcp`.",
        model=f"{OUTSIDE}assistant",
        door="mcp",
        budgets=_A_WORKING_DAY,
        attended=True,
    )
    if target and not is_target_name(target):
        application = live_application(target)
        aim_at(request, application)
        for warning in policy_warnings(application.policy):
            dialogue.status(warning, "warning")
    else:
        request.target = target
    was_running = connection.is_running(connection.find_stack())
    with connection.running_stack(dialogue) as settings:
        console = settings.url_of("agent")
        # `paraphe links` would not find a temporary stack, so its login link is given here.
        link = console if was_running else login_link(console, settings.api_token(), "agent")
        dialogue.status(f"Approve writes in the console: {link}")
        asyncio.run(_serve(settings, request))


async def _serve(settings: Settings, request: TaskRequest) -> None:
    async with connection.client(settings, "agent") as agent:
        await bridge.serve_on_stdio(agent, request)
