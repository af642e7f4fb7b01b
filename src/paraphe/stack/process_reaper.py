"""Runs a shell command, and ends every process that the command starts. It is run as `python process_reaper.py FD COMMAND`.

It ends them once the command has ended, or once the other end of the pipe FD closes. The caller holds that end, so
it closes however the caller dies.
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
KILLED_BY = 128  # a shell exits with this plus the number of the signal that killed the command


def run_and_reap(lifeline: int, command: str) -> int:
    """Runs the command until it ends or the pipe `lifeline` closes. Returns its exit code, as a shell would give it."""
    if sys.platform == "linux":  # a process that detaches itself then becomes a child of this one
        ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1)
    for number in (signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, lambda number, _: sys.exit(KILLED_BY + number))
    shell = subprocess.Popen(command, shell=True, start_new_session=True)
    try:
        while shell.poll() is None and not select.select([lifeline], [], [], _POLL)[0]:
            pass
    finally:
        _end_descendants()
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(shell.pid, signal.SIGKILL)
    code = -signal.SIGKILL if shell.returncode is None else shell.returncode
    return KILLED_BY - code if code < 0 else code


def _end_descendants() -> None:
    """Asks each descendant of this process to end, and kills those that are left. One that is another user's stays."""
    number = signal.SIGTERM
    # One may fork as it dies, so they are listed again.
    while signalled := [each for each in psutil.Process().children(recursive=True) if _send(each, number)]:
        psutil.wait_procs(signalled, _TIME_TO_END)
        number = signal.SIGKILL


def _send(process: psutil.Process, number: int) -> bool:
    """Sends a signal, and returns False if this user may not."""
    try:
        with suppress(psutil.NoSuchProcess):
            process.send_signal(number)
    except psutil.AccessDenied:
        return False
    return True


if __name__ == "__main__":
    sys.exit(run_and_reap(int(sys.argv[1]), sys.argv[2]))
