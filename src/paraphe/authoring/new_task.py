"""Takes a demonstration, from `record` or from `play`, through the experiments and into a suite."""

from paraphe.authoring import target_updates
from paraphe.authoring.context import AuthoringContext
from paraphe.authoring.drafting import bookkeeping, proposals
from paraphe.authoring.drafting.task import Demonstration, Draft, TaskDrafter
from paraphe.authoring.experiments import refusals
from paraphe.authoring.experiments.analyst import Analyst
from paraphe.authoring.experiments.running import Experimenter
from paraphe.authoring.reserved_slot import ReservedSlot
from paraphe.authoring.suite_file import SuiteFile
from paraphe.contracts.actions import Gesture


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
    application, dialogue, experiments = (
        context.load_target(target),
        context.dialogue,
        demonstration.experiments,
    )
    refusals.check_answers_of_application(experiments.demonstration)
    has_answer = bool(demonstration.answers.entries)
    analyst = Analyst(demonstration.prompt, has_answer, await slot.journal.lookup(), application)
    await Experimenter(slot, application, suite.uploads, dialogue).run(experiments, gestures, analyst)
    rows = await analyst.rows(experiments)
    refusals.check_something_was_saved(
        experiments, rows, has_answer or bool(experiments.demonstration.downloads)
    )
    found = proposals.from_experiments(experiments, rows, application.target)
    found += bookkeeping.proposals_for(rows, application.target, analyst.lookup)
    await target_updates.propose(application.name, found, dialogue, yes, suite.path)
    application = context.load_target(target)  # It now has the proposals that the author accepted.
    drafter = TaskDrafter(demonstration, rows, analyst, slot.journal, application)
    drafted = await drafter.draft(suite.budgets, suite.lists_writes)
    if suite.lists_writes and "changes" in drafted.task and "accept" not in drafted.task:
        drafted.unsettled.append(
            "The suite's operator is `scripted`: give the task its `accept`, or the suite `operator: effects`."
        )
    return drafted
