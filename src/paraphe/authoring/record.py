"""`paraphe record`: a person does a task in their own browser, and gets it as a task of a suite."""

import asyncio
from pathlib import Path

from paraphe.authoring import proposing
from paraphe.authoring.browsing.replay import after_login, password_of, replay
from paraphe.authoring.browsing.slot_session import open_slot_session
from paraphe.authoring.drafting import incidental, proposals
from paraphe.authoring.drafting.answers import Answers
from paraphe.authoring.drafting.task import Demonstration
from paraphe.authoring.exchanges import Exchange, ExchangeLog, net_rows
from paraphe.authoring.reserved_slot import ReservedSlot, check_has_slot, reserve_slot
from paraphe.authoring.suite_file import SuiteFile
from paraphe.authoring.yaml_editing import to_yaml, written_steps
from paraphe.browser.mirror.server import Mirror
from paraphe.contracts.actions import Gesture
from paraphe.contracts.browser import Login
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.operations import values_of
from paraphe.evaluator.suites.loading import Application, load_target
from paraphe.evaluator.suites.sources import Disk
from paraphe.evaluator.trials.late_rows import wait_for_pending
from paraphe.rows.row_change import RowChange
from paraphe.service.errors import InputError, ParapheError
from paraphe.service.settings import Settings
from paraphe.workflows import connection
from paraphe.workflows.terminal import ask, say

_VALUES = """\
If the task asks a question, give each value of the answer on a line, as NAME = VALUE, or NAME = [A, B] for a list.
The name tells the agent which value is meant. An empty line ends."""


def run(name: str, out: Path | None, uploads: list[Path], yes: bool) -> None:
    check_has_slot(name)
    suite = SuiteFile(out or Path(name).with_name("suite.yaml"), name, uploads)
    with connection.running_stack() as settings:
        asyncio.run(_record(settings, load_target(name, Disk(), settings), suite, yes))


async def _record(settings: Settings, application: Application, suite: SuiteFile, yes: bool) -> None:
    target = application.target
    async with reserve_slot(settings, application) as slot:
        async with open_slot_session(slot.browser, slot.journal, application) as session:
            login_rows = session.login_rows
        demonstration = Demonstration(await ask_for_wording(), files=suite.upload_names)
        everything, gestures = await _watch(settings, application, slot, demonstration)
        exchanges = _since_login(everything, target.login)
        await _ask_for_values(demonstration.answers)
        ignore = await proposing.propose(application, login_rows, exchanges, yes, [])
        unwatched = ignore
        if (
            exchanges is everything
        ):  # the author logged in around the mirror, and a trial begins after its login
            unwatched = proposals.with_ignored(ignore, proposals.to_ignore(login_rows, [], ignore))
        demonstration.rows = net_rows(exchanges, slot.journal.columns, unwatched)
        if gestures := after_login(gestures, target.login):
            demonstration.typed = {each.step.text for each in gestures if each.step and each.step.text}
            await _find_solution(
                load_target(application.name, Disk(), settings), slot, demonstration, gestures, suite
            )
        if suite.lists_writes and demonstration.rows and not demonstration.is_solved:
            say(
                "The suite's operator is `scripted`: give the task its `accept`, or the suite `operator: effects`.",
                "yellow",
            )
        await suite.add(demonstration, await slot.journal.lookup(), ignore)


async def ask_for_wording() -> str:
    while (wording := await ask("The task, as the agent will read it: ")) == "":
        pass
    if wording is None:
        raise InputError("A task needs its wording, and the input has ended.")
    return wording


async def _watch(
    settings: Settings, application: Application, slot: ReservedSlot, demonstration: Demonstration
) -> tuple[list[Exchange], list[Gesture]]:
    target, exchange_log = application.target, ExchangeLog(slot.journal)
    mirror = Mirror(application.session(target.slots[0]), settings, exchange_log.around)
    await exchange_log.begin(Exchange())
    async with mirror.serving() as address:
        say(f"\nOpen {address} in your browser. It shows the test copy.", "bold")
        await ask("Log in as the target's user, do the task, then press Enter here. ")
    await wait_for_pending(slot.journal, target.jobs)
    await exchange_log.close()
    await slot.journal.reset()
    demonstration.downloads = mirror.downloads
    return exchange_log.exchanges, mirror.gestures


def _since_login(exchanges: list[Exchange], login: Login | None) -> list[Exchange]:
    """The login is the first request that carries the password."""
    password = password_of(login)
    for place, exchange in enumerate(exchanges):
        sent = [
            text for each in exchange.operations for value in each.fields.values() for text in values_of(value)
        ]
        if password in sent:
            return exchanges[place + 1 :]
    return exchanges


async def _ask_for_values(answers: Answers) -> None:
    say(f"\n{_VALUES}")
    while line := await ask("value: "):
        try:
            answers.add(line)
        except InputError as error:
            say(str(error), "red")


async def _find_solution(
    application: Application,
    slot: ReservedSlot,
    demonstration: Demonstration,
    gestures: list[Gesture],
    suite: SuiteFile,
) -> None:
    say("Playing it again in the agent's browser.")
    try:
        async with open_slot_session(slot.browser, slot.journal, application, suite.uploads) as session:
            demonstration.steps, is_whole = await replay(session, gestures)
            await wait_for_pending(slot.journal, application.target.jobs)
            await session.exchange_log.close()
    except ParapheError as error:  # the recording is worth keeping without it
        return say(f"That failed, so the task has no `solution`. {error}", "yellow")
    rows = net_rows(session.exchange_log.exchanges, slot.journal.columns, application.target.ignore)
    is_same = _essence(rows, application.target.ignore) == _essence(
        demonstration.rows, application.target.ignore
    )
    demonstration.is_solved = is_whole and is_same and len(session.downloads) == len(demonstration.downloads)
    demonstration.pages = session.pages
    demonstration.writes = [exchange.held for exchange in session.exchange_log.exchanges if exchange.held]
    if not demonstration.is_solved:
        cause = (
            "That gave another result" if is_whole else f"That stopped after {len(demonstration.steps)} steps"
        )
        say(to_yaml({"played": written_steps(demonstration.steps)}))
        say(f"{cause}, so the task has no `solution`. It needs none: `check` grades the recording.", "yellow")
    return None


def _essence(rows: list[RowChange], ignore: Ignore) -> list[str]:
    """What two plays of one task have in common."""
    lines = []
    for row in rows:
        values = row.after or row.key
        names = [name for name in row.changed or values if not ignore.column(row.table, name)]
        steady = {name: values[name] for name in names if not incidental.is_generated(values[name])}
        lines.append(f"{row.operation} {row.table} {row.key if row.before else ''} {steady}")
    return sorted(lines)
