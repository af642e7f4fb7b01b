"""Tests that what was typed in the console outlives the end of a login."""

import uuid

import pytest
from playwright.sync_api import expect

from support.clicking import press
from support.harness import until
from support.standin import call, click, finish, type_in

pytestmark = pytest.mark.acceptance
expect.set_options(timeout=60_000)
INSTRUCTION = "Relance <b>Kerlann</b>\npuis Ondine"


@pytest.fixture
def console(ungated, stack):
    """Gives the inbox, logged in with a personal key."""
    with ungated.new_context(base_url=stack.settings.url_of("agent")) as context:
        context.set_default_timeout(60_000)
        page = context.new_page()
        page.key = new_key(stack)
        page.goto("/")
        log_in(page)
        yield page


def new_key(stack):
    return stack.agent.post("/v1/operators", json={"name": f"Lou {uuid.uuid4().hex[:6]}"}).json()["key"]


def log_in(page, key=None):
    page.get_by_label("Your key").fill(key or page.key)
    press(page, "Log in")


def expire(page):
    page.context.clear_cookies(name="paraphe_agent")


def instruction(page):
    return page.get_by_label("What should the agent do?")


def stored(page):
    return page.evaluate("JSON.stringify([{ ...sessionStorage }, { ...localStorage }])")


def open_task(page, stack, plan, **request):
    stack.model.plans = {"": plan}
    path = f"/tasks/{uuid.uuid4().hex}"
    request |= {"instruction": "Vois", "model": "gemini-3.5-flash", "attended": True}
    stack.agent.put(f"/v1{path}", json=request).raise_for_status()
    page.goto(path)
    return path


def answer_elsewhere(page, **fields):
    """Returns a function that answers the card that is shown now, as another tab would."""
    action, sent = page.locator(".asked form").evaluate("form => [form.action, [...new FormData(form)]]")
    return lambda: page.request.post(action, form=dict(sent) | fields)


@pytest.mark.parametrize("way", ["send", "reload", "stale form"])
def test_a_new_task_is_found_again_and_is_forgotten_once_started(console, stack, site, way):
    session = {"start_url": f"{site.url}/", "allowed_origins": [site.url]}
    stack.agent.put("/v1/targets/drafted", json=session).raise_for_status()
    console.reload()
    application = console.get_by_label("Application", exact=True)
    other = "comptoir" if application.input_value() == "drafted" else "drafted"
    instruction(console).fill(INSTRUCTION)
    application.select_option(other)
    console.get_by_label("Model", exact=True).fill("openai:mine")
    console.get_by_label("Sign a mandate first").check()
    count = stack.sql("agent", "SELECT count(*) FROM tasks")
    expire(console)
    if way == "stale form":
        console.request.post("/login", form={"token": console.key})
        press(console, "Start")
        press(console, "Open the page again", "link")
    else:
        press(console, *(["Start"] if way == "send" else ["Reload", "link"]))
        log_in(console, "wrong-key")
        log_in(console)
    assert instruction(console).input_value() == INSTRUCTION and application.input_value() == other
    assert console.get_by_label("Model", exact=True).input_value() == "openai:mine"
    assert console.get_by_label("Sign a mandate first").is_checked()
    assert stack.sql("agent", "SELECT count(*) FROM tasks") == count
    assert console.key not in stored(console) and "wrong-key" not in stored(console)

    application.select_option("drafted")
    stack.agent.delete("/v1/targets/drafted").raise_for_status()
    console.reload()
    assert not application.evaluate("select => select.checkValidity()")  # no other application stands in

    stack.model.plans = {"": [finish("Fini.")]}
    application.select_option("comptoir")
    console.get_by_label("Model", exact=True).fill("gemini-3.5-flash")
    console.get_by_label("Sign a mandate first").uncheck()
    press(console, "Start")
    expect(console.locator(".badge.finished")).to_be_visible()
    task = console.url
    console.goto("/")
    assert instruction(console).input_value() == ""
    instruction(console).fill("Autre chose")
    console.goto(task)
    press(console, "Use this instruction again", "link")
    assert instruction(console).input_value() == INSTRUCTION


@pytest.mark.parametrize("control", [("Start", "button"), ("Reload", "link")], ids=["send", "reload"])
def test_a_form_that_was_sent_back_with_a_fault_is_found_again(console, control):
    instruction(console).fill(INSTRUCTION)
    console.get_by_label("Model", exact=True).fill("gpt 4")
    press(console, "Start")
    expire(console)
    press(console, *control)
    log_in(console)
    assert instruction(console).count() == 1 and instruction(console).input_value() == INSTRUCTION


def test_an_answer_returns_to_its_own_question_only(console, stack):
    questions = [[call("ask", question=text)] for text in ("Exporter ?", "Tout annuler ?")]
    open_task(console, stack, [*questions, finish("Fini.")])
    answer = console.get_by_label("Your answer")
    answer.fill("Oui, tout")
    expire(console)
    press(console, "Answer")
    log_in(console)
    assert answer.input_value() == "Oui, tout"

    answer_elsewhere(console, text="Non")()
    expect(console.locator(".asked")).to_contain_text("Tout annuler ?")
    assert answer.input_value() == ""
    expire(console)
    console.reload()
    log_in(console)
    assert answer.input_value() == ""
    expect(console.locator(".unsent")).to_contain_text("Oui, tout")
    press(console, "Stop the task")
    expect(console.locator(".unsent")).to_be_hidden()


def test_a_reason_returns_to_its_own_write_and_the_mandate_box_stays_clear(console, stack):
    turns = [[click("CMD-1035")], [type_in("Note interne", "a"), click("Ajouter la note")]]
    turns.append([call("goto", url="/commandes/CMD-1035/urgence")])

    def plan(texts):
        return turns[len(texts) // 2] if "Your mandate" in texts[0] else [call("mandate", export=[{}])]

    open_task(console, stack, plan, mandate=True)
    press(console, "Sign")
    reason, box = console.get_by_label("If you refuse"), console.get_by_label("Send it although")
    reason.fill("Pas de note")
    box.check()
    expire(console)
    press(console, "Approve")
    log_in(console)
    assert reason.input_value() == "Pas de note" and not box.is_checked()
    box.check()
    press(console, "Paraphe", "link")
    console.go_back()
    assert reason.input_value() == "Pas de note" and not box.is_checked()

    first = console.locator(".asked form").get_attribute("action")
    answer_elsewhere(console, decision="refuse")()
    until(lambda: console.locator(".asked form").get_attribute("action") != first)
    assert reason.input_value() == ""
    console.reload()
    assert reason.input_value() == ""
    press(console, "Stop the task")
    assert stack.sql("backoffice", "SELECT text FROM notes WHERE reference = 'CMD-1035'") == []


def test_drafts_end_with_a_log_out_and_are_not_shown_to_the_next_person(console, stack):
    other_tab = console.context.new_page()
    other_tab.goto("/")
    for page in (console, other_tab):
        instruction(page).fill("Confidentiel")
        assert "Confidentiel" in stored(page)
    console.goto("/tasks/unknown")
    press(console, "Log out")
    assert "Confidentiel" not in stored(console)
    log_in(console)
    other_tab.reload()
    assert instruction(console).input_value() == instruction(other_tab).input_value() == ""

    instruction(console).fill("Confidentiel")
    expire(console)
    press(console, "Start")
    log_in(console, new_key(stack))
    assert instruction(console).input_value() == "" and "Confidentiel" not in stored(console)
