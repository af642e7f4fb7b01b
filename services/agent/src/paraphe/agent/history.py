"""What the model has been told so far, in a form that any provider's adapter can send."""

from dataclasses import dataclass, field
from typing import Any

from paraphe.contracts.browser import Observation
from paraphe.contracts.events import Call, Unplayed, Usage
from paraphe.service.text import escape

# Characters of pages to keep. Dropping down to half at once leaves long stretches that caches can reuse.
PAGE_MEMORY = 40_000
_IMAGE_WEIGHT = 3_000


@dataclass
class Message:
    """The task, or the result of one call."""

    text: str
    page: str = ""
    image: bytes | None = None
    whole_page: bool = False
    ran: bool = True
    failure: str | None = None
    """Why the call had no effect, unless a guardrail stopped it."""

    @property
    def content(self) -> str:
        return f"{self.text}\n{self.page}" if self.page else self.text

    @property
    def weight(self) -> int:
        return len(self.page) + _IMAGE_WEIGHT * bool(self.image)


@dataclass
class Turn:
    """One reply of the model, then its results in the order of its calls."""

    calls: list[Call]
    text: str = ""
    usage: Usage = field(default_factory=Usage)
    version: str | None = None
    native: Any = None
    """The provider's own message, to be replayed untouched."""
    unplayed: list[Unplayed] = field(default_factory=list)
    results: list[Message] = field(default_factory=list)


class History:
    def __init__(self, instruction: str) -> None:
        self.opening = Message(instruction)
        self.turns: list[Turn] = []
        self.page: Observation | None = None

    def messages(self) -> list[Message]:
        return [self.opening, *(result for turn in self.turns for result in turn.results)]

    def show(self, message: Message, page: Observation) -> None:
        """Attach the page, or only its changed lines when the rest is as the model last saw it."""
        before, self.page = self.page, page
        old, new = before.tree.split("\n") if before else [], page.tree.split("\n")
        if before and (before.url, before.title, len(old)) == (page.url, page.title, len(new)):
            changed = [(was, line) for was, line in zip(old, new, strict=True) if was != line]
            if not changed:
                message.page = "[the page is unchanged]"
                return
            # A changed line stands alone only if a ref says which line it replaces.
            if len(changed) <= 5 and all(_same_control(was, line, page) for was, line in changed):
                message.page = "\n".join(
                    ["[page] changed lines only", *(line for _, line in changed), "[end of page]"]
                )
                return
        message.page = f"[page] {escape(page.url)} {escape(page.title)}\n{page.tree}\n[end of page]"
        message.whole_page = True

    def trim(self) -> None:
        """Drop the oldest pages, never the current one nor any that the model has yet to read."""
        messages = self.messages()
        weight = sum(message.weight for message in messages)
        if weight <= PAGE_MEMORY:
            return
        current = max(n for n, message in enumerate(messages) if message.whole_page)
        unread = len(messages) - len(self.turns[-1].results) if self.turns else 0
        for message in messages[: min(current, unread)]:
            if weight <= PAGE_MEMORY // 2:
                break
            weight -= message.weight
            if message.whole_page:
                message.text += (
                    "\n" + message.page.partition("\n")[0] + " [dropped: open it again if needed] [end of page]"
                )
            message.page, message.image, message.whole_page = "", None, False


def _same_control(was: str, line: str, page: Observation) -> bool:
    return any(f"[{element.ref} " in was and f"[{element.ref} " in line for element in page.elements)
