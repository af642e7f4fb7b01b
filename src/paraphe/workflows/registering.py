"""Tells the agent which applications the console works on, and who may log in to it."""

import asyncio
import re
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel

from paraphe.contracts.advice import policy_warnings
from paraphe.contracts.agent import TARGET_NAME, NewOperator, OperatorInfo, OperatorKey, TargetInfo
from paraphe.service.errors import InputError
from paraphe.workflows import connection
from paraphe.workflows.live import live_session
from paraphe.workflows.terminal import say, table


def add_target(name: str, target: str, check: bool) -> None:
    path, session = _target_path(name), live_session(target)
    for warning in policy_warnings(session.policy):
        say(warning, "yellow")
    added = TargetInfo.model_validate(_call("PUT", path, session, check=check))
    say(f"The console can now work on {added.name}, at {added.origin}.")


def list_targets() -> None:
    targets = map(TargetInfo.model_validate, _call("GET", "/v1/targets"))
    rows = [(each.name, each.origin, "yes" if each.takes_mandate else "no") for each in targets]
    table("Targets", ("name", "address", "mandates"), rows)


def remove_target(name: str) -> None:
    _call("DELETE", _target_path(name))
    say(f"{name} is removed. A task that is under way on it goes on.")


def add_operator(name: str) -> None:
    added = OperatorKey.model_validate(_call("POST", "/v1/operators", NewOperator(name=name)))
    say(f"{added.name} logs in to the console with this key. It is shown only now.", stderr=True)
    print(added.key)


def list_operators() -> None:
    rows = [
        (each.name, f"{each.created_at:%Y-%m-%d}", f"{each.revoked_at:%Y-%m-%d}" if each.revoked_at else "")
        for each in map(OperatorInfo.model_validate, _call("GET", "/v1/operators"))
    ]
    table("Operators", ("name", "added", "revoked"), rows)


def revoke_operator(name: str) -> None:
    _call("DELETE", f"/v1/operators/{quote(name, safe='')}")
    say(f"{name} is logged out, and that key no longer opens the console.")


def _target_path(name: str) -> str:
    if not re.fullmatch(TARGET_NAME, name):
        raise InputError("A target's name starts with a letter or a digit, and has up to 60 of those, - and _.")
    return f"/v1/targets/{name}"


def _call(method: str, path: str, body: BaseModel | None = None, **query: object) -> Any:
    async def call() -> Any:
        async with connection.client(settings, "agent") as agent:
            reply = await agent.call(method, path, body, **query)
        return reply.json() if reply.content else None

    with connection.running_stack() as settings:
        return asyncio.run(call())
