"""Watches a person do a task in their own browser, and writes it as a task of a suite."""

import asyncio
from datetime import UTC, datetime
from pathlib import Path

from paraphe.authoring.browsing.gestures import exchanges_after_login, gestures_after_login
from paraphe.authoring.browsing.slot_session import open_slot_session
from paraphe.authoring.context import AuthoringContext
from paraphe.authoring.drafting.answers import Answers
from paraphe.authoring.drafting.masking import masker_for
from paraphe.authoring.drafting.proof import Proof, outcome_of
from paraphe.authoring.drafting.task import Demonstration, masked_outcome
from paraphe.authoring.exchanges import Exchange, ExchangeLog
from paraphe.authoring.experiments.plays import Experiments, Play
from paraphe.authoring.new_task import draft_by_experiment
from paraphe.authoring.reserved_slot import ReservedSlot
from paraphe.authoring.suite_file import SuiteFile, add_answer, write_recording
from paraphe.authoring.user_files import check_has_slot
from paraphe.authoring.wording import Wording
from paraphe.browser.mirror.server import Mirror
from paraphe.contracts.actions import Gesture
from paraphe.contracts.wire import suggest
from paraphe.evaluator.slots.outside_changes import OutsideChanges
from paraphe.evaluator.suites.loading import Application, load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.evaluator.suites.suite import Task
from paraphe.evaluator.trials.recordings import Outcome, Recording, read_recording
from paraphe.rows.row_change import RowChange
from paraphe.service.errors import InputError
from paraphe.workflows import connection
from paraphe.workflows.dialogue import Dialogue

_HOW_TO_ANSWER = """\
If the task asks a question, give each value of the answer on a line, as NAME = VALUE, or NAME = [A, B] for a list.
The name tells the agent which value is meant. An empty line ends."""


def record_task(
    target: str,
    out: Path | None,
    uploads: list[Path],
    yes: bool,
    again: str | None,
    outside_changes: OutsideChanges | None,
    dialogue: Dialogue,
) -> None:
    """Adds the task that the author does to the suite file `out`, which is by default beside the target.

    With `again`, the author does the task with that id a second time instead.
    """
    check_has_slot(target)
    path = out or Path(target).with_name("suite.yaml")
    suite = SuiteFile(path, target, uploads, dialogue)
    if again:
        _recorded_task(path, again)  # A wrong id is reported before the stack starts.
    with connection.running_stack(dialogue) as settings:
        context = AuthoringContext(settings, dialogue, outside_changes)
        asyncio.run(_record(context, target, suite, path, yes, again))


async def _record(
    context: AuthoringContext, target: str, suite: SuiteFile, path: Path, yes: bool, again: str | None
) -> None:
    application, dialogue = context.load_target(target), context.dialogue
    async with context.reserve_slot(application) as slot:
        async with open_slot_session(slot.browser, slot.journal, application) as session:
            login_rows = session.login_rows
        if again:
            return await _record_again(context, target, slot, path, again, login_rows)
        demonstration = Demonstration(await _ask_for_wording(dialogue), files=suite.upload_names)
        play, gestures = await _watch_author(context, application, slot, login_rows)
        demonstration.experiments = Experiments(play, login_rows)
        await _ask_for_answers(demonstration.answers, dialogue)
        drafted = await draft_by_experiment(context, target, slot, suite, demonstration, gestures, yes)
        task_id = suite.add(demonstration.prompt, drafted)
        if "solution" in drafted.task:
            return None
        dialogue.say(
            "With no solution, the task is unproven until a second demonstration passes it.", "warning"
        )
        if dialogue.is_interactive and not yes and await dialogue.confirm("Do it a second time now?"):
            return await _record_again(context, target, slot, path, task_id, login_rows)
        return dialogue.say(f"To give one: paraphe record {target} --out {path} --again {task_id}")


def _recorded_task(path: Path, task_id: str) -> tuple[Task, Recording]:
    loaded = load_suite(str(path), Disk(), None)
    tasks = {task.id: task for task in loaded.suite.tasks if task.recording}
    if task_id not in tasks:
        raise InputError(f"{path} has no recorded task named {task_id}. {suggest(task_id, tasks)}")
    if tasks[task_id].seed or tasks[task_id].cases:
        raise InputError(f"{task_id} has a `seed` or `cases`, so only a `solution` can prove it.")
    return tasks[task_id], read_recording(tasks[task_id].recording or "", loaded.recordings)


async def _record_again(
    context: AuthoringContext,
    target: str,
    slot: ReservedSlot,
    path: Path,
    task_id: str,
    login_rows: list[RowChange],
) -> None:
    """Watches the author do a task of the suite again, and keeps that with its recording if it passes the task."""
    application, dialogue = context.load_target(target), context.dialogue
    task, recording = _recorded_task(path, task_id)
    dialogue.quote("The task", task.prompt[0])
    play, _ = await _watch_author(context, application, slot, login_rows)
    answers = Answers()
    if task.answer:
        await _ask_for_answers(answers, dialogue)
    secrets, lookup = application.secrets - application.login_names, await slot.journal.lookup()
    masker = masker_for(Experiments(play), answers.values, Wording(task.prompt[0]), lookup, secrets)
    outcome = outcome_of(play, Outcome(values=answers.values, choice=answers.choice))
    proof = Proof(slot.journal, application.target, masker)
    setup = await proof.setup_for(task)
    if gaps := proof.gaps(outcome, setup):
        raise InputError(
            "\n  ".join(["This demonstration does not pass the task, so it was not kept:", *gaps])
            + "\nIf you did the task right, correct its `changes`, and try again."
        )
    outcome.rows = [each for each in outcome.rows if not setup.rules.ignore.table(each.row.table)]
    recording.format, recording.second = 2, masked_outcome(outcome, masker, datetime.now(UTC).date())
    write_recording(path.parent / (task.recording or ""), recording)
    dialogue.say(f"This demonstration passes {task_id}, and is kept with its recording.", "success")


async def _ask_for_wording(dialogue: Dialogue) -> str:
    while (wording := await dialogue.ask("The task, as the agent will read it: ")) == "":
        pass
    if wording is None:
        raise InputError("A task needs its wording, and the input has ended.")
    return wording


async def _watch_author(
    context: AuthoringContext, application: Application, slot: ReservedSlot, login_rows: list[RowChange]
) -> tuple[Play, list[Gesture]]:
    """Serves the slot to the author's browser until they press Enter. Returns what they did after logging in."""
    settings, dialogue = context.settings, context.dialogue
    target, exchange_log = application.target, ExchangeLog(slot.journal)
    mirror = Mirror(application.session(target.slots[0]), settings, exchange_log.around)
    await exchange_log.begin(Exchange())
    async with mirror.serving() as address:
        dialogue.say(f"\nOpen {address} in your browser. It shows the test copy.", "heading")
        await dialogue.ask("Log in as the target's user, do the task, then press Enter here. ")
    await exchange_log.wait_for_jobs(target.jobs)
    await exchange_log.close()
    await slot.journal.reset()
    exchanges = exchanges_after_login(exchange_log.exchanges, target.login)
    if exchanges is None:
        exchanges = exchange_log.exchanges
        _drop_login(exchanges, login_rows)
    gestures = gestures_after_login(mirror.gestures, target.login)
    return Play(exchanges, [each.step for each in gestures if each.step], mirror.downloads), gestures


def _drop_login(exchanges: list[Exchange], login_rows: list[RowChange]) -> None:
    """Takes out the first row of each kind that a login writes, for when no request was seen to carry the password."""
    for login_row in login_rows:
        kind = login_row.table, login_row.operation, login_row.changed
        found = (
            (each, row)
            for each in exchanges
            for row in each.rows
            if (row.table, row.operation, row.changed) == kind
        )
        if first := next(found, None):
            first[0].rows.remove(first[1])


async def _ask_for_answers(answers: Answers, dialogue: Dialogue) -> None:
    dialogue.say(f"\n{_HOW_TO_ANSWER}")
    while line := await dialogue.ask("value: "):
        add_answer(answers, line, dialogue)
