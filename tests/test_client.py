"""How a client chooses among the replicas of one name, and gives up on those that are gone."""

import asyncio
import json
import socket
from contextlib import AsyncExitStack, asynccontextmanager

import httpx2
import pytest

from paraphe.service import replicas
from paraphe.service.client import Client
from paraphe.service.errors import ServiceError
from paraphe.stack.processes import free_ports


class Replica:
    """Answers as a browser service would, in one of several states. It never answers a request for `/slow`."""

    def __init__(self, state):
        self.state, self.asked, self.waiting = state, 0, asyncio.Event()

    async def answer(self, reader, writer):
        request = await reader.readuntil(b"\r\n\r\n")
        self.asked += 1
        if self.state == "frozen" or b"/slow" in request:
            self.waiting.set()
            await reader.read()
        else:
            body = json.dumps({"service": "evaluator" if self.state == "another service" else "browser"})
            status = 503 if self.state == "stopping" else 200
            writer.write(f"HTTP/1.1 {status} -\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode())
        writer.close()


@asynccontextmanager
async def replicas_in(monkeypatch, *states, **options):
    """Gives a client, and one replica in each state, on the loopback addresses from 127.0.0.2 on."""
    (port,), started = free_ports(1), {f"127.0.0.{n}": Replica(state) for n, state in enumerate(states, 2)}
    hosts = list(started)

    def resolve(*_):
        hosts.reverse()
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (host, 0)) for host in hosts]

    async with AsyncExitStack() as resources:
        for host, replica in started.items():
            replica.server = await asyncio.start_server(replica.answer, host, port)
            resources.callback(replica.server.close)
            if replica.state == "dead":
                replica.server.close()
        monkeypatch.setattr(socket, "getaddrinfo", resolve)
        async with Client("browser", f"http://browser:{port}", "token", **options) as client:
            yield client, list(started.values())


async def turns(client, count):
    return [httpx2.URL(await client.next_replica()).host for _ in range(count)]


def test_replicas_take_turns_whatever_order_the_resolver_gives(monkeypatch):
    async def scenario():
        async with replicas_in(monkeypatch, "ready", "ready") as (client, _):
            assert await turns(client, 4) == ["127.0.0.3", "127.0.0.2"] * 2

    asyncio.run(scenario())


@pytest.mark.parametrize("url", ["https://browser", "http://localhost:8702", "http://127.0.0.1:8702"])
def test_an_address_and_a_name_with_a_certificate_are_used_as_they_are(url):
    assert asyncio.run(Client("browser", url, "token").next_replica()) == url


@pytest.mark.parametrize("state", ["dead", "frozen", "stopping", "another service"])
def test_a_listed_address_that_takes_no_work_gets_none_and_is_not_asked_each_time(monkeypatch, state):
    async def scenario():
        async with replicas_in(monkeypatch, "ready", state) as (client, (_, unfit)):
            assert await turns(client, 4) == ["127.0.0.2"] * 4
            assert unfit.asked <= 1

    monkeypatch.setattr(replicas, "READY_LIMIT", 0.5)
    asyncio.run(scenario())


def test_a_client_waits_for_a_replica_to_be_ready_but_not_for_ever(monkeypatch):
    async def scenario():
        async with replicas_in(monkeypatch, "stopping") as (client, (only,)):
            searching = asyncio.create_task(turns(client, 1))
            while not only.asked:
                await asyncio.sleep(0.01)
            only.state = "ready"
            assert await searching == ["127.0.0.2"]
            only.state = "stopping"
            monkeypatch.setattr(replicas, "SEARCH_LIMIT", 0.1)
            with pytest.raises(ServiceError, match="no address of that name is ready"):
                await client.next_replica()

    asyncio.run(scenario())


@pytest.mark.parametrize(
    ("fault", "any_replica", "gives_up"),
    [("vanishes", False, True), ("freezes", True, True), ("freezes", False, False), ("none", True, False)],
)
def test_a_call_under_way_ends_when_its_replica_is_lost(monkeypatch, fault, any_replica, gives_up):
    """A frozen browser is waited for, since it could still send the write that it was told to release."""

    async def scenario():
        async with replicas_in(monkeypatch, "ready", any_replica=any_replica) as (client, (only,)):
            calling = asyncio.create_task(client.call("GET", f"{await client.next_replica()}/slow"))
            await only.waiting.wait()
            if fault == "vanishes":
                only.server.close()  # The call's own connection stays open, as when a host is cut off.
            elif fault == "freezes":
                only.state = "frozen"
            enough_probes = only.asked + 4
            while not calling.done() and only.asked < enough_probes:
                await asyncio.sleep(0.01)
            assert calling.done() == gives_up
            if gives_up:
                assert "did not answer: TimeoutError" in str(calling.exception())
            calling.cancel()

    monkeypatch.setattr(replicas, "WATCH_INTERVAL", 0.01)
    monkeypatch.setattr(replicas, "WATCH_TIMEOUT", httpx2.Timeout(5 if fault == "none" else 0.1, connect=5))
    asyncio.run(scenario())
