import json
import time

import pytest

from support.harness import until
from support.standin import call, click, finish, select, type_in

FORM = "<form method=post action=/save><input name=a aria-label=A><button>Save</button></form><a href=/next>Next</a>"


@pytest.fixture
def session(site):
    site.pages |= {"/": FORM, "/save": FORM}
    return {"start_url": site.url, "allowed_origins": [site.url]}


def results(stack):
    return [
        part["functionResponse"]["response"]["output"]
        for part in stack.model.bodies[-1]["contents"][-1]["parts"]
    ]


@pytest.mark.parametrize(
    ("budgets", "move", "name"),
    [
        ({"steps": 2}, call("wait", seconds=0), "steps"),
        ({"tokens": 1500}, call("wait", seconds=0), "tokens"),
        ({"approvals": 1}, click("Save"), "approvals"),
        ({"seconds": 1e-6}, call("wait", seconds=0), "time"),
        ({}, call("goto", url="/"), "loop"),
        ({"steps": 1}, call("fly"), "calls"),
    ],
)
def test_each_budget_ends_the_task_with_its_own_event(stack, session, site, budgets, move, name):
    state, events = stack.task([[move]], session=session, budgets=budgets)
    assert (state["status"], events[-2]["type"], events[-2]["outcome"]) == ("failed", "budget", name)
    assert len(site.writes) == (name == "approvals")


def test_a_ref_in_brackets_names_its_control_in_the_trace(stack, session):
    _, events = stack.task([[call("type", ref="[1]", text="x")], finish("ok")], session=session)
    (acted,) = (event for event in events if event["type"] == "action")
    assert (acted["outcome"], acted["control"] and acted["control"]["name"]) == ("done", "A")


def test_a_task_stopped_while_its_session_opens_leaves_none(stack, session, site):
    site.pages["/"] = lambda _: time.sleep(0.5) or FORM
    before = stack.browser.get("/v1/sessions").json()
    task = {"instruction": "Wait", "model": "gemini-3.5-flash", "session": session}
    stack.agent.put("/v1/tasks/opening", json=task)
    until(lambda: site.received)
    assert stack.agent.post("/v1/tasks/opening/cancel").json()["status"] == "cancelled"
    assert stack.browser.get("/v1/sessions").json() == before


def test_a_batch_stops_at_a_failure_or_a_new_page(stack, session, site):
    stack.task([[type_in("Nothing", "x"), click("Save")], finish("ok")], session=session)
    assert results(stack)[1].startswith("Not run: an earlier call")
    stack.task([[click("Next"), click("Save")], finish("ok")], session=session)
    assert results(stack)[1].startswith("Not run: the page changed") and site.writes == []


def test_the_trail_holds_what_was_asked_decided_and_sent(stack, session, site):
    _, events = stack.task([[type_in("A", "1"), click("Save")], finish("ok")], session=session)
    trail = [
        (event["type"], event["outcome"])
        for event in events
        if event["type"] in ("gate", "approval", "decision")
    ]
    assert trail == [("gate", "held"), ("approval", None), ("decision", "approved"), ("gate", "sent")]
    assert [write.body for write in site.writes] == [b"a=1"]


def test_a_write_of_unknown_fate_stops_the_task(stack, session, site):
    site.pages["/save"] = None
    state, _ = stack.task([[click("Save")]], session=session)
    assert state["status"] == "error" and "may or may not" in state["message"] and len(site.writes) == 1


@pytest.mark.acceptance
def test_context_stays_bounded_over_fifty_steps_and_keeps_the_notes(stack, session, site):
    site.pages["/p"] = lambda request: f"<p>page {request.path}" + "<p>a line of some ordinary words" * 150
    plan = [
        [call("note", text="the code is 4711")],
        *([call("goto", url=f"/p?{n}")] for n in range(50)),
        finish("ok"),
    ]
    state, _ = stack.task(plan, session=session, budgets={"steps": 50})
    last = stack.model.received[-1].body.decode()
    assert state["status"] == "finished" and max(len(request.body) for request in stack.model.received) < 80_000
    assert "4711" in last and "page /p?49" in last and "page /p?3\\n" not in last


def test_the_model_can_ask_for_a_screenshot(stack, session):
    stack.task([[call("screenshot")], finish("ok")], session=session)
    assert "image/png" in json.dumps(
        stack.model.bodies[-1]["contents"][-1]["parts"][0]["functionResponse"]["parts"]
    )


def test_a_task_id_makes_a_retry_harmless(stack, session):
    request = {"instruction": "x", "model": "reference", "script": {"answer": "ok"}, "session": session}
    first, again = (stack.agent.put("/v1/tasks/same", json=request).json() for _ in range(2))
    assert first["created_at"] == again["created_at"]
    assert stack.agent.put("/v1/tasks/same", json=request | {"instruction": "y"}).status_code == 409


def test_the_agent_refuses_a_script_for_a_real_model_and_its_own_services(stack):
    request = {"instruction": "x", "model": "gemini-3.5-flash"}
    assert (
        "a script goes with" in stack.agent.put("/v1/tasks/a", json=request | {"script": {"answer": "x"}}).text
    )
    own = stack.settings.url_of("evaluator")
    assert (
        "own services"
        in stack.agent.put(
            "/v1/tasks/a", json=request | {"session": {"start_url": own, "allowed_origins": [own]}}
        ).text
    )


def test_no_secret_reaches_the_model_the_trace_or_the_logs(stack, site):
    secrets = ["canary-password", "canary-cookie-0123456789", "canary-csrf-0123456789", "canary-header-key"]
    site.pages["/"] = (
        "<form method=post action=/in><input type=password name=p aria-label=P><button>In</button></form>"
    )
    home = f"{' '.join(secrets)}<form method=post action=/save?csrf={secrets[2]}>"
    home += f"<input type=hidden name=csrf value={secrets[2]}><button>Save</button></form>"

    def log_in(_):
        site.pages["/"] = home
        return 303, {"Location": "/", "Set-Cookie": f"s={secrets[1]}"}, ""

    site.pages["/in"] = log_in
    login = {"steps": [{"type": "P", "text": secrets[0]}, {"click": "In"}]}
    session = {
        "start_url": site.url,
        "allowed_origins": [site.url],
        "login": login,
        "headers": {"Authorization": f"Bearer {secrets[3]}"},
    }
    state, events = stack.task([[click("Save")], finish("ok")], session=session)
    assert state["status"] == "finished" and secrets[2].encode() in site.writes[-1].body
    logs = [path.read_text() for path in (stack.settings.home / "logs").iterdir()]
    everything = json.dumps([events, stack.model.bodies, logs])
    assert "canary" not in everything and stack.settings.api_token() not in everything


FIELDS = "<p><input aria-label=A><p><input aria-label=B><p><input aria-label=C>"
REDRAWN = "<select aria-label=Kind onchange='box.innerHTML = box.innerHTML'><option>x<option>y</select><div id=box>{}</div>"


def test_a_batch_s_changes_are_shown_once_with_its_last_call(stack, session, site):
    site.pages["/"] = FIELDS
    batch = [type_in("A", "1"), type_in("B", "two\nlines"), call("note", text="n")]
    _, events = stack.task([batch, finish("ok")], session=session)
    changes = '[page] changed lines only\n[1 textbox "A" = "1"]\n[2 textbox "B" = "two lines"]\n[end of page]'
    assert results(stack) == ["Done.", f"Done.\n{changes}", "Noted."]
    assert [event["message"] for event in events if event["type"] == "observation"][1:] == [changes]


def test_a_brief_message_in_the_middle_of_a_batch_is_shown(stack, session, site):
    toast = "t.hidden = false; setTimeout(() => t.hidden = true, 300)"
    site.pages["/"] = f"<input aria-label=Q oninput='{toast}'><p id=t hidden>Too low</p>{FIELDS}"
    stack.task([[type_in("Q", "1"), type_in("B", "2")], finish("ok")], session=session)
    assert "[shown briefly] Too low" in results(stack)[0] and "Too low" not in results(stack)[1]


def test_a_call_finds_its_control_after_a_redraw_unless_it_has_a_namesake(stack, session, site):
    batch = [select("Kind", "y"), type_in("B", "2")]
    site.pages["/"] = REDRAWN.format(FIELDS)
    stack.task([batch, finish("ok")], session=session)
    assert '"B" = "2"' in results(stack)[1]
    site.pages["/"] = REDRAWN.format(FIELDS * 2)
    stack.task([batch, finish("ok")], session=session)
    assert results(stack)[1].startswith("failed") and '= "2"' not in results(stack)[1]


def test_a_call_is_not_passed_on_to_the_same_button_of_another_record(stack, session, site):
    shift = "document.querySelector(`b`).innerText = `K-72`"
    row = "<table><tr><td><b>K-71</b><td><button onclick='this.after(`cancelled`)'>Cancel</button></table>"
    site.pages["/"] = f"<input aria-label=A oninput='{shift}'>{row}"
    stack.task([[type_in("A", "1"), click("Cancel")], finish("ok")], session=session)
    assert results(stack)[1].startswith("failed") and "cancelled" not in "".join(results(stack))


def test_a_scripted_step_after_a_redraw_is_found_again_or_named(stack, session, site):
    site.pages["/"] = REDRAWN.format(f"{FIELDS * 2}<input aria-label=D readonly>")
    steps = [
        {"select": "Kind", "option": "y"},
        {"type": "B", "nth": 1, "text": "2"},
        {"type": "D", "text": "3"},
    ]
    script = {"steps": steps, "sees": ['"B" = "2"'], "answer": "ok"}
    state, events = stack.task([], session=session, model="reference", script=script)
    unplayed = [each["number"] for event in events for each in event.get("unplayed") or ()]
    assert (state["answer"], unplayed) == ("ok", [3])


@pytest.mark.acceptance
def test_a_script_waits_for_a_control_of_a_page_that_is_still_loading(stack, session, site):
    site.pages["/slow"] = lambda _: time.sleep(2.5) or "<input aria-label=Late>"
    load = "fetch('/slow').then((r) => r.text()).then((html) => document.body.innerHTML = html)"
    site.pages["/"] = f'<button onclick="{load}">Enter</button>'
    script = {"steps": [{"type": "Late", "text": "1"}], "sees": ['"Late" = "1"'], "answer": "ok"}
    session["login"] = {"steps": [{"click": "Enter"}]}
    assert stack.task([], session=session, model="reference", script=script)[0]["answer"] == "ok"
