"""Keeps the registered applications that a task can name."""

from urllib.parse import urlsplit

from cryptography.fernet import InvalidToken

from paraphe.contracts.agent import BUNDLED_TARGET, LiveApplication, TargetInfo
from paraphe.contracts.browser import SessionRequest
from paraphe.contracts.browser_client import BrowserSession
from paraphe.contracts.wire import origin_of, suggest
from paraphe.service.cipher import cipher_of
from paraphe.service.client import Client
from paraphe.service.database import Database
from paraphe.service.errors import InputError, NotFoundError
from paraphe.service.settings import Settings
from paraphe.witness.connection import check_address
from paraphe.witness.inspection import inspect_witness


class TargetRegistry:
    """Stores each application's settings.

    They hold its login and its database's address, so they are encrypted. The address never leaves the agent.
    """

    def __init__(self, settings: Settings, db: Database, browser: Client) -> None:
        self._settings, self._db, self._browser = settings, db, browser
        self._bundled = settings.secret_file("agent", "live.json")
        self._cipher = cipher_of(settings, "agent")

    async def register(self, name: str, application: LiveApplication, check: bool) -> TargetInfo:
        _must_not_be_bundled(name)
        session, info = application.session, _info(name, application)
        self.refuse_own_services(session)
        if urlsplit(session.start_url).username is not None:
            raise InputError("A URL is shown to operators. Give its login as `basic_auth`.", "start_url")
        if application.database and check:
            info.warnings = await inspect_witness(application.database, application.operations)
        elif application.database:
            check_address(application.database)
        if check:
            await (await BrowserSession.open(self._browser, session)).close()
        await self._db.query(
            "INSERT INTO targets VALUES (%s, %s, %s) "
            "ON CONFLICT (name) DO UPDATE SET info = excluded.info, sealed_session = excluded.sealed_session",
            (name, info.model_dump_json(), self._cipher.encrypt(application.model_dump_json().encode())),
        )
        return info

    async def remove(self, name: str) -> None:
        _must_not_be_bundled(name)
        if not await self._db.query("DELETE FROM targets WHERE name = %s RETURNING name", (name,)):
            raise NotFoundError(await self._unknown_name_message(name))
        await self._db.query("DELETE FROM routines WHERE target = %s", (name,))

    async def all(self) -> list[TargetInfo]:
        """Returns the registered applications by name, followed by the bundled one."""
        rows = await self._db.query("SELECT info FROM targets ORDER BY name")
        targets = [TargetInfo.model_validate(row["info"]) for row in rows]
        if self._bundled.exists():
            targets.append(_info(BUNDLED_TARGET, await self.application(BUNDLED_TARGET)))
        return targets

    async def application(self, name: str) -> LiveApplication:
        """Returns the decrypted settings of an application."""
        if name == BUNDLED_TARGET:
            if not self._bundled.exists():
                raise InputError("This agent has no live application: give `session`.", "session")
            return LiveApplication.model_validate_json(self._bundled.read_bytes())
        for row in await self._db.query("SELECT sealed_session FROM targets WHERE name = %s", (name,)):
            try:
                return LiveApplication.model_validate_json(self._cipher.decrypt(row["sealed_session"]))
            except InvalidToken:
                raise InputError(
                    f"The agent's secrets have changed: register {name} again.", "target"
                ) from None
        raise InputError(await self._unknown_name_message(name), "target")

    def refuse_own_services(self, session: SessionRequest) -> None:
        """Raises InputError if a session would let the browser reach one of Paraphe's own services.

        This check knows only their configured addresses, and exists to give a clear error early. The services
        themselves refuse every request that came through a gate.
        """
        own = {origin_of(self._settings.url_of(name)) for name in ("evaluator", "agent", "browser")}
        own.add(origin_of(self._settings.trial_agent_url or ""))
        for origin in (*session.allowed_origins, *session.policy.asset_origins):
            if origin.replace("//localhost", "//127.0.0.1") in own:
                raise InputError(f"{origin} is one of Paraphe's own services.", "session.allowed_origins")

    async def _unknown_name_message(self, name: str) -> str:
        return f"No target is registered as {name}. {suggest(name, [each.name for each in await self.all()])}"


def _must_not_be_bundled(name: str) -> None:
    if name == BUNDLED_TARGET:
        raise InputError(f"{name} is the bundled application, which cannot be replaced or removed.")


def _info(name: str, application: LiveApplication) -> TargetInfo:
    return TargetInfo(
        name=name,
        origin=str(origin_of(application.start_url)),
        takes_mandate=bool(application.operations),
        bundled=name == BUNDLED_TARGET,
        has_witness=bool(application.database),
    )
