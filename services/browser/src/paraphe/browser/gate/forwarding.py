"""Sends the requests that the gate lets through, and logs what became of each."""

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from urllib.parse import urldefrag, urljoin

import httpcore2

from paraphe.browser.gate import upstream
from paraphe.browser.gate.answers import sign_in_body
from paraphe.browser.gate.log import EventLog, GatedRequest
from paraphe.browser.gate.proxy import MAX_BODY, Connection, Request, TooLargeError
from paraphe.browser.gate.sockets import Socket, SocketClosedError
from paraphe.contracts.browser import AnswerSign, GateEvent

POLL_AFTER = 5.0
"""An action waits this many seconds for a script's allowed request, and then takes it for a long poll."""
_READ_LIMIT = 60.0
_MOST_ANSWERS_KEPT = 100
_GATEWAY_ERRORS = (502, 503, 504)
_SEND_AGAIN = (307, 308)
_IN_DOUBT = "may or may not have been applied"
AnswerListener = Callable[[str, str, bytes], None]
"""A listener is called with the URL, the content type and the body of each answer."""


@dataclass
class AnsweredWrite:
    """Holds a write's entry in the log, with what tells whether it met the login page."""

    entry: GateEvent
    is_document: bool
    location: str | None
    """The answer redirects to this URL."""


def page_address(url: str) -> str:
    """Returns a URL without its query, its fragment and its final slash."""
    return urldefrag(url).url.partition("?")[0].rstrip("/")


class RequestForwarder:
    """Forwards requests to the application, and relays its answers to Chromium."""

    def __init__(
        self,
        application: upstream.Upstream,
        log: EventLog,
        write_timeout: float,
        judge_message: Callable[[Request, Socket], Awaitable[None]],
    ) -> None:
        self._application, self._log = application, log
        self._write_timeout, self._judge_message = write_timeout, judge_message
        self._polls: set[tuple[str | None, ...]] = set()
        self.listener: AnswerListener | None = None
        self.login_page: str | None = None
        """This is the address of the login form, if it has one of its own."""
        self.answered: deque[AnsweredWrite] = deque(maxlen=_MOST_ANSWERS_KEPT)

    async def read(self, gated: GatedRequest, chromium: Connection | Socket) -> None:
        """Forwards a request that only reads. It is logged here only if it fails."""
        request = gated.request
        # A script's POST that reads may be a long poll, which ends with the session.
        read_timeout = _READ_LIMIT if request.is_document or request.method == "GET" else None
        try:
            if isinstance(chromium, Socket):
                return await chromium.send(request)
            async with self._application.send(request, False, read_timeout) as response:
                if response.status in _GATEWAY_ERRORS:
                    message = f"the application answered {response.status}; it is unavailable"
                    self._log.note_request("unreachable", gated, message, gated.read_kind, response.status)
                await self._relay(gated, response, chromium)
        except (SocketClosedError, *upstream.FAILURES) as error:
            self._log.note_request("unreachable", gated, _explain_failure(error), gated.read_kind)
            await _answer_bad_gateway(chromium)

    async def write(self, gated: GatedRequest, chromium: Connection | Socket, may_poll: bool = False) -> None:
        """Forwards a write, once, and logs its outcome.

        An approved write is logged when it is answered. A write that was not held is logged before it is sent,
        because it may never be answered. With `may_poll`, the request may be a long poll, and has no time
        limit.
        """
        entry = None
        self._log.unsettled.add(gated)
        if gated.held_id is None:
            entry = self._log.note_request("allowed", gated, f"{gated.release_reason} and sent; no answer yet")
        timer = self._stop_waiting_later(gated) if may_poll else None
        try:
            if isinstance(chromium, Socket):
                await chromium.send(gated.request)
                self._log_answer(gated, entry, None)
                return
            read_timeout = None if may_poll else self._write_timeout
            async with self._application.send(
                _accepting_only_gzip(gated.request), True, read_timeout
            ) as response:
                location = _location_of(gated.request, response)
                sign, response = await self._read_answer(gated, response, location)
                if timer:
                    timer.cancel()
                gated.resend_to = location if response.status in _SEND_AGAIN else None
                if logged := self._log_answer(gated, entry, response.status, sign):
                    self.answered.append(AnsweredWrite(logged, gated.request.is_document, location))
                await self._relay(gated, response, chromium)
        except (SocketClosedError, *upstream.FAILURES) as error:
            self._log_no_answer(gated, entry, error)
            await _answer_bad_gateway(chromium)
        finally:
            if timer:
                timer.cancel()
            self._log.settle(gated)

    async def _read_answer(
        self, gated: GatedRequest, response: httpcore2.Response, location: str | None
    ) -> tuple[AnswerSign | None, httpcore2.Response]:
        """Returns what an answer shows beyond its status, and the answer to relay, since a JSON body is read here."""
        if location and page_address(location) == self.login_page:
            return "doubt", response
        is_json = _header(response, b"content-type").partition(";")[0].strip().lower().endswith("json")
        if not (is_json and 200 <= response.status < 300):
            return None, response
        body = bytearray()
        async for chunk in response.aiter_stream():
            body += chunk
            if len(body) > MAX_BODY:  # Relaying it will report its size.
                break
        copy = httpcore2.Response(response.status, headers=response.headers, content=bytes(body))
        return sign_in_body(gated.operations, response.headers, bytes(body)), copy

    def _stop_waiting_later(self, gated: GatedRequest) -> asyncio.TimerHandle:
        """Starts a timer after which actions stop waiting for a request, since it seems to be a long poll.

        The endpoint is remembered, so its later polls are not waited for at all.
        """
        endpoint = tuple(part for each in gated.operations for part in (each.method, each.path, each.name))

        def stop_waiting() -> None:
            self._polls.add(endpoint)
            self._log.settle(gated)

        return asyncio.get_running_loop().call_later(0 if endpoint in self._polls else POLL_AFTER, stop_waiting)

    def _log_answer(
        self, gated: GatedRequest, entry: GateEvent | None, status: int | None, sign: AnswerSign | None = None
    ) -> GateEvent | None:
        """Logs that a write was answered, and returns its entry. After a 502, 503 or 504, it logs it as unknown."""
        gated.status = status
        answer = f"; the application answered {status}" if status else ""
        if sign == "error":
            answer += ", with an error inside"
        if names := [operation.name for operation in gated.operations if operation.name]:
            answer = f" ({', '.join(names)}){answer}"  # A call's URL does not say what it does.
        if status in _GATEWAY_ERRORS:
            self._log_unknown_outcome(
                gated, entry, f"the application answered {status}; the write {_IN_DOUBT}", status
            )
            entry = None
        elif entry:
            entry.status, entry.answer = status, sign
            self._log.set_message(entry, f"{gated.release_reason} and sent{answer}")
        else:
            entry = self._log.note_request("sent", gated, f"approved and sent{answer}", status=status)
            entry.answer = sign
        self._log.settle(gated)
        return entry

    def _log_no_answer(self, gated: GatedRequest, entry: GateEvent | None, error: Exception) -> None:
        """Logs a write that got no answer: as unreachable if it was never sent, and otherwise as unknown."""
        if isinstance(error, (SocketClosedError, *upstream.NEVER_SENT)):
            if entry:
                self._log.withdraw(entry)
            self._log.note_request("unreachable", gated, _explain_failure(error))
        else:
            cause = upstream.cause_of(error)
            if isinstance(error, httpcore2.ReadTimeout):
                cause = f"PARAPHE_WRITE_TIMEOUT is {self._write_timeout:g} s"
            self._log_unknown_outcome(
                gated, entry, f"sent, with no answer that could be read ({cause}); it {_IN_DOUBT}"
            )
        self._log.settle(gated)

    def _log_unknown_outcome(
        self, gated: GatedRequest, entry: GateEvent | None, message: str, status: int | None = None
    ) -> None:
        """Logs that a write may or may not have been applied."""
        if entry and gated not in self._log.unsettled:
            # A long poll that nobody waits for often ends this way. Its `allowed` event stays, and the task goes on.
            self._log.note_request("unreachable", gated, message, "subresource", status)
            return
        if entry:
            self._log.withdraw(entry)
        self._log.note_request("unknown", gated, message, status=status)

    async def _relay(self, gated: GatedRequest, response: httpcore2.Response, chromium: Connection) -> None:
        """Passes an answer on to Chromium. If the answer opens a WebSocket, runs the socket until it closes."""
        request = gated.request
        if response.status == 101:
            streams = await chromium.switch_protocols(response.headers)
            await Socket(request, streams, response.extensions["network_stream"]).run(self._judge_message)
            return
        copy = bytearray() if self.listener else None
        try:
            await chromium.relay(request.method, response, copy)
        except TooLargeError as error:
            self._log.note_request("unreachable", gated, str(error), gated.read_kind)
        except upstream.FAILURES as error:
            if request.is_document:  # Half a page must not be taken for the whole.
                message = f"the answer was cut short ({upstream.cause_of(error)})"
                self._log.note_request("unreachable", gated, message, "navigation")
        finally:
            if self.listener and copy:
                self.listener(request.url, _header(response, b"content-type") or "text/html", bytes(copy))


def _header(response: httpcore2.Response, wanted: bytes) -> str:
    return next((value.decode("latin-1") for name, value in response.headers if name.lower() == wanted), "")


def _location_of(request: Request, response: httpcore2.Response) -> str | None:
    """Returns the URL to which an answer redirects, or None."""
    location = _header(response, b"location")
    if not (location and 300 <= response.status < 400):
        return None
    try:
        return urldefrag(urljoin(request.url, location)).url
    except ValueError:
        return None


def _accepting_only_gzip(request: Request) -> Request:
    """Returns a copy of a request that accepts no compression but gzip, so that the gate can read its answer."""
    headers = [(name, b"gzip" if name == b"accept-encoding" else value) for name, value in request.headers]
    return replace(request, headers=headers)


def _explain_failure(error: Exception) -> str:
    if isinstance(error, SocketClosedError):
        return "the socket had closed; nothing was sent"
    return upstream.why_unanswered(error)


async def _answer_bad_gateway(chromium: Connection | Socket) -> None:
    """Answers Chromium with a 502. If the connection were just closed, Chromium would send the request again."""
    if isinstance(chromium, Connection):
        await chromium.answer(502, "The application did not answer.")
