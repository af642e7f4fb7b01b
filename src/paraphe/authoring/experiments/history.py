"""Recognises the rows in which an application keeps the history of a change.

Such a row points to a changed record, repeats the change, and says nothing more. A payment or an email also points to
the record, but adds something of its own, such as an amount or an address.
"""

import re
from collections.abc import Iterable
from itertools import product

from paraphe.authoring.experiments.comparing import Cell, ComparedRow, is_same
from paraphe.authoring.experiments.plays import Experiments
from paraphe.authoring.naming import Namer
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.rows.json_values import values_by_path
from paraphe.rows.parsing.phrases import Phrase
from paraphe.rows.parsing.words import fold
from paraphe.rows.row_change import Row, RowChange

_SHORTEST_TEXT = 3  # A shorter text may stand in two rows by chance.
_ADDRESS = re.compile(r"\w@[\w-]+\.\w")


def names_table(text: str | None, table: str, exactly: bool = False) -> bool:
    """Returns whether a text is a table's name, as `Issue` is for `issues`. Unless `exactly`, a prefix may be missing."""
    if not text or len(text) > len(table) + 20:
        return False
    said, name = (_singular("".join(re.findall(r"[a-z0-9]+", fold(each)))) for each in (text, table))
    return bool(said) and (said == name or (not exactly and len(said) > _SHORTEST_TEXT and name.endswith(said)))


def _singular(word: str) -> str:
    return re.sub(r"(ies|y|e?s|e)$", "", word)


class HistoryFinder:
    """Finds the lines of history among the rows that a task would otherwise require.

    `known` are the tables that the target already takes for history.
    """

    def __init__(self, experiments: Experiments, lookup: Lookup, namer: Namer, known: set[str]) -> None:
        self._known = known
        self._following: dict[tuple[str, str], set[str]] = {}
        """This maps a table that may be history, and a table of records, to the first one's columns that refer to the second.

        Such a column took the other record's key when the task was done on another record.
        """
        self._experiments, self._lookup, self._namer = experiments, lookup, namer

    async def assign(self, rows: list[ComparedRow]) -> None:
        """Gives the role of history to each row that repeats a change, and to each that only groups such rows."""
        bare = []
        for line, record in product(rows, rows):
            if columns := {cell.column for cell in line.cells if _follows(cell, line, record)}:
                self._following.setdefault((line.row.table, record.row.table), set()).update(columns)
        for line in rows:
            if line.row.before or (self._experiments.other_value and line.with_other_value is None):
                continue
            records = [each for each in rows if self._is_about(line, each)]
            type_cells = [cell for cell in line.cells if self._names_a_record_type(cell, line, records)]
            for cell in line.cells:
                cell.record = next((each for each in records if self._points_to(cell, line, each)), None)
            line.about = [cell for cell in line.cells if cell.record]
            line.about += type_cells
            if records and not await self._says_more(line, records, rows, bool(type_cells)):
                bare.append(line)
                if any(self._repeats_change(line, record, bool(type_cells)) for record in records):
                    line.role = "history"
        parents = [cell.link[0] for line in bare if line.role == "history" for cell in line.cells if cell.link]
        for line in rows:
            if line in bare and (line.role == "history" or line in parents or line.row.table in self._known):
                line.role, line.reason = "history", "it repeats the change and adds nothing"
            elif line not in parents or not any(self._is_about(line, each) for each in rows if each.row.before):
                line.about = []

    def _is_about(self, line: ComparedRow, record: ComparedRow) -> bool:
        """Returns whether a row points to a record of another table, by itself or through a new row that it is linked to."""
        lines = [line, *(cell.link[0] for cell in line.cells if cell.link)]
        pointing = (self._points_to(cell, each, record) for each in lines for cell in each.cells)
        return line.row.table != record.row.table and any(pointing)

    def _points_to(self, cell: Cell, line: ComparedRow, record: ComparedRow) -> bool:
        """Returns whether a cell of `line` holds a record's key, and not by chance as small numbers often do."""
        if cell.link or cell.generated:
            return cell.link is not None and cell.link[0] is record
        if line is record or cell.value is None or cell.value != record.key:
            return False
        if any(each.column in record.row.key and each.generated == "repeat" for each in record.cells):
            return False  # The key is drawn anew in each play, and this cell was not.
        if columns := self._following.get((line.row.table, record.row.table)):
            return cell.column in columns
        other = record.on_other_record
        if other and other.key != record.row.key:
            return False  # The record changed in the experiment, and the cell did not.
        if cell.referent and not cell.referent.is_a_guess:
            return cell.referent.table == record.row.table
        # With no experiment to go by, a line that holds a mere number must also say of what type its record is.
        return not cell.value.isdecimal() or any(_names_type(each, record) for each in line.cells)

    def _names_a_record_type(self, cell: Cell, line: ComparedRow, records: list[ComparedRow]) -> bool:
        """Returns whether a cell says in which table the record is, by itself or through a row that it refers to."""
        if (
            cell.path
            or cell.generated
            or cell.moves
            or any(self._points_to(cell, line, each) for each in records)
        ):
            return False
        return any(_names_type(cell, record) for record in records)

    def _repeats_change(self, line: ComparedRow, record: ComparedRow, names_the_type: bool) -> bool:
        if names_the_type and any(self._is_label(cell, record) for cell in line.cells):
            return True
        if record.row.after is None:  # A copy of a deleted row may be an archive, which the task asks for.
            return names_the_type and _is_snapshot(line, record, self._lookup)
        return _is_snapshot(line, record, self._lookup) or any(_is_copy(cell, record) for cell in line.cells)

    def _is_label(self, cell: Cell, record: ComparedRow) -> bool:
        """Returns whether a cell holds a name by which the wording knows the record."""
        names = [value for value in _values_of(record.row) if not value.isdecimal()]
        return cell.kind == "text" and any(
            self._namer.wording.gives(name) and _holds(cell.value, name) for name in names
        )

    async def _says_more(
        self, line: ComparedRow, records: list[ComparedRow], rows: list[ComparedRow], names_the_type: bool
    ) -> bool:
        """Returns whether a row holds anything that depends on the task, beyond the records' keys and their change.

        A line that can be about any type of record may also tell of the rows that were saved with its record.
        """
        others = [each for each in rows if each.row.table != line.row.table]
        if line.row.table in self._known:
            comments = [cell for cell in line.cells if cell.value in self._experiments.demonstration.typed]
            return not all(any(_is_only_a_copy(cell, each) for each in others) for cell in comments)
        snapshots = [record for record in records if _is_snapshot(line, record, self._lookup)]
        related = [value for record in records for value in await self._related_values(record)]
        for cell in line.cells:
            if not cell.value or cell.link or any(self._points_to(cell, line, record) for record in records):
                continue
            if any(is_same(cell.value, value) for record in snapshots for value in _values_of(record.row)):
                continue
            if any(_is_only_a_copy(cell, record) for record in (others if names_the_type else records)):
                continue
            if names_the_type and any(self._is_label(cell, record) for record in records):
                continue
            if _ADDRESS.search(cell.value) and not any(
                cell.value in _values_of(each.row) for each in snapshots
            ):
                return True
            if not cell.generated and (
                cell.value in related or self._depends_on_task(line, cell, records, bool(snapshots))
            ):
                return True
        return False

    def _depends_on_task(
        self, line: ComparedRow, cell: Cell, records: list[ComparedRow], is_snapshot: bool
    ) -> bool:
        if cell.moves:
            # A snapshot may spell a value in its own way. A sentence about the change moves with the change.
            return not ((is_snapshot and cell.path) or any(_is_copy(cell, record) for record in records))
        is_chance = cell.kind == "boolean" or len(cell.value or "") < 2
        is_reference = (line.row.table, cell.column) in self._lookup.foreign_keys
        if cell.is_entered and (not is_chance or (is_reference and cell.is_given)):
            return True
        for record in records if not is_chance else ():
            other = record.on_other_record
            for name, value in record.net.values.items():
                # If the record's value changed in the experiment and the cell did not, they were equal by chance.
                stayed = other is None or (other.after or other.before or {})[name] == value
                if (
                    stayed
                    and record.role == "required"
                    and is_same(cell.value, value)
                    and _is_data(record, name)
                ):
                    return True
        return False

    async def _related_values(self, record: ComparedRow) -> list[str]:
        """Returns the texts of the rows that a record refers to in the columns that the task leaves alone."""
        changed = {cell.column for cell in record.cells}
        found = []
        for name in record.net.values.keys() - changed:
            if referent := await self._namer.referent(record.row.table, name, record.net.values):
                found += [text for text in referent.row.values() if text and not text.isdecimal()]
        return [text for text in found if len(text) > 2 * _SHORTEST_TEXT]


def _names_type(cell: Cell, record: ComparedRow) -> bool:
    texts = [cell.value, *(cell.referent.row.values() if cell.referent else ())]
    return any(names_table(text, record.row.table) for text in texts)


def _follows(cell: Cell, line: ComparedRow, record: ComparedRow) -> bool:
    """Returns whether a cell took the key of the other record, when the task was done on that one."""
    other_line, other_record = line.on_other_record, record.on_other_record
    if not (cell.value == record.key and cell.follows_record and other_line and other_record):
        return False
    return [cell.value_in(other_line)] == list(other_record.key.values())


def _is_data(record: ComparedRow, column: str) -> bool:
    """Returns whether a column holds the record's own data. A new row's constants, such as its author, do not count."""
    if record.row.before:
        return True
    return any(cell.column == column and (cell.is_entered or cell.moves) for cell in record.cells)


def _values_of(row: RowChange) -> list[str]:
    """Returns a row's values before and after its change, with those inside its JSON documents."""
    versions: list[Row] = [row.before or {}, row.after or {}]
    texts = [text for version in versions for text in version.values() if text]
    return texts + [value for text in texts for value in (values_by_path(text) or {}).values() if value]


def _changed_values(record: ComparedRow) -> Iterable[str]:
    """Yields the old and new values of an update, or the values that the author gave to a new row."""
    before = record.row.before
    for cell in record.cells:
        if before and not cell.generated:
            yield from filter(None, (cell.value, before[cell.column]))
        elif cell.value and (cell.is_entered or cell.is_given) and not cell.generated:
            yield cell.value


def _holds(text: str | None, part: str) -> bool:
    return is_same(text, part) or (len(part) >= _SHORTEST_TEXT and Phrase(part).is_in(fold(text or "")))


def _is_only_a_copy(cell: Cell, record: ComparedRow) -> bool:
    """Returns whether a cell is a changed value, kept as text. In a numeric column, it is an amount in its own right."""
    return cell.kind in ("text", "json") and any(
        is_same(cell.value, value) for value in _changed_values(record)
    )


def _is_copy(cell: Cell, record: ComparedRow) -> bool:
    """Returns whether a text holds a changed value, or the name of a changed column."""
    if cell.kind not in ("text", "json") or not cell.value:
        return False
    columns = [each.column for each in record.cells if record.row.before and not each.generated]
    if any(_holds(text, name) for name in columns for text in (cell.value, cell.path)):
        return True
    values = [value for value in _changed_values(record) if len(value) >= _SHORTEST_TEXT or cell.follows_value]
    return any(_holds(cell.value, value) for value in values)


def _is_snapshot(line: ComparedRow, record: ComparedRow, lookup: Lookup) -> bool:
    """Returns whether a row holds all of a record's texts and numbers, and some are too long for chance."""
    kinds = lookup.tables[record.row.table].columns
    names = [name for name, kind in kinds.items() if kind in ("text", "number") and name not in record.row.key]
    held = [cell.value for cell in line.cells]
    for version in filter(None, (record.row.after, record.row.before)):
        values = [value for name in names if (value := version[name])]
        is_telling = len(values) > 1 and any(len(value) >= _SHORTEST_TEXT for value in values)
        if is_telling and all(any(_holds(text, value) for text in held) for value in values):
            return True
    return False
