"""Starts an outside agent's process without Paraphe's secrets, and collects its output."""

import asyncio
import os
import sys
from asyncio.subprocess import PIPE
from collections.abc import Coroutine
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from paraphe.service.client import uninterrupted
from paraphe.service.settings import Settings
from paraphe.stack import process_reaper

KEPT_OUTPUT = 2**20  # this many bytes are kept, from the end of each stream


@dataclass
class Exit:
    """Holds how an agent's process ended, and the end of its standard output and standard error."""

    code: int | None
    """The code is None if Paraphe stopped the process."""
    output: str
    errors: str


def inherited(settings: Settings, secret_variables: list[str]) -> dict[str, str]:
    """Returns the environment that an agent gets: the caller's, with the models' keys.

    It leaves out the suite's variables, and Paraphe's secrets under any name.
    """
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
    """Runs the agent's command on an instruction, and stops it if `until` returns first.

    However the call ends, no process of the agent's is left.
    """
    stopping = asyncio.create_task(until)
    lifeline, our_end = os.pipe()
    with os.fdopen(our_end) as held, os.fdopen(lifeline):
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", process_reaper.__file__, str(lifeline), command),
            stdin=PIPE,
            stdout=PIPE,
            stderr=PIPE,
            env=environment,
            pass_fds=[lifeline],
            start_new_session=True,
        )
        communicating = asyncio.create_task(_communicate(process, instruction))
        try:
            await asyncio.wait([communicating, stopping], return_when=asyncio.FIRST_COMPLETED)
            has_ended = communicating.done()
        finally:
            held.close()
            stopping.cancel()
            await uninterrupted(
                asyncio.wait([communicating, stopping])
            )  # the run may end while the reaper is at work
    return Exit(process.returncode if has_ended else None, *communicating.result())


async def _communicate(process: asyncio.subprocess.Process, instruction: str) -> tuple[str, str]:
    """Writes the instruction to the process, and returns its output and its errors once it has ended."""
    assert process.stdin and process.stdout and process.stderr
    with suppress(ConnectionError):  # the agent need not read its standard input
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
