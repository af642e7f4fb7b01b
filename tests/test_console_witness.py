"""Tests, in a browser, what the console shows of a write's records and of its fate."""

import re

import pytest
from playwright.sync_api import expect

from paraphe.web.login_tokens import login_link
from support.accessibility import obstacles
from support.clicking import press
from support.lamp_shop import KEYS, edit, price_grant
from support.live_tasks import LiveTask

pytestmark = pytest.mark.acceptance
expect.set_options(timeout=60_000)
SET_PRICE = edit("Lamp", "Price", "25")


@pytest.fixture
def follow(page, stack):
    """Gives a function that starts a scripted task, and opens its page in the console."""
    console = stack.settings.url_of("agent")
    page.goto(login_link(console, stack.settings.api_token(), "agent"))

    def start(*arguments, **request):
        task = LiveTask(stack, *arguments, **request)
        page.goto(f"{console}/tasks/{task.id}")
        return task

    return start


def listed(page, title):
    expect(page.locator(".badge.finished")).to_be_visible()
    return page.get_by_role("region", name="Writes").locator(f"h2:text-matches('^{title} ') + ul > li")


@pytest.mark.parametrize("has_witness", [True, False])
def test_a_bulk_write_has_a_line_for_each_record_and_says_whose_word_its_fate_is(
    page, shop, follow, has_witness
):
    shop.register(has_witness)
    follow(shop.name, [*({"check": f"Pick {name}"} for name in KEYS), {"click": "Retire"}])
    names = sorted(KEYS) if has_witness else [KEYS[name] for name in sorted(KEYS)]
    expect(page.locator(".asked .records > li")).to_contain_text(names)
    assert obstacles(page) == []
    press(page, "Approve")
    write = listed(page, "Written")
    expect(write.locator(".records > li")).to_contain_text(names)
    expect(write).to_contain_text("Confirmed by the database" if has_witness else "only the application’s word")


def test_the_operator_is_told_what_a_colleague_changed(page, shop, follow):
    follow(shop.name, SET_PRICE).held()
    shop.sql("UPDATE products SET description = '<b>Theirs</b>' WHERE name = 'Lamp'")
    press(page, "Approve")
    expect(listed(page, "Not written")).to_contain_text(re.compile("someone else.*New.*<b>Theirs</b>", re.S))
    expect(page.locator(".audit")).to_contain_text("Stopped an outdated write")


@pytest.mark.parametrize(
    ("has_witness", "promise"), [(True, "database finds"), (False, "You will still approve")]
)
def test_the_mandates_card_promises_only_what_will_hold(page, shop, follow, has_witness, promise):
    shop.register(has_witness)
    follow(shop.name, SET_PRICE, price_grant("Lamp", "25"))
    expect(page.locator(".clause")).to_contain_text(promise)
    press(page, "Sign")
    if not has_witness:
        press(page, "Approve")
    expect(listed(page, "Written")).to_have_count(1)
    assert ("Sent with no approval" in page.locator(".audit").inner_text()) == has_witness


def test_every_refusal_of_the_same_write_stays_on_the_page(page, shop, follow):
    follow(shop.name, [*SET_PRICE, {"click": "Save"}])
    for reason in ("First reason", "Second reason"):
        page.get_by_label("If you refuse").fill(reason)
        action, fields = page.locator(".asked form").evaluate("form => [form.action, [...new FormData(form)]]")
        press(page, "Refuse")
    expect(listed(page, "Not written")).to_contain_text(["First reason", "Second reason"])
    refusal = dict(fields) | {"decision": "refuse"}
    assert page.request.post(action, form=refusal).status == 200
    in_another_tab = page.request.post(action, form=refusal | {"reason": "Third reason"})
    assert in_another_tab.status == 409 and "You had typed: Third reason" in in_another_tab.text()


def test_a_write_can_be_approved_after_its_tasks_budget_is_renewed(page, shop, follow):
    follow(shop.name, [*SET_PRICE, *edit("Desk", "Price", "30")], budgets={"approvals": 1}, renewable=True)
    for button in ("Approve", "Continue", "Approve"):
        press(page, button)
    expect(listed(page, "Written")).to_have_count(2)


def test_after_a_conflict_the_card_gives_no_outdated_value_as_the_one_before(page, shop, follow):
    shop.register(has_witness=False)
    shop.around_write = lambda usual: (409, {}, shop.product_page(KEYS["Lamp"]).replace("20.00", "25"))
    follow(shop.name, [*SET_PRICE, {"type": "Price", "text": "26"}, {"click": "Save"}])
    changes = page.locator(".asked .changes")
    expect(changes).to_contain_text("20.00")
    press(page, "Approve")
    expect(changes).to_contain_text("26")
    assert "20.00" not in changes.inner_text()
    press(page, "Refuse")


def test_an_export_is_not_shown_as_a_change_of_status(page, follow):
    follow("comptoir", [{"select": "Statut", "option": "Livrée"}, {"click": "Exporter en CSV"}])
    card = page.locator(".asked")
    expect(card).to_contain_text("Livrée")
    assert card.locator(".before").count() == 0 and "Export" in card.locator("h2").inner_text()
    press(page, "Approve")
    assert "→" not in listed(page, "Written").inner_text()
