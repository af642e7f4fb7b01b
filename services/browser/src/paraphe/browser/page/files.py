"""Reads a session's downloads into lines, so that a file can be shown like a page."""

import asyncio
import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime, time
from itertools import islice
from pathlib import Path
from time import monotonic

import openpyxl
import pypdf

from paraphe.browser.page.errors import ActionError
from paraphe.browser.page.snapshot import Line
from paraphe.contracts.page_text import DOWNLOAD_ROLE
from paraphe.service.encoding import text_of

_MOST_CHARACTERS = 2_000_000
_MOST_UNPACKED = 256 * 2**20
_READING_LIMIT = 15.0
_LISTED = 5
_SAMPLE_ROWS = 50


class Files:
    """Holds the files that a session has downloaded, each under a ref."""

    def __init__(self, new_ref: Callable[[], int]) -> None:
        self._new_ref = new_ref
        self._files: dict[str, tuple[str, Path]] = {}

    def add(self, name: str, path: Path) -> str:
        """Adds a downloaded file, and returns the ref on which to click to read it."""
        ref = str(self._new_ref())
        self._files[ref] = name, path
        return ref

    def __contains__(self, ref: str) -> bool:
        return ref in self._files

    def listing(self) -> list[Line]:
        """Returns a line for each of the latest files, with the control that opens it."""
        latest = list(self._files.items())[-_LISTED:]
        return [
            [{"ref": ref, "role": DOWNLOAD_ROLE, "name": f"Read {name}", "states": []}]
            for ref, (name, _) in latest
        ]

    async def read(self, ref: str) -> list[Line]:
        name, path = self._files[ref]
        try:
            return await asyncio.to_thread(lines_of, name, path.read_bytes())
        except ActionError:
            raise
        except Exception as error:  # A damaged file can make its parser raise any exception.
            raise ActionError(f"{name} cannot be read: it is damaged or protected ({error}).") from error


def lines_of(name: str, content: bytes) -> list[Line]:
    """Returns the lines of a PDF, a workbook, a CSV or a text. A file that is too long is cut, with a notice."""
    if content.startswith(b"%PDF"):
        lines = _pdf(content)
    elif content.startswith(b"PK\x03\x04"):
        lines = _workbook(name, content)
    else:
        lines = _text(name, content)
    kept: list[Line] = []
    size, deadline = 0, monotonic() + _READING_LIMIT
    for line in lines:
        if size > _MOST_CHARACTERS or monotonic() > deadline:
            return [*kept, [{"mark": "the rest of the file is too long to read"}]]
        kept.append(line)
        size += sum(map(len, line)) + 1
    return kept or [[{"mark": "the file is empty"}]]


def _pdf(content: bytes) -> Iterator[Line]:
    for number, page in enumerate(pypdf.PdfReader(io.BytesIO(content)).pages, 1):
        yield [{"mark": "pdf page", "text": str(number)}]
        # In layout mode, the cells of a table's row stay on one line, whatever the order in which they were drawn.
        text = page.extract_text(extraction_mode="layout") if "/Contents" in page else ""
        text = text if text.strip() else page.extract_text()
        if not text.strip():
            yield [{"mark": "this page has no text and may be a picture"}]
        for line in text.splitlines():
            yield [line]


def _workbook(name: str, content: bytes) -> Iterator[Line]:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        if "xl/workbook.xml" not in archive.namelist():
            raise _unknown_kind(name)
        if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED:
            raise ActionError(f"{name} is over {_MOST_UNPACKED // 2**20} MiB once unpacked.")
    results = openpyxl.load_workbook(io.BytesIO(content), read_only=True, data_only=True)
    formulas = openpyxl.load_workbook(io.BytesIO(content), read_only=True)
    for sheet, written in zip(results.worksheets, formulas.worksheets, strict=True):
        yield [{"mark": "sheet" if sheet.sheet_state == "visible" else "hidden sheet", "text": sheet.title}]
        for each in (sheet, written):
            each.reset_dimensions()  # Programs that export workbooks often state a wrong size.
        # A formula has a result only if a spreadsheet program has opened the file. Otherwise the formula itself is
        # shown.
        rows = (zip(*pair, strict=True) for pair in zip(sheet.iter_rows(), written.values, strict=True))
        yield from _table(
            [
                _cell_text(formula if cell.value is None else cell.value, cell.number_format)
                for cell, formula in row
            ]
            for row in rows
        )


def _cell_text(value: object, number_format: str | None) -> str:
    """Returns a workbook cell's value much as a spreadsheet program would display it."""
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    if isinstance(value, int | float) and not isinstance(value, bool):
        if number_format and number_format.endswith("%"):
            return f"{100 * value:.13g}%"
        # Such a format keeps the leading zeros of a postcode or a reference.
        if number_format and set(number_format) == {"0"} and value == int(value):
            return str(int(value)).zfill(len(number_format))
        return f"{value:.15g}" if isinstance(value, float) else str(value)
    return "" if value is None else str(value)


def _text(name: str, content: bytes) -> Iterator[Line]:
    text = text_of(content)
    if text is None:
        raise _unknown_kind(name)
    if not name.lower().endswith((".csv", ".tsv")):
        return ([line] for line in text.splitlines())
    return _csv(re.sub(r"^sep=.\r?\n", "", text))  # A first line `sep=` is a hint for spreadsheet programs.


def _csv(text: str) -> Iterator[Line]:
    """Reads a CSV with the delimiter that gives the most rows of equal width."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))

    def rows(delimiter: str) -> Iterator[list[str]]:
        return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)

    def widths(delimiter: str) -> list[int]:
        return [len(row) for row in islice(rows(delimiter), _SAMPLE_ROWS) if row]

    def evenness(delimiter: str) -> int:
        return max(Counter(width for width in widths(delimiter) if width > 1).values(), default=0)

    # The comma comes last so that it loses a tie, because amounts contain commas too.
    delimiter = max("\t;|,", key=evenness)
    # One column of amounts with decimal commas looks like two columns under a title, so such a file is shown as it is
    # written.
    if delimiter == "," and widths(",")[0] == 1 and max(widths(",")) == 2:
        return ([line] for line in text.splitlines())
    return _table(rows(delimiter))


def _table(rows: Iterable[list[str]]) -> Iterator[Line]:
    """Turns rows into a table's lines.

    The header is the first row that is more than half as full as the fullest. Rows above it are taken for a title.
    """
    filled = (row for row in rows if any(cell.strip() for cell in row))
    first = list(islice(filled, _SAMPLE_ROWS))
    fullness = [sum(bool(cell.strip()) for cell in row) for row in first]
    header = next((row for row, cells in zip(first, fullness, strict=True) if cells > max(fullness) / 2), None)
    for batch in (first, filled):
        for row in batch:
            line: Line = [{"mark": "header"}] if row is header else []
            for cell in row:
                line += [cell, {"mark": "cell"}]
            yield line[:-1]


def _unknown_kind(name: str) -> ActionError:
    return ActionError(f"{name} cannot be read: only text, CSV, XLSX and PDF files can.")
