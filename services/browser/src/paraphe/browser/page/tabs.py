"""Follows a session's tabs, with their dialogs and downloads."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from playwright.async_api import BrowserContext, CDPSession, Dialog, Download, Error, Page, Response

from paraphe.browser.page import scripts
from paraphe.browser.page.activity import PAGE_LIMIT, Activity

DOWNLOAD = "download"
_POPUP = "popup"
_SHOWN_TYPES = ("text/html", "text/plain", "image/", "application/json", "xml")


class Tabs:
    """Holds a session's open tabs, which of them is current, and the browser dialog that is open."""

    def __init__(
        self, context: BrowserContext, activity: Activity, downloaded: Callable[[Download, Path | None], None]
    ) -> None:
        self._context, self._activity, self.downloaded = context, activity, downloaded
        self._watching: dict[Page, asyncio.Task[None]] = {}
        self._devtools: dict[Page, CDPSession] = {}
        self.pages: list[Page] = []
        self._statuses: dict[Page, int] = {}
        self.dialog: Dialog | None = None
        self.crashed = False
        self._stuck: Page | None = None
        context.on("page", self._on_page)
        context.on("dialog", self._on_dialog)
        context.on("response", self._on_response)

    @property
    def status(self) -> int:
        """Returns the HTTP status of the current tab's document."""
        return self._statuses.get(self.current, 200)

    async def open_first(self) -> None:
        await self._context.add_init_script(scripts.READER + scripts.SHELVE)
        await self.open_blank()

    async def open_blank(self) -> None:
        if watching := self._watching.get(await self._context.new_page()):  # The tab may already have closed.
            await asyncio.wait([watching])

    async def replace_all(self) -> None:
        """Closes every tab, and leaves a blank one."""
        earlier = list(self.pages)
        await self.open_blank()
        for page in earlier:
            await page.close()

    async def forget_history(self) -> None:
        with suppress(Error, KeyError):  # The page may be navigating away.
            await self._devtools[self.current].send("Page.resetNavigationHistory")

    async def has_history(self) -> bool:
        history = await self._devtools[self.current].send("Page.getNavigationHistory")
        return any(entry["url"] != "about:blank" for entry in history["entries"][: history["currentIndex"]])

    async def interrupt(self) -> None:
        """Stops the script that has kept the current tab from answering."""
        self._stuck = self.current
        # During a navigation, this would stop the first script of the next page.
        if not self._activity.is_navigating:
            with suppress(Error, KeyError, TimeoutError):
                await asyncio.wait_for(self._devtools[self.current].send("Runtime.terminateExecution"), 2)

    async def replace_if_stuck(self) -> None:
        """Replaces the current tab with a blank one if it was interrupted and still does not answer.

        A script that blocks again each time that it is stopped would never let its tab navigate.
        """
        stuck, self._stuck = self._stuck, None
        if stuck is not self.current:
            return
        try:
            await asyncio.wait_for(stuck.evaluate("new Promise((done) => setTimeout(done, 200))"), 2)
        except (Error, TimeoutError):
            await self.open_blank()
            await stuck.close()

    def crash(self) -> None:
        self.crashed = True
        self._activity.notify()

    def _on_page(self, page: Page) -> None:
        """Makes a new tab the current one, as a browser does for a person."""
        self.pages.append(page)
        self.current = page
        page.on("close", self._on_close)
        page.on("crash", lambda _: self.crash())
        page.on("download", self._on_download)
        self._watching[page] = asyncio.create_task(self._watch(page))
        self._activity.begin(page)
        self._activity.end(_POPUP)

    async def _watch(self, page: Page) -> None:
        """Subscribes to a tab's announcements of navigations and popups, which come before their requests."""
        with suppress(Error):  # A popup may close at once.
            devtools = self._devtools[page] = await self._context.new_cdp_session(page)
            scripts.use_devtools(page, devtools)
            devtools.on("Page.frameRequestedNavigation", self._activity.announce)
            devtools.on("Page.windowOpen", lambda _: self._activity.begin(_POPUP))
            await devtools.send("Page.enable")
        self._activity.end(page)

    def _on_close(self, page: Page) -> None:
        self.pages.remove(page)
        self._watching.pop(page).cancel()
        self._devtools.pop(page, None)
        if page is self.current and self.pages:
            self.current = self.pages[-1]
        if self.dialog and self.dialog.page is page:
            self.dialog = None
        self._activity.end(page)

    def _on_dialog(self, dialog: Dialog) -> None:
        self.dialog = dialog
        self._activity.notify()

    def _on_response(self, response: Response) -> None:
        """Notes the status of a tab's new document, or that a download or a popup is about to begin."""
        if (
            not response.request.is_navigation_request()
            or response.status == 204
            or 300 <= response.status < 400
        ):
            return None
        kind = response.headers.get("content-type", "text/html")
        if "attachment" in response.headers.get("content-disposition", "") or not any(
            t in kind for t in _SHOWN_TYPES
        ):
            return self._activity.begin(DOWNLOAD)
        try:
            if response.frame.parent_frame is None:
                self._statuses[response.frame.page] = response.status
        except Error:  # A popup's first response comes before its page.
            self._activity.begin(_POPUP)

    async def _on_download(self, download: Download) -> None:
        self._activity.downloads += 1
        self._activity.begin(download, PAGE_LIMIT)
        self._activity.end(DOWNLOAD)
        try:
            path = await download.path()
        except Error:
            path = None
        self.downloaded(download, path)
        self._activity.end(download)
