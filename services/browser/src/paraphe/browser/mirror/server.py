"""Relays a person's browser to a slot, adds the slot's headers, and records what the person does there."""

import re
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import replace
from email.message import Message
from pathlib import Path
from urllib.parse import unquote, urlsplit

import httpcore2

from paraphe.browser.gate import upstream
from paraphe.browser.gate.decoding import decode
from paraphe.browser.gate.policy import rule_on
from paraphe.browser.gate.proxy import Connection, Proxy, Request
from paraphe.browser.gate.sockets import Socket
from paraphe.browser.mirror.gestures import gesture_of
from paraphe.browser.mirror.rewriting import Rewriter
from paraphe.browser.page import scripts
from paraphe.browser.page.observer import WATCH
from paraphe.contracts.actions import Gesture
from paraphe.contracts.browser import SessionRequest
from paraphe.contracts.operations import Operation
from paraphe.contracts.wire import origin_of
from paraphe.service.settings import Settings

NoteStatus = Callable[[int], None]
AroundWrite = Callable[[list[Operation], bool], AbstractAsyncContextManager[NoteStatus]]
"""This makes a context that is entered around each request that may write.

It is given the request's operations, and whether a script sent the request. It yields a function that takes the
HTTP status of the answer.
"""
_OWN_PATH = "/.paraphe/recorder.js"
_RECORDER = [Path(__file__).with_name(name).read_text("utf-8") for name in ("recorder.js", "downloads.js")]
_SCRIPT = ";\n".join([WATCH.read_text("utf-8"), scripts.READER, *_RECORDER])
_EMBEDDED = {"image", "font", "style", "script", "video", "audio"}
_SHOWN_TYPES = re.compile(r"text/(html|plain|xml)|image/|application/(xhtml|xml|json)|$")


class Mirror:
    """Serves a slot on loopback, and collects the person's gestures and downloads."""

    def __init__(self, session: SessionRequest, settings: Settings, around_write: AroundWrite) -> None:
        self._session, self._around_write = session, around_write
        self._origin = str(origin_of(session.start_url))
        self._upstream = upstream.Upstream(upstream.Egress.of(settings), session)
        self.gestures: list[Gesture] = []
        self.downloads: list[tuple[str, bytes]] = []
        """This holds the name and the content of each downloaded file."""
        self._fetched: list[tuple[str, bytes]] = []  # A script fetched these downloads, and may yet save them.

    @asynccontextmanager
    async def serving(self) -> AsyncIterator[str]:
        """Runs the mirror while the context is open, and gives the address of the start page."""
        proxy = Proxy(self._handle, self._origin)
        self._address = await proxy.start()
        self._rewriter = Rewriter(self._origin, self._address, _OWN_PATH)
        try:
            yield self._address + urlsplit(self._session.start_url)._replace(scheme="", netloc="").geturl()
        finally:
            await proxy.stop()
            await self._upstream.close()

    async def _handle(self, request: Request, browser: Connection) -> None:
        # Another site in the same browser must not borrow the slot's credentials.
        is_foreign = request.header("origin") not in ("", "null", self._address)
        if is_foreign or request.header("host") != urlsplit(self._address).netloc:
            return await browser.answer(403, f"Open {self._address}")
        if request.target.partition("?")[0] == _OWN_PATH:
            return await self._talk_to_recorder(request, browser)
        request = replace(request, headers=self._rewriter.toward_slot(request.headers))
        operations = decode(request)
        ruling = rule_on(request, operations, self._session)
        if ruling in ("forbid", "drop"):
            return await browser.answer(
                403, "The target's policy stops this request, so no agent could make it."
            )
        try:
            if ruling in ("pass", "read") or request.header("upgrade"):
                return await self._relay(request, browser)
            async with self._around_write(operations, not request.is_document) as note_status:
                return await self._relay(request, browser, note_status)
        except upstream.FAILURES as error:
            return await browser.answer(502, upstream.why_unanswered(error))

    async def _talk_to_recorder(self, request: Request, browser: Connection) -> None:
        """Serves recorder.js on a GET. Any other request is that script's report of a gesture or of a file."""
        if request.method == "GET":
            return await _send(
                browser, request, 200, [(b"content-type", b"text/javascript; charset=utf-8")], _SCRIPT.encode()
            )
        if name := request.target.partition("?download=")[2]:
            self._keep_saved_file(unquote(name), self._rewriter.unmirrored(request.body))
        elif gesture := gesture_of(request.body):
            self.gestures.append(gesture)
        return await browser.answer(204)

    def _keep_saved_file(self, name: str, content: bytes) -> None:
        """Keeps a file that a page saved by itself. If the page had fetched it first, it is still one download."""
        if fetched := next((each for each in self._fetched if each[1] == content), None):
            self._fetched.remove(fetched)
            self.downloads.remove(fetched)
        self.downloads.append((name, content))

    async def _relay(
        self, request: Request, browser: Connection, note_status: NoteStatus | None = None
    ) -> None:
        """Sends a request to the slot, and its answer to the browser. Only a write has `note_status`."""
        async with self._upstream.send(request, note_status is not None, None) as response:
            if note_status:
                note_status(response.status)
            if response.status == 101:
                streams = await browser.switch_protocols(response.headers)
                socket = Socket(request, streams, response.extensions["network_stream"])
                return await socket.run(lambda message, socket: socket.send(message))
            head = Message()
            for name, value in response.headers:
                head[name.decode("latin-1")] = value.decode("latin-1")
            kind = head.get("content-type", "")
            if kind.startswith("text/event-stream") or request.method == "HEAD":
                return await browser.relay(request.method, response)
            body = await response.aread()
        is_attached = (
            head.get_content_disposition() == "attachment" and request.header("sec-fetch-dest") not in _EMBEDDED
        )
        if response.status == 200 and (is_attached or (request.is_document and not _SHOWN_TYPES.match(kind))):
            self.downloads.append((head.get_filename() or urlsplit(request.url).path.rpartition("/")[2], body))
            self._fetched += [] if request.is_document else self.downloads[-1:]
        else:
            body = self._rewriter.body(body, kind, request.is_document)
        return await _send(
            browser, request, response.status, self._rewriter.toward_browser(response.headers), body
        )


async def _send(
    browser: Connection, request: Request, status: int, headers: list[tuple[bytes, bytes]], body: bytes
) -> None:
    async def stream() -> AsyncIterator[bytes]:
        yield body

    headers = [*headers, (b"content-length", str(len(body)).encode())]
    await browser.relay(request.method, httpcore2.Response(status, headers=headers, content=stream()))
