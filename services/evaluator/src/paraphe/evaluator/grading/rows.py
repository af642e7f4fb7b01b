"""Checks the database's part of a verdict: that every expected row changed, and no other."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import partial

from paraphe.contracts.ignore import Ignore
from paraphe.contracts.wire import suggest
from paraphe.evaluator.grading.evidence import Commit
from paraphe.rows.expected import Change, Match, matches_in
from paraphe.rows.matching import Expected, Linked, holds, is_same_by_type, pair
from paraphe.rows.row_change import Columns, Row, RowChange
from paraphe.service.errors import TaskError


@dataclass
class NetChange:
    """Holds the overall change of one row, with the commits that made it."""

    row: RowChange
    commits: list[Commit]


class RowChecker:
    """Reads commits without what the target ignores, and compares them with a task's expected changes."""

    def __init__(self, tables: dict[str, Columns], ignore: Ignore) -> None:
        self._tables = {name: columns for name, columns in tables.items() if not ignore.table(name)}
        self._ignore = ignore

    def check_names(self, expected: list[Change]) -> None:
        """Raises TaskError if a change names an unknown table or column.

        That is the suite's mistake, and must not be scored as the model's.
        """
        for change in expected:
            for name, _ in change.links:
                if not any(each.is_called(name) for each in expected):
                    raise TaskError(
                        f"changes: `same_as` refers to {name}, which is no entry's table or `name`."
                    )
            if change.optional and self._ignore.table(change.table):
                continue  # The target already allows all that this entry does.
            if change.table not in self._tables:
                hint = suggest(change.table, self._tables)
                raise TaskError(
                    f"changes: the table {change.table} is unknown, or the target ignores it. {hint}"
                )
            columns = self._tables[change.table]
            linked_to = [column for each in expected for name, column in each.links if change.is_called(name)]
            named = {*change.where, *change.set, *change.empty, *change.ignore, *linked_to}
            if unknown := sorted(named - columns.keys()):
                raise TaskError(
                    f"changes: {change.table} has no column {unknown[0]}. {suggest(unknown[0], columns)}"
                )

    def of(self, commit: Commit) -> list[RowChange]:
        """Returns a commit's row changes, without the ignored tables and the updates that change nothing that counts."""
        return [row for row in self._rows_in_graded_tables(commit) if row.operation != "update" or row.changed]

    def net(
        self, commits: list[Commit], complete_inserts: bool = True, expected: list[Change] | None = None
    ) -> list[NetChange]:
        """Merges the changes of each row, so that saving it in several requests is the same as saving it in one.

        A column that changes twice is not merged, so what a later request undid still counts, unless an entry of
        `expected` ignores it. With `complete_inserts`, an update is also merged into the insert of its row.
        """
        may_repeat = {(change.table, name) for change in expected or () for name in change.ignore}
        found: list[NetChange] = []
        latest: dict[object, NetChange] = {}
        for commit in commits:
            for row in self._rows_in_graded_tables(commit):
                net = latest.pop(_identity(row.table, row.before), None)
                if net and row.after and _continues(net.row, row, complete_inserts, may_repeat):
                    _extend(net, row, commit)
                elif row.operation == "update" and not row.changed:
                    continue
                else:
                    net = NetChange(row, [commit])
                    found.append(net)
                if row.after:
                    latest[_identity(row.table, row.after)] = net
        return found

    def compare(self, expected: list[Change], commits: list[Commit]) -> tuple[list[Change], list[NetChange]]:
        """Returns the expected changes that are missing, and the row changes that nobody asked for."""
        missing, unasked = self._compare(expected, self.net(commits, expected=expected))
        # A task may also list the insert and the update that follows it, each on its own.
        if missing and self._compare(expected, self.net(commits, False, expected)) == ([], []):
            return [], []
        return missing, unasked

    def without_allowed(self, expected: list[Change], rows: list[RowChange]) -> list[RowChange]:
        """Returns the rows that fit no optional entry. Links are not followed, so an entry that has one fits none."""
        allowed = [change for change in expected if change.optional]
        return [row for row in rows if not any(self._explains(change, row) for change in allowed)]

    def is_on_the_way(self, change: Change, row: RowChange) -> bool:
        """Returns whether a row is a correct first part of a change, which an attempt that was cut short may leave."""
        if row.after is None:
            return False
        saved = row.changed if row.before else [name for name in change.set if row.after[name]]
        part = {name: value for name, value in change.set.items() if name in saved and not _is_link(value)}
        part |= {name: Match(any=True) for name in saved if _is_link(change.set.get(name))}
        return self._explains(change.model_copy(update={"set": part}), row)

    def _compare(self, expected: list[Change], found: list[NetChange]) -> tuple[list[Change], list[NetChange]]:
        # Changes and rows are paired twice. If one pairing covers every required change and another covers
        # every row, then a single pairing exists that does both.
        required = [change for change in expected if not change.optional]
        rows = [net.row for net in found]
        explains = partial(self._explains, linked=self._linked_values(expected, rows))
        met = set(pair(required, rows, explains).values())
        repeatable = [change for change in expected if change.many]
        single = [net for net in found if not any(explains(change, net.row) for change in repeatable)]
        explained = pair(expected, [net.row for net in single], explains)
        return (
            [change for n, change in enumerate(required) if n not in met],
            [net for n, net in enumerate(single) if n not in explained],
        )

    def _linked_values(self, expected: list[Change], rows: list[RowChange]) -> Linked:
        """Returns the values that each `same_as` test accepts: those of the rows that fit the entry that it names.

        Two rows may refer to each other. So all rows of the entry's table count at first, and those that do not fit
        are dropped until the rest is stable.
        """
        links = {link for change in expected for link in change.links}
        named = [change for change in expected if any(change.is_called(name) for name, _ in links)]
        fitting = [(change, row) for change in named for row in rows if row.table == change.table]
        while True:
            linked: dict[str, set[str]] = defaultdict(set)
            for change, row in fitting:
                for name, column in links:
                    if change.is_called(name) and (value := (row.after or row.before or {}).get(column)):
                        linked[f"{name}.{column}"].add(value)
            still_fitting = [(change, row) for change, row in fitting if self._explains(change, row, linked)]
            if len(still_fitting) == len(fitting):
                return linked
            fitting = still_fitting

    def _explains(self, change: Change, row: RowChange, linked: Linked | None = None) -> bool:
        """Returns whether a row change is the expected one, and changes no other column."""
        return (
            (change.operation, change.table) == (row.operation, row.table)
            and self._has_values(change.where, row.before, row.table, linked)
            and self._has_values(change.set, row.after, row.table, linked)
            and {*change.set, *change.ignore} >= set(row.changed)
            and not any(((row.after or {})[name] or "").strip() for name in change.empty)
        )

    def _has_values(
        self, values: Mapping[str, Expected], row: Row | None, table: str, linked: Linked | None
    ) -> bool:
        kinds = self._tables[table]
        return all(holds(value, (row or {})[name], kinds[name], linked) for name, value in values.items())

    def _rows_in_graded_tables(self, commit: Commit) -> Iterator[RowChange]:
        for row in commit.rows:
            if row.table in self._tables:
                changed = [name for name in row.changed if self._is_real_change(row, name)]
                yield row.model_copy(update={"changed": changed})

    def _is_real_change(self, row: RowChange, column: str) -> bool:
        """Returns whether a column's change counts.

        It does not if the target ignores the column, or if only line ends differ: a browser sends each line end
        as CRLF, so saving a form untouched rewrites them. Nor does it if a number or a JSON document is only written
        in another way.
        """
        before, after = (row.before or {})[column], (row.after or {})[column]
        if before and after:
            kind = self._tables[row.table][column]
            crlf, lf = (r"\r\n", r"\n") if kind == "json" else ("\r\n", "\n")
            before, after = before.replace(crlf, lf), after.replace(crlf, lf)
            if is_same_by_type(before, after, kind):
                return False
        return before != after and not self._ignore.column(row.table, column)


def _identity(table: str, row: Row | None) -> object:
    return table, frozenset((row or {}).items())


def _is_link(value: Expected) -> bool:
    return any(test.same_as for test in matches_in([value]))


def _continues(
    earlier: RowChange, update: RowChange, complete_inserts: bool, may_repeat: set[tuple[str, str]]
) -> bool:
    """Returns whether an update can be merged into the earlier change of the same row."""
    if earlier.operation == "insert":
        return complete_inserts
    return all((update.table, name) in may_repeat for name in earlier.changed if name in update.changed)


def _extend(net: NetChange, update: RowChange, commit: Commit) -> None:
    net.row.after = update.after
    if net.row.operation == "update":
        net.row.changed += [name for name in update.changed if name not in net.row.changed]
    if update.changed:
        net.commits.append(commit)
