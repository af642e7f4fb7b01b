"""Tells the author, in a few plain lines, what was learnt about their task and what was not."""

from collections.abc import Iterator
from typing import TypeVar

from paraphe.authoring.drafting.changes import Changes, is_checked
from paraphe.authoring.drafting.dates import RelativeDates
from paraphe.authoring.drafting.masking import ANY
from paraphe.authoring.experiments.analyst import Analyst
from paraphe.authoring.experiments.comparing import ComparedRow, is_same
from paraphe.authoring.experiments.plays import Experiments
from paraphe.contracts.ignore import Ignore
from paraphe.evaluator.grading.gap_phrases import listing
from paraphe.rows.parsing.words import fold
from paraphe.service.secrets import MASK, is_likely_secret_name

Key = TypeVar("Key")
_LONGEST_VALUE = 40
_EVIDENCE = {
    "repeat": "differed between two plays",
    "look": "looks like a clock, a new key, a token or the browser's address",
}


def what_was_learnt(rows: list[ComparedRow], changes: Changes, analyst: Analyst, ignore: Ignore) -> list[str]:
    """Returns the lines that say what must change, what may, and what is not checked."""
    required = [each for each in changes.drafted if each.role == "required"]
    lines = [f"Must change: {_in_words(each, changes, analyst)}." for each in required]
    allowed = [
        each for each in rows if each.role != "required" and each.reason and is_checked(each.row, ignore)
    ]
    for (role, reason), tables in _grouped(
        [((each.role, each.reason), each.row.table) for each in allowed]
    ).items():
        what = {"history": "history of that record only", "upkeep": "upkeep"}.get(role, "a side effect")
        lines.append(f"May change: {listing(tables)}, as {what} ({reason}).")
    loose = [
        (_why_loose(each, column, changes), f"{each.row.table}.{column}")
        for each in required
        for column in _loose(each, changes)
        if not ignore.column(each.row.table, column)
    ]
    lines += [f"Not pinned: {listing(names)} ({why})." for why, names in _grouped(loose).items()]
    ignored = [each.row.table for each in rows if ignore.table(each.row.table)]
    ignored += [
        f"{each.row.table}.{name}"
        for each in rows
        for name in each.row.changed
        if ignore.column(each.row.table, name)
    ]
    return [*lines, *([f"Ignored by the target: {listing(ignored)}."] if ignored else [])]


def _grouped(pairs: list[tuple[Key, str]]) -> dict[Key, list[str]]:
    groups: dict[Key, list[str]] = {}
    for key, name in pairs:
        groups.setdefault(key, []).append(name)
    return groups


def _loose(compared: ComparedRow, changes: Changes) -> list[str]:
    """Returns the columns that the row's entry leaves free, apart from a new row's key."""
    entry = changes.drafted[compared]
    generated = [cell.column for cell in compared.cells if cell.generated and not cell.link]
    free = [
        name for name in entry.get("ignore", []) if name in compared.row.changed and name not in entry["set"]
    ]
    return [name for name in dict.fromkeys([*generated, *free]) if name not in compared.row.key]


def _why_loose(compared: ComparedRow, column: str, changes: Changes) -> str:
    evidence = [cell.generated for cell in compared.cells if cell.column == column and cell.generated]
    if not evidence:
        return "any save or visit changes it"
    is_partly_pinned = changes.drafted[compared].get("set", {}).get(column, ANY) not in (ANY, {"pattern": ".+"})
    return ("only the part that " if is_partly_pinned else "it ") + _EVIDENCE[evidence[0]]


def _in_words(compared: ComparedRow, changes: Changes, analyst: Analyst) -> str:
    row, namer, entry = compared.row, analyst.namer, changes.drafted[compared]
    masked = namer.masker.mask_row(row.table, compared.net.values)
    pinned = [cell for cell in compared.cells if cell.column in entry.get("set", {}) and cell.path is None]
    telling = [
        cell for cell in pinned if row.before or cell.is_entered or cell.is_given or cell.moves or cell.link
    ]
    values = []
    for cell in telling or pinned:
        referent = cell.referent
        if cell.link:
            values.append(f"{cell.column} = that of the new row in {cell.link[0].row.table}")
        elif cell.generated:
            values.append(f"{cell.column} set")
        else:
            shown = (
                " ".join(filter(None, referent.label.values()))
                if referent
                else masked[cell.column] or "nothing"
            )
            values.append(f"{cell.column} = {shown[:_LONGEST_VALUE]}")
    others = len(entry.get("set", {})) - len(values)
    pins = ", ".join([*values, *([f"{others} more pinned"] if others > 0 else [])])
    if row.before is None:
        return f"a new row in {row.table}, with {pins}"
    before = namer.masker.mask_row(row.table, row.before)
    name = " ".join(before[column] or "" for column in entry["where"])
    return f"{row.table} {name!r} " + (f"gets {pins}" if row.after else "is deleted")


def doubts_about_values(
    experiments: Experiments, changes: Changes, analyst: Analyst, dates: RelativeDates
) -> Iterator[str]:
    """Yields a sentence for each value that the author should look at."""
    namer, typed = analyst.namer, experiments.demonstration.typed
    required = [each for each in changes.drafted if each.role == "required"]
    for each in required:
        table, masked = each.row.table, namer.masker.mask_row(each.row.table, each.net.values)
        for cell in each.cells:
            name = f"{table}.{cell.column}"
            if cell.generated or not cell.value:
                continue
            if MASK in (masked[cell.column] or ""):
                yield f"{name} seems to hold a secret, such as a password or its hash, so any secret passes there."
            elif is_likely_secret_name(cell.column):
                yield f"{name} is pinned in clear. If it is a secret, write `{{any: true}}` there."
            elif cell.value in typed and not cell.is_given and cell.value[:10] not in map(str, dates.found):
                yield f"{name} is pinned to what you typed, which the wording does not give."
        if twice := [name for name in each.net.changed_twice if name in changes.drafted[each].get("set", {})]:
            yield f"{table}.{listing(twice)} changed more than once, and only the last value is checked."
    for day, name in dates.found.items():
        offset = (day - dates.today).days
        when = f"{abs(offset)} day{'s' * (abs(offset) > 1)} {'after' if offset > 0 else 'before'} " * bool(
            offset
        )
        yield f"{name} must be {when}the day of the trial. If you meant {day}, give that date in the wording."
    stored = [fold(value) for each in required for value in each.net.values.values() if value]
    for text in sorted(typed) if required else ():
        is_stored = any(fold(text).strip() in value for value in stored)
        is_a_cell = any(
            is_same(text, cell.value) or (cell.kind != "text" and cell.follows_value)
            for each in required
            for cell in each.cells
        )
        if namer.wording.gives(text) and not (is_stored or is_a_cell):
            yield f"You typed {text!r}, which no changed row holds. Unless it was a search, was it saved?"
