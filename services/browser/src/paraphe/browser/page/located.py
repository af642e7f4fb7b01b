"""A control that was found again in its page, ready to be acted on."""

import json
from dataclasses import dataclass
from typing import Any

from playwright.async_api import ElementHandle, Error

from paraphe.browser.page import scripts
from paraphe.browser.page.errors import STALE, ActionError
from paraphe.browser.page.snapshot import Control

PATIENCE_MS = 2_000
"""For a click, which sits all of it out when its control is covered."""
FIELD_PATIENCE_MS = 8_000
"""Filling a field is late only when the machine is."""


@dataclass(frozen=True)
class Located:
    control: Control
    facts: dict[str, Any]
    """What `prepare` of reader/read.js gave."""

    async def element(self, command: str = "element") -> ElementHandle:
        found = await scripts.element(self.control.frame, command, self.control.ref)
        if found is None:
            raise ActionError(STALE)
        return found

    async def call(self, command: str, argument: object) -> Any:
        return await scripts.call(self.control.frame, command, argument)


async def locate(control: Control, with_aim: bool = False) -> Located:
    try:
        facts = json.loads(
            await scripts.call(control.frame, "prepare", {"ref": control.ref, "withAim": with_aim})
        )
    except Error:
        facts = None
    if facts is None:
        raise ActionError(STALE)
    return Located(control, facts)
