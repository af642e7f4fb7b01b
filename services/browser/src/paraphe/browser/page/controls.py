"""Acts on one control, and checks that it took."""

import json
import mimetypes
import re
from pathlib import Path
from typing import Any

from playwright.async_api import ElementHandle, Error
from playwright.async_api import TimeoutError as PlaywrightTimeout

from paraphe.browser.page import form
from paraphe.browser.page.snapshot import Control
from paraphe.contracts.actions import Check, Click, Press, Select, Type, Upload
from paraphe.service.text import plain

ControlAction = Click | Type | Select | Check | Press | Upload
PATIENCE_MS = 2_000
STALE = "That control is no longer on the page. Use a ref from the latest page."

_PROBE = f"el => ({Path(__file__).with_name('probe.js').read_text()})(el, {form.READ})"
_FIND = "ref => { const el = window[Symbol.for('paraphe.refs')]?.elements.get(ref); return el?.isConnected ? el : null }"
# Tried on a copy: a date or number field that is given something else loses what it held.
_FITS = "(el, text) => !/date|time|month|week|number/.test(el.type) || Object.assign(el.cloneNode(), {value: text}).value"
# `fill` sends no key event, and older widgets listen for nothing else.
_TYPED = (
    "el => (el.dispatchEvent(new KeyboardEvent('keyup', {bubbles: true})), String(el.value ?? el.innerText))"
)


class ActionError(Exception):
    """Why an action did not take effect, in words that a model can act on."""


class NoResponseError(ActionError):
    """The page's doing, and not the agent's."""


async def locate(control: Control) -> tuple[ElementHandle, dict[str, Any]]:
    try:
        element = (await control.frame.evaluate_handle(_FIND, control.ref)).as_element()
    except Error:
        element = None
    if element is None:
        raise ActionError(STALE)
    return element, json.loads(await element.evaluate(_PROBE))


async def operate(
    action: ControlAction,
    control: Control,
    element: ElementHandle,
    facts: dict[str, Any],
    files: dict[str, bytes],
) -> None:
    if "disabled" in control.states:
        raise ActionError("That control is disabled.")
    try:
        match action:
            case Click():
                await _click(element, control, facts)
            case Type():
                await _type(element, control, action.text)
            case Select():
                await _select(element, facts, action.option)
            case Check():
                await _check(element, control, action.checked)
            case Press():
                await element.press(action.key, timeout=PATIENCE_MS, no_wait_after=True)
            case Upload():
                await _upload(element, files, action.file)
    except Error as error:
        raise _explain(error) from error


async def _click(element: ElementHandle, control: Control, facts: dict[str, Any]) -> None:
    if "file" in control.states:
        raise ActionError("That is a file field: use upload.")
    await element.click(timeout=PATIENCE_MS, no_wait_after=True)
    if facts["invalid"]:
        raise ActionError(f"The browser did not send the form. {facts['invalid']}")


async def _type(element: ElementHandle, control: Control, text: str) -> None:
    if "readonly" in control.states:
        raise ActionError("That field is read-only. If it has a picker, click the field to open it.")
    if text and not await element.evaluate(_FITS, text):
        raise ActionError("The field refuses that format. Dates are YYYY-MM-DD, times HH:MM, numbers 1234.5.")
    await element.fill(text, timeout=PATIENCE_MS)
    kept = await element.evaluate(_TYPED)
    if _letters(kept) != _letters(text):  # a field's mask may add spaces and punctuation
        shown = "something else" if "password" in control.states else repr(kept)
        raise ActionError(f"The field did not keep that text: it holds {shown}.")


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()


async def _select(element: ElementHandle, facts: dict[str, Any], option: str) -> None:
    if facts["options"] is None:
        raise ActionError("That control is not a plain list: click it, then click the option that appears.")
    labels = [label and plain(label) for label in facts["options"]]
    found = [n for n, label in enumerate(labels) if label == plain(option)]
    found = found or [
        n for n, label in enumerate(labels) if label and label.casefold() == plain(option).casefold()
    ]
    if not found:
        raise ActionError(f"No option is named {option!r}. Give the exact label of an option that is listed.")
    # In a list that takes several, an option is added, or removed if it was there.
    await element.select_option(index=sorted(set(facts["selected"] or ()) ^ {found[0]}), timeout=PATIENCE_MS)


async def _check(element: ElementHandle, control: Control, checked: bool) -> None:
    if not re.search("checkbox|radio|switch", control.role):
        raise ActionError("That control is not a box to tick: use click.")
    await element.set_checked(checked, timeout=PATIENCE_MS)


async def _upload(element: ElementHandle, files: dict[str, bytes], name: str) -> None:
    if name not in files:
        raise ActionError(f"The task has no file {name!r}. Its files: {', '.join(files) or 'none'}.")
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    await element.set_input_files({"name": name, "mimeType": kind, "buffer": files[name]}, timeout=PATIENCE_MS)


def _explain(error: Error) -> ActionError:
    for sign, advice in {
        "intercepts pointer events": "Something covers that control. Close the dialog or banner first.",
        "not attached": STALE,
        "context was destroyed": STALE,
        "not visible": "That control is hidden. Open what contains it first.",
        "outside of the viewport": "That control is off screen, where it cannot be clicked.",
        "not enabled": "That control is disabled.",
        "Element is not an <input>": "That control does not take text.",
        "did not change its state": "The box did not change.",
    }.items():
        if sign in error.message:
            return ActionError(advice)
    if isinstance(error, PlaywrightTimeout):
        return NoResponseError("The control did not respond in time. Check the page before trying again.")
    return ActionError(error.message.splitlines()[0].split(": ", 1)[-1])
