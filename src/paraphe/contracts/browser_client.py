"""Calls the browser service over HTTP."""

from typing import Any, Self

import httpx2
from pydantic import BaseModel

from paraphe.contracts.actions import AnyAction
from paraphe.contracts.browser import (
    ActionResult,
    CdpNews,
    GateLog,
    Observation,
    Release,
    SessionCreated,
    SessionRequest,
)
from paraphe.contracts.mandates import Mandate
from paraphe.contracts.probes import HeldForm, Probe, ProbeResult
from paraphe.service.client import Client


class BrowserSession:
    """Drives one session of the browser service, on the replica that holds it."""

    def __init__(self, client: Client, created: SessionCreated) -> None:
        self._client, self._url = client, f"{created.url}/v1/sessions/{created.id}"
        self.start_page = created.observation

    @classmethod
    async def open(cls, client: Client, request: SessionRequest) -> Self:
        reply = await client.call("POST", f"{await client.next_replica()}/v1/sessions", request)
        return cls(client, SessionCreated.model_validate_json(reply.content))

    async def close(self) -> None:
        """Closes the session, which refuses every write that is still held."""
        await self._client.call("DELETE", self._url)

    async def act(self, action: AnyAction) -> ActionResult:
        return await self._post("actions", action)

    async def release(self, held_id: str, allow: bool) -> ActionResult:
        return await self._post(f"held/{held_id}", Release(allow=allow))

    async def bind(self, mandate: Mandate) -> None:
        """Limits the session to the writes of a mandate. It can be done only once."""
        await self._client.call("PUT", f"{self._url}/mandate", mandate)

    async def form_of(self, held_id: str) -> HeldForm:
        return HeldForm.model_validate_json((await self._get(f"held/{held_id}/form")).content)

    async def probe(self, held_id: str, probe: Probe) -> ProbeResult:
        """Tries an altered copy of a held request. The session must have been opened with `probes`."""
        reply = await self._client.call("POST", f"{self._url}/held/{held_id}/probes", probe)
        return ProbeResult.model_validate_json(reply.content)

    async def log(self, after: int) -> GateLog:
        return GateLog.model_validate_json((await self._get("events", after=after)).content)

    @property
    def cdp_socket(self) -> str:
        return f"ws{self._url.removeprefix('http')}/cdp"

    async def cdp_news(self, after: int, wait: float) -> CdpNews:
        reply = await self._client.call("POST", f"{self._url}/cdp/news", after=after, wait=wait)
        return CdpNews.model_validate_json(reply.content)

    async def cdp_release(self, held_id: str, allow: bool) -> None:
        await self._client.call("POST", f"{self._url}/cdp/held/{held_id}", Release(allow=allow))

    async def cdp_resume(self) -> None:
        await self._client.call("POST", f"{self._url}/cdp/resume")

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
        return await self._client.call("GET", f"{self._url}/{path}", **query)

    async def _post(self, path: str, body: BaseModel) -> ActionResult:
        reply = await self._client.call("POST", f"{self._url}/{path}", body)
        return ActionResult.model_validate_json(reply.content)
