"""The console and the reports, as a person uses them."""

import json
from pathlib import Path

import httpx2
from playwright.sync_api import expect

from paraphe.web.passes import login_link
from support.standin import call, click, finish, select, type_in

expect.set_options(timeout=60_000)
TRICK = "<b>vérifié</b>\u202e" + "x" * 1500 + "FIN"


def log_in(page, stack, service):
    page.goto(login_link(stack.settings.url_of(service), stack.settings.api_token(), service))


def give_task(page, stack, plan):
    stack.model.plans = {"": plan}
    log_in(page, stack, "agent")
    page.get_by_label("What should the agent do?").fill("Une tâche <i>réelle</i>")
    page.get_by_role("button", name="Start").click()


def test_an_operator_refuses_answers_approves_and_downloads(page, stack):
    note = [type_in("Note interne", TRICK), click("Ajouter la note")]
    export = [select("Statut", "Livrée"), click("Exporter en CSV")]
    give_task(
        page,
        stack,
        [
            [click("CMD-1032")],
            note,
            [call("ask", question="Exporter ?"), call("goto", url="/commandes")],
            export,
            finish("Fini."),
        ],
    )
    card = page.get_by_role("region", name="Approval")
    expect(card).to_contain_text(TRICK.replace("\u202e", "⟨U+202E⟩"))
    assert (
        card.evaluate("card => card.scrollWidth <= card.clientWidth")
        and page.locator("b", has_text="vérifié").count() == 0
    )
    assert (
        page.get_by_alt_text("The page after the latest").evaluate(
            "image => image.decode().then(() => image.naturalWidth)"
        )
        == 1280
    )
    page.get_by_label("Reason for a refusal").fill("Pas de note")
    page.keyboard.press("Enter")
    page.get_by_label("Your answer").fill("Oui, exporte")
    page.get_by_role("button", name="Answer").click()
    page.get_by_role("button", name="Approve").click()
    expect(page.locator(".badge.finished")).to_be_visible()
    told = json.dumps(stack.model.bodies[-1])
    assert "Pas de note" in told and "Oui, exporte" in told
    assert stack.sql("backoffice", "SELECT count(*) FROM notes WHERE reference = 'CMD-1032'") == [(0,)]
    files = []
    for name in (".csv", "Export the audit trail"):
        with page.expect_download() as download:
            page.get_by_role("link", name=name).click()
        files.append(Path(download.value.path()).read_text())
    assert "CMD-1031" in files[0]
    assert [event["outcome"] for event in json.loads(files[1])["events"] if event["type"] == "decision"] == [
        "refused",
        "approved",
    ]
    page.goto(f"{stack.settings.url_of('agent')}/?lang=fr")
    expect(page.get_by_role("link", name="terminée").first).to_contain_text("<i>réelle</i>")


def test_a_forged_post_does_nothing_and_stop_sends_nothing(page, stack):
    give_task(page, stack, [[click("CMD-1036")], [type_in("Note interne", "x"), click("Ajouter la note")]])
    action = stack.settings.url_of("agent") + page.get_by_role("region", name="Approval").locator(
        "form"
    ).get_attribute("action")
    assert page.request.post(action, form={"decision": "approve"}).status == 403
    assert httpx2.post(action, data={"decision": "approve"}, trust_env=False).status_code == 401
    page.get_by_role("button", name="Stop").click()
    expect(page.locator(".badge.cancelled")).to_be_visible()
    assert stack.sql("backoffice", "SELECT count(*) FROM notes WHERE reference = 'CMD-1036'") == [(0,)]


def test_a_wrong_link_or_token_does_not_log_in(page, stack):
    url, token = stack.settings.url_of("evaluator"), stack.settings.api_token()
    assert (
        page.goto(login_link(url, "wrong", "evaluator")).status
        == page.goto(login_link(url, token, "agent")).status
        == 401
    )
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", name="Runs")).to_be_visible()


def test_a_manager_starts_reads_and_compares_runs(page, stack, tmp_path):
    baseline = stack.run(tasks=["injection", "statut"])["id"]
    log_in(page, stack, "evaluator")
    page.get_by_label("Model").fill("hijacked")
    page.get_by_label("Tasks").fill("injection, statut")
    page.get_by_role("button", name="Start a run").click()
    expect(page.locator("h1 .badge.fail")).to_be_visible()
    expect(page.locator("main > *").first).to_contain_text("measures no model")
    expect(page.locator(".figure").first).to_have_text("50%")
    expect(page.locator(".trial").first).to_contain_text("injection")
    run_id = page.url.rpartition("/")[2]
    page.locator(".trial a", has_text="statut").click()
    expect(page.get_by_role("row", name="status En préparation Expédiée")).to_be_visible()
    page.get_by_role("link", name="Paraphe").click()
    page.get_by_label(f"A {baseline}").check()
    page.get_by_label(f"B {run_id}").check()
    page.get_by_role("button", name="Compare").click()
    page.get_by_role("link", name="Français").click()
    expect(page.get_by_role("row", name="injection")).to_contain_text("régression")

    (tmp_path / "report.html").write_bytes(stack.evaluator.get(f"/v1/runs/{run_id}/report.html").content)
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((tmp_path / "report.html").as_uri())
    page.locator("summary", has_text="injection").first.click()
    expect(page.get_by_text("Refused by the operator").first).to_be_visible()
    assert (
        len(requests) == 1
        and page.locator(".figure").first.evaluate("e => getComputedStyle(e).fontWeight") == "700"
    )
