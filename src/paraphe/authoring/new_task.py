"""Takes a demonstration, from `record` or from `play`, through the experiments and into a suite."""

from dataclasses import replace
from functools import partial

from paraphe.authoring import target_updates
from paraphe.authoring.browsing.slot_session import open_probing_session
from paraphe.authoring.context import AuthoringContext
from paraphe.authoring.drafting import bookkeeping, proposals
from paraphe.authoring.drafting.changes import to_watch
from paraphe.authoring.drafting.proposal import Proposal
from paraphe.authoring.drafting.task import Demonstration, Draft, TaskDrafter
from paraphe.authoring.experiments import refusals
from paraphe.authoring.experiments.analyst import Analyst
from paraphe.authoring.experiments.comparing import ComparedRow
from paraphe.authoring.experiments.running import Experimenter, announce
from paraphe.authoring.operations.learning import Learnt, OperationLearner
from paraphe.authoring.reserved_slot import ReservedSlot
from paraphe.authoring.suite_file import SuiteFile
from paraphe.authoring.yaml_editing import Inline
from paraphe.contracts.actions import Gesture
from paraphe.evaluator.probing.rehearsal import Rehearsal
from paraphe.evaluator.suites.loading import Application
from paraphe.evaluator.suites.sources import bundled
from paraphe.service.errors import ParapheError
from paraphe.workflows.dialogue import Dialogue


async def draft_by_experiment(
    context: AuthoringContext,
    target: str,
    slot: ReservedSlot,
    suite: SuiteFile,
    demonstration: Demonstration,
    gestures: list[Gesture],
    yes: bool = False,
) -> Draft:
    """Makes the experiments, proposes what they suggest for the target, and returns the task.

    Raises InputError if the application did not accept what the author did.
    """
    application, dialogue = context.load_target(target), context.dialogue
    experiments = demonstration.experiments
    refusals.check_answers_of_application(experiments.demonstration)
    has_answer = bool(demonstration.answers.entries)
    analyst = Analyst(demonstration.prompt, has_answer, await slot.journal.lookup(), application)
    await Experimenter(slot, application, suite.uploads, dialogue).run(experiments, gestures, analyst)
    rows = await analyst.rows(experiments)
    refusals.check_something_was_saved(experiments, rows, demonstration.has_other_outcome)
    found = proposals.from_experiments(experiments, rows, application.target)
    found += bookkeeping.proposals_for(rows, application.target, analyst.lookup)
    expected = _with_likely(application, found)
    learnt = await _learn_operations(slot, expected, suite, demonstration, rows, analyst, dialogue)
    added = await target_updates.propose(
        application.name, [*found, *learnt.proposals], dialogue, yes, suite.path
    )
    application = context.load_target(target)  # It now has the proposals that the author accepted.
    drafter = TaskDrafter(demonstration, rows, analyst, slot.journal, application)
    drafted = await drafter.draft(suite.budgets, suite.lists_writes)
    _add_mandate(drafted, learnt, added)
    if suite.lists_writes and "changes" in drafted.task and "accept" not in drafted.task:
        drafted.unsettled.append(
            "The suite's operator is `scripted`: give the task its `accept`, or the suite `operator: effects`."
        )
    return drafted


def _with_likely(application: Application, found: list[Proposal]) -> Application:
    """Returns the application as it will be if the author takes the likely proposals."""
    return replace(
        application, target=proposals.applied(application.target, [each for each in found if each.is_likely])
    )


async def _learn_operations(
    slot: ReservedSlot,
    application: Application,
    suite: SuiteFile,
    demonstration: Demonstration,
    rows: list[ComparedRow],
    analyst: Analyst,
    dialogue: Dialogue,
) -> Learnt:
    """Alters the requests of the task's steps. Nothing is learnt if those did not do the task, or sent no write."""
    experiments, target = demonstration.experiments, application.target
    replay = experiments.replay
    if replay is None or replay.stop or not any(each.held for each in replay.exchanges):
        return Learnt(is_whole=replay is not None and replay.stop is None)
    if not all(each.repetitions for each in rows if each.role == "required"):
        return Learnt(is_whole=False)
    announce(dialogue, 7, "each part of the requests altered, to see which of them matter")
    learner = OperationLearner(
        experiments, rows, analyst, target, can_add=application.name not in bundled("targets")
    )
    ignore = target.ignore.watching(to_watch(rows, target.ignore, demonstration.has_other_outcome))
    open_session = partial(open_probing_session, slot.browser, slot.journal, application, suite.uploads)
    try:
        async with Rehearsal(open_session, slot.journal, replay.steps, target.jobs) as rehearsal:
            async for write in rehearsal.writes(ignore):
                await learner.learn_from(write)
    except Exception as error:  # Whatever a strange request breaks, the author's task is worth keeping.
        cause = str(error) if isinstance(error, ParapheError) else f"Paraphe broke on a request: {error!r}"
        learner.learnt.is_whole = False
        learner.learnt.unsettled.append(
            f"The task's operations could not all be learnt. {analyst.namer.masker.mask(cause)}"
        )
    return learner.learnt


def _add_mandate(drafted: Draft, learnt: Learnt, added: list[Proposal]) -> None:
    """Gives the solution its mandate, if the target has every operation that the task needs."""
    drafted.unsettled += learnt.unsettled
    if "solution" not in drafted.task or not learnt.is_whole:
        return
    if any(each not in added for each in learnt.proposals):
        drafted.unsettled.append("The solution has no `mandate`, since the target did not get its operations.")
    elif learnt.grants or "changes" in drafted.task or "downloads" in drafted.task:
        mandate = [Inline(grant.model_dump(exclude_defaults=True)) for grant in learnt.grants]
        drafted.task["solution"] = {"mandate": mandate} | drafted.task["solution"]
