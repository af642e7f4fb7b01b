"""Talks to a person. Nothing that a page or a model wrote can act on the terminal."""

import asyncio
import sys
import threading
from collections.abc import Sequence

from pydantic import ValidationError
from rich.console import Console
from rich.table import Table
from rich.text import Text

from paraphe.service.errors import InputError, NotFoundError, ParapheError
from paraphe.service.text import visible

WRONG_USAGE, INCONCLUSIVE = 2, 3
INSTALL_EXTRAS = "Install Paraphe with its extras: pip install '.[all]'"


def say(text: str = "", style: str = "", stderr: bool = False) -> None:
    Console(stderr=stderr, soft_wrap=True).print(Text(visible(text, keep="\n"), style))


def quote(label: str, text: str, style: str = "") -> None:
    """Later lines are marked, so that none can pass for Paraphe's own."""
    say(f"  {label}: " + text.replace("\n", "\n    | "), style)


def table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    shown = Table(box=None)
    for n, name in enumerate(header):
        shown.add_column(name, justify="right" if n else "left", overflow="fold")
    for row in rows:
        shown.add_row(*(Text(visible(cell)) for cell in row))
    say(f"\n{title}", "bold")
    Console(width=None if sys.stdout.isatty() else 160).print(shown)


async def ask(prompt: str, verbatim: bool = False, echo: bool = True) -> str | None:
    """None at the end of input. The thread is a daemon, so Ctrl-C does not wait for Enter.

    A `verbatim` line keeps its spaces, and may have been pasted with the one before it.
    """
    loop = asyncio.get_running_loop()
    answer: asyncio.Future[str | None] = loop.create_future()

    def read() -> None:
        line = bytearray()
        while not line.endswith(b"\n") and (byte := sys.stdin.buffer.raw.read(1)):  # type: ignore[union-attr]
            line += byte
        text = line.decode(errors="replace").strip("\r\n" if verbatim else None) if line else None
        loop.call_soon_threadsafe(lambda: None if answer.done() else answer.set_result(text))

    if sys.stdin.isatty() and not verbatim:
        import termios

        termios.tcflush(sys.stdin, termios.TCIFLUSH)  # what was typed before the question is no answer to it
    print(prompt, end="", flush=True)
    threading.Thread(target=read, daemon=True).start()
    text = await answer
    if not sys.stdin.isatty():
        say(text if echo and text else "")
    return text


def is_yes(answer: str | None) -> bool:
    return (answer or "").lower() in ("y", "yes", "o", "oui")


def explain(error: Exception) -> int:
    """Print why a command failed, and return its exit code. A crash must not exit 1, which is a verdict."""
    usage = isinstance(error, InputError | NotFoundError | ValidationError | OSError)
    if isinstance(error, ValidationError):
        prefix = "PARAPHE_" if error.title == "Settings" else ""
        places = ((prefix + ".".join(map(str, e["loc"])), e["msg"]) for e in error.errors())
        message = "\n".join(f"{place.upper() if prefix else place}: {reason}" for place, reason in places)
    elif isinstance(error, ModuleNotFoundError):
        message, usage = f"The package {error.name} is missing. {INSTALL_EXTRAS}", True
    elif isinstance(error, ParapheError | OSError):
        message = str(error)
    else:
        sys.excepthook(type(error), error, error.__traceback__)
        return INCONCLUSIVE
    say(message, "red", stderr=True)
    return WRONG_USAGE if usage else INCONCLUSIVE
