"""Turns the rows that an author changed into a task's `changes`."""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from paraphe.authoring.drafting import incidental
from paraphe.authoring.drafting.masking import ANY, expectation
from paraphe.authoring.drafting.naming import Namer
from paraphe.authoring.yaml_editing import Inline
from paraphe.contracts.ignore import Ignore
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.trials.recordings import RecordedRow
from paraphe.rows.row_change import RowChange
from paraphe.service.secrets import ANY_MASK, is_likely_secret_name

_WORD = re.compile(r"[^\W\d]{1,40}")
_FREE_TEXT = re.compile(r"notes?|comments?|body|text|message|content")


@dataclass
class Changes:
    """Holds the entries of a task's `changes`, and the rows for its recording."""

    entries: list[Inline] = field(default_factory=list)
    rows: list[RecordedRow] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """These sentences tell the author what to review."""


class ChangeDrafter:
    """Drafts the entries that describe a demonstration's rows.

    `rows` are the changes as the grader counts them. `typed` are the texts that the author entered.
    """

    def __init__(
        self, rows: list[RowChange], typed: set[str], namer: Namer, lookup: Lookup, ignore: Ignore
    ) -> None:
        self._rows, self._typed, self._namer, self._lookup, self._ignore = rows, typed, namer, lookup, ignore
        self._draft = Changes()
        self._accounted: set[str | None] = set()  # the keys and values that an entry already speaks of

    async def draft(self) -> Changes:
        for row in self._rows:
            if row.before:
                await self._add_edit(row)
        inserts = [row for row in self._rows if row.before is None]
        side_effects: dict[str, list[RowChange]] = {}
        for row in sorted(inserts, key=lambda row: incidental.is_history(row.table)):
            given = await self._given(row)
            if self._is_side_effect(row, given):
                side_effects.setdefault(row.table, []).append(row)
            else:
                await self._add_insert(row, given)
        for table, rows in side_effects.items():
            self._allow_side_effects(table, rows)
        records = [(row.table, row.key) for row in self._rows]
        for table in dict.fromkeys(record[0] for record in records if records.count(record) > 1):
            self._note(
                f"A row of {table} was written twice, and the task asks for both. If that was a slip, record it again."
            )
        return self._draft

    def _is_side_effect(self, row: RowChange, given: list[str]) -> bool:
        """Returns whether an inserted row is only a side effect of a change that is already drafted.

        `given` names the columns whose values stand in the task's prompt. Each must repeat a drafted value, and must
        be a reference or belong to a history table.
        """
        is_history = incidental.is_history(row.table)
        for name in given:
            is_repeated = (row.after or {})[name] in self._accounted
            if not (is_repeated and (is_history or self._lookup.is_reference(row.table, name))):
                return False
        return bool(self._draft.entries)

    async def _add_edit(self, row: RowChange) -> None:
        """Adds the entry for a row that was updated or deleted."""
        before, after = row.before or {}, row.after
        entry = Inline({row.operation: row.table, "where": await self._namer.where(row.table, before)})
        self._accounted |= {before[name] for name in (*row.key, *entry["where"], *row.changed)}
        asked = [name for name in row.changed if not self._is_generated(row, name)]
        if after:
            entry["set"] = {
                name: await self._value(row, name) if name in asked else ANY for name in row.changed
            }
            self._accounted |= {after[name] for name in asked}
            for name in row.changed:
                if self._is_secret(row, name):
                    self._note(
                        f"{row.table}.{name} holds a secret, such as a password or its hash, so any value passes."
                    )
                elif is_likely_secret_name(name):
                    self._note(
                        f"{row.table}.{name} is pinned in clear. If it is a secret, write `{{any: true}}` there."
                    )
            for name in asked:
                value = after[name] or ""
                is_text = (row.table, name) in self._lookup.room and (" " in value or value in self._typed)
                if is_text and not self._namer.gives(row.table, name, value):
                    self._note(f"{row.table}.{name} is pinned to a text that the wording does not give.")
        self._draft.entries.append(entry)
        self._draft.rows.append(RecordedRow(row=row, asked=asked))

    async def _add_insert(self, row: RowChange, given: list[str]) -> None:
        after, values = row.after or {}, {name: await self._value(row, name) for name in given}
        rest = [name for name in self._watched(row) if name not in given]
        # The application's defaults are pinned too, or an agent could set anything beside what was asked.
        values |= {name: self._expected(row, name) for name in rest if self._is_a_default(row, name)}
        if loose := [
            name for name in rest if after[name] and name not in values and not self._is_generated(row, name)
        ]:
            shown = ", ".join(f"{name} = {self._masked(row, name)[:30]!r}" for name in loose)
            self._note(
                f"In {row.table}, any value passes for {shown}. Add to `set` those that the task asks for."
            )
        entry = Inline({"insert": row.table, "set": values or {next(iter(after)): ANY}})
        if empty := [name for name in rest if not after[name]]:
            entry["empty"] = empty
        self._accounted |= {after[name] for name in given}
        self._draft.entries.append(entry)
        self._draft.rows.append(RecordedRow(row=row, asked=given))
        if incidental.is_history(row.table) and any(each.before for each in self._rows):
            self._allow_other_saves(row, given)

    def _allow_side_effects(self, table: str, rows: list[RowChange]) -> None:
        """Adds an optional entry for rows that are side effects.

        Another route may write more of them, or none. They must be about the same record, and carry no comment.
        """
        first = rows[0].after or {}
        names = self._watched(rows[0])
        common = [name for name in names if all((row.after or {})[name] == first[name] for row in rows)]
        references = [name for name in common if first[name] and self._lookup.is_reference(table, name)]
        values = {
            name: self._expected(rows[0], name) for name in references if not self._is_generated(rows[0], name)
        }
        empty = [name for name in common if not first[name] and _FREE_TEXT.fullmatch(name)]
        self._add_optional(table, values or {next(iter(first)): ANY}, empty)
        self._draft.rows += [RecordedRow(row=row, required=False) for row in rows]
        self._note(
            f"What was added to {table} seems to be a side effect, so it is optional. Remove `optional` if the task asks for it."
        )

    def _allow_other_saves(self, row: RowChange, given: list[str]) -> None:
        """Allows more lines of history.

        A comment and an edit that were saved together can also be saved apart, which adds one.
        """
        after = row.after or {}
        if texts := [name for name in given if _FREE_TEXT.fullmatch(name)]:
            values = {
                name: self._expected(row, name) for name in given if self._lookup.is_reference(row.table, name)
            }
            self._add_optional(row.table, values or {next(iter(after)): ANY}, texts)

    def _add_optional(self, table: str, values: dict[str, Any], empty: list[str]) -> None:
        entry = Inline({"insert": table, "set": values}, **({"empty": empty} if empty else {}))
        self._draft.entries.append(Inline(entry, many=True, optional=True))

    async def _given(self, row: RowChange) -> list[str]:
        """Returns the columns of an inserted row whose values the wording gives."""
        return [name for name in self._watched(row) if await self._is_given(row, name)]

    async def _is_given(self, row: RowChange, name: str) -> bool:
        value, kind = (row.after or {})[name], self._lookup.tables[row.table].columns[name]
        if value is None or name.endswith("_type") or incidental.is_this_instant(value):
            return False  # a type is the kind of record that a reference points to, such as "Issue"
        if kind == "json":
            return any(self._namer.wording.gives(text) for text in _texts_in(json.loads(value)))
        is_new_number = kind == "number" and self._is_new_key(row, name)
        if referent := await self._namer.referent(row.table, name, value):
            is_named = referent.key not in referent.label
            return referent.is_given and (is_named or not is_new_number)
        return not is_new_number and self._namer.gives(row.table, name, value)

    async def _value(self, row: RowChange, name: str) -> Any:
        """Returns what the task expects of a column: a value, a placeholder, or a looser test."""
        value = (row.after or {})[name]
        if value and self._masked(row, name) != value:
            return self._expected(row, name)
        if value and "\n" in value and (row.table, name) in self._lookup.room:
            return {"lines": value.replace("\r\n", "\n").split("\n")}
        return self._namer.placeholder_for(name, value, await self._namer.referent(row.table, name, value))

    def _watched(self, row: RowChange) -> list[str]:
        """Returns the columns that count: those that the database does not compute and the target does not ignore."""
        computed = self._lookup.tables[row.table].generated
        return [
            name
            for name in row.after or {}
            if name not in computed and not self._ignore.column(row.table, name)
        ]

    def _is_a_default(self, row: RowChange, name: str) -> bool:
        """Returns whether a value seems to be the application's default: a reference, a zero or a single word.

        Other numbers and texts may be a position, a week or a code that the application made up.
        """
        value = (row.after or {})[name]
        if not value or value in self._typed or self._is_generated(row, name):
            return False
        return self._lookup.is_reference(row.table, name) or value == "0" or _WORD.fullmatch(value) is not None

    def _is_generated(self, row: RowChange, name: str) -> bool:
        """Returns whether another trial could not be expected to write the same value, as with a clock, a new key or a secret."""
        value = (row.after or {})[name]
        if self._is_new_key(row, name) or incidental.is_this_instant(value) or self._is_secret(row, name):
            return True
        if row.before and incidental.is_stamp(name, row.before[name], value):
            return True
        if self._lookup.is_reference(row.table, name):  # a uuid there is no token
            return False
        return incidental.is_generated(value) and not self._namer.gives(row.table, name, value)

    def _masked(self, row: RowChange, name: str) -> str:
        """Returns a column's new value with its secrets masked."""
        return self._namer.masker.mask_row(row.table, row.after or {})[name] or ""

    def _expected(self, row: RowChange, name: str) -> Any:
        """Returns a column's new value as the task may hold it, with any text allowed where a secret stands."""
        return expectation(self._masked(row, name))

    def _is_secret(self, row: RowChange, name: str) -> bool:
        """Returns whether the whole of a column's new value is a secret, which the task must not hold."""
        return ANY_MASK.fullmatch(self._masked(row, name)) is not None

    def _is_new_key(self, row: RowChange, name: str) -> bool:
        """Returns whether a value is the key of a row that the demonstration inserted, or a reference to such a row."""
        if (
            row.before is None
            and list(row.key) == [name]
            and (row.table, name) not in self._lookup.foreign_keys
        ):
            return True
        if not self._lookup.is_reference(row.table, name):
            return False
        key = [(row.after or {})[name]]
        inserted = {each.table for each in self._rows if each.before is None and list(each.key.values()) == key}
        if likely := self._lookup.likely_tables(row.table, name):
            return not inserted.isdisjoint(likely)
        # Its table is unknown, so the same number may be a coincidence.
        return row.before is None and not all(map(incidental.is_history, inserted))

    def _note(self, text: str) -> None:
        self._draft.notes.append(text)


def _texts_in(document: object) -> list[str]:
    if isinstance(document, dict | list):
        members = document.values() if isinstance(document, dict) else document
        return [text for member in members for text in _texts_in(member)]
    return [document] if isinstance(document, str) else []
