"""Tells the gate what the page said around an action, so that a write can be described in its words."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Error, Page

from paraphe.browser.gate.gate import Gate
from paraphe.browser.page.snapshot import Control
from paraphe.contracts.actions import AnyAction, Press

READ = Path(__file__).with_name("form.js").read_text()
_READ_AT_FOCUS = f"() => document.hasFocus() && document.activeElement?.form && JSON.stringify(({READ})(document.activeElement))"


def note_control(gate: Gate, action: AnyAction, control: Control, found: dict[str, Any]) -> None:
    """`found` is what READ gave for the control."""
    gate.trigger.control = f'{action.type} on {control.role} "{control.name}"'
    gate.trigger.defaults = found["defaults"]


async def note_key(gate: Gate, action: Press, page: Page) -> None:
    gate.trigger.control = f"press {action.key}"
    for frame in page.frames:
        with suppress(Error):  # the frame was removed meanwhile
            if found := await frame.evaluate(_READ_AT_FOCUS):
                gate.trigger.defaults = json.loads(found)["defaults"]
                return
