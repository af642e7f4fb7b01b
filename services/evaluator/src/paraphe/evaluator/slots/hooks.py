"""Runs a target's `after_reset` hooks, which clear the state that its application keeps outside its tables."""

import httpx2
import psycopg

from paraphe.contracts.target import Slot
from paraphe.contracts.upkeep import HookRequest
from paraphe.contracts.wire import origin_of
from paraphe.evaluator.slots.catalog import Connection
from paraphe.evaluator.slots.connection import first_line, may_pass, transaction
from paraphe.service.errors import InputError, ServiceError

_TIMEOUT = 60


async def run_hooks(db: Connection, slot: Slot, with_sql: bool = True) -> None:
    for number, hook in enumerate(slot.upkeep.after_reset):
        place = f"after_reset.{number} failed on {slot.name}"
        if hook.request:
            await _send(hook.request, slot, place)
        elif hook.sql and with_sql:
            await _execute(db, hook.sql, place)


async def _execute(db: Connection, statement: str, place: str) -> None:
    try:
        async with transaction(db):
            await db.execute(statement.encode())
    except psycopg.Error as error:
        if may_pass(error):
            raise
        raise InputError(f"{place}: {first_line(error)}", "target") from None


async def _send(request: HookRequest, slot: Slot, place: str) -> None:
    """Sends a hook's request. No redirect is followed: it could leak the credentials, or end on a login page's 200."""
    headers = httpx2.Headers(slot.headers)
    headers.update(request.headers)
    auth = (slot.basic_auth.username, slot.basic_auth.password) if slot.basic_auth else None
    shown = f"{request.method} {request.path.partition('?')[0]}"  # The query is left out, since it may hold a token.
    url = f"{origin_of(slot.url)}{request.path}"
    try:
        async with httpx2.AsyncClient(
            auth=auth, timeout=_TIMEOUT, trust_env=url.startswith("https:")
        ) as client:
            response = await client.request(request.method, url, headers=headers, content=request.body)
    except httpx2.HTTPError as error:
        raise ServiceError(f"{place}: {shown} got no answer ({type(error).__name__}).") from None
    if response.is_server_error:
        raise ServiceError(f"{place}: {shown} answered {response.status_code}.")
    if not response.is_success:
        raise InputError(f"{place}: {shown} answered {response.status_code}.", "target")
