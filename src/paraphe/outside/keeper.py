"""`python keeper.py FD COMMAND`: runs a shell command, and ends every process that comes of it.

It does so once the command has ended, or once the other end of the pipe FD closes, as it does
however the runner dies.
"""

import ctypes
import os
import select
import signal
import subprocess
import sys
from contextlib import suppress

import psutil

_PR_SET_CHILD_SUBREAPER = 36
_POLL = 0.02
_TIME_TO_END = 2
KILLED_BY = 128  # a shell's exit code for a signal, less its number


def keep(lifeline: int, command: str) -> int:
    if sys.platform == "linux":  # a process that detaches itself then becomes a child of this one
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(KILLED_BY + number))
    agent = subprocess.Popen(command, shell=True, start_new_session=True)
    try:
        while agent.poll() is None and not select.select([lifeline], [], [], _POLL)[0]:
            pass
    finally:
        _end_descendants()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(agent.pid, signal.SIGKILL)
    code = -signal.SIGKILL if agent.returncode is None else agent.returncode
    return KILLED_BY - code if code < 0 else code


def _end_descendants() -> None:
    number = signal.SIGTERM
    while descendants := psutil.Process().children(recursive=True):  # one may fork as it dies
        for process in descendants:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        psutil.wait_procs(descendants, _TIME_TO_END)
        number = signal.SIGKILL


if __name__ == "__main__":
    sys.exit(keep(int(sys.argv[1]), sys.argv[2]))
