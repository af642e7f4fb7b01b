"""Clicks, hovers and drags with the mouse."""

import asyncio
from typing import Literal

from playwright.async_api import ElementHandle, FloatRect

from paraphe.browser.page.errors import COVERED, NO_RESPONSE, STALE, ActionError, NoResponseError
from paraphe.browser.page.locating import PATIENCE_MS, Located

_CLICK_LIMIT = 5.0
# A drag pauses between moves, because sortable lists check the mouse on a timer and animate each move.
_DRAG_PAUSE = 0.08


async def click(target: Located, how: str | None = None) -> None:
    """Clicks or hovers at the point that the reader chose. Playwright is used if that point may move."""
    if (intruder := target.facts["intruder"]) and how != "hover":
        raise ActionError(f"A click there would land on {intruder!r}, which is another control.")
    button: Literal["left", "right"] = "right" if how == "right" else "left"
    count = 2 if how == "double" else 1
    if point := target.facts["point"]:
        mouse = target.control.frame.page.mouse
        x, y = float(point["x"]), float(point["y"])
        gesture = mouse.move(x, y) if how == "hover" else mouse.click(x, y, button=button, click_count=count)
        try:
            return await asyncio.wait_for(gesture, _CLICK_LIMIT)
        except TimeoutError as error:
            raise NoResponseError(NO_RESPONSE) from error
    element, position = await target.element("clickTarget"), target.facts["position"]
    if how == "hover":
        return await element.hover(position=position, timeout=PATIENCE_MS)
    return await element.click(
        position=position, button=button, click_count=count, timeout=PATIENCE_MS, no_wait_after=True
    )


async def drag(source: Located, destination: Located) -> None:
    mouse = source.control.frame.page.mouse
    dragged, onto = await source.element(), await destination.element()
    await onto.scroll_into_view_if_needed(timeout=PATIENCE_MS)
    grip = await source.call("gripOf", source.control.ref)
    if grip is None:
        raise ActionError(COVERED)
    start = await _box(dragged)
    x, y = start["x"] + grip["x"], start["y"] + grip["y"]
    await mouse.move(x, y)
    await mouse.down()
    try:
        await mouse.move(x + 6, y + 6, steps=2)  # A drag starts only after a few pixels.
        await asyncio.sleep(_DRAG_PAUSE)
        await onto.evaluate("el => el.scrollIntoView({block: 'nearest', behavior: 'instant'})")
        x, y = _drop_point(start, await _box(onto), is_area=destination.control.role == "area")
        for nudge in (1, 0, 1):
            await mouse.move(x + nudge, y)
            await asyncio.sleep(_DRAG_PAUSE)
    finally:
        await mouse.up()


def _drop_point(start: FloatRect, end: FloatRect, is_area: bool) -> tuple[float, float]:
    """Returns where to drop: at the bottom of an area, or on the side of an item that takes the item's place."""
    x, top, height = end["x"] + end["width"] / 2, end["y"], end["height"]
    if is_area:
        return x, top + height - min(4, height / 2)
    in_same_column = abs(start["x"] - end["x"]) < end["width"] / 2
    moves_down = in_same_column and start["y"] < top
    return x, top + height * (0.75 if moves_down else 0.25)


async def _box(element: ElementHandle) -> FloatRect:
    box = await element.bounding_box()
    if box is None:
        raise ActionError(STALE)
    return box
