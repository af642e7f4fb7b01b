"""Opens a browser session on a slot with no agent, for the commands and the trials that drive the browser themselves."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from paraphe.contracts.browser import SessionRequest
from paraphe.contracts.browser_client import BrowserSession
from paraphe.evaluator.slots.journal import Journal
from paraphe.evaluator.slots.takeover import SlotUse, check_login
from paraphe.evaluator.slots.url_proof import plant_marker
from paraphe.service.client import Client


@asynccontextmanager
async def logged_in(
    browser: Client, journal: Journal, use: SlotUse, request: SessionRequest
) -> AsyncIterator[tuple[BrowserSession, str]]:
    """Logs in, checks that the login went to the journal's database, and resets the slot afterwards.

    It yields the session, and a snapshot from before the login. If the check fails, only what Paraphe itself wrote
    is undone.
    """
    before_login = await journal.begin_login()
    try:
        login = await plant_marker(journal, use.target, use.slot)
        if use.target.marker:
            before_login = await journal.snapshot()  # The marker is not one of the login's rows.
        session = await BrowserSession.open(browser, request.model_copy(update={"login": login}))
        try:
            await check_login(journal, use, before_login)
            yield session, before_login
        finally:
            await session.close()
    finally:
        await journal.reset()
