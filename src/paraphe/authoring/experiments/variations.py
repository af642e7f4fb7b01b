"""Rewrites a task's steps so that they act on another record, or enter another value."""

import re
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator, Iterator
from dataclasses import dataclass
from datetime import timedelta

from paraphe.authoring.browsing.replay import path_of
from paraphe.authoring.experiments.comparing import ComparedRow, is_same
from paraphe.authoring.experiments.plays import Play
from paraphe.authoring.naming import Namer
from paraphe.contracts.actions import Step
from paraphe.contracts.browser import Observation
from paraphe.contracts.page_text import option_lists, was_shown
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.rows.parsing.values import read_date
from paraphe.rows.parsing.words import fold
from paraphe.rows.row_change import Row

_CANDIDATES = 100
_SHORTEST_NAME = 3
_NOT_A_NAME = {"role", "how", "press", "file"}  # These parts of a step are keywords, or name a file.


@dataclass
class OtherRecord:
    """Holds the steps that should do the task on another record, and that record's key."""

    steps: list[Step]
    key: str


async def on_another_record(
    replay: Play, rows: list[ComparedRow], lookup: Lookup, namer: Namer
) -> AsyncGenerator[OtherRecord, None]:
    """Yields ways to do the task on another record that is in the same state, the likeliest first."""
    stored = [cell.value for each in rows if each.role == "required" for cell in each.cells]
    async for table, record, state in _records_of_the_task(rows, lookup, namer):
        key_name = lookup.tables[table].key[0]
        key = record[key_name] or ""
        texts = {name: value for name, value in record.items() if value and len(value) >= _SHORTEST_NAME}
        names = [name for name, value in texts.items() if (table, name) in lookup.room and name not in state]
        names = [name for name in names if _swapped(replay.steps, {texts[name]: ""}) != replay.steps]
        in_task = {each.key for each in rows if each.row.table == table} | {key}
        others = await lookup.rows(table, state, _CANDIDATES) if state else []
        if not [other for other in others if other[key_name] not in in_task]:
            others = await lookup.rows(table, {}, _CANDIDATES)
        others = [other for other in others if other[key_name] not in in_task and all(map(other.get, names))]
        if not others:
            continue
        other = max(others, key=lambda other: _merit(other, record, names, others, replay.pages))
        other_key = other[key_name] or ""
        swaps = {texts[name]: other[name] or "" for name in names}
        # A search may hold only a part of a name.
        searches = [(text, name) for text in replay.typed for name in names if fold(text) in fold(texts[name])]
        swaps |= {
            text: other[name] or ""
            for text, name in searches
            if not any(is_same(text, each) for each in stored)
        }
        by_name = _swapped(replay.steps, swaps, {key: other_key})
        for place, page in enumerate(replay.pages_before):
            address = path_of(page.url)
            other_address = other_key.join(re.split(rf"(?<=[/=]){re.escape(key)}(?![\w-])", address))
            if other_address != address:
                yield OtherRecord([Step(goto=other_address), *by_name[place:]], other_key)
                break
        if by_name != replay.steps:
            yield OtherRecord(by_name, other_key)


async def _records_of_the_task(
    rows: list[ComparedRow], lookup: Lookup, namer: Namer
) -> AsyncIterator[tuple[str, Row, Row]]:
    """Yields each record that the task changes, then each that it refers to by name.

    Each comes with its table, and with the values that it had in the columns that the task sets.
    """
    changed = [(each, before) for each in rows if (before := each.row.before) and each.key]
    named = [pair for pair in changed if await namer.is_named(pair[0].row.table, pair[1])]
    for each, before in [*named, *(pair for pair in changed if pair not in named)]:
        yield (
            each.row.table,
            before,
            {cell.column: before[cell.column] for cell in each.cells if not cell.generated},
        )
    for each in rows:
        for cell in each.cells:
            referent = cell.referent
            if referent and referent.is_given and lookup.tables[referent.table].key == [referent.key]:
                yield referent.table, referent.row, {}


def _merit(
    other: Row, record: Row, names: list[str], others: list[Row], pages: list[str]
) -> tuple[bool, bool, int]:
    """Prefers a record that the same pages show, that no other can be taken for, and that differs in most values."""
    texts = [other[name] or "" for name in names]
    is_clear = all(sum((other[name] or "") in (each[name] or "") for each in others) == 1 for name in names)
    differences = sum(other[name] != value for name, value in record.items())
    return all(was_shown(text, pages) for text in texts), is_clear, differences


def _swapped(steps: list[Step], names: dict[str, str], keys: dict[str, str] | None = None) -> list[Step]:
    """Returns the steps with a record's names replaced. Its key is replaced too, except in a text that is entered."""
    swapped = []
    for step in steps:
        parts = {part: text for part, text in step if isinstance(text, str) and part not in _NOT_A_NAME}
        for part, text in parts.items():
            parts[part] = _replaced(text, names if part in ("text", "option") else names | (keys or {}))
        swapped.append(step.model_copy(update=parts))
    return swapped


def _replaced(text: str, swaps: dict[str, str]) -> str:
    whole_words = "|".join(map(re.escape, sorted(swaps, key=len, reverse=True)))
    return re.sub(rf"(?<![\w.-])(?:{whole_words})(?![\w-])", lambda old: swaps[old[0]], text) if swaps else text


def with_another_value(replay: Play, rows: list[ComparedRow]) -> Iterator[list[Step]]:
    """Yields the steps with other texts typed where a row stores them, or else with each other option chosen."""
    steps = list(replay.steps)
    for place, step in enumerate(steps):
        if step.type is not None and step.text and _is_stored_input(step.text, rows):
            steps[place] = step.model_copy(update={"text": _another_text(step.text)})
    if steps != replay.steps:
        yield steps
        return
    is_entered = any(cell.is_entered for each in rows for cell in each.cells)
    updated = [cell.value for each in rows if each.row.before for cell in each.cells if cell.is_given]
    for place, step in reversed(list(enumerate(steps))):
        others = []
        # A list whose option no row stores chooses an action, and another one could do anything.
        if step.option is not None and is_entered:
            others = [{"option": option} for option in _other_options(step.option, replay.pages_before[place])]
        elif step.click and place and any(is_same(step.click, value) for value in updated):
            shown_before, page = replay.pages_before[place - 1 : place + 1]
            others = [{"click": name} for name in _other_items(step, page, shown_before)]
        for other in others:
            yield [*steps[:place], step.model_copy(update=other), *steps[place + 1 :]]
        if others:
            return


def _is_stored_input(text: str, rows: list[ComparedRow]) -> bool:
    """Returns whether a typed text is a value of the task, and not the name by which its record was searched for.

    A revision that copies the whole record stores that name too, inside its document.
    """
    cells = [cell for each in rows for cell in each.cells if is_same(text, cell.value)]
    was_there = any(is_same(text, value) for each in rows for value in (each.row.before or {}).values())
    return any(not (cell.path and was_there) for cell in cells)


def _other_options(chosen: str, page: Observation) -> list[str]:
    """Returns the other options of the list in which one was chosen, without the first, which is usually blank."""
    lists = [options for options in option_lists(page.tree) if chosen in options]
    return _neighbours(chosen, lists[-1], page, passed_over=lists[-1][0]) if lists else []


def _other_items(step: Step, page: Observation, shown_before: Observation) -> list[str]:
    """Returns the other items of a menu that the step before has opened, and that stands for a list of options."""
    known = {(each.role, each.name) for each in shown_before.elements}
    new = [each for each in page.elements if each.name and (each.role, each.name) not in known]
    role = next((each.role for each in new if each.name == step.click), None)
    items = [each.name for each in new if each.role == role]
    return _neighbours(step.click or "", items, page) if items else []


def _neighbours(chosen: str, options: list[str], page: Observation, passed_over: str = "") -> list[str]:
    """Returns the options that no field holds yet. The nearest come first, since a list starts with "none" or "me"."""
    taken = {chosen, passed_over, *(each.value for each in page.elements)}
    others = [option for option in options if option not in taken]
    return sorted(others, key=lambda option: abs(options.index(option) - options.index(chosen)))


def saves_another_value(play: Play, rows: list[ComparedRow]) -> bool:
    """Returns whether a play wrote something else in a place that holds what the author entered or was told to."""
    entered = [
        (each.row.table, cell) for each in rows for cell in each.cells if cell.is_entered or cell.is_given
    ]
    usual = {(table, cell.column, cell.value) for table, cell in entered}
    return any(
        (table, cell.column, cell.value_in(row)) not in usual
        for table, cell in entered
        for row in play.rows
        if row.table == table and row.after and (row.before is None or cell.column in row.changed)
    )


def spares_a_record(play: Play, rows: list[ComparedRow]) -> bool:
    """Returns whether a play gave its value to only some of a batch's records, as when one of them already had it.

    Such a play cannot be compared with the task: the rows that it lacks would seem to depend on the value.
    """
    in_task = Counter(
        (each.row.table, cell.column)
        for each in rows
        for cell in each.cells
        if each.row.before and not cell.path and (cell.is_entered or cell.is_given)
    )
    updated = {
        (row.table, column, *row.key.values()) for row in play.rows if row.before for column in row.changed
    }
    in_play = Counter(cell[:2] for cell in updated)
    return any(0 < in_play[place] < count for place, count in in_task.items())


def with_a_later_edit(replay: Play, rows: list[ComparedRow]) -> list[Step] | None:
    """Returns the steps of a task that makes a record, followed by those that type other texts in it and save again.

    Returns None unless the last page shows the record's form, or a control that is named after the record.
    """
    stored = [
        cell.value for each in rows if each.role == "required" and not each.row.before for cell in each.cells
    ]
    typing = [step for step in replay.steps if step.type and any(is_same(step.text, value) for value in stored)]
    if not (typing and replay.last_page and replay.steps[-1].click):
        return None
    editing = [step.model_copy(update={"text": _another_text(step.text or "")}) for step in typing]
    controls = replay.last_page.elements
    if all(step.can_resolve(controls) for step in typing):
        return [*replay.steps, *editing, replay.steps[-1]]
    openings = [step for each in typing if (step := Step(click=each.text)).can_resolve(controls)]
    return [*replay.steps, openings[0], *editing, replay.steps[-1]] if openings else None


def _another_text(text: str) -> str:
    """Returns a text that a form is likely to accept in the same field: an earlier day, a near number, or a longer word."""
    if (day := read_date(text)) and str(day) == text:
        return str(day - timedelta(days=1))
    if last_digit := re.search(r"\d(?=\D*$)", text):
        digit = int(last_digit[0])
        return f"{text[: last_digit.start()]}{digit - 1 if digit > 1 else digit + 1}{text[last_digit.end() :]}"
    return text[0] + text
