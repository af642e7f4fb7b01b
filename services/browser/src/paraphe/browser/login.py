"""Brings a new session to its start page, logged in. None of it is reported."""

from paraphe.browser import totp
from paraphe.browser.session import Session
from paraphe.contracts.actions import AnyAction, Goto
from paraphe.contracts.browser import Login, Observation, SessionRequest
from paraphe.service.errors import InputError, ParapheError, ServiceError
from paraphe.service.text import was_shown


async def arrive(session: Session, request: SessionRequest) -> Observation:
    await session.tabs.open_blank()
    if request.login:
        session.gate.logging_in = True
        page = await _log_in_with_fresh_code(session, request.login, request.start_url)
        session.gate.logging_in = False
        session.forget_log()
        if page.url == request.start_url:
            return page
    result = await session.act(Goto(url=request.start_url))
    if result.outcome in ("blocked", "failed") and result.observation.url in ("", "about:blank"):
        raise ServiceError(f"The start page did not open. {result.message}")
    if any(event.type == "unreachable" and event.kind == "navigation" for event in result.events):
        raise ServiceError(f"The start page did not open. {result.message}")
    session.forget_log()
    session.gate.events[:0] = result.events  # creation has no events of its own: the first action tells them
    return result.observation


async def _log_in_with_fresh_code(session: Session, login: Login, start_url: str) -> Observation:
    """Servers take each one-time code once, and the session before this one may have used it."""
    try:
        return await _log_in(session, login, start_url)
    except InputError:
        if not any(step.totp for step in login.steps):
            raise
    await totp.wait_for_next_code()
    await session.forget_cookies()
    return await _log_in(session, login, start_url)


async def _log_in(session: Session, login: Login, start_url: str) -> Observation:
    async def act(action: AnyAction) -> Observation:
        result = await session.act(action)
        if result.outcome != "done":
            raise ServiceError(f"The login failed. {result.message}")
        return result.observation

    page = await act(Goto(url=start_url))
    if login.url:
        page = await act(Goto(url=login.url))
    for number, step in enumerate(login.steps, 1):
        try:
            page = await act((await totp.with_code(step)).resolve(page.elements))
        except LookupError as error:
            names = ", ".join(repr(element.name) for element in page.elements[:15])
            raise _refused(page, f"The login failed at step {number}: {error}. It has: {names}.") from error
    if login.expect and not was_shown(login.expect, [page.tree]):
        raise _refused(page, f"The login failed: {login.expect!r} is not on {page.url}. Check the credentials.")
    if not login.expect and any(f" password {state}" in page.tree for state in ("empty", "filled")):
        raise _refused(page, f"The login failed: {page.url} still asks for a password. Check the credentials.")
    return page


def _refused(page: Observation, message: str) -> ParapheError:
    """Trying again can help if the application is down. It cannot if the login is wrong."""
    return ServiceError(message) if page.tree.startswith("[HTTP 5") else InputError(message, "login")
