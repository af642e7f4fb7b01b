"""Checks what a recorded task expects of an export, and that grading then tells it from another."""

import io
import json
from datetime import date, datetime

import openpyxl
import pytest

from paraphe.authoring.drafting.exports import describe_file, expect_file
from paraphe.authoring.yaml_editing import to_yaml
from paraphe.evaluator.grading.downloads import fault, is_another_file
from paraphe.evaluator.grading.gap_phrases import file_fault
from paraphe.evaluator.suites.expectations import File
from paraphe.evaluator.suites.yaml_reading import Document

ORDERS = [f"{n};Payée;CMD-{n};{n}0,50" for n in range(1, 8)]


def wrong_with(entry, content):
    """Grades a file against an entry that has been through a suite's YAML."""
    file = Document("suite.yaml", lambda *_: None).read(to_yaml(entry), File)
    found = fault(file, entry["name"].replace("*", "export"), content)
    return found and file_fault(found)


def lines(*texts):
    return "\n".join(texts).encode()


@pytest.mark.parametrize(("encoding", "end"), [("utf-8-sig", "\r\n"), ("cp1252", "\r\n"), ("utf-16", "\n")])
@pytest.mark.parametrize(
    ("above", "below"),
    [
        ([], []),
        (["", ""], ["Total;;;{sum}"]),
        (["sep=;"], [";;;{sum}"]),
        (["Commandes payées, par date"], ["", "Exporté par Camille, page 1"]),
        (["Référence;;;", ";;;"], [";;;", "Yhteensä;;;{sum}", ";;;", "Fin;;;"]),
        (["Client;Tous;État;Payée", ""], [";;Total HT;{sum}", ";;Total TTC;999,00"]),
    ],
)
def test_a_csv_is_pinned_between_its_title_and_its_totals(encoding, end, above, below):
    def saved(rows):
        total = f"{sum(float(row.split(';')[3].replace(',', '.')) for row in rows):.2f}".replace(".", ",")
        text = [*above, "Id;État;Référence;Montant", *rows, *(line.format(sum=total) for line in below), ""]
        return end.join(text).encode(encoding)

    entry = expect_file("export 12.csv", saved(ORDERS[:6]))
    assert entry == {"name": "*.csv", "columns": {"Référence": [f"CMD-{n}" for n in range(1, 7)]}}
    assert describe_file(entry) == "The export *.csv must hold 6 rows, told apart by Référence."
    assert wrong_with(entry, saved(ORDERS[5::-1])) is None
    assert wrong_with(entry, saved(ORDERS[:5])) == "lacks CMD-6"
    assert wrong_with(entry, saved(ORDERS)) == "also holds CMD-7"


@pytest.mark.parametrize("last", ["Total,Paris,7", "Cole,,3", "Total,Paris,3", "Cole,,"])
def test_a_last_row_that_resembles_a_total_is_still_a_row(last):
    entry = {"name": "*.csv", "columns": {"Name": ["Ann", "Bob"]}}
    assert wrong_with(entry, lines("Name,City,Orders", "Ann,York,1", "Bob,Bath,2", last)).startswith("also")


def test_a_task_may_list_the_line_of_totals():
    entry = {"name": "*.csv", "columns": {"Name": ["Ann", "Bob", "Total"], "Orders": ["1", "2", "3"]}}
    assert wrong_with(entry, lines("Name,Orders", "Ann,1", "Bob,2", "Total,3")) is None
    assert wrong_with(entry, lines("Name,Orders", "Ann,1", "Bob,2")) == "lacks Total 3"


@pytest.mark.parametrize("today", ["%Y-%m-%d", "%m/%d/%Y", "%d.%m.%y", "%Y%m%d", "%Y-%m-%dT10:00"])
def test_a_column_that_holds_today_or_differs_between_plays_is_not_pinned(today):
    def play(batch):
        return lines(
            "Name,Code,City", *(f"Run {n} {date.today():{today}},{batch}{n},Town {n}" for n in range(5))
        )

    assert list(expect_file("a.csv", play("x"))["columns"]) == ["Code"]
    assert list(expect_file("a.csv", play("x"), [play("x"), play("y")])["columns"]) == ["City"]


@pytest.mark.parametrize(
    ("rows", "sentence", "other"),
    [
        (["#,Kind,Subject", "7,Bug,Slow"], "1 row, known by #, Kind and Subject.", ["8,Bug,Slow"]),
        (
            ["id,name,city", f"{'a1' * 16},Wren,Ely", f"{'b2' * 16},Wren,Rye"],
            "2 rows, told apart by name and city.",
            [f"{'c3' * 16},Hare,Ely", f"{'d4' * 16},Vole,Rye"],
        ),
        (["#,Kind,Subject"], "no rows.", ["8,Bug,Slow"]),
        (["Name", '"Lee, Ann"', "Bob"], "2 rows, told apart by Name.", ["Ann", "Bob"]),
        (
            ["Who,Unit,Day", "Ann,h,Mon", "Ann,h,Tue", "Bob,h,Mon", "Bob,h,Mon", "Bob,h,"],
            "5 rows, told apart by Who and Day.",
            ["Ann,h,Mon", "Ann,h,Tue", "Bob,h,Tue", "Bob,h,Mon", "Bob,h,"],
        ),
        (
            ["Password,At", f"{{{{ a }}}},{date.today()}"],
            "1 row. They are only counted, because no column would be the same in another trial.",
            ["a,1", "b,2"],
        ),
    ],
)
def test_an_awkward_export_is_pinned_as_far_as_it_can_be(rows, sentence, other):
    entry = expect_file("a.csv", lines(*rows))
    assert describe_file(entry) == f"The export *.csv must hold {sentence}"
    assert wrong_with(entry, lines(*rows)) is None and wrong_with(entry, lines(rows[0], *other))


def test_a_long_export_is_counted_and_sampled():
    def export(first, last):
        return lines("Id,Name", *(f"{n},Lamp {n}" for n in range(first, last)))

    entry = expect_file("a.csv", export(0, 500))
    assert describe_file(entry) == "The export *.csv must hold 500 rows, of which 20 are checked by Name."
    assert wrong_with(entry, export(0, 500)) is None and wrong_with(entry, export(1, 501)) == "lacks Lamp 0"
    assert wrong_with(entry, export(0, 501)) == "has 501 rows, not 500"
    assert is_another_file(fault(File(**entry), "a.csv", export(0, 501)))


def workbook(names):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    rows = [[name, 1.1, datetime(2020, 1, 2)] for name in names]
    for row in [["Goods"], [], ["Name", "Price", "Day"], *rows, ["Total", "=SUM(B4:B9)"]]:
        book.active.append(row)
    book.save(saved)
    return saved.getvalue()


def records(names):
    return json.dumps({"data": [{"shop": 1, "good": {"name": name}} for name in names]}).encode()


def markup(names):
    return lines(f"<goods><made>{date.today()}</made>", *(f"<name>{name}</name>" for name in names), "</goods>")


@pytest.mark.parametrize(
    ("name", "export", "expected"),
    [
        ("a.xlsx", workbook, {"columns": {"Name": ["Lamp", "Desk"]}}),
        ("a.json", records, {"columns": {"good.name": ["Lamp", "Desk"]}}),
        ("a.xml", markup, {"contains": ["Lamp", "Desk"]}),
    ],
)
def test_other_formats_are_pinned_too(name, export, expected):
    entry = expect_file(name, export(["Lamp", "Desk"]))
    assert entry == {"name": f"*{name[1:]}"} | expected
    assert wrong_with(entry, export(["Desk", "Lamp"])) is None
    assert wrong_with(entry, export(["Lamp"])) == "lacks Desk"


@pytest.mark.parametrize(
    ("name", "content", "why"),
    [
        ("a.pdf", b"%PDF-1.4\nLamp", "reads only CSV"),
        ("a.xlsx", b"PK\x03\x04 cut short", "nothing could be read"),
        ("a.csv", b"", "nothing could be read"),
    ],
)
def test_the_author_is_told_why_only_the_type_is_checked(name, content, why):
    entry = expect_file(name, content)
    assert list(entry) == ["name"] and why in describe_file(entry)
