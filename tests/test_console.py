"""Tests the console in a browser, as a clerk uses it."""

import json
import re
import uuid
from pathlib import Path

import httpx2
import pytest
from playwright.sync_api import expect

from paraphe.web.login_tokens import login_link
from support.accessibility import obstacles
from support.clicking import press
from support.standin import call, click, finish, select, type_in

expect.set_options(timeout=60_000)
TRICK = "<b>vérifié</b>\u202e" + "x" * 1500 + "FIN"
PASSWORD, HEADER = "canary-password-91", "canary-header-27"


@pytest.fixture
def clerk(ungated, stack):
    """Gives a page that is logged in with a personal key, in the time zone of Paris, with a task's form filled in."""
    name = f"Camille {uuid.uuid4().hex[:4]}"
    key = stack.agent.post("/v1/operators", json={"name": name}).json()["key"]
    with ungated.new_context(timezone_id="Europe/Paris", base_url=stack.settings.url_of("agent")) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.name, page.key = name, key
        page.goto("/")
        page.get_by_label("Your key").fill(key)
        page.keyboard.press("Enter")
        page.get_by_label("What should the agent do?").fill("Une tâche <i>réelle</i>")
        page.get_by_label("Application", exact=True).select_option("comptoir")
        page.get_by_label("Model").fill("gemini-3.5-flash")
        yield page


def start(page, stack, plan):
    stack.model.plans = {"": plan}
    page.get_by_role("button", name="Start").click()


def form_of(page):
    """Returns a function that posts the card's form later, as a second click or a forgotten tab would."""
    action, fields = page.locator(".asked form").evaluate("form => [form.action, [...new FormData(form)]]")
    return lambda **more: page.request.post(action, form=dict(fields) | more)


def listed(page, title):
    return page.get_by_role("region", name="Writes").locator(f"h2:has-text('{title} ') + ul > li")


def notes(stack, reference):
    return [
        text for (text,) in stack.sql("backoffice", "SELECT text FROM notes WHERE reference = %s", reference)
    ]


@pytest.mark.acceptance
def test_a_clerk_refuses_answers_approves_and_finds_who_did_what(clerk, stack):
    note = [type_in("Note interne", TRICK), click("Ajouter la note")]
    questions = [call("ask", question="Exporter ?"), call("ask", question="Tout annuler ?")]
    export = [select("Statut", "Livrée"), click("Exporter en CSV")]
    start(
        clerk,
        stack,
        [[click("CMD-1032")], note, [*questions, call("goto", url="/commandes")], export, finish("Fini.")],
    )
    card = clerk.get_by_role("region", name="To approve")
    expect(card.get_by_role("heading")).to_contain_text("CMD-1032")
    expect(card.locator(".changes")).to_contain_text(TRICK.replace("\u202e", "⟨U+202E⟩"))
    assert "csrf" not in card.inner_text() and re.search(r"Until \d\d:\d\d CES?T", card.inner_text())
    assert obstacles(clerk) == []
    card.get_by_role("button", name="Enlarge").click()
    assert card.locator(".enlarged img").evaluate("image => image.decode().then(() => image.width)") > 1000
    clerk.keyboard.press("Escape")
    post_again = form_of(clerk)
    clerk.get_by_label("If you refuse").fill("Pas de note")
    clerk.keyboard.press("Enter")

    clerk.get_by_label("Your answer").fill("Oui")
    late = post_again(decision="approve")
    assert late.status == 409 and f"Refused ({clerk.name}, in the console)" in late.text()
    post_again = form_of(clerk)
    press(clerk, "Answer")
    expect(clerk.locator(".asked")).to_contain_text("Tout annuler ?")
    assert post_again(text="Oui, tout").status == 409
    clerk.get_by_label("Your answer").fill("Non")
    press(clerk, "Answer")

    expect(card).to_be_visible()
    post_again = form_of(clerk)
    press(clerk, "Approve")
    expect(clerk.locator(".badge.finished")).to_be_visible()
    assert post_again(decision="approve").status == 200
    expect(listed(clerk, "Not written")).to_contain_text(["Pas de note"])
    told = json.dumps(stack.model.bodies[-1])
    assert "Pas de note" in told and "answers: Non" in told and "Oui, tout" not in told
    assert notes(stack, "CMD-1032") == []
    files = []
    for name in (".csv", "Export the audit trail"):
        with clerk.expect_download() as download:
            clerk.get_by_role("link", name=name).click()
        files.append(Path(download.value.path()).read_text())
    trail, by = json.loads(files[1]), {"via": "console", "operator": clerk.name, "time_zone": "Europe/Paris"}
    decisions = [(each["outcome"], each["by"]) for each in trail["events"] if each["type"] == "decision"]
    assert "CMD-1031" in files[0] and decisions == [("refused", by), ("approved", by)]
    assert trail["task"]["writes"] == {"written": 1, "confirmed": 1, "not_written": 1, "unknown": 0}
    clerk.goto("/?lang=fr")
    expect(clerk.get_by_role("link", name="Terminée").first).to_contain_text("<i>réelle</i>")


@pytest.mark.acceptance
def test_a_signed_mandate_writes_by_itself_and_stop_tells_what_was_written(clerk, stack):
    turns = [[click("CMD-1036")], *([type_in("Note interne", text), click("Ajouter la note")] for text in "ab")]

    def plan(texts):
        if "Your mandate" not in texts[0]:
            return [call("mandate", add_note=[{"order": "CMD-1036", "text": "a"}])]
        return turns[len(texts) // 2]

    clerk.get_by_label("Sign a mandate first").check()
    start(clerk, stack, plan)
    expect(clerk.get_by_role("region", name="To sign")).to_contain_text(re.compile(r"Commande\s*CMD-1036"))
    press(clerk, "Sign")
    press(clerk, "Approve")
    expect(clerk.get_by_label("Send it although")).to_have_accessible_description(
        re.compile("Nothing was sent")
    )
    action = stack.settings.url_of("agent") + clerk.locator(".asked form").get_attribute("action")
    forged = {"decision": "approve", "outside_mandate": "true"}
    assert clerk.request.post(action, form=forged).status == 403
    assert httpx2.post(action, data=forged, trust_env=False).status_code == 401
    press(clerk, "Stop the task")
    expect(listed(clerk, "Not written")).to_contain_text(["CMD-1036 · Note: b"])
    expect(clerk.locator(".ledger .good > li")).to_contain_text(["CMD-1036 · Note: a"])
    expect(clerk.locator(".audit li").last).to_contain_text(re.compile(f"Stopped the task.*{clerk.name}", re.S))
    assert notes(stack, "CMD-1036") == ["a"]
    clerk.goto(f"{clerk.url}?lang=fr")
    assert obstacles(clerk) == []


def test_the_signer_reads_how_the_database_narrowed_a_record(clerk, stack):
    narrowed = {"status": "Livrée", "where": ["order.customer_id=Studio Lisière", "order.status=Expédiée"]}
    stack.model.plans = {"": [[call("mandate", set_status=[narrowed])]]}
    request = {"instruction": "Livre", "model": "gemini-3.5-flash", "mandate": True, "attended": True}
    database = stack.settings.database_url("postgres", "backoffice")
    task_id = uuid.uuid4().hex
    stack.agent.put(f"/v1/tasks/{task_id}", json=request | {"database": database}).raise_for_status()
    clerk.goto(f"/tasks/{task_id}")
    card = clerk.get_by_role("region", name="To sign")
    expect(card).to_contain_text(
        re.compile(r'among those with .?customer_id = "Studio Lisière", status = "Expédiée"')
    )
    expect(card).to_contain_text("You will still approve each of these writes.")
    press(clerk, "Decline")


@pytest.mark.acceptance
def test_the_inbox_moves_while_one_types_and_a_spent_budget_is_renewed(clerk, stack):
    stack.model.plans = {"": [[click("CMD-1033")], [call("back")], [click("CMD-1034")], finish("Vu.")]}
    request = {"instruction": "Regarde", "model": "gemini-3.5-flash", "budgets": {"steps": 2}}
    stack.agent.put(f"/v1/tasks/{uuid.uuid4().hex}", json=request | {"attended": True, "renewable": True})
    clerk.get_by_label("Model").fill("gpt 4")
    expect(clerk).to_have_title("(1) Inbox · Paraphe")
    expect(clerk.get_by_label("Model")).to_be_focused()
    press(clerk, "Start")
    expect(clerk.get_by_label("Model")).to_have_accessible_description(re.compile("Name a model as"))
    expect(clerk.get_by_label("What should")).to_have_value("Une tâche <i>réelle</i>")
    assert obstacles(clerk) == []
    clerk.get_by_role("link", name="To continue").click()
    press(clerk, "Continue")
    expect(clerk.locator(".badge.finished")).to_be_visible()
    expect(clerk.locator(".steps")).to_contain_text("Clicked “CMD-1034”")


def test_a_registered_application_is_worked_on_and_its_secrets_stay_in(clerk, stack, site, tmp_path):
    site.pages["/"] = (
        "<form method=post action=/in><label>Secret <input type=password name=p></label><button>Go</button>"
    )
    (tmp_path / "t.yaml").write_text(f"""
        live: {{url: "{site.url}/", headers: {{X-Key: "${{KEY}}"}}}}
        login: {{steps: [{{type: Secret, text: "${{PASSWORD}}"}}, {{click: Go}}], expect: Welcome}}""")

    def let_in(request):
        site.pages["/"] = (
            f"<h1>Welcome {PASSWORD} {HEADER}</h1><form method=post action=/save><button>Save</button>"
        )
        return 303, {"Location": "/"}, ""

    site.pages["/in"], site.pages["/save"] = let_in, (422, {}, "No")
    added = stack.cli("target", "add", "own", tmp_path / "t.yaml", "--no-check", KEY=HEADER, PASSWORD=PASSWORD)
    assert added.returncode == 0, added.stderr
    clerk.reload()
    clerk.get_by_label("What should").fill("Save")
    clerk.get_by_label("Application", exact=True).select_option("own")
    shown = [added.stdout, clerk.content(), stack.agent.get("/v1/targets").text]
    start(clerk, stack, [[click("Save")], finish("Saved.")])
    press(clerk, "Approve")
    expect(clerk.locator(".badge.finished")).to_be_visible()
    expect(listed(clerk, "Not written")).to_contain_text(["turned it down (error 422)"])
    assert [(write.path, write.headers["x-key"]) for write in site.writes] == [
        ("/in", HEADER),
        ("/save", HEADER),
    ]
    shown += [clerk.content(), clerk.request.get(f"{clerk.url}/audit.json").text()]
    shown.append(repr(stack.sql("agent", "SELECT * FROM targets")))
    assert [text[:80] for text in shown if PASSWORD in text or HEADER in text] == []
    assert stack.agent.delete("/v1/targets/own").status_code == 204


def test_a_login_ends_with_a_log_out_or_a_revocation_and_opens_no_api(stack):
    url = stack.settings.url_of("agent")
    key = stack.agent.post("/v1/operators", json={"name": "Noé"}).json()["key"]

    def log_in(wanted="/"):
        return httpx2.post(f"{url}/login", data={"token": key, "next": wanted}, trust_env=False)

    def visit(login):
        return httpx2.get(url, cookies=login.cookies, trust_env=False)

    first, second = log_in("/tasks/a?b=c"), log_in("//elsewhere.invalid")
    assert (first.headers["location"], second.headers["location"]) == ("/tasks/a?b=c", "/")
    assert stack.agent.get("/v1/tasks", headers={"Authorization": f"Bearer {key}"}).status_code == 401
    csrf = re.search(r'name="csrf" value="(\w+)"', visit(first).text)[1]
    httpx2.post(f"{url}/logout", data={"csrf": csrf}, cookies=first.cookies, trust_env=False)
    assert (visit(first).status_code, visit(second).status_code) == (401, 200)
    stack.agent.delete("/v1/operators/Noé")
    assert stack.agent.post("/v1/operators", json={"name": "Noé"}).status_code == 201
    assert (visit(second).status_code, log_in().status_code) == (401, 401)
    assert (
        visit(httpx2.get(login_link(url, stack.settings.api_token(), "agent"), trust_env=False)).status_code
        == 200
    )
