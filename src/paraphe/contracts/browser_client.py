"""Calls the browser service over HTTP."""

from typing import Any, Self

import httpx2
from pydantic import BaseModel

from paraphe.contracts.actions import AnyAction, Goto
from paraphe.contracts.browser import (
    ActionResult,
    CdpNews,
    Clearances,
    Decider,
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
from paraphe.service.client import Client


class BrowserSession:
    """Drives one session of the browser service, on the replica that holds it."""

    start_page: Observation
    """This is the page that `open` arrived at."""

    def __init__(self, client: Client, url: str) -> None:
        self._client, self.url = client, url

    @classmethod
    async def open(cls, client: Client, request: SessionRequest) -> Self:
        reply = await client.call("POST", f"{await client.next_replica()}/v1/sessions", request)
        created = SessionCreated.model_validate_json(reply.content)
        session = cls(client, f"{created.url}/v1/sessions/{created.id}")
        session.start_page = created.observation
        return session

    async def close(self) -> None:
        """Closes the session, which refuses every write that is still held."""
        await self._client.call("DELETE", self.url)

    async def halt(self) -> None:
        """Lets no more request leave the session, so that nothing can happen in it after its log is read."""
        await self._client.call("POST", f"{self.url}/halt")

    async def act(self, action: AnyAction) -> ActionResult:
        return await self._post("actions", action)

    async def release(self, held_id: str, allow: bool, by: Decider = "operator") -> ActionResult:
        return await self._post(f"held/{held_id}", GateRelease(allow=allow, by=by))

    async def reading_of(self, held_id: str) -> Reading:
        return Reading.model_validate_json((await self._get(f"held/{held_id}/reading")).content)

    async def give_back(self, write_id: str) -> None:
        """Tells the gate that a write which it sent was not made, so that the mandate allows another try."""
        await self._client.call("POST", f"{self.url}/sent/{write_id}/not-made")

    async def keep_alive(self) -> None:
        """Gives the session, and each write that it holds, their whole time again."""
        await self._client.call("POST", f"{self.url}/keep-alive")

    async def reload(self, page: Goto | None = None) -> ActionResult:
        """Loads a page anew, which drops what was entered. By default it is that of the latest action's form."""
        return await self._post("reload", page)

    async def departures(self, clearances: Clearances, wait: float) -> list[Departure]:
        """Answers for the allowed writes that were announced, and returns the next ones."""
        reply = await self._client.call("POST", f"{self.url}/departures", clearances, wait=wait)
        return list(map(Departure.model_validate, reply.json()))

    async def bind(self, mandate: Mandate) -> None:
        """Limits the session to the writes of a mandate. It can be done only once, unless that one is of a series."""
        await self._client.call("PUT", f"{self.url}/mandate", mandate)

    async def form_of(self, held_id: str) -> HeldForm:
        return HeldForm.model_validate_json((await self._get(f"held/{held_id}/form")).content)

    async def probe(self, held_id: str, probe: Probe) -> ProbeResult:
        """Tries an altered copy of a held request. The session must have been opened with `probes`."""
        reply = await self._client.call("POST", f"{self.url}/held/{held_id}/probes", probe)
        return ProbeResult.model_validate_json(reply.content)

    async def log(self, after: int) -> GateLog:
        return GateLog.model_validate_json((await self._get("events", after=after)).content)

    @property
    def cdp_socket(self) -> str:
        return f"ws{self.url.removeprefix('http')}/cdp"

    async def cdp_news(self, after: int, wait: float) -> CdpNews:
        reply = await self._client.call("POST", f"{self.url}/cdp/news", after=after, wait=wait)
        return CdpNews.model_validate_json(reply.content)

    async def cdp_release(self, held_id: str, allow: bool, by: Decider = "operator") -> None:
        await self._client.call("POST", f"{self.url}/cdp/held/{held_id}", GateRelease(allow=allow, by=by))

    async def cdp_resume(self) -> None:
        await self._client.call("POST", f"{self.url}/cdp/resume")

    async def raw_page(self) -> Observation:
        """Returns the current page with Playwright's own snapshot as its tree."""
        return Observation.model_validate_json((await self._get("observation", raw=True)).content)

    async def screenshot(self, full_page: bool = False) -> bytes:
        return (await self._get("screenshot", full_page=full_page)).content

    async def pictured_text(self, full_page: bool) -> str:
        """Returns the text that a screenshot would show whole."""
        return str((await self._get("screenshot/text", full_page=full_page)).json())

    async def download(self, download_id: str) -> bytes:
        return (await self._get(f"downloads/{download_id}")).content

    async def _get(self, path: str, **query: Any) -> httpx2.Response:
        return await self._client.call("GET", f"{self.url}/{path}", **query)

    async def _post(self, path: str, body: BaseModel | None) -> ActionResult:
        reply = await self._client.call("POST", f"{self.url}/{path}", body)
        return ActionResult.model_validate_json(reply.content)
