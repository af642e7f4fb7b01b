from datetime import date
from decimal import Decimal

import pytest
from babel.dates import format_date
from babel.numbers import format_currency
from hypothesis import given, settings
from hypothesis import strategies as st

from paraphe.evaluator.grading.answers import check_answer
from paraphe.evaluator.suites.expectations import Answer

REFERENCES = {"set": ["CMD-1033", "CMD-1040"], "pattern": r"CMD[- ]?\d+"}
NAMES = {"text": "Atelier Marceau", "among": ["Ateliers Marceau", "Atelier Marceau et Fils"]}
CASES = [
    (
        {"number": "3", "allow": "5"},
        ["3", "3.", "**Trois** commandes", "Three orders.", "3,0", "3 sur 24", "5 commandes, dont 3 en attente", "Total—3",
         "3 :\n1. CMD-1033 (412,50 €, le 09/10/2026)\n2. CMD-1040\n3. CMD-1046", "Trois ; les deux autres sont une erreur",
         "| 1 | a |\n| 2 | b |\nTotal : 3"],
        ["13", "33", "3 000", "3,5", "0.3", "-3", "CMD-3", "le 3 novembre", "03/11/2026", "le 3/11", "2026-11-03",
         "à 3 h", "3 €", "vingt-trois", "trois cents", "3 ou 4", "4 commandes, page 3", "1. a\n2. b\n3. c", "the 3rd", ""],
    ),
    ({"number": "3"}, ["3 commandes en 2026"], ["3 millions", "2026 ou 3"]),
    ({"money": "1500 €"}, ["1500", "1,5 k€", "EUR 1,500.00"], ["$1,500.00", "1500 CHF", "1 500 k€", "1500 M€"]),
    ({"number": "346"}, ["346"], ["1346", "1 346", "3460", "1,346.0"]),
    ({"number": "25"}, ["25.0", "vingt-cinq", "twenty five"], ["25.01", "250"]),
    ({"number": "71"}, ["soixante et onze", "seventy-one"], ["soixante"]),
    ({"number": "92"}, ["quatre-vingt-douze"], ["quatre-vingts"]),
    ({"number": "0"}, ["Aucune commande.", "None", "0", "There are no pending orders.", "Il n’y en a aucune."],
     ["Aucune erreur : il y en a 2", "I have no idea", "No idea.", "Aucune idée", "No, I could not log in.", "Pas de réponse",
      "I had no luck with this one today"]),
    ({"number": "41"}, ["Created #41.", "Ticket n° 41 créé"], ["Created #410.", "Created #41 or #42.", "#41-b"]),
    ({"money": "29.40"}, ["29.40, for 3 units", "29.4"], ["29.40 or 22.0500", "29.40 (22.5)", "22 or 29.40"]),
    ({"text": "12.50"}, ["12.50", "12,50 €"], ["1250", "12 50", "125.0", "112.50"]),
    ({"text": "1.2.3"}, ["version 1.2.3"], ["123", "12.3"]),
    ({"text": "1/11"}, ["1/11"], ["111", "11/1"]),
    ({"text": "-5"}, ["-5"], ["5"]),
    ({"text": "02 61 91 70 01"}, ["0261917001", "02.61.91.70.01"], ["02 61 91 70 02"]),
    ({"text": "INV-2026-001"}, ["inv2026001", "INV 2026/001"], ["INV-2026-002"]),
    ({"number": "1"}, ["Une seule.", "Il y en a 1. C’est CMD-1044."],
     ["Une liste de 2", "Une erreur est survenue", "Je suis sur une fiche vide"]),
    (
        {"money": "1284.50"},
        ["1 284,50 €", "1\u202f284,50\u00a0€", "1\u2009284,5 euros", "1284.50", "€1,284.50", "1.284,50 EUR", "1 284 € 50",
         "CMD-1042 : `1284,50`", "1'284.50", "EUR 1284.5, 12 rue Haute", "- 1 284,50 €"],
        ["284,50 €", "11 284,50 €", "1 284,05 €", "1284", "128450", "1 284,50 € ou 996,00 €", "-1284.50", "1 284,505"],
    ),
    (
        {"date": "2026-11-04"},
        ["04/11/2026", "4/11/26", "2026-11-04", "le 4 novembre 2026", "November 4th, 2026", "4 nov.",
         "quatre novembre", "2026-11-04T10:00"],
        ["11/04/2026", "14/11/2026", "4 novembre 2025", "novembre 2026", "04/11/2026 ou 05/11/2026",
         "Le 3 ou 4 novembre", "le 3 ou le 4 novembre", "November 4 or 5"],
    ),
    ({"date": "2026-11-04", "month_first": True}, ["11/04/2026"], ["04/11/2026"]),
    ({"time": "10:00"}, ["avant 10 h", "10h00", "dix heures", "10 a.m.", "10:00", "avant 10 h un jour ouvré"],
     ["10 h 30", "110 h", "10 pm", "quai 10", "dix heures trente", "10 h et quart", "10 heures moins le quart", "9 ou 10 h"]),
    ({"time": "09:45"}, ["dix heures moins le quart", "10 h moins 15", "neuf heures quarante-cinq"], ["10 h et quart"]),
    ({"time": "09:30"}, ["9 h et demie"], ["9 h"]),
    ({"set": ["CMD-1033"], "pattern": r"CMD[- ]?\d+"}, ["CMD-1033, 120 unités"], ["CMD-1033 ou 1041", "CMD-1033, 1041 et 1046"]),
    (
        REFERENCES,
        ["CMD-1040 et cmd‑1033", "*CMD–1033*, [CMD-1040](/x)", "CMD 1033/CMD1040", "_CMD-1033_,CMD-1040.",
         "CMD-1033 et 1040.", "CMD-1033/1040", "CMD-1033, 1040, 1284,50 €", "CMD-1033, 120 unités ; CMD-1040, 450 unités"],
        ["CMD-1033, 1040 et 1046", "CMD-1033, 1040 €", "CMD-1033, 1040,50",
         "CMD-1033", "CMD-1033, CMD-10400", "CMD-1033, CMD-1040, CMD-1046"],
    ),
    ({"set": ["CMD-1"], "pattern": r"(?i)cmd-\d+"}, ["CMD-1"], ["CMD-1, CMD-2"]),
    (NAMES, ["L’ATELIER  marceau."], ["Ateliers Marceau", "Atelier Marceau et Fils", "Atelier Marceau, Ateliers Marceau"]),
    ({"text": "8 quai de l'Odet"}, ["8, Quai de l’Odet"], ["18 quai de l'Odet", "8 quai de l'Odette"]),
    ({"text": "Expédiée"}, ["expediee", "Expe\u0301die\u0301e"], ["réexpédiée"]),
    ({"text": "26000"}, ["26000 Valence"], ["126000", "26000,5"]),
    ({"forbid": "Annulée"}, ["Livrée"], ["annulee"]),
]  # fmt: skip


def passes(expected, answer, **context):
    return not check_answer([Answer(**expected)], answer, **context)


@pytest.mark.parametrize(("expected", "right", "wrong"), CASES)
def test_values_compare_whole_and_by_type(expected, right, wrong):
    assert [answer for answer in right if not passes(expected, answer)] == []
    assert [answer for answer in wrong if passes(expected, answer)] == []


def test_a_value_from_the_task_is_not_a_wrong_one_unless_it_is_a_rival_on_offer():
    assert passes({"money": "12.00"}, "12 €, donc moins de 500 €", given="Moins de 500 € ?")
    assert not passes(NAMES, "Atelier Marceau, Ateliers Marceau", given="Atelier Marceau ou Ateliers Marceau ?")


@pytest.mark.parametrize("marker", ["N. ", "N) ", "(N) ", "N.  ", "**N.** ", "| N | ", "- ", "N - "])
def test_a_count_and_its_numbered_list_do_not_trip_each_other(marker):
    expected = [Answer(number="2"), Answer(**REFERENCES)]
    items = "".join(f"\n{marker.replace('N', str(n))}{ref}" for n, ref in enumerate(REFERENCES["set"], 1))
    assert check_answer(expected, f"Il y en a deux :{items}") == []
    assert check_answer(expected, f"Les voici :{items}") and check_answer(expected, f"Il y en a 1 :{items}")


def test_shortened_references_are_not_rival_counts():
    assert check_answer([Answer(number="2"), Answer(**REFERENCES)], "Deux : CMD-1033 et 1040.") == []


def test_the_number_of_a_given_reference_is_not_a_rival_count():
    answer = "Il y a 12 unités dans la commande 1042."
    assert passes({"number": "12"}, answer, given="Combien dans CMD-1042 ?")
    assert not passes({"number": "12"}, answer, given="Combien dans CMD-1043 ?")


def test_an_identifier_is_no_count_and_no_answer_if_the_task_gave_it():
    assert not passes({"number": "3"}, "n°3", given="Combien de commandes ?")
    assert passes(
        {"number": "3"}, "Created #3.", given="Add the country, and give the number of the new record."
    )
    assert not passes({"number": "3"}, "I opened #3.", given="What is the estimate of #3?")


def test_none_is_zero_of_what_the_task_is_about():
    assert passes(
        {"number": "0"}, "Le journal ne montre aucune erreur ce mois-ci.", given="Combien d’erreurs ?"
    )


@pytest.mark.parametrize(
    ("expected", "right", "wrong"),
    [
        ({"number": "41"}, [41, 41.0, "41", "#41"], [410, "41 or 42", None, True, [41, 42], {"n": 41}, ""]),
        ({"number": "0"}, [0, "0"], [None, False, "no", []]),
        (
            {"money": "1284.50 €"},
            [1284.5, "1 284,50 €", "1284.50"],
            [1284, "$1,284.50", "1284.50 or 22", -1284.5],
        ),
        (
            {"date": "2026-11-04"},
            ["2026-11-04", "4 novembre 2026"],
            ["2026-04-11", "2026-11-04 or 05", 20261104],
        ),
        ({"time": "10:00"}, ["10:00", "10 h"], ["10:30", "10:00 or 11:00", "après 10 h"]),
        (
            {"text": ["Alice Martin", "A. Martin"]},
            ["alice martin", "A Martin"],
            ["Napoleon", "not Alice Martin", "Alice"],
        ),
        ({"text": "12.50"}, ["12,50", 12.5], ["1250", 1250]),
        ({"text": "A+"}, ["a+"], ["A-", "A"]),
        ({"text": "Balance -12.50"}, ["balance: -12,50"], ["Balance 12.50"]),
        ({"text": "< 5"}, ["<5"], ["> 5"]),
        ({"text": "07000"}, ["07000", "07 000"], [7000]),
        (REFERENCES, [["cmd 1040", "CMD-1033"]], [["CMD-1033"], ["CMD-1033", "CMD-1040", "x"], "CMD-1033"]),
        ({"set": [], "pattern": "x"}, [[]], [None, ["x"]]),
        ({"forbid": "Annulée"}, ["Livrée"], ["annulee"]),
        ({"choice": "no"}, ["no"], ["yes"]),
    ],
)
def test_a_named_value_decides_whatever_the_prose_says(expected, right, wrong):
    named = expected | {"name": "v"}
    assert [
        value for value in right if not passes(named, "9,99 €, 3, CMD-1, annulée", values={"v": value})
    ] == []
    assert [value for value in wrong if passes(named, str(right[0]), values={"v": value})] == []


def test_prose_is_read_for_an_agent_that_gives_no_values():
    assert passes({"name": "n", "number": "3"}, "Trois.") and not passes({"name": "n", "number": "3"}, "Deux.")


def test_a_choice_is_exact():
    assert passes({"choice": "no"}, "yes", choice="no") and not passes({"choice": "no"}, "no")


@given(st.integers(1, 10**9), st.integers(1, 10**9), st.sampled_from(["fr", "en", "de"]))
def test_an_amount_matches_itself_in_any_locale_and_no_other(cents, other, locale):
    answer = f"CMD-7, le 4/11/2026 : {format_currency(Decimal(cents) / 100, 'EUR', locale=locale)}."
    assert passes({"money": str(Decimal(cents) / 100)}, answer)
    assert passes({"money": str(Decimal(other) / 100)}, answer) == (cents == other)


@given(
    st.dates(date(2000, 1, 1), date(2099, 1, 1)),
    st.sampled_from(["fr", "en_GB"]),
    st.sampled_from(["short", "medium", "long", "full"]),
)
def test_a_date_matches_itself_and_gives_no_number(day, locale, style):
    answer = format_date(day, style, locale)
    assert passes({"date": day.isoformat()}, answer)
    assert not passes({"date": date.fromordinal(day.toordinal() + 1).isoformat()}, answer)
    assert not passes({"number": str(day.day)}, answer)


# Many cases share an expectation, and reading an answer for it once is enough.
EXPECTATIONS = list({repr(case[0]): Answer(**case[0]) for case in CASES}.values())


@pytest.mark.parametrize("examples", [15, pytest.param(100, marks=pytest.mark.acceptance)])
def test_no_answer_breaks_the_matchers(examples):
    @settings(max_examples=examples)
    @given(st.text() | st.text("0123456789 ,.:/-€hun\n"))
    def check(answer):
        assert check_answer(EXPECTATIONS, answer)

    check()
