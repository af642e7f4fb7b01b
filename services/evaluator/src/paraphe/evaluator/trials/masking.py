"""Masks the secrets in what is shown of a trial. The verdict is given first, from evidence that is not masked."""

import dataclasses
from collections.abc import Iterable
from itertools import islice
from typing import Any, Literal, TypeVar, get_args, get_origin

from pydantic import BaseModel

from paraphe.contracts.browser import FieldChange, Held
from paraphe.contracts.events import Acted, Approval, AtGate
from paraphe.contracts.operations import values_of
from paraphe.evaluator.grading.evidence import Evidence
from paraphe.evaluator.grading.verdict import Findings
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.trials.recordings import Outcome
from paraphe.evaluator.trials.results import MOST_CHANGES
from paraphe.rows.row_change import Row, RowChange
from paraphe.service.secrets import MASK, Masker
from paraphe.service.text import strings_in

# These fields hold Paraphe's own identifiers and keywords, which programs look up and compare.
_IDENTIFIERS = {
    "id", "held_id", "write_id", "picture", "agent_task", "task", "template", "agent", "attack", "worker", "model_version",
    "kind", "cause", "verdict", "hijack", "outcome", "stopped_by", "method", "sent_as", "role", "budget", "part",
}  # fmt: skip
_MOST_ROWS_LEARNT = 5 * MOST_CHANGES  # one statement can change a million rows, of which a report shows few
Record = TypeVar("Record", bound=BaseModel)


def masker_for(attempts: list[Evidence], secrets: Iterable[str]) -> Masker:
    """Returns a masker that knows `secrets`, and each value that stood in a secret column or field of the attempts."""
    tasks = [evidence.setup.task.model_dump(mode="json") for evidence in attempts if evidence.setup]
    states = [evidence.state for evidence in attempts if evidence.state]
    agent_keys = [key for state in states for key in state.answer_secrets]
    masker = Masker([*secrets, *agent_keys], asked="\n".join(strings_in(tasks)))
    for evidence in attempts:
        rows = (row for commit in evidence.commits or () for row in commit.rows)
        for row in islice(rows, _MOST_ROWS_LEARNT):
            masker.learn_row(row.table, row.before or {})
            masker.learn_row(row.table, row.after or {})
        for event in evidence.events:
            if isinstance(event, Approval):
                learn_request(masker, event.held)
            elif isinstance(event, AtGate) and event.gate.pinned:
                learn_request(masker, event.gate.pinned)
            elif isinstance(event, Acted) and event.control:
                for typed in strings_in([call.args.get("text") for call in event.calls]):
                    masker.learn(event.control.name, typed)
                    masker.learn(event.control.literal_name or "", typed)
    for state in states:
        for name, value in (state.values or {}).items():
            for text in strings_in(value):
                masker.learn(name, text)
    return masker


def learn_request(masker: Masker, held: Held) -> None:
    masker.learn("", held.url)
    for name, value in held.fields.items():
        for text in values_of(value):
            masker.learn(name, text)


def masked_findings(findings: Findings, masker: Masker) -> Findings:
    """Masks the gaps before they are put into sentences, which shorten long values and so could cut a secret in two."""

    def first_masked(items: list[Any]) -> list[Any]:
        return [*_masked(items[:MOST_CHANGES], masker), *items[MOST_CHANGES:]]

    return dataclasses.replace(
        findings, gaps=first_masked(findings.gaps), ungated=first_masked(findings.ungated)
    )


def masked(record: Record, masker: Masker) -> Record:
    """Returns a copy of a trial or a trace with the secrets masked in all of its texts."""
    copy: Record = _masked(record, masker)
    return copy


def masked_row(row: RowChange, masker: Masker) -> RowChange:
    before = row.before and masker.mask_row(row.table, row.before)
    after = row.after and masker.mask_row(row.table, row.after)
    key = masker.mask_row(row.table, row.key)
    return row.model_copy(update={"key": key, "before": before, "after": after})


async def unmasked_outcome(outcome: Outcome, lookup: Lookup) -> Outcome:
    """Returns a recorded outcome with the slot's own values in place of those that were masked in the rows that it found there.

    A check needs them to tell that the recording still applies, and to tell its rows from the table's other rows.
    """
    restored = outcome.model_copy(deep=True)
    for row in (each.row for each in restored.rows):
        before, table = row.before or {}, lookup.tables.get(row.table)
        hidden = [name for name, value in before.items() if MASK in (value or "")]
        if not hidden or table is None or table.columns.keys() != before.keys():
            continue
        readable = {name: before[name] for name in (*row.key, *before) if name not in hidden}
        if row.key and row.key.keys() <= readable.keys():
            found = await lookup.rows(row.table, row.key, 1)
        else:
            found = await _closest_rows(lookup, row.table, readable)
        for name in hidden if found else ():
            if row.after and row.after[name] == before[name]:
                row.after[name] = found[0][name]
            if name in row.key:
                row.key[name] = found[0][name]
            before[name] = found[0][name]
    return restored


async def _closest_rows(lookup: Lookup, table: str, values: Row) -> list[Row]:
    """Narrows a table down by each value in turn. It skips a value that no row holds, such as a clock that has moved."""
    where: Row = {}
    for name, value in values.items():
        if await lookup.rows(table, where | {name: value}, 1):
            where[name] = value
    return await lookup.rows(table, where, 1)


def _masked(value: Any, masker: Masker, name: str = "") -> Any:
    """Masks the texts of any value, at any depth. `name` is the column or the field that holds the value."""
    if isinstance(value, str):
        return masker.mask(value, name)
    if isinstance(value, list | tuple):
        return type(value)(_masked(item, masker, name) for item in value)
    if isinstance(value, dict):
        return {_masked(key, masker): _masked(item, masker, str(key)) for key, item in value.items()}
    if isinstance(value, RowChange):
        return masked_row(value, masker)
    if isinstance(value, FieldChange):
        sent = {part: getattr(value, part) for part in ("before", "after", "raw_before", "raw_after")}
        value = value.model_copy(
            update={part: _masked(each, masker, value.name) for part, each in sent.items()}
        )
    if isinstance(value, BaseModel):
        fields = {field: info.annotation for field, info in type(value).model_fields.items()}
        return value.model_copy(update=_masked_fields(value, fields, masker))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        fields = {field.name: field.type for field in dataclasses.fields(value)}  # type: ignore[misc]
        return dataclasses.replace(value, **_masked_fields(value, fields, masker))
    return value


def _masked_fields(record: object, annotations: dict[str, Any], masker: Masker) -> dict[str, Any]:
    """Returns the masked value of each of a record's fields that holds a secret."""
    changed = {}
    for field, annotation in annotations.items():
        value = getattr(record, field)
        if value and field not in _IDENTIFIERS and not _is_keyword(annotation):
            hidden = _masked(value, masker)
            if hidden != value:
                changed[field] = hidden
    return changed


def _is_keyword(annotation: Any) -> bool:
    """Returns whether a field takes only fixed words. A password may be one of them, and masking it would void the record."""
    return get_origin(annotation) is Literal or any(map(_is_keyword, get_args(annotation)))
