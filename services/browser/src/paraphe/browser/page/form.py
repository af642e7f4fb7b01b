"""Tells the gate what the page said around an action, so that a write can be described in its words."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from playwright.async_api import Error, Page
from pydantic import ValidationError

from paraphe.browser.gate.form_memory import Entry
from paraphe.browser.gate.gate import Gate
from paraphe.browser.gate.page_view import ControlView, PageView
from paraphe.browser.page.choices import Choice
from paraphe.browser.page.locating import Located
from paraphe.contracts.actions import AnyAction, Check, Click, Press, Select, Type
from paraphe.service.text import well_formed

READ = Path(__file__).with_name("form.js").read_text()
_READ_AT_FOCUS = f"""() => {{
  const el = document.hasFocus() && document.activeElement;
  return el && !el.matches("iframe, frame") && JSON.stringify(({READ})(el));
}}"""


def note_action(gate: Gate, action: AnyAction, target: Located) -> PageView:
    """Tells the gate of an action on a control, and returns the view of the page around it."""
    gate.trigger.control = f'{action.type} on {target.control.role} "{target.control.name}"'
    return note_view(gate, target.facts["form"])


def note_control(gate: Gate, action: AnyAction, target: Located, choice: Choice | None = None) -> None:
    """Tells the gate of an action on a control, and of the value that it enters. `choice` is the option of a `select`."""
    view = note_action(gate, action, target)
    if view.control is None or gate.logging_in:
        return
    if entry := _entered(action, choice, view.control, view.url):
        entry.field.label = entry.field.label or target.control.name
        gate.memory.note_entry(entry)
        gate.trigger.is_entry = True


def note_other_text(gate: Gate, held: str) -> None:
    """Tells the gate what a field holds in place of the text that was just typed, so that no card shows that text."""
    if gate.trigger.is_entry and gate.memory.entries:
        entry = gate.memory.entries[-1]
        entry.after = entry.value = held


async def note_key(gate: Gate, action: Press, page: Page) -> None:
    """Tells the gate of a key press, and of the page around the control that has the focus."""
    gate.trigger.control = f"press {action.key}"
    for frame in page.frames:
        with suppress(Error):  # The frame was removed meanwhile.
            if frame.url and (found := await frame.evaluate(_READ_AT_FOCUS)):
                note_view(gate, json.loads(found))
                return


def note_view(gate: Gate, found: Any) -> PageView:
    """Gives the gate the page's description, which is the result of `READ`, and returns it as a view."""
    try:
        view = PageView.model_validate(well_formed(found))
    except ValidationError:  # The page broke the script that reads it, so nothing counts as unchanged.
        view = PageView()
    gate.trigger.view = view
    gate.trigger.form = gate.memory.observe(view)
    gate.trigger.entries, gate.trigger.hidden = gate.memory.entries, gate.memory.hidden
    return view


def _entered(action: AnyAction, choice: Choice | None, control: ControlView, url: str) -> Entry | None:
    """Returns the entry that an action makes in a field, or None if the action enters nothing."""
    name, field = control.name, control.field
    match action:
        case Type():
            return Entry(name, field, after=action.text, value=action.text, url=url)
        case Select() if choice:
            return Entry(name, field, after=field.in_words([choice.value]), value=choice.value, url=url)
        case Check() | Click(how=None) if field.kind in ("box", "boxes"):
            is_ticked = (
                action.checked if isinstance(action, Check) else field.kind == "boxes" or not field.values
            )
            after = field.in_words(list(field.words) if is_ticked else [])
            return Entry(name, field, after=after, value=None, url=url)
    return None
