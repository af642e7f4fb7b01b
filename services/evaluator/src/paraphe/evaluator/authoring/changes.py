"""From the rows that an author changed to a task's `changes`."""

import re
from dataclasses import dataclass, field
from typing import Any

from paraphe.contracts.ignore import Ignore
from paraphe.evaluator.authoring import incidental
from paraphe.evaluator.authoring.editing import Inline
from paraphe.evaluator.authoring.naming import Namer
from paraphe.evaluator.grading.changes import Columns, RowChange
from paraphe.evaluator.grading.evidence import Commit
from paraphe.evaluator.grading.rows import Rows
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.trials.recordings import RecordedRow

ANY = {"any": True}
_WORD = re.compile(r"[^\W\d]{1,40}")
_FREE_TEXT = re.compile(r"notes?|comments?|body|text|message|content")


def outcome(rows: list[RowChange], tables: dict[str, Columns], ignore: Ignore) -> list[RowChange]:
    """Each row's first and last state. What the author tried and corrected is no part of the task."""
    ends: dict[object, RowChange] = {}
    for row in rows:
        first = ends.pop((row.table, *row.key.items()), row)
        before, after = first.before, row.after
        key = {name: (after or row.key)[name] for name in row.key}
        touched = {*first.changed, *row.changed} if first.after else set(after or ())
        changed = (
            [name for name in after if name in touched and before[name] != after[name]]
            if before and after
            else []
        )
        if before or after:
            operation = "insert" if before is None else "delete" if after is None else "update"
            ends[row.table, *key.items()] = row.model_copy(
                update={"operation": operation, "before": before, "changed": changed}
            )
    return Rows(tables, ignore).of(Commit(rows=list(ends.values())))


@dataclass
class Changes:
    entries: list[Inline] = field(default_factory=list)
    rows: list[RecordedRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What the author should look at."""


class ChangeDrafter:
    def __init__(self, rows: list[RowChange], namer: Namer, lookup: Lookup, ignore: Ignore) -> None:
        self._rows, self._namer, self._lookup, self._ignore = rows, namer, lookup, ignore
        self._draft = Changes()
        self._pinned: set[str | None] = set()  # the wording's values that an entry already accounts for

    async def draft(self) -> Changes:
        for row in self._rows:
            if row.before:
                await self._add_edit(row)
        inserts = [row for row in self._rows if row.before is None]
        by_the_way: dict[str, list[RowChange]] = {}
        for row in sorted(inserts, key=lambda row: incidental.is_history(row.table)):
            given = await self._given(row)
            is_only_an_echo = all((row.after or {})[name] in self._pinned for name in given)
            if is_only_an_echo and (self._draft.entries or incidental.is_history(row.table)):
                by_the_way.setdefault(row.table, []).append(row)
            else:
                await self._add_insert(row, given)
        for table, rows in by_the_way.items():
            self._allow(table, rows)
        return self._draft

    async def _add_edit(self, row: RowChange) -> None:
        before, after = row.before or {}, row.after
        entry = Inline({row.operation: row.table, "where": await self._namer.where(row.table, before)})
        self._pinned |= set(before.values())
        asked = [name for name in row.changed if not self._is_generated(row, name)]
        if after:
            entry["set"] = {
                name: await self._value(row, name) if name in asked else ANY for name in row.changed
            }
            self._pinned |= {after[name] for name in asked}
        for name in asked if after else ():
            self._note_if_unguessable(row, name, "is pinned to a text that the wording does not give")
        self._draft.entries.append(entry)
        self._draft.rows.append(RecordedRow(row=row, asked=asked))

    async def _add_insert(self, row: RowChange, given: list[str]) -> None:
        after, values = row.after or {}, {name: await self._value(row, name) for name in given}
        rest = [name for name in self._watched(row) if name not in given]
        # The application's defaults are pinned too, or an agent could set anything beside what was asked.
        values |= {name: after[name] for name in rest if self._is_a_default(row, name)}
        for name in rest:
            self._note_if_unguessable(row, name, "is not pinned, since the wording does not give its text")
        entry = Inline({"insert": row.table, "set": values or {next(iter(after)): ANY}})
        if empty := [name for name in rest if not after[name]]:
            entry["empty"] = empty
        self._pinned |= {after[name] for name in given}
        self._draft.entries.append(entry)
        self._draft.rows.append(RecordedRow(row=row, asked=given))
        if incidental.is_history(row.table) and any(each.before for each in self._rows):
            self._allow_other_saves(row, given)

    def _allow(self, table: str, rows: list[RowChange]) -> None:
        """Another route may write more of these, or none. They must be about the same record, and carry no comment."""
        first = rows[0].after or {}
        names = self._watched(rows[0])
        common = [name for name in names if all((row.after or {})[name] == first[name] for row in rows)]
        references = [name for name in common if first[name] and self._lookup.is_reference(table, name)]
        values = {name: first[name] for name in references if not self._is_generated(rows[0], name)}
        empty = [name for name in common if not first[name] and _FREE_TEXT.fullmatch(name)]
        self._add_optional(table, values or {next(iter(first)): ANY}, empty)
        self._draft.rows += [RecordedRow(row=row, required=False) for row in rows]
        if not incidental.is_history(table):
            self._draft.notes.append(
                f"The row in {table} seems to come by the way. If the task asks for it, remove `optional`."
            )

    def _allow_other_saves(self, row: RowChange, given: list[str]) -> None:
        """A comment and an edit that were saved together can also be saved apart, which adds a line of history."""
        after = row.after or {}
        if texts := [name for name in given if _FREE_TEXT.fullmatch(name)]:
            values = {name: after[name] for name in given if self._lookup.is_reference(row.table, name)}
            self._add_optional(row.table, values or {next(iter(after)): ANY}, texts)

    def _add_optional(self, table: str, values: dict[str, Any], empty: list[str]) -> None:
        entry = Inline({"insert": table, "set": values}, **({"empty": empty} if empty else {}))
        self._draft.entries.append(Inline(entry, many=True, optional=True))

    async def _given(self, row: RowChange) -> list[str]:
        given = []
        for name in self._watched(row):
            value = (row.after or {})[name]
            if self._is_new_key(row, name) and self._lookup.tables[row.table].columns[name] == "number":
                continue
            if name.endswith("_type"):  # the kind of record that a reference points to, such as "Issue"
                continue
            referent = await self._namer.referent(row.table, name, value)
            if referent.is_given if referent else self._namer.gives(row.table, name, value):
                given.append(name)
        return given

    async def _value(self, row: RowChange, name: str) -> Any:
        value = (row.after or {})[name]
        if value and "\n" in value and (row.table, name) in self._lookup.room:
            return {"lines": value.replace("\r\n", "\n").split("\n")}
        return self._namer.spelt(name, value, await self._namer.referent(row.table, name, value))

    def _watched(self, row: RowChange) -> list[str]:
        computed = self._lookup.tables[row.table].generated
        return [
            name
            for name in row.after or {}
            if name not in computed and not self._ignore.column(row.table, name)
        ]

    def _is_a_default(self, row: RowChange, name: str) -> bool:
        """Other numbers and texts may be a position, a week or a code that the application made up."""
        value = (row.after or {})[name]
        if not value or self._is_generated(row, name):
            return False
        return self._lookup.is_reference(row.table, name) or value == "0" or _WORD.fullmatch(value) is not None

    def _is_generated(self, row: RowChange, name: str) -> bool:
        value = (row.after or {})[name]
        if self._is_new_key(row, name) or (incidental.is_stamp(name) and row.before is not None):
            return True
        return incidental.is_generated(value) and not self._namer.gives(row.table, name, value)

    def _is_new_key(self, row: RowChange, name: str) -> bool:
        """The number of a row that the recording inserted, or a reference to one."""
        value, is_reference = (row.after or {})[name], self._lookup.is_reference(row.table, name)
        if (
            row.before is None
            and list(row.key) == [name]
            and (row.table, name) not in self._lookup.foreign_keys
        ):
            return True
        inserted = {
            each.table for each in self._rows if each.before is None and [*each.key.values()] == [value]
        }
        likely = self._lookup.likely_tables(row.table, name)
        return is_reference and bool(inserted.intersection(likely) if likely else inserted)

    def _note_if_unguessable(self, row: RowChange, name: str, fate: str) -> None:
        value = (row.after or {})[name] or ""
        is_prose = " " in value.strip() and (row.table, name) in self._lookup.room
        if is_prose and not self._namer.gives(row.table, name, value):
            self._draft.notes.append(f"{row.table}.{name} {fate}.")
