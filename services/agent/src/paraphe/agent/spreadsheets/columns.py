"""Defines a column of values, and reads the columns of texts and of options."""

import difflib
import re
from collections import defaultdict
from collections.abc import Iterable
from datetime import date
from decimal import Decimal
from functools import cached_property
from typing import Generic, TypeVar

from paraphe.agent.spreadsheets.lines import Cell, UnreadableError, tidy
from paraphe.agent.spreadsheets.wording import listed, quoted
from paraphe.contracts.routines import RoutineValue
from paraphe.rows.parsing.letters import fold_letters
from paraphe.web.translation import _

_ERROR = re.compile(
    r"#(N/A|(REF|VALUE|VALEUR|DIV/0|NUM|NOMBRE|NULL?|SPILL|CALC|EPARS|PROPAGATION|ERROR)\s?!|(NAME|NOM)\s?\?|#{3,})|Err\s?:5\d\d"
)
_SHORTENED_NUMBER = re.compile(r"-?\d([.,]\d+)?E\+\d\d|-?\d[.,]\d+e\+\d\d")
_CONTROL = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_GARBLED = re.compile("\ufffd|Ã[\xa0-\xbf‰€‡ˆŠ”]|Â[\xa0«°»]|â€|â‚¬|ï»¿")  # UTF-8 that was read as Windows-1252

Convention = TypeVar("Convention")


class Conventions(Generic[Convention]):
    """Holds the ways of writing that a column's cells show, such as a decimal mark, with the first row of each."""

    def __init__(self, by_row: Iterable[tuple[int, Convention | None]]) -> None:
        self.first_rows: dict[Convention, int] = {}
        for row, convention in by_row:
            if convention is not None:
                self.first_rows.setdefault(convention, row)

    @property
    def only(self) -> Convention | None:
        """Returns the way of writing on which every cell that shows one agrees."""
        return next(iter(self.first_rows)) if len(self.first_rows) == 1 else None


class Column:
    """Reads a column of texts. A column of another kind reads a cell in the light of the other cells."""

    def __init__(self, header: str, value: RoutineValue, cells: dict[int, Cell]) -> None:
        self.header, self.value, self.cells = header, value, cells
        self.remarks: dict[str, str] = {}
        """These say how cells were understood. There is one for each topic, so that one example stands for all."""

    def read(self, cell: Cell) -> str:
        """Returns a cell's value. Raises UnreadableError if it has none, or if it is in doubt."""
        if cell.fault:
            raise UnreadableError(cell.fault)
        if not cell.text:
            if self.value.may_be_empty:
                return ""
            raise UnreadableError(_("The cell is empty. Fill it in, or delete the row."))
        if cell.text in self.value.options:
            return cell.text
        _check_text(cell.text)
        return self._read_filled(cell)

    def _read_filled(self, cell: Cell) -> str:
        if isinstance(cell.stored, date):
            raise UnreadableError(
                _(
                    "The cell holds the date {cell}, where a text is expected. Format the column as text, and type it again.",
                    cell=quoted(cell.text),
                )
            )
        if isinstance(cell.stored, Decimal) and "." in cell.text and "number" not in self.remarks:
            self.remarks["number"] = _(
                "In the column {column}, numbers are taken as texts with a dot, such as {cell}.",
                column=quoted(self.header),
                cell=quoted(cell.text),
            )
        return cell.text

    def _settled_by(self, row: int, cell: Cell, value: str) -> str:
        """Returns the remark on a cell that has two readings, of which another row chose one."""
        return _(
            "In the column {column}, {cell} is read as {value}, because of how row {row} is written.",
            column=quoted(self.header),
            cell=quoted(cell.text),
            value=value,
            row=row,
        )


def _check_text(text: str) -> None:
    if _ERROR.fullmatch(text):
        message = _("The cell shows the error {cell}. Correct it, or type the value.", cell=quoted(text))
    elif _SHORTENED_NUMBER.fullmatch(text):
        message = _(
            "{cell} is a number that the spreadsheet shortened. Format the column as text, and type it in full.",
            cell=quoted(text),
        )
    elif _CONTROL.search(text):
        message = _("{cell} holds an invisible control character. Type it again.", cell=quoted(text))
    elif _GARBLED.search(text):
        message = _(
            "{cell} has garbled characters. Correct them, and save the file as .xlsx.", cell=quoted(text)
        )
    else:
        return
    raise UnreadableError(message)


class OptionColumn(Column):
    """Reads a column whose values are among a routine's options."""

    @cached_property
    def _options_by_key(self) -> dict[str, list[str]]:
        options = defaultdict(list)
        for option in dict.fromkeys(self.value.options):
            options[_option_key(option)].append(option)
        return dict(options)

    def _read_filled(self, cell: Cell) -> str:
        key = _option_key(cell.text)
        fitting = self._options_by_key.get(key, [])
        if len(fitting) == 1:
            return fitting[0]
        if fitting:
            options = listed(map(quoted, fitting))
            raise UnreadableError(
                _(
                    "{cell} could be any of {options}. Spell it exactly.",
                    cell=quoted(cell.text),
                    options=options,
                )
            )
        close = difflib.get_close_matches(key[:100], self._options_by_key, n=1)
        closest_first = dict.fromkeys([*(self._options_by_key[close[0]] if close else []), *self.value.options])
        options = listed(map(quoted, closest_first))
        raise UnreadableError(
            _("{cell} is not one of the choices: {options}.", cell=quoted(cell.text), options=options)
        )


def _option_key(text: str) -> str:
    """Returns a text without case or accents, in which "5,5 %" and "5.5%" are the same."""
    spaced_once = " ".join(fold_letters(tidy(text)).split())
    return re.sub(r"(?<=\d),(?=\d\d?(?!\d))", ".", spaced_once.replace(" %", "%"))
