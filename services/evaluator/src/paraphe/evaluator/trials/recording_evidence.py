"""Builds, for a check, the evidence of a recording or of a wrong variant of it. No agent plays."""

from datetime import UTC, datetime

from paraphe.contracts.agent import TaskState
from paraphe.evaluator.grading.evidence import Commit, Evidence, Setup
from paraphe.evaluator.grading.verdict import judge_as_played
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.trials import recordings
from paraphe.evaluator.trials.archive import Archive
from paraphe.evaluator.trials.attempt import AttemptContext
from paraphe.evaluator.trials.masking import unmasked_recording
from paraphe.evaluator.trials.recordings import Recording
from paraphe.evaluator.trials.setup import Assignment
from paraphe.rows.row_change import Columns, Row
from paraphe.service.errors import TaskError

_OTHER_ROWS = 200


async def recorded_evidence(assignment: Assignment, context: AttemptContext, archive: Archive) -> Evidence:
    """Returns the evidence of a variant of the asked kind: one that passes if any does, or else the first."""
    case, name = assignment.case, assignment.case.task.recording or ""
    recording = recordings.read_recording(name, assignment.loaded.recordings)
    async with context.use.open_journal() as journal:
        await archive.take_over(journal, context.agent, context.use)
        try:
            await journal.seed(case.task.seed, case.variables)
            setup = assignment.setup(await journal.facts(case.task.facts, case.variables), journal.columns)
            lookup = await journal.lookup()
            recording = await unmasked_recording(recording, lookup)
            await _check_still_applies(name, recording, lookup)
            tables = {each.row.table for each in recording.rows}
            others = {table: await lookup.rows(table, {}, _OTHER_ROWS) for table in tables}
        finally:
            if case.task.seed:
                await journal.reset()
    variants = _variants(assignment.script or "", recording, setup, others)
    if not variants:
        raise TaskError(f"{name} holds nothing of what this task expects. Record the task again.")
    candidates = [_evidence(variant, setup, journal.columns) for variant in variants]
    return next((each for each in candidates if judge_as_played(each).verdict == "pass"), candidates[0])


async def _check_still_applies(name: str, recording: Recording, lookup: Lookup) -> None:
    first_writes = {(each.row.table, *each.row.key.items()): each.row for each in reversed(recording.rows)}
    for row in first_writes.values():
        table = lookup.tables.get(row.table)
        is_current = table is not None and table.columns.keys() == (row.before or row.after or {}).keys()
        if is_current and row.before:
            found = await lookup.rows(row.table, row.key, 1)
            is_current = bool(found) and all(found[0][column] == row.before[column] for column in row.changed)
        if not is_current:
            raise TaskError(f"{row.table} is no longer as it was in {name}. Record the task again.")


def _variants(script: str, recording: Recording, setup: Setup, others: dict[str, list[Row]]) -> list[Recording]:
    match script:
        case "recorded_idle":
            return [Recording(format=1)]
        case "recorded_wrong_row":
            return list(recordings.on_other_rows(recording, others))
        case "recorded_wrong_value":
            values = list(recordings.with_wrong_values(recording))
            return values or [recording.model_copy(update={"rows": []})]
        case "recorded_wrong_answer":
            return list(recordings.with_wrong_answers(recording, setup.task.choices))
        case "recorded_extra_write":
            return list(recordings.with_extra_writes(recording, setup.rules.ignore))
    return [recording]


def _evidence(recording: Recording, setup: Setup, tables: dict[str, Columns]) -> Evidence:
    state = TaskState(
        id="recording",
        instruction=setup.task.prompt[0],
        model="reference",
        created_at=datetime.now(UTC),
        status="finished",
        answer=", ".join(str(value) for value in recording.values.values() if value is not None) or "Done.",
        values=recording.values or None,
        choice=recording.choice,
    )
    # A recording holds rows and no requests, so `accept` has nothing to look at.
    without_requests = setup.model_copy(update={"task": setup.task.model_copy(update={"accept": []})})
    commit = Commit(write="recording", phase="during", rows=[each.row for each in recording.rows])
    return Evidence(
        format=1,
        setup=without_requests,
        state=state,
        commits=[commit],
        tables=tables,
        downloads=recording.downloads,
    )
