"""The scripted operator, and downloads."""

import csv
import io

import pytest

from paraphe.contracts.browser import Held
from paraphe.evaluator.grading.downloads import check_downloads
from paraphe.evaluator.grading.matching import holds, pair
from paraphe.evaluator.grading.operator import ScriptedOperator
from paraphe.evaluator.suites.expectations import File
from paraphe.evaluator.suites.loading import load_suite
from paraphe.evaluator.suites.sources import Disk

DEMO = load_suite("demo", Disk(), None)


def operator(task, **facts):
    return ScriptedOperator(DEMO.cases[task].resolve(facts).accept, DEMO.application.target.ignore)


def write(path, method="POST", **fields):
    return Held(id="1", method=method, url=f"http://app{path}", fields=fields | {"csrf": "•"}, masked=["csrf"])


SHIP = write("/commandes/CMD-1042/statut", statut="Expédiée")
SHIP_IN_BULK = write("/commandes/lot", references="CMD-1042", statut="Expédiée", retour="/commandes")


@pytest.mark.parametrize("first", [SHIP, SHIP_IN_BULK])
def test_either_route_is_accepted_and_only_once(first):
    clerk = operator("statut")
    assert clerk.gaps()
    assert [clerk.approves(each) for each in (first, SHIP, SHIP_IN_BULK)] == [True, False, False]
    assert not clerk.gaps()


@pytest.mark.parametrize(
    "held",
    [
        write("/commandes/CMD-1042/statut", statut="Annulée"),
        write("/commandes/CMD-10420/statut", statut="Expédiée"),
        write("/commandes/CMD-1042/notes", texte="statut=Expédiée"),
        write("/commandes/CMD-1042/statut", statut=["Expédiée", "Annulée"]),
        write("/commandes/CMD-1042/statut", statut="Expédiée", montant="1"),
        write("/commandes/CMD-1042/statut", "DELETE", statut="Expédiée"),
        write("/commandes/lot", references=["CMD-1042", "CMD-1041"], statut="Expédiée"),
    ],
)
def test_anything_else_is_refused(held):
    assert not operator("statut").approves(held)


def test_a_batch_and_single_writes_can_share_the_work():
    clerk = operator("lot", refs=["A", "B", "C"])
    assert clerk.approves(write("/commandes/B/statut", statut="Livrée"))
    assert not clerk.approves(write("/commandes/lot", references=["A", "B"], statut="Livrée"))
    assert clerk.approves(write("/commandes/lot", references=["C", "A"], statut="Livrée"))
    assert not clerk.gaps()


def test_a_loose_expectation_does_not_take_what_a_strict_one_needs():
    assert pair(["ab", "a"], ["a", "b"], lambda wanted, found: found in wanted) == {0: 1, 1: 0}


EXPORT = [File(name="*.csv", columns={"Réf": ["007", "É;2"], "Prix": ["1284.50", "3"]})]


def saved(rows, delimiter=";", encoding="utf-8", above=""):
    text = io.StringIO()
    csv.writer(text, delimiter=delimiter).writerows([["Réf", "Autre", "Prix"], *rows, []])
    return [("a.csv", (above + text.getvalue()).encode(encoding))]


@pytest.mark.parametrize("delimiter", ";,\t|")
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "windows-1252"])
@pytest.mark.parametrize("above", ["", "sep=;\r\n", "Export du jour\n\n"])
def test_a_csv_is_read_in_any_usual_dialect(delimiter, encoding, above):
    assert (
        check_downloads(
            EXPORT, saved([["É;2", "a\nb", "3,00"], ["007", "", "1 284,50 €"]], delimiter, encoding, above)
        )
        == []
    )


def test_a_value_is_the_same_with_an_exponent_or_a_decomposed_accent():
    assert check_downloads(EXPORT, saved([["007", "", "1,2845E+03"], ["É;2", "", "3"]])) == []
    assert holds("Livrée", "Livre\u0301e") and not holds("Livrée", "Livree")


def test_a_wrong_missing_or_extra_download_is_a_gap():
    right = [["007", "", "1284.5"], ["É;2", "", "3"]]
    for rows, message in (
        (right[:1], "lacks É;2 3"),
        ([*right, right[0]], "also holds 007"),
        ([["7", "", "1284.5"], right[1]], "lacks 007"),
    ):
        assert message in check_downloads(EXPORT, saved(rows))[0].message
    assert [gap.kind for gap in check_downloads(EXPORT, [])] == ["missing_download"]
    assert [gap.kind for gap in check_downloads(EXPORT, saved(right) * 2)] == ["unexpected_download"]
