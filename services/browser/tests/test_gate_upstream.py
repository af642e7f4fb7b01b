"""Checks how a gate reaches the application. In most tests, a plain HTTP client takes Chromium's place."""

import asyncio
import socket
import ssl
import threading
from contextlib import suppress

import httpx2
import pytest
from pydantic import ValidationError

from paraphe.browser.gate import forwarding, proxy
from paraphe.browser.gate.gate import Gate
from paraphe.browser.gate.page_view import FieldView, FormView, PageView
from paraphe.browser.gate.upstream import Egress
from paraphe.contracts.browser import GateRelease, SessionRequest
from paraphe.service.secrets import Secrets
from paraphe.service.settings import Settings
from support.harness import Tab, until
from support.sites import Site, write_certificate


def through_gate(url, method="GET", rules=(), headers=None, **settings):
    """Approves what is held. Returns the answer, or None if it was cut short, and the gate's events."""

    async def send():
        options = Settings(**settings)
        session = SessionRequest(start_url=url, allowed_origins=[url], policy={"rules": rules})
        gate = Gate(session, Secrets([]), Egress.of(options), 60, options.write_timeout)
        approve = GateRelease(allow=True)
        gate.listen_to_changes(lambda: [gate.approvals.release(each, approve) for each in list(gate.holds)])
        async with httpx2.AsyncClient(
            proxy=await gate.start(), verify=False, trust_env=False, timeout=60
        ) as client:
            answer = None
            with suppress(httpx2.RemoteProtocolError):
                answer = await client.request(method, f"{url}/a?b=1", headers=headers)
        await gate.stop()
        return answer, gate.events

    return asyncio.run(send())


def test_a_space_before_a_header_s_colon_is_read_as_browsers_do(site):
    site.pages["/a"] = 200, {"X-Foo ": "bar"}, "page\nkey : value"
    answer, _ = through_gate(site.url)
    assert (answer.headers["x-foo"], answer.text) == ("bar", "page\nkey : value")


def test_an_answer_that_is_not_http_is_said_to_be_so(site):
    site.pages["/a"] = 200, {"X Foo": "bar"}, "page"
    assert "not valid HTTP" in through_gate(site.url)[1][0].message


def test_an_answer_that_is_too_large_is_cut_off_and_logged(site, monkeypatch):
    monkeypatch.setattr(proxy, "MAX_BODY", 2**20)
    site.pages["/a"] = 200, {}, bytes(2**20 + 1)
    answer, (event,) = through_gate(site.url)
    assert answer is None and event.type == "unreachable" and "over 1 MiB" in event.message


def test_a_page_that_is_cut_short_is_logged_as_a_fault(site):
    site.pages["/a"] = 200, {"Content-Length": 999}, "half"
    answer, (event,) = through_gate(site.url, headers={"Upgrade-Insecure-Requests": "1"})
    assert answer is None and event.is_fault and "cut short" in event.message


def test_an_ipv6_host_keeps_its_brackets(stack):
    try:
        site = Site(host="::1")
    except OSError:
        pytest.skip("this machine has no IPv6 loopback")
    with site:
        Tab(stack.browser, site.url, [site.url]).close()
    assert site.received[0].headers["host"] == f"[::1]:{site.port}"


def test_a_private_ca_is_not_held_to_the_strict_profile(monkeypatch, tmp_path):
    """Python 3.13 turns that profile on by default."""
    strict = ssl.create_default_context()
    strict.verify_flags |= ssl.VERIFY_X509_STRICT
    monkeypatch.setattr(ssl, "create_default_context", lambda: strict)
    context = Egress.of(Settings(ca_file=write_certificate(tmp_path / "ca.pem"))).tls
    assert not context.verify_flags & ssl.VERIFY_X509_STRICT and context.verify_mode == ssl.CERT_REQUIRED


def test_an_upstream_proxy_carries_all_but_the_hosts_that_bypass_it(site, foreign):
    proxy_url = foreign.url.replace("//", "//ada:p%40ss@")
    through_gate(site.url, "POST", upstream_proxy=proxy_url)
    (request,) = foreign.received
    assert (request.path, request.headers["proxy-authorization"]) == (f"{site.url}/a?b=1", "Basic YWRhOnBAc3M=")
    assert site.received == []
    through_gate(site.url, upstream_proxy=proxy_url, upstream_proxy_bypass="other.test, 127.0.0.1")
    assert (len(site.received), len(foreign.received)) == (1, 1)


def test_a_proxy_s_refusal_is_named_and_the_write_is_known_to_be_unsent(site, foreign):
    foreign.pages[f"{site.url}/a"] = 407, {}, ""
    for url in (site.url, site.url.replace("http", "https")):
        event = through_gate(url, "POST", upstream_proxy=foreign.url)[1][-1]
        assert event.type == "unreachable" and "upstream proxy refused" in event.message


def test_a_wrong_proxy_setting_is_refused_without_being_quoted():
    with pytest.raises(ValidationError, match="must be an http") as refusal:
        Settings(upstream_proxy="socks5://ada:canary@proxy.test")
    assert "canary" not in str(refusal.value)


def test_a_write_past_its_limit_is_unknown_and_names_its_hold_and_the_setting(site):
    over = threading.Event()
    site.pages["/a"] = lambda _: str(over.wait(60))
    held, fate = through_gate(site.url, "POST", write_timeout=0.2)[1]
    over.set()
    assert (fate.type, fate.held_id) == ("unknown", held.held_id) and "PARAPHE_WRITE_TIMEOUT" in fate.message


def test_an_allowed_write_has_one_event_whatever_its_fate(site):
    def fates(url):
        return [(each.type, each.status) for each in through_gate(url, "POST", [{"action": "allow"}])[1]]

    assert fates(site.url) == [("allowed", 200)]
    site.pages["/a"] = None
    assert fates(site.url) == [("unknown", None)]
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        assert fates(f"http://127.0.0.1:{deaf.getsockname()[1]}") == [("unreachable", None)]


@pytest.mark.parametrize(("action", "logged"), [("allow", "allowed"), ("read", "read")])
def test_a_long_poll_is_logged_and_not_waited_for(action, logged, site, monkeypatch):
    monkeypatch.setattr(forwarding, "POLL_AFTER", 0.05)
    over = threading.Event()
    site.pages["/a"] = lambda _: over.wait(60) and None  # it ends by hanging up

    async def poll():
        session = SessionRequest(
            start_url=site.url, allowed_origins=[site.url], policy={"rules": [{"action": action}]}
        )
        gate = Gate(session, Secrets([]), Egress.of(Settings()), 60, 60)
        async with httpx2.AsyncClient(proxy=await gate.start(), trust_env=False, timeout=60) as client:
            polling = asyncio.create_task(client.post(f"{site.url}/a"))
            await asyncio.to_thread(until, lambda: site.received and not gate.unsettled, 20)
            assert [(each.type, each.status) for each in gate.events] == [(logged, None)]
            over.set()
            await polling
        await gate.stop()
        return gate.events

    assert not any(event.is_fault for event in asyncio.run(poll()))


def test_an_allowed_write_is_remembered_although_its_action_is_reported_late(site):
    view = PageView(forms=[FormView(key="f", fields={"status": FieldView(values=["open"])})], form="f")
    session = SessionRequest(
        start_url=site.url, allowed_origins=[site.url], policy={"rules": [{"action": "allow"}]}
    )

    async def close_issue():
        gate = Gate(session, Secrets([]), Egress.of(Settings()), 60, 60)

        async def report_action():
            gate.memory.observe(view)

        gate.update_trigger = report_action
        async with httpx2.AsyncClient(proxy=await gate.start(), trust_env=False, timeout=60) as client:
            await client.post(f"{site.url}/close", data={"status": "closed"})
        await gate.stop()
        return gate.memory.observe(view)

    assert asyncio.run(close_issue()).stored_values("status") == ["closed"]
