"""Defines the routes of the browser service."""

from contextlib import suppress
from typing import Annotated

from fastapi import FastAPI, Query, Request, WebSocket
from fastapi.responses import FileResponse, Response

from paraphe.browser.expiry import watch_login
from paraphe.browser.metrics import measure
from paraphe.browser.sessions import Sessions
from paraphe.contracts.actions import Action, Goto
from paraphe.contracts.browser import (
    ActionResult,
    CdpNews,
    Clearances,
    Departure,
    GateLog,
    GateRelease,
    Observation,
    SessionCreated,
    SessionRequest,
)
from paraphe.contracts.mandates import Mandate
from paraphe.contracts.probes import HeldForm, Probe, ProbeResult
from paraphe.contracts.readings import Reading
from paraphe.service.draining import Drain
from paraphe.service.errors import NotFoundError
from paraphe.service.metrics import add_metrics
from paraphe.service.server import api_router, create_service, replica_url, same_secret
from paraphe.service.settings import Settings


def create_app(settings: Settings) -> FastAPI:
    sessions = Sessions(settings)
    drain = Drain(settings.drain_seconds, lambda: len(sessions) == 0)
    app = create_service("browser", lambda _: sessions.running(), drain)
    add_metrics(app, settings.api_token(), lambda: measure(sessions, settings.max_sessions))
    api = api_router(settings.api_token())

    @api.post("/sessions")
    async def open_session(body: SessionRequest, request: Request) -> SessionCreated:
        drain.refuse_new_work()
        session_id, observation = await sessions.open(body)
        if await request.is_disconnected():  # The caller has gone, so nobody could close the session later.
            await sessions.close(session_id)
        return SessionCreated(id=session_id, url=replica_url(request), observation=observation)

    @api.get("/sessions")
    async def count_sessions() -> dict[str, int]:
        return {"open": len(sessions), "limit": settings.max_sessions}

    @api.get("/sessions/{session_id}/observation")
    async def observe(session_id: str, raw: bool = False) -> Observation:
        return await sessions.get(session_id).observe(raw)

    @api.get("/sessions/{session_id}/events")
    async def gate_log(session_id: str, after: Annotated[int, Query(ge=0)] = 0) -> GateLog:
        """Returns the gate's log after entry `after`, and the held writes. It answers even during an action."""
        return sessions.get(session_id).gate_log(after)

    @api.post("/sessions/{session_id}/halt", status_code=204)
    async def halt(session_id: str) -> None:
        """Lets no more request leave the session, for good. Its log is then whole once the sent writes are answered."""
        sessions.get(session_id).gate.halt()

    @api.put("/sessions/{session_id}/mandate", status_code=204)
    async def bind(session_id: str, mandate: Mandate) -> None:
        """Limits the session to the mandate's writes. It can be done only once, so nothing can widen them later.

        Only a mandate that was bound as one of a series can be replaced.
        """
        sessions.get(session_id).gate.approvals.bind(mandate)

    @api.post("/sessions/{session_id}/actions")
    async def act(session_id: str, action: Action) -> ActionResult:
        session = sessions.get(session_id)
        return await watch_login(session, await session.act(action))

    @api.post("/sessions/{session_id}/reload")
    async def reload(session_id: str, page: Goto | None = None) -> ActionResult:
        """Loads a page anew, which drops what was entered. By default it is that of the latest action's form."""
        session = sessions.get(session_id)
        return await watch_login(session, await session.reload(page.url if page else session.way_back))

    @api.post("/sessions/{session_id}/keep-alive", status_code=204)
    async def keep_alive(session_id: str) -> None:
        """Gives the session, and each write that it holds, their whole time again."""
        sessions.get(session_id).keep_alive()

    @api.post("/sessions/{session_id}/departures")
    async def departures(
        session_id: str, clearances: Clearances, wait: Annotated[float, Query(ge=0, le=60)] = 0
    ) -> list[Departure]:
        """Returns the writes that the policy allows and that are about to leave.

        From the first call on, each such write waits until a later call clears it.
        """
        return await sessions.get(session_id).gate.departures.exchange(clearances, wait)

    @api.post("/sessions/{session_id}/sent/{write_id}/not-made", status_code=204)
    async def give_back(session_id: str, write_id: str) -> None:
        """Says that a write which was just sent changed nothing, so that the mandate allows another try."""
        sessions.get(session_id).gate.approvals.give_back(write_id)

    @api.post("/sessions/{session_id}/held/{held_id}")
    async def release(session_id: str, held_id: str, decision: GateRelease) -> ActionResult:
        session = sessions.get(session_id)
        return await watch_login(session, await session.release(held_id, decision))

    @api.get("/sessions/{session_id}/held/{held_id}/reading")
    async def held_reading(session_id: str, held_id: str) -> Reading:
        """Says which of the catalogue's operations a held request is, with its values and its other fields."""
        return sessions.get(session_id).gate.approvals.reading_of(held_id)

    @api.get("/sessions/{session_id}/held/{held_id}/form")
    async def held_form(session_id: str, held_id: str) -> HeldForm:
        """Describes the form that a held request was sent from. The session must have been opened with `probes`."""
        return sessions.get(session_id).gate.form_of(held_id)

    @api.post("/sessions/{session_id}/held/{held_id}/probes")
    async def probe(session_id: str, held_id: str, body: Probe) -> ProbeResult:
        """Judges an altered copy of a held request, and may send it. The session must have been opened with `probes`."""
        return await sessions.get(session_id).gate.probe(held_id, body)

    @api.get("/sessions/{session_id}/screenshot", response_class=Response)
    async def screenshot(session_id: str, full_page: bool = False) -> Response:
        return Response(await sessions.get(session_id).screenshot(full_page), media_type="image/png")

    @api.get("/sessions/{session_id}/screenshot/text")
    async def pictured_text(session_id: str, full_page: bool = False) -> str:
        """Returns the text that lies wholly inside a screenshot of the page."""
        return await sessions.get(session_id).pictured_text(full_page)

    @api.get("/sessions/{session_id}/downloads/{download_id}", response_class=Response)
    async def download(session_id: str, download_id: str) -> Response:
        return FileResponse(
            sessions.get(session_id).download(download_id), media_type="application/octet-stream"
        )

    @api.post("/sessions/{session_id}/cdp/news")
    async def cdp_news(
        session_id: str,
        after: Annotated[int, Query(ge=0)] = 0,
        wait: Annotated[float, Query(ge=0, le=60)] = 0,
    ) -> CdpNews:
        """Returns the gate's log after entry `after`, the held writes, and the pages served since the last call."""
        return await sessions.door(session_id).news(after, wait)

    @api.post("/sessions/{session_id}/cdp/held/{held_id}", status_code=204)
    async def cdp_release(session_id: str, held_id: str, decision: GateRelease) -> None:
        """Allows or refuses a held write.

        Other requests then wait for a call to …/cdp/resume, as they do after any news of a write or of a `read`.
        """
        await sessions.door(session_id).release(held_id, decision)

    @api.post("/sessions/{session_id}/cdp/resume", status_code=204)
    async def cdp_resume(session_id: str) -> None:
        sessions.door(session_id).resume()

    @app.websocket("/v1/sessions/{session_id}/cdp")
    async def cdp(session_id: str, client: WebSocket) -> None:
        if same_secret(client.headers.get("authorization", ""), f"Bearer {settings.api_token()}"):
            with suppress(NotFoundError):
                return await sessions.door(session_id).connect(client)
        return await client.close()

    @api.delete("/sessions/{session_id}", status_code=204)
    async def close_session(session_id: str) -> None:
        await sessions.close(session_id)

    app.include_router(api)
    return app
