"""Turns the current tab into an observation, once it has settled."""

import re
import time
from pathlib import Path

from playwright.async_api import Error

from paraphe.browser.page import view
from paraphe.browser.page.activity import FETCH_LIMIT, Activity
from paraphe.browser.page.controls import ActionError
from paraphe.browser.page.render import Renderer, TreeLine
from paraphe.browser.page.snapshot import Reader, Snapshot
from paraphe.browser.page.tabs import Tabs
from paraphe.browser.secrets import Secrets
from paraphe.contracts.browser import MASK, Observation
from paraphe.service.text import escape, plain

WATCH = Path(__file__).with_name("watch.js")
_QUIET = "limit => window[Symbol.for('paraphe.watch')]?.quiet(limit)"
_TIMERS_MS = 2_500
_LONGEST_LABEL = 300


class Observer:
    def __init__(self, tabs: Tabs, activity: Activity, secrets: Secrets) -> None:
        self._tabs, self._activity, self._secrets = tabs, activity, secrets
        self._reader = Reader(secrets)
        self._parts: list[list[TreeLine]] = [[]]
        self._part = 0
        self._wanted = ""
        self._loading = False
        self.snapshot = Snapshot()

    async def refresh(self) -> None:
        """Read the page, and again whenever something started while it was being read."""
        self._loading = False
        deadline = None
        while True:
            self._loading |= not await self._activity.idle()
            deadline = deadline or time.monotonic() + FETCH_LIMIT
            late, started = time.monotonic() > deadline, self._activity.started
            if not self._tabs.pages:
                await self._tabs.open_blank()
            try:
                await self._tabs.current.evaluate(_QUIET, 0 if late or self._loading else _TIMERS_MS)
                if started != self._activity.started and not late:
                    continue
                snapshot = await self._reader.read(self._tabs.current)
            except Error:  # usually a navigation that took the document away
                if late:
                    raise
                continue
            if started == self._activity.started or late:
                self._loading |= late
                return self._show(snapshot)

    def next_part(self) -> None:
        if len(self._parts) == 1 and not self._wanted:
            raise ActionError("The whole page is already shown.")
        self._part += 1
        if self._part == len(self._parts):
            self.find("")

    def find(self, text: str) -> None:
        self._wanted, self._part = plain(text), 0

    def leave_search(self) -> None:
        if self._wanted:
            self.find("")

    def observation(self) -> Observation:
        """The latest reading. While a write is held or a dialog is open, no newer one can be made."""
        rows = self._parts[self._part] if self._part < len(self._parts) else []
        return Observation(
            url=self._secrets.scrub_url(self.snapshot.url),
            title=self._label(self.snapshot.title),
            tree="\n".join([*self._preamble(), *(row.text for row in rows), *self._postscript()]),
            elements=[element for row in rows for element in row.elements],
        )

    async def raw(self) -> Observation:
        """Playwright's own snapshot, for comparison. Its refs can be acted on too."""
        tree = await self._tabs.current.aria_snapshot(mode="ai", timeout=20_000)
        for password in self.snapshot.passwords:  # it shows them, however short
            tree = re.sub(rf'(?m): "?{re.escape(password)}"?$', f": {MASK}", tree)
        tree = self._secrets.scrub(tree).replace("[end of page]", escape("[end of page]"))
        return self.observation().model_copy(update={"tree": tree})

    def _show(self, snapshot: Snapshot) -> None:
        if snapshot.url != self.snapshot.url:
            self.find("")
        rows = Renderer(self._secrets, self._wanted).render(snapshot.lines)
        self._parts = view.split(view.matching(rows, self._wanted) if self._wanted else rows)
        self._part = min(self._part, len(self._parts) - 1)
        self.snapshot = snapshot

    def _label(self, text: str) -> str:
        text = plain(self._secrets.scrub(text))
        return text if len(text) <= _LONGEST_LABEL else f"{text[:_LONGEST_LABEL]}… (cut)"

    def _preamble(self) -> list[str]:
        tabs, lines = self._tabs, []
        if tabs.dialog:
            message = escape(self._label(tabs.dialog.message))
            lines.append(f"[browser {tabs.dialog.type}, to answer with dialog] {message}")
        if len(tabs.pages) > 1:
            lines += [
                f"[tab {n}{', current' * (page is tabs.current)}] {escape(self._label(self._secrets.scrub_url(page.url)))}"
                for n, page in enumerate(tabs.pages, 1)
            ]
        if (status := tabs.statuses.get(tabs.current, 200)) >= 400:
            lines.append(f"[HTTP {status}]")
        if self._wanted:
            lines.append("[only the lines that match]" if self._parts[0] else "[no line matches]")
        return lines

    def _postscript(self) -> list[str]:
        lines = []
        if len(self._parts) > 1:
            following = "the next" if self._part + 1 < len(self._parts) else "the first"
            lines.append(f"[part {self._part + 1} of {len(self._parts)}: use more for {following}, or find]")
        elif self._wanted:
            lines.append("[use more for the whole page]")
        if self._loading:
            lines.append("[the page is still loading: use wait if something is missing]")
        return lines
