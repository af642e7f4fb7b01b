"""Checks whether a downloaded file is the expected one."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from paraphe.evaluator.grading.export_cells import as_the_task_writes, unmatched_rows
from paraphe.evaluator.grading.export_tables import read_table
from paraphe.evaluator.suites.expectations import File
from paraphe.evaluator.suites.yaml_reading import decode
from paraphe.rows.parsing.phrases import parts_missing_from
from paraphe.service.errors import InputError, TaskError


@dataclass
class OtherName:
    """Says that the file's name does not match the expected pattern."""


@dataclass
class OtherSize:
    """Says that the file does not have the expected number of bytes."""

    size: int
    expected: int


@dataclass
class NotText:
    """Says that the file's content could not be read as text."""

    reason: str


@dataclass
class LacksText:
    """Says that the file does not contain these expected texts."""

    texts: list[str]


@dataclass
class NoHeader:
    """Says that no line of the file names all the expected columns."""

    columns: list[str]


@dataclass
class OtherRows:
    """Says that the file lacks expected rows, or holds others."""

    missing: list[tuple[str, ...]]
    extra: list[tuple[str, ...]]


@dataclass
class OtherRowCount:
    """Says that the file does not have the expected number of rows."""

    count: int
    expected: int


FileFault = OtherName | OtherSize | NotText | LacksText | NoHeader | OtherRows | OtherRowCount


def fault(file: File, name: str, content: bytes | None) -> FileFault | None:
    """Returns what is wrong with a download, or None if it is the expected file.

    If its content was lost, only its name is checked.
    """
    if not fnmatchcase(name, file.name):
        return OtherName()
    if content is None:
        return None
    if file.size is not None and file.size != len(content):
        return OtherSize(len(content), file.size)
    try:
        if file.contains and (lacking := parts_missing_from(decode(name, content), file.contains)):
            return LacksText(lacking)
        return _compare_rows(file, name, content) if file.columns or file.rows is not None else None
    except InputError as error:
        return NotText(str(error))


def is_another_file(found: FileFault) -> bool:
    """Returns whether a fault shows a file that nobody asked for, and not a flawed copy of the expected one.

    A wrong cell makes a flawed copy. Another name or header, or more rows than expected, makes another file.
    """
    if isinstance(found, OtherRows):
        return len(found.extra) > len(found.missing)
    if isinstance(found, OtherRowCount):
        return found.count > found.expected
    return isinstance(found, OtherName | NoHeader | NotText)


def _compare_rows(file: File, name: str, content: bytes) -> FileFault | None:
    if len({len(values) for values in file.columns.values()}) > 1:
        raise TaskError("downloads: the lists in `columns` must be of one length.")
    names = list(file.columns)
    table = read_table(name, content, names)
    if table is None:
        return NoHeader(names) if names else OtherRowCount(0, file.rows) if file.rows else None
    if file.rows is not None and file.rows != len(table.rows):
        return OtherRowCount(len(table.rows), file.rows)
    wanted = list(zip(*file.columns.values(), strict=True))
    stored, shown = table.cells(names, table.rows + table.footer), table.cells(names, table.shown)
    found = as_the_task_writes(stored, shown, wanted, file.month_first)
    # A task may list a line of totals, and need not.
    missing = unmatched_rows(wanted, found, file.month_first)
    extra = unmatched_rows(found[: len(table.rows)], wanted, file.month_first) if file.rows is None else []
    return OtherRows(missing, extra) if missing or extra else None
