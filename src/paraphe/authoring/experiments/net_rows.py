"""Merges all that one play did to a row into one change, and pairs the rows of two plays."""

from dataclasses import dataclass, field

from paraphe.authoring.exchanges import Exchange
from paraphe.authoring.experiments.plays import Play
from paraphe.contracts.ignore import Ignore
from paraphe.evaluator.grading.evidence import Commit
from paraphe.evaluator.grading.rows import RowChecker
from paraphe.rows.row_change import Columns, Row, RowChange


@dataclass(eq=False)
class NetRow:
    """Holds a row as it was before a play and after it. `row.changed` has each column that changed at any time."""

    row: RowChange
    parts: list[tuple[Exchange, RowChange]] = field(default_factory=list)
    """These are the changes that it is made of, each with the exchange that caused it."""
    is_transient: bool = False
    """This is true for the insertion and the deletion of a row that the play made and then removed."""

    @property
    def values(self) -> Row:
        """Returns the row as the play left it, or as it was before it was deleted."""
        return self.row.after or self.row.before or {}

    @property
    def kind(self) -> tuple[str, str]:
        return self.row.table, self.row.operation

    @property
    def requests(self) -> list[Exchange]:
        """Returns the requests that wrote the row, apart from those that are upkeep."""
        return [exchange for exchange, _ in self.parts if exchange.operations and not exchange.is_upkeep]

    @property
    def changed_twice(self) -> list[str]:
        return [name for name in self.row.changed if sum(name in part.changed for _, part in self.parts) > 1]


def net_rows(play: Play | None, tables: dict[str, Columns]) -> list[NetRow]:
    """Returns the overall change of each row of a play, in every table, whether or not the target ignores it."""
    checker = RowChecker(tables, Ignore())
    found: list[NetRow] = []
    latest: dict[object, NetRow] = {}
    for exchange in play.exchanges if play else ():
        for part in checker.of(Commit(rows=exchange.rows)):
            earlier = latest.pop(_identity(part, part.before), None) if part.before else None
            if earlier and part.after:
                net = earlier
                net.row.after = part.after
                if net.row.before:
                    net.row.changed = list(dict.fromkeys([*net.row.changed, *part.changed]))
            else:
                net = NetRow(part.model_copy())
                found.append(net)
                if earlier and earlier.row.before is None:
                    earlier.is_transient = net.is_transient = True
            net.parts.append((exchange, part))
            if part.after:
                latest[_identity(part, part.after)] = net
    return found


def _identity(change: RowChange, values: Row) -> object:
    return change.table, *(values[name] for name in change.key)


def counterparts(rows: list[NetRow], others: list[NetRow]) -> dict[NetRow, NetRow]:
    """Pairs each row with the row of another play that is most like it, in the same table and by the same operation."""

    def likeness(pair: tuple[NetRow, NetRow]) -> tuple[bool, int]:
        row, other = pair
        is_same_record = row.row.before is not None and row.row.key == other.row.key
        unkeyed = [name for name in row.values if name not in row.row.key or len(row.row.key) > 1]
        return is_same_record, sum(row.values[name] == other.values[name] for name in unkeyed)

    candidates = [(row, other) for row in rows for other in others if row.kind == other.kind]
    pairs: dict[NetRow, NetRow] = {}
    taken: set[NetRow] = set()
    # Among equals, the order of writing decides.
    for row, other in sorted(candidates, key=likeness, reverse=True):
        if row not in pairs and other not in taken:
            pairs[row] = other
            taken.add(other)
    return pairs
