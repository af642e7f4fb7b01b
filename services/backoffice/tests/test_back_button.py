"""Presses the browser's Back button in Comptoir. The next trial on the copy undoes what a test writes."""

import pytest
from playwright.sync_api import expect

from support import harness
from support.clicking import comptoir_context, log_in_to_comptoir

pytestmark = pytest.mark.acceptance

NOTE_RESTORED = "addEventListener('pageshow', (event) => (window.fromCache = event.persisted))"


@pytest.fixture(scope="module", params=[False, True], ids=["fetched anew", "back-forward cache"])
def is_cached(request):
    return request.param


@pytest.fixture(scope="module")
def browser(shared_stack, is_cached):
    """Gives a Chromium with or without its back/forward cache, which Playwright turns off by default."""
    options = {"flags": ["--enable-bfcache"], "ignore_default_args": ["--disable-back-forward-cache"]}
    with harness.bare_chromium(**options if is_cached else {}) as browser:
        yield browser


@pytest.fixture
def sql(stack):
    return lambda statement: stack.sql("backoffice_essai4", statement)


@pytest.fixture
def page(stack, browser):
    with comptoir_context(browser, stack) as context:
        context.add_init_script(NOTE_RESTORED)
        yield log_in_to_comptoir(context, stack)


@pytest.fixture
def back_and_send(page, is_cached):
    """Gives a function that goes back, sends the form of a button as it is then, and returns the page's message.

    It speaks to Chromium directly, since Playwright loses track of a page that comes out of the cache.
    """
    devtools = page.context.new_cdp_session(page)

    def run(expression):
        return devtools.send("Runtime.evaluate", {"expression": expression})["result"].get("value")

    def leave_by(expression):
        run(f"window.fromCache = undefined; {expression}")
        harness.until(lambda: run("window.fromCache") is not None)

    def go(button):
        leave_by("history.back()")
        assert run("window.fromCache") == is_cached
        found = (
            f"[...document.querySelectorAll('button')].find((each) => each.textContent.includes({button!r}))"
        )
        assert run(f"{found}.form.checkValidity()"), "what was typed is gone"
        leave_by(f"{found}.click()")
        return run("document.querySelector('[role=alert], [role=status]').textContent")

    return go


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).press("Enter")


def fill(page, typed):
    for label, value in typed.items():
        field = page.get_by_label(label)
        if value is True:
            field.check()
        elif label.lower().endswith("statut"):
            field.select_option(value)
        else:
            field.fill(value)


@pytest.mark.parametrize(
    ("table", "typed", "button"),
    [
        ("refunds", {"Montant à": "1", "Motif": "Retard"}, "Rembourser"),
        ("notes", {"Note interne": "Rappeler"}, "Ajouter la note"),
    ],
    ids=["refund", "note"],
)
def test_a_form_that_is_sent_again_after_back_writes_once(page, sql, back_and_send, table, typed, button):
    count = f"SELECT count(*) FROM {table} WHERE reference = 'CMD-1048'"
    [(before,)] = sql(count)
    page.goto("/commandes/CMD-1048")
    fill(page, typed)
    press(page, button)
    message = back_and_send(button)
    assert sql(count) == [(before + 1,)]
    assert "une seule fois" in message


ORDER = "orders SET {} WHERE reference = 'CMD-1053'"
STATUS = ORDER.format("status = 'En attente'"), ORDER.format("status = 'En préparation'")
STREET = ORDER.format("street = '5 place du Foirail'"), ORDER.format("street = '9 rue Haute'")
PHONE = [f"customers SET phone = '03 53 01 44 {end}' WHERE id = 7" for end in (19, 20)]


@pytest.mark.parametrize(
    ("path", "typed", "button", "updates"),
    [
        ("/commandes/CMD-1053", {"Statut": "Annulée"}, "Enregistrer le statut", STATUS),
        ("/commandes/CMD-1053", {"Rue": "1 rue Basse"}, "Enregistrer l'adresse", STREET),
        ("/commandes", {"Sélectionner CMD-1053": True, "Nouveau statut": "Annulée"}, "Appliquer", STATUS),
        ("/clients/7", {"Téléphone": "03 53 01 00 01"}, "Enregistrer les coordonnées", PHONE),
    ],
    ids=["status", "address", "list", "customer"],
)
def test_a_form_that_comes_back_does_not_overwrite_a_colleague(
    page, sql, back_and_send, path, typed, button, updates
):
    at_first, by_a_colleague = updates
    sql(f"UPDATE {STATUS[0]}")
    sql(f"UPDATE {at_first}")
    page.goto(path)
    fill(page, typed)
    page.get_by_role("link", name="Clients").click()
    page.wait_for_url("/clients")
    sql(f"UPDATE {by_a_colleague}")
    assert "Modifié depuis l’affichage" in back_and_send(button)


@pytest.mark.parametrize("is_cached", [False], indirect=True, ids=["fetched anew"])
def test_a_form_with_nothing_left_to_save_comes_back_fresh(page, sql):
    sql(f"UPDATE {STATUS[0]}")
    page.goto("/commandes/CMD-1053")
    fill(page, {"Statut": "En préparation"})
    press(page, "Enregistrer le statut")
    page.go_back()
    fill(page, {"Statut": "En attente", "Note interne": "À suivre"})
    press(page, "Enregistrer le statut")
    expect(page.get_by_role("status")).to_have_text("Statut enregistré.")
    page.goto("/commandes/CMD-1053")  # a new visit is not a return
    expect(page.get_by_label("Note interne")).to_be_empty()
