"""Opens fresh sessions as a trial will, to find a start page that works and the requests that it cannot do without."""

from dataclasses import dataclass

from paraphe.authoring.browsing.replay import path_that_reloads
from paraphe.authoring.exchanges import is_a_poll
from paraphe.contracts.actions import Goto, Wait
from paraphe.contracts.browser import Held, Observation, SessionRequest
from paraphe.contracts.browser_client import BrowserSession
from paraphe.contracts.page_text import readable
from paraphe.service.client import Client

_FEW_CONTROLS = 5
_MOST_HOLDS = 60


@dataclass
class Arrival:
    """Holds what a fresh session shows at its start, and after loading that page again."""

    start: Observation
    reloaded: Observation
    held: list[Held]
    """These are the requests that the page sent by itself and that no rule passes."""


async def arrive(browser: Client, request: SessionRequest, release: bool) -> Arrival:
    """Logs in, then loads the start page again. Held requests are refused, unless `release` is true.

    A long poll is never released, since it would not be answered.
    """
    session = await BrowserSession.open(browser, request)
    held: list[Held] = []

    async def settled(page: Observation) -> Observation:
        for _ in range(_MOST_HOLDS):
            if not (waiting := (await session.log(0)).held):
                break
            held.append(waiting[0])
            is_released = release and not any(map(is_a_poll, waiting[0].operations))
            page = (await session.release(waiting[0].id, is_released)).observation
        return (await session.act(Wait())).observation if page.is_loading else page

    try:
        start = await settled(session.start_page)
        reloading = await session.act(Goto(url=path_that_reloads(request.start_url)))
        return Arrival(start, await settled(reloading.observation), held)
    finally:
        await session.close()


def why_not_working(page: Observation, working: Observation) -> str | None:
    """Returns what is wrong with a page, or None if it seems to work as well as one that is known to."""
    if page.error_status is not None and working.error_status is None:
        return f"the error {page.error_status}"
    if page.password_field and not working.password_field:
        return "the login form"
    if not (page.elements or readable(page.tree)):
        return "an empty page"
    names, usual = ({each.name for each in shown.elements if each.name} for shown in (page, working))
    is_bare = len(page.elements) <= _FEW_CONTROLS and len(page.elements) < len(working.elements)
    if is_bare and 2 * len(names & usual) <= len(names):
        return f"only this: {readable(page.tree)[:200]!r}"
    return None
