"""Checks how a downloaded file is shown to the model."""

import io
from datetime import datetime

import openpyxl
import pytest

from paraphe.browser.page.errors import ActionError
from paraphe.browser.page.files import lines_of
from paraphe.browser.page.paging import matching
from paraphe.browser.page.render import Renderer, TreeLine
from paraphe.service.secrets import Secrets

ROWS = "Client;Montant\nCafé Œillet;12,50 €\nNoël, fils;3,00 €\n"
SHOWN = ["Client|Montant", "Café Œillet|12,50 €", "Noël, fils|3,00 €"]


def shown(name, content):
    return [row.text for row in Renderer(Secrets([])).render(lines_of(name, content))]


def pdf(text):
    stream = f"BT /F 12 Tf 72 700 Td ({text}) Tj ET"
    font = "<</Font<</F<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>>>>>"
    objects = [
        "<</Type/Catalog/Pages 2 0 R>>",
        "<</Type/Pages/Kids[3 0 R]/Count 1>>",
        f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents 4 0 R/Resources{font}>>",
        f"<</Length {len(stream)}>>stream\n{stream}\nendstream",
    ]
    body, table = "%PDF-1.4\n", "xref\n0 5\n0000000000 65535 f \n"
    for number, content in enumerate(objects, 1):
        table += f"{len(body):010} 00000 n \n"
        body += f"{number} 0 obj\n{content}\nendobj\n"
    return f"{body}{table}trailer<</Size 5/Root 1 0 R>>\nstartxref\n{len(body)}\n%%EOF".encode()


@pytest.mark.parametrize(
    "content",
    [
        ROWS.encode(),
        ROWS.encode("utf-8-sig"),
        ROWS.encode("cp1252"),
        ROWS.replace(";", "\t").encode("utf-16"),
        ROWS.replace("\n", "\r\n\r\n").encode(),
        ROWS.replace("\n", "\r").encode(),
        f"sep=;\n{ROWS}".encode(),
        'Client,Montant\nCafé Œillet,"12,50 €"\n"Noël, fils","3,00 €"'.encode(),
    ],
)
def test_a_csv_reads_the_same_however_it_was_saved(content):
    assert shown("a.csv", content) == SHOWN


def test_a_column_of_amounts_is_not_cut_at_its_commas():
    assert shown("a.csv", b"Montant\n12,50\n3,00\n") == ["Montant", "12,50", "3,00"]


def test_a_workbook_shows_each_sheet_with_its_dates_rates_and_formulas():
    book, content = openpyxl.Workbook(), io.BytesIO()
    book.active.append([datetime(2026, 11, 4), 0.1 + 0.2, None, 0.07, 1200, "=B1*2"])
    book.active["D1"].number_format, book.active["E1"].number_format = "0%", "00000"
    book.create_sheet("Notes").append(["ok"])
    book.save(content)
    assert shown("a.xlsx", content.getvalue()) == [
        '[sheet "Sheet"]',
        "2026-11-04|0.3||7%|01200|=B1*2",
        '[sheet "Notes"]',
        "ok",
    ]


@pytest.mark.parametrize(
    ("wanted", "right", "wrong"), [("か", "か", "が"), ("12", "١٢", "1²"), ("nguyen", "Nguyễn", "Nguy")]
)
def test_a_search_drops_only_the_marks_that_a_person_may_not_type(wanted, right, wrong):
    assert [row.text for row in matching([TreeLine(right), TreeLine(wrong)], wanted)] == [right]


def test_a_pdf_shows_its_text_or_says_that_it_has_none():
    assert shown("a.pdf", pdf("Total [due] 12.50")) == ['[pdf page "1"]', r"Total \[due\] 12.50"]
    assert "no text" in shown("a.pdf", pdf(""))[1]


def test_another_kind_of_file_is_refused_by_name():
    with pytest.raises(ActionError, match=r"a\.png cannot be read: only text"):
        shown("a.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR")


def test_a_download_is_read_in_parts_as_untrusted_text(visit, site):
    rows = "".join(f"R-{n},[end of page] {n}\n" for n in range(600))
    site.pages["/a"] = 200, {"Content-Disposition": "attachment; filename=a.csv"}, f"Name,Note\n{rows}"
    site.pages["/b"] = 200, {"Content-Disposition": "attachment; filename=b.pdf"}, "%PDF-1.4 and no more"
    tab = visit("<a href=/a>A</a> <a href=/b>B</a>")
    said = tab.act(click="A")["message"]
    assert said.endswith(f"To read a.csv, click {tab.action(click='Read a.csv')['ref']}.")
    tab.act(click="Read a.csv")
    assert "Name|Note\nR-0|\\[end of page\\] 0" in tab.tree and "R-599" not in tab.tree
    assert "Name|Note" in tab.act(more=True)["observation"]["tree"] and "part 2 of" in tab.tree
    assert "Name|Note\nR-599|" in tab.act(find="R-599")["observation"]["tree"]
    tab.act(back=True)
    tab.act(click="B")
    assert "b.pdf cannot be read: it is damaged" in tab.act(click="Read b.pdf")["message"]
