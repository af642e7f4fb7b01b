"""Finds the replicas that share a service's host name, and notices those that are gone."""

import asyncio
import ipaddress
import socket
import time
from functools import cached_property

import httpx2

from paraphe.service.errors import ServiceError

SEARCH_LIMIT = 30.0  # DNS may list a replica for this many seconds after it has gone.
READY_LIMIT = 2.0
SHUN_SECONDS = 10.0
WATCH_INTERVAL = 2.0
WATCH_TIMEOUT = httpx2.Timeout(10, connect=5)
_SEARCH_INTERVAL = 0.5


class Replicas:
    """Chooses among the addresses of one host name. Without it, kept-alive connections would all stay with one."""

    def __init__(self, name: str, url: str) -> None:
        self._name, self._url = name, url
        self._turn = 0
        self._shunned_until: dict[str, float] = {}

    @cached_property
    def _probes(self) -> httpx2.AsyncClient:
        """Returns a client that keeps no connection, since an old one says nothing of whether its host is there."""
        limits = httpx2.Limits(max_connections=None, max_keepalive_connections=0)
        return httpx2.AsyncClient(limits=limits, trust_env=False, verify=False)  # It never speaks TLS.

    async def next_ready(self) -> str:
        """Returns the URL of each replica that takes new work, in turn. Raises ServiceError if none comes in time."""
        if not _may_name_several(httpx2.URL(self._url)):
            return self._url
        deadline = time.monotonic() + SEARCH_LIMIT
        while time.monotonic() < deadline:
            for url in await self._candidates():
                if await self._is_ready(url):
                    return url
                self._shunned_until[url] = time.monotonic() + SHUN_SECONDS
            await asyncio.sleep(_SEARCH_INTERVAL)
        raise ServiceError(f"The {self._name} at {self._url} did not answer: no address of that name is ready.")

    async def until_gone(self, url: httpx2.URL, even_if_only_frozen: bool) -> None:
        """Returns once the replica at that URL has twice in a row been out of reach.

        A host that vanishes closes no connection, so a call to it would otherwise wait for its whole timeout.
        """
        misses = 0
        await asyncio.sleep(WATCH_INTERVAL)
        while misses < 2:
            try:
                await self._probes.get(url.join("/healthz"), timeout=WATCH_TIMEOUT)
            except httpx2.TransportError as error:
                is_frozen = isinstance(error, httpx2.ReadTimeout)
                misses = 0 if is_frozen and not even_if_only_frozen else misses + 1
            else:
                misses = 0
                await asyncio.sleep(WATCH_INTERVAL)

    async def _candidates(self) -> list[str]:
        """Returns the URL of each address, from the one whose turn it is. Those that have just failed come last."""
        url, now = httpx2.URL(self._url), time.monotonic()
        try:
            found = await asyncio.get_running_loop().getaddrinfo(url.host, None, type=socket.SOCK_STREAM)
        except OSError:  # The name has no address while no replica is up.
            return []
        # A replica with an address of each family must not count twice.
        found = [entry for entry in found if entry[0] == socket.AF_INET] or found
        urls = sorted({str(url.copy_with(host=address[0])) for *_, address in found})
        self._shunned_until = {each: until for each, until in self._shunned_until.items() if until > now}
        trusted = [each for each in urls if each not in self._shunned_until]
        self._turn += 1
        first = self._turn % max(1, len(trusted))
        return [*trusted[first:], *trusted[:first], *(each for each in urls if each not in trusted)]

    async def _is_ready(self, url: str) -> bool:
        try:
            reply = await self._probes.get(f"{url}/readyz", timeout=READY_LIMIT)
            if reply.status_code == 404:  # It is of an earlier version.
                reply = await self._probes.get(f"{url}/healthz", timeout=READY_LIMIT)
        except httpx2.TransportError:
            return False
        # The address of a replica that has gone may already be another service's. A trial agent passes for an agent.
        return reply.is_success and f'{self._name}"' in reply.text


def _may_name_several(url: httpx2.URL) -> bool:
    if (
        url.scheme == "https" or url.host == "localhost"
    ):  # A certificate is for the name, and not for an address.
        return False
    try:
        ipaddress.ip_address(url.host)
    except ValueError:
        return True
    return False
