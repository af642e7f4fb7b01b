"""Tests the login page of the reports in a browser."""

from playwright.sync_api import expect

from paraphe.web.login_tokens import login_link

expect.set_options(timeout=60_000)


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
