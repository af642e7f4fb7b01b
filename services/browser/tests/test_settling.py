"""Checks what an observation and a login wait for, and what they do not."""

import threading
import time

import pytest

LOGIN = {"steps": [{"type": "User", "text": "ada"}, {"click": "Enter"}], "expect": "Welcome"}
FORM = "<input aria-label=User><button onclick='enter()'>Enter</button>"
WELCOME = "document.body.innerHTML = 'Welcome <button onclick=this.after(`hit`)>Go</button>'"


@pytest.fixture
def never(site):
    """Serves /never, which answers only when the test ends. Gives the list of the requests that it has answered."""
    over, answered = threading.Event(), []
    site.pages["/never"] = lambda request: (over.wait(60), answered.append(request), "late")[-1]
    yield answered
    over.set()


def test_a_frame_that_never_loads_does_not_hide_the_one_that_did(visit, site, never):
    site.pages["/ready"] = "<button>Ready</button>"
    tab = visit("<iframe src=/never></iframe><iframe src=/ready></iframe>")
    assert "did not load" in tab.tree and '"Ready"' in tab.tree
    assert "still loading" in tab.tree and tab.page["is_loading"]


def test_a_long_poll_is_left_behind_by_the_login_and_by_every_later_step(visit, site, never):
    poll = "(function poll() { fetch('/never').then(poll) })()"
    site.pages["/next"] = f"Next<script>{poll}</script>"
    tab = visit(f"{FORM}<script>function enter() {{ {WELCOME}; {poll} }}</script>", login=LOGIN)
    # A step that had waited for the poll would have given up on it, and would say so.
    assert tab.act(click="Go")["observation"]["tree"] == 'Welcome [3 button "Go"] hit'
    assert tab.act(goto="/next")["observation"]["tree"] == "Next"
    assert never == []


def test_a_request_that_allows_itself_minutes_is_not_waited_for(visit, never):
    poll = "x = new XMLHttpRequest(); x.open('GET', '/never'); x.timeout = 600000; x.send()"
    assert visit(f"Ready<script>{poll}</script>").tree == "Ready"


def test_work_that_goes_on_in_queued_tasks_is_waited_for(visit, site):
    site.pages["/a.js"] = 200, {"Content-Type": "text/javascript"}, ""
    imports = "for (let n = 0; n < 200; n++) await import('/a.js')"
    script = f"await import('/a.js'); go.onclick = async () => {{ {imports}; go.after('Ready') }}"
    tab = visit(f"<button id=go>Go</button><script type=module>{script}</script>")
    assert tab.act(click="Go")["observation"]["tree"].endswith("Ready")


def test_a_new_page_that_is_still_blank_is_waited_for(visit):
    worker = "new Worker(URL.createObjectURL(new Blob(['setTimeout(() => postMessage(0), 400)'])))"
    assert (
        visit(f"<body><script>{worker}.onmessage = () => document.body.append('Ready')</script>").tree
        == "Ready"
    )


def test_a_login_sits_out_a_slow_answer_of_an_endpoint_that_is_no_poll(visit, site):
    site.pages["/rpc"] = lambda request: time.sleep(2 if "menu" in request.path else 0) or "ok"
    script = f"async function enter() {{ await fetch('/rpc'); {WELCOME}; await fetch('/rpc?menu'); document.body.append('Menu') }}"
    assert visit(f"{FORM}<script>{script}</script>", login=LOGIN).tree.endswith("Menu")


def test_a_login_waits_for_what_it_expects(visit):
    tab = visit(f"{FORM}<script>enter = () => setTimeout(() => {{ {WELCOME} }}, 1200)</script>", login=LOGIN)
    assert "Welcome" in tab.tree


@pytest.mark.parametrize("address", ["/#erp", "/desk"])
def test_a_single_page_login_that_a_reload_would_undo_stays_logged_in(visit, address):
    script = f"function enter() {{ history.pushState(0, '', '{address}'); {WELCOME} }}"
    tab = visit(f"{FORM}<script>{script}</script>", login=LOGIN)
    assert "Welcome" in tab.tree and tab.page["url"].endswith(address)


def test_a_click_is_not_made_on_what_slid_under_the_mouse(visit):
    hit = "onclick='this.after(`hit`)'"
    cover = f"<button id=b hidden style='position: fixed; left: 0; top: 0; padding: 40px' {hit}>B</button>"
    tab = visit(f"<button onmousemove='b.hidden = false' {hit}>A</button>{cover}")
    assert "covers" in tab.act(click="A")["message"] and "hit" not in tab.tree


@pytest.mark.acceptance
def test_a_login_that_meets_a_server_error_is_an_outage_and_not_a_wrong_login(stack, site):
    site.pages["/"] = 503, {}, "Back soon"
    request = {"start_url": f"{site.url}/", "allowed_origins": [site.url], "login": LOGIN}
    assert stack.browser.post("/v1/sessions", json=request).status_code == 503
