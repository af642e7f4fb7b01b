"""Reads a column of numbers, whichever marks it uses for decimals and for thousands."""

import re
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

from paraphe.agent.spreadsheets.columns import Column, Conventions
from paraphe.agent.spreadsheets.lines import Cell, UnreadableError
from paraphe.agent.spreadsheets.wording import listed, quoted
from paraphe.rows.parsing.letters import fold_letters
from paraphe.rows.parsing.units import Unit, unit_starting_at, units_agree
from paraphe.web.translation import _

_LONGEST = 60
_FIGURE = re.compile(r"([^\d.,]*)([.,]?\d(?:[\d.,' ]*\d)?)(\D*)")
# For each decimal mark, this fits a figure whose thousands are grouped by another mark, or are not grouped.
_SPELLINGS = {
    ".": re.compile(r"(\d*|[1-9]\d{0,2}([ ,'])\d{3}(?:\2\d{3})*|[1-9]\d?(?:,\d\d)+,\d{3})(?:\.(?P<part>\d+))?"),
    ",": re.compile(r"(\d*|[1-9]\d{0,2}([ .'])\d{3}(?:\2\d{3})*)(?:,(?P<part>\d+))?"),
}
_SIGNS = {("", ""): "", ("+", ""): "", ("-", ""): "-", ("", "-"): "-", ("(", ")"): "-"}
_NOISY = re.compile(r"(?=(?:\.?\d){16})\d+\.\d*(0{6}|9{6})\d{1,3}")  # as in 21.400000000000002
_SAYS_PERCENT = re.compile(r"%|percent|pourcent|(?<![a-z])pct(?![a-z])")
_PERCENT = Unit("%", frozenset(["percent"]), is_money=False)


@dataclass(frozen=True)
class _Amount:
    """Holds a cell's number, without its unit."""

    readings: dict[str, str]
    """This gives the number in plain digits, for each decimal mark with which the cell can be read."""
    unit: Unit | None = None

    @property
    def is_ambiguous(self) -> bool:
        return len(set(self.readings.values())) > 1


def possible_numbers(cell: Cell) -> set[Decimal]:
    """Returns the numbers that a cell can mean. 1,250 has two, and a word has none."""
    amount = _amount_of(cell)
    return set(map(Decimal, amount.readings.values())) if amount else set()


def _amount_of(cell: Cell) -> _Amount | None:
    found = _FIGURE.fullmatch(fold_letters(cell.text)) if len(cell.text) <= _LONGEST else None
    if found is None or not found[2].isascii():
        return None
    before, figure, after = found.groups()
    unit_text = " ".join(re.sub(r"[-+()]", " ", f"{before} {after}").split())
    unit = _PERCENT if unit_text == "%" else unit_starting_at(unit_text, 0, cell.text)
    if cell.stored is not None:
        return _stored_amount(cell.stored, figure, unit_text, unit)
    if unit_text and not (unit and unit.text == unit_text and (unit.is_money or unit is _PERCENT)):
        return None
    sign = _SIGNS.get((re.sub(r"[^-+()]", "", before), re.sub(r"[^-+()]", "", after)))
    if sign is None or (after.strip(" ").startswith("-") and after.startswith(" ")):
        return None
    readings = {
        mark: _plain(sign, re.sub(r"\D", "", spelt[1]), spelt["part"])
        for mark, spelling in _SPELLINGS.items()
        if (spelt := spelling.fullmatch(figure))
    }
    return _Amount(readings, unit) if readings else None


def _stored_amount(stored: object, figure: str, unit_text: str, unit: Unit | None) -> _Amount | None:
    """Returns a workbook's number with the decimals that its format shows, unless the format shows another number."""
    if not isinstance(stored, Decimal) or not re.fullmatch(r"\d+(\.\d+)?", figure):
        return None
    if Decimal(figure) != abs(stored) * (100 if unit is _PERCENT else 1):
        return None
    whole, _point, decimals = figure.partition(".")
    if unit is None and unit_text:
        unit = Unit(unit_text, frozenset([unit_text]), is_money=False)
    return _Amount(dict.fromkeys(_SPELLINGS, _plain("-" * (stored < 0), whole, decimals)), unit)


def _plain(sign: str, whole: str, decimals: str | None) -> str:
    digits = (whole.lstrip("0") or "0") + (f".{decimals}" if decimals else "")
    if _NOISY.fullmatch(digits):
        digits = f"{Decimal(f'{float(digits):.14g}'):f}"
    return sign + digits if Decimal(digits) else digits


class NumberColumn(Column):
    """Reads a column of numbers. The other cells may say what 1,250 means."""

    has_plain_numbers = False
    """This is true if Paraphe wrote the file, so that 1.250 has decimals unless the column shows otherwise."""

    @cached_property
    def _amounts(self) -> dict[int, _Amount]:
        return {row: amount for row, cell in self.cells.items() if (amount := _amount_of(cell))}

    @cached_property
    def _decimal_marks(self) -> Conventions[str]:
        """Returns the decimal marks that the cells show beyond doubt."""
        with_one_reading = ((row, each) for row, each in self._amounts.items() if len(each.readings) == 1)
        return Conventions((row, next(iter(each.readings))) for row, each in with_one_reading)

    @cached_property
    def _units(self) -> list[Unit]:
        """Returns each unit that the cells show, once."""
        return list({each.unit.meanings: each.unit for each in self._amounts.values() if each.unit}.values())

    def _read_filled(self, cell: Cell) -> str:
        amount = _amount_of(cell)
        if amount is None:
            raise UnreadableError(
                _("{cell} is not a number. Write it in digits, such as 1250.5.", cell=quoted(cell.text))
            )
        if amount.unit:
            self._check_unit(cell, amount.unit)
        elif _PERCENT in self._units and 0 < min(map(abs, possible_numbers(cell))) <= 1:
            raise UnreadableError(
                _(
                    "{cell} stands among percentages, and may be a fraction. Write it with %.",
                    cell=quoted(cell.text),
                )
            )
        return self._settled(cell, amount) if amount.is_ambiguous else next(iter(amount.readings.values()))

    def _check_unit(self, cell: Cell, unit: Unit) -> None:
        described = fold_letters(f"{self.header} {self.value.label} {self.value.about}")
        if unit is _PERCENT and not _SAYS_PERCENT.search(described):
            raise UnreadableError(
                _(
                    "{cell} is a percentage, and 20% could mean 20 or 0.2. Write the number alone, as the application takes it.",
                    cell=quoted(cell.text),
                )
            )
        units = self._units
        if not all(units_agree(unit, other) for other in units):
            raise UnreadableError(
                _(
                    "{cell} is in a column that mixes units: {units}. Convert the values to one unit.",
                    cell=quoted(cell.text),
                    units=listed(quoted(each.text) for each in units),
                )
            )
        if "unit" not in self.remarks:
            self.remarks["unit"] = _(
                "In the column {column}, a cell such as {cell} is taken without its unit. Nothing is converted.",
                column=quoted(self.header),
                cell=quoted(cell.text),
            )

    def _settled(self, cell: Cell, amount: _Amount) -> str:
        marks = self._decimal_marks
        if self.has_plain_numbers and amount.readings["."] == cell.text and "," not in marks.first_rows:
            return cell.text
        if marks.only is None:
            with_decimals, whole = sorted(amount.readings.values(), key=len, reverse=True)
            raise UnreadableError(
                _(
                    "{cell} can be read in two ways. Write {whole} if it has no decimals, or {decimals} if it has three.",
                    cell=quoted(cell.text),
                    whole=whole,
                    decimals=with_decimals + "0",
                )
            )
        if "mark" not in self.remarks:
            value = f"{Decimal(amount.readings[marks.only]).normalize():f}"
            self.remarks["mark"] = self._settled_by(marks.first_rows[marks.only], cell, value)
        return amount.readings[marks.only]
