"""Admits a routine: plays every case of its task on a slot, and registers it only if they all pass."""

import asyncio
from dataclasses import dataclass
from datetime import UTC, datetime

from paraphe.contracts.agent_client import AgentClient
from paraphe.contracts.routine_client import RoutineClient
from paraphe.contracts.routines import (
    FEWEST_CASES,
    Admission,
    AdmittedRoutine,
    FormValues,
    PassedCase,
    Routine,
    RoutineInfo,
    with_today_marked,
)
from paraphe.contracts.wire import suggest
from paraphe.contracts.write_outcomes import own_writes
from paraphe.evaluator.client import EvaluatorClient
from paraphe.evaluator.runs.records import RunRequest
from paraphe.evaluator.runs.summary import Run
from paraphe.evaluator.slots.outside_changes import OutsideChanges
from paraphe.evaluator.suites.loading import Loaded, load_suite
from paraphe.evaluator.suites.routines import passed_case, routine_of
from paraphe.evaluator.suites.sources import Disk
from paraphe.evaluator.trials.records import TrialDetail
from paraphe.evaluator.trials.scripts import must_write
from paraphe.service.errors import InputError, ServiceError, TaskError
from paraphe.service.settings import Settings
from paraphe.web.outcomes import explain_outcome, why_not_pinned
from paraphe.workflows import connection, registering
from paraphe.workflows.copies import SlotSupply
from paraphe.workflows.dialogue import Dialogue
from paraphe.workflows.runs import OnProgress, RunFollower, evaluator_client

_MOST_CASES_TOLD = 5


@dataclass
class Candidate:
    """Holds what the caller asks of `paraphe routine add`."""

    name: str
    suite: str
    task: str | None
    target: str | None
    outside_changes: OutsideChanges | None


class NotAdmittedError(Exception):
    """Is raised when a task makes no routine, or its routine fails a case. The message says why."""


def admit(candidate: Candidate, dialogue: Dialogue, on_progress: OnProgress) -> RoutineInfo:
    """Registers the candidate for its live target, and returns what was registered. Raises NotAdmittedError."""
    registering.check_name(candidate.name, "routine")
    disk = Disk()
    loaded = load_suite(candidate.suite, disk, None)
    task_id = _task_id(loaded, candidate.task)
    routine = _routine_for(loaded, task_id)
    request = RunRequest(
        suite=candidate.suite,
        model="reference",
        tasks=[task_id],
        as_routine=True,
        outside_changes=candidate.outside_changes,
    ).model_copy(update=dict(disk.bundle))

    slot_urls = [slot.url for slot in loaded.application.target.slots]

    async def play_and_register(settings: Settings) -> RoutineInfo:
        async with evaluator_client(settings) as evaluator, connection.client(settings, "agent") as agent:
            target = await registering.registered_name(
                candidate.target or loaded.application.name, AgentClient(agent), dialogue, slot_urls
            )
            routines = RoutineClient(agent)
            await routines.try_on(target, routine)
            async with SlotSupply(settings, evaluator, dialogue) as supply:
                request.copies = await supply.provide(loaded.application, 1, candidate.outside_changes)
                header = supply.note_run(await evaluator.start(request))
                finished = await RunFollower(evaluator, dialogue, on_progress).finish(header)
            admission = Admission(
                suite=candidate.suite,
                task=task_id,
                run=finished.run.id,
                at=datetime.now(UTC),
                cases=await _passed_cases(routine, loaded, finished.run, evaluator),
            )
            return await routines.add(
                target, candidate.name, AdmittedRoutine(routine=routine, admission=admission)
            )

    with connection.running_stack(dialogue) as settings:
        return asyncio.run(play_and_register(settings))


def _task_id(loaded: Loaded, wanted: str | None) -> str:
    known = [task.id for task in loaded.suite.tasks]
    if loaded.suite.attacks:
        raise InputError("This is an attack suite. Give the suite that it was derived from.")
    if wanted is None and len(known) > 1:
        raise InputError(f"The suite has several tasks, so name one with --task: {', '.join(known[:20])}.")
    if wanted is not None and wanted not in known:
        raise InputError(f"The suite has no task {wanted!r}. {suggest(wanted, known)}")
    return wanted or known[0]


def _routine_for(loaded: Loaded, task_id: str) -> Routine:
    task = next(task for task in loaded.suite.tasks if task.id == task_id)
    too_few = f"A routine needs {FEWEST_CASES} different cases at least, and {task_id} has {{}}. `paraphe vary` makes them."
    if not task.cases and task.solution and task.solution.mandate:
        raise NotAdmittedError(too_few.format(1))
    try:
        routine = routine_of(task, loaded.application.target.operations)
    except TaskError as error:
        raise NotAdmittedError(f"{task_id} cannot be a routine. {error}") from None
    if not must_write(task):
        raise NotAdmittedError(f"{task_id} requires no change and no file, so any steps would pass it.")
    distinct = {tuple(case[name] for name in routine.values) for case in task.cases}
    if len(distinct) < FEWEST_CASES:
        raise NotAdmittedError(too_few.format(len(distinct)))
    return routine


async def _passed_cases(
    routine: Routine, loaded: Loaded, run: Run, evaluator: EvaluatorClient
) -> list[PassedCase]:
    """Returns the different cases of a run that admits the routine, and gives the routine its `usual_fields`."""
    if run.stopped or run.status != "finished":
        raise ServiceError(f"Run {run.id} stopped before its last case. {run.stopped or ''}".strip())
    cases: dict[tuple[str, ...], PassedCase] = {}
    faults: list[str] = []
    for trial in run.trials:
        detail = await evaluator.trial(run.id, trial.number)
        case = passed_case(routine, detail.prompt or "", loaded.cases[trial.task].variables)
        cases.setdefault(tuple(case.values.values()), case)
        if fault := _fault_of(detail, routine):
            values = ", ".join(f"{name} = {text!r}" for name, text in case.values.items())
            faults.append(f"  {trial.task} ({values}): {fault}")
    if faults:
        heading = f"Cases that it fails: {len(faults)} of {len(run.trials)}. Run {run.id} has their steps."
        raise NotAdmittedError("\n".join([heading, *faults[:_MOST_CASES_TOLD]]))
    return list(cases.values())


def _fault_of(trial: TrialDetail, routine: Routine) -> str | None:
    """Returns why a case does not back the routine, or None if it does. It also adds to the routine's `usual_fields`."""
    stops = [event.message for event in trial.events if event.type == "routine" and event.outcome != "picked"]
    if trial.verdict != "pass":
        return " ".join([*stops, *trial.gaps][:1]) or "It got no verdict."
    writes = own_writes(trial.events)
    if routine.mandate and not writes:
        return "None of its requests is one of the mandate's operations, so no mandate can hold it to its row."
    for write in writes:
        assert write.held, "a write that the policy did not allow was held"
        if write.held.mandate != "pinned" and not write.held.unchecked_fields:
            return why_not_pinned(write)
        if unusual := _add_usual_fields(write.held.unchecked_fields, routine.usual_fields):
            return (
                f"Its form sends `{unusual}` with another value than in an earlier case, and the witness knows no "
                "column to compare it with. Name that column in the operation's `columns`. If the field belongs to a "
                "row of another table, describe the form's rows in the operation, as docs/routines.md shows."
            )
        if write.outcome not in ("confirmed", "unchanged"):
            return f"The witness could not confirm its write. {explain_outcome(write)}"
    return None


def _add_usual_fields(sent: FormValues, usual: FormValues) -> str | None:
    """Adds a form's unchecked fields to the usual ones. Returns the name of one that had other values before."""
    for name, values in sent.items():
        if usual.setdefault(name, with_today_marked(values)) != with_today_marked(values):
            return name
    return None
