"""Reads a whole page, with its frames, into a snapshot."""

import asyncio
import json
import time
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import Error, Frame, Page

from paraphe.browser.page import scripts
from paraphe.service.secrets import Secrets

Piece = str | dict[str, Any]
"""A piece is a text, or a dictionary that describes a control (it has a `ref`) or a mark (it has a `mark`)."""
Line = list[Piece]

_FRAME_TIMEOUT = 3


@dataclass(frozen=True)
class Control:
    """Holds what an action needs in order to find a control again. Its name is not masked."""

    frame: Frame
    ref: int
    role: str
    name: str
    states: list[str]
    swept: bool = False
    """This is true if the control was found by scrolling through a list, so it may not be drawn now."""


@dataclass
class Snapshot:
    """Holds one reading of a page, before it is masked and rendered."""

    url: str = ""
    title: str = ""
    lines: list[Line] = field(default_factory=list)
    passwords: set[str] = field(default_factory=set)
    controls: dict[str, Control] = field(default_factory=dict)
    unread: list[Frame] = field(default_factory=list)
    """These frames have a list or an editor that holds more than it draws."""
    brief: list[str] = field(default_factory=list)
    """These messages appeared and then disappeared since the last reading."""
    missed: bool = False
    """This is true if the page moved under the last click, so that the click was not made."""
    downloads: int = 0
    """The page has asked for this many downloads since the last reading."""
    has_dialog: bool = False
    """This is true if the page shows an element whose role is `dialog` or `alertdialog`."""


class Reader:
    """Reads a session's pages, and numbers their controls.

    A ref is never reused in a session, so an old ref can fail but can never reach another control.
    """

    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self._next_ref = 1
        self.long_polls: set[str] = set()
        """These endpoints kept a page waiting. When a later page calls them as it loads, they are not waited for."""

    def new_ref(self) -> int:
        self._next_ref += 1
        return self._next_ref - 1

    async def read(self, page: Page, wait: dict[str, Any] | None, swept: bool) -> Snapshot | None:
        """Waits for the page to be quiet and reads it, in one call to save a round trip.

        Returns None if a request outlasted the limits in `wait`.
        """
        snapshot = Snapshot()
        title = await self._read_frame(page.main_frame, snapshot, wait, swept)
        if title is None:
            return None
        snapshot.title, snapshot.url = title, page.url
        return snapshot

    async def _read_frame(
        self, frame: Frame, snapshot: Snapshot, wait: dict[str, Any] | None, swept: bool
    ) -> str | None:
        """Adds a frame and its children to the snapshot. Returns its title, or None if a request outlasted `wait`."""
        request = {"wait": wait, "nextRef": self._next_ref, "swept": swept, "sentAt": 1000 * time.time()}
        found = json.loads(await scripts.call(frame, "read", request))
        if found is None:
            return None
        self._next_ref = max(self._next_ref, int(found["nextRef"]))
        self._learn_secrets(found, snapshot)
        self.long_polls -= set(found["polls"]["answered"])
        self.long_polls |= set(found["polls"]["open"])
        snapshot.brief += map(str, found["brief"])
        snapshot.missed |= bool(found["missed"])
        snapshot.downloads += int(found["downloads"])
        if found["unread"]:
            snapshot.unread.append(frame)
        children = {}
        for child in frame.child_frames:
            with suppress(Error):  # The child may have been removed meanwhile.
                children[await scripts.frame_index(frame, child)] = child
        for line in found["lines"]:
            snapshot.lines.append([])
            for piece in line:
                if isinstance(piece, dict) and "frame" in piece:
                    await self._read_child(children.get(piece["frame"]), piece["text"], snapshot, swept)
                    snapshot.lines.append([])
                    continue
                snapshot.lines[-1].append(piece)
                if isinstance(piece, dict) and "ref" in piece:
                    ref, states = int(piece["ref"]), piece["states"]
                    control = Control(frame, ref, piece["role"], piece["name"], states, "swept" in piece)
                    snapshot.controls[str(ref)] = control
                elif isinstance(piece, dict) and piece.get("mark") in ("dialog", "alertdialog"):
                    snapshot.has_dialog = True
        return str(found["title"])

    def _learn_secrets(self, found: dict[str, Any], snapshot: Snapshot) -> None:
        for name, value in found["passwords"]:
            self._secrets.add_name(name)
            self._secrets.add(value)
            snapshot.passwords |= {value} - {""}
        for name, value in found["hidden"]:
            if self._secrets.is_secret(name):
                self._secrets.add_if_token(value)

    async def _read_child(self, frame: Frame | None, title: str, snapshot: Snapshot, swept: bool) -> None:
        snapshot.lines.append([{"mark": "frame", "text": title}])
        end = "this frame did not load"
        # A frame that never got a document has no URL, and would keep a script waiting.
        if frame is not None and frame.url:
            with suppress(Error, TimeoutError):
                await asyncio.wait_for(self._read_frame(frame, snapshot, None, swept), _FRAME_TIMEOUT)
                end = "end of frame"
        snapshot.lines.append([{"mark": end}])
