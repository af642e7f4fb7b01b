"""Child processes that end with their parent."""

import ctypes
import os
import signal
import socket
import subprocess
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

Process = subprocess.Popen[bytes]
_PR_SET_PDEATHSIG = 1


def free_ports(count: int) -> list[int]:
    with ExitStack() as held:
        return [
            held.enter_context(socket.create_server(("127.0.0.1", 0))).getsockname()[1] for _ in range(count)
        ]


def spawn(command: list[str], log: Path, **options: Any) -> Process:
    """In a session of its own, so that Ctrl-C reaches only the parent, which stops things in order."""
    prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else lambda *_: None
    with log.open("ab") as output:
        return subprocess.Popen(
            command,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            start_new_session=True,
            preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGINT),
            **options,
        )


def stop(*processes: Process, patience: float = 15) -> None:
    for process in processes:
        process.send_signal(signal.SIGINT)
    for process in processes:
        with suppress(subprocess.TimeoutExpired):
            process.wait(patience)
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def last_line(log: Path) -> str:
    return log.read_text(errors="replace").strip().rpartition("\n")[2]
