"""Reads an export as a table: a CSV, the first sheet of an Excel workbook, or a JSON list of records."""

import csv
import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, time
from decimal import Decimal

from paraphe.evaluator.suites.yaml_reading import decode
from paraphe.rows.parsing.spellings import key, key_without_symbols
from paraphe.rows.parsing.values import read_date, read_number
from paraphe.rows.parsing.words import fold
from paraphe.service.errors import InputError

Line = list[str]
_ZIP = b"PK\x03\x04"
_MOST_UNPACKED = 100 * 2**20  # bytes
_MOST_TITLE_LINES = 30
_MOST_FOOTER_LINES = 4
_LINES_THAT_TELL_A_DELIMITER = 200
_TOTAL = re.compile(r"(grand |sous.|sub.?)?(tota(l|le|ls|ux|al)|sum(me|a)?|somme|gesamt\w*)\b")


@dataclass
class Table:
    """Holds an export without its title. Each row is at least as long as the header."""

    header: Line
    rows: list[Line]
    footer: list[Line]
    """These are the totals and the notes below the last row."""
    shown: list[Line]
    """These are the rows and the footer as a person sees them. A workbook may store 0.075 and show 7.5%."""

    def cells(self, names: Sequence[str], lines: list[Line]) -> list[tuple[str, ...]]:
        """Returns the named columns of some of the table's lines."""
        places = [_places_by_key(self.header)[key(name)] for name in names]
        return [tuple(line[place] for place in places) for line in lines]


def read_table(name: str, content: bytes, columns: Sequence[str] = ()) -> Table | None:
    """Returns the table whose header names all the columns, or None. With no columns, it guesses the header.

    Raises InputError if the file is neither a text nor a workbook.
    """
    shown = None
    if content.startswith(_ZIP):
        stored, shown = _sheet_lines(name, content)
        readings = [stored]
    else:
        readings = [[[cell.strip() for cell in line] for line in lines] for lines in _readings(name, content)]
    readings.sort(key=_regularity, reverse=True)
    if not columns:
        best = readings[0]
        return _table_from(best, _likely_header(best), shown) if any(map(any, best)) else None
    wanted, lone_title = {key(name) for name in columns}, None
    for lines in readings:
        for place, line in enumerate(lines):
            if not wanted <= _places_by_key(line).keys():
                continue
            if _filled(line) > 1:
                return _table_from(lines, place, shown)
            # This is the header of a single column, unless it is a title that has the name of a column.
            lone_title = lone_title or (lines, place)
    return _table_from(*lone_title, shown) if lone_title else None


def _places_by_key(header: Line) -> dict[str, int]:
    """Returns the place of the first column that each key names. "Total" also names "Total (€)", if no other is called so."""
    places: dict[str, int] = {}
    for key_of in (key, key_without_symbols):
        for place, title in enumerate(header):
            places.setdefault(key_of(title), place)
    return places


def _readings(name: str, content: bytes) -> list[list[Line]]:
    """Returns a text's lines of cells, once for each way in which they could be meant."""
    text = decode(name, content)
    try:
        document = json.loads(text, parse_float=str, parse_int=str)
    except (ValueError, RecursionError):
        document = None
    if isinstance(document, dict | list):
        return [_record_lines(document)]
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    return [
        list(csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True))
        for delimiter in ";,\t|"
    ]


def _sheet_lines(name: str, content: bytes) -> tuple[list[Line], list[Line]]:
    """Returns the lines of a workbook's first sheet as they are stored, and as they are shown."""
    from paraphe.service.workbooks.sheets import sheets_of  # openpyxl is slow to import, and few tasks need it.

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > _MOST_UNPACKED:
                raise ValueError(f"it is over {_MOST_UNPACKED // 2**20} MiB once unpacked")
        stored, shown = list[Line](), list[Line]()
        for row in sheets_of(content)[0].rows():
            # The file leaves empty rows out, but they set a title or a note apart. One stands for several.
            gap: list[Line] = [[]] if row.follows_a_gap else []
            stored += [*gap, [_stored_text(cell.value).strip() for cell in row.cells]]
            shown += [*gap, [(cell.merged_into or cell).text.strip() for cell in row.cells]]
        return stored, shown
    except Exception as error:  # openpyxl has no error of its own for a damaged file.
        raise InputError(f"{name} cannot be read as an Excel workbook: {error}") from None


def _stored_text(value: object) -> str:
    if isinstance(value, datetime) and value.time() == time():
        return value.date().isoformat()
    return "" if value is None else f"{value:.15g}" if isinstance(value, float) else str(value)


def _record_lines(document: dict[str, object] | list[object]) -> list[Line]:
    """Returns a header and a line for each record of a JSON list, which may be a member of the document."""
    lists = [
        each
        for each in (document.values() if isinstance(document, dict) else [document])
        if isinstance(each, list)
    ]
    records = [_flat(each) for each in max(lists, key=len, default=[]) if isinstance(each, dict)]
    header = list(dict.fromkeys(name for record in records for name in record))
    return [header, *([record.get(name, "") for name in header] for record in records)]


def _flat(record: dict[str, object], prefix: str = "") -> dict[str, str]:
    """Returns a record's values as texts. That of an inner record is named by its path, as in `customer.name`."""
    cells: dict[str, str] = {}
    for name, value in record.items():
        if isinstance(value, dict):
            cells |= _flat(value, f"{prefix}{name}.")
        elif value is not None:
            cells[prefix + name] = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return cells


def _filled(line: Line) -> int:
    return sum(map(bool, line))


def _regularity(lines: list[Line]) -> tuple[int, int]:
    """Returns a sort key that is highest for the right delimiter, which cuts most lines into as many cells."""
    widths = Counter(len(line) for line in lines[:_LINES_THAT_TELL_A_DELIMITER] if any(line))
    count, width = max(((count, width) for width, count in widths.items()), default=(0, 0))
    return count * (width - 1), -len(widths)


def _likely_header(lines: list[Line]) -> int:
    """Returns the place of the header. It is about as full as the rows, and a title is not."""
    top = lines[:_MOST_TITLE_LINES] if any(map(any, lines[:_MOST_TITLE_LINES])) else lines
    fullest = max(map(_filled, top))
    full = [place for place, line in enumerate(top) if _filled(line) > max(fullest / 2, fullest - 3)]
    wordy = [
        place for place in full if all(_number(cell) is None and not read_date(cell) for cell in top[place])
    ]

    def unbroken_lines(start: int) -> int:
        return next((n for n, line in enumerate(lines[start:]) if not any(line)), len(lines) - start)

    openers = [place for place in wordy if place == full[0] or not any(top[place - 1])]
    return max(openers, key=unbroken_lines, default=(wordy or full)[0])


def _table_from(lines: list[Line], header_place: int, shown: list[Line] | None) -> Table:
    header = lines[header_place]
    places = [place for place in range(header_place + 1, len(lines)) if any(lines[place])]
    rows, shown_rows = (
        [each[place] + [""] * (len(header) - len(each[place])) for place in places]
        for each in (lines, shown or lines)
    )

    def begins_footer(n: int) -> bool:
        line, stands_apart = lines[places[n]], not any(lines[places[n] - 1])
        is_note = _filled(line) == 1 and (stands_apart or len(line) == 1) and min(map(_filled, rows[:n])) > 1
        return is_note or _is_total(rows[n], rows[:n])

    end = len(rows)
    for start in reversed(range(max(1, len(rows) - _MOST_FOOTER_LINES), len(rows))):
        if begins_footer(start):
            end = start
        elif not _TOTAL.match(fold(next(filter(None, rows[start])))):
            break
    return Table(header, rows[:end], rows[end:], shown_rows)


def _is_total(line: Line, above: list[Line]) -> bool:
    """Returns whether a line only sums up the rows above it.

    It must give two of three signs: a label such as "Total", a column's sum, and a blank where each row has a value.
    So a last customer who is called Total is still a row.
    """
    labels = [cell for cell in line if cell and _number(cell) is None]
    if len(labels) > 1:
        return False
    columns = list(zip(line, *above, strict=False))
    is_labelled = bool(labels and _TOTAL.match(fold(labels[0])))
    has_a_blank = any(not cell and all(cells) for cell, *cells in columns)
    if is_labelled == has_a_blank:
        return is_labelled
    if labels and not is_labelled and len(above) < 3:
        return False  # With so few rows, the sum may be chance.
    return any(
        total == sum(_number(each) or 0 for each in cells)
        for cell, *cells in columns
        if (total := _number(cell))
    )


def _number(cell: str) -> Decimal | None:
    return read_number(cell) if re.search(r"\d", cell) else None
