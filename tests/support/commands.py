"""Runs a `paraphe` command inside the test's own process, which saves the seconds that its imports take."""

import io
import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, chdir, redirect_stderr, redirect_stdout
from unittest.mock import patch

from paraphe.api.threads import call_in_thread
from paraphe.cli.main import run


def run_command(*arguments, stdin="", cwd=None, env=None):
    """Returns the exit code and the output, as `subprocess.run` does. `env` replaces the whole environment."""
    arguments, output, errors = [str(each) for each in arguments], io.StringIO(), io.StringIO()
    with ExitStack() as undo:
        typed = undo.enter_context(tempfile.TemporaryFile("w+", encoding="utf-8"))
        typed.write(stdin)
        typed.seek(0)
        undo.enter_context(patch.object(sys, "stdin", typed))
        undo.enter_context(patch.dict(os.environ, os.environ.copy() if env is None else env, clear=True))
        undo.enter_context(patch("paraphe.workflows.connection.stop_on_signals"))  # the signals are pytest's
        undo.enter_context(chdir(cwd or "."))
        undo.enter_context(redirect_stdout(output))
        undo.enter_context(redirect_stderr(errors))
        code = call_in_thread(lambda: run(arguments))  # Playwright may be running an event loop in this thread
    return subprocess.CompletedProcess(arguments, code, output.getvalue(), errors.getvalue())
