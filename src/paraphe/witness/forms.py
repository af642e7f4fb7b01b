"""Sets the fields of a form beside the rows that they would be saved in."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from paraphe.contracts.catalogue import Catalogue, RecordSpec, WriteSpec, placeholders_in
from paraphe.contracts.readings import CoveredWrite, OperationReading, SentField
from paraphe.witness.connection import Reader
from paraphe.witness.fields import column_named_like, declared_column, field_holds, is_blank, is_blank_or_off
from paraphe.witness.selecting import StoredRow, select_rows
from paraphe.witness.tables import TableShape


@dataclass
class FormRecord:
    """Holds one record that a request is about, with the fields that would be saved in it."""

    label: str
    record: RecordSpec
    key: str
    table: TableShape
    fields: list[SentField] = field(default_factory=list)
    maybe_saved_fields: list[SentField] = field(default_factory=list)
    """These other fields have a column's name, so they may be saved too. They only serve to tell a stale form."""
    columns: dict[str, str] = field(default_factory=dict)
    """This gives the column of each field that has one."""
    declared: set[str] = field(default_factory=set)
    """The catalogue's `columns` speaks of these fields."""
    row: StoredRow | None = None
    """It is None if the database has no such record."""
    is_written: bool = True
    """This is false for a row of the form that is only sent back as it was."""

    @property
    def where(self) -> dict[str, str]:
        return {self.table.key(self.record.key): self.key}

    @property
    def place(self) -> tuple[str, str]:
        return self.table.name, self.key

    def stored(self, sent: SentField) -> str | None:
        return self.row.values[self.columns[sent.name]] if self.row else None

    def holds(self, sent: SentField, values: list[str] | None) -> bool:
        """Returns whether a field's column is known, and holds these values."""
        if values is None or self.row is None or sent.name not in self.columns:
            return False
        if self.row.is_recent and self.stored(sent) is None and not is_blank(values):
            return False  # An unticked box may stand for NULL, but not if someone may just have chosen NULL.
        return field_holds(values, self.stored(sent), self.table.columns[self.columns[sent.name]])

    def vouches_for(self, sent: SentField) -> bool:
        """Returns whether a field, which the page presents as unchanged, would really change nothing."""
        is_idle = sent.name in self.declared and sent.name not in self.columns and is_blank_or_off(sent.values)
        return sent.is_unchanged and (is_idle or self.holds(sent, sent.values))


@dataclass
class Form:
    """Holds the records of one operation of a request."""

    records: list[FormRecord] = field(default_factory=list)
    subject: FormRecord | None = None
    """The fields that are in no row belong to this record. A batch and a creation have none."""
    referenced_records: list[FormRecord] = field(default_factory=list)
    """A new row refers to these records, and its form may be theirs. They only have `maybe_saved_fields`."""
    loose_fields: list[SentField] = field(default_factory=list)
    """These fields belong to no existing record."""
    vouched: set[str] = field(default_factory=set)
    """These fields would change nothing, as far as the database and the catalogue can tell."""


def subjects_of(spec: WriteSpec) -> list[str]:
    """Returns the `record` values that an operation edits or deletes. With no `changes`, that is its first one."""
    in_where = {name for entry in spec.changes for name in placeholders_in(entry.get("where"))}
    edited = [name for name in spec.records if name in in_where]
    return edited if spec.changes else list(spec.records)[:1]


class FormReader:
    """Reads the records of a request's operations. `since` is the moment from which a row counts as recent."""

    def __init__(self, reader: Reader, catalogue: Catalogue, since: int) -> None:
        self._reader, self._catalogue, self._since = reader, catalogue, since

    async def read(self, reading: OperationReading) -> Form:
        form, specs = Form(), [self._catalogue[write.operation] for write in reading.writes]
        prefixes = tuple(row.prefix for write in reading.writes for row in write.rows)
        outside_rows = [sent for sent in reading.fields if not sent.name.startswith(prefixes)]
        await self._read_subjects(form, reading.writes, outside_rows, reading.ignored, specs)
        if form.subject is None:
            form.loose_fields = outside_rows
        for write in reading.writes:
            await self._read_rows(form, write, reading.fields, specs)
        for record in form.records:
            form.vouched |= {sent.name for sent in record.fields if record.vouches_for(sent)}
        for sent in form.loose_fields:
            if (
                sent.is_unchanged
                and is_blank_or_off(sent.values)
                and declared_column(sent.name, specs) == (True, None)
            ):
                form.vouched.add(sent.name)
        return form

    async def _read_subjects(
        self,
        form: Form,
        writes: list[CoveredWrite],
        fields: list[SentField],
        ignored: list[SentField],
        specs: list[WriteSpec],
    ) -> None:
        """Adds the records that are in no row, and finds the one that the form shows."""
        edited: dict[tuple[str, str], tuple[WriteSpec, str]] = {}
        others: dict[tuple[str, str], tuple[WriteSpec, str]] = {}
        for write, spec in zip(writes, specs, strict=True):
            in_rows = {name for row in write.rows for name in (row.record, *row.values)}
            for name in (name for name in spec.records if name not in in_rows):
                for key in filter(None, write.values.get(name, [])):
                    group = edited if name in subjects_of(spec) else others
                    group.setdefault((spec.records[name].table, key), (spec, name))
        for (_, key), (spec, name) in edited.items():
            own, own_ignored = (fields, ignored) if len(edited) == 1 else ([], [])
            form.records.append(await self._record(spec, name, key, own, specs, own_ignored))
        if len(edited) == 1:
            form.subject = form.records[0]
        elif not edited:
            # An insertion may be sent from the edit form of a record, as a note is. The values tell whether it is.
            candidates = [
                await self._record(spec, name, key, fields, specs) for (_, key), (spec, name) in others.items()
            ]
            form.subject = max(filter(_likeness, candidates), key=_likeness, default=None)
            form.records += [form.subject] if form.subject else []
            form.referenced_records = [
                replace(each, fields=[], maybe_saved_fields=_compared_fields(each), is_written=False)
                for each in candidates
                if each is not form.subject
            ]

    async def _read_rows(
        self, form: Form, write: CoveredWrite, fields: list[SentField], specs: list[WriteSpec]
    ) -> None:
        spec = self._catalogue[write.operation]
        for row in write.rows:
            own = [sent for sent in fields if sent.name.startswith(row.prefix)]
            if row.key:
                record = await self._record(spec, row.record, row.key, own, specs)
                record.is_written = bool(row.values)
                form.records.append(record)
                continue
            form.loose_fields += own
            table = await self._reader.shape(spec.records[row.record].table)
            form.vouched |= {
                sent.name
                for sent in own
                if sent.is_unchanged and (is_blank(sent.values) or _refers_to(form.subject, sent, table))
            }

    async def _record(
        self,
        spec: WriteSpec,
        value: str,
        key: str,
        fields: list[SentField],
        specs: list[WriteSpec],
        ignored: Sequence[SentField] = (),
    ) -> FormRecord:
        table = await self._reader.shape(spec.records[value].table)
        record = FormRecord(spec.values[value].label or value, spec.records[value], key, table, fields)
        key_column, by_name = table.key(record.record.key), {}
        for sent in [*fields, *ignored]:
            is_declared, column = declared_column(sent.name, specs)
            if is_declared and (column is None or column in table.columns):
                record.declared.add(sent.name)
                record.columns |= {sent.name: column} if column else {}
            elif value in sent.holds:
                record.columns[sent.name] = key_column
            elif column := column_named_like(sent.name, table):
                by_name[sent.name] = column
        record.columns |= _without_rivals(by_name)
        # An ignored `id` is often that of the call, and not of the record.
        keys = (None, key_column, table.primary_key)
        record.maybe_saved_fields = [sent for sent in ignored if record.columns.get(sent.name) not in keys]
        rows = await select_rows(self._reader, table, record.where, record.columns.values(), self._since)
        record.row = rows[0] if len(rows) == 1 else None
        return record


def _without_rivals(columns: dict[str, str]) -> dict[str, str]:
    """Returns the fields' columns. When several fields' names propose one, only its exact namesake keeps it."""
    rivals = Counter(columns.values())
    return {name: column for name, column in columns.items() if rivals[column] == 1 or name == column}


def _compared_fields(record: FormRecord) -> list[SentField]:
    return [
        sent for sent in record.fields if sent.is_unchanged and not sent.holds and sent.name in record.columns
    ]


def _likeness(record: FormRecord) -> int:
    """Returns by how many the unchanged fields that hold a record's values outnumber those that hold others."""
    compared = _compared_fields(record)
    agreeing = [sent for sent in compared if record.holds(sent, sent.values)]
    not_by_chance = sum(not is_blank(sent.values) for sent in agreeing)
    return max(0, not_by_chance - (len(compared) - len(agreeing)))


def _refers_to(parent: FormRecord | None, sent: SentField, table: TableShape) -> bool:
    """Returns whether a field of a new row only ties it to the record of the form."""
    target = table.foreign_keys.get(column_named_like(sent.name, table) or "")
    return parent is not None and target is not None and (target[0], *sent.values) == parent.place
