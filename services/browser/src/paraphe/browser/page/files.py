"""Reads a session's downloads into lines, so that a file can be shown like a page."""

import asyncio
import csv
import io
import re
import zipfile
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path
from time import monotonic

import pypdf

from paraphe.browser.page.errors import ActionError
from paraphe.browser.page.snapshot import Line
from paraphe.contracts.page_text import DOWNLOAD_ROLE
from paraphe.service.encoding import text_of
from paraphe.service.workbooks.sheets import Cell, Row, sheets_of

_MOST_CHARACTERS = 2_000_000
_MOST_UNPACKED = 256 * 2**20
_READING_LIMIT = 15.0
_LISTED = 5
_SAMPLE_ROWS = 50
_LINE_BREAK = " ; "


@dataclass
class _TableRow:
    """Holds the texts of a row of a table, and the marks that some of its cells start with, by their places."""

    texts: list[str]
    marks: dict[int, str] = field(default_factory=dict)
    is_hidden: bool = False

    @property
    def fullness(self) -> int:
        return sum(bool(text.strip()) for text in self.texts)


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
    for sheet in sheets_of(content):
        yield [{"mark": "hidden sheet" if sheet.is_hidden else "sheet", "text": sheet.title}]
        yield from _table(map(_sheet_row, sheet.rows()), sheet.hidden_columns)


def _sheet_row(row: Row) -> _TableRow:
    texts = [cell.text for cell in row.cells]
    is_a_title = sum(map(bool, texts)) == 1 and not any(cell.is_below_merged for cell in row.cells)
    marks = {place: mark for place, cell in enumerate(row.cells) if (mark := _mark_of(cell, is_a_title))}
    return _TableRow(texts, marks, row.is_hidden)


def _mark_of(cell: Cell, is_in_a_title: bool) -> str | None:
    """Returns what must be said of a cell. A merged cell's value is not repeated, or a sum would count it twice."""
    if cell.merged_into is None:
        return "hidden" if cell.is_hidden else None
    if is_in_a_title or not cell.merged_into.text:
        return None
    return "same" if cell.is_below_merged else "same as left"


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
    return _table(map(_TableRow, rows(delimiter)))


def _table(rows: Iterable[_TableRow], hidden_columns: Collection[int] = ()) -> Iterator[Line]:
    """Turns rows into a table's lines.

    The header is the first row that is more than half as full as the fullest. Rows above it are taken for a title.
    """
    filled = (row for row in rows if row.fullness)
    first = list(islice(filled, _SAMPLE_ROWS))
    fullest = max((row.fullness for row in first), default=0)
    header = next((row for row in first if row.fullness > fullest / 2), None)
    width = max((len(row.texts) for row in first), default=0)
    for row in chain(first, filled):
        yield (
            _header_line(row, [place for place in hidden_columns if place < width])
            if row is header
            else _line(row)
        )


def _header_line(row: _TableRow, hidden_columns: list[int]) -> Line:
    """Returns the line of a header, which says which columns are hidden. Its line breaks only wrap its titles."""
    titles = [" ".join(text.split()) for text in row.texts]
    titles += [""] * (max(hidden_columns, default=0) + 1 - len(titles))
    marks = row.marks | dict.fromkeys(hidden_columns, "hidden column")
    return [{"mark": "header"}, *_line(_TableRow(titles, marks, row.is_hidden))]


def _line(row: _TableRow) -> Line:
    """Returns the line of a row. The lines of a cell stay apart, so that 12 above 500 does not read as 12 500."""
    line: Line = [{"mark": "hidden row"}] if row.is_hidden else []
    for place, text in enumerate(row.texts):
        if place in row.marks:
            line.append({"mark": row.marks[place]})
        line += [_LINE_BREAK.join(filter(str.strip, text.splitlines())), {"mark": "cell"}]
    return line[:-1]


def _unknown_kind(name: str) -> ActionError:
    return ActionError(f"{name} cannot be read: only text, CSV, XLSX and PDF files can.")
