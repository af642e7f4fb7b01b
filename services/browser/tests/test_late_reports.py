"""Tests whom a blocked request is blamed on when it reaches the gate before Playwright has reported it."""

import asyncio

import pytest

from paraphe.browser.page import activity
from paraphe.browser.sessions import Sessions
from paraphe.contracts.browser import SessionRequest
from paraphe.service.settings import Settings

LEAVES = "location = 'TO'"
ADDS_A_FRAME = "document.body.insertAdjacentHTML('beforeend', '<iframe src=TO></iframe>')"


def kinds_of_blocked(site, foreign, *scripts):
    """Runs each script in turn, and takes the gate's log the moment that it has a new entry."""
    site.pages["/"] = "start"

    async def run():
        sessions = Sessions(Settings())
        async with sessions.running():
            session_id, _ = await sessions.open(SessionRequest(start_url=site.url, allowed_origins=[site.url]))
            session = sessions.get(session_id)
            for number, script in enumerate(scripts):
                url = f"{foreign.url}/{number}"
                await session.tabs.current.evaluate(f"setTimeout(() => {{ {script.replace('TO', url)} }})")
                await session.activity.until(lambda: session.gate.events, 30)
                log = session.gate_log(0)
            return [event.kind for event in log.events if event.type == "blocked"]

    return asyncio.run(run())


def test_a_late_report_does_not_change_who_is_blamed(site, foreign, monkeypatch):
    on_request = activity.Activity._on_request

    def report_late(self, request):
        asyncio.get_running_loop().call_later(
            0.2 if foreign.url in request.url else 0, on_request, self, request
        )

    monkeypatch.setattr(activity.Activity, "_on_request", report_late)
    assert kinds_of_blocked(site, foreign, ADDS_A_FRAME, LEAVES, ADDS_A_FRAME, "new Image().src = 'TO'") == [
        "subresource",
        "navigation",
        "subresource",
        "subresource",
    ]


@pytest.mark.acceptance
def test_a_document_that_is_never_reported_counts_as_a_navigation(site, foreign, monkeypatch):
    monkeypatch.setattr(activity, "_REPORT_LIMIT", 0.1)
    monkeypatch.setattr(activity.Activity, "_on_request", lambda self, request: None)
    assert kinds_of_blocked(site, foreign, LEAVES) == ["navigation"]
