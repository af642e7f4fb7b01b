"""Defines the target file, which describes an application from the outside."""

from dataclasses import replace
from typing import Annotated, Any, Self
from urllib.parse import urljoin

import psycopg
from psycopg.conninfo import conninfo_to_dict
from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from paraphe.contracts.actions import Step
from paraphe.contracts.browser import (
    BasicAuth,
    HeaderName,
    HeaderValue,
    Login,
    LoginStep,
    Policy,
    SessionRequest,
)
from paraphe.contracts.catalogue import Catalogue
from paraphe.contracts.copies import Copies, Copy, moved, moved_state, with_database_name
from paraphe.contracts.history import History
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.jobs import Jobs
from paraphe.contracts.upkeep import Hook, LeaveOut, Upkeep
from paraphe.contracts.wire import Origin, Url, Wire, origin_of
from paraphe.service.errors import InputError


def _check_database(url: str) -> str:
    try:
        if conninfo_to_dict(url).get("dbname"):
            return url
    except psycopg.Error:
        pass  # its message would quote the password
    raise ValueError("must be a URL such as postgresql://user:password@host:5432/database")


class Site(Wire):
    url: Url
    headers: dict[HeaderName, HeaderValue] = Field(default={}, repr=False)
    basic_auth: BasicAuth | None = Field(default=None, repr=False)
    """These credentials are for a site behind HTTP Basic authentication."""


class LiveSite(Site):
    """Names the real application."""

    database: Annotated[str | None, AfterValidator(lambda url: _check_database(url) if url else None)] = Field(
        default=None, repr=False
    )
    """This is the application's own database, with a role that only reads. It names each record and confirms each write."""
    guards_trials: bool = True
    """If this is true and `database` is set, a trial stops a stale form, as live work does.

    If it is false, a trial only reports which writes its slot's database confirms.
    """


class Slot(Site):
    """Names a test copy of the application, and the database behind it."""

    database: Annotated[str, AfterValidator(_check_database)] = Field(repr=False)
    _upkeep: Upkeep = PrivateAttr(default_factory=Upkeep)
    _original: "Slot | None" = PrivateAttr(default=None)

    @property
    def upkeep(self) -> Upkeep:
        """Returns the target's rules for resets. The slot carries them, so that no reset can forget its hooks."""
        return self._upkeep

    @property
    def name(self) -> str:
        """Returns the database's address, without its credentials."""
        parts = conninfo_to_dict(self.database)
        return f"{parts.get('host', 'localhost')}:{parts.get('port', 5432)}/{parts['dbname']}"

    @property
    def database_name(self) -> str:
        return str(conninfo_to_dict(self.database)["dbname"])

    @property
    def original(self) -> "Slot | None":
        """Returns the listed slot that this one is a copy of, or None if it is listed itself."""
        return self._original

    def on_database(self, name: str) -> Self:
        """Returns this slot with another database of the same server."""
        return self.model_copy(update={"database": with_database_name(self.database, name)})

    def as_copy(self, copy: Copy) -> Self:
        """Returns the slot of a running copy of this one."""
        slot = self.on_database(copy.database)
        slot._original = self
        slot.url = moved(self.url, str(origin_of(self.url)), copy.origin)
        return slot

    def leaving_out(self, leave_out: LeaveOut) -> Self:
        slot = self.model_copy()
        slot._upkeep = replace(self._upkeep, leave_out=leave_out)
        return slot


class Marker(Wire):
    """Proves that a slot's URL serves its database, with a value that is stored there and shown on a page."""

    seed: str = Field(pattern=r"\{\{ *marker *\}\}")
    """This SQL stores `{{ marker }}` in the database."""
    path: str
    """The page at this path shows the stored marker."""


class Mistakes(Wire):
    """Lists writes that no task asks for. `paraphe check` plays them after a solution."""

    extra_write: list[Step] = []
    change_then_undo: list[Step] = []


class Target(Wire):
    live: LiveSite | None = None
    """This is the real application, which `paraphe run` uses. It is never reset."""
    slots: list[Slot] = []
    copies: Copies | None = None
    """This says how to start copies of the application, for a run that needs more slots than are listed and running."""
    origins: list[Origin] = []
    """These other origins also belong to the application."""
    policy: Policy = Policy()
    login: Login | None = Field(default=None, repr=False)
    storage_state: str | None = None
    """This names a JSON file, beside the target, that holds a Playwright storage state."""
    ignore: Ignore = Ignore()
    history: list[History] = []
    operations: Catalogue = {}
    """This lists the application's writes, from which an agent makes its mandate."""
    jobs: Jobs = Jobs()
    leave_out: LeaveOut = LeaveOut()
    after_reset: list[Hook] = []
    marker: Marker | None = None
    mistakes: Mistakes = Mistakes()

    @model_validator(mode="before")
    @classmethod
    def _bare_live_url(cls, data: Any) -> Any:
        bare = isinstance(data, dict) and isinstance(data.get("live"), str)
        return data | {"live": {"url": data["live"]}} if bare else data

    @model_validator(mode="after")
    def _distinct(self) -> Self:
        if not (self.live or self.slots):
            raise ValueError("a target needs `live`, for real work, or `slots`, for trials")
        if self.copies and not self.slots:
            raise ValueError("`copies` needs one entry in `slots`, whose database is the one that is cloned")
        if len({slot.name for slot in self.slots}) < len(self.slots):
            raise ValueError("two slots have the same database")
        sites = [(site.url, sorted(site.headers.items()), site.basic_auth) for site in self.slots]
        if any(sites.count(site) > 1 for site in sites):
            raise ValueError("two slots have the same URL and headers, so they cannot serve two databases")
        return self

    @model_validator(mode="after")
    def _hand_upkeep_to_slots(self) -> Self:
        for slot in self.slots:
            slot._upkeep = Upkeep(self.ignore, self.leave_out, self.after_reset)
        return self

    def on_copies(self, copies: list[Copy]) -> Self:
        """Returns this target with the copies in place of its slots, whose own origins are then closed to the agent."""
        listed = {origin_of(slot.url) for slot in self.slots}
        slots = [self.slots[0].as_copy(copy) for copy in copies]
        origins = [origin for origin in self.origins if origin not in listed]
        return self.model_copy(update={"slots": slots, "origins": origins})

    def session(self, site: Site | None, state: dict[str, Any] | None) -> SessionRequest:
        if site is None:
            raise InputError("The target has no `live` URL.", "target")
        return SessionRequest(
            start_url=site.url,
            allowed_origins=[str(origin_of(site.url)), *self.origins],
            policy=self.policy,
            operations=self.operations,
            headers=site.headers,
            basic_auth=site.basic_auth,
            login=self._login_at(site),
            storage_state=state and _state_at(site, state),
        )

    def _login_at(self, site: Site) -> Login | None:
        """Returns the login. On a copy, the addresses that it gives for the listed slot lead to that copy."""
        login = self.login and self.login.model_copy(deep=True)
        if login:
            login.url = login.url and _address_at(site, login.url)
            for step in login.steps:
                if step.goto:
                    step.goto = _address_at(site, step.goto)
        return login

    def marked_login(self, slot: Slot, marker: str) -> Login | None:
        """Returns the target's login. If the target has a marker, that login succeeds only where `marker` is shown."""
        login = self._login_at(slot)
        if self.marker is None:
            return login
        visit = LoginStep(goto=urljoin(slot.url, self.marker.path))
        steps = [*login.steps, visit] if login else [visit]
        return Login(url=login.url if login else None, steps=steps, expect=marker)


def _address_at(site: Site, url: str) -> str:
    if isinstance(site, Slot) and site.original:
        return moved(url, str(origin_of(site.original.url)), str(origin_of(site.url)))
    return url


def _state_at(site: Site, state: dict[str, Any]) -> dict[str, Any]:
    if isinstance(site, Slot) and site.original:
        return moved_state(state, str(origin_of(site.original.url)), str(origin_of(site.url)))
    return state
