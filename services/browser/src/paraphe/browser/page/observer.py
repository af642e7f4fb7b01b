"""Turns the current tab into an observation, once it has settled."""

import asyncio
import re
import time
from contextlib import suppress
from pathlib import Path

from playwright.async_api import Error

from paraphe.browser.gate.gate import Gate
from paraphe.browser.page import paging, scripts
from paraphe.browser.page.activity import Activity
from paraphe.browser.page.errors import ActionError
from paraphe.browser.page.files import Files
from paraphe.browser.page.render import Renderer, TreeLine
from paraphe.browser.page.settling import Settler
from paraphe.browser.page.snapshot import Control, Line, Reader, Snapshot
from paraphe.browser.page.tabs import Tabs
from paraphe.contracts.browser import Observation
from paraphe.contracts.page_text import BRIEF_MESSAGE, END_OF_PAGE, STILL_LOADING
from paraphe.service.secrets import MASK, Secrets
from paraphe.service.text import escape, plain

WATCH = Path(__file__).with_name("watch.js")
_LONGEST_LABEL = 300
_SWEEP_MS = 18_000
_LINES_FOR_MORE = 500
_LINES_FOR_FIND = 10_000
_WAIT_FOR_CHANGE = 2.0
_WAIT_FOR_TEXT = 10.0


class Observer:
    """Keeps the latest reading of the page, and which view of it is shown: a part, a search or a downloaded file.

    A sweep scrolls through the lists that hold more rows than they draw, in order to read the other rows.
    """

    def __init__(self, tabs: Tabs, activity: Activity, gate: Gate, secrets: Secrets) -> None:
        self._tabs, self._secrets = tabs, secrets
        self._reader = Reader(secrets)
        self._settler = Settler(tabs, activity, gate, self._reader)
        self._parts: list[list[TreeLine]] = [[]]
        self._part = 0
        self._wanted = ""
        self._swept = False
        self._swept_controls: dict[str, Control] = {}
        self._brief: list[str] = []
        self._file: list[Line] | None = None  # These lines of a downloaded file are shown in place of the page.
        self.files = Files(self._reader.new_ref)
        self.snapshot = Snapshot()

    async def refresh(self) -> None:
        """Waits for the page to settle, reads it, and splits it into parts."""
        snapshot = await self._settler.read(self._swept)
        if snapshot.url != self.snapshot.url:
            self._wanted, self._part, self._swept_controls = "", 0, {}
        self.snapshot = snapshot
        self._brief += snapshot.brief
        self._swept_controls |= {ref: control for ref, control in snapshot.controls.items() if control.swept}
        rows = Renderer(self._secrets, self._wanted).render(self._file or snapshot.lines)
        self._parts = paging.split(paging.matching(rows, self._wanted) if self._wanted else rows)
        self._part = min(self._part, len(self._parts) - 1)

    def control(self, ref: str) -> Control | None:
        return self.snapshot.controls.get(ref) or self._swept_controls.get(ref)

    def begin_action(self, only_reads: bool) -> None:
        """Forgets the brief messages and, unless the action is `more` or `find`, returns to the page as it is drawn."""
        self._brief = []
        if only_reads:
            return
        if self._wanted or self._file or self._swept:
            self._part = 0
        self._wanted, self._file, self._swept = "", None, False

    @property
    def url(self) -> str:
        return self._secrets.scrub_url(self.snapshot.url)

    @property
    def shows_file(self) -> bool:
        return self._file is not None

    async def open_file(self, ref: str) -> None:
        self._file, self._part = await self.files.read(ref), 0

    async def next_part(self) -> None:
        """Moves to the next part, after a sweep if rows remain unread. After the last part comes the first."""
        is_last = self._part + 1 == len(self._parts)
        if self._has_unread() and not self._wanted and (is_last or not self._swept):
            return await self._sweep_for_more()
        if len(self._parts) == 1 and not self._wanted:
            raise ActionError(f"The whole {'file' if self._file else 'page'} is already shown.")
        self._part += 1
        if is_last:
            self._wanted, self._part = "", 0
        return None

    async def find(self, text: str) -> None:
        """Shows only the lines that hold `text`, after a sweep if rows remain unread."""
        if self._has_unread():
            await self._sweep(_LINES_FOR_FIND)
        self._wanted, self._part = plain(text), 0

    async def wait(self, text: str | None, seconds: float | None) -> None:
        """Waits until the page shows `text` or, with no text, until the page changes."""
        if seconds is None:
            seconds = _WAIT_FOR_TEXT if text or self._settler.loading else _WAIT_FOR_CHANGE
        deadline, before = time.monotonic() + seconds, self.snapshot.lines
        if not (seconds or text):
            return
        while True:
            await self.refresh()
            if self._shows(text) if text else self.snapshot.lines != before:
                return
            if time.monotonic() > deadline:
                break
            await asyncio.sleep(0.1)
        if text:
            raise ActionError(f"The page did not show {text!r} within {seconds:g} s.")

    def observation(self) -> Observation:
        """Returns the latest reading. No newer one can be made while a write is held or a browser dialog is open."""
        rows = self._parts[self._part] if self._part < len(self._parts) else []
        rows = [*rows, *Renderer(self._secrets).render(self.files.listing())]
        texts = [row.text for row in rows if row.text]
        return Observation(
            url=self.url,
            title=self._label(self.snapshot.title),
            tree="\n".join([*self._preamble(), *texts, *self._postscript()]),
            elements=[element for row in rows for element in row.elements],
            error_status=self._error_status(),
            is_loading=self._settler.loading,
            has_more=len(self._parts) > 1 or bool(self._wanted) or self._has_unread(),
            browser_dialog=self._tabs.dialog.type if self._tabs.dialog else None,
            has_page_dialog=self.snapshot.has_dialog and not self._file,
            brief_messages=self._brief_messages(),
        )

    async def raw(self) -> Observation:
        """Returns the observation with Playwright's own snapshot as its tree, for comparison.

        Actions accept its refs too.
        """
        tree = await self._tabs.current.aria_snapshot(mode="ai", timeout=20_000)
        # That snapshot shows passwords, even those too short for `scrub`.
        for password in self.snapshot.passwords:
            tree = re.sub(rf'(?m): "?{re.escape(password)}"?$', f": {MASK}", tree)
        tree = self._secrets.scrub(tree).replace(END_OF_PAGE, escape(END_OF_PAGE))
        return self.observation().model_copy(update={"tree": tree})

    def _error_status(self) -> int | None:
        return self._tabs.status if self._tabs.status >= 400 and not self._file else None

    def _brief_messages(self) -> list[str]:
        return [self._label(text) for text in dict.fromkeys(self._brief)]

    def _has_unread(self) -> bool:
        return bool(self.snapshot.unread) and not self._file

    async def _sweep(self, most_lines: int) -> None:
        self._swept = True
        limits = {"limit": _SWEEP_MS / len(self.snapshot.unread), "mostLines": most_lines}
        for frame in self.snapshot.unread:
            with suppress(Error):  # The frame may have been removed.
                await scripts.call(frame, "sweep", limits)

    async def _sweep_for_more(self) -> None:
        """Sweeps the lists, then moves to the first part that holds something that has not been shown yet."""
        seen = paging.words(row for part in self._parts[: self._part + 1] for row in part)
        await self._sweep(_LINES_FOR_MORE)
        await self.refresh()
        with_news = (n for n, part in enumerate(self._parts) if paging.words(part) - seen)
        self._part = next(with_news, self._part)

    def _shows(self, text: str) -> bool:
        rows = Renderer(self._secrets, text).render([*self.snapshot.lines, [*self._brief]])
        return bool(paging.matching([TreeLine(plain(" ".join(row.text for row in rows)))], plain(text)))

    def _label(self, text: str) -> str:
        """Masks a title, an address or a message, and cuts it if it is long."""
        text = plain(self._secrets.scrub(text))
        return text if len(text) <= _LONGEST_LABEL else f"{text[:_LONGEST_LABEL]}… (cut)"

    def _preamble(self) -> list[str]:
        """Returns the lines above the page's content, which report a dialog, tabs, a file, an error or a search."""
        tabs, lines = self._tabs, []
        if tabs.dialog:
            message = escape(self._label(tabs.dialog.message))
            lines.append(f"[browser {tabs.dialog.type}, to answer with dialog] {message}")
        if len(tabs.pages) > 1:
            lines += [
                f"[tab {n}{', current' * (page is tabs.current)}] {escape(self._label(self._secrets.scrub_url(page.url)))}"
                for n, page in enumerate(tabs.pages, 1)
            ]
        if self._file:
            lines.append("[a downloaded file: use back for the page]")
        if status := self._error_status():
            lines.append(f"[HTTP {status}]")
        if self._wanted:
            lines.append("[only the lines that match]" if self._parts[0] else "[no line matches]")
        return lines

    def _postscript(self) -> list[str]:
        """Returns the lines below the page's content, which report what remains to be read and the brief messages."""
        lines = []
        if len(self._parts) > 1:
            following = "the next" if self._part + 1 < len(self._parts) else "the first"
            lines.append(f"[part {self._part + 1} of {len(self._parts)}: use more for {following}, or find]")
        elif self._wanted:
            lines.append(f"[use more for the whole {'file' if self._file else 'page'}]")
        if self._wanted and self._has_unread():
            lines.append("[a list has rows that were not searched yet: find again to go on]")
        elif self._wanted and self._swept:
            lines.append("[the list was searched to its end]")
        if self._settler.loading:
            lines.append(STILL_LOADING)
        return lines + [f"{BRIEF_MESSAGE} {escape(text)}" for text in self._brief_messages()]
