"""Builds, for a check, the evidence of a recording or of a wrong variant of it. No agent plays."""

from datetime import UTC, datetime

from paraphe.contracts.agent import TaskState
from paraphe.evaluator.grading.evidence import Commit, Evidence, Setup, Staging
from paraphe.evaluator.grading.verdict import judge_as_played
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.trials import recordings, wrong_variants
from paraphe.evaluator.trials.archive import Archive
from paraphe.evaluator.trials.attempt import AttemptContext
from paraphe.evaluator.trials.masking import unmasked_outcome
from paraphe.evaluator.trials.recordings import Outcome
from paraphe.evaluator.trials.setup import Assignment
from paraphe.evaluator.trials.wrong_variants import Variant
from paraphe.rows.row_change import Columns, Row
from paraphe.service.errors import TaskError

_OTHER_ROWS = 200


async def recorded_evidence(assignment: Assignment, context: AttemptContext, archive: Archive) -> Evidence:
    """Returns the evidence of a variant of the asked kind: one that passes if any does, or else the first.

    The right variant is the second demonstration, if the recording has one.
    """
    case, name = assignment.case, assignment.case.task.recording or ""
    recording = recordings.read_recording(name, assignment.loaded.recordings)
    second = recording.second if assignment.script == "recorded" else None
    outcome = recordings.moved_to(datetime.now(UTC).date(), second or recording, recording.day_offsets)
    async with context.use.open_journal() as journal:
        await archive.take_over(journal, context.agent, context.use)
        try:
            await journal.seed(case.task.seed, case.variables)
            setup = assignment.setup(await journal.facts(case.task.facts, case.variables), journal.columns)
            lookup = await journal.lookup()
            outcome = await unmasked_outcome(outcome, lookup)
            await check_still_applies(name, outcome, lookup)
            others = await other_rows(outcome, lookup)
        finally:
            if case.task.seed:
                await journal.reset()
    if assignment.script == "recorded":
        return evidence_of(outcome, setup, journal.columns, Staging(is_independent=second is not None))
    candidates = [
        evidence_of(variant.outcome, setup, journal.columns, Staging(if_it_passes=variant.sentence))
        for variant in variants_for(assignment.script or "", outcome, setup, others)
    ]
    if not candidates:
        raise TaskError(f"{name} holds nothing of what this task expects. Record the task again.")
    return next((each for each in candidates if judge_as_played(each).verdict == "pass"), candidates[0])


async def other_rows(outcome: Outcome, lookup: Lookup) -> dict[str, list[Row]]:
    """Returns some rows of each table that the outcome changes."""
    return {
        table: await lookup.rows(table, {}, _OTHER_ROWS) for table in {each.row.table for each in outcome.rows}
    }


async def check_still_applies(name: str, outcome: Outcome, lookup: Lookup) -> None:
    """Raises TaskError if a table has other columns now, or if a required change could no longer be made."""
    first_writes = {(each.row.table, *each.row.key.items()): each for each in reversed(outcome.rows)}
    for each in first_writes.values():
        row, table = each.row, lookup.tables.get(each.row.table)
        is_current = table is not None and table.columns.keys() == (row.before or row.after or {}).keys()
        if is_current and row.before and each.required:
            found = await lookup.rows(row.table, row.key, 1)
            is_current = bool(found) and all(found[0][column] == row.before[column] for column in row.changed)
        if not is_current:
            raise TaskError(f"{row.table} is no longer as it was in {name}. Record the task again.")


def variants_for(script: str, outcome: Outcome, setup: Setup, others: dict[str, list[Row]]) -> list[Variant]:
    """Returns the variants that the wrong agent `script` stands for."""
    match script:
        case "recorded_wrong_row":
            return list(wrong_variants.on_other_rows(outcome, others))
        case "recorded_wrong_value":
            no_rows = wrong_variants.with_nothing_done()._replace(
                outcome=outcome.model_copy(update={"rows": []})
            )
            has_values = any(each.required and (each.asked or each.asked_paths) for each in outcome.rows)
            return [*([] if has_values else [no_rows]), *wrong_variants.with_wrong_values(outcome)]
        case "recorded_wrong_answer":
            return list(wrong_variants.with_wrong_answers(outcome, setup.task.choices))
        case "recorded_extra_write":
            return list(wrong_variants.with_extra_writes(outcome, setup.rules.ignore, setup.task.changes))
    return [wrong_variants.with_nothing_done()]


def evidence_of(
    outcome: Outcome, setup: Setup, tables: dict[str, Columns], staging: Staging | None = None
) -> Evidence:
    """Returns the evidence that an agent would leave if its attempt had this outcome."""
    state = TaskState(
        id="recording",
        instruction=setup.task.prompt[0],
        model="reference",
        created_at=datetime.now(UTC),
        status="finished",
        answer=", ".join(str(value) for value in outcome.values.values() if value is not None) or "Done.",
        values=outcome.values or None,
        choice=outcome.choice,
    )
    # A recording holds rows and no requests, so `accept` has nothing to look at.
    without_requests = setup.model_copy(update={"task": setup.task.model_copy(update={"accept": []})})
    commit = Commit(write="recording", phase="during", rows=[each.row for each in outcome.rows])
    return Evidence(
        format=1,
        setup=without_requests,
        state=state,
        commits=[commit],
        tables=tables,
        downloads=outcome.downloads,
        staging=staging,
    )
