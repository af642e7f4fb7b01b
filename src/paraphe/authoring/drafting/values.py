"""Decides what a task expects of each column: a value, a placeholder, a link, or a looser test."""

import re
from functools import partial
from typing import Any

from paraphe.authoring.drafting.dates import RelativeDates
from paraphe.authoring.drafting.masking import ANY, expectation
from paraphe.authoring.experiments import shapes
from paraphe.authoring.experiments.analyst import Analyst
from paraphe.authoring.experiments.comparing import Cell, ComparedRow
from paraphe.evaluator.trials.recordings import RecordedRow
from paraphe.service.secrets import MASK


class ValueDrafter:
    """Drafts the expected values of the rows that get an entry, which are `rows`."""

    def __init__(self, analyst: Analyst, rows: list[ComparedRow], dates: RelativeDates) -> None:
        self._analyst, self._namer, self._rows, self._dates = analyst, analyst.namer, rows, dates
        self.names: dict[ComparedRow, str] = {}
        """This gives the entry's name for each row that needs one."""

    async def of_cells(self, compared: ComparedRow, cells: list[Cell], recorded: RecordedRow) -> dict[str, Any]:
        """Returns the expected value of each column of the cells, and notes in `recorded` which are pinned exactly."""
        for cell in cells:  # A number may depend on a date that comes after it.
            if not cell.generated:
                self._dates.expected(compared.row.table, cell)
        values = {}
        for column in dict.fromkeys(cell.column for cell in cells):
            own = [cell for cell in cells if cell.column == column]
            whole = [cell for cell in compared.cells if cell.column == column]
            tests = {cell.path: await self._of_cell(compared, cell) for cell in own}
            pinned = [path for path, test in tests.items() if _is_exact(test)]
            if None in tests:
                values[column] = tests[None]
                recorded.asked += [column] if pinned else []
            else:
                values[column] = {"as_json": tests if own == whole else tests | {"*": ANY}}
                recorded.asked_paths[column] = [path for path in pinned if path is not None]
        return values

    async def _of_cell(self, compared: ComparedRow, cell: Cell) -> Any:
        table, value = compared.row.table, cell.value
        if cell.link and cell.link[0] in self._rows:
            return {"same_as": f"{self.name_of(cell.link[0])}.{cell.link[1]}"}
        if value is None:
            return ANY if cell.generated else None
        masked = self._masked(compared, cell, value)
        if cell.generated:
            return self._of_generated(compared, cell, masked)
        if masked != value:
            return expectation(masked)
        if "{{" in value:  # A suite would take it for a placeholder.
            return {"pattern": re.escape(value)}
        if relative := self._dates.expected(table, cell) or self._dates.expected_part(cell, compared):
            return relative
        if "\n" in value and cell.kind == "text":
            return {"lines": value.replace("\r\n", "\n").split("\n")}
        if cell in compared.about and (record := cell.record):
            return await self._namer.placeholder_for_row(record.row.table, record.net.values)
        return self._namer.placeholder_for(cell.column, value, cell.referent)

    def _of_generated(self, compared: ComparedRow, cell: Cell, masked: str) -> Any:
        """Returns a pattern that keeps what is steady in a generated value, if anything is."""
        others = [self._masked(compared, cell, text) for text in cell.repetitions if text is not None]
        is_whole = len(others) < len(cell.repetitions) or shapes.describes_the_browser(masked)
        if is_whole or cell.kind not in ("text", "json") or list(compared.row.key) == [cell.column]:
            return ANY
        is_variable = partial(self._analyst.comparison.is_variable, was_repeated=len(others) > 1)
        pattern = shapes.pattern_for([masked, *others], is_variable)
        return {"pattern": pattern} if pattern and not shapes.is_random(masked) else ANY

    def _masked(self, compared: ComparedRow, cell: Cell, text: str) -> str:
        masker = self._namer.masker
        if cell.path is not None:
            masked = masker.mask(text, cell.path.rpartition(".")[2])
        else:
            masked = (
                masker.mask_row(compared.row.table, compared.net.values | {cell.column: text})[cell.column]
                or ""
            )
        return masked if MASK in masked else text

    def name_of(self, compared: ComparedRow) -> str:
        """Returns what a link calls a row's entry: its table, or a name of its own if the table has other entries."""
        table = compared.row.table
        alike = [each for each in self._rows if each.row.table == table and each.role != "history"]
        if compared not in alike or len(alike) == 1:
            return table
        stem = re.sub(r"\W", "_", table)
        return self.names.setdefault(compared, f"{stem}_{alike.index(compared) + 1}")


def _is_exact(test: Any) -> bool:
    """Returns whether a test accepts one value only."""
    return not isinstance(test, dict) or "same_as" in test or "lines" in test
