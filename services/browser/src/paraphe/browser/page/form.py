"""Tells the gate what the page said around an action, so that a write can be described in its words."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Error, Page
from pydantic import ValidationError

from paraphe.browser.gate.gate import Gate
from paraphe.browser.gate.memory import Entry
from paraphe.browser.gate.view import FieldView, PageView
from paraphe.browser.page.snapshot import Control
from paraphe.contracts.actions import AnyAction, Check, Click, Press, Select, Type
from paraphe.service.text import plain, well_formed

READ = Path(__file__).with_name("form.js").read_text()
_READ_AT_FOCUS = f"""() => {{
  const el = document.hasFocus() && document.activeElement;
  return el && !el.matches("iframe, frame") && JSON.stringify(({READ})(el));
}}"""


def note_control(gate: Gate, action: AnyAction, control: Control, found: dict[str, Any]) -> None:
    """`found` is what READ gave for the control."""
    gate.trigger.control = f'{action.type} on {control.role} "{control.name}"'
    view = note_view(gate, found)
    if view.control is None or gate.logging_in:
        return
    field = view.control.field
    if entered := _entered(action, field):
        field.label = field.label or control.name
        gate.memory.note_entry(Entry(view.control.name, field, *entered, view.url))
        gate.trigger.is_entry = True


async def note_key(gate: Gate, action: Press, page: Page) -> None:
    gate.trigger.control = f"press {action.key}"
    for frame in page.frames:
        with suppress(Error):  # the frame was removed meanwhile
            if frame.url and (found := await frame.evaluate(_READ_AT_FOCUS)):
                note_view(gate, json.loads(found))
                return


def note_view(gate: Gate, found: Any) -> PageView:
    try:
        view = PageView.model_validate(well_formed(found))
    except ValidationError:  # the page broke the script that reads it, so nothing counts as unchanged
        view = PageView()
    gate.trigger.view = view
    gate.trigger.form = gate.memory.see(view)
    gate.trigger.entries = gate.memory.entries
    return view


def _entered(action: AnyAction, field: FieldView) -> tuple[str, str | None] | None:
    """What the action puts in the field: in words, and as a request would hold it."""
    match action:
        case Type():
            return action.text, action.text
        case Select():
            wanted = plain(action.option).casefold()
            values = [value for value, words in field.words.items() if plain(words).casefold() == wanted]
            return (field.words[values[0]], values[0]) if values else None
        case Check() | Click(how=None) if field.kind in ("box", "boxes"):
            is_ticked = (
                action.checked if isinstance(action, Check) else field.kind == "boxes" or not field.values
            )
            return field.in_words(list(field.words) if is_ticked else []), None
    return None
