"""Watches a session that an outside agent drives: its forms, its downloads, and what it is served."""

import asyncio
import json
import shutil
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from fastapi import WebSocket
from playwright.async_api import BrowserContext, Error

from paraphe.browser import login
from paraphe.browser.chromium import CRASHED
from paraphe.browser.doors.commands import CommandFilter
from paraphe.browser.doors.served_text import text_of
from paraphe.browser.gate.changes import Trigger
from paraphe.browser.page import form
from paraphe.browser.session import Session
from paraphe.contracts.browser import CdpNews, GateRelease, Observation, SessionRequest
from paraphe.service.errors import ServiceError
from paraphe.service.relay import relay
from paraphe.service.text import escape, well_formed

_TOUCHES = f"({Path(__file__).with_name('touches.js').read_text()})({form.READ})"
_REPORT_DELAY = 0.03
_MOST_SERVED = 20_000_000  # A trial keeps no more text once it has this many characters.


class CdpDoor:
    """Connects an outside agent to its session's Chromium, and reports what happens there."""

    def __init__(
        self, session: Session, context: BrowserContext, folder: Path, origins: list[str], state_folder: Path
    ) -> None:
        self._session, self._gate, self._context, self._folder = session, session.gate, context, folder
        self._commands = CommandFilter(origins, folder / "downloads", state_folder, self._note_blocked)
        self._downloading: dict[str, dict[str, Any]] = {}
        self._pages: list[str] = []
        self._known_pages: set[int] = set()
        self._served = 0

    async def log_in(self, request: SessionRequest) -> Observation:
        """Logs in, and returns the start page.

        The watching of forms and answers begins first, to cover that page too.
        """
        if request.storage_state:
            await self._context.set_storage_state(cast(Any, request.storage_state))
        blank_tabs = list(self._context.pages)
        await self._context.expose_function("parapheTouched", self._note_touch)
        await self._context.add_init_script(_TOUCHES)
        self._gate.listen_to_answers(self._note_answer)
        start_page = await login.arrive(self._session, request)
        for tab in blank_tabs:  # A client takes the first tab that it finds.
            await tab.close()
        await self._take_over_downloads()
        self._gate.update_trigger = self._catch_up
        return start_page

    async def _take_over_downloads(self) -> None:
        assert self._context.browser
        self._devtools = await self._context.browser.new_browser_cdp_session()
        # Playwright would look for each file in its own folder, which the agent's client replaces.
        self._session.tabs.downloaded = lambda *_: None
        self._devtools.on("Browser.downloadWillBegin", self._note_download)
        self._devtools.on("Browser.downloadProgress", self._note_progress)
        behavior = {"behavior": "allow", "downloadPath": str(self._commands.downloads), "eventsEnabled": True}
        await self._devtools.send("Browser.setDownloadBehavior", behavior)

    async def connect(self, client: WebSocket) -> None:
        """Relays the agent's DevTools connection to Chromium, and screens each command."""
        port, path = (self._folder / "profile" / "DevToolsActivePort").read_text().split()
        await relay(client, f"ws://127.0.0.1:{port}{path}", screen=self._commands.screen)

    async def news(self, after: int, wait: float) -> CdpNews:
        """Waits up to `wait` seconds for activity.

        Returns the gate's log after event `after`, and the newly served text. If rows may have changed, or a
        write is held, new requests then wait until `resume` is called.
        """
        session, gate = self._session, self._gate
        session.last_used = time.monotonic()
        await session.activity.until(lambda: gate.events or gate.holds or self._pages, wait)
        # An allowed write is logged before it is sent. It is reported once answered, so its rows go with it.
        await session.activity.until(lambda: gate.holds or not gate.unsettled, gate.write_timeout)
        await self._catch_up()
        if gate.holds or any(event.may_change_rows for event in gate.events):
            # The journal is about to be marked. A request that passed meanwhile would be on the wrong side of the mark.
            gate.may_pass.clear()
            await session.activity.until(lambda: gate.holds or not gate.unsettled, gate.write_timeout)
        if session.tabs.crashed or not (self._context.browser and self._context.browser.is_connected()):
            raise ServiceError(CRASHED)
        pages, self._pages = self._pages, []
        is_busy = bool(gate.unsettled or self._downloading or session.activity.is_navigating)
        return CdpNews(**dict(session.gate_log(after)), pages=pages, busy=is_busy)

    async def release(self, held_id: str, release: GateRelease) -> None:
        """Approves or refuses a held write, and returns once it has its outcome.

        After an approval, no later request passes until `resume`, so that the changed rows belong to this write
        alone.
        """
        gate = self._gate
        hold = gate.holds.get(held_id)
        gate.approvals.release(held_id, release)
        if release.allow:
            gate.may_pass.clear()
        await self._session.activity.until(
            lambda: hold and hold.gated not in gate.unsettled, gate.write_timeout
        )

    def resume(self) -> None:
        """Lets requests pass again, once the journal has been marked."""
        if not self._gate.approvals.is_halted:
            self._gate.may_pass.set()

    async def _catch_up(self) -> None:
        """Waits for the page's pending reports, because a request reaches the gate sooner than they reach Playwright."""
        with suppress(Error, TimeoutError):
            await asyncio.wait_for(self._devtools.send("Browser.getVersion"), 5)
        await asyncio.sleep(_REPORT_DELAY)

    def _note_touch(self, kind: str, found: str) -> None:
        """Receives a report of touches.js, and makes it the gate's latest action."""
        gate = self._gate
        if gate.logging_in and kind != "load":
            return
        earlier = gate.trigger
        gate.trigger = Trigger(is_entry=kind == "change")
        view = form.note_view(gate, json.loads(found))
        gate.trigger.page = self._session.secrets.scrub_url(view.url)
        if kind == "load":  # A frame may load while another frame's write is on its way.
            gate.trigger = earlier

    def _note_answer(self, url: str, content_type: str, body: bytes) -> None:
        """Keeps the text of an answer for the next `news`, unless the same text was served before."""
        secrets = self._session.secrets
        text = text_of(content_type, body) if self._served < _MOST_SERVED else ""
        if text and hash(text) not in self._known_pages:
            self._known_pages.add(hash(text))
            self._served += len(text)
            self._pages.append(
                f"[served] {escape(secrets.scrub_url(url))}\n{escape(secrets.scrub(well_formed(text)))}"
            )
            self._session.activity.notify()

    def _note_blocked(self, url: str) -> None:
        self._gate.note("blocked", "navigation", "GET", url, "blocked, its origin is not allowed")
        self._session.activity.notify()

    def _note_download(self, begun: dict[str, Any]) -> None:
        self._downloading[begun["guid"]] = begun

    def _note_progress(self, progress: dict[str, Any]) -> None:
        """Keeps a copy of a download once it is complete."""
        if progress["state"] == "inProgress" or not (begun := self._downloading.pop(progress["guid"], None)):
            return
        if progress["state"] == "completed":
            kept = self._folder / progress["guid"]
            try:
                shutil.copyfile(progress["filePath"], kept)
            except (OSError, KeyError):
                self._gate.note(
                    "unreachable",
                    "navigation",
                    "GET",
                    begun["url"],
                    "the download was gone before it could be kept",
                )
            else:
                self._session.keep_download(begun["url"], begun["suggestedFilename"], kept)
        self._session.activity.notify()
