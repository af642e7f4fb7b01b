"""Finds the parts of a request that say which record it is about, by putting another record's key in each."""

import re
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Literal

from paraphe.authoring.experiments.plays import Play
from paraphe.authoring.naming import Namer, Referent
from paraphe.authoring.operations.parts import Part
from paraphe.evaluator.probing.effects import Difference, Effect, UsualEffect
from paraphe.evaluator.probing.other_values import OtherValues
from paraphe.evaluator.probing.rehearsal import RehearsedWrite
from paraphe.evaluator.slots.lookup import Column, Lookup
from paraphe.evaluator.trials.wrong_variants import another
from paraphe.rows.operation_changes import is_stored_as
from paraphe.rows.row_change import Row, RowChange

Source = Literal["changed row", "reference", "own column", "wording"]


@dataclass
class Key:
    """Says that a part of a request may be one column of a record."""

    table: str
    column: str
    record: Row
    source: Source
    """The record is a changed row, is referred to by one, or is only named by the wording."""
    seen_in: Column
    """This column of the changed rows would show another record."""
    is_given: bool = False
    """This is true if the wording names the record."""
    is_in_new_row: bool = False

    def values_in(self, rows: list[RowChange]) -> set[str | None]:
        table, column = self.seen_in
        return {(row.after or row.before or {})[column] for row in rows if row.table == table}

    def is_new_in(self, rows: list[RowChange], usual_rows: list[RowChange]) -> bool:
        """Returns whether some rows show a record that the usual ones do not."""
        return bool(self.values_in(rows) - self.values_in(usual_rows))


@dataclass
class KeyFinder:
    """Tells which parts of one write are keys. `tables` are those in which the task has rows of its own."""

    write: RehearsedWrite
    usual: UsualEffect
    tables: set[str]
    on_other_record: Play | None
    lookup: Lookup
    namer: Namer
    _followed: list[tuple[str, Key]] = field(default_factory=list)

    async def key_in(self, part: Part, is_entered: bool, is_prefilled: bool) -> Key | None:
        """Returns the record that a part names, or None. `is_prefilled` is true for a shown field that was left alone."""
        candidates = [
            key
            async for key in self._candidates(part.texts)
            if self._is_plausible(key, part, is_entered, is_prefilled)
        ]
        if not self.usual.first.rows:  # Nothing can be seen to follow the key.
            return next(iter(candidates), None)
        tried = [(key, await self._with_other_keys(key, part)) for key in candidates]
        usual = self.usual.first
        # Two tables may have the same keys. A row that really changes says more than one that is only marked as saved.
        followed = [
            key for key, effects in tried for each in effects if key.is_new_in(each.rows, usual.all_rows)
        ]
        followed += [
            key for key, effects in tried for each in effects if key.is_new_in(each.all_rows, usual.all_rows)
        ]
        unrefuted = [
            key
            for key, effects in tried
            if not is_prefilled and set(map(self.usual.compare, effects)) <= self._without_following(key, part)
        ]
        if followed:
            self._followed.append((part.field or "", followed[0]))
            return followed[0]
        # Keys of two tables may be equal for every row, and then only the request's own layout is left to go by.
        return next(iter([key for key in unrefuted if self._is_beside_a_sure_one(key, part)] + unrefuted), None)

    def _is_beside_a_sure_one(self, key: Key, part: Part) -> bool:
        """Returns whether a part stands deep in the same branch of a JSON document as a sure key of the same table."""
        own = re.findall(r"\w+", part.field or "")
        branch = own[: len(own) // 2 + 1]
        return any(
            sure.table == key.table and re.findall(r"\w+", name)[: len(branch)] == branch
            for name, sure in self._followed
        )

    async def _with_other_keys(self, key: Key, part: Part) -> list[Effect]:
        others = OtherValues(self.lookup, self.usual.first.all_rows)
        # If the table has no other row, a key that names none still shows whether the part is read.
        other_keys = await others.of_column((key.table, key.column), part.texts[0]) or [another(part.texts[0])]
        return await self.write.effects_of([part.altered([other, *part.texts[1:]]) for other in other_keys])

    def _without_following(self, key: Key, part: Part) -> set[Difference]:
        """Returns what may come of another key, short of the rows following it, for the part to be that key still.

        A server that gets a key twice may refuse two different ones, or read only one of them. But small numbers are
        often equal by chance, and a lock's version is refused too when it is altered.
        """
        if key.source == "changed row" and part.varies_with_record:
            return {"refused", "unknown", "same"}
        is_a_number = part.texts[0].isdecimal()
        is_weak = key.source == "own column" or (key.source == "reference" and not key.is_given)
        return set() if is_a_number and (is_weak or self.usual.replaces(part.texts)) else {"refused", "unknown"}

    def _is_plausible(self, key: Key, part: Part, is_entered: bool, is_prefilled: bool) -> bool:
        """Returns False if a part only equals a key by chance, or holds one that is the same in any task."""
        if key.source == "wording":
            return not is_prefilled
        if is_prefilled and not (key.source == "changed row" or (key.is_given and key.is_in_new_row)):
            return False
        if not self._agrees_with_other_record(key, part):
            return False
        if key.source == "own column":
            is_a_name = key.is_given and part.counterparts.on_other_record is None
            return not is_entered and (part.varies_with_record or is_a_name)
        return key.source == "changed row" or key.is_given or part.varies_with_record

    def _agrees_with_other_record(self, key: Key, part: Part) -> bool:
        """Returns whether a part went with the key when the task was done on another record, if it was."""
        if self.on_other_record is None or (other := part.counterparts.on_other_record) is None:
            return True
        there = key.values_in(self.on_other_record.rows)
        if (there != key.values_in(self.usual.first.all_rows)) != part.varies_with_record:
            return False
        if key.source == "reference" and key.column not in self.lookup.tables[key.table].key:
            return True  # The changed rows do not show a parent's slug.
        kind, texts = self.lookup.tables[key.seen_in[0]].columns[key.seen_in[1]], part.read(other)
        return bool(texts) and all(any(is_stored_as(text, value, kind) for value in there) for text in texts)

    async def _candidates(self, texts: list[str]) -> AsyncIterator[Key]:
        """Yields the columns that hold all of the texts, each in some row, the likeliest first."""
        by_text = [[key async for key in self._keys_equal_to(text)] for text in texts]
        places = [{(key.table, key.column, key.seen_in) for key in keys} for keys in by_text]
        for key in sorted(by_text[0], key=lambda key: (key.source == "own column", key.source == "reference")):
            if all((key.table, key.column, key.seen_in) in each for each in places):
                yield key

    async def _keys_equal_to(self, text: str) -> AsyncIterator[Key]:
        if not self.usual.first.rows:
            for table, record in await self.namer.named_rows(text):
                column = self.lookup.tables[table].key[0]
                yield Key(table, column, record, "wording", (table, column), is_given=True)
        for row in (row for row in self.usual.first.all_rows if row.table in self.tables):
            async for key in self._in_row(row, text):
                yield key

    async def _slugs(self, parent: Referent, text: str) -> list[str]:
        """Returns the text columns in which a parent, and no other row, has a word by which an address may name it."""
        names = [
            name
            for name, value in parent.row.items()
            if value == text and (parent.table, name) in self.lookup.room
        ]
        if not text or text.isdecimal():
            return []
        return [name for name in names if len(await self.lookup.rows(parent.table, {name: text}, 2)) == 1]

    async def _in_row(self, row: RowChange, text: str) -> AsyncIterator[Key]:
        kinds = self.lookup.tables[row.table].columns
        for column, value in (row.before or {}).items():
            if row.key == {column: text}:
                yield Key(row.table, column, row.before or {}, "changed row", (row.table, column))
            elif column not in row.changed and is_stored_as(text, value, kinds[column]):
                is_given = self.namer.gives(row.table, column, value) and not text.isdecimal()
                yield Key(row.table, column, row.before or {}, "own column", (row.table, column), is_given)
        values = row.after or row.before or {}
        for column in values:
            if referent := await self.namer.referent(row.table, column, values):
                for name in [referent.key] if values[column] == text else await self._slugs(referent, text):
                    seen_in = (row.table, column)
                    yield Key(
                        referent.table,
                        name,
                        referent.row,
                        "reference",
                        seen_in,
                        referent.is_given,
                        not row.before,
                    )
