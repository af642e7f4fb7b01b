"""Finds the option that was asked for in a plain list, and chooses it."""

from contextlib import suppress
from dataclasses import dataclass

from playwright.async_api import Error

from paraphe.browser.page.errors import STALE, ActionError, explain
from paraphe.browser.page.locating import Located
from paraphe.service.text import plain

_MOST_QUOTED = 10


@dataclass(frozen=True)
class Choice:
    """Describes one option of a list."""

    name: str
    """This is the option's label, with its group or its value if another option has the same label."""
    label: str
    value: str
    is_selected: bool


def find_choice(target: Located, option: str) -> Choice:
    """Returns the option of that name. Raises ActionError if there is none, or several that send different values."""
    if target.facts["choices"] is None:
        raise ActionError("That control is not a plain list: click it, then click the option that appears.")
    choices = [
        Choice(each["name"], each["label"], each["value"], each["isSelected"])
        for each in target.facts["choices"]
    ]
    wanted = plain(option)
    found = (
        [each for each in choices if plain(each.name) == wanted]
        or [each for each in choices if plain(each.label) == wanted]
        or [
            each
            for each in choices
            if wanted.casefold() in (plain(each.name).casefold(), plain(each.label).casefold())
        ]
    )
    if not found:
        raise ActionError(f"No option is named {option!r}. Give the exact label of an option that is listed.")
    if len({each.value for each in found}) > 1:
        names = ", ".join(repr(each.name) for each in found[:_MOST_QUOTED])
        raise ActionError(f"Several options fit {option!r}. Give one of these: {names}.")
    return found[0]


async def choose(target: Located, choice: Choice) -> list[str]:
    """Chooses an option, and returns remarks for the model. Raises ActionError if the page takes another instead."""
    try:
        is_chosen = await target.call("choose", {"ref": target.control.ref, "name": choice.name})
    except Error as error:
        raise explain(error) from error
    if not is_chosen:
        raise ActionError(STALE)
    selected = None
    with suppress(Error):  # The choice may have made the browser leave the page.
        selected = await target.call("chosenIn", target.control.ref)
    if selected is None:
        return []
    is_removal = target.facts["multiple"] and choice.is_selected
    if any(each["value"] == choice.value for each in selected) != is_removal:
        return [f"{choice.name!r} was already selected, so it has been removed."] if is_removal else []
    held = ", ".join(repr(each["label"]) for each in selected[:_MOST_QUOTED]) or "nothing"
    # A list of actions, or one that adds to another list, goes back to its heading after each choice.
    heading = "" if target.facts["isSent"] else target.facts["choices"][0]["value"]
    was_on_heading = not any(each["isSelected"] for each in target.facts["choices"][1:])
    if was_on_heading and all(each["value"] in ("", heading) for each in selected):
        return [f"The list went back to {held}."]
    raise ActionError(f"The list did not keep that choice: you chose {choice.name!r}, and it holds {held}.")
