import asyncio
import socket

import pytest

from paraphe.service.client import Client


@pytest.mark.parametrize(
    ("url", "hosts", "expected"),
    [
        ("http://browser:8702", ["127.0.0.3", "127.0.0.2"], ["http://127.0.0.3:8702", "http://127.0.0.2:8702"]),
        ("http://browser:8702", ["127.0.0.2", "127.0.0.2"], ["http://browser:8702"] * 2),
        ("https://browser", ["127.0.0.3", "127.0.0.2"], ["https://browser"] * 2),
    ],
)
def test_replicas_take_turns_whatever_order_the_resolver_gives(monkeypatch, url, hosts, expected):
    def resolve(*_):
        hosts.reverse()
        return [(socket.AF_INET, socket.SOCK_STREAM, 0, "", (host, 0)) for host in hosts]

    async def four_turns():
        async with Client("browser", url, "token") as client:
            return [await client.next_replica() for _ in range(4)]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    assert asyncio.run(four_turns()) == expected * 2
