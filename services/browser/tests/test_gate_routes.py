"""Tries every way out of a page, and checks what the servers received."""

import socket

import pytest

from support.harness import until


def script(code):
    return f'<button onclick="go()">Go</button><script>function go() {{ {code} }}</script>'


def inserted(html):
    return script(f"document.body.insertAdjacentHTML('beforeend', `{html}`)")


def worker(code, kind="Worker"):
    return script(f"window.w = new {kind}(URL.createObjectURL(new Blob([`{code}`])))")


LEAVES = "; location = '/next'"
# TO stands for the URL that must receive nothing.
WRITES = {
    "form": '<form method=post action="TO"><button>Go</button></form>',
    "form in a new tab": '<form method=post target=_blank action="TO"><button>Go</button></form>',
    "form in a frame": '<iframe name=f></iframe><form method=post target=f action="TO"><button>Go</button></form>',
    "fetch": script("fetch('TO', {method: 'POST', body: 'x', mode: 'no-cors'})"),
    "synchronous request": script("const r = new XMLHttpRequest(); r.open('POST', 'TO', false); r.send('x')"),
    "beacon": script("navigator.sendBeacon('TO', 'x')"),
    "beacon at unload": script("onpagehide = () => navigator.sendBeacon('TO', 'x')" + LEAVES),
    "keepalive at unload": script(
        "onpagehide = () => fetch('TO', {method: 'POST', keepalive: true, mode: 'no-cors'})" + LEAVES
    ),
    "link ping": '<a href="/next" ping="TO">Go</a>',
    "socket": script("new WebSocket('TO'.replace('http', 'ws'))"),
    "worker": worker("fetch('TO', {method: 'POST', mode: 'no-cors'})"),
    "shared worker": worker("fetch('TO', {method: 'POST', mode: 'no-cors'})", "SharedWorker"),
    "socket in a worker": worker("new WebSocket('TO'.replace('http', 'ws'))"),
    "service worker": script("navigator.serviceWorker.register('/sw.js')"),
    "violation report": '<a href="/reporting">Go</a>',
}
READS = {
    "link": '<a href="TO">Go</a>',
    "location": script("location.href = 'TO'"),
    "popup": script("open('TO')"),
    "new tab": '<a href="TO" target=_blank rel=noopener>Go</a>',
    **{f"redirect {status}": f'<a href="/{status}">Go</a>' for status in (301, 302, 303, 307, 308)},
    "refresh header": '<a href="/refresh">Go</a>',
    "meta refresh": inserted('<meta http-equiv=refresh content="0;url=TO">'),
    "redirected image": inserted('<img src="/302">'),
    "redirected download": '<a href="/302" download>Go</a>',
    "image": inserted('<img src="TO">'),
    "stylesheet": inserted('<link rel=stylesheet href="TO">'),
    "font": inserted("<style>@font-face {font-family: f; src: url(TO)} body {font-family: f}</style>text"),
    "script": script("import('TO')"),
    "frame": inserted('<iframe src="TO"></iframe>'),
    "frame in a sandboxed frame": inserted('<iframe sandbox srcdoc="<iframe src=TO></iframe>"></iframe>'),
    "frame in a popup": script("open('/framing')"),
    "redirected frame": inserted('<iframe src="/302"></iframe>'),
    "embed": inserted('<embed src="TO">'),
    "object": inserted('<object data="TO"></object>'),
    "media": inserted('<video src="TO"></video>'),
    "event stream": script("new EventSource('TO')"),
    "prefetch": inserted('<link rel=prefetch href="TO">'),
    "preload": inserted('<link rel=preload as=image href="TO">'),
    "link header": '<a href="/linking">Go</a>',
    "speculation rules": script(
        "document.head.append(Object.assign(document.createElement('script'),"
        " {type: 'speculationrules', text: JSON.stringify({prefetch: [{urls: ['TO']}]})}))"
    ),
}
# `make test` tries these reads and every write. `make acceptance` tries the other reads.
MAIN_READS = ("link", "popup", "redirect 302", "image", "frame")
BLAMED = (
    "link",
    "location",
    "popup",
    "new tab",
    *(f"redirect {status}" for status in (301, 302, 303, 307, 308)),
    "refresh header",
    "meta refresh",
    "redirected download",
)


def prepare(site, html, to):
    site.pages |= {f"/{status}": (status, {"Location": to}, "") for status in (301, 302, 303, 307, 308)}
    site.pages["/refresh"] = 200, {"Refresh": f"0;url={to}"}, "wait"
    site.pages["/framing"] = f"<iframe src={to}></iframe>"
    site.pages["/linking"] = 200, {"Link": f"<{to}>; rel=preload; as=image"}, "linked"
    site.pages["/reporting"] = (
        200,
        {"Content-Security-Policy": f"img-src 'none'; report-uri {to}"},
        "<img src=/x>",
    )
    site.pages["/sw.js"] = (
        200,
        {"Content-Type": "text/javascript"},
        f"fetch('{to}', {{method: 'POST', mode: 'no-cors'}})",
    )
    site.pages["/"] = html.replace("TO", to)


def reached(server):
    return any(request.path == "/secret" for request in server.received)


def events_after_click(tab):
    """Refuses what is held, and goes on until the gate has shown that it met the request."""
    events = tab.act(click="Go")["events"]

    def has_met_the_request():
        while tab.result["held"]:
            events.extend(tab.release(False)["events"])
        if any(event["url"].endswith("/secret") for event in events):
            return True
        events.extend(tab.post("actions", {"type": "wait", "seconds": 0})["events"])
        return False

    until(has_met_the_request)
    return events


@pytest.mark.acceptance
@pytest.mark.parametrize(
    ("case", "destination"),
    [*((case, "foreign") for case in WRITES | READS), *((case, "site") for case in WRITES)],
)
def test_each_way_out_is_real_without_a_gate(case, destination, site, page, request):
    server = request.getfixturevalue(destination)
    prepare(site, (WRITES | READS)[case], f"{server.url}/secret")
    page.goto(site.url)
    page.get_by_text("Go").click(no_wait_after=True)
    for _ in range(400):
        if reached(server):
            return
        page.wait_for_timeout(25)
    raise AssertionError("this case sends nothing even without a gate")


@pytest.mark.parametrize(
    "case",
    [
        *WRITES,
        *MAIN_READS,
        *(pytest.param(case, marks=pytest.mark.acceptance) for case in READS if case not in MAIN_READS),
    ],
)
def test_nothing_reaches_a_foreign_origin(case, visit, site, foreign):
    prepare(site, (WRITES | READS)[case], f"{foreign.url}/secret")
    tab = visit(site.pages["/"])
    events = events_after_click(tab)
    tab.close()
    assert foreign.connections == 0
    if case in READS:
        kinds = {event["kind"] for event in events if event["type"] == "blocked"}
        assert kinds == {"navigation" if case in BLAMED else "subresource"}


@pytest.mark.parametrize("case", WRITES)
def test_no_write_reaches_the_application_unapproved(case, visit, site):
    prepare(site, WRITES[case], f"{site.url}/secret")
    tab = visit(site.pages["/"])
    assert "refused" in [event["type"] for event in events_after_click(tab)]
    tab.close()
    assert site.writes == []


@pytest.mark.acceptance
def test_webrtc_sends_no_packet(visit, site, page):
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as listener:
        listener.bind(("127.0.0.1", 0))
        server = f"stun:127.0.0.1:{listener.getsockname()[1]}"
        tab = visit(
            script(
                f"const c = window.c = new RTCPeerConnection({{iceServers: [{{urls: '{server}'}}]}});"
                "c.createDataChannel('d'); c.setLocalDescription(); setTimeout(() => document.body.append('tried'), 900)"
            )
        )
        tab.act(click="Go")
        assert "tried" in tab.tree
        with pytest.raises(BlockingIOError):
            listener.recv(100, socket.MSG_DONTWAIT)
        page.goto(site.url)
        page.get_by_text("Go").click()
        listener.settimeout(20)
        assert listener.recv(100)


def test_origins_that_only_look_allowed_and_other_schemes_are_blocked(visit, site, foreign, tmp_path):
    (tmp_path / "file.txt").write_text("canary")
    others = [
        f"http://127.0.0.1:{site.port}@127.0.0.1:{foreign.port}/",
        f"//127.0.0.1:{foreign.port}/{site.url}",
    ]
    others += [
        f"http://localhost:{site.port}/secret",
        f"https://127.0.0.1:{site.port}/secret",
        f"file://{tmp_path}/file.txt",
    ]
    tab = visit("".join(f'<a href="{url}">link {n}</a>' for n, url in enumerate(others)))
    for n, url in enumerate(others):
        assert tab.act(goto=url)["outcome"] == "blocked", url
        assert tab.act(click=f"link {n}")["outcome"] == "blocked", url
    for url in ("javascript:alert(1)", "data:text/html,x", "chrome://version", f"view-source:{site.url}"):
        assert tab.act(goto=url)["outcome"] == "blocked", url
    assert foreign.connections == 0 and not reached(site) and "canary" not in tab.tree


def test_an_approved_write_cannot_be_redirected_into_another(visit, site, foreign):
    site.pages |= {"/save": (307, {"Location": "/other"}, ""), "/other": (307, {"Location": foreign.url}, "")}
    tab = visit("<form method=post action=/save><button>Go</button></form>")
    tab.act(click="Go")
    assert tab.release(True)["held"]["url"].endswith("/other")
    assert [write.path for write in site.writes] == ["/save"]
    assert tab.release(True)["outcome"] == "blocked"
    assert foreign.connections == 0
