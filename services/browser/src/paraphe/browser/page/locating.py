"""Finds a control again in its page, just before an action on it."""

import json
from dataclasses import dataclass
from typing import Any

from playwright.async_api import ElementHandle, Error

from paraphe.browser.page import scripts
from paraphe.browser.page.errors import STALE, ActionError
from paraphe.browser.page.snapshot import Control

PATIENCE_MS = 2_000
"""A click waits this long for its control. The wait is short, because a covered control uses all of it."""
FIELD_PATIENCE_MS = 8_000
"""Filling a field may take this long. The wait is generous, because only a busy machine makes it late."""


@dataclass(frozen=True)
class Located:
    """Holds a control that is still on its page, with what must be known to act on it."""

    control: Control
    facts: dict[str, Any]
    """This is what the command `prepare` of reader/read.js returned for the control."""

    async def element(self, command: str = "element") -> ElementHandle:
        """Returns the DOM element that a command of the reader gives for this control."""
        found = await scripts.element(self.control.frame, command, self.control.ref)
        if found is None:
            raise ActionError(STALE)
        return found

    async def call(self, command: str, argument: object) -> Any:
        """Runs a command of the reader in this control's frame."""
        return await scripts.call(self.control.frame, command, argument)


async def locate(control: Control, with_aim: bool = False) -> Located:
    """Finds a control again, or raises ActionError if it has gone or now stands for another record.

    With `with_aim`, it also scrolls to the control and chooses the point to click.
    """
    try:
        facts = json.loads(
            await scripts.call(control.frame, "prepare", {"ref": control.ref, "withAim": with_aim})
        )
    except Error:
        facts = None
    if facts is None:
        raise ActionError(STALE)
    if text := facts.get("rewritten"):
        raise ActionError(
            f"Not done: the page has changed, and that control no longer goes with {text!r}. "
            "Use a ref from the latest page."
        )
    return Located(control, facts)
