"""The reports and their login, as a person uses them."""

from playwright.sync_api import expect

from paraphe.web.passes import login_link

expect.set_options(timeout=60_000)


def log_in(page, stack, service):
    page.goto(login_link(stack.settings.url_of(service), stack.settings.api_token(), service))


def test_a_wrong_link_or_token_does_not_log_in(page, stack):
    url, token = stack.settings.url_of("evaluator"), stack.settings.api_token()
    assert (
        page.goto(login_link(url, "wrong", "evaluator")).status
        == page.goto(login_link(url, token, "agent")).status
        == 401
    )
    expect(page.get_by_text("This link is wrong")).to_be_visible()
    page.goto(f"{url}/?page=1")
    page.get_by_label("Token").fill("wrong")
    page.keyboard.press("Enter")
    expect(page.get_by_label("Token")).to_have_accessible_description("This token is wrong.")
    page.get_by_label("Token").fill(token)
    page.keyboard.press("Enter")
    page.wait_for_url(f"{url}/?page=1")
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
