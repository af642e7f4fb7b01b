"""Sends the requests that the gate lets through, and logs what became of each."""

import asyncio
from collections.abc import Awaitable, Callable
from urllib.parse import urldefrag, urljoin

import httpcore2

from paraphe.browser.gate import upstream
from paraphe.browser.gate.log import EventLog, GatedRequest
from paraphe.browser.gate.proxy import Connection, Request, TooLargeError
from paraphe.browser.gate.sockets import Socket, SocketClosedError
from paraphe.contracts.browser import GateEvent

POLL_AFTER = 5.0
"""An action waits this many seconds for a script's allowed request, and then takes it for a long poll."""
_READ_LIMIT = 60.0
_GATEWAY_ERRORS = (502, 503, 504)
_SEND_AGAIN = (307, 308)
_IN_DOUBT = "may or may not have been applied"
AnswerListener = Callable[[str, str, bytes], None]
"""A listener is called with the URL, the content type and the body of each answer."""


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
                return self._log_answer(gated, entry, None)
            read_timeout = None if may_poll else self._write_timeout
            async with self._application.send(gated.request, True, read_timeout) as response:
                if timer:
                    timer.cancel()
                gated.resend_to = _where_to_send_again(gated.request, response)
                self._log_answer(gated, entry, response.status)
                await self._relay(gated, response, chromium)
        except (SocketClosedError, *upstream.FAILURES) as error:
            self._log_no_answer(gated, entry, error)
            await _answer_bad_gateway(chromium)
        finally:
            if timer:
                timer.cancel()
            self._log.settle(gated)

    def _stop_waiting_later(self, gated: GatedRequest) -> asyncio.TimerHandle:
        """Starts a timer after which actions stop waiting for a request, since it seems to be a long poll.

        The endpoint is remembered, so its later polls are not waited for at all.
        """
        endpoint = tuple(part for each in gated.operations for part in (each.method, each.path, each.name))

        def stop_waiting() -> None:
            self._polls.add(endpoint)
            self._log.settle(gated)

        return asyncio.get_running_loop().call_later(0 if endpoint in self._polls else POLL_AFTER, stop_waiting)

    def _log_answer(self, gated: GatedRequest, entry: GateEvent | None, status: int | None) -> None:
        """Logs that a write was answered. After a 502, 503 or 504, its outcome is unknown."""
        gated.status = status
        answer = f"; the application answered {status}" if status else ""
        if names := [operation.name for operation in gated.operations if operation.name]:
            answer = f" ({', '.join(names)}){answer}"  # A call's URL does not say what it does.
        if status in _GATEWAY_ERRORS:
            self._log_unknown_outcome(
                gated, entry, f"the application answered {status}; the write {_IN_DOUBT}", status
            )
        elif entry:
            entry.status = status
            self._log.set_message(entry, f"{gated.release_reason} and sent{answer}")
        else:
            self._log.note_request("sent", gated, f"approved and sent{answer}", status=status)
        self._log.settle(gated)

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
                kinds = (
                    value.decode("latin-1")
                    for name, value in response.headers
                    if name.lower() == b"content-type"
                )
                self.listener(request.url, next(kinds, "text/html"), bytes(copy))


def _where_to_send_again(request: Request, response: httpcore2.Response) -> str | None:
    locations = [value.decode("latin-1") for name, value in response.headers if name.lower() == b"location"]
    if response.status not in _SEND_AGAIN or not locations:
        return None
    return urldefrag(urljoin(request.url, locations[0])).url


def _explain_failure(error: Exception) -> str:
    if isinstance(error, SocketClosedError):
        return "the socket had closed; nothing was sent"
    return upstream.why_unanswered(error)


async def _answer_bad_gateway(chromium: Connection | Socket) -> None:
    """Answers Chromium with a 502. If the connection were just closed, Chromium would send the request again."""
    if isinstance(chromium, Connection):
        await chromium.answer(502, "The application did not answer.")
