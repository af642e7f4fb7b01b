"""Acts on one control, and checks that the action took effect."""

import mimetypes
import re

from playwright.async_api import Error

from paraphe.browser.page import mouse, texts
from paraphe.browser.page.errors import STALE, ActionError, explain
from paraphe.browser.page.locating import FIELD_PATIENCE_MS, PATIENCE_MS, Located
from paraphe.contracts.actions import Check, Click, Press, Select, Type, Upload
from paraphe.service.text import plain

ControlAction = Click | Type | Select | Check | Press | Upload


async def operate(action: ControlAction, target: Located, files: dict[str, bytes]) -> None:
    """Carries out an action on a control. Raises ActionError if the action is refused or has no effect."""
    only_looks = isinstance(action, Click) and action.how == "hover"
    if "disabled" in target.control.states and not only_looks:
        raise ActionError("That control is disabled.")
    try:
        match action:
            case Click():
                await _click(target, action.how)
            case Type():
                await texts.write(target, action)
            case Select():
                await _select(target, action.option)
            case Check():
                await _check(target, action.checked)
            case Press():
                await (await target.element()).press(action.key, timeout=PATIENCE_MS, no_wait_after=True)
            case Upload():
                await _upload(target, files, action.file)
    except Error as error:
        raise explain(error) from error


async def _click(target: Located, how: str | None) -> None:
    if "file" in target.control.states:
        raise ActionError("That is a file field: use upload.")
    await mouse.click(target, how)
    if target.facts["invalid"] and how in (None, "double"):
        raise ActionError(f"The browser did not send the form. {target.facts['invalid']}")


async def _select(target: Located, option: str) -> None:
    facts = target.facts
    if facts["options"] is None:
        raise ActionError("That control is not a plain list: click it, then click the option that appears.")
    labels = [label and plain(label) for label in facts["options"]]
    found = [n for n, label in enumerate(labels) if label == plain(option)]
    found = found or [
        n for n, label in enumerate(labels) if label and label.casefold() == plain(option).casefold()
    ]
    if not found:
        raise ActionError(f"No option is named {option!r}. Give the exact label of an option that is listed.")
    # In a list that takes several options, the option is added, or removed if it was already selected.
    indexes = sorted(set(facts["selected"] or ()) ^ {found[0]})
    if not await target.call("choose", {"ref": target.control.ref, "indexes": indexes}):
        raise ActionError(STALE)


async def _check(target: Located, checked: bool) -> None:
    if not re.search("checkbox|radio|switch", target.control.role):
        raise ActionError("That control is not a box to tick: use click.")
    element = await target.element()
    if await target.call("isChecked", element) == checked:
        return
    if "radio" in target.control.role and not checked:
        raise ActionError("A radio button cannot be unticked: tick another one.")
    await mouse.click(target)
    if not await target.call("becomesChecked", [element, checked]):
        raise ActionError("The box did not change.")


async def _upload(target: Located, files: dict[str, bytes], name: str) -> None:
    if name not in files:
        raise ActionError(f"The task has no file {name!r}. Its files: {', '.join(files) or 'none'}.")
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    element = await target.element()
    await element.focus()
    await element.set_input_files(
        {"name": name, "mimeType": kind, "buffer": files[name]}, timeout=FIELD_PATIENCE_MS
    )
