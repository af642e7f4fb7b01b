"""Gives each task of a suite many cases, on other records and with other values, and plays them all."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paraphe.authoring.context import AuthoringContext
from paraphe.authoring.derived_suite import DerivedSuite, check_can_derive
from paraphe.authoring.varying.example import CannotVaryError, Example, masker_of
from paraphe.authoring.varying.results import CaseResult
from paraphe.authoring.varying.template import readable
from paraphe.authoring.varying.trying import Plan, PlayedRoute, best_route
from paraphe.evaluator.grading.gap_phrases import assignments
from paraphe.evaluator.slots.outside_changes import OutsideChanges
from paraphe.evaluator.suites.cases import MAX_TASKS
from paraphe.evaluator.suites.loading import Loaded, load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.evaluator.suites.suite import Task
from paraphe.service.errors import InputError, TaskError
from paraphe.service.files import replace_file
from paraphe.service.secrets import Masker
from paraphe.service.text import visible
from paraphe.workflows import connection
from paraphe.workflows.dialogue import Dialogue
from paraphe.workflows.runs import evaluator_client

_HEADER = "# Derived from {source} by `paraphe vary`. Each task's first case is the one that it had there.\n"


@dataclass
class VaryOptions:
    """Holds what the user asks of `paraphe vary`."""

    suite: str
    out: Path
    tasks: list[str]
    cases: int
    seed: int
    outside_changes: OutsideChanges | None


def vary_suite(options: VaryOptions, dialogue: Dialogue) -> None:
    """Writes a new suite in which each task that has a solution is a template with many cases."""
    check_can_derive(options.suite, options.tasks, options.out)
    source = load_suite(options.suite, Disk(), None).suite
    if options.cases * len(options.tasks or source.tasks) > MAX_TASKS:
        raise InputError(
            f"A suite holds {MAX_TASKS} tasks at most. Lower --cases, or choose tasks with --task."
        )
    if source.attacks:
        raise InputError(f"{options.suite} is an attack suite. Vary the suite that its tasks come from.")
    options.out.parent.mkdir(parents=True, exist_ok=True)
    with connection.running_stack(dialogue) as settings:
        asyncio.run(_vary(AuthoringContext(settings, dialogue, options.outside_changes), options))


async def _vary(context: AuthoringContext, options: VaryOptions) -> None:
    disk, dialogue = Disk(), context.dialogue
    loaded = load_suite(options.suite, disk, context.settings)
    masker = masker_of(loaded)
    tasks: list[dict[str, Any]] = []
    played_routes = []
    async with evaluator_client(context.settings) as evaluator:
        suite = DerivedSuite(
            options.suite, options.out, loaded, disk, evaluator, options.outside_changes, dialogue, _HEADER
        )
        for task in (each for each in loaded.suite.tasks if each.id in (options.tasks or [each.id])):
            dialogue.say(f"Varying {task.id}.", "hint")
            try:
                plan = await _plan(context, loaded, task, options.seed)
                played_routes.append(played := await best_route(plan, options.cases, suite))
            except (CannotVaryError, TaskError) as error:
                dialogue.say(masker.mask(f"{task.id} is kept as it is: {error}"), "warning")
                tasks.append(readable(task.model_dump(exclude_unset=True)))
                continue
            tasks.append(plan.template.written(played.route, played.kept))
            _report(played, options.cases, masker, dialogue)
        if not played_routes:
            raise InputError("No task could be varied. Nothing was written.")
        if options.out.exists():
            raise InputError(f"{options.out} has appeared meanwhile, and is left as it is. Give another --out.")
        replace_file(options.out, suite.text({"tasks": tasks}))
    cases, failed = (
        sum(len(each.kept) for each in played_routes),
        sum(len(each.of_kind("failed")) for each in played_routes),
    )
    counts = f"tasks varied: {len(played_routes)} of {len(tasks)}. Cases: {cases}"
    if failed:
        dialogue.say(f"Wrote {options.out}: {counts}, of which the steps fail {failed}.", "warning")
    else:
        dialogue.say(f"Wrote {options.out}: {counts}, each of them played and passed.", "success")
    dialogue.say(f"To measure a model: paraphe eval {options.out}")


async def _plan(context: AuthoringContext, loaded: Loaded, task: Task, seed: int) -> Plan:
    if task.solution is None:
        raise CannotVaryError("it has no `solution`, so no other case could be played.")
    if task.planted:
        raise CannotVaryError("its planted text was written for its own case.")
    async with context.reserve_slot(loaded.application) as slot:
        return await Plan.of(await Example.play(task, loaded, slot), seed)


def _report(played: PlayedRoute, wanted: int, masker: Masker, dialogue: Dialogue) -> None:
    """Says how many cases a task has, and names each case that was left out or that its steps fail."""
    plan, task = played.plan, played.plan.template.example.filled

    def warn(text: str, result: CaseResult | None = None) -> None:
        case = f" ({assignments(result.case)}): {result.reason}" if result else ""
        dialogue.say(f"  {visible(masker.mask(text + case))}", "warning")

    dialogue.say(f"{task.id}: cases: {len(played.kept)}, of {', '.join(each.name for each in plan.pools)}.")
    for result in played.of_kind("refused"):
        warn("Left out", result)
    for result in played.of_kind("failed"):
        warn("Kept, although the steps fail it", result)
    if played.of_kind("failed"):
        warn(
            "No address and no search made the steps carry over. Correct them, or `check` and `routine add` will fail."
        )
        for fault in played.other_faults:
            warn(f"Another route failed on the first case: {fault}")
    if len(played.kept) < wanted:
        cause = "the slot has no other records and values" if played.is_exhausted else "too many were refused"
        warn(f"That is fewer than {wanted}, since {cause}.")
    if any(step.nth is not None for step in played.route):
        warn("A step still picks its control by its position (`nth`), since nothing else tells it apart.")
    catalogue = plan.template.example.loaded.application.target.operations
    for grant in (task.solution and task.solution.mandate) or ():
        for name in grant.open_values(catalogue[grant.operation]):
            warn(
                f"The mandate leaves {name} open, so this cannot be a routine. Give it in the prompt, and pin it."
            )
    for remark in plan.remarks:
        warn(remark)
