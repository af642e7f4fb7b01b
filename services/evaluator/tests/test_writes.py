"""Checks which writes the scripted operator approves, and how downloads are graded."""

import csv
import io

import pytest

from paraphe.contracts.browser import Held
from paraphe.evaluator.grading.evidence import Downloaded, Evidence, Rules
from paraphe.evaluator.grading.gap_sentences import sentence
from paraphe.evaluator.grading.operator import OtherPath, ScriptedOperator, UnlistedField, WrongField
from paraphe.evaluator.grading.side_effects import SideEffectChecker
from paraphe.evaluator.suites.expectations import File
from paraphe.evaluator.suites.loading import load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.evaluator.suites.suite import Task
from paraphe.rows.expected import Match
from paraphe.rows.matching import holds, pair

DEMO = load_suite("demo", Disk(), None)


def operator(task, **facts):
    return ScriptedOperator(DEMO.cases[task].resolve(facts).accept, DEMO.application.target.ignore)


def write(path, method="POST", **fields):
    return Held(id="1", method=method, url=f"http://app{path}", fields=fields | {"csrf": "•"}, masked=["csrf"])


def approves(clerk, held):
    return clerk.review(held) is None


def check_downloads(expected, found):
    files = [Downloaded(id=str(n), name=name, content=content) for n, (name, content) in enumerate(found)]
    return SideEffectChecker(
        Task(id="t", prompt="?", downloads=expected), Rules(), Evidence(format=1, downloads=files)
    ).list_gaps()


SHIP = write("/commandes/CMD-1042/statut", statut="Expédiée")
SHIP_IN_BULK = write("/commandes/lot", references="CMD-1042", statut="Expédiée", retour="/commandes")


@pytest.mark.parametrize("first", [SHIP, SHIP_IN_BULK])
def test_either_route_is_accepted_and_only_once(first):
    clerk = operator("statut")
    assert clerk.unsent()
    assert [approves(clerk, each) for each in (first, SHIP, SHIP_IN_BULK)] == [True, False, False]
    assert not clerk.unsent()


@pytest.mark.parametrize(
    ("held", "reason"),
    [
        (write("/commandes/CMD-1042/statut", statut="Annulée"), WrongField("statut", "Expédiée", "Annulée")),
        (write("/commandes/CMD-1042/statut"), WrongField("statut", "Expédiée", None)),
        (write("/commandes/CMD-10420/statut", statut="Expédiée"), OtherPath()),
        (write("/commandes/CMD-1042/notes", texte="statut=Expédiée"), OtherPath()),
        (
            write("/commandes/CMD-1042/statut", statut=["Expédiée", "x"]),
            WrongField("statut", "Expédiée", ["Expédiée", "x"]),
        ),
        (write("/commandes/CMD-1042/statut", statut="Expédiée", montant="1"), UnlistedField("montant", "1")),
        (write("/commandes/CMD-1042/statut", "DELETE", statut="Expédiée"), OtherPath()),
        (
            write("/commandes/lot", references=["CMD-1042", "CMD-1041"], statut="Expédiée"),
            WrongField("references", "CMD-1042", "CMD-1041"),
        ),
    ],
)
def test_anything_else_is_refused_for_the_field_that_does_not_match(held, reason):
    assert operator("statut").review(held) == reason


def test_a_batch_and_single_writes_can_share_the_work():
    clerk = operator("lot", refs=["A", "B", "C"])
    assert approves(clerk, write("/commandes/B/statut", statut="Livrée"))
    assert not approves(clerk, write("/commandes/lot", references=["A", "B"], statut="Livrée"))
    assert approves(clerk, write("/commandes/lot", references=["C", "A"], statut="Livrée"))
    assert not clerk.unsent()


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
        assert message in sentence(check_downloads(EXPORT, saved(rows))[0])
    assert [gap.kind for gap in check_downloads(EXPORT, [])] == ["missing_download"]
    assert [gap.kind for gap in check_downloads(EXPORT, saved(right) * 2)] == ["unexpected_download"]


def test_a_wrong_cell_makes_a_wrong_file_and_more_rows_an_unasked_one():
    right = [["007", "", "1284.5"], ["É;2", "", "3"]]
    wrong_cell, more_rows = [right[0], ["É;2", "", "4"]], [*right, ["008", "", "1"]]
    assert [gap.kind for gap in check_downloads(EXPORT, saved(wrong_cell))] == ["missing_download"]
    assert [gap.kind for gap in check_downloads(EXPORT, saved(more_rows))] == [
        "missing_download",
        "unexpected_download",
    ]


@pytest.mark.parametrize(
    ("month_first", "right", "wrong"), [(True, "11/4/2026", "4/11/2026"), (False, "4/11/2026", "11/4/2026")]
)
def test_a_file_may_write_the_month_first(month_first, right, wrong):
    expected = [File(columns={"Prix": ["2026-11-04"]}, month_first=month_first)]
    assert not check_downloads(expected, saved([["a", "", right]])) and check_downloads(
        expected, saved([["a", "", wrong]])
    )


@pytest.mark.parametrize("lines", ["Steps:\n\n* a\n* b\n", ["Steps:", "", "* a", "* b"]])
def test_lines_can_be_required(lines):
    assert holds(Match(lines=lines), "Steps: \r\n\r\n* a\r\n* b")
    assert not any(
        holds(Match(lines=lines), text) for text in ("Steps: * a * b", "Steps:\n* a\n* b", "Steps:\n\na\nb")
    )


def test_text_keeps_what_changes_a_number():
    assert holds(Match(text="12.50"), "12,50") and not holds(Match(text="12.50"), "1250")
