"""Turns the journal's entries into the row changes that were committed."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from paraphe.evaluator.slots.catalog import Table
from paraphe.rows.row_change import Row, RowChange

Move = tuple[str | None, str | None]  # A move holds a row's text before and after one write.
Entry = tuple[str, int, str | None, str | None]  # An entry is a transaction, a table's oid and a move.
_CELL = re.compile(r'(?:"((?:[^"]|"")*+)"|([^,)]*))[,)]')


def diff(entries: list[Entry], tables: dict[int, Table]) -> dict[int, list[RowChange]]:
    """Returns each transaction's row changes, in order. A change that it took back itself is left out."""
    transactions: dict[int, dict[int, list[Move]]] = defaultdict(lambda: defaultdict(list))
    for transaction, oid, old, new in entries:
        transactions[int(transaction)][oid].append((old, new))
    return {
        transaction: [_change(*row) for row in _rows(moves, tables)]
        for transaction, moves in transactions.items()
    }


def _frozen(row: Row | None) -> frozenset[tuple[str, str | None]]:
    return frozenset((row or {}).items())


def _change(table: Table, before: Row | None, after: Row | None) -> RowChange:
    changed = [name for name in table.columns if before[name] != after[name]] if before and after else []
    return RowChange(
        table=table.name,
        operation="insert" if before is None else "delete" if after is None else "update",
        key={name: (before or after or {})[name] for name in table.key or table.columns},
        before=before,
        after=after,
        changed=[name for name in changed if name not in table.generated],
    )


def _rows(moves: dict[int, list[Move]], tables: dict[int, Table]) -> list[tuple[Table, Row | None, Row | None]]:
    """Returns each changed row with its table, its first version and its last.

    A row that is deleted and inserted under one key, as when it changes partition, counts as updated.
    """
    rows: dict[object, tuple[Table, Row | None, Row | None]] = {}
    for oid, table_moves in moves.items():
        table = tables[oid]
        for old, new in net_moves(table_moves):
            before, after = parse_row(old, table), parse_row(new, table)
            identity: object = object()
            if table.key and not (before and after):
                identity = table.name, _frozen({name: (before or after or {})[name] for name in table.key})
            _, was, now = rows.get(identity, (table, None, None))
            rows[identity] = table, before or was, after or now
    return list(rows.values())


def net_moves(moves: list[Move]) -> Iterator[Move]:
    """Yields each row's first version and its last. Nested triggers may have recorded its versions in any order."""
    balance = Counter(new for _, new in moves)
    balance.subtract(old for old, _ in moves)
    successors: dict[str | None, list[str | None]] = defaultdict(list)
    for old, new in moves:
        successors[old].append(new)
    del balance[None]
    for first in (-balance).elements():
        last = first
        while last is not None and balance[last] <= 0:
            last = successors[last].pop() if successors[last] else None
        if last is not None:
            balance[last] -= 1
        yield first, last
    yield from ((None, row) for row in (+balance).elements())


def split_cells(text: str) -> list[str]:
    """Returns the cells of a row's text, each still quoted as Postgres wrote it."""
    return [cell[0][:-1] for cell in _CELL.finditer(text, 1)]


def parse_row(text: str | None, table: Table) -> Row | None:
    if text is None:
        return None
    row: Row = {}
    for (name, kind), cell in zip(table.columns.items(), _CELL.finditer(text, 1), strict=False):
        value = cell[2] or None if cell[1] is None else cell[1].replace('""', '"').replace("\\\\", "\\")
        row[name] = {"t": "true", "f": "false"}[value] if kind == "boolean" and value else value
    return row
