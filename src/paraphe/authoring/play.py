"""`paraphe play`: a person does a task as the model would, and gets it with its script."""

import asyncio
from pathlib import Path

from pydantic import ValidationError

from paraphe.agent.models.history import History, Message
from paraphe.authoring import proposing
from paraphe.authoring.browsing.slot_session import SlotSession, open_slot_session
from paraphe.authoring.drafting.answers import Answers
from paraphe.authoring.drafting.task import Demonstration
from paraphe.authoring.exchanges import net_rows
from paraphe.authoring.reserved_slot import check_has_slot, reserve_slot
from paraphe.authoring.suite_file import SuiteFile
from paraphe.contracts.actions import ACTION, ACTIONS, AnyAction, Step, Type
from paraphe.contracts.browser import Held
from paraphe.evaluator.suites.loading import Application, load_target
from paraphe.evaluator.suites.sources import Disk
from paraphe.evaluator.trials.late_rows import wait_for_pending
from paraphe.service.errors import InputError
from paraphe.service.settings import Settings
from paraphe.workflows import connection, live
from paraphe.workflows.terminal import ask, say

HELP = """\
click REF [double|right|hover] | drag REF TO | type REF TEXT | select REF OPTION | check REF [no] | upload REF FILE
press KEY | goto URL | back | dialog yes|no | tab NUMBER | more | find TEXT | wait [TEXT]
type REF <<END takes the lines up to END | answer NAME = VALUE, once for each value | finish [VALUE]"""


def run(name: str, out: Path | None, uploads: list[Path]) -> None:
    check_has_slot(name)
    suite = SuiteFile(out, name, uploads)
    with connection.running_stack() as settings:
        asyncio.run(_play(settings, load_target(name, Disk(), settings), suite))


async def _play(settings: Settings, application: Application, suite: SuiteFile) -> None:
    async with reserve_slot(settings, application) as slot:
        async with open_slot_session(slot.browser, slot.journal, application, suite.uploads) as session:
            wording = await ask("The task, as the model will read it: ") or "Describe the task."
            demonstration = Demonstration(wording, files=suite.upload_names, is_solved=True)
            last_word = await _converse(session, demonstration)
            await wait_for_pending(slot.journal, application.target.jobs)
            await session.exchange_log.close()
        exchanges = session.exchange_log.exchanges
        ignore = await proposing.propose(application, session.login_rows, exchanges, False, [])
        demonstration.rows = net_rows(exchanges, slot.journal.columns, ignore)
        demonstration.typed = {step.text for step in demonstration.steps if step.text}
        demonstration.downloads, demonstration.pages = session.downloads, session.pages
        demonstration.writes = [exchange.held for exchange in exchanges if exchange.held and exchange.was_sent]
        if last_word and (
            "=" in last_word
            or not (demonstration.rows or demonstration.downloads or demonstration.answers.entries)
        ):
            _note_value(demonstration.answers, last_word if "=" in last_word else f"answer = {last_word}")
        await suite.add(demonstration, await slot.journal.lookup(), ignore)


async def _converse(session: SlotSession, demonstration: Demonstration) -> str:
    """Returns what follows `finish`."""
    history, message = History(demonstration.prompt), Message(HELP)
    await session.settle(_decide)
    while True:
        history.show(message, session.page)
        say(message.content)
        action = await _next_action(demonstration.answers)
        if isinstance(action, str):
            return action
        elements = session.page.elements
        result = await session.act(action, _decide)
        if result.outcome == "done":
            demonstration.steps.append(Step.describing(action, elements))
        message = Message(result.message if result.outcome == "done" else f"{result.outcome}: {result.message}")


async def _decide(held: Held) -> bool:
    return (await live.decide(held)).allow


async def _next_action(answers: Answers) -> AnyAction | str:
    """Or what follows `finish`."""
    while (line := await ask("> ")) is not None and not line.startswith("finish"):
        if line.startswith("answer "):
            _note_value(answers, line.removeprefix("answer "))
        elif (action := _parse(line)) is None:
            say(HELP)
        elif isinstance(action, Type) and action.text.startswith("<<"):
            return action.model_copy(update={"text": await _lines_up_to(action.text[2:].strip() or "END")})
        else:
            return action
    return (line or "").removeprefix("finish").strip()


def _note_value(answers: Answers, line: str) -> None:
    try:
        answers.add(line)
    except InputError as error:
        say(str(error), "red")


async def _lines_up_to(end: str) -> str:
    lines = []
    while (line := await ask("| ", verbatim=True)) not in (None, end):
        lines.append(line or "")
    return "\n".join(lines)


def _parse(line: str) -> AnyAction | None:
    verb, _, rest = line.partition(" ")
    names = (
        [name for name in ACTIONS[verb].model_fields if name not in ("type", "old", "seconds")]
        if verb in ACTIONS
        else []
    )
    values = dict(zip(names, rest.split(None, len(names) - 1), strict=False))
    try:
        return ACTION.validate_python({"type": verb, **({"text": ""} if verb == "type" else {}), **values})
    except ValidationError:
        return None
