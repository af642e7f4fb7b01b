"""Plays the author of a task: runs `paraphe record`, and works in a browser at the address that it prints."""

import re
import subprocess
import sys


def record(arguments, folder, environment, page, do, wording=None, values=""):
    """Calls `do` once `page` shows the test copy. Returns the finished process, with all of its output in `stdout`."""
    command = [sys.executable, "-u", "-m", "paraphe.cli", "record", *arguments]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with subprocess.Popen(command, cwd=folder, env=environment, **pipes) as process:
        if wording:
            print(wording, file=process.stdin, flush=True)
        said = ""
        while not (address := re.search(r"^Open (\S+)", said, re.M)):
            said += (line := process.stdout.readline())
            assert line, said
        page.context.clear_cookies()
        page.goto(address[1])
        do()
        page.wait_for_load_state()
        said += process.communicate(f"\n{values}\n")[0]
    return subprocess.CompletedProcess(command, process.returncode, said)
