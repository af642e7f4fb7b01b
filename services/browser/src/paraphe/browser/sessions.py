"""Opens, finds and closes sessions. They share one Chromium, except that a session with a CDP door has its own."""

import asyncio
import logging
import time
import uuid
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast

from playwright.async_api import Browser, BrowserContext, Error, async_playwright

from paraphe.browser import chromium, login
from paraphe.browser.doors.cdp import CdpDoor
from paraphe.browser.gate.gate import Gate
from paraphe.browser.gate.upstream import Egress
from paraphe.browser.page.observer import WATCH
from paraphe.browser.session import Session
from paraphe.contracts.browser import Observation, SessionRequest
from paraphe.service.errors import BusyError, InputError, NotFoundError, ServiceError
from paraphe.service.secrets import Secrets
from paraphe.service.settings import Settings

log = logging.getLogger(__name__)
OPEN_LIMIT = 100.0  # These seconds include the login, and stay under the 120 s for which the agent waits.


@dataclass
class _OpenSession:
    """Holds an open session, its CDP door if it has one, and the clean-up that closes both."""

    session: Session
    door: CdpDoor | None
    closing: AsyncExitStack


class Sessions:
    """Holds the open sessions of this replica, by id."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._egress = Egress.of(settings)
        self._open: dict[str, _OpenSession] = {}
        self._opening = 0
        self.opened_count = 0
        self._launching = asyncio.Lock()

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        """Keeps Chromium running and expires idle sessions while the service is up."""
        async with async_playwright() as self._playwright:
            await self._launch()
            expiry = asyncio.create_task(self._expire())
            yield
            expiry.cancel()
            for session_id in list(self._open):
                await self.close(session_id)
            await self._browser.close()

    async def open(self, request: SessionRequest) -> tuple[str, Observation]:
        """Opens a session and logs it in. Returns its id and its start page."""
        if len(self) >= self._settings.max_sessions:
            raise BusyError(
                f"This browser has its {self._settings.max_sessions} sessions (PARAPHE_MAX_SESSIONS)."
            )
        self._opening += 1
        try:
            browser = await self._chromium()
            return await chromium.while_alive(browser, self._start(browser, request), OPEN_LIMIT)
        finally:
            self._opening -= 1

    async def _start(self, browser: Browser, request: SessionRequest) -> tuple[str, Observation]:
        secrets = self._secrets_of(request)
        if request.cdp:  # The door reads the responses that the gate serves, so they must not be compressed.
            request = request.model_copy(update={"headers": request.headers | {"Accept-Encoding": "identity"}})
        # The agent gives up on its operator first; the gate's own limit is for an agent that died.
        gate = Gate(
            request, secrets, self._egress, 1.1 * self._settings.approval_timeout, self._settings.write_timeout
        )
        async with AsyncExitStack() as undo:
            folder = (
                Path(undo.enter_context(TemporaryDirectory(ignore_cleanup_errors=True)))
                if request.cdp
                else None
            )
            proxy = await gate.start()
            undo.push_async_callback(gate.stop)
            try:
                context = await self._new_context(browser, proxy, request, folder)
                session = Session(request, context, gate, secrets)
                undo.push_async_callback(session.close)
                await context.add_init_script(path=WATCH)
                door = (
                    CdpDoor(session, context, folder, request.allowed_origins, self._settings.home)
                    if folder
                    else None
                )
                observation = await (door.log_in(request) if door else login.arrive(session, request))
                await session.tabs.forget_history()  # The `back` action must not lead to the login form.
            except Error as error:
                reason = secrets.scrub(error.message.splitlines()[0])
                if "storageState" in reason or "cookie" in reason.lower():
                    raise InputError(reason, "storage_state") from error
                raise ServiceError(f"Chromium could not open a session: {reason}") from error
            session_id = uuid.uuid4().hex
            self._open[session_id] = _OpenSession(session, door, undo.pop_all())
        self.opened_count += 1
        log.info("Session opened: %s", session_id)
        return session_id, observation

    async def _new_context(
        self, browser: Browser, proxy: str, request: SessionRequest, door_folder: Path | None
    ) -> BrowserContext:
        if door_folder:
            profile = door_folder / "profile"
            return await chromium.launch_for_door(self._playwright, self._settings.chromium, profile, proxy)
        return await browser.new_context(
            proxy=chromium.proxy_settings(proxy),
            ignore_https_errors=True,
            viewport=chromium.VIEWPORT,
            storage_state=cast(Any, request.storage_state),
        )

    def get(self, session_id: str) -> Session:
        return self._find(session_id).session

    def door(self, session_id: str) -> CdpDoor:
        if door := self._find(session_id).door:
            return door
        raise NotFoundError(f"Session {session_id} was opened without `cdp`.")

    async def close(self, session_id: str) -> None:
        closing = self._find(session_id).closing
        del self._open[session_id]
        await closing.aclose()

    def _find(self, session_id: str) -> _OpenSession:
        if session_id not in self._open:
            raise NotFoundError(
                f"No session {session_id}: it was closed, it expired, or another replica has it."
            )
        return self._open[session_id]

    def _secrets_of(self, request: SessionRequest) -> Secrets:
        """Returns the secrets that are known before any page is read: tokens, credentials and authenticator keys."""
        secrets = Secrets(request.policy.secret_fields)
        secrets.add(self._settings.api_token())
        for name, value in request.headers.items():
            learn = secrets.add if secrets.is_secret(name) or "auth" in name.lower() else secrets.add_if_token
            learn(value.rpartition(" ")[2])
        if request.basic_auth:
            secrets.add(request.basic_auth.password)
            secrets.add(request.basic_auth.token)
        for step in request.login.steps if request.login else ():
            if step.totp:
                secrets.add_key(step.totp)
        return secrets

    def count_held_writes(self) -> int:
        return sum(len(opened.session.gate.holds) for opened in self._open.values())

    def __len__(self) -> int:
        return len(self._open) + self._opening

    async def _chromium(self) -> Browser:
        """Returns the shared Chromium, after launching it again if it has crashed."""
        async with self._launching:
            if not self._browser.is_connected():
                await self._launch()
        return self._browser

    async def _launch(self) -> None:
        self._browser = await chromium.launch(self._playwright, self._settings.chromium)
        self._browser.on("disconnected", self._on_disconnected)

    def _on_disconnected(self, _: Browser) -> None:
        for opened in self._open.values():
            if not opened.door:
                opened.session.tabs.crash()

    async def _expire(self) -> None:
        """Closes the sessions that nobody uses.

        A session may stay idle for twice the longest wait for an operator.
        """
        life = 2 * self._settings.approval_timeout
        while True:
            await asyncio.sleep(life / 10)
            for session_id, opened in list(self._open.items()):
                if time.monotonic() - opened.session.last_used > life and session_id in self._open:
                    await self.close(session_id)
