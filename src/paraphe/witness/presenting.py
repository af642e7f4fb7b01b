"""Describes records for a person when there is no write to look at yet, or no database to ask."""

from paraphe.contracts.catalogue import Catalogue, WriteSpec, placeholders_in
from paraphe.contracts.mandates import CheckedGrant
from paraphe.contracts.readings import CoveredWrite, Reading
from paraphe.contracts.witness import RecordLine, ValueChange, WriteSummary
from paraphe.witness.connection import Reader
from paraphe.witness.forms import subjects_of
from paraphe.witness.looking import titles_of
from paraphe.witness.naming import RecordNamer, option_words
from paraphe.witness.selecting import select_rows

MOST_RECORDS_TO_SIGN = 20


async def present_values(reader: Reader, catalogue: Catalogue, grant: CheckedGrant) -> list[RecordLine]:
    """Returns the records that a grant may edit or delete, with what they now hold where it would write."""
    spec, namer, lines = catalogue[grant.operation], RecordNamer(reader, catalogue), []
    for value in subjects_of(spec):
        record, keys = spec.records[value], grant.keys.get(value, [])
        table, written = await reader.shape(record.table), _written_columns(spec, grant, value)
        for key in keys if len(keys) <= MOST_RECORDS_TO_SIGN else []:
            for row in await select_rows(reader, table, {table.key(record.key): key}, written):
                changes = []
                for column, name in written.items():
                    about = spec.values.get(name)
                    words = await namer.words_for(table, column, row.values[column], about)
                    changes.append(ValueChange(label=(about and about.label) or name, before=words))
                name = await namer.name_of(record, key) or key
                lines.append(RecordLine(label=spec.values[value].label or value, name=name, changes=changes))
    return lines


def _written_columns(spec: WriteSpec, grant: CheckedGrant, value: str) -> dict[str, str]:
    """Returns the columns of a record that a grant lets a write set, each with the name of its value or its own."""
    written = {}
    for entry in spec.changes:
        columns = entry.get("set")
        if entry.get("update") == spec.records[value].table and isinstance(columns, dict):
            for column, expected in columns.items():
                name = min(placeholders_in(expected), default=None)
                if name is None or grant.names(name) or not spec.values[name].optional:
                    written[column] = name or column
    return written


def summary_from_request(reading: Reading, catalogue: Catalogue) -> WriteSummary | None:
    """Describes a write by what its request holds. Returns None if it is none of the catalogue's operations.

    It has lines only where a page's words mislead: for a batch, and for a write that edits no record.
    """
    summary = WriteSummary(source="request", title=titles_of(reading, catalogue))
    operations = [each for each in reading.operations if not (each.only_names_records or each.lacks_record)]
    writes = [(write, catalogue[write.operation]) for each in operations for write in each.writes]
    lines = [line for write, spec in writes for line in _lines_of(write, spec)]
    edits_no_record = all(spec.changes and not spec.records for _, spec in writes) and not any(
        "where" in entry for _, spec in writes for entry in spec.changes
    )
    if len({line.name for line in lines}) > 1 or edits_no_record:
        summary.records = lines
        summary.fields = [sent.name for each in operations for sent in each.fields if sent.is_named]
    return summary if summary.title else None


def _lines_of(write: CoveredWrite, spec: WriteSpec) -> list[RecordLine]:
    lines = []
    for row, sent in write.by_row():
        repeated = [name for name, texts in sent.items() if len(texts) > 1]
        candidates = [row.record] if row else [*repeated, *subjects_of(spec)]
        subject = next((name for name in candidates if name in sent), None)
        changes = [
            ValueChange(
                label=about.label or name, after=", ".join(option_words(text, about) for text in sent[name])
            )
            for name, about in spec.values.items()
            if name in sent and name != subject
        ]
        label = (spec.values[subject].label or subject) if subject else ""
        is_deletion = any("delete" in entry for entry in spec.changes)
        lines += [
            RecordLine(label=label, name=key, changes=changes, is_deletion=is_deletion)
            for key in (sent[subject] if subject else [""])
        ]
    return lines
