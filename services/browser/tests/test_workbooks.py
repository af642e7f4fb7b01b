"""Checks that a workbook reads as a person sees it, for the agent and for the grader."""

import io
from datetime import date, datetime, time, timedelta

import openpyxl
import pytest
from openpyxl.cell.rich_text import CellRichText, TextBlock
from openpyxl.cell.text import InlineFont
from openpyxl.styles import Font
from openpyxl.styles.numbers import BUILTIN_FORMATS
from openpyxl.utils.datetime import CALENDAR_MAC_1904
from openpyxl.worksheet.formula import ArrayFormula

from paraphe.browser.page.files import lines_of
from paraphe.browser.page.render import Renderer
from paraphe.evaluator.grading.downloads import fault
from paraphe.evaluator.suites.expectations import File
from paraphe.service.secrets import Secrets

MILLIONS_OR_THOUSANDS = '[>=1000000]0.0,,"M";[>=1000]0.0,"K";0'
FORMATS = [
    (7.5, r"0.0\%", "7.5%"), (7.5, '0.0"%"', "7.5%"), (0.075, "0.0%", "7.5%"), (0.075, "0.0 %", "7.5 %"),
    (0.075, "0.0%_)", "7.5%"), (-0.075, "0.0%;[Red]-0.0%", "-7.5%"), (0.07, '0%" off"', "7% off"),
    (0.12345, "0%", "12.345%"), (12.5, "0.00", "12.50"), (1.2345, "0.00", "1.2345"), (0.5, "#.##", "0.5"),
    (1234567.5, "#,##0.00", "1234567.50"), (12.5, '0.00 "kg"', "12.50 kg"), (3, r"0\ \k\g", "3 kg"),
    (12, "#,##0.00 [$€-40C]", "12.00 €"), (12, "[$$-409]#,##0.00", "$12.00"), (12, "[$CHF] 0", "CHF 12"),
    (-12, "$0.00", "-$12.00"), (12, 'General" m²"', "12 m²"), (12, '0"a;b"', "12a;b"), (12, "[$-409]0", "12"),
    (-45, "0.00;(0.00)", "(45.00)"), (-45, "0.00;0.00-", "45.00-"), (-45, "0.00;[Red]0.00", "-45.00"),
    (-45, '0 "€";[Red]0 "€"', "-45 €"), (-45, '0" DR";0" CR"', "45 CR"), (45, "+0;-0", "+45"),
    (-45, BUILTIN_FORMATS[44], "$(45.00)"), (45, BUILTIN_FORMATS[44], "$45.00"), (0, BUILTIN_FORMATS[44], "0"),
    (0, '0;-0;"-"', "0"), (0, "0;-0;", "0"), (0, "0.0;(0.0)", "0.0"), (1, '"Yes";;"No"', "Yes = 1"),
    (0, '"Yes";;"No"', "No = 0"), (5, ";;;", "[hidden] 5"), ("x", ";;;", "[hidden] x"),
    (1234567, '0.0,,"M"', "1.234567M"), (1500, "#,##0,", "1.5"), (2500000, MILLIONS_OR_THOUSANDS, "2.5M"),
    (2500, MILLIONS_OR_THOUSANDS, "2.5K"), (25, MILLIONS_OR_THOUSANDS, "25"), (-25, MILLIONS_OR_THOUSANDS, "-25"),
    (-5, "[<0](0);0", "(5)"), (-5, '[<10]0" low";0', "-5 low"),
    (42, '"REF-"0000', "REF-0042"), (123456, '"REF-"0000', "REF-123456"), (1200, "00000", "01200"),
    (261917001, r"00\ 00\ 00\ 00\ 00", "02 61 91 70 01"), (5551234567, "(000) 000-0000", "(555) 123-4567"),
    (2026001, '0000"/"000', "2026/001"), (1.5, "# ?/?", "1.5"), (0.375, '# ?/8" in"', "0.375 in"),
    (12345, "0.00E+00", "12345"), (1e-7, "General", "0.0000001"), (1234567890123456, "0", "1234567890123456"),
    (12.5, "0.0 km", "12.5 km"), (12, "@", "12"), ("7", '"REF-"@', "REF-7"), ("abc", "0.00%", "abc"), (True, "General", "TRUE"),
    ("#DIV/0!", '@" kg"', "#DIV/0!"),
    (timedelta(hours=26, minutes=30), "[h]:mm", "26:30"), (timedelta(minutes=90, seconds=5), "[mm]:ss", "1:30:05"),
    (-0.0625, "[h]:mm", "-1:30"), (time(9, 5), "h:mm AM/PM", "09:05"), (time(9, 5, 30), "h:mm", "09:05:30"),
    (date(2026, 11, 4), "mm/dd/yy", "2026-11-04"), (datetime(2026, 11, 4, 10, 30), "dd/mm/yyyy", "2026-11-04 10:30"),
    (datetime(2026, 11, 4, 10, 30), 'yyyy-mm-dd hh:mm:ss" UTC"', "2026-11-04 10:30:00 UTC"),
]  # fmt: skip


def sheet_of(*rows):
    sheet = openpyxl.Workbook().active
    for row in rows:
        sheet.append(row)
    return sheet


def with_one_value(value, number_format):
    sheet = sheet_of(["Id", "Value"], ["a", value])
    sheet["B2"].number_format = number_format
    return sheet


def saved(sheet):
    content = io.BytesIO()
    sheet.parent.save(content)
    return content.getvalue()


def shown(sheet):
    return [row.text for row in Renderer(Secrets([])).render(lines_of("a.xlsx", saved(sheet)))][1:]


@pytest.mark.parametrize(("value", "number_format", "text"), FORMATS)
def test_a_cell_reads_as_its_format_shows_it_and_loses_no_digit(value, number_format, text):
    assert shown(with_one_value(value, number_format))[1] == f"a|{text}"


@pytest.mark.parametrize(
    ("value", "number_format", "right", "wrong"),
    [
        (7.5, r"0.0\%", ["7.5", "7,5 %"], ["750%", "0.075"]),
        (0.075, "0.0%", ["0.075", "7.5%"], ["7.5", "0.075%"]),
        (12, "[$$-409]0.00", ["12", "$12", "12 USD"], ["12 €"]),
        (-45, BUILTIN_FORMATS[44], ["-45", "-$45"], ["45", "-45 €"]),
        (12, "[$CAD] 0", ["12", "12 CAD"], ["12 €"]),
        (12, '0 "kg"', ["12", "12 kg"], ["12 g"]),
        (42, '"REF-"0000', ["42", "REF-0042"], ["REF-42"]),
        (timedelta(hours=26, minutes=30), "[h]:mm", ["26:30"], ["2:30"]),
        (datetime(2026, 11, 4, 10, 30), "dd/mm/yyyy hh:mm", ["04/11/2026 10:30"], ["2026-11-04"]),
    ],
)
def test_a_task_may_expect_a_cell_as_it_is_stored_or_as_it_is_shown(value, number_format, right, wrong):
    content = saved(with_one_value(value, number_format))
    assert [text for text in right + wrong if not fault(File(columns={"Value": [text]}), "a", content)] == right


def test_dates_that_count_from_1904_are_the_same_days():
    sheet = with_one_value(44868, "yyyy-mm-dd")
    sheet.parent.epoch = CALENDAR_MAC_1904
    assert shown(sheet)[1] == "a|2026-11-04"


def test_a_merged_cell_is_said_to_cover_its_neighbours_and_counts_once():
    sheet = sheet_of(["Orders"], ["Client", "Net", "Gross"], ["Ann", 1, 2], [None, 3], ["Bob", 5, 6])
    for area in ("A1:C1", "A3:A4", "B4:C4"):
        sheet.merge_cells(area)
    assert shown(sheet) == [
        "Orders",
        "Client|Net|Gross",
        "Ann|1|2",
        "[same as above]|3|[same as left]",
        "Bob|5|6",
    ]
    assert (
        fault(File(columns={"Client": ["Ann", "Ann", "Bob"], "Net": ["1", "3", "5"]}), "a", saved(sheet))
        is None
    )


def test_hidden_rows_and_columns_are_marked():
    sheet = sheet_of(["Client", "Cost", "Margin", "Price"], ["Ann", 1, 2, 3], ["Bob", 4, 5, 9])
    sheet.row_dimensions[3].hidden = True
    sheet.column_dimensions.group("B", "C", hidden=True)
    header = "Client|[hidden column] Cost|[hidden column] Margin|Price"
    assert shown(sheet) == [header, "Ann|1|2|3", "[hidden row] Bob|4|5|9"]


def test_struck_and_raised_text_is_marked():
    price = CellRichText(TextBlock(InlineFont(strike=True), "120 "), "90")
    power = CellRichText("10", TextBlock(InlineFont(vertAlign="superscript"), "2"))
    sheet = sheet_of([120, price, power])
    sheet["A1"].font = Font(strike=True)
    assert shown(sheet) == ["~~120~~|~~120~~ 90|10^2"]


def test_the_lines_of_a_cell_stay_apart():
    assert shown(sheet_of(["Id", "Unit\nprices"], ["a", "12\n500"])) == ["Id|Unit prices", "a|12 ; 500"]


def test_an_array_formula_with_no_result_shows_itself():
    assert shown(sheet_of([1, ArrayFormula("B1", "=SUM(A1:A1)")])) == ["1|=SUM(A1:A1)"]
