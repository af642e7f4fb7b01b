"""Checks in a real Chromium how the gate holds, describes and releases a write."""

import hashlib

import pytest

from support.harness import Tab, until
from support.sites import Site, write_certificate

FORM = """<form method=post action=/save>
<input type=hidden name=csrf value=canary-csrf-0123456789><input name=city value=Lyon aria-label=City>
<input name=status value=old aria-label=Status><button>Save</button></form>"""


def sending(options, url="/save"):
    return f"""<button onclick='fetch("{url}", {{method: "POST", {options}}})'>Save</button>"""


def test_a_write_is_described_then_sent_once(visit, site):
    tab = visit(FORM)
    tab.act(type="Status", text="new\u202e")
    held = tab.act(click="Save")["held"]
    assert list(held["fields"].items()) == [("status", "new\u202e"), ("city", "Lyon"), ("csrf", "••••••")]
    assert '"new⟨U+202E⟩"' in held["description"] and 'button "Save"' in held["description"]
    assert site.writes == []
    assert tab.release(True)["outcome"] == "done"
    assert tab.browser.post(f"{tab.path}/held/{held['id']}", json={"allow": True}).status_code == 404
    assert [write.body for write in site.writes] == [
        b"csrf=canary-csrf-0123456789&city=Lyon&status=new%E2%80%AE"
    ]


def test_enter_with_no_ref_knows_what_the_form_came_with(visit):
    tab = visit(FORM.replace("<button>", "<button name=save value=1>"))
    tab.act(type="Status", text="new")
    held = tab.post("actions", {"type": "press", "key": "Enter"})["held"]
    assert set(held["unchanged"]) == {"csrf", "city", "save"}


@pytest.mark.parametrize("planted", ["name=status", "value=changed"])
def test_a_page_cannot_mask_a_field_in_silence(visit, planted):
    tab = visit(f"{FORM}<input type=password {planted}>")
    tab.act(type="Status", text="changed")
    held = tab.act(click="Save")["held"]
    assert held["masked"] == ["csrf"] and "Part of this request is masked" in held["description"]


def test_a_refusal_leaves_the_page_as_it_was(visit, site):
    tab = visit(FORM)
    tab.act(type="Status", text="typed")
    tab.act(click="Save")
    assert tab.release(False)["outcome"] == "blocked"
    assert '"typed"' in tab.tree and site.writes == []


def test_closing_the_session_refuses_what_is_held(visit, site):
    tab = visit(FORM)
    assert tab.act(click="Save")["outcome"] == "held"
    tab.close()
    assert site.writes == []


def test_a_reload_of_an_approved_write_is_held_again(visit, site):
    site.pages["/save"] = "<button onclick='location.reload()'>Again</button>"
    tab = visit(FORM)
    tab.act(click="Save")
    tab.release(True)
    assert tab.act(click="Again")["held"]["repeat"]
    assert len(site.writes) == 1


def test_a_write_is_a_repeat_even_with_a_new_csrf_token(visit, site):
    form = "<form method=post action=/save><input type=hidden name=csrf value={}><button>Save</button></form>"
    site.pages["/save"] = form.format("second")
    tab = visit(form.format("first"))
    tab.act(click="Save")
    tab.release(True)
    assert tab.act(click="Save")["held"]["repeat"]


def test_a_write_with_no_answer_is_unknown_and_not_retried(visit, site):
    site.pages["/save"] = None
    tab = visit(FORM)
    tab.act(click="Save")
    result = tab.release(True)
    assert result["outcome"] == "failed" and "may or may not" in result["message"]
    assert len(site.writes) == 1 and result["held"] is None


def test_holds_queue(visit, site):
    tab = visit("""<button onclick="for (const n of 'ab') fetch('/' + n, {method: 'DELETE'})">Save</button>""")
    first = tab.act(click="Save")["held"]["url"]
    assert tab.release(True)["held"]["url"] != first
    tab.release(False)
    assert [site.url + write.path for write in site.writes] == [first]


@pytest.mark.parametrize(
    ("options", "fields"),
    [
        (
            'headers: {"content-type": "application/json"}, body: `{"a": {"b": [1.10, true]}, "c": 1, "c": 2}`',
            {"a.b": ["1.10", "true"], "c": ["1", "2"]},
        ),
        ('body: (f = new FormData(), f.append("nom", "é"), f)', {"nom": "é"}),
        (
            'body: new Blob(["abc"], {type: "a/b"})',
            {"(body)": f"a/b, 3 bytes, sha256 {hashlib.sha256(b'abc').hexdigest()}"},
        ),
    ],
)
def test_bodies_are_shown_as_fields_or_by_hash(visit, options, fields):
    assert visit(sending(options)).act(click="Save")["held"]["fields"] == fields


@pytest.mark.parametrize(
    ("action", "outcome", "sent"), [("allow", "done", 1), ("forbid", "blocked", 0), ("drop", "done", 0)]
)
def test_policy_rules(visit, site, action, outcome, sent):
    tab = visit(FORM, policy={"rules": [{"action": action, "path": "/sa*", "fields": {"city": "Lyon"}}]})
    assert (tab.act(click="Save")["outcome"], len(site.writes)) == (outcome, sent)


def test_a_confirm_rule_holds_a_get(visit, site):
    tab = visit("page", policy={"rules": [{"action": "confirm", "method": "GET", "path": "/a/archive"}]})
    assert tab.act(goto=site.url + "//a/%61rchive?x=1")["outcome"] == "held"
    assert {request.path for request in site.received} <= {"/", "/favicon.ico"}


def test_an_asset_origin_serves_subresources_only_and_gets_no_headers(visit, foreign):
    html = f'<img src="{foreign.url}/logo"><a href="{foreign.url}/page">Go</a>' + sending(
        'mode: "no-cors"', foreign.url
    )
    tab = visit(html, policy={"asset_origins": [foreign.url]}, headers={"X-Key": "private"})
    assert tab.act(click="Save")["held"] is None
    assert tab.act(click="Go")["outcome"] == "blocked"
    assert [(request.path, "x-key" in request.headers) for request in foreign.received] == [("/logo", False)]


def test_https_is_gated_and_its_certificate_verified(stack, tmp_path):
    with Site(stack.settings.ca_file) as trusted, Site(write_certificate(tmp_path / "unknown.pem")) as unknown:
        trusted.pages["/"] = FORM
        tab = Tab(stack.browser, trusted.url, [trusted.url, unknown.url])
        assert tab.act(click="Save")["outcome"] == "held" and trusted.writes == []
        tab.release(True)
        assert len(trusted.writes) == 1
        assert "CERTIFICATE_VERIFY_FAILED" in tab.act(goto=unknown.url)["message"]
        assert unknown.received == []
        tab.close()


def test_paraphe_turns_the_gate_away_even_if_a_policy_allows_it(stack):
    console = stack.settings.url_of("agent")
    tab = Tab(stack.browser, f"{console}/login", [console])
    assert "closed to the agent's browser" in tab.tree
    tab.close()


def test_a_storage_state_stands_for_a_login_and_stays_secret(visit, site):
    cookie = {"name": "sso", "value": "canary-cookie-0123456789", "url": site.url}
    tab = visit(lambda request: f"Hello {request.headers['cookie']}", storage_state={"cookies": [cookie]})
    assert tab.tree == "Hello sso=••••••"


@pytest.mark.acceptance
def test_an_answer_that_is_cut_short_is_a_fault(visit, site):
    site.pages["/cut"] = 200, {"Content-Length": 999}, "half"
    assert "cut short" in visit("page").act(goto="/cut")["message"]


@pytest.mark.acceptance
def test_a_download_that_is_too_large_is_a_fault(visit, site):
    site.pages["/big"] = 200, {"Content-Type": "a/b"}, bytes(65 * 2**20)
    assert "over 64 MiB" in visit("page").act(goto="/big")["message"]


def test_a_halted_session_releases_nothing_and_still_gives_its_log(stack, visit, site):
    tab = visit("<form method=post><button>Save</button></form>")
    held = tab.act(click="Save")["held"]
    assert stack.browser.post(f"{tab.path}/halt").status_code == 204
    assert stack.browser.post(f"{tab.path}/held/{held['id']}", json={"allow": True}).status_code == 409
    assert ([each["id"] for each in stack.browser.get(f"{tab.path}/events").json()["held"]], site.writes) == (
        [held["id"]],
        [],
    )


def test_a_halted_session_clears_no_allowed_write_that_was_waiting(stack, visit, site):
    saves_when_told = """<script>const timer = setInterval(async () => {
        if (await (await fetch("/told")).text() != "yes") return;
        clearInterval(timer);
        fetch("/save", {method: "POST"});
    }, 1000)</script>"""
    site.pages["/told"] = "no"
    tab = visit(saves_when_told, policy={"rules": [{"action": "allow", "path": "/save"}]})
    departures = f"{tab.path}/departures"
    stack.browser.post(departures, json={}).raise_for_status()
    site.pages["/told"] = "yes"
    waiting = until(lambda: stack.browser.post(departures, json={}, params={"wait": 5}).json())

    stack.browser.post(f"{tab.path}/halt").raise_for_status()
    reply = stack.browser.post(departures, json={"writes": {waiting[0]["held"]["id"]: True}})
    assert (reply.status_code, site.writes) == (409, [])
