"""Watches a person do a task in their own browser, and writes it as a task of a suite."""

import asyncio
from pathlib import Path

from paraphe.authoring import target_updates
from paraphe.authoring.browsing.replay import after_login, password_of, replay
from paraphe.authoring.browsing.slot_session import open_slot_session
from paraphe.authoring.context import AuthoringContext
from paraphe.authoring.drafting import incidental, proposals
from paraphe.authoring.drafting.answers import Answers
from paraphe.authoring.drafting.task import Demonstration
from paraphe.authoring.exchanges import Exchange, ExchangeLog, net_rows
from paraphe.authoring.reserved_slot import ReservedSlot
from paraphe.authoring.suite_file import SuiteFile, add_answer
from paraphe.authoring.user_files import check_has_slot
from paraphe.authoring.yaml_editing import to_yaml, written_steps
from paraphe.browser.mirror.server import Mirror
from paraphe.contracts.actions import Gesture
from paraphe.contracts.browser import Login
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.operations import values_of
from paraphe.evaluator.slots.outside_changes import OutsideChanges
from paraphe.evaluator.suites.loading import Application
from paraphe.evaluator.trials.late_rows import wait_for_pending
from paraphe.rows.row_change import RowChange
from paraphe.service.errors import InputError, ParapheError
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
    outside_changes: OutsideChanges | None,
    dialogue: Dialogue,
) -> None:
    """Adds the task that the author does to the suite file `out`, which is by default beside the target."""
    check_has_slot(target)
    suite = SuiteFile(out or Path(target).with_name("suite.yaml"), target, uploads, dialogue)
    with connection.running_stack(dialogue) as settings:
        asyncio.run(_record(AuthoringContext(settings, dialogue, outside_changes), target, suite, yes))


async def _record(context: AuthoringContext, target: str, suite: SuiteFile, yes: bool) -> None:
    application, dialogue = context.load_target(target), context.dialogue
    login = application.target.login
    async with context.reserve_slot(application) as slot:
        async with open_slot_session(slot.browser, slot.journal, application) as session:
            login_rows = session.login_rows
        demonstration = Demonstration(await _ask_for_wording(dialogue), files=suite.upload_names)
        all_exchanges, gestures = await _watch_author(context, application, slot, demonstration)
        exchanges = _since_login(all_exchanges, login)
        await _ask_for_answers(demonstration.answers, dialogue)
        ignore = await target_updates.propose(application, login_rows, exchanges, dialogue, yes)
        unwatched = ignore
        # If no request carried the password, the login's rows are among the task's. A trial begins after its login.
        if exchanges is all_exchanges:
            unwatched = proposals.with_ignored(ignore, proposals.to_ignore(login_rows, [], ignore))
        demonstration.rows = net_rows(exchanges, slot.journal.columns, unwatched)
        if gestures := after_login(gestures, login):
            demonstration.typed = {each.step.text for each in gestures if each.step and each.step.text}
            application = context.load_target(target)  # it now has the proposals that the author accepted
            await _find_solution(application, slot, demonstration, gestures, suite.uploads, dialogue)
        if suite.lists_writes and demonstration.rows and not demonstration.is_solved:
            dialogue.say(
                "The suite's operator is `scripted`: give the task its `accept`, or the suite `operator: effects`.",
                "warning",
            )
        await suite.add(demonstration, await slot.journal.lookup(), ignore, application)


async def _ask_for_wording(dialogue: Dialogue) -> str:
    while (wording := await dialogue.ask("The task, as the agent will read it: ")) == "":
        pass
    if wording is None:
        raise InputError("A task needs its wording, and the input has ended.")
    return wording


async def _watch_author(
    context: AuthoringContext, application: Application, slot: ReservedSlot, demonstration: Demonstration
) -> tuple[list[Exchange], list[Gesture]]:
    """Serves the slot to the author's browser until they press Enter. Returns their requests and their gestures."""
    settings, dialogue = context.settings, context.dialogue
    target, exchange_log = application.target, ExchangeLog(slot.journal)
    mirror = Mirror(application.session(target.slots[0]), settings, exchange_log.around)
    await exchange_log.begin(Exchange())
    async with mirror.serving() as address:
        dialogue.say(f"\nOpen {address} in your browser. It shows the test copy.", "heading")
        await dialogue.ask("Log in as the target's user, do the task, then press Enter here. ")
    await wait_for_pending(slot.journal, target.jobs)
    await exchange_log.close()
    await slot.journal.reset()
    demonstration.downloads = mirror.downloads
    return exchange_log.exchanges, mirror.gestures


def _since_login(exchanges: list[Exchange], login: Login | None) -> list[Exchange]:
    """Returns the exchanges after the first one that carries the password, or the same list if none does."""
    password = password_of(login)
    for place, exchange in enumerate(exchanges):
        sent = [
            text for each in exchange.operations for value in each.fields.values() for text in values_of(value)
        ]
        if password in sent:
            return exchanges[place + 1 :]
    return exchanges


async def _ask_for_answers(answers: Answers, dialogue: Dialogue) -> None:
    dialogue.say(f"\n{_HOW_TO_ANSWER}")
    while line := await dialogue.ask("value: "):
        add_answer(answers, line, dialogue)


async def _find_solution(
    application: Application,
    slot: ReservedSlot,
    demonstration: Demonstration,
    gestures: list[Gesture],
    uploads: dict[str, bytes],
    dialogue: Dialogue,
) -> None:
    """Replays the author's gestures in the agent's browser. The steps are a solution if they give the same result."""
    dialogue.say("Playing it again in the agent's browser.")
    try:
        async with open_slot_session(slot.browser, slot.journal, application, uploads) as session:
            demonstration.steps, is_whole = await replay(session, gestures)
            await wait_for_pending(slot.journal, application.target.jobs)
            await session.exchange_log.close()
    except ParapheError as error:  # the recording is worth keeping even with no solution
        return dialogue.say(f"That failed, so the task has no `solution`. {error}", "warning")
    rows = net_rows(session.exchange_log.exchanges, slot.journal.columns, application.target.ignore)
    is_same = _repeatable_part(rows, application.target.ignore) == _repeatable_part(
        demonstration.rows, application.target.ignore
    )
    demonstration.is_solved = is_whole and is_same and len(session.downloads) == len(demonstration.downloads)
    demonstration.pages = session.pages
    demonstration.writes = [exchange.held for exchange in session.exchange_log.exchanges if exchange.held]
    if not demonstration.is_solved:
        cause = (
            "That gave another result" if is_whole else f"That stopped after {len(demonstration.steps)} steps"
        )
        dialogue.say(to_yaml({"played": written_steps(demonstration.steps)}))
        dialogue.say(
            f"{cause}, so the task has no `solution`. It needs none: `check` grades the recording.", "warning"
        )
    return None


def _repeatable_part(rows: list[RowChange], ignore: Ignore) -> list[str]:
    """Describes row changes without their generated values, so that two plays of one task can be compared."""
    lines = []
    for row in rows:
        values = row.after or row.key
        names = [name for name in row.changed or values if not ignore.column(row.table, name)]
        steady = {name: values[name] for name in names if not incidental.is_generated(values[name])}
        lines.append(f"{row.operation} {row.table} {row.key if row.before else ''} {steady}")
    return sorted(lines)
