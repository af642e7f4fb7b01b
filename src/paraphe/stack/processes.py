"""Starts and stops child processes that end when their parent does."""

import os
import random
import signal
import socket
import subprocess
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

Process = subprocess.Popen[bytes]
# Standard input is a pipe that only the parent holds, so it closes however the parent ends. A subshell waits
# for that, then signals its process group. The command takes the shell's place, and keeps its process id.
_TETHER = 'exec 3<&0; (read -r _ <&3; kill -s "$0" 0) & exec "$@" </dev/null 3<&-'
_PORTS_FOR_SERVERS = range(12_000, 30_000)


def free_ports(count: int) -> list[int]:
    """Returns loopback ports that are free now.

    They are below those that the system hands out, since any new connection could take one of those before its server starts.
    """
    candidates = random.Random().sample(_PORTS_FOR_SERVERS, len(_PORTS_FOR_SERVERS))
    return list(islice(filter(_is_free, candidates), count))


def _is_free(port: int) -> bool:
    with suppress(OSError), socket.create_server(("127.0.0.1", port)):
        return True
    return False


def spawn(command: list[str], log: Path, if_orphaned: str = "KILL", **options: Any) -> Process:
    """Starts a command in a session of its own, so that Ctrl-C reaches only the parent, which stops things in order.

    If the parent dies first, the command gets the signal `if_orphaned`. The default is KILL, because Postgres
    stops at the same moment, and a service that shut down gracefully would wait for it for ever.
    """
    with log.open("ab") as output:
        return subprocess.Popen(
            ["/bin/sh", "-c", _TETHER, if_orphaned, *command],
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
            **options,
        )


def stop(*processes: Process, patience: float = 15) -> None:
    """Interrupts each process, gives it `patience` seconds to end, then kills whatever is left of its group."""
    for process in processes:
        process.send_signal(signal.SIGINT)
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(patience)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.communicate()  # closes its pipe


def last_line(log: Path) -> str:
    return log.read_text(errors="replace").strip().rpartition("\n")[2]
