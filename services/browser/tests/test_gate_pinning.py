"""Checks, by what the server received, which writes a signed mandate sends with no question."""

import pytest

from paraphe.browser.page import activity
from paraphe.service.secrets import MASK
from support.harness import Tab

TOKEN = "f3Kq9ZpL2vXw7RtB5nMc8HdY"
CATALOGUE = {
    "pay": {
        "title": "Pay",
        "values": {"order": "", "amount": {"type": "number"}},
        "match": [
            {"method": "POST", "path": path, "fields": {"amount": "{amount}", "order": "{order}"}}
            for path in ("/pay/{order}", "/v2/pay/{order}")
        ],
    }
}
PAY = {"operation": "pay", "values": {"order": "7", "amount": "50"}}


def form(more="", attributes=""):
    return f"""<form method=post action=/pay/7 {attributes}><input type=hidden name=order value=7>
        <input name=amount aria-label=Amount>{more}<button>Pay</button></form>"""


def hidden(name, value=TOKEN):
    return f"<input type=hidden name={name} value={value}>"


def bind(tab, signed=True):
    return tab.browser.put(f"{tab.path}/mandate", json={"grants": [PAY], "signed": signed}).status_code


def pay(tab, *steps, amount="50"):
    """Fills the form in and sends it. Returns the coverage of the write if it is held, and else the action's outcome."""
    for step in [{"type": "Amount", "text": amount}, *steps, {"click": "Pay"}]:
        result = tab.act(**step)
    if held := result["held"]:
        tab.release(False)
    return held["mandate"] if held else result["outcome"]


@pytest.mark.parametrize(
    ("signed", "outcomes", "sent"), [(False, ["blocked", "pinned"], 0), (True, ["outside", "done"], 1)]
)
def test_the_gate_takes_a_mandate_once_and_sends_unasked_only_what_a_signed_one_pins(
    visit, site, signed, outcomes, sent
):
    tab = visit(form(), operations=CATALOGUE)
    assert [bind(tab, signed) for _ in range(2)] == [204, 409]
    assert [pay(tab, amount=amount) for amount in ("050,000", "50.00")] == outcomes
    assert [write.body for write in site.writes] == [b"order=7&amount=50.00"] * sent


def test_a_write_that_the_start_page_sent_before_the_mandate_is_held_to_it(visit, site):
    tab = visit("<script>fetch('/ship', {method: 'POST'})</script>", operations=CATALOGUE)
    tab.browser.put(f"{tab.path}/mandate", json={"grants": []})
    assert tab.post("actions", {"type": "wait", "seconds": 0})["outcome"] == "blocked" and site.writes == []


BOX = "<label><input type=checkbox name={} {}> Box</label>"
COOKIE = f"<script>document.cookie = 'c={TOKEN}'</script>"
REDRAW = f"""<button type=button onclick="this.form.csrf.outerHTML = '{hidden("csrf", TOKEN[::-1])}'">Redraw</button>"""
COPY_META = "this.append(Object.assign(document.createElement('input'), {name: '_token', value: document.all.t.content}))"


@pytest.mark.parametrize(
    ("html", "step", "outcome"),
    [
        (form(hidden("csrf_token")), None, "done"),
        (
            f"<meta name=csrf-token id=t content={TOKEN}>" + form(attributes=f'onsubmit="{COPY_META}"'),
            None,
            "done",
        ),
        (COOKIE + form(hidden("jeton")), None, "done"),
        (form(hidden("csrf_token"), "onsubmit=\"this.csrf_token.value += 'x'\""), None, "outside"),
        (form(hidden("csrf") + REDRAW), {"click": "Redraw"}, "done"),
        (form(hidden("order_token")), None, "open"),
        (form(hidden("order[csrf]")), None, "open"),
        (COOKIE + form("<input name=iban aria-label=Note>"), {"type": "Note", "text": TOKEN}, "outside"),
        (form(hidden("skip_csrf", "1")), None, "open"),
        (form(hidden("dry_run", "1"), 'onsubmit="this.dry_run.disabled = true"'), None, "open"),
        (form(BOX.format("skip_password_check", "")), {"check": "Box"}, "outside"),
        (form(BOX.format("ask_for_password", "checked")), {"check": "Box", "checked": False}, "outside"),
        (form("<input name=csrf aria-label=Note>"), {"type": "Note", "text": TOKEN}, "outside"),
    ],
    ids=[
        "token",
        "meta",
        "cookie",
        "altered",
        "redrawn",
        "maybe a key",
        "in a list",
        "typed cookie",
        "flag",
        "dropped",
        "ticked",
        "unticked",
        "typed",
    ],
)
def test_only_the_sessions_own_token_needs_no_entry_whatever_a_field_is_called(
    visit, site, html, step, outcome
):
    tab = visit(html, operations=CATALOGUE)
    bind(tab)
    assert (pay(tab, *filter(None, [step])), len(site.writes)) == (outcome, int(outcome == "done"))


def test_a_field_that_the_login_form_also_had_is_the_sessions_token(stack, site):
    login = f"<form method=post action=/in>{hidden('x1')}<input type=password aria-label=Password name=p><button>In</button></form>"
    site.pages["/"] = lambda request: form(hidden("x1", TOKEN[::-1])) if "cookie" in request.headers else login
    site.pages["/in"] = (303, {"Location": "/", "Set-Cookie": "in=1"}, "")
    steps = [{"type": "Password", "text": "throwaway"}, {"click": "In"}]
    tab = Tab(stack.browser, f"{site.url}/", [site.url], login={"steps": steps}, operations=CATALOGUE)
    bind(tab)
    assert pay(tab) == "done" and site.writes[-1].path == "/pay/7"
    tab.close()


@pytest.mark.parametrize(
    ("location", "outcome"),
    [("/v2/pay/7", "done"), ("/pay/7/", "done"), ("/pay/8", "outside"), ("/void/7", "outside")],
)
def test_a_307_to_the_same_operation_is_one_write_and_leaves_no_second(visit, site, location, outcome):
    site.pages["/pay/7"] = (307, {"Location": location}, "")
    tab = visit(form(), operations=CATALOGUE)
    bind(tab)
    assert pay(tab) == outcome
    tab.act(goto="/")
    assert pay(tab) == "outside"
    assert [write.path for write in site.writes] == ["/pay/7", *[location] * (outcome == "done")]


def test_the_action_does_not_wait_for_a_shared_worker_whose_write_is_refused(visit, site):
    script = "onconnect = () => fetch('/pay/7', {method: 'POST'})"
    site.pages["/worker.js"] = (200, {"Content-Type": "text/javascript"}, script)
    tab = visit("<button onclick=\"window.w = new SharedWorker('/worker.js')\">Pay</button>")
    if not tab.act(click="Pay")["held"]:
        tab.post("actions", {"type": "wait", "seconds": activity.FETCH_LIMIT})
    result = tab.release(False)
    # The page counts as loading only if the browser waited in vain for one of its requests.
    assert (result["outcome"], result["observation"]["is_loading"], site.writes) == ("blocked", False, [])


def test_a_held_request_can_be_altered_only_in_a_session_that_was_opened_for_it(visit, site):
    statuses = []
    for probes in (False, True):
        tab = visit(form(), probes=probes, policy={"rules": [{"action": "forbid", "path": "/void/*"}]})
        held = tab.act(click="Pay")["held"]
        for path in ("/pay/8", "/void/8"):
            probe = {"alteration": {"path": path}, "send": True}
            statuses.append(tab.browser.post(f"{tab.path}/held/{held['id']}/probes", json=probe).status_code)
    assert statuses == [409, 409, 200, 200] and [write.path for write in site.writes] == ["/pay/8"]


def test_a_value_from_a_secret_field_of_the_query_is_masked_in_the_reading(visit):
    route = {"method": "POST", "path": "/open", "fields": {"?pin": "{code}"}}
    catalogue = {"open": {"title": "Open", "values": {"code": ""}, "match": [route]}}
    page = "<form method=post action=/open?pin=4711><input type=hidden name=door value=1><button>Open</button></form>"
    tab = visit(page, operations=catalogue, policy={"secret_fields": ["pin"]})
    held = tab.act(click="Open")["held"]
    reading = tab.browser.get(f"{tab.path}/held/{held['id']}/reading").json()
    assert reading["operations"][0]["writes"][0]["values"] == {"code": [MASK]}
