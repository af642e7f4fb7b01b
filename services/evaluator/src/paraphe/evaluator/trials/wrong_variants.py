"""Makes the wrong variants of a recording, each of which its task must fail."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import NamedTuple

from pydantic import JsonValue

from paraphe.contracts.ignore import Ignore
from paraphe.evaluator.grading.gap_phrases import assignments
from paraphe.evaluator.trials.recordings import Outcome, RecordedRow
from paraphe.rows.expected import Change
from paraphe.rows.json_values import values_by_path, with_value
from paraphe.rows.row_change import Row, RowChange


class Variant(NamedTuple):
    """Holds a wrong outcome, with what is wrong in it and what a task needs in order to see that."""

    outcome: Outcome
    mistake: str
    remedy: str

    @property
    def sentence(self) -> str:
        return f"the task passes {self.mistake}. {self.remedy}"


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


def with_nothing_done() -> Variant:
    remedy = "Give it a change, a download or an answer that is not `optional`."
    return Variant(Outcome(), "when nothing is done", remedy)


def with_wrong_values(outcome: Outcome) -> Iterator[Variant]:
    """Yields the outcome with one pinned value made wrong, for each such value. Required rows come first."""
    for place, each in sorted(enumerate(outcome.rows), key=lambda pair: not pair[1].required):
        row, after = each.row, each.row.after or {}
        cells: list[tuple[str, str | None]] = [(name, None) for name in each.asked]
        cells += [(name, path) for name, paths in each.asked_paths.items() for path in paths]
        for name, path in cells:
            right = after[name] if path is None else (values_by_path(after[name]) or {}).get(path)
            # A row that is only allowed may be about any of the task's records, so its wrong value is a distant one.
            wrong = another(right) if each.required else f"{right}9999"
            text = wrong if path is None else with_value(after[name] or "", path, wrong)
            cell = name if path is None else f"{path} in {name}"
            yield Variant(
                _with_row(outcome, place, row.model_copy(update={"after": after | {name: text}})),
                f"when {row.table} gets {assignments({cell: wrong})}",
                f"Pin {assignments({cell: right})} in the `set` of its entry for {row.table}.",
            )


def with_wrong_answers(outcome: Outcome, choices: list[str]) -> Iterator[Variant]:
    """Yields the outcome with one value of its answer made wrong or left out, or with another choice."""
    for name, value in outcome.values.items():
        for wrong in _wrong_answers(value):
            yield Variant(
                outcome.model_copy(update={"values": outcome.values | {name: wrong}}),
                f"with the answer {assignments({name: wrong})}",
                f"Expect {assignments({name: value})} in its `answer`.",
            )
    for choice in choices:
        if outcome.choice not in (None, choice):
            yield Variant(
                outcome.model_copy(update={"choice": choice}),
                f"with the choice {choice}",
                f"Expect the choice {outcome.choice} in its `answer`.",
            )


def _wrong_answers(value: JsonValue) -> list[JsonValue]:
    if isinstance(value, list):
        return [value[1:], [*value, another(None)]]
    return [another(str(value)), None]


def on_other_rows(outcome: Outcome, others: dict[str, list[Row]]) -> Iterator[Variant]:
    """Yields the outcome with a required change made on another row, for each row of `others`.

    `others` holds real rows of each table, which a `where` that is too loose would accept.
    """
    own = [each.row.before for each in outcome.rows]
    for place, each in enumerate(outcome.rows):
        row = each.row
        if row.before is None or not each.required:
            continue
        real = [other for other in others[row.table] if not _is_among(other, own, list(row.key))]
        made_up: Row = {name: another(value) for name, value in row.before.items()}
        for before in real or [made_up]:
            after = before | {name: row.after[name] for name in row.changed} if row.after else None
            key = {name: before[name] for name in row.key}
            yield Variant(
                _with_row(
                    outcome, place, row.model_copy(update={"key": key, "before": before, "after": after})
                ),
                f"when the {row.operation} is made on another row of {row.table} ({assignments(key)})",
                f"Pin {assignments(row.key)} in the `where` of its entry for {row.table}.",
            )


def _is_among(row: Row, rows: list[Row | None], key: list[str]) -> bool:
    return any(other and all(other.get(name) == row[name] for name in key) for other in rows)


def with_extra_writes(outcome: Outcome, ignore: Ignore, expected: list[Change]) -> Iterator[Variant]:
    """Yields the outcome with a required row written twice, or changed in one more column that counts."""
    ignored = {(change.table, name) for change in expected for name in change.ignore}
    for place, each in enumerate(outcome.rows):
        row = each.row
        if not each.required:
            continue
        yield Variant(
            outcome.model_copy(update={"rows": [*outcome.rows, each]}),
            f"when the {row.operation} in {row.table} is made twice",
            f"Take `many` off its entry for {row.table}, or pin more columns in the one that is `optional`.",
        )
        if not (row.before and row.after):
            continue
        for name, value in row.after.items():
            if name in row.changed or ignore.column(row.table, name) or (row.table, name) in ignored:
                continue
            more = {"after": row.after | {name: another(value)}, "changed": [*row.changed, name]}
            yield Variant(
                _with_row(outcome, place, row.model_copy(update=more)),
                f"when {row.table}.{name} changes too",
                f"Take {name} out of the `set` of its entry for {row.table}.",
            )


def _with_row(outcome: Outcome, place: int, row: RowChange) -> Outcome:
    rows = list(outcome.rows)
    rows[place] = RecordedRow(row=row)
    return outcome.model_copy(update={"rows": rows})
