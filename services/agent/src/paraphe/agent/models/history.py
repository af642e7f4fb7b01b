"""What the model has been told so far, in a form that any provider's adapter can send."""

import re
from dataclasses import dataclass, field
from typing import Any

from paraphe.contracts.actions import BRIEF_MESSAGE, DOWNLOAD_ROLE
from paraphe.contracts.browser import Observation
from paraphe.contracts.events import Call, Unplayed, Usage
from paraphe.contracts.wire import origin_of
from paraphe.service.text import escape

# Characters of pages to keep. Dropping down to half at once leaves long stretches that caches can reuse.
PAGE_MEMORY = 40_000
_IMAGE_WEIGHT = 3_000
_MOST_CHANGED = 12
# A line break between a control's brackets is part of its value.
_LINE = re.compile(r"(?:\\.|\[(?:\\.|[^\]\\])*+\]|[^\n])++")
_NOTICE = re.compile(rf"{re.escape(BRIEF_MESSAGE)}|\[\d+ {DOWNLOAD_ROLE} ")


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
    server: str | None = None
    native: Any = None
    """The provider's own message, to be replayed untouched."""
    unplayed: list[Unplayed] = field(default_factory=list)
    results: list[Message] = field(default_factory=list)


class History:
    def __init__(self, instruction: str) -> None:
        self.opening = Message(instruction)
        self.turns: list[Turn] = []
        self.page: Observation | None = None
        self._home: str | None = None

    def messages(self) -> list[Message]:
        return [self.opening, *(result for turn in self.turns for result in turn.results)]

    def show(self, message: Message, page: Observation) -> None:
        """Attach the page, or only its changed lines when the rest is as the model last saw it."""
        before, self.page = self.page, page
        same_place = before and (before.url, before.title) == (page.url, page.title)
        changed = _changed_lines(before, page) if before and same_place else None
        if changed is None:
            message.page = (
                f"[page] {escape(self._address(page))} {escape(page.title)}\n{page.tree}\n[end of page]"
            )
            message.whole_page = True
        elif changed:
            message.page = "\n".join(["[page] changed lines only", *changed, "[end of page]"])
        else:
            message.page = "[the page is unchanged]"

    def _address(self, page: Observation) -> str:
        """A path, on the origin where the task started."""
        self._home = self._home or origin_of(page.url)
        is_home = self._home and page.url.startswith(f"{self._home}/")
        path = page.url.removeprefix(self._home or "")
        return path if is_home and not path.startswith("//") else page.url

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


def has_brief_message(page: Observation) -> bool:
    return any(line.startswith(BRIEF_MESSAGE) for line in _LINE.findall(page.tree))


def _changed_lines(before: Observation, after: Observation) -> list[str] | None:
    """None if they cannot stand alone: each needs a ref that says which line it replaces."""
    old, old_notices = _lines_and_notices(before)
    new, notices = _lines_and_notices(after)
    if len(old) != len(new):
        return None
    changed = [(was, line) for was, line in zip(old, new, strict=True) if was != line]
    if len(changed) > _MOST_CHANGED or not all(_same_control(was, line, after) for was, line in changed):
        return None
    news = [line for line in notices if line.startswith(BRIEF_MESSAGE) or line not in old_notices]
    return [line for _, line in changed] + news


def _lines_and_notices(page: Observation) -> tuple[list[str], list[str]]:
    """A notice tells of a message or a download, and has no place in the page."""
    lines = _LINE.findall(page.tree)
    return [line for line in lines if not _NOTICE.match(line)], [line for line in lines if _NOTICE.match(line)]


def _same_control(was: str, line: str, page: Observation) -> bool:
    return any(f"[{element.ref} " in was and f"[{element.ref} " in line for element in page.elements)
