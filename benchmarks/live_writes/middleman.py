"""Stands between the browser and an application, so that a fault can strike at a chosen point of a request."""

from collections.abc import Callable

import httpx2

from support.sites import Received, Site

Answer = tuple[int, dict[str, str], bytes]
Fault = Callable[[Received, Callable[[], Answer]], Answer | None]
"""A fault gets a request and the function that forwards it. It returns the answer, or None to cut the connection."""
_NOT_RELAYED = ("content-length", "content-encoding", "transfer-encoding", "connection", "date", "server")


class Middleman(Site):
    def __init__(self, origin: str) -> None:
        super().__init__()
        self._origin = origin
        self._transport = httpx2.HTTPTransport(limits=httpx2.Limits(max_keepalive_connections=0))
        self.fault: Fault | None = None

    def answer(self, request: Received) -> Answer | None:
        return self.fault(request, lambda: self._forward(request)) if self.fault else self._forward(request)

    def _forward(self, request: Received) -> Answer:
        sent = httpx2.Request(
            request.method, self._origin + request.path, headers=request.headers, content=request.body
        )
        reply = self._transport.handle_request(sent)
        headers: dict[str, str] = {}
        for name, value in reply.headers.multi_items():
            if name not in _NOT_RELAYED:
                # The server takes a mapping, so a second cookie goes under another spelling of its header.
                headers[name.upper() if name.title() in headers else name.title()] = value
        return reply.status_code, headers, reply.read()
