"""Decides what each changed row is: a part of the task, its history, a side effect, or the application's upkeep.

A row is required unless an experiment, or what it holds, shows otherwise. No name of a table or a column decides.
"""

from paraphe.authoring.experiments.comparing import ComparedRow, Role
from paraphe.authoring.experiments.history import HistoryFinder, names_table
from paraphe.authoring.experiments.plays import Experiments
from paraphe.authoring.naming import Namer
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.rows.parsing.words import fold
from paraphe.rows.row_change import RowChange

SESSION = "it belongs to the session that the login opened"
SCREEN = "it holds the state of a screen, and is tied to no record"
_CONTROL = "opening the same pages wrote it too"


class RoleFinder:
    """Gives each row of a task its role."""

    def __init__(
        self, experiments: Experiments, lookup: Lookup, namer: Namer, history_tables: set[str]
    ) -> None:
        self._history_tables = history_tables
        self._experiments, self._lookup, self._namer = experiments, lookup, namer
        self._control_rows = experiments.control.rows if experiments.control else []

    async def assign(self, rows: list[ComparedRow], has_other_outcome: bool) -> None:
        """Sets the role of each row. `has_other_outcome` says that the task also has an answer or a download."""
        self._mark_requests_of_pages()
        for each in rows:
            if reason := await self._why_upkeep(each, rows):
                _assign(each, "upkeep", reason)
        await self._find_screen_state(rows, has_other_outcome)
        if not (has_other_outcome or _required(rows) or self._has_sent_a_write()):
            await self._take_pages_for_the_task(rows)
        for each in _required(rows):
            if each.net.is_transient:
                _assign(each, "side effect", "the task itself removed it again")
            elif len(self._experiments.repetitions) > len(each.repetitions) > 0:
                _assign(each, "side effect", "only some plays wrote it")
        await HistoryFinder(self._experiments, self._lookup, self._namer, self._history_tables).assign(
            _required(rows)
        )
        await self._find_side_effects(rows)

    def _mark_requests_of_pages(self) -> None:
        """Marks each request that the pages also sent by themselves, unless it wrote other rows than it did then."""
        experiments = self._experiments
        routes = {
            route
            for each in (experiments.control.exchanges if experiments.control else ())
            for route in each.routes
        }
        for play in (experiments.demonstration, *experiments.repetitions):
            for exchange in play.exchanges:
                is_same_request = bool(exchange.operations) and exchange.routes <= routes
                exchange.is_upkeep = is_same_request and all(map(self._is_like_control, exchange.rows))

    def _like(self, row: RowChange) -> list[RowChange]:
        return [
            each for each in self._control_rows if (each.table, each.operation) == (row.table, row.operation)
        ]

    def _is_like_control(self, row: RowChange) -> bool:
        alike = self._like(row)
        return bool(alike) and set(row.changed) <= {name for each in alike for name in each.changed}

    async def _why_upkeep(self, compared: ComparedRow, rows: list[ComparedRow]) -> str | None:
        """Returns what shows that the application wrote a row for itself, or None if nothing does."""
        row = compared.row
        if row.before and not compared.net.is_transient and await self._came_with_the_login(row):
            return SESSION
        if self._is_the_end_of_the_login(compared):
            return "logging in wrote it"
        if self._is_like_control(row) and (not compared.net.requests or self._has_control_values(compared)):
            return _CONTROL
        if compared.net.requests or not any(each.net.requests for each in rows):
            return None
        if not await self._is_tied_to_the_task(compared) or self._is_search_for_a_record(compared, rows):
            return "it was written while a page was only read"
        return None

    async def _came_with_the_login(self, row: RowChange) -> bool:
        was_inserted = any(
            each.table == row.table and each.before is None for each in self._experiments.login_rows
        )
        return was_inserted and not await self._lookup.rows(row.table, row.key, 1)

    def _is_the_end_of_the_login(self, compared: ComparedRow) -> bool:
        """Returns whether only the author's browser wrote a row, which the agent's browser writes while it logs in."""
        experiments = self._experiments
        is_like_login = any(
            (each.table, each.operation) == compared.net.kind for each in experiments.login_rows
        )
        is_typed = any(cell.value in experiments.demonstration.typed for cell in compared.cells)
        return is_like_login and bool(experiments.repetitions) and not (compared.repetitions or is_typed)

    def _has_control_values(self, compared: ComparedRow) -> bool:
        """Returns whether a row that one of the task's requests wrote is one that any request writes."""
        cells = [cell for cell in compared.cells if not cell.generated]
        if compared.row.after is None or any(cell.is_entered and cell.moves for cell in cells):
            return False
        if compared.row.before:  # Only clocks and counters may differ.
            return all(cell.kind == "number" and not cell.is_entered for cell in cells)
        samples = [{cell.value_in(each) for each in self._like(compared.row)} for cell in cells]
        return all(len(values) > 1 or cell.value in values for cell, values in zip(cells, samples, strict=True))

    async def _is_tied_to_the_task(self, compared: ComparedRow) -> bool:
        """Returns whether a row is a record that the wording names, or holds anything that the task gives or varies."""
        row = compared.row
        if row.before and await self._namer.is_named(row.table, row.before):
            return True
        if row.before and compared.on_other_record and compared.on_other_record.key != row.key:
            return True
        return any(cell.is_entered or cell.is_given or cell.moves or cell.link for cell in compared.cells)

    def _is_search_for_a_record(self, compared: ComparedRow, rows: list[ComparedRow]) -> bool:
        """Returns whether a row holds the text with which the author looked for the record that they then changed."""
        records = [each.row.before for each in rows if each.row.before and each.net.requests]
        known = [fold(value) for record in records for value in record.values() if value]
        typed = [
            fold(cell.value or "")
            for cell in compared.cells
            if cell.value in self._experiments.demonstration.typed
        ]
        return bool(typed) and all(any(text in value for value in known) for text in typed)

    async def _find_screen_state(self, rows: list[ComparedRow], has_other_outcome: bool) -> None:
        """Finds the rows in which a page's script saves a list's filter or selection, on the way to the task's outcome."""
        candidates = [each for each in _required(rows) if await self._is_screen_state(each)]
        others = [each for each in _required(rows) if each not in candidates]
        if not (others or has_other_outcome):
            return
        busy = {request for each in others for request in each.net.requests}
        for each in candidates:
            if busy.isdisjoint(each.net.requests):
                for request in each.net.requests:
                    request.is_upkeep = True
                _assign(each, "upkeep", SCREEN)

    async def _is_screen_state(self, compared: ComparedRow) -> bool:
        """Returns whether a row names a table, refers to no record of the task, and holds no text but that table's.

        No form may have written it. It need not have a request, since one that a `read` rule covers is not noted.
        """
        row, values = compared.row, compared.net.values
        if not all(request.background for request in compared.net.requests):
            return False
        if any(cell.link and cell.link[0] is not compared for cell in compared.cells):
            return False
        if row.before and await self._namer.is_named(row.table, row.before):
            return False
        for name, value in values.items():
            referent = await self._namer.referent(row.table, name, values)
            if (
                referent
                and referent.is_given
                and not any(names_table(value, each) for each in self._lookup.tables)
            ):
                return False
        listed = [
            table
            for table in self._lookup.tables
            if any(names_table(each, table, True) for each in values.values())
        ]
        typed = [
            cell.value
            for cell in compared.cells
            if cell.value and cell.value in self._experiments.demonstration.typed
        ]
        for table in listed:
            if table != row.table and all([await self._lookup.has_text(table, text) for text in typed]):
                return True
        return False

    def _has_sent_a_write(self) -> bool:
        return any(each.operations and not each.is_upkeep for each in self._experiments.demonstration.exchanges)

    async def _take_pages_for_the_task(self, rows: list[ComparedRow]) -> None:
        """Requires what opening a page wrote about the task's record, since the task is then a link that writes."""
        for each in rows:
            if each.reason == _CONTROL and await self._is_tied_to_the_task(each):
                _assign(each, "required", "")

    async def _find_side_effects(self, rows: list[ComparedRow]) -> None:
        """Allows the rows that a request of the task writes alike for any record, and those that it only touches."""
        tied = {each.net.kind for each in _required(rows) if await self._is_tied_to_the_task(each)}
        own = [each for each in _required(rows) if each.net.kind in tied]
        requests = {request for each in own for request in each.net.requests}
        linked_to = [cell.link[0] for each in own for cell in each.cells if cell.link]
        for each in _required(rows):
            is_alike = each.on_other_record is not None and each not in own and each not in linked_to
            if is_alike and requests.issuperset(each.net.requests):
                _assign(each, "side effect", "it was the same for another record")
        substance = [each for each in _required(rows) if not _is_only_touched(each)]
        for each in _required(rows) if substance else ():
            if _is_only_touched(each):
                _assign(each, "side effect", "it was only marked as saved")


def _required(rows: list[ComparedRow]) -> list[ComparedRow]:
    return [each for each in rows if each.role == "required"]


def _assign(compared: ComparedRow, role: Role, reason: str) -> None:
    compared.role, compared.reason = role, reason


def _is_only_touched(compared: ComparedRow) -> bool:
    """Returns whether a row was updated, and got nothing but the marks of a save."""
    is_update = bool(compared.row.before and compared.row.after)
    return is_update and all(map(compared.only_marks_a_save, compared.cells))
