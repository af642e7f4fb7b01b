"""An outside agent's process: what it inherits, and what it leaves."""

import asyncio
import os
import sys
from asyncio.subprocess import PIPE
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from paraphe.outside import keeper
from paraphe.service.client import uninterrupted
from paraphe.service.settings import Settings

KEPT_OUTPUT = 2**20  # bytes, from the end of each stream


@dataclass
class Exit:
    code: int | None
    """None if it was stopped."""
    output: str
    errors: str


def inherited(settings: Settings, secret_variables: list[str]) -> dict[str, str]:
    """The caller's environment, with its models' keys, and without Paraphe's secrets under any name."""
    secrets = [settings.api_token(), *filter(None, [settings.backoffice_password])]
    return {
        name: value
        for name, value in os.environ.items()
        if not name.upper().startswith("PARAPHE_")
        and name not in secret_variables
        and not any(secret in value if len(secret) >= 8 else secret == value for secret in secrets)
    }


async def run(
    command: str, instruction: str, environment: dict[str, str], until: Coroutine[Any, Any, None]
) -> Exit:
    """Stops it when `until` returns. However this ends, no process of the agent's is left."""
    stopping = asyncio.create_task(until)
    lifeline, our_end = os.pipe()
    with os.fdopen(our_end) as held, os.fdopen(lifeline):
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", keeper.__file__, str(lifeline), command),
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            env=environment,
            pass_fds=[lifeline],
            start_new_session=True,
        )
        talking = asyncio.create_task(_talk(process, instruction))
        try:
            await asyncio.wait([talking, stopping], return_when=asyncio.FIRST_COMPLETED)
            has_ended = talking.done()
        finally:
            held.close()
            stopping.cancel()
            await uninterrupted(
                asyncio.wait([talking, stopping])
            )  # the run may end while the keeper is at work
    return Exit(process.returncode if has_ended else None, *talking.result())


async def _talk(process: asyncio.subprocess.Process, instruction: str) -> tuple[str, str]:
    assert process.stdin and process.stdout and process.stderr
    with suppress(ConnectionError):  # it need not read it
        process.stdin.write(f"{instruction}\n".encode())
        process.stdin.close()
    output, errors = await asyncio.gather(_tail(process.stdout), _tail(process.stderr))
    await process.wait()
    return output, errors


async def _tail(stream: asyncio.StreamReader) -> str:
    kept = bytearray()
    while chunk := await stream.read(2**16):
        kept += chunk
        del kept[:-KEPT_OUTPUT]
    return kept.decode(errors="replace")
