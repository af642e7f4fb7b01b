"""Manages the targets, the operators and the routines that are registered with the agent service."""

import asyncio
import hashlib
import re
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar
from urllib.parse import urlsplit

from paraphe.contracts.agent import TARGET_NAME, LiveApplication, OperatorInfo, OperatorKey, TargetInfo
from paraphe.contracts.agent_client import AgentClient
from paraphe.contracts.policy_advice import policy_warnings
from paraphe.contracts.routine_client import RoutineClient
from paraphe.contracts.routines import RoutineInfo
from paraphe.contracts.wire import origin_of, suggest
from paraphe.service.errors import InputError
from paraphe.service.settings import Settings
from paraphe.workflows import connection
from paraphe.workflows.catalogue_warnings import catalogue_warnings
from paraphe.workflows.dialogue import Dialogue
from paraphe.workflows.live_targets import is_target_name, live_application
from paraphe.workflows.runs import evaluator_client

Result = TypeVar("Result")


def add_target(name: str, target: str, check: bool, dialogue: Dialogue) -> TargetInfo:
    """Registers the live application of a target file or a URL. With `check`, the agent first tries its login and its witness."""
    check_name(name)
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
    check_name(name)
    _call_agent(dialogue, lambda agent: agent.remove_target(name))


def add_operator(name: str, dialogue: Dialogue) -> OperatorKey:
    return _call_agent(dialogue, lambda agent: agent.add_operator(name))


def list_operators(dialogue: Dialogue) -> list[OperatorInfo]:
    return _call_agent(dialogue, AgentClient.operators)


def revoke_operator(name: str, dialogue: Dialogue) -> None:
    _call_agent(dialogue, lambda agent: agent.revoke_operator(name))


async def registered_name(
    target: str, agent: AgentClient, dialogue: Dialogue, slot_urls: Iterable[str] = ()
) -> str:
    """Returns the name under which the agent knows a live target.

    A file is registered again each time, under a name of its own, so that its routines see any change to it.
    Its login is tried the first time, unless it is one of the `slot_urls`: a login's rows would stop the next trial there.
    """
    if is_target_name(target):
        return target
    application = live_application(target)
    name = _name_for(application)
    is_new = all(each.name != name for each in await agent.targets())
    is_a_slot = origin_of(application.start_url) in map(origin_of, slot_urls)
    added = await agent.add_target(name, application, check=is_new and not is_a_slot)
    if is_new:
        dialogue.say(f"{target} is now registered as {name}, so the console can work on it too.", "hint")
    for warning in added.warnings:
        dialogue.say(warning, "warning")
    return name


def list_routines(target: str | None, dialogue: Dialogue) -> list[RoutineInfo]:
    return _call_agent(dialogue, lambda agent: _routines_of(target, agent))


def remove_routine(name: str, target: str | None, dialogue: Dialogue) -> str:
    """Removes a routine, and returns its target's name. The target must be given if several have such a routine."""

    async def remove(agent: AgentClient) -> str:
        routines = await _routines_of(target, agent)
        targets = [each.target for each in routines if each.name == name]
        if not targets:
            raise InputError(f"There is no routine {name}. {suggest(name, [each.name for each in routines])}")
        if len(targets) > 1:
            raise InputError(
                f"Several targets have a routine {name}. Name one with --target: {', '.join(targets)}."
            )
        await RoutineClient(agent.client).remove(targets[0], name)
        return targets[0]

    return _call_agent(dialogue, remove)


async def _routines_of(target: str | None, agent: AgentClient) -> list[RoutineInfo]:
    name = target if target is None or is_target_name(target) else _name_for(live_application(target))
    return [each for each in await RoutineClient(agent.client).all() if name in (None, each.target)]


def _name_for(application: LiveApplication) -> str:
    """Returns the name of an application that a file describes: its host, and a hash of where it starts."""
    host = re.sub(r"[^A-Za-z0-9]+", "-", urlsplit(application.start_url).hostname or "").strip("-")
    return f"{host[:50] or 'app'}-{hashlib.sha256(application.start_url.encode()).hexdigest()[:6]}"


def check_name(name: str, kind: str = "target") -> None:
    if not re.fullmatch(TARGET_NAME, name):
        raise InputError(
            f"A {kind}'s name starts with a letter or a digit, and has up to 60 of those, - and _."
        )


def _call_agent(dialogue: Dialogue, call: Callable[[AgentClient], Awaitable[Result]]) -> Result:
    """Makes one call to the agent service of the running stack, or of a temporary one."""

    async def call_once(settings: Settings) -> Result:
        async with connection.client(settings, "agent") as client:
            return await call(AgentClient(client))

    with connection.running_stack(dialogue) as settings:
        return asyncio.run(call_once(settings))
