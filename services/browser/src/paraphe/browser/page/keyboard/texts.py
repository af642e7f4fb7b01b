"""Puts a text in a field, a rich text or a code editor."""

import re
from contextlib import suppress
from typing import Any, NamedTuple

from playwright.async_api import Error

from paraphe.browser.page.errors import ActionError, explain
from paraphe.browser.page.locating import FIELD_PATIENCE_MS, Located
from paraphe.contracts.actions import Type

# The text is tried on a copy of the field, because a date or number field that is given something else loses its
# value.
_FITS = "(el, text) => !/date|time|month|week|number/.test(el.type) || Object.assign(el.cloneNode(), {value: text}).value"
_MOST_KEYS = 100


class _AroundCaret(NamedTuple):
    before: str
    after: str

    @property
    def text(self) -> str:
        return self.before + self.after


async def as_whole(target: Located, action: Type) -> Type:
    """Returns an action with the same result that types the field's whole text, instead of replacing `old`."""
    if not action.old:
        return action
    if "password" in target.control.states:
        raise ActionError("A password is typed whole: leave out `old`.")
    try:
        held = await target.call("textIn", target.control.ref)
    except Error as error:
        raise explain(error) from error
    return Type(ref=action.ref, text=_replaced(held, action.old, action.text))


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


def can_be_keyed(text: str, field: dict[str, Any]) -> bool:
    """Returns whether a text can be typed key by key. A line break or a tab would send the form or leave the field."""
    return bool(field["isOneLine"]) and 0 < len(text) <= _MOST_KEYS and not re.search(r"[\n\r\t]", text)


async def press_keys(target: Located, text: str) -> _AroundCaret | None:
    """Types a text key by key over the selection. Returns the field's text after the first key, or None."""
    after_first_key = None
    with suppress(Error):  # A key may make the browser leave the page, and the next ones must not follow it.
        for char in text:
            await target.control.frame.page.keyboard.type(char)
            if (around_caret := await _after_key(target)) is None:
                break
            after_first_key = after_first_key or around_caret
    return after_first_key


async def empty_then_press_keys(target: Located, text: str) -> tuple[str, str]:
    """Empties a field and types a text key by key. Returns the prefix and the suffix that the field insists on."""
    emptied = await _empty(target)
    after_first_key = await press_keys(target, text)
    if emptied and re.search(r"[^\W_]", emptied.before):
        return emptied.before, emptied.after
    # Some masks draw their prefix only with the first key. If that key was taken for the prefix's own last digit,
    # a separator follows it.
    key = re.escape(text[0])
    found = after_first_key and re.fullmatch(rf"(?is)(.*){key}|(.*\D){key}\W+", after_first_key.before)
    return (found[1] or found[2] or "", after_first_key.after) if found and after_first_key else ("", "")


async def _empty(target: Located) -> _AroundCaret | None:
    """Deletes the selection, and returns what is left. A mask may refuse that, and give up one character at a time."""
    keyboard = target.control.frame.page.keyboard
    before = await _after_key(target)
    await keyboard.press("Delete")
    left = await _after_key(target)
    if not (before and left and left.text == before.text):
        return left
    await keyboard.press("End")
    for _ in before.text:
        await keyboard.press("Backspace")
        before, left = left, await _after_key(target)
        if left is None or left == before:
            break
    return left


async def _after_key(target: Located) -> _AroundCaret | None:
    parts = await target.call("afterKey", None)
    return parts and _AroundCaret(*parts)


async def insert(target: Located, action: Type, whole: str, field: dict[str, Any]) -> None:
    """Puts a text in at once, as a paste does. `whole` is the text that the field must then hold."""
    if target.facts["editor"]:
        if not await target.call("pasteOver", whole):
            await _replace_selection(target, whole)
    elif action.old and target.facts["rich"]:
        if not await target.call("selectPart", action.old):
            raise ActionError("That part cannot be told from the rest. Give more of the text around it.")
        keeps_spaces = action.old == action.old.strip(" ")
        await _replace_selection(target, action.text if keeps_spaces else action.text.strip(" "))
    elif field["isSelected"]:
        await _replace_selection(target, whole)
    else:
        element = await target.element("field")
        if whole and not await element.evaluate(_FITS, whole):
            raise ActionError(
                "The field refuses that format. Dates are YYYY-MM-DD, times HH:MM, numbers 1234.5."
            )
        await element.fill(whole, timeout=FIELD_PATIENCE_MS)


async def _replace_selection(target: Located, text: str) -> None:
    keyboard = target.control.frame.page.keyboard
    await (keyboard.insert_text(text) if text else keyboard.press("Delete"))
