"""Finds what any save of a record writes besides its values: stamps and history.

That holds for every task on the same table, whatever its route, so it is proposed for the target.
"""

from paraphe.authoring.drafting.proposal import Proposal
from paraphe.authoring.experiments.comparing import ComparedRow
from paraphe.authoring.yaml_editing import Inline
from paraphe.contracts.history import History
from paraphe.contracts.target import Target
from paraphe.evaluator.slots.lookup import Lookup


def proposals_for(rows: list[ComparedRow], target: Target, lookup: Lookup) -> list[Proposal]:
    """Proposes the columns that every save changes, and the tables of history."""
    found = {}
    for each in rows:
        table = each.row.table
        if target.ignore.table(table) or each.role == "upkeep":
            continue
        for cell in each.cells:
            name = f"{table}.{cell.column}"
            if cell.is_stamp and not target.ignore.column(table, cell.column):
                found[name] = Proposal(("ignore", "columns"), name, "a save of other values changed it too")
        if (history := history_of(each, rows, lookup)) and not allowing(history, target.history):
            reason = "its rows repeat the change and add nothing"
            entry = Inline(history.model_dump(exclude_defaults=True))
            found[history.model_dump_json()] = Proposal(("history",), entry, reason)
    return list(found.values())


def allowing(history: History | None, known: list[History]) -> History | None:
    """Returns the first of the target's entries that allows all that `history` would, if there is one."""
    if history is None:
        return None
    looser = (
        each
        for each in known
        if each.table == history.table and set(each.empty) <= set(history.empty)
        if each.refers.items() <= history.refers.items() and each.set.items() <= history.set.items()
    )
    return next(looser, None)


def blank_columns(line: ComparedRow, rows: list[ComparedRow], lookup: Lookup) -> list[str]:
    """Returns the text columns that a line of history must leave blank.

    They are those that no line filled. If the line is required because of a comment, they are that comment's.
    """
    table = line.row.table
    texts = [cell for cell in line.cells if (table, cell.column) in lookup.room and cell not in line.about]
    if line.role != "history":
        return [cell.column for cell in texts if cell.is_entered]
    lines = [each for each in rows if each.row.table == table and each.role == "history"]
    samples = [row.after or {} for each in lines for row in (each.row, *each.repetitions)]
    columns = dict.fromkeys(cell.column for cell in texts)
    return [name for name in columns if not any((sample[name] or "").strip() for sample in samples)]


def history_of(line: ComparedRow, rows: list[ComparedRow], lookup: Lookup) -> History | None:
    """Returns the target's entry for rows like this one, or None if it is no history, or names its record only in JSON."""
    empty = blank_columns(line, rows, lookup)
    if not line.about or not (line.role == "history" or empty):
        return None
    refers, constants = {}, {}
    for cell in (cell for cell in line.about if cell.path is None and cell.value):
        if cell.link:
            refers[cell.column] = f"{cell.link[0].row.table}.{cell.link[1]}"
        elif cell.record:
            refers[cell.column] = f"{cell.record.row.table}.{next(iter(cell.record.row.key))}"
        else:
            constants[cell.column] = cell.value or ""
    if not refers or len(set(refers.values())) < len(refers):
        return None  # Of two columns that hold one record's key, one may do so by chance.
    return History(table=line.row.table, refers=refers, set=constants, empty=empty)
