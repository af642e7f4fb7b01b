"""Puts a text in a field, a rich text or a code editor, and checks that the text was kept."""

import re

from playwright.async_api import Error

from paraphe.browser.page.errors import ActionError, explain
from paraphe.browser.page.locating import FIELD_PATIENCE_MS, Located
from paraphe.contracts.actions import Type

# The text is tried on a copy of the field, because a date or number field that is given something else loses its
# value.
_FITS = "(el, text) => !/date|time|month|week|number/.test(el.type) || Object.assign(el.cloneNode(), {value: text}).value"
_LONGEST_QUOTE = 200


async def as_whole(target: Located, action: Type) -> Type:
    """Returns an action with the same result that types the field's whole text, instead of replacing `old`."""
    if not action.old:
        return action
    if "password" in target.control.states:
        raise ActionError("A password is typed whole: leave out `old`.")
    try:
        held = await target.call("textIn", await target.element())
    except Error as error:
        raise explain(error) from error
    return Type(ref=action.ref, text=_replaced(held, action.old, action.text))


async def write(target: Located, action: Type) -> None:
    if "readonly" in target.control.states:
        raise ActionError("That field is read-only. If it has a picker, click the field to open it.")
    text, old = action.text, action.old
    whole = (await as_whole(target, action)).text
    await target.call("focusField", target.control.ref)
    if target.facts["editor"]:
        if not await target.call("pasteOver", [await target.element("field"), whole]):
            await _type_over_selection(target, whole)
    elif old and target.facts["rich"]:
        if not await target.call("selectPart", [await target.element("field"), old]):
            raise ActionError("That part cannot be told from the rest. Give more of the text around it.")
        await _type_over_selection(target, text.strip(" ") if old != old.strip(" ") else text)
    else:
        await _fill(target, whole)
    kept = await target.call("typedText", None)
    if _letters(kept) != _letters(whole):  # An input mask may add spaces and punctuation.
        shown = "something else" if "password" in target.control.states else repr(kept[:_LONGEST_QUOTE])
        raise ActionError(f"The field did not keep that text: it holds {shown}.")


def _replaced(whole: str, old: str, new: str) -> str:
    """Replaces the single occurrence of `old`. Raises ActionError if there is none, or several."""
    # Spaces may match loosely, since a model sees neither their kind nor those that end a line.
    loosely = r"\s+".join(map(re.escape, re.split(r"\s+", old)))
    found = list(re.finditer(re.escape(old), whole)) or list(re.finditer(loosely, whole))
    if not found:
        raise ActionError("The field does not hold `old`. Copy it from the field's text.")
    if len(found) > 1:
        raise ActionError(f"The field holds `old` {len(found)} times. Give more of the text around it.")
    return whole[: found[0].start()] + new + whole[found[0].end() :]


async def _fill(target: Located, text: str) -> None:
    if await target.call("selectPlainText", None):
        await _type_over_selection(target, text)
    else:
        element = await target.element("field")
        if text and not await element.evaluate(_FITS, text):
            raise ActionError(
                "The field refuses that format. Dates are YYYY-MM-DD, times HH:MM, numbers 1234.5."
            )
        await element.fill(text, timeout=FIELD_PATIENCE_MS)
    await target.call("sendKeyEvents", None)


async def _type_over_selection(target: Located, text: str) -> None:
    keyboard = target.control.frame.page.keyboard
    await (keyboard.insert_text(text) if text else keyboard.press("Delete"))


def _letters(text: str) -> str:
    return re.sub(r"\W", "", text).casefold()
