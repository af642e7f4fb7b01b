"""Assembles the reader, which is the script that runs in every frame, and calls its commands."""

from pathlib import Path
from typing import Any

from playwright.async_api import ElementHandle, Frame

_FOLDER = Path(__file__).parent
_PARTS = [
    f"const readForm = {(_FOLDER / 'form.js').read_text(encoding='utf-8')};",
    f"const probe = {(_FOLDER / 'probe.js').read_text(encoding='utf-8')};",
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


async def call(frame: Frame, name: str, argument: object = None) -> Any:
    """Runs one of the COMMANDS of reader/read.js."""
    return await frame.evaluate(_CALL, [name, argument])


async def element(frame: Frame, name: str, argument: object) -> ElementHandle | None:
    """Runs one of the COMMANDS of reader/read.js, and returns the DOM element that it gives, if any."""
    return (await frame.evaluate_handle(_CALL, [name, argument])).as_element()
