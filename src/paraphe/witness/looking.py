"""Looks at the records of a write before it leaves: what they hold now, and what they should hold afterwards."""

from dataclasses import dataclass, field
from typing import Literal, cast

from paraphe.contracts.catalogue import Catalogue, ValueSpec, WriteSpec
from paraphe.contracts.readings import OperationReading, Reading, SentField
from paraphe.contracts.witness import RecordLine, UnconfirmedField, ValueChange, WriteSummary
from paraphe.rows.expected import Change, Match, Value
from paraphe.rows.operation_changes import AnnouncedChange, announced_changes, read_change
from paraphe.service.secrets import MASK
from paraphe.witness.connection import Reader
from paraphe.witness.expectation import Expectation, RowCheck, note_what_is_there
from paraphe.witness.fields import column_holds, column_holds_exactly, is_blank
from paraphe.witness.forms import Form, FormReader, FormRecord
from paraphe.witness.naming import RecordNamer
from paraphe.witness.selecting import now

_Action = Literal["insert", "update", "delete"]


@dataclass
class Look:
    """Holds what the database said of a write before it left."""

    summary: WriteSummary
    expectation: Expectation
    records: list[FormRecord]
    vouched: set[str]

    @property
    def missing_records(self) -> list[RecordLine]:
        """Returns a bare line for each record that the request names and the database does not have."""
        lines = [line for line in self.summary.records if line.is_missing]
        return [RecordLine(label=line.label, name=line.name, is_missing=True) for line in lines]


@dataclass
class _Draft:
    """Holds a check while its line is being written."""

    check: RowCheck
    about: dict[str, tuple[str, ValueSpec | None]] = field(default_factory=dict)
    """This gives the label of each column of `set`, and the catalogue's value that goes in it."""


async def look_at(reader: Reader, catalogue: Catalogue, reading: Reading, since: int) -> Look:
    """Reads the records that a request names. A row counts as recent if it was written after `since`."""
    moment = await now(reader)
    namer, forms = RecordNamer(reader, catalogue), FormReader(reader, catalogue, since)
    look = Look(
        WriteSummary(source="database", title=titles_of(reading, catalogue)),
        Expectation(since=moment.transaction, checks=[], is_complete=True, is_on_replica=moment.is_on_replica),
        records=[],
        vouched=set(),
    )
    for operation in reading.operations:
        form = await forms.read(operation)
        await _OperationLook(reader, namer, catalogue, operation, form).add_to(look)
        look.records += form.records + form.referenced_records
        if len(reading.operations) == 1:  # The elements of a batch share the names of their fields.
            look.vouched = form.vouched
    return look


def unchecked_fields(reading: Reading, look: Look | None) -> dict[str, list[str]] | None:
    """Returns the fields in doubt that the page presents as unchanged, and that have no column to be compared with.

    Returns None if anything else is in doubt: a missing record, a field that differs from its column, or a value.
    `look` is None if the application has no witness.
    """
    doubts, with_column = set(reading.doubts), set[str]()
    if look:
        if look.missing_records or any(each.stored is not None for each in look.summary.unconfirmed):
            return None
        doubts -= look.vouched
        with_column = {name for record in look.records for name in record.columns}
    fields = reading.operations[0].fields if len(reading.operations) == 1 else []
    unchecked = {
        sent.name: sent.values
        for sent in fields
        if sent.name in doubts - with_column and sent.is_unchanged and MASK not in "".join(sent.values)
    }
    return unchecked if unchecked.keys() == doubts else None


def titles_of(reading: Reading, catalogue: Catalogue) -> str:
    operations = [each for each in reading.operations if not each.only_names_records]
    return " + ".join(
        dict.fromkeys(catalogue[write.operation].title for each in operations for write in each.writes)
    )


class _OperationLook:
    """Turns one operation of a request into checks, and into the lines that an operator reads."""

    def __init__(
        self, reader: Reader, namer: RecordNamer, catalogue: Catalogue, reading: OperationReading, form: Form
    ) -> None:
        self._reader, self._namer, self._reading, self._form = reader, namer, reading, form
        self._specs = [catalogue[write.operation] for write in reading.writes]
        self._drafts: list[_Draft] = []
        self._values_checked: set[str] = set()
        self._fields_checked: set[str] = set()
        self._missing: list[RecordLine] = []

    async def add_to(self, look: Look) -> None:
        if self._reading.lacks_record:
            self._expect_untouched_tables()
        elif not self._reading.only_names_records:
            for write, spec in zip(self._reading.writes, self._specs, strict=True):
                for announced in announced_changes(spec, write):
                    await self._expect_announced(announced, spec)
        is_described = bool(self._drafts)
        for sent in self._reading.fields:
            if is_described and sent.is_named and self._values_checked.issuperset(sent.holds):
                self._fields_checked.add(sent.name)
        for record in self._form.records:
            await self._expect_changed_fields(record)
        for draft in self._drafts:
            await note_what_is_there(self._reader, draft.check)
            await self._describe_changes(draft)
        changed = {sent.name for sent in self._reading.fields if not sent.is_unchanged}
        look.expectation.checks += [draft.check for draft in self._drafts]
        look.expectation.is_complete &= is_described and changed <= self._fields_checked
        look.summary.records += await self._lines()
        look.summary.fields += sorted(self._fields_checked | self._form.vouched)
        look.summary.unconfirmed += await self._unconfirmed()

    def _expect_untouched_tables(self) -> None:
        spec = self._specs[0]
        changes = [change for change in map(read_change, spec.changes) if not change.optional]
        for change in changes:
            action: _Action = "delete" if change.delete else "update"
            self._drafts.append(_Draft(RowCheck(action=action, table=change.table, where={})))
        self._values_checked |= spec.values.keys()

    async def _expect_announced(self, announced: AnnouncedChange, spec: WriteSpec) -> None:
        change = announced.read()
        if change is None:
            return
        (await self._reader.shape(change.table)).require(*change.where, *change.set)
        in_set = {column: announced.value_in("set", column) for column in change.set}
        references = {
            column: text
            for column, text in change.set.items()
            if isinstance(text, str) and text not in ("", "null") and in_set[column] in spec.records
        }
        where = {column: text for column, text in change.where.items() if isinstance(text, str)}
        check = RowCheck(
            action=cast(_Action, change.operation),
            table=change.table,
            where=references if change.insert else where,
            set=change.set,
            line=await self._line_of(change, announced, spec),
        )
        for column, key in references.items():
            await self._note_if_missing(spec, str(in_set[column]), key)
        draft = self._merged(_Draft(check))
        for column, name in in_set.items():
            about = spec.values[name] if name else None
            is_named_by_line = about and (about.label or name) == check.line.label and about.record
            if not is_named_by_line or change.update:
                draft.about[column] = (about and about.label) or name or column, about
        self._values_checked |= announced.values.keys()

    async def _note_if_missing(self, spec: WriteSpec, value: str, key: str) -> None:
        """Notes a record that a change would refer to, if the database does not have it."""
        if await self._namer.name_of(spec.records[value], key) is None:
            self._missing.append(RecordLine(label=spec.values[value].label or value, name=key, is_missing=True))

    async def _line_of(self, change: Change, announced: AnnouncedChange, spec: WriteSpec) -> RecordLine:
        """Names the record that a change is about. A new row goes under that of its form or its path, if it refers to it."""
        part = "set" if change.insert else "where"
        names = [announced.value_in(part, column) or "" for column in getattr(change, part)]
        records = [name for name in spec.records if name in names and announced.values[name]]
        if change.insert:
            subject = self._form.subject
            own = [name for name in records if subject and spec.records[name] == subject.record]
            in_path = [name for name in records if any(f"{{{name}}}" in route.path for route in spec.match)]
            records = own or in_path or [name for name in records if name == next(iter(spec.values))]
        elif not records:
            records = [name for name in spec.records if self._reading.writes[0].values.get(name)][:1]
        if not records:
            return RecordLine(is_deletion=bool(change.delete))
        name = records[0]
        key = announced.values.get(name) or self._reading.writes[0].values[name][0]
        found = await self._namer.name_of(spec.records[name], key)
        return RecordLine(
            label=spec.values[name].label or name,
            name=found or key,
            is_missing=found is None,
            is_deletion=bool(change.delete),
        )

    def _merged(self, new: _Draft) -> _Draft:
        """Adds a draft and returns it, unless it updates a row that another one does, which then takes its columns."""
        for draft in self._drafts:
            check = draft.check
            is_same_row = (check.table, check.where) == (new.check.table, new.check.where) and check.is_keyed
            if is_same_row and check.action == new.check.action == "update":
                check.set = new.check.set | check.set
                return draft
        self._drafts.append(new)
        return new

    async def _expect_changed_fields(self, record: FormRecord) -> None:
        """Expects each changed field that `changes` does not speak of to go in its column."""
        for sent in record.fields:
            column = record.columns.get(sent.name)
            if sent.is_unchanged or sent.name in self._fields_checked or column is None or record.row is None:
                continue
            self._fields_checked.add(sent.name)
            if record.holds(sent, sent.values):
                continue
            update = RowCheck(action="update", table=record.table.name, where=record.where)
            update.line = await self._name_line(record)
            draft = self._merged(_Draft(update))
            if column not in draft.check.set:
                draft.check.set[column] = sent.values
                draft.about[column] = sent.label, self._about(sent)
                was_seen_there = record.holds(sent, sent.before) and not is_blank(sent.before or [])
                if not (was_seen_there or sent.name in record.declared):
                    draft.check.guessed.append(column)

    def _about(self, sent: SentField) -> ValueSpec | None:
        return next(
            (spec.values[name] for spec in self._specs for name in sent.holds if name in spec.values), None
        )

    async def _name_line(self, record: FormRecord) -> RecordLine:
        name = await self._namer.name_of(record.record, record.key)
        return RecordLine(label=record.label, name=name or record.key, is_missing=name is None)

    async def _describe_changes(self, draft: _Draft) -> None:
        check, table = draft.check, await self._reader.shape(draft.check.table)
        before = check.before[0] if len(check.before) == 1 else None
        changes = []
        for column, (label, about) in draft.about.items():
            text = _text_of(check.set[column], table.columns[column] == "boolean")
            if text is None:
                continue
            change = ValueChange(label=label, after=await self._namer.words_for(table, column, text, about))
            if before is not None:
                change.before = await self._namer.words_for(table, column, before[column], about)
                if column_holds_exactly(check.set[column], before[column], table.columns[column]):
                    change.after = change.before
            changes.append(change)
        check.line = check.line.model_copy(update={"changes": changes})

    async def _lines(self) -> list[RecordLine]:
        """Returns the line of each check, then a line for each written or missing record that no check names."""
        lines = [draft.check.line for draft in self._drafts if draft.check.line != RecordLine()]
        for record in (record for record in self._form.records if record.is_written):
            line = await self._name_line(record)
            if all((line.label, line.name) != (each.label, each.name) for each in lines):
                lines.insert(0 if record is self._form.subject else len(lines), line)
        named = {(line.label, line.name) for line in lines}
        return lines + [line for line in self._missing if (line.label, line.name) not in named]

    async def _unconfirmed(self) -> list[UnconfirmedField]:
        """Returns the fields that the page presents as unchanged, and that may change a record all the same."""
        found = []
        for record in (record for record in self._form.records if record.row):
            for sent in record.fields:
                column = record.columns.get(sent.name)
                if not sent.is_unchanged or sent.is_named or sent.name in self._form.vouched:
                    continue
                unconfirmed = UnconfirmedField(label=sent.label, sent=", ".join(sent.values))
                if column:
                    about = self._about(sent)
                    unconfirmed.sent = await self._namer.words_for(
                        record.table, column, unconfirmed.sent, about
                    )
                    unconfirmed.stored = await self._namer.words_for(
                        record.table, column, record.stored(sent), about
                    )
                if column or sent.values:
                    found.append(unconfirmed)
        return found


def _text_of(expected: Value, is_boolean: bool) -> str | None:
    """Returns the text that a column is to get, or None if the catalogue gives only a loose test."""
    if isinstance(expected, Match):
        lines = "\n".join(expected.lines) if expected.lines else None
        return next(
            (text for text in (expected.text, expected.number, expected.date, lines) if text is not None), None
        )
    if is_boolean:
        return "true" if column_holds(expected, "true", "boolean") else "false"
    return ", ".join(expected) if isinstance(expected, list) else expected or ""
