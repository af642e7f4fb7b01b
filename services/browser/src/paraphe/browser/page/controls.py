"""Acts on one control, and checks that the action took effect."""

import mimetypes
import re
from contextlib import suppress

from playwright.async_api import Error

from paraphe.browser.page import mouse
from paraphe.browser.page.errors import ActionError, explain
from paraphe.browser.page.locating import FIELD_PATIENCE_MS, PATIENCE_MS, Located, locate
from paraphe.contracts.actions import Check, Click, Press, Upload


async def operate(action: Click | Check | Press | Upload, target: Located, files: dict[str, bytes]) -> None:
    """Carries out an action on a control. Raises ActionError if the action is refused or has no effect."""
    try:
        match action:
            case Click():
                await _click(target, action.how)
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


async def _check(target: Located, checked: bool) -> None:
    """Clicks a box until it has the wanted state. A box with a mixed state may have to pass through the third one."""
    if not re.search("checkbox|radio|switch", target.control.role):
        raise ActionError("That control is not a box to tick: use click.")
    wanted, ref = "checked" if checked else "unchecked", target.control.ref
    seen = [await target.call("tickOf", {"ref": ref})]
    if seen[0] != wanted and "radio" in target.control.role and not checked:
        raise ActionError("A radio button cannot be unticked: tick another one.")
    while seen[-1] not in (wanted, None):
        await mouse.click(target if len(seen) == 1 else await locate(target.control, with_aim=True))
        state = None
        with suppress(Error):  # The click may have made the browser leave the page.
            state = await target.call("tickOf", {"ref": ref, "wasClicked": True})
        if state in seen:
            raise ActionError(
                "The box did not change." if len(seen) == 1 else f"The box cannot be {wanted}: it is {state}."
            )
        seen.append(state)


async def _upload(target: Located, files: dict[str, bytes], name: str) -> None:
    if name not in files:
        raise ActionError(f"The task has no file {name!r}. Its files: {', '.join(files) or 'none'}.")
    kind = mimetypes.guess_type(name)[0] or "application/octet-stream"
    element = await target.element()
    await element.focus()
    await element.set_input_files(
        {"name": name, "mimeType": kind, "buffer": files[name]}, timeout=FIELD_PATIENCE_MS
    )
