"""Defines how a workflow speaks to its caller and asks them questions, without knowing about terminals."""

from abc import ABC, abstractmethod
from typing import Literal

Tone = Literal["plain", "heading", "success", "hint", "warning", "question", "error"]


class Dialogue(ABC):
    """Carries a workflow's messages and questions. The commands print them, and the Python interface logs them."""

    @abstractmethod
    def say(self, text: str = "", tone: Tone = "plain") -> None:
        """Shows a message that is part of the workflow's output."""

    @abstractmethod
    def status(self, text: str, tone: Tone = "plain") -> None:
        """Shows a message about the work itself, apart from the output that a program may be reading."""

    @property
    def is_interactive(self) -> bool:
        """Returns whether a person is there to answer a question that no script could have foreseen."""
        return False

    async def ask(self, prompt: str, verbatim: bool = False) -> str | None:
        """Returns one line of answer, or None if no answer can come. A `verbatim` line keeps its spaces."""
        return None

    async def ask_secret(self, prompt: str) -> str | None:
        """Returns one line of answer without showing it, or None if no answer can come."""
        return None

    async def confirm(self, prompt: str) -> bool:
        """Asks a question whose answer is no, unless the person says yes."""
        return is_yes(await self.ask(f"{prompt} [y/N] "))

    def quote(self, label: str, text: str, tone: Tone = "plain") -> None:
        """Shows what a page or a model wrote. Each later line is marked, so that none can pass for Paraphe's own."""
        self.say(f"  {label}: " + text.replace("\n", "\n    | "), tone)


def is_yes(answer: str | None) -> bool:
    return (answer or "").lower() in ("y", "yes", "o", "oui")


def is_no(answer: str | None) -> bool:
    return (answer or "").lower() in ("n", "no", "non")
