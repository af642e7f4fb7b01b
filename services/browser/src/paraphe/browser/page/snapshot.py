"""A whole page, frames included, read once."""

import asyncio
import json
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from playwright.async_api import Error, Frame, Page

from paraphe.browser.secrets import Secrets

Piece = str | dict[str, Any]
Line = list[Piece]

_READ = Path(__file__).with_name("read.js").read_text()
_FRAME_INDEX = "el => window[Symbol.for('paraphe.refs')]?.frames.indexOf(el)"
_FRAME_TIMEOUT = 3


@dataclass(frozen=True)
class Control:
    frame: Frame
    ref: int
    role: str
    name: str
    states: list[str]


@dataclass
class Snapshot:
    url: str = ""
    title: str = ""
    lines: list[Line] = field(default_factory=list)
    passwords: set[str] = field(default_factory=set)
    controls: dict[str, Control] = field(default_factory=dict)


class Reader:
    """Refs are never reused in a session, so an old one can only miss, never hit something else."""

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._next_ref = 1

    async def read(self, page: Page) -> Snapshot:
        snapshot = Snapshot()
        snapshot.title = await self._read_frame(page.main_frame, snapshot)
        snapshot.url = page.url
        return snapshot

    async def _read_frame(self, frame: Frame, snapshot: Snapshot) -> str:
        found = json.loads(await frame.evaluate(_READ, self._next_ref))
        self._next_ref = max(self._next_ref, int(found["nextRef"]))
        for name, value in found["passwords"]:
            self._secrets.add_name(name)
            self._secrets.add(value)
            snapshot.passwords |= {value} - {""}
        for name, value in found["hidden"]:
            if self._secrets.is_secret(name):
                self._secrets.add_if_token(value)
        children = {}
        for child in frame.child_frames:
            with suppress(Error):  # it was removed meanwhile
                children[await (await child.frame_element()).evaluate(_FRAME_INDEX)] = child
        for line in found["lines"]:
            if line and isinstance(line[0], dict) and "frame" in line[0]:
                await self._read_child(children.get(line[0]["frame"]), line[0]["text"], snapshot)
                continue
            snapshot.lines.append(line)
            for piece in line:
                if isinstance(piece, dict) and "ref" in piece:
                    control = Control(frame, int(piece["ref"]), piece["role"], piece["name"], piece["states"])
                    snapshot.controls[str(control.ref)] = control
        return str(found["title"])

    async def _read_child(self, frame: Frame | None, title: str, snapshot: Snapshot) -> None:
        snapshot.lines.append([{"mark": "frame", "text": title}])
        end = "this frame did not load"
        # A frame that never got a document has no URL, and would keep a script waiting.
        if frame is not None and frame.url:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(self._read_frame(frame, snapshot), _FRAME_TIMEOUT)
                end = "end of frame"
        snapshot.lines.append([{"mark": end}])
