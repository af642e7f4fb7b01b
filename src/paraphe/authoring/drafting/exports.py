"""Turns a file that an author downloaded into an entry of the task's `downloads`."""

import re
from collections import Counter
from collections.abc import Sequence
from datetime import date, timedelta
from pathlib import PurePath
from typing import TypeVar

from paraphe.authoring.yaml_editing import Inline
from paraphe.evaluator.grading import downloads
from paraphe.evaluator.grading.export_tables import Table, read_table
from paraphe.evaluator.suites.expectations import File
from paraphe.evaluator.suites.yaml_reading import decode
from paraphe.rows.parsing.dates import dates_in
from paraphe.rows.parsing.spellings import key, key_without_symbols
from paraphe.rows.parsing.words import fold
from paraphe.service.errors import InputError
from paraphe.service.secrets import MASK, is_secret_name

Item = TypeVar("Item")
Columns = dict[str, list[str]]
_TABLE_SUFFIXES = (".csv", ".tsv", ".xlsx", ".json")
_TEXT_SUFFIXES = (
    ".json",
    ".txt",
    ".md",
    ".xml",
    ".html",
    ".htm",
    ".atom",
    ".yaml",
    ".yml",
    ".ics",
    ".vcf",
    ".log",
)
_MOST_ROWS = 200  # Of a longer export, the task gives the number of rows and a sample.
_SAMPLE = 20
_FEW_ROWS = 4  # With so few rows, a column such as a status may tell them apart by chance.
_MOST_COLUMNS = 3
_LONGEST_NAME = 80  # characters
_NAMING_TITLE = re.compile(r"(?<![a-z])(name|nom|ref|sku|subject|sujet|title|titre|libelle|code|number|numero)")
_OPAQUE = re.compile(r"(?=[a-f-]*\d)[\da-f-]{20,}|(?=[^\W\d]*\d)[^\W_]{24,}", re.I)


def expect_file(name: str, content: bytes, repeats: Sequence[bytes] = ()) -> Inline:
    """Returns the entry of `downloads` for a file. `repeats` are the same download from other plays of the task.

    A table is pinned by the columns that tell its rows apart, and another text by some of its passages. Nothing is
    pinned that differs between the plays, or that holds today's date.
    """
    suffix = PurePath(name).suffix
    entry = Inline(name=f"*{suffix}")
    try:
        if suffix.lower() in _TABLE_SUFFIXES and (table := read_table(name, content)):
            entry |= _expected_rows(table, name, [content, *repeats])
        elif suffix.lower() in _TEXT_SUFFIXES and (passages := _steady_passages(name, [content, *repeats])):
            entry["contains"] = passages
    except InputError:
        pass  # The file cannot be read, which `describe_file` tells the author.
    return entry


def describe_file(entry: Inline) -> str:
    """Returns a sentence that tells the author what an entry of `expect_file` checks."""
    file = File.model_validate(entry)
    listed = len(next(iter(file.columns.values()), []))
    count = listed if file.rows is None else file.rows
    rows = f"The export {file.name} must hold {count or 'no'} row{'' if count == 1 else 's'}"
    titles = " and ".join(", ".join(file.columns).rsplit(", ", len(file.columns) > 1))
    if file.columns and file.rows is not None:
        return f"{rows}, of which {listed} are checked by {titles}."
    if file.columns:
        return f"{rows}, {'told apart' if count > 1 else 'known'} by {titles}." if count else f"{rows}."
    if file.rows is not None:
        return f"{rows}. They are only counted, because no column would be the same in another trial."
    if file.contains:
        return f"The export {file.name} must hold {len(file.contains)} of its passages, such as {file.contains[0]!r}."
    if file.name.lower().endswith((*_TABLE_SUFFIXES, *_TEXT_SUFFIXES)):
        why = "nothing could be read in it that would be the same in another trial"
    else:
        why = "Paraphe reads only CSV, Excel, JSON and text"
    return f"Only the type of the export {file.name} is checked, because {why}."


def _expected_rows(table: Table, name: str, plays: list[bytes]) -> dict[str, object]:
    """Returns the `columns` and the `rows` of a table, as far as each play of the task gave the same."""
    others = [read_table(name, play) for play in plays[1:]]
    same_key = Counter(map(key, table.header))
    columns = {
        title: cells
        for title in table.header
        if title and same_key[key(title)] == 1 and _is_steady(title, cells := _column(table, title), others)
    }
    chosen = _telling_columns(columns, len(table.rows))
    expected: dict[str, object] = {"columns": chosen}
    if not chosen:
        expected = {"rows": len(table.rows)}
    elif len(table.rows) > _MOST_ROWS:
        expected = {"rows": len(table.rows), "columns": {title: _sample(chosen[title]) for title in chosen}}
    return expected if _passes(File.model_validate(expected), name, plays) else {}


def _column(table: Table, title: str) -> list[str]:
    return [cell for (cell,) in table.cells([title], table.rows)]


def _is_steady(title: str, cells: list[str], others: list[Table | None]) -> bool:
    """Returns whether a column can be written in a task, and would be the same in any trial."""
    looked_at = {title, *_sample(cells), *_sample(cells, _MOST_ROWS)}
    if is_secret_name(title) or not all(map(_can_be_pinned, looked_at)):
        return False
    return all(
        other and title in other.header and Counter(_column(other, title)) == Counter(cells) for other in others
    )


def _can_be_pinned(text: str) -> bool:
    return MASK not in text and "{{" not in text and not _holds_today(text)


def _holds_today(text: str) -> bool:
    """Returns whether a text holds a date that is today's in some time zone."""
    if not re.search(r"\d\d", text):
        return False
    days = [date.today() + timedelta(days=shift) for shift in (-1, 0, 1)]
    found = [each for month_first in (False, True) for each in dates_in(fold(text), month_first)]
    return any(
        f"{day:%Y%m%d}" in text
        or any(
            (each.year or day.year, each.month, each.day) == (day.year, day.month, day.day) for each in found
        )
        for day in days
    )


def _telling_columns(columns: Columns, count: int) -> Columns:
    """Returns the few columns that best tell `count` rows apart, in the file's order."""
    ranked = sorted(columns, key=lambda title: _strangeness(title, columns[title]))
    unique = [title for title in ranked if len(set(columns[title])) == count]
    if unique:
        chosen = unique[: 2 if count == 1 else 1]
        if count <= _FEW_ROWS:
            # An export's first column is often its key, which no other record has. A uuid would tell the author nothing.
            first = next(iter(columns))
            is_a_plain_key = first in unique and not any(map(_OPAQUE.fullmatch, columns[first]))
            chosen.append(first if is_a_plain_key else ranked[0])
    else:
        chosen = []

        def distinct(titles: list[str]) -> int:
            return len(set(zip(*(columns[title] for title in titles), strict=True)))

        while ranked and len(chosen) < _MOST_COLUMNS:
            best = max(ranked, key=lambda title: distinct([*chosen, title]))
            if distinct([*chosen, best]) == distinct(chosen):
                break
            chosen.append(best)
    return {title: cells for title, cells in columns.items() if title in chosen}


def _strangeness(title: str, cells: list[str]) -> tuple[bool, ...]:
    """Returns a sort key that puts first the columns by which a person would recognise a row."""
    return (
        not all(cells),
        any(len(cell) > _LONGEST_NAME or "\n" in cell for cell in cells),
        any(map(_OPAQUE.fullmatch, cells)),
        not _NAMING_TITLE.search(fold(title)),
        not all(re.search(r"[^\W\d_]", cell) for cell in cells),
    )


def _steady_passages(name: str, plays: list[bytes]) -> list[str]:
    """Returns a sample of the passages that a text has once, in each play. Markup and labels come many times."""
    counts = Counter(each.strip() for each in re.split(r'<[^<>]*>|[\r\n"]', decode(name, plays[0])))
    passages = [
        passage
        for passage, count in counts.items()
        if count == 1 and len(key_without_symbols(passage)) > 2 and len(passage) <= _LONGEST_NAME
    ]
    steady = [
        each for each in _sample(passages, 5 * _SAMPLE) if _can_be_pinned(each) and not _OPAQUE.search(each)
    ]
    return _sample([each for each in steady if _passes(File(contains=[each]), name, plays)])


def _passes(file: File, name: str, plays: list[bytes]) -> bool:
    return all(downloads.fault(file, name, play) is None for play in plays)


def _sample(items: list[Item], most: int = _SAMPLE) -> list[Item]:
    """Returns at most that many items, spread evenly from the first to the last."""
    return items if len(items) <= most else [items[n * (len(items) - 1) // (most - 1)] for n in range(most)]
