"""Sets the rows of a demonstration beside those of the experiments, to see which values are generated or linked."""

import re
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Literal

from paraphe.authoring.experiments import shapes
from paraphe.authoring.experiments.net_rows import NetRow, counterparts, net_rows
from paraphe.authoring.experiments.plays import Experiments
from paraphe.authoring.naming import Namer, Referent
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.rows.json_values import values_by_path
from paraphe.rows.parsing.clocks import is_clock
from paraphe.rows.parsing.values import read_number
from paraphe.rows.parsing.words import fold
from paraphe.rows.row_change import RowChange

Role = Literal["required", "history", "side effect", "upkeep"]
Generation = Literal["repeat", "look"]
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d([ T][\d:.+Z-]+)?")


@dataclass(eq=False)
class Cell:
    """Holds one value that a play wrote: a column, or one value in a column's JSON document."""

    column: str
    path: str | None
    value: str | None
    kind: str
    is_entered: bool = False
    """This is true if the author typed or chose the value."""
    is_given: bool = False
    """This is true if the task's wording gives the value, or names the row that it refers to."""
    referent: Referent | None = None
    repetitions: list[str | None] = field(default_factory=list)
    """These are the values that it got when the same steps were played again."""
    generated: Generation | None = None
    """If another trial would write another value, this says how that is known."""
    follows_record: bool = False
    follows_value: bool = False
    is_stamp: bool = False
    """This is true if any save of the record writes it, as it does a clock, a count of saves or the user who saved."""
    link: tuple["ComparedRow", str] | None = None
    """If the value is generated and stands in another row too, this gives that row and its column."""
    record: "ComparedRow | None" = None
    """In a line of history, this is the changed record whose key the value is."""

    @property
    def moves(self) -> bool:
        return self.follows_record or self.follows_value

    @property
    def is_clock(self) -> bool:
        return bool(self.generated) and (self.kind == "moment" or is_clock(self.value or ""))

    def value_in(self, row: RowChange) -> str | None:
        """Returns the value that stands at this cell's place in a row of another play."""
        text = (row.after or {}).get(self.column)
        return text if self.path is None else (values_by_path(text) or {}).get(self.path)


@dataclass(eq=False)
class ComparedRow:
    """Holds a row of the demonstration, with what became of it in each experiment."""

    net: NetRow
    cells: list[Cell] = field(default_factory=list)
    repetitions: list[RowChange] = field(default_factory=list)
    on_other_record: RowChange | None = None
    with_other_value: RowChange | None = None
    is_demonstrated: bool = True
    """This is false for a row that only the agent's browser wrote."""
    role: Role = "required"
    reason: str = ""
    """This says which experiment showed that the row is not required."""
    about: list[Cell] = field(default_factory=list)
    """In a line of history, with or without a comment, these cells say which record it is about."""

    @property
    def row(self) -> RowChange:
        return self.net.row

    @property
    def key(self) -> str | None:
        """Returns the row's key, if that is one column."""
        return next(iter(self.row.key.values())) if len(self.row.key) == 1 else None

    def only_marks_a_save(self, cell: Cell) -> bool:
        """Returns whether a cell of this row is a stamp, or a clock that moved on. A clock's first time may mean more."""
        earlier_value = (self.row.before or {}).get(cell.column)
        return cell.is_stamp or (cell.is_clock and shapes.has_a_time(earlier_value))


def is_same(first: str | None, second: str | None) -> bool:
    """Returns whether two texts say the same, whatever their case, or the way that they write a number."""
    if not (first and second):
        return False
    number = _number(first)
    return fold(first).split() == fold(second).split() or (number is not None and number == _number(second))


def _number(text: str) -> Decimal | None:
    return read_number(text) if len(text) < 30 else None


def _drop_coincidences(rows: list[ComparedRow]) -> None:
    """Takes a number for no input of the author's if another column is shown to hold that input."""
    cells = [cell for each in rows for cell in each.cells]
    sure = [cell.referent for cell in cells if cell.referent and not cell.referent.is_a_guess]
    for cell in (cell for cell in cells if cell.kind == "number" and not cell.moves):
        if (guess := cell.referent) is None or not guess.is_a_guess:
            continue
        is_taken = any((each.table, each.row) == (guess.table, guess.row) for each in sure)
        # Many columns hold 1, so that key says nothing unless the author chose it.
        if is_taken or (cell.value == "1" and not cell.is_entered):
            cell.referent, cell.is_given = None, False
    accounted = {cell.value for cell in cells if cell.follows_value or (cell.referent and cell.is_given)}
    for cell in cells:
        if cell.kind == "number" and cell.value in accounted and not (cell.follows_value or cell.referent):
            cell.is_entered = cell.is_given and cell.is_entered


class Comparison:
    """Compares the plays of one task. `origin` is that of the slot on which they were made."""

    def __init__(self, experiments: Experiments, lookup: Lookup, namer: Namer, origin: str) -> None:
        self._experiments, self._lookup, self._namer, self._origin = experiments, lookup, namer, origin
        self._tables = {name: table.columns for name, table in lookup.tables.items()}
        self._entered = experiments.entered
        self._known = ""

    async def rows(self) -> list[ComparedRow]:
        """Returns the demonstration's rows, then those that only its repetitions wrote."""
        experiments = self._experiments
        rows = [ComparedRow(net) for net in net_rows(experiments.demonstration, self._tables)]
        for play in experiments.repetitions:
            others = net_rows(play, self._tables)
            pairs = counterparts([each.net for each in rows], others)
            for each in rows:
                each.repetitions += [pairs[each.net].row] if each.net in pairs else []
            rows += [
                ComparedRow(net, repetitions=[net.row], is_demonstrated=False)
                for net in others
                if net not in pairs.values()
            ]
        on_other_record, with_other_value = (
            counterparts([each.net for each in rows], net_rows(play, self._tables))
            for play in (experiments.other_record, experiments.other_value)
        )
        earlier_values = [value for each in rows for value in (each.row.before or {}).values() if value]
        self._known = "\n".join([self._namer.wording.text, *self._entered, *earlier_values])
        for each in rows:
            each.on_other_record = on_other_record[each.net].row if each.net in on_other_record else None
            each.with_other_value = with_other_value[each.net].row if each.net in with_other_value else None
            each.cells = [await self._compared(each, cell) for cell in self._cells(each)]
        _drop_coincidences(rows)
        self._link(rows)
        return rows

    def is_variable(self, piece: str, was_repeated: bool) -> bool:
        """Returns whether a piece of a text looks as if another trial would not write it again."""
        if piece == self._origin:
            return True
        if piece in self._known or self._namer.wording.gives(piece):
            return False
        is_untested_token = not was_repeated and shapes.is_random(piece)
        return is_clock(piece) or shapes.holds_this_year(piece) or is_untested_token

    def _cells(self, compared: ComparedRow) -> list[Cell]:
        """Returns the values that the row was given. A JSON document is split if its paths are the same in each play."""
        row, table = compared.row, self._lookup.tables[compared.row.table]
        cells = []
        for column in row.changed if row.before else row.after or {}:
            if column in table.generated:
                continue
            text = (row.after or {})[column]
            document = values_by_path(text)
            others = [values_by_path((each.after or {})[column]) or {} for each in compared.repetitions]
            if document and all(other.keys() == document.keys() for other in others):
                cells += [Cell(column, path, value, "text") for path, value in document.items()]
            else:
                cells.append(Cell(column, None, text, table.columns[column]))
        return cells

    async def _compared(self, compared: ComparedRow, cell: Cell) -> Cell:
        table, value = compared.row.table, cell.value
        cell.repetitions = [cell.value_in(row) for row in compared.repetitions]
        if len(set(cell.repetitions)) > 1:
            cell.generated = "repeat"
            return cell
        cell.is_entered = any(is_same(value, text) for text in self._entered)
        cell.is_given = self._namer.wording.gives(value, cell.kind)
        is_new_key = compared.row.before is None and list(compared.row.key) == [cell.column] and not cell.path
        is_own_key = is_new_key and (table, cell.column) not in self._lookup.foreign_keys
        if not (cell.path or is_own_key):
            cell.referent = await self._namer.referent(table, cell.column, compared.net.values)
        cell.is_given |= cell.referent is not None and cell.referent.is_given
        is_drawn_key = is_own_key and (cell.kind == "number" or shapes.is_random(value or ""))
        is_made_up = value is not None and cell.referent is None and self._looks_generated(cell, value)
        if (is_drawn_key or is_made_up) and not cell.is_entered:
            cell.generated = "look"
        else:
            on_record, with_value = compared.on_other_record, compared.with_other_value
            cell.follows_record = on_record is not None and cell.value_in(on_record) != value
            cell.follows_value = with_value is not None and cell.value_in(with_value) != value
        return cell

    def _looks_generated(self, cell: Cell, value: str) -> bool:
        # A date that is not the clock's is pinned, as a fixed or a relative one.
        if _ISO_DATE.fullmatch(value):
            return is_clock(value)
        was_repeated = len(cell.repetitions) > 1
        if value in self._known.split("\n"):
            return False
        if shapes.describes_the_browser(value) or (not was_repeated and shapes.is_random(value)):
            return not cell.is_given
        return any(self.is_variable(piece, was_repeated) for piece in shapes.pieces_of(value))

    def _link(self, rows: list[ComparedRow]) -> None:
        """Links each generated value to the first column that holds it in every play, preferring a new row's key."""
        cells = [(each, cell) for each in rows if each.is_demonstrated for cell in each.cells if cell.value]
        sources = [
            (each, cell)
            for each, cell in cells
            if cell.generated
            and cell.path is None
            and self._can_link(cell, list(each.row.key) == [cell.column])
        ]
        sources.sort(key=lambda source: list(source[0].row.key) != [source[1].column])
        for each, cell in cells:
            for source_row, source in sources:
                if source is cell:
                    break
                if source.value == cell.value and self._is_copy(each, cell, source_row, source):
                    cell.link, cell.generated = (source_row, source.column), cell.generated or "look"
                    break

    @staticmethod
    def _can_link(cell: Cell, is_key: bool) -> bool:
        """Returns whether another cell with the same value may refer to this one.

        Two clocks agree by chance, as do two mentions of the browser, so they link nothing.
        """
        is_drawn = cell.generated == "repeat" or shapes.is_random(cell.value or "")
        return is_key or (is_drawn and not cell.is_clock)

    def _is_copy(self, row: ComparedRow, cell: Cell, source_row: ComparedRow, source: Cell) -> bool:
        """Returns whether a cell has the source's value because it refers to it, and not by chance."""
        if source.generated == "repeat" and len(cell.repetitions) > 1:
            return cell.repetitions == source.repetitions
        if shapes.is_random(source.value or ""):
            return True
        if cell.referent and not cell.referent.is_a_guess:
            return False  # It refers to a row that was already there.
        return self._lookup.likely_tables(row.row.table, cell.column)[:1] == [source_row.row.table]
