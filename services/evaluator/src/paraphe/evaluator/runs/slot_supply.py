"""Settles which copies a run plays on: those that its caller has started, or those that the stack serves."""

import asyncio
from urllib.parse import urlsplit

from pydantic import TypeAdapter, ValidationError

from paraphe.contracts.copies import Copy, is_loopback
from paraphe.contracts.target import Target
from paraphe.evaluator.slots.standing_clones import check_current
from paraphe.service.errors import InputError, ServiceError
from paraphe.service.settings import Settings

ServedCopies = dict[str, list[Copy]]
"""This maps the address of an adopted database, as `HOST:PORT/NAME`, to the copies of it that the stack serves."""


def served_copies(settings: Settings) -> ServedCopies:
    try:
        return TypeAdapter(ServedCopies).validate_json(settings.copies or "{}")
    except ValidationError as error:
        fault = error.errors()[0]
        raise ServiceError(f"PARAPHE_COPIES is wrong at {list(fault['loc'])}: {fault['msg']}") from None


async def copies_for(target: Target, given: list[Copy], served: ServedCopies) -> list[Copy]:
    """Returns the copies that take the place of the target's slots, if any. Raises InputError if they are of no use."""
    if given:
        await _check_same_machine(given[0])
        return given
    template = target.slots[0]
    if copies := served.get(template.name, []):
        await check_current(template, [template.as_copy(copy) for copy in copies])
    return copies


async def _check_same_machine(copy: Copy) -> None:
    """Raises InputError if a copy is on the caller's loopback and the stack is in a container or on another machine."""
    if not is_loopback(copy.origin):
        return
    try:
        _, writer = await asyncio.open_connection("127.0.0.1", urlsplit(copy.origin).port or 80)
    except OSError:
        raise InputError(
            f"The stack cannot reach the copy at {copy.origin}, since it has a loopback of its own. Use `paraphe up` "
            "on this machine. Under Compose, name the host `host.docker.internal` in the first slot. On Kubernetes, "
            "give the application to the chart.",
            "copies",
        ) from None
    writer.close()
