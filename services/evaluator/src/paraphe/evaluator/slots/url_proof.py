"""Proves that a slot's URL serves its database, in a way that other traffic cannot imitate by chance.

With a `marker`, an unguessable value is stored in the database, and a page must show it. Without one, Paraphe
locks the database's tables: its own login must then stall for as long as they are locked, and no longer.
"""

import asyncio
import hashlib
import json
import secrets
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from http import HTTPStatus
from typing import Literal

from paraphe.contracts.browser import Login, SessionRequest
from paraphe.contracts.browser_client import BrowserSession
from paraphe.contracts.target import Slot, Target
from paraphe.evaluator.slots.authorship import Transaction
from paraphe.evaluator.slots.journal import Journal
from paraphe.service.client import Client, uninterrupted
from paraphe.service.errors import BusyError, InputError, ParapheError

LogIn = Callable[[Login | None], Awaitable[bool]]
"""Logs in at the slot's URL in a new session, closes it, and returns whether the start page had loaded."""

MARGIN = 1.0  # This many seconds are added to each limit that is drawn from a login's usual time.
_STALLS_NEEDED = 2
_MOST_ROUNDS = 4
_POLL = 0.05
_CODE_PERIOD = 30  # An authenticator app gives a new code after this many seconds.


class UnprovenSlotError(InputError):
    """The slot's URL was not shown to serve its database."""

    def __init__(self, slot: Slot, cause: str, other_way_out: str) -> None:
        way_out = (
            f"Correct the slot's `url` or `database`. If {slot.name} was adopted by mistake, first run "
            f"`paraphe adopt TARGET --remove`, which leaves its data as it is. If both are right, {other_way_out}."
        )
        if slot.original:
            way_out = (
                f"Make each copy serve the database in PARAPHE_SLOT_DATABASE. If it does, {other_way_out}."
            )
        super().__init__(
            f"{cause}, so that URL may serve another database. No write was released, and nothing was erased. "
            f"{way_out}",
            "target",
        )


def browser_login(browser: Client, request: SessionRequest) -> LogIn:
    async def log_in(login: Login | None) -> bool:
        session = await BrowserSession.open(browser, request.model_copy(update={"login": login}))
        await session.close()
        page = session.start_page
        return not page.is_loading and (page.error_status or 0) < HTTPStatus.INTERNAL_SERVER_ERROR

    return lambda login: uninterrupted(log_in(login))


def site_hash(slot: Slot) -> str:
    """Returns the name under which a proof is remembered. It is a hash, because a header may hold a secret."""
    site = [slot.url, sorted(slot.headers.items()), slot.basic_auth and slot.basic_auth.username]
    return hashlib.sha256(json.dumps(site).encode()).hexdigest()


async def plant_marker(journal: Journal, target: Target, slot: Slot) -> Login | None:
    """Returns the login to use. If the target has a marker, seeds a new one, which that login must see."""
    marker = f"paraphe-marker-{secrets.token_hex(4)}"
    if target.marker:
        await journal.seed([target.marker.seed], {"marker": marker})
    return target.marked_login(slot, marker)


async def prove(journal: Journal, target: Target, slot: Slot, log_in: LogIn) -> list[list[Transaction]]:
    """Returns the transactions that came during each login of the proof. Raises UnprovenSlotError if it fails."""
    logins = _Logins(journal, target, log_in)
    if target.marker:
        await _prove_by_marker(journal, target, slot, logins)
    else:
        await _prove_by_lock(journal, slot, logins)
    return logins.transactions


class _Logins:
    """Makes the logins of one proof, and keeps what was written to the database during each."""

    def __init__(self, journal: Journal, target: Target, log_in: LogIn) -> None:
        self._journal, self._login, self._log_in = journal, target.login, log_in
        self._snapshot = ""
        self.transactions: list[list[Transaction]] = []

    async def prepare(self) -> None:
        # A server takes each one-time code once. A login that waited for the next one would seem to stall.
        if self._login and any(step.totp for step in self._login.steps):
            await asyncio.sleep(_CODE_PERIOD - time.time() % _CODE_PERIOD)
        # A login that was given up may go on in the application, so its writes are noted with the next one's.
        self._snapshot = self._snapshot or await self._journal.snapshot()

    async def log_in(self, login: Login | None = None) -> bool:
        return await self._log_in(login or self._login)

    async def note_writes(self) -> None:
        self.transactions.append(await self._journal.transactions_since(self._snapshot))
        self._snapshot = ""


async def _prove_by_marker(journal: Journal, target: Target, slot: Slot, logins: _Logins) -> None:
    await journal.run_request_hooks()  # The marker's page may be in one of the application's caches.
    await logins.prepare()
    async with journal.own_writes_undone():
        login = await plant_marker(journal, target, slot)
        try:
            await logins.log_in(login)
        except InputError as error:
            if not (login and login.expect and login.expect in str(error)):
                raise
            cause = f"After the login, {slot.url} does not show the marker that was stored in {slot.name}"
            raise UnprovenSlotError(slot, cause, "check the target's `login` and `marker`") from None
        await logins.note_writes()


@dataclass(frozen=True)
class _UsualLogin:
    seconds: float
    loads_page: bool


async def _prove_by_lock(journal: Journal, slot: Slot, logins: _Logins) -> None:
    usual, stalls = await _time_login(logins), 0
    for _ in range(_MOST_ROUNDS):
        await logins.prepare()
        result = await _log_in_under_lock(journal, logins, usual)
        if result == "finished":
            cause = f"Logging in at {slot.url} went through while the tables of {slot.name} were locked"
            raise UnprovenSlotError(slot, cause, "give the target a `marker`")
        if result == "stalled":
            await logins.note_writes()
        else:  # The lock can be blamed for a failure only if the login works again without it.
            usual = await _time_login(logins)
        stalls += result != "unclear"
        if stalls == _STALLS_NEEDED:
            return
    cause = f"Logging in at {slot.url} was too unsteady to tell whether a lock on {slot.name} held it up"
    raise UnprovenSlotError(slot, cause, "try again, or give the target a `marker`")


async def _time_login(logins: _Logins) -> _UsualLogin:
    await logins.prepare()
    start = time.monotonic()
    loads_page = await logins.log_in()
    usual = _UsualLogin(time.monotonic() - start, loads_page)
    await logins.note_writes()
    return usual


async def _log_in_under_lock(
    journal: Journal, logins: _Logins, usual: _UsualLogin
) -> Literal["finished", "stalled", "gave_up", "unclear"]:
    """Logs in while the tables are locked, and returns what became of the login.

    It `finished` under the lock, or it `stalled` until the lock was released, or it `gave_up` waiting for the lock.
    The result is `unclear` if it failed with nobody waiting for the lock, or if it went on long after the release.
    """
    long_enough = 2 * usual.seconds + MARGIN
    async with journal.tables_locked() as is_anyone_waiting:
        login = asyncio.ensure_future(_succeeds(logins, usual))
        try:
            start, first_wait = time.monotonic(), None
            while not login.done():
                now = time.monotonic()
                if first_wait is None and await is_anyone_waiting():
                    first_wait = now
                if first_wait and now > max(start + long_enough, first_wait + usual.seconds + MARGIN):
                    break
                await asyncio.wait([login], timeout=_POLL)
        except BaseException:
            login.cancel()
            raise
        if login.done():
            return "finished" if login.result() else "gave_up" if first_wait else "unclear"
    released = time.monotonic()
    has_succeeded = await login
    if time.monotonic() - released > long_enough:
        return "unclear"
    return "stalled" if has_succeeded else "gave_up"


async def _succeeds(logins: _Logins, usual: _UsualLogin) -> bool:
    try:
        return await logins.log_in() or not usual.loads_page
    except BusyError:  # The browser service is full, which says nothing about the database.
        raise
    except ParapheError:
        return False
