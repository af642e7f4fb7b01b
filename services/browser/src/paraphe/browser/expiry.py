"""Notices that the application has ended a session's login, and logs in again."""

from http import HTTPStatus

from paraphe.browser import login
from paraphe.browser.gate.forwarding import AnsweredWrite, page_address
from paraphe.browser.session import Session
from paraphe.contracts.actions import Goto, Wait
from paraphe.contracts.browser import ActionResult, Observation
from paraphe.service.errors import InputError

_AFTER_A_WRITE = "The login had expired, so the application did not take the write. Do it again."
_AFTER_A_DOUBT = "The login expired around this write. Check whether it was saved before you do it again."
_AFTER_A_READ = "The login had expired. Do the last action again, if it is still needed."


async def watch_login(session: Session, result: ActionResult) -> ActionResult:
    """Returns an action's result, after marking the writes that met a login page, and logging in again if it may.

    The result then shows the page on which the action was made, so that a model never sees the login.
    """
    answered = session.gate.take_answered()
    request, page = session.request, result.observation
    if result.held or page.browser_dialog:
        return result
    shows_login = _shows_login(session, page)
    for write in answered:
        _mark(write, session, page if shows_login else None)
    # A script gets the login page in the background, and the page in view may stay as it is.
    is_turned_away = session.gate.page_tried_to_log_in or any(
        not write.is_document and (_is_unauthorized(write) or _is_sent_to_login(write, session))
        for write in answered
    )
    if not (request.login and request.logs_in_again and (shows_login or is_turned_away)):
        return result
    return await _log_in_again(session, result, answered)


def _shows_login(session: Session, page: Observation) -> bool:
    """Returns whether the page is the login form. If the target has no login, it is any page with a password."""
    if session.request.login is None:
        return page.password_field is not None
    return login.asks_to_log_in(page, session.request.login)


def _mark(write: AnsweredWrite, session: Session, login_form: Observation | None) -> None:
    """Corrects a write's entry. It is unknown, rather than turned away, if it only led to the login by a detour."""
    entry, status, request = write.entry, write.entry.status or 0, session.request
    if login_form and status < HTTPStatus.BAD_REQUEST:
        # Some applications show the form at any address, such as the one that follows a successful write.
        usual_pages = map(page_address, (request.start_url, session.way_back))
        is_direct = page_address(write.location or "") in {page_address(login_form.url)}.difference(usual_pages)
        is_answered_by_login = write.is_document and (status == HTTPStatus.OK or is_direct)
        if request.login and (is_answered_by_login or _is_sent_to_login(write, session)):
            entry.answer = "login"
        elif request.login or write.is_document:
            entry.answer = entry.answer or "doubt"
    elif write.is_document and _is_sent_to_login(write, session):
        entry.answer = None  # The login page sent a logged-in user on to another.


def _is_unauthorized(write: AnsweredWrite) -> bool:
    return write.entry.status == HTTPStatus.UNAUTHORIZED


def _is_sent_to_login(write: AnsweredWrite, session: Session) -> bool:
    return write.location is not None and page_address(write.location) == session.gate.login_page


async def _log_in_again(session: Session, result: ActionResult, answered: list[AnsweredWrite]) -> ActionResult:
    """Logs in and goes back, if the start page asks for a login too.

    A page can imitate a login form, so the credentials are never typed into the page that raised the suspicion.
    """
    request, way_back = session.request, session.way_back or session.request.start_url
    assert request.login
    earlier = session.reported_count - len(result.events)
    start = await session.reload(request.start_url)
    # After a 401, a script may ask only for the password, in a form that is not that of the login.
    asks_again = any(map(_is_unauthorized, answered)) and start.observation.password_field is not None
    is_expired = not start.held and (
        asks_again
        or session.gate.page_tried_to_log_in
        or await login.is_logged_out(session, start.observation, request.login)
    )
    if is_expired:
        for write in answered:
            if _is_sent_to_login(write, session):
                write.entry.answer = "login"
        await session.start_afresh()
        try:
            await login.log_in_unreported(session, request.login, request.start_url)
        except InputError as error:
            raise InputError(f"The login expired, and could not be renewed. {error}", "login") from None
        await session.tabs.forget_history()
        session.gate.page_tried_to_log_in = False
    session.report_again_from(earlier)
    # Loading the page once more would log out an application that keeps its token in memory.
    is_back = is_expired and session.tabs.current.url == way_back
    again = await session.act(Wait(seconds=0) if is_back else Goto(url=way_back))
    if is_expired:
        again.logged_in_again = True
        if not again.held:
            again.outcome, again.message = "failed", _advice(answered)
    return again


def _advice(answered: list[AnsweredWrite]) -> str:
    if not answered:
        return _AFTER_A_READ
    is_certain = all(write.entry.answer == "login" or _is_unauthorized(write) for write in answered)
    return _AFTER_A_WRITE if is_certain else _AFTER_A_DOUBT
