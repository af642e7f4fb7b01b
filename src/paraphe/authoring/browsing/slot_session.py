"""Drives the agent's browser on a slot, with no agent, and notes which rows each request changes."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager

from paraphe.authoring.exchanges import Cause, Exchange, ExchangeLog
from paraphe.contracts.actions import AnyAction
from paraphe.contracts.browser import ActionResult, GateEvent, Held, Observation
from paraphe.contracts.browser_client import BrowserSession
from paraphe.evaluator.grading.evidence import Mark
from paraphe.evaluator.slots.journal import Journal
from paraphe.evaluator.slots.logging_in import logged_in
from paraphe.evaluator.slots.takeover import SlotUse
from paraphe.evaluator.slots.url_proof import browser_login
from paraphe.evaluator.suites.loading import Application
from paraphe.rows.row_change import RowChange
from paraphe.service.client import Client

Decide = Callable[[Held], Awaitable[bool]]
_MOST_HOLDS = 200  # One action may hold this many writes, since a page may retry for ever what it is refused.
_CAUSES: dict[str, Cause] = {"goto": "load", "type": "field", "select": "field", "check": "field"}


class SlotSession:
    """Acts in one browser session, and keeps its pages, its gate's events and its downloads."""

    def __init__(
        self, browser_session: BrowserSession, exchange_log: ExchangeLog, login_rows: list[RowChange]
    ) -> None:
        self._browser_session, self.exchange_log, self.login_rows = browser_session, exchange_log, login_rows
        self.page: Observation = browser_session.start_page
        self.pages = [self.page.tree]
        self.events: list[GateEvent] = []
        self.downloads: list[tuple[str, bytes]] = []

    async def act(self, action: AnyAction, decide: Decide) -> ActionResult:
        cause = _CAUSES.get(action.type, "click")
        exchanges = [await self.exchange_log.begin(Exchange(cause=cause))]
        result = await self._take(await self._browser_session.act(action))
        for _ in range(_MOST_HOLDS):
            if result.held is None:
                break
            result = await self._release(result.held, decide, cause)
            exchanges.append(self.exchange_log.exchanges[-1])
        for exchange in exchanges:
            exchange.page = self.page.url
        return result

    async def settle(self, decide: Decide) -> None:
        """Decides on the writes that the start page sent by itself, and on those that follow from them."""
        for _ in range(_MOST_HOLDS):
            if not (waiting := (await self._browser_session.log(0)).held):
                break
            await self._release(waiting[0], decide, "load")
        for exchange in self.exchange_log.exchanges:
            exchange.page = exchange.page or self.page.url

    async def _release(self, held: Held, decide: Decide, cause: Cause) -> ActionResult:
        allow = await decide(held)
        exchange = Exchange(held.operations, held.background, held, was_sent=allow, cause=cause)
        await self.exchange_log.begin(exchange)
        result = await self._take(await self._browser_session.release(held.id, allow))
        exchange.status = next(
            (each.status for each in result.events if each.held_id == held.id and each.status), None
        )
        return result

    async def _take(self, result: ActionResult) -> ActionResult:
        self.page = result.observation
        self.pages.append(self.page.tree)
        self.events += result.events
        for download in filter(None, (event.download for event in result.events)):
            self.downloads.append((download.name, await self._browser_session.download(download.id)))
        return result


@asynccontextmanager
async def open_slot_session(
    browser: Client, journal: Journal, application: Application, files: dict[str, bytes] | None = None
) -> AsyncIterator[SlotSession]:
    """Logs in on the first slot, and resets it afterwards. The journal must come from `reserve_slot`."""
    async with _logged_in(browser, journal, application, files or {}) as (browser_session, before_login):
        commits = await journal.commits([Mark(snapshot=before_login)])
        exchange_log = ExchangeLog(journal)
        await exchange_log.begin(Exchange(cause="load"))
        yield SlotSession(browser_session, exchange_log, [row for commit in commits for row in commit.rows])


@asynccontextmanager
async def open_probing_session(
    browser: Client, journal: Journal, application: Application, files: dict[str, bytes]
) -> AsyncIterator[BrowserSession]:
    """Logs in on the first slot in a session whose held requests can be altered, and resets the slot afterwards."""
    async with _logged_in(browser, journal, application, files, probes=True) as (browser_session, _):
        yield browser_session


def _logged_in(
    browser: Client, journal: Journal, application: Application, files: dict[str, bytes], probes: bool = False
) -> AbstractAsyncContextManager[tuple[BrowserSession, str]]:
    slot = application.target.slots[0]
    request = application.session(slot)
    request.files, request.probes = files, probes
    use = SlotUse(application.target, slot, browser_login(browser, application.session(slot)))
    return logged_in(browser, journal, use, request)
