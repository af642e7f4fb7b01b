"""Undoes some of the journal's transactions, and leaves what the others wrote."""

from collections import Counter, defaultdict

from paraphe.evaluator.slots.authorship import Transaction
from paraphe.evaluator.slots.catalog import Connection, Table, value_of
from paraphe.evaluator.slots.diff import Move, net_moves, split_cells
from paraphe.evaluator.slots.reset import AS_REPLICA, delete_rows, explained, insert_rows, present_rows

_ENTRIES = "SELECT relation, tx::text, old, new FROM paraphe.journal WHERE tx = ANY (%s::xid8[]) ORDER BY id"
_EXCUSE = "UPDATE paraphe.journal SET excused = true WHERE tx = ANY (%s::xid8[])"


async def undo_transactions(db: Connection, tables: dict[int, Table], transactions: list[Transaction]) -> None:
    """Undoes the transactions within the caller's own transaction, and rewinds no sequence.

    If somebody else has since changed one of their rows, the columns which that person changed keep their values.
    A row that they inserted, and that somebody else has changed, stays.
    """
    if not transactions:
        return
    ids = [each.id for each in transactions]
    moves: dict[int, dict[str, list[Move]]] = defaultdict(lambda: defaultdict(list))
    for oid, transaction_id, old, new in await (await db.execute(_ENTRIES, (ids,))).fetchall():
        moves[oid][transaction_id].append((old, new))
    await db.execute(AS_REPLICA)
    for oid, by_transaction in moves.items():
        async with explained(tables[oid]):
            await _undo_in_table(db, tables[oid], [list(net_moves(each)) for each in by_transaction.values()])
    # The journal must still balance for a full reset, so the entries and their undoing both stay in it.
    await excuse(db, [*ids, await value_of(db, "SELECT pg_current_xact_id()::text")])


async def excuse(db: Connection, transaction_ids: list[str]) -> None:
    await db.execute(_EXCUSE, (transaction_ids,))


async def _undo_in_table(db: Connection, table: Table, transactions: list[list[Move]]) -> None:
    versions = {row for moves in transactions for move in moves for row in move if row is not None}
    present = Counter(await present_rows(db, table, list(versions)))
    wanted = _undo_by_key(table, present, transactions) if table.key else _undo_by_text(present, transactions)
    await delete_rows(db, table, list((present - wanted).elements()))
    if lacking := list((wanted - present).elements()):
        await insert_rows(db, table, lacking)


def _undo_by_text(present: Counter[str], transactions: list[list[Move]]) -> Counter[str]:
    """Returns the rows that a table with no key should hold. A row that somebody else has changed is left."""
    rows = present.copy()
    for moves in reversed(transactions):
        restored = []
        for before, after in moves:
            if after is None:
                restored.append(before)
            elif rows[after] > 0:
                rows[after] -= 1
                restored.append(before)
        rows.update(row for row in restored if row is not None)
    return rows


def _undo_by_key(table: Table, present: Counter[str], transactions: list[list[Move]]) -> Counter[str]:
    """Returns the rows that a table with a key should hold, in place of the `present` ones."""
    key_places = [place for place, name in enumerate(table.columns) if name in table.key]

    def key_of(row: str) -> tuple[str, ...]:
        cells = split_cells(row)
        return tuple(cells[place] for place in key_places)

    rows = {key_of(row): row for row in present}
    for moves in reversed(transactions):
        # All the rows are taken out before any is put back, because a transaction may have swapped two keys.
        taken_out = [(before, after, rows.pop(key_of(after), None)) for before, after in moves if after]
        for before, after, current in taken_out:
            if current and (reverted := _revert(before, after, current)):
                row = current if key_of(reverted) in rows else reverted
                rows[key_of(row)] = row
        for deleted in (before for before, after in moves if before and not after):
            rows.setdefault(key_of(deleted), deleted)
    return Counter(rows.values())


def _revert(before: str | None, after: str, current: str) -> str | None:
    """Returns the current row without the change from `before` to `after`, or None if the row should go."""
    if current == after:
        return before
    if before is None:
        return current
    versions = zip(split_cells(before), split_cells(after), split_cells(current), strict=True)
    return f"({','.join(old if now == written else now for old, written, now in versions)})"
