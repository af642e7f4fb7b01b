"""Assembles the reader, which is the script that runs in every frame, and calls its commands."""

import json
from pathlib import Path
from typing import Any

from playwright.async_api import CDPSession, ElementHandle, Error, Frame, Page

_FOLDER = Path(__file__).parent
_PARTS = [
    f"const readForm = {(_FOLDER / 'form.js').read_text(encoding='utf-8')};",
    f"const controlFacts = {(_FOLDER / 'control_facts.js').read_text(encoding='utf-8')};",
    *(path.read_text(encoding="utf-8") for path in sorted((_FOLDER / "reader").glob("*.js"))),
]
# The reader loads only when it is first called. So a frame that is never read costs nothing, and watch.js has already
# run by then.
READER = """(() => {{
  let commands;
  const load = () => {{
{}
    return COMMANDS;
  }};
  Object.defineProperty(window, Symbol.for("paraphe.reader"), {{ value: () => (commands ??= load()) }});
}})();""".format("\n".join(_PARTS))
SHELVE = (_FOLDER / "shelve.js").read_text(encoding="utf-8")
_CALL = "([name, argument]) => window[Symbol.for('paraphe.reader')]()[name](argument)"
_devtools_of: dict[Page, CDPSession] = {}


def use_devtools(page: Page, devtools: CDPSession) -> None:
    """Sends the calls to a tab's main frame through its DevTools session.

    Playwright's own `evaluate` first loads a script in each new page, which costs a round trip.
    """
    if not page.is_closed():
        _devtools_of[page] = devtools
        page.once("close", _forget_devtools)


def _forget_devtools(page: Page) -> None:
    del _devtools_of[page]


async def call(frame: Frame, name: str, argument: object = None) -> Any:
    """Runs one of the COMMANDS of reader/read.js. The argument and the result must be JSON values."""
    devtools = _devtools_of.get(frame.page) if frame.parent_frame is None else None
    if devtools is None:
        return await frame.evaluate(_CALL, [name, argument])
    expression = f"({_CALL})({json.dumps([name, argument])})"
    options = {"awaitPromise": True, "returnByValue": True, "userGesture": True}
    answer = await devtools.send("Runtime.evaluate", {"expression": expression} | options)
    if failure := answer.get("exceptionDetails"):
        raise Error(failure.get("exception", {}).get("description") or failure["text"])
    return answer["result"].get("value")


async def frame_index(frame: Frame, child: Frame) -> int:
    """Returns the number that the latest reading of a frame gave to one of its children."""
    return int(await frame.evaluate(_CALL, ["frameIndex", await child.frame_element()]))


async def element(frame: Frame, name: str, argument: object) -> ElementHandle | None:
    """Runs one of the COMMANDS of reader/read.js, and returns the DOM element that it gives, if any."""
    return (await frame.evaluate_handle(_CALL, [name, argument])).as_element()
