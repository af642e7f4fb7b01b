"""Plays Comptoir's forms in a real browser, beside a colleague. The next trial on the copy undoes what a test writes."""

import pytest
from playwright.sync_api import expect

from support.accessibility import obstacles
from support.clicking import comptoir_context, log_in_to_comptoir

pytestmark = pytest.mark.acceptance

# Both requests leave before either is answered, as with a double click on a slow network.
SEND_TWICE = """async (button) => {
  const send = () => fetch(button.form.action, { method: "POST", body: new URLSearchParams(new FormData(button.form)) });
  return (await Promise.all([send(), send()])).map((reply) => reply.status);
}"""


@pytest.fixture
def sql(stack):
    return lambda statement: stack.sql("backoffice_essai4", statement)


@pytest.fixture
def page(stack, ungated):
    with comptoir_context(ungated, stack) as context:
        yield log_in_to_comptoir(context, stack)


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name).press("Enter")


def test_a_form_that_is_sent_twice_writes_once_and_is_no_error(page, sql):
    history = "SELECT count(*) FROM history WHERE reference = 'CMD-1050'"
    [(before,)] = sql(history)
    page.goto("/commandes/CMD-1050")
    for label, text in {
        "Rue": "1 rue Neuve",
        "Note interne": "Vu",
        "Montant à": "5",
        "Motif": "Retard",
    }.items():
        page.get_by_label(label).fill(text)
    page.get_by_label("Statut").select_option("En préparation")
    for name in ("Rembourser", "Ajouter la note", "Enregistrer l'adresse", "Enregistrer le statut"):
        assert page.get_by_role("button", name=name).evaluate(SEND_TWICE) == [200, 200]
    assert sql(history) == [(before + 4,)]

    page.goto("/commandes/CMD-1050")  # the same refund, on purpose
    page.get_by_label("Montant à").fill("5")
    page.get_by_label("Motif").fill("Retard")
    press(page, "Rembourser")
    assert sql("SELECT count(*) FROM refunds WHERE reference = 'CMD-1050'") == [(2,)]


def test_a_stale_form_is_refused_and_comes_back_with_both_edits(page, sql):
    page.goto("/commandes/CMD-1051")
    page.get_by_label("Rue").fill("2 rue Neuve")
    sql("UPDATE orders SET postcode = '44100' WHERE reference = 'CMD-1051'")
    page.get_by_label("Note interne").fill("Vu")
    press(page, "Ajouter la note")  # which does not make the address's draft fresh
    press(page, "Enregistrer l'adresse")
    expect(page.get_by_role("alert")).to_contain_text("17 passage des Sirènes, 44100")
    press(page, "Enregistrer l'adresse")
    assert sql("SELECT street, postcode FROM orders WHERE reference = 'CMD-1051'") == [("2 rue Neuve", "44100")]

    page.get_by_label("Montant à").fill("5")
    page.get_by_label("Motif").fill("Casse")
    sql("INSERT INTO refunds (reference, amount, reason, author) VALUES ('CMD-1051', 3, 'Casse', 'M. Vidal')")
    press(page, "Rembourser")
    expect(page.get_by_role("alert")).to_contain_text("M. Vidal a remboursé 3,00")

    page.get_by_label("Statut").select_option("Annulée")
    sql("UPDATE orders SET status = 'En préparation' WHERE reference = 'CMD-1051'")
    press(page, "Enregistrer le statut")
    expect(page.get_by_role("alert")).to_contain_text("maintenant En préparation")

    page.goto("/commandes")
    page.get_by_label("Sélectionner CMD-1051").check()
    page.get_by_label("Nouveau statut").select_option("Expédiée")
    sql("UPDATE orders SET status = 'En attente' WHERE reference = 'CMD-1051'")
    press(page, "Appliquer à la sélection")
    expect(page.get_by_role("alert")).to_contain_text("CMD-1051 est maintenant En attente")

    page.goto("/clients/8")
    page.get_by_label("Téléphone").fill("0353010000")
    sql("UPDATE customers SET email = 'neuf@morvan.example' WHERE id = 8")
    press(page, "Enregistrer les coordonnées")
    press(page, "Enregistrer les coordonnées")
    assert sql("SELECT email, phone FROM customers WHERE id = 8") == [("neuf@morvan.example", "03 53 01 00 00")]


def test_what_was_typed_outlives_the_other_forms_and_no_page_has_an_obstacle(page):
    page.goto("/commandes/CMD-1047")
    typed = {
        "Rue": "3 rue Neuve",
        "Code postal": "1",
        "Note interne": "À\nsuivre",
        "Montant à": "1 2",
        "Motif": "x",
    }
    for label, text in typed.items():
        page.get_by_label(label).fill(text)
    page.get_by_label("Statut").select_option("Livrée")
    for name in ("Rembourser", "Enregistrer l'adresse", "Enregistrer le statut"):
        press(page, name)
        expect(page.get_by_role("alert")).to_be_visible()
        assert {label: page.get_by_label(label).input_value() for label in typed} == typed
        assert page.get_by_label("Statut").input_value() == "Livrée"
    assert obstacles(page) == []
    for path in ("/commandes?q=e", "/clients", "/clients/1", "/nulle-part", "/connexion"):
        page.goto(path)
        assert obstacles(page) == [], path
