"""Runs the user's command on one clone, waits until it answers, and ends it with all that it has started."""

import asyncio
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

import httpx2
from psycopg.conninfo import conninfo_to_dict

from paraphe.contracts.copies import NAME_VARIABLE, Copies
from paraphe.contracts.target import Slot
from paraphe.contracts.wire import origin_of
from paraphe.service.errors import InputError
from paraphe.service.secrets import Masker
from paraphe.stack import process_reaper

_NOT_READY = (502, 503, 504)
_LINES_SHOWN = 10
_LONGEST_SHOWN = 300  # characters
_POLL = 0.2
_MOST_RESTARTS = 3


async def answers(site: Slot, timeout: float = 10) -> bool:
    """Returns whether an application answers at the slot's origin, other than to say that it is still starting."""
    try:
        async with (
            httpx2.AsyncClient(timeout=timeout, trust_env=False, verify=False) as client,
            client.stream("GET", f"{origin_of(site.url)}/", headers=site.headers) as reply,
        ):
            return reply.status_code not in _NOT_READY
    except httpx2.HTTPError:
        return False


class Server:
    """Serves one copy. Its processes end with this process, however that one ends."""

    def __init__(self, copies: Copies, slot: Slot, port: int, folder: Path, log: Path) -> None:
        self._copies, self._slot, self._port, self._folder, self._log = copies, slot, port, folder, log
        self._process: asyncio.subprocess.Process | None = None
        self._lifeline: int | None = None

    async def start(self) -> None:
        """Runs the command, and returns once the copy answers. Raises InputError if it ends first, or takes too long."""
        process = await self._spawn()
        deadline = time.monotonic() + self._copies.start_timeout
        while not await answers(self._slot, max(_POLL, min(10, deadline - time.monotonic()))):
            if process.returncode is not None:
                hint = " It must stay in the foreground." if process.returncode == 0 else ""
                raise self._failure(f"ended with the code {process.returncode} before it answered.{hint}")
            if time.monotonic() > deadline:
                raise self._failure(
                    f"did not answer at {origin_of(self._slot.url)} within {self._copies.start_timeout:g} s. It must listen on "
                    "the port in PARAPHE_SLOT_PORT, over plain HTTP. If it is only slow, raise `copies.start_timeout`."
                )
            await asyncio.sleep(_POLL)

    async def keep_running(self, warn: Callable[[str], None]) -> None:
        """Runs the command again each time that it ends. Returns once it has ended too often."""
        for restarts in range(_MOST_RESTARTS + 1):
            assert self._process, "the server has been started"
            ending = f"The copy on port {self._port} ended with the code {await self._process.wait()}: see {self._log}."
            if restarts == _MOST_RESTARTS:
                return warn(f"{ending} It keeps ending, so the run is stopped.")
            warn(f"{ending} Starting it again.")
            await self.stop()
            await self._spawn()
        return None

    async def stop(self) -> None:
        if self._lifeline is not None:
            os.close(self._lifeline)
            self._lifeline = None
        if self._process:
            await self._process.wait()

    async def _spawn(self) -> asyncio.subprocess.Process:
        variables = {
            "PARAPHE_SLOT_DATABASE": self._slot.database,
            NAME_VARIABLE: self._slot.database_name,
            "PARAPHE_SLOT_PORT": str(self._port),
        }
        their_end, self._lifeline = os.pipe()
        with os.fdopen(their_end), self._log.open("ab") as output:
            self._process = await asyncio.create_subprocess_exec(
                *(sys.executable, "-P", process_reaper.__file__, str(their_end), self._copies.command),
                stdin=asyncio.subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                cwd=self._folder,
                env=os.environ | variables,
                pass_fds=[their_end],
                start_new_session=True,
            )
        return self._process

    def _failure(self, what_happened: str) -> InputError:
        masker = Masker([str(conninfo_to_dict(self._slot.database).get("password", ""))])
        last_lines = self._log.read_text(errors="replace").strip().splitlines()[-_LINES_SHOWN:]
        lines = [masker.mask(line)[:_LONGEST_SHOWN] for line in last_lines]
        output = (
            "\n  | ".join([f"Its output, in {self._log}, ends with:", *lines])
            if lines
            else "It printed nothing."
        )
        return InputError(f"`copies.command` {what_happened} {output}", "target")
