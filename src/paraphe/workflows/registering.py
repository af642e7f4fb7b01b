"""Tells the agent service which applications the console works on, and who may log in to it."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from typing import TypeVar

from paraphe.contracts.agent import TARGET_NAME, OperatorInfo, OperatorKey, TargetInfo
from paraphe.contracts.agent_client import AgentClient
from paraphe.contracts.policy_advice import policy_warnings
from paraphe.service.errors import InputError
from paraphe.service.settings import Settings
from paraphe.workflows import connection
from paraphe.workflows.catalogue_warnings import catalogue_warnings
from paraphe.workflows.dialogue import Dialogue
from paraphe.workflows.live_targets import live_application
from paraphe.workflows.runs import evaluator_client

Result = TypeVar("Result")


def add_target(name: str, target: str, check: bool, dialogue: Dialogue) -> TargetInfo:
    """Registers the live application of a target file or a URL. With `check`, the agent first tries its login and its witness."""
    _check_name(name)
    application = live_application(target)
    for warning in policy_warnings(application.policy):
        dialogue.say(warning, "warning")

    async def register(settings: Settings) -> TargetInfo:
        async with evaluator_client(settings) as evaluator, connection.client(settings, "agent") as agent:
            standings = await evaluator.proofs() if application.operations else {}
            for warning in catalogue_warnings(application.operations, standings):
                dialogue.say(warning, "warning")
            added = await AgentClient(agent).add_target(name, application, check)
        for warning in added.warnings:
            dialogue.say(warning, "warning")
        return added

    with connection.running_stack(dialogue) as settings:
        return asyncio.run(register(settings))


def list_targets(dialogue: Dialogue) -> list[TargetInfo]:
    return _call_agent(dialogue, AgentClient.targets)


def remove_target(name: str, dialogue: Dialogue) -> None:
    _check_name(name)
    _call_agent(dialogue, lambda agent: agent.remove_target(name))


def add_operator(name: str, dialogue: Dialogue) -> OperatorKey:
    return _call_agent(dialogue, lambda agent: agent.add_operator(name))


def list_operators(dialogue: Dialogue) -> list[OperatorInfo]:
    return _call_agent(dialogue, AgentClient.operators)


def revoke_operator(name: str, dialogue: Dialogue) -> None:
    _call_agent(dialogue, lambda agent: agent.revoke_operator(name))


def _check_name(name: str) -> None:
    if not re.fullmatch(TARGET_NAME, name):
        raise InputError("A target's name starts with a letter or a digit, and has up to 60 of those, - and _.")


def _call_agent(dialogue: Dialogue, call: Callable[[AgentClient], Awaitable[Result]]) -> Result:
    """Makes one call to the agent service of the running stack, or of a temporary one."""

    async def call_once(settings: Settings) -> Result:
        async with connection.client(settings, "agent") as client:
            return await call(AgentClient(client))

    with connection.running_stack(dialogue) as settings:
        return asyncio.run(call_once(settings))
