"""Defines the recording of what an author did, and reads it."""

import re
from datetime import date, timedelta
from typing import Literal

from pydantic import ValidationError

from paraphe.contracts.actions import Step
from paraphe.contracts.agent import Values
from paraphe.contracts.wire import Wire
from paraphe.evaluator.grading.evidence import Downloaded
from paraphe.rows.parsing.epochs import from_epoch
from paraphe.rows.row_change import RowChange
from paraphe.service.errors import TaskError


class RecordedRow(Wire):
    """Holds one row that changed while the author did the task."""

    row: RowChange
    asked: list[str] = []
    """These are the columns whose value the task pins."""
    asked_paths: dict[str, list[str]] = {}
    """For a column that holds JSON, these are the paths of the values that the task pins."""
    required: bool = True
    """This is false for a row that the task only allows, such as a line of history."""


class Outcome(Wire):
    """Holds the rows, the answer and the downloads of one demonstration of a task."""

    rows: list[RecordedRow] = []
    values: Values = {}
    choice: str | None = None
    downloads: list[Downloaded] = []
    day: date | None = None
    """This is the day of the demonstration, in UTC. Format 1 does not have it."""


class Recording(Outcome):
    """Holds a task as its author did it. Format 2 only adds fields to format 1."""

    format: Literal[1, 2]
    route: list[Step] = []
    """If the replayed steps did not make a solution, these are the ones that could be played. `paraphe attack` follows them."""
    day_offsets: list[int] = []
    """The task expects the dates that are this many days after the day on which it is done."""
    second: Outcome | None = None
    """This is a second demonstration, from which the task was not drafted."""


def read_recording(name: str, texts: dict[str, str]) -> Recording:
    if name not in texts:
        raise TaskError(f"{name} is not beside the suite, or was not sent in `files`.")
    try:
        return Recording.model_validate_json(texts[name])
    except ValidationError as error:
        raise TaskError(f"{name} is not a recording of this version: {error.errors()[0]['msg']}.") from None


def moved_to(today: date, outcome: Outcome, day_offsets: list[int]) -> Outcome:
    """Returns the outcome as it would be today, by moving each date that depends on the day of the demonstration."""
    moved = outcome.model_copy(deep=True)
    if outcome.day is None:
        return moved
    relative_days = {outcome.day + timedelta(days=offset) for offset in day_offsets}
    for row in (each.row for each in moved.rows):
        for name, value in (row.after or {}).items():
            if row.after and value and (row.before is None or name in row.changed):
                row.after[name] = _shifted(value, relative_days, today - outcome.day)
    return moved


def _shifted(value: str, days: set[date], shift: timedelta) -> str:
    """Returns a value in which each of these days is moved, whether it is spelt out or counted in seconds."""
    if (moment := from_epoch(value)) and moment.date() in days:
        return f"{int((moment + shift).timestamp())}{value[10:]}"
    new_dates = {str(day): str(day + shift) for day in days}
    return re.sub(r"\d{4}-\d\d-\d\d", lambda day: new_dates.get(day[0], day[0]), value)
