"""Runs the actions of one browser session. Every call ends in a result, whatever the page does."""

import asyncio
import time
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

from playwright.async_api import BrowserContext, Error, Request
from playwright.async_api import Download as Transfer

from paraphe.browser.chromium import CRASHED, while_alive
from paraphe.browser.gate.gate import Gate
from paraphe.browser.page.activity import Activity
from paraphe.browser.page.driver import Driver, Reload
from paraphe.browser.page.errors import ActionError, NoResponseError
from paraphe.browser.page.observer import Observer
from paraphe.browser.page.tabs import Tabs
from paraphe.contracts.actions import AnswerDialog, AnyAction, Click, Drag, Goto, Wait
from paraphe.contracts.browser import (
    ActionResult,
    Download,
    GateEvent,
    GateLog,
    GateRelease,
    Observation,
    SessionRequest,
)
from paraphe.service.errors import NotFoundError, ServiceError
from paraphe.service.secrets import Secrets

CALL_LIMIT = 30.0
_NETWORK_FAULTS = (
    "net::ERR_NETWORK_CHANGED",
    "net::ERR_PROXY_CONNECTION_FAILED",
    "net::ERR_INSUFFICIENT_RESOURCES",
)
MAX_DOWNLOAD = 64 * 2**20
_PICTURED = (Path(__file__).with_name("page") / "pictured.js").read_text()


class Session:
    """Holds one browser context, which sits behind a gate of its own, and runs one action at a time in it."""

    def __init__(self, request: SessionRequest, context: BrowserContext, gate: Gate, secrets: Secrets) -> None:
        self.gate, self.secrets, self._context = gate, secrets, context
        self.request = request
        self.activity = Activity(context)
        gate.listen_to_changes(self.activity.notify)
        gate.is_first_load_of_frame = self.activity.is_first_load_of_frame
        self.tabs = Tabs(context, self.activity, self._keep_download)
        self._observer = Observer(self.tabs, self.activity, gate, secrets)
        self._driver = Driver(self.tabs, self.activity, self._observer, gate, request)
        context.on("requestfailed", self._note_lost_page)
        self._lock = asyncio.Lock()
        # This is the action under way. It outlives its call when a held write or a dialog interrupts it.
        self._work: asyncio.Task[str | None] | None = None
        self._downloads: dict[str, Path] = {}
        self._refs_of_downloads: dict[str, str] = {}
        self._log: list[GateEvent] = []
        self._reported = 0  # Results have already carried this many entries of the log.
        self._timed_out = False
        # This is the current action for as long as it may be tried a second time, after a missed click.
        self._repeatable: AnyAction | None = None
        self.last_used = time.monotonic()
        self._asked_url = ""  # The latest action was made on this page, or went to it.

    @property
    def way_back(self) -> str:
        """Returns the address at which the latest action can be made again: that of its form, or else of its page."""
        form = self.gate.trigger.form
        return form.url if form else self._asked_url

    @property
    def reported_count(self) -> int:
        return self._reported

    def report_again_from(self, count: int) -> None:
        """Makes the next result carry the log's entries after the first `count`, since their results were dropped."""
        self._reported = count

    async def reload(self, url: str) -> ActionResult:
        """Loads an address anew, without asking about what was entered on the current page."""
        earlier = self._reported
        result = await self.act(Reload(url=url))
        if result.observation.asks_before_leaving:
            self.report_again_from(earlier)
            return await self.act(AnswerDialog(accept=True))
        return result

    def keep_alive(self) -> None:
        self.last_used = time.monotonic()
        self.gate.approvals.keep_holding()

    async def act(self, action: AnyAction) -> ActionResult:
        """Runs an action until the page settles, a write is held or a dialog opens, and returns the result."""
        async with self._lock:
            if self._work and self.gate.holds:
                return self._result("Not run: a request is held. Allow or refuse it first.")
            if self.tabs.dialog and not isinstance(action, AnswerDialog | Wait):
                return self._result("Not run: a browser dialog is open. Answer it with dialog.")
            before = _appearance(self._observer.observation()), self.activity.requests
            if self._work:
                # The earlier action is the click that opened the dialog, or waits for a page that never came.
                self._work.cancel()
            self._repeatable = action
            if not isinstance(action, AnswerDialog | Wait):
                self._asked_url = action.url if isinstance(action, Goto) else self.tabs.current.url
            self._work = asyncio.create_task(self._perform(action))
            result = await self._conclude()
            same = before == (_appearance(result.observation), self.activity.requests)
            if isinstance(action, Click | Drag) and result.outcome == "done" and same and not result.events:
                did = (
                    "Dragged" if isinstance(action, Drag) else "Hovered" if action.how == "hover" else "Clicked"
                )
                result.message = f"{did}, but nothing changed on the page."
            return result

    async def release(self, held_id: str, release: GateRelease) -> ActionResult:
        """Allows or refuses a held write, and lets the interrupted action continue."""
        async with self._lock:
            self.gate.approvals.release(held_id, release)
            self.activity.resume()
            return await self._conclude()

    async def observe(self, raw: bool) -> Observation:
        """Reads the page again and returns it. The gate's new events are left for the next action's result."""
        async with self._lock:
            if not self._work:
                await self._advance()
            blocked = self.gate.holds or self.tabs.dialog
            return await self._observer.raw() if raw and not blocked else self._observer.observation()

    def gate_log(self, after: int) -> GateLog:
        self._log_new_events()
        held = [hold.held for hold in self.gate.holds.values()]
        return GateLog(events=self._log[after:], held=held, unanswered=len(self.gate.unsettled) - len(held))

    def forget_log(self, keep: int = 0) -> None:
        """Forgets the log's entries after the first `keep`."""
        self._log, self._reported = self._log[:keep], keep

    async def start_afresh(self) -> None:
        """Puts the browser back as it was before its first login. No earlier page can then write during the next."""
        await self.tabs.replace_all()
        await self._context.set_storage_state(
            cast(Any, self.request.storage_state or {"cookies": [], "origins": []})
        )

    async def forget_cookies(self) -> None:
        await self._context.clear_cookies()

    async def screenshot(self, full_page: bool) -> bytes:
        try:
            return await self.tabs.current.screenshot(full_page=full_page, timeout=5_000)
        except Error as error:
            raise ServiceError("The page cannot be pictured while it loads or shows a dialog.") from error

    async def pictured_text(self, full_page: bool) -> str:
        """Returns the text that a screenshot would show whole."""
        try:
            return self.secrets.scrub(
                await asyncio.wait_for(self.tabs.current.evaluate(_PICTURED, full_page), 5)
            )
        except (Error, TimeoutError) as error:
            raise ServiceError("The page cannot be read while it loads or shows a dialog.") from error

    def download(self, download_id: str) -> Path:
        if download_id not in self._downloads:
            raise NotFoundError(f"This session has no download {download_id}.")
        return self._downloads[download_id]

    async def close(self) -> None:
        """Closes the session. The gate stops first, so that nothing that the pages send as they unload can leave."""
        await self.gate.stop()
        if self._work:
            self._work.cancel()
        if (browser := self._context.browser) and browser.is_connected():
            # These errors mean that Chromium is exiting, which closes the context too.
            with suppress(Error, ServiceError):
                await while_alive(browser, self._context.close(), CALL_LIMIT)

    async def _perform(self, action: AnyAction) -> str | None:
        """Carries out an action once no write is held. Returns why it failed, or None."""
        await self.activity.until(lambda: not self.gate.holds)
        self._timed_out = False
        try:
            await self._driver.perform(action)
        except ActionError as error:
            self._timed_out = isinstance(error, NoResponseError)
            return str(error)
        return None

    async def _conclude(self) -> ActionResult:
        return self._result(await self._advance())

    async def _advance(self) -> str | None:
        """Waits until the page has settled or needs a decision. Returns why the action failed, or None."""
        self.last_used = time.monotonic()
        await asyncio.sleep(0)  # This lets an answer to a dialog close the dialog first.
        settling = asyncio.create_task(self._settle())
        settling.add_done_callback(lambda _: self.activity.notify())

        def is_over() -> object:
            return settling.done() or self.gate.holds or self.tabs.dialog or self.tabs.crashed

        # A write has its own time limit, and the page that follows it gets the whole usual limit again.
        await self.activity.until(lambda: is_over() or self.gate.unsettled, CALL_LIMIT)
        if not is_over() and self.gate.unsettled:
            await self.activity.until(lambda: is_over() or not self.gate.unsettled, self.gate.write_timeout)
            if not self.gate.unsettled:
                self.activity.resume()
                await self.activity.until(is_over, CALL_LIMIT)
        browser = self._context.browser
        if self.tabs.crashed or not (browser and browser.is_connected()):
            settling.cancel()
            raise ServiceError(CRASHED)
        if settling.done():
            self._work = None
            try:
                return settling.result()
            except (Error, ValueError, LookupError, TypeError):  # The page broke the script that reads it.
                return "The page could not be read. Try another page."
        settling.cancel()
        if self.gate.holds or self.tabs.dialog:
            return None
        if self.gate.unsettled:
            late = f"a write had no answer within {self.gate.write_timeout:g} s (PARAPHE_WRITE_TIMEOUT)"
            self.gate.note("unknown", "write", "", "", f"{late}; it may still be applied")
        else:
            await self.tabs.interrupt()
        self.gate.note("unreachable", "navigation", "GET", self.tabs.current.url, "the page stopped responding")
        return f"The page did not respond within {CALL_LIMIT:g} s."

    async def _settle(self) -> str | None:
        """Waits for the action and its writes, then reads the page. A click that missed is tried once more."""
        failure = await asyncio.shield(self._work) if self._work else None
        await self.activity.until(lambda: not self.gate.unsettled)
        await self._observer.refresh()
        await self.activity.until(lambda: not self.gate.unsettled)
        if not self._observer.snapshot.missed:
            return failure
        action, self._repeatable = self._repeatable, None
        if action is None:
            return "The page moved, so the click was not made. Try again."
        self._work = asyncio.create_task(self._perform(action))
        return await self._settle()

    def _log_new_events(self) -> None:
        """Moves the gate's new events to the log, numbers them, and marks those that were navigations."""
        events, self.gate.events = self.gate.events, []
        navigations = {self.secrets.scrub_url(url) for url in self.activity.navigations}
        for event in events:
            if event.kind == "subresource" and event.url in navigations:
                event.kind = "navigation"
            self._log.append(event)
            event.seq = len(self._log)

    def _result(self, failure: str | None) -> ActionResult:
        """Builds an action's result from the current page and the events that no result has carried yet."""
        self._log_new_events()
        events, self._reported = self._log[self._reported :], len(self._log)
        self.activity.navigations.clear()
        result = ActionResult(
            outcome="done", message="Done.", observation=self._observer.observation(), events=events
        )
        stops = [event for event in events if event.stops_agent or event.type in ("expired", "stale")]
        faults = [event for event in events if event.is_fault]
        if self.gate.holds:
            result.outcome, result.message = "held", failure or "A write waits for the operator."
            result.held = next(iter(self.gate.holds.values())).held
        elif stops:
            result.outcome, result.message = "blocked", _messages_of(stops)
        elif faults or failure:
            result.outcome, result.message = "failed", failure or _messages_of(faults)
            result.timed_out = self._timed_out
        elif effects := [event for event in events if event.type in ("sent", "download")]:
            result.message = _messages_of(effects)
            for download in filter(None, (event.download for event in effects)):
                result.message += f" To read {download.name}, click {self._refs_of_downloads[download.id]}."
        if result.outcome == "done":
            result.message = " ".join([result.message, *self._driver.remarks])
        # A message may quote a hidden field whose new token was learnt only when the page was read again.
        result.message = self.secrets.scrub(result.message)
        return result

    def _note_lost_page(self, request: Request) -> None:
        """Logs a navigation that the network lost as a fault, so that the agent is not blamed for it.

        When the machine's network changes, Chromium drops the requests under way and shows an empty page.
        """
        if request.is_navigation_request() and request.failure in _NETWORK_FAULTS:
            self.gate.note(
                "unreachable", "navigation", request.method, request.url, f"lost ({request.failure})"
            )

    def _keep_download(self, transfer: Transfer, path: Path | None) -> None:
        self.keep_download(transfer.url, transfer.suggested_filename, path)

    def keep_download(self, url: str, name: str, path: Path | None) -> None:
        """Logs a download and makes it readable, unless it is too large. `path` is None if the download failed."""
        url = url if url.startswith("http") else url.partition(":")[0] + ":"
        self.activity.navigations.add(url)
        if path is None:
            return
        name, size = self.secrets.scrub(name), path.stat().st_size
        if size > MAX_DOWNLOAD:
            path.unlink()
            self.gate.note(
                "unreachable", "navigation", "GET", url, f"the file is over {MAX_DOWNLOAD // 2**20} MiB"
            )
            return
        download = Download(id=str(len(self._downloads) + 1), name=name, size=size)
        self._downloads[download.id] = path
        self._refs_of_downloads[download.id] = self._observer.files.add(name, path)
        event = self.gate.note("download", "navigation", "GET", url, "")
        event.download, event.message = download, f"Downloaded {name} ({size} bytes)"


def _appearance(page: Observation) -> tuple[object, ...]:
    """Returns what an agent can tell of a page, in a form that shows whether an action changed it."""
    controls = [(each.ref, each.role, each.name, each.former_name) for each in page.elements]
    return page.url, page.title, page.tree, controls


def _messages_of(events: list[GateEvent]) -> str:
    return " ".join(f"{event.message}." for event in events[:5])
