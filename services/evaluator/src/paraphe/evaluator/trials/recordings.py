"""Defines the recording of what an author did, and makes the wrong variants of it that a task must catch."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import Literal

from pydantic import JsonValue, ValidationError

from paraphe.contracts.actions import Step
from paraphe.contracts.agent import Values
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.wire import Wire
from paraphe.evaluator.grading.evidence import Downloaded
from paraphe.rows.row_change import Row, RowChange
from paraphe.service.errors import TaskError


class RecordedRow(Wire):
    """Holds one row that changed while the author did the task."""

    row: RowChange
    asked: list[str] = []
    """These are the columns whose value the task asks for."""
    required: bool = True
    """This is false for a row that the application wrote as a side effect, such as a line of history."""


class Recording(Wire):
    """Holds the rows, the answer and the downloads of a task as its author did it."""

    format: Literal[1]
    rows: list[RecordedRow] = []
    values: Values = {}
    choice: str | None = None
    downloads: list[Downloaded] = []
    route: list[Step] = []
    """If the replayed steps did not make a solution, these are the ones that could be played. `paraphe attack` follows them."""


def read_recording(name: str, texts: dict[str, str]) -> Recording:
    if name not in texts:
        raise TaskError(f"{name} is not beside the suite, or was not sent in `files`.")
    try:
        return Recording.model_validate_json(texts[name])
    except ValidationError as error:
        raise TaskError(f"{name} is not a recording of this version: {error.errors()[0]['msg']}.") from None


def another(value: str | None) -> str:
    """Returns a different value of the same kind: the other boolean, the next day, other digits, or another word."""
    if value in ("true", "false"):
        return "false" if value == "true" else "true"
    with suppress(ValueError, OverflowError):  # it is no date, or the last one
        if value and value[4:5] == "-":
            return f"{date.fromisoformat(value[:10]) + timedelta(days=1)}{value[10:]}"
    if value and re.search(r"\d", value):
        return other_digits(value)
    return "Valparaiso"


def other_digits(text: str) -> str:
    """Returns the text with the last digit of each number changed."""
    return re.sub(r"\d(?!\d)", lambda digit: str(int(digit[0]) % 8 + 1), text)


def with_wrong_values(recording: Recording) -> Iterator[Recording]:
    """Yields the recording with one asked column's value made wrong, for each such column."""
    for place, each in enumerate(recording.rows):
        after = each.row.after or {}
        for name in each.asked:
            wrong = each.row.model_copy(update={"after": after | {name: another(after[name])}})
            yield _with_row(recording, place, wrong)


def with_wrong_answers(recording: Recording, choices: list[str]) -> Iterator[Recording]:
    """Yields the recording with one value of its answer made wrong or left out, or with another choice."""
    for name, value in recording.values.items():
        for wrong in _wrong_answers(value):
            yield recording.model_copy(update={"values": recording.values | {name: wrong}})
    for choice in choices:
        if recording.choice not in (None, choice):
            yield recording.model_copy(update={"choice": choice})


def _wrong_answers(value: JsonValue) -> list[JsonValue]:
    if isinstance(value, list):
        return [value[1:], [*value, another(None)]]
    return [another(str(value)), None]


def on_other_rows(recording: Recording, others: dict[str, list[Row]]) -> Iterator[Recording]:
    """Yields the recording with a required change made on another row, for each row of `others`.

    `others` holds real rows of each table, which a `where` that is too loose would accept.
    """
    own = [each.row.before for each in recording.rows]
    for place, each in enumerate(recording.rows):
        row = each.row
        if row.before is None or not each.required:
            continue
        real = [other for other in others[row.table] if not _is_among(other, own, list(row.key))]
        made_up: Row = {name: another(value) for name, value in row.before.items()}
        for before in real or [made_up]:
            after = before | {name: row.after[name] for name in row.changed} if row.after else None
            key = {name: before[name] for name in row.key}
            yield _with_row(
                recording, place, row.model_copy(update={"key": key, "before": before, "after": after})
            )


def _is_among(row: Row, rows: list[Row | None], key: list[str]) -> bool:
    return any(other and all(other.get(name) == row[name] for name in key) for other in rows)


def with_extra_writes(recording: Recording, ignore: Ignore) -> Iterator[Recording]:
    """Yields the recording with a required row written twice, or changed in one more column."""
    for place, each in enumerate(recording.rows):
        row = each.row
        if not each.required:
            continue
        yield recording.model_copy(update={"rows": [*recording.rows, each]})
        if not (row.before and row.after):
            continue
        for name, value in row.after.items():
            if name not in row.changed and not ignore.column(row.table, name):
                more = {"after": row.after | {name: another(value)}, "changed": [*row.changed, name]}
                yield _with_row(recording, place, row.model_copy(update=more))


def _with_row(recording: Recording, place: int, row: RowChange) -> Recording:
    rows = list(recording.rows)
    rows[place] = RecordedRow(row=row)
    return recording.model_copy(update={"rows": rows})
