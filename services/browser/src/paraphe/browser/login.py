"""Brings a new session to its start page, logged in. The login's requests are left out of the gate's log."""

import time
from collections.abc import Callable
from functools import partial

from paraphe.browser import totp
from paraphe.browser.gate.forwarding import page_address
from paraphe.browser.session import Session
from paraphe.contracts.actions import AnyAction, Goto, Step, Wait
from paraphe.contracts.browser import Login, Observation, SessionRequest
from paraphe.contracts.page_text import was_shown
from paraphe.contracts.wire import origin_of
from paraphe.service.errors import InputError, ParapheError, ServiceError

_PATIENCE = 5.0
_PATIENCE_WHILE_LOADING = 20.0  # A slow application must not be taken for wrong credentials.


async def arrive(session: Session, request: SessionRequest) -> Observation:
    """Opens the first tab, logs in if the request has a login, and returns the start page."""
    await session.tabs.open_first()
    login, start_url = request.login, request.start_url
    if login is None:
        return await _open_start_page(session, request)
    landing = await log_in_unreported(session, login, start_url)
    # The start page is not loaded again if the login has led to it. A single-page application adds a fragment of its
    # own to the URL, and a reload may log it out.
    spellings = {start_url, f"{start_url}/"} if origin_of(start_url) == start_url else {start_url}
    if spellings & {landing.url, landing.url.partition("#")[0]}:
        return landing
    page = await _open_start_page(session, request)
    if asks_to_log_in(page, login) and not asks_to_log_in(landing, login):
        session.forget_log()
        return await log_in_unreported(session, login, start_url)
    return page


async def log_in_unreported(session: Session, login: Login, start_url: str) -> Observation:
    """Logs in while the gate lets the login's writes pass, then takes the login out of the gate's log."""
    earlier = session.reported_count
    session.gate.logging_in = True
    try:
        return await _log_in_with_fresh_code(session, login, start_url)
    finally:
        session.gate.logging_in = False
        session.gate.take_answered()
        session.forget_log(earlier)


async def is_logged_out(session: Session, page: Observation, login: Login) -> bool:
    """Returns whether the start page, which was just loaded, is that of someone who is not logged in."""
    if page.is_loading:
        page = (await session.act(Wait(seconds=_PATIENCE))).observation
    if login.url and login.expect:  # The start page may be public, and not lead to the form.
        return not was_shown(login.expect, [page.tree])
    is_at_the_form = session.gate.login_page in (None, page_address(page.url))
    return is_at_the_form and asks_to_log_in(page, login)


def asks_to_log_in(page: Observation, login: Login) -> bool:
    """Returns whether the page shows the controls of the login's first two steps, and not its `expect` text."""
    if login.expect and was_shown(login.expect, [page.tree]):
        return False
    # One step is not enough: a field alone could be a search for a user's name.
    first_steps = [step for step in login.steps if step.type or step.click][:2]
    return bool(first_steps) and all(_can_play(step, page) for step in first_steps)


def _can_play(step: Step, page: Observation) -> bool:
    return step.can_resolve(page.elements)


async def _open_start_page(session: Session, request: SessionRequest) -> Observation:
    result = await session.act(Goto(url=request.start_url))
    if result.outcome in ("blocked", "failed") and result.observation.url in ("", "about:blank"):
        raise ServiceError(f"The start page did not open. {result.message}")
    if any(event.type == "unreachable" and event.kind == "navigation" for event in result.events):
        raise ServiceError(f"The start page did not open. {result.message}")
    session.forget_log()
    # The reply that creates a session carries no events, so the first action's result reports these.
    session.gate.events[:0] = result.events
    return result.observation


async def _log_in_with_fresh_code(session: Session, login: Login, start_url: str) -> Observation:
    """Logs in, and tries once more with the next one-time code if a login that uses one is refused.

    Servers accept each code only once, and the previous session may have used the current one.
    """
    try:
        return await _log_in(session, login, start_url)
    except InputError:
        if not any(step.totp for step in login.steps):
            raise
    await totp.wait_for_next_code()
    await session.forget_cookies()
    return await _log_in(session, login, start_url)


async def _log_in(session: Session, login: Login, start_url: str) -> Observation:
    """Plays the login's steps, waiting for each control to appear. Returns the page that the login leads to."""

    async def act(action: AnyAction) -> Observation:
        result = await session.act(action)
        if result.outcome != "done":
            raise ServiceError(f"The login failed. {result.message}")
        return result.observation

    async def until(is_ready: Callable[[Observation], bool], page: Observation) -> Observation:
        began = time.monotonic()
        while not is_ready(page):
            has_left_the_form = is_ready is is_logged_in and page.password_field is None
            patience = _PATIENCE_WHILE_LOADING if has_left_the_form or page.is_loading else _PATIENCE
            if (left := began + patience - time.monotonic()) <= 0:
                break
            page = await act(Wait(seconds=min(left, _PATIENCE)))
        return page

    def is_logged_in(page: Observation) -> bool:
        return was_shown(login.expect, [page.tree]) if login.expect else page.password_field is None

    page = await act(Goto(url=start_url))
    if login.url:
        page = await act(Goto(url=login.url))
    form_address = None
    for number, step in enumerate(login.steps, 1):
        page = await until(partial(_can_play, step), page)
        form_address = form_address or (page_address(page.url) if step.type else None)
        try:
            page = await act((await totp.with_code(step)).resolve(page.elements))
        except LookupError as error:
            names = ", ".join([repr(element.name) for element in page.elements if element.name][:15])
            raise _login_error(
                session, f"The login failed at step {number}: {error}. It has: {names}."
            ) from error
    page = await until(is_logged_in, page)
    if is_logged_in(page):
        is_shared = form_address in (page_address(page.url), page_address(start_url))
        session.gate.login_page = None if is_shared else form_address
        return page
    if login.expect:
        raise _login_error(
            session, f"The login failed: {login.expect!r} is not on {page.url}. Check the credentials."
        )
    raise _login_error(
        session, f"The login failed: {page.url} still asks for a password. Check the credentials."
    )


def _login_error(session: Session, message: str) -> ParapheError:
    """Returns an outage if the application answered with a server error, and an input error otherwise.

    Trying again can help if the application is down. It cannot help if the login is wrong.
    """
    return ServiceError(message) if session.tabs.status >= 500 else InputError(message, "login")
