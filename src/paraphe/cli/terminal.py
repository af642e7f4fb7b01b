"""Talks to a person at a terminal. Nothing that a page or a model wrote can act on that terminal."""

import asyncio
import getpass
import sys
import threading
from collections.abc import Sequence

from rich.console import Console
from rich.table import Table
from rich.text import Text

from paraphe.cli.options import INCONCLUSIVE, WRONG_USAGE
from paraphe.service.errors import InputError, NotFoundError, ParapheError
from paraphe.service.text import visible
from paraphe.workflows.dialogue import Dialogue, Tone
from paraphe.workflows.failures import mistakes_as_input_errors

_STYLES: dict[Tone, str] = {
    "plain": "",
    "heading": "bold",
    "success": "green",
    "hint": "yellow",
    "warning": "yellow",
    "question": "bold yellow",
    "error": "red",
}


class Terminal(Dialogue):
    """Prints a workflow's messages, and reads the answers to its questions from standard input."""

    def say(self, text: str = "", tone: Tone = "plain", bold: bool = False) -> None:
        _print(text, f"bold {_STYLES[tone]}" if bold else _STYLES[tone], stderr=False)

    def status(self, text: str, tone: Tone = "plain") -> None:
        _print(text, _STYLES[tone], stderr=True)

    def table(self, title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
        shown = Table(box=None)
        for n, name in enumerate(header):
            shown.add_column(name, justify="right" if n else "left", overflow="fold")
        for row in rows:
            shown.add_row(*(Text(visible(cell)) for cell in row))
        self.say(f"\n{title}", "heading")
        Console(width=None if sys.stdout.isatty() else 160).print(shown)

    @property
    def is_interactive(self) -> bool:
        return sys.stdin.isatty() and sys.stdout.isatty()

    async def ask(self, prompt: str, verbatim: bool = False) -> str | None:
        # What was typed before a question is no answer to it. But verbatim lines may be pasted together.
        if sys.stdin.isatty() and not verbatim:
            import termios

            termios.tcflush(sys.stdin, termios.TCIFLUSH)
        print(prompt, end="", flush=True)
        line = await _read_line()
        answer = None if line is None else line.strip("\r\n" if verbatim else None)
        if not sys.stdin.isatty():  # no terminal has echoed the answer
            self.say(answer or "")
        return answer

    async def ask_secret(self, prompt: str) -> str | None:
        if sys.stdin.isatty():
            return getpass.getpass(prompt)
        line = await _read_line()
        return line and line.strip()


def open_terminal() -> Terminal:
    """Returns the terminal for a command that may start a stack or a run. Any stop signal then acts as Ctrl-C."""
    from paraphe.workflows.connection import stop_on_signals

    stop_on_signals()
    return Terminal()


def report_failure(error: Exception) -> int:
    """Prints why a command failed, and returns its exit code. That is never 1, which means a failed evaluation."""
    try:
        with mistakes_as_input_errors():
            raise error
    except ParapheError as explained:
        Terminal().status(str(explained), "error")
        return WRONG_USAGE if isinstance(explained, InputError | NotFoundError) else INCONCLUSIVE
    except Exception:
        sys.excepthook(type(error), error, error.__traceback__)
        return INCONCLUSIVE


def _print(text: str, style: str, stderr: bool) -> None:
    Console(stderr=stderr, soft_wrap=True).print(Text(visible(text, keep="\n"), style))


async def _read_line() -> str | None:
    """Returns the next line of standard input, or None at its end.

    A daemon thread reads it, so that Ctrl-C does not have to wait for Enter.
    """
    loop = asyncio.get_running_loop()
    answer: asyncio.Future[str | None] = loop.create_future()

    def read() -> None:
        line = bytearray()
        while not line.endswith(b"\n") and (byte := sys.stdin.buffer.raw.read(1)):  # type: ignore[union-attr]
            line += byte
        text = line.decode(errors="replace") if line else None
        loop.call_soon_threadsafe(lambda: None if answer.done() else answer.set_result(text))

    threading.Thread(target=read, daemon=True).start()
    return await answer
