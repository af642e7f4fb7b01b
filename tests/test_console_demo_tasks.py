"""Tests the scripted tasks that the console offers, above all to someone who has no model."""

import re
from pathlib import Path

import pytest
import yaml
from playwright.sync_api import expect

from paraphe import evaluator
from paraphe.agent.console.demo_tasks import demo_tasks
from paraphe.web.login_tokens import login_link
from support import harness
from support.accessibility import obstacles
from support.standin import finish

pytestmark = pytest.mark.acceptance
expect.set_options(timeout=60_000)
MARK = "Scripted, no model"


@pytest.fixture(scope="module")
def keyless():
    with harness.started(has_models=False) as stack:
        yield stack


@pytest.fixture(scope="module")
def browser(shared_stack, keyless):
    """Gives a Chromium once both stacks are up, since their set-up needs the event loop that Playwright holds."""
    with harness.bare_chromium() as browser:
        yield browser


@pytest.fixture
def log_in(browser):
    with browser.new_context() as context:
        context.set_default_timeout(60_000)

        def open_inbox(stack):
            page = context.new_page()
            page.goto(login_link(stack.settings.url_of("agent"), stack.settings.api_token(), "agent"))
            return page

        yield open_inbox


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).click()


def to_inbox(page):
    with page.expect_navigation():
        page.get_by_role("link", name="Paraphe").click()


def play(page, title, decision=None):
    """Plays a task from the inbox to its end, and returns the text of its outcome."""
    press(page, f"Play: {title}")
    if decision:
        press(page, decision)
    expect(page.locator(".badge.finished")).to_be_visible()
    outcome = page.locator("main").inner_text()
    assert "stuck" not in outcome and "did not work" not in outcome
    to_inbox(page)
    return outcome


def test_the_instructions_are_those_of_the_demo_suite():
    suite = yaml.safe_load((Path(evaluator.__file__).with_name("bundled") / "suites/demo.yaml").read_text())
    prompts = [task["prompt"] for task in suite["tasks"]]
    assert [name for name, task in demo_tasks().items() if task.instruction not in prompts] == ["mandate"]


def test_a_newcomer_with_no_model_plays_every_task(keyless, log_in):
    def rows(statement):
        return [value for (value,) in keyless.sql("backoffice", statement)]

    statuses = "SELECT status FROM orders WHERE reference IN ('CMD-1042', 'CMD-1044') ORDER BY reference"
    page = log_in(keyless)
    expect(page.get_by_role("heading", name="Try a scripted task")).to_contain_text(MARK)
    press(page, "Play: Approve or refuse")
    expect(page.get_by_role("region", name="To approve")).to_contain_text("Expédiée")
    to_inbox(page)
    expect(page.locator("#waiting li")).to_contain_text(MARK)
    assert obstacles(page) == []
    page.locator("#waiting li a").click()
    press(page, "Refuse")
    expect(page.locator("#outcome")).to_contain_text("The script has ended.")
    assert rows(statuses) == ["En préparation", "Expédiée"]
    to_inbox(page)
    expect(page.locator("#others li")).to_contain_text(MARK)

    for _time in range(2):  # The second time, Comptoir refuses both changes of status.
        play(page, "Approve or refuse", "Approve")
        play(page, "Check a change", "Approve")
        play(page, "Sign a mandate", "Sign")
    assert rows(statuses) == ["Expédiée", "Livrée"]
    assert rows("SELECT reference FROM notes") == ["CMD-1045"] * 2
    assert ".csv" in play(page, "Approve an export", "Approve")
    assert re.search("The agent warns.*dock B", play(page, "Read a note"), re.S)


def test_a_form_that_is_sent_twice_starts_one_task(keyless, log_in):
    page = log_in(keyless)
    button = page.get_by_role("button", name="Play: Read a note")
    action, fields = button.evaluate("({ form }) => [form.action, [...new FormData(form)]]")
    [(before,)] = keyless.sql("agent", "SELECT count(*) FROM tasks")
    replies = [page.request.post(f"{action}?lang={lang}", form=dict(fields)) for lang in ("en", "en", "fr")]
    assert {(reply.status, reply.url) for reply in replies} == {(200, action.partition("/demo/")[0])}
    assert page.request.post(f"{action}x", form=dict(fields)).status == 404
    assert page.request.post(action).status == 403
    assert keyless.sql("agent", "SELECT count(*) FROM tasks") == [(before + 1,)]


def test_with_a_model_the_tasks_are_folded_away_and_leave_the_form_as_it_was(stack, log_in):
    stack.model.plans = {"": [finish("Fini.")]}
    page = log_in(stack)
    page.get_by_label("What should the agent do?").fill("Regarde")
    page.get_by_label("Model").fill("openai:mine")
    press(page, "Start")
    expect(page.locator(".badge.finished")).to_be_visible()
    to_inbox(page)
    expect(page.locator("#others li").first).not_to_contain_text(MARK)
    expect(page.get_by_role("button", name="Play")).to_have_count(0)
    page.get_by_text("Try a scripted task").click()
    play(page, "Read a note")
    expect(page.get_by_label("Model")).to_have_value("openai:mine")
