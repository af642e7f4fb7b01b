"""Drafts the optional entries that allow what an application writes for itself, unless the target ignores it."""

from typing import Any

from paraphe.authoring.drafting.dates import date_in
from paraphe.authoring.drafting.masking import ANY
from paraphe.authoring.experiments import shapes
from paraphe.authoring.experiments.analyst import Analyst
from paraphe.authoring.experiments.comparing import ComparedRow
from paraphe.authoring.experiments.roles import SCREEN
from paraphe.authoring.yaml_editing import Inline
from paraphe.contracts.ignore import Ignore
from paraphe.rows.parsing.clocks import is_clock
from paraphe.rows.row_change import RowChange

_LONGEST_VALUE = 60


def entries_for_upkeep(
    rows: list[ComparedRow], control_rows: list[RowChange], analyst: Analyst, ignore: Ignore
) -> list[Inline]:
    """Returns one entry for each table and operation. It pins only what all the rows of that kind had in common."""
    samples: dict[tuple[str, str], list[RowChange]] = {}
    for each in rows:
        samples.setdefault(each.net.kind, []).extend([each.row, *each.repetitions])
        samples[each.net.kind] += [each.on_other_record] if each.on_other_record else []
    for row in control_rows:
        samples.setdefault((row.table, row.operation), []).append(row)
    entries = []
    for (table, operation), alike in samples.items():
        changed = [name for row in alike for name in row.changed if not ignore.column(table, name)]
        if ignore.table(table) or (operation == "update" and not changed):
            continue
        shared = _shared_values(alike, [each for each in rows if each.row.table == table], analyst)
        entry = Inline({operation: table, "set" if operation == "insert" else "where": shared})
        if operation == "update":
            entry["set"] = dict.fromkeys(changed, ANY)
        entries.append(Inline(entry, many=True, optional=True))
    return entries


def _shared_values(alike: list[RowChange], compared: list[ComparedRow], analyst: Analyst) -> dict[str, Any]:
    """Returns the plain values that the rows share, and that depend neither on the page nor on the record."""
    first, table = alike[0].before or alike[0].after or {}, alike[0].table
    anything = {next(iter(first)): ANY}
    if alike[0].operation == "update" or any(each.reason == SCREEN for each in compared):
        return anything
    cells = [cell for each in compared for cell in each.cells]
    unsteady = {
        cell.column for cell in cells if cell.generated or cell.moves or cell.is_entered or cell.is_given
    }
    masked = analyst.namer.masker.mask_row(table, first)
    shared = {
        name: value
        for name, value in first.items()
        if value and masked[name] == value and _is_plain(value)
        if name not in unsteady and list(alike[0].key) != [name]
        if all((row.before or row.after or {})[name] == value for row in alike)
    }
    return shared or anything


def _is_plain(value: str) -> bool:
    """Returns whether a value is a short word or number, and no address, date or token."""
    is_generated = is_clock(value) or shapes.is_random(value) or shapes.describes_the_browser(value)
    return len(value) <= _LONGEST_VALUE and not (is_generated or date_in(value) or "/" in value or "{" in value)
