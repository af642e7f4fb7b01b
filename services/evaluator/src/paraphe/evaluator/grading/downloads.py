"""Criterion 2, for downloads: the expected files, with their content, and no other."""

import csv
import io
import re
from collections import Counter
from decimal import Decimal
from fnmatch import fnmatchcase

from paraphe.evaluator.grading.gaps import Gap, listing
from paraphe.evaluator.grading.matching import pair
from paraphe.evaluator.language.values import read_date, read_number
from paraphe.evaluator.language.words import fold, key, phrase
from paraphe.evaluator.suites.expectations import File
from paraphe.evaluator.suites.reading import decode
from paraphe.service.errors import InputError

Downloaded = tuple[str, bytes]


def check_downloads(expected: list[File], found: list[Downloaded]) -> list[Gap]:
    wanted = sorted(expected, key=lambda file: file.optional)
    pairs = pair(wanted, found, lambda file, download: not fault(file, *download))
    missing = [file for n, file in enumerate(wanted) if n not in pairs.values() and not file.optional]
    extra = [download for n, download in enumerate(found) if n not in pairs]
    gaps = []
    for file in missing:
        reason = f" {extra[0][0]} {fault(file, *extra[0])}." if extra else ""
        gaps.append(Gap("missing_download", f"The expected file ({file.name}) was not downloaded.{reason}"))
    return gaps + [Gap("unexpected_download", f"Nobody asked for this download: {name}.") for name, _ in extra]


def fault(file: File, name: str, content: bytes) -> str | None:
    if not fnmatchcase(name, file.name):
        return "has another name"
    if file.size not in (None, len(content)):
        return f"has {len(content)} bytes, not {file.size}"
    if not (file.columns or file.contains):
        return None
    try:
        text = decode(name, content)
    except InputError as error:
        return f"is not text ({error})"
    if lacking := [part for part in file.contains if not phrase(part).search(fold(text))]:
        return f"lacks {listing(lacking)}"
    return _compare_rows(file.columns, text) if file.columns else None


def _compare_rows(columns: dict[str, list[str]], text: str) -> str | None:
    if len({len(values) for values in columns.values()}) > 1:
        raise InputError("downloads: the lists in `columns` must be of one length.")
    rows = read_columns(text, list(columns))
    if rows is None:
        return f"has no header with {listing(list(columns))}"
    wanted = list(zip(*columns.values(), strict=True))
    balance = Counter(map(_values, wanted))
    balance.subtract(map(_values, rows))
    faults = [
        f"{verb} {listing(odd)}"
        for verb, odd in (
            ("lacks", [" ".join(row) for row in wanted if balance[_values(row)] > 0]),
            ("also holds", [" ".join(row) for row in rows if balance[_values(row)] < 0]),
        )
        if odd
    ]
    return " and ".join(faults) or None


def read_columns(text: str, names: list[str]) -> list[tuple[str, ...]] | None:
    """The delimiter is the one under which a line names all the columns. Lines above it are a title."""
    csv.field_size_limit(max(len(text), csv.field_size_limit()))
    best: tuple[int, list[tuple[str, ...]]] | None = None
    for delimiter in ";,\t|":
        lines = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        for line in lines:
            header = [key(cell) for cell in line]
            if all(key(name) in header for name in names):
                indexes = [header.index(key(name)) for name in names]
                body = (row + [""] * len(header) for row in lines if "".join(row).strip())
                rows = [tuple(row[index].strip() for index in indexes) for row in body]
                best = max(best or (0, []), (len(header), rows), key=lambda found: found[0])
    return best[1] if best else None


def _values(row: tuple[str, ...]) -> tuple[object, ...]:
    return tuple(map(_value, row))


def _value(cell: str) -> object:
    cell = re.sub(r'^="(.*)"$', r"\1", cell).removeprefix("'")  # how exports keep a cell as text
    if re.fullmatch(r"-?\d([.,]\d+)?[eE][+-]\d\d?", cell):
        return Decimal(cell.replace(",", "."))
    number = None if re.match(r"0\d|\D*$", cell) else read_number(cell)
    return number if number is not None else read_date(cell) or fold(cell).strip()
