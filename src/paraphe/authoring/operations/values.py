"""Describes and names the values of an operation that is being learnt."""

import re
from dataclasses import dataclass, field
from typing import Any

from paraphe.authoring.naming import Namer
from paraphe.authoring.operations.keys import Key
from paraphe.authoring.operations.parts import Part
from paraphe.authoring.unique_names import unused_name
from paraphe.authoring.yaml_editing import Inline, InlineList
from paraphe.contracts.probes import FormField
from paraphe.evaluator.slots.lookup import REFERENCE, Lookup
from paraphe.rows.operation_changes import is_stored_as
from paraphe.rows.parsing.values import read_date, read_number
from paraphe.rows.parsing.words import fold
from paraphe.rows.row_change import RowChange

_MOST_OPTIONS = 50
_RESERVED = ("times", "where")


@dataclass
class LearntValue:
    """Holds one value of an operation, with its entry for the catalogue."""

    name: str
    entry: Inline
    texts: list[str]
    key: Key | None = None


@dataclass
class ValueList:
    """Collects the values of one operation. `rows` are those that its request changes."""

    rows: list[RowChange]
    lookup: Lookup
    namer: Namer
    values: list[LearntValue] = field(default_factory=list)

    @property
    def keys(self) -> set[str]:
        """Returns the texts by which the request names records."""
        return {text for value in self.values if value.key for text in value.texts}

    async def add_record(self, part: Part, key: Key) -> LearntValue:
        """Returns the value for a record's key. A key that the request holds twice is one value."""
        for value in self.values:
            if value.key and (value.key.table, value.key.column, value.texts) == (
                key.table,
                key.column,
                part.texts,
            ):
                return value
        names = await self.namer.name_columns(key.table, key.record)
        record: dict[str, Any] = {
            "table": key.table,
            "name": names[0] if len(names) == 1 else InlineList(names),
        }
        if self.lookup.tables[key.table].key != [key.column] or names == [key.column]:
            record["key"] = key.column
        entry = Inline(record=record)
        if key.source == "own column" and self.lookup.tables[key.table].columns[key.column] == "number":
            entry["type"] = "number"
        if key.source != "reference" and (references := await self._undeclared_references(key)):
            record["references"] = references
        return self._add(_name_of_record(key), entry, part, key)

    def add_plain(self, part: Part, control: FormField | None, is_typed: bool) -> LearntValue:
        """Returns a new value for a text, a number or an option."""
        text, entry = part.texts[0], Inline()
        column, kind = self.column_of(text) or (None, "text")
        options = {label: value for value, label in (control.choices if control else {}).items() if label}
        if control and control.label:
            entry["label"] = control.label
        if text in options.values() and len(options) <= _MOST_OPTIONS:
            entry["options"] = options
        elif kind == "number" and read_number(text) is not None:
            entry |= {"type": "number"} | ({"decimal_comma": True} if "," in text else {})
        elif read_date(text) or (not is_typed and column and self.namer.wording.gives(text)):
            entry["about"] = f"Written as in: {text}"
        return self._add(column or _last_name(part.field or ""), entry, part)

    def column_of(self, text: str) -> tuple[str, str] | None:
        """Returns the name and the kind of the first column to which the request writes a text."""
        for row in self.rows:
            kinds = self.lookup.tables[row.table].columns
            for name in (
                row.changed if row.before else [name for name in row.after or {} if name not in row.key]
            ):
                if (
                    text
                    and is_stored_as(text, (row.after or {})[name], kinds[name])
                    and not self.lookup.is_reference(row.table, name)
                ):
                    return name, kinds[name]
        return None

    async def _undeclared_references(self, key: Key) -> dict[str, str]:
        """Returns the table that each column of a record refers to, where the database does not say so itself."""
        found = {}
        for column in key.record:
            referent = await self.namer.referent(key.table, column, key.record)
            is_undeclared = (key.table, column) not in self.lookup.foreign_keys
            if (
                referent
                and is_undeclared
                and not referent.is_a_guess
                and self.lookup.is_reference(key.table, column)
            ):
                found[column] = referent.table
        return found

    def _add(self, wished_name: str, entry: Inline, part: Part, key: Key | None = None) -> LearntValue:
        name = unused_name(
            identifier(wished_name, "value"), [*_RESERVED, *(value.name for value in self.values)]
        )
        self.values.append(LearntValue(name, entry, part.texts, key))
        return self.values[-1]


def _name_of_record(key: Key) -> str:
    if key.source == "reference":
        found = REFERENCE.fullmatch(key.seen_in[1])
        return (found[1] or found[3]) if found else key.seen_in[1]
    record = re.sub(r"ies$", "y", re.split(r"[._]", key.table)[-1])
    record = re.sub(r"(?<=ss)es$|(?<!s)s$", "", record)
    return f"{record}_{key.column}" if key.source == "own column" and not key.is_given else record


def _last_name(field: str) -> str:
    """Returns the words that name a field itself, such as `due_date` for `issue[due_date]`."""
    names: list[str] = re.findall(r"[^\W\d]\w*", field)
    return names[-1] if names else ""


def identifier(text: str, default: str) -> str:
    """Returns a name that a catalogue accepts, made of a text's words."""
    return "_".join(re.findall(r"[a-z][a-z0-9]*", fold(text).replace("_", " ")))[:56] or default
