"""Lets a person do a task at the terminal, seeing what the model would, and writes it with its solution."""

import asyncio
from functools import partial
from pathlib import Path

from pydantic import ValidationError

from paraphe.agent.models.history import History, Message
from paraphe.authoring.browsing.slot_session import SlotSession, open_slot_session
from paraphe.authoring.context import AuthoringContext
from paraphe.authoring.drafting.answers import Answers
from paraphe.authoring.drafting.task import Demonstration
from paraphe.authoring.experiments.plays import Experiments, Play
from paraphe.authoring.experiments.running import gestures_of
from paraphe.authoring.new_task import draft_by_experiment
from paraphe.authoring.suite_file import SuiteFile, add_answer
from paraphe.authoring.user_files import check_has_slot
from paraphe.contracts.actions import ACTION, ACTIONS, AnyAction, Step, Type
from paraphe.contracts.browser import Held
from paraphe.evaluator.slots.outside_changes import OutsideChanges
from paraphe.workflows import connection, live
from paraphe.workflows.dialogue import Dialogue

HELP = """\
click REF [double|right|hover] | drag REF TO | type REF TEXT | select REF OPTION | check REF [no] | upload REF FILE
press KEY | goto URL | back | dialog yes|no | tab NUMBER | more | find TEXT | wait [TEXT]
type REF <<END takes the lines up to END | answer NAME = VALUE, once for each value | finish [VALUE]"""


def play_task(
    target: str,
    out: Path | None,
    uploads: list[Path],
    outside_changes: OutsideChanges | None,
    dialogue: Dialogue,
) -> None:
    """Adds the task that the author plays to the suite file `out`, or prints it as a new suite."""
    check_has_slot(target)
    suite = SuiteFile(out, target, uploads, dialogue)
    with connection.running_stack(dialogue) as settings:
        asyncio.run(_play(AuthoringContext(settings, dialogue, outside_changes), target, suite))


async def _play(context: AuthoringContext, target: str, suite: SuiteFile) -> None:
    application, dialogue = context.load_target(target), context.dialogue
    async with context.reserve_slot(application) as slot:
        async with open_slot_session(slot.browser, slot.journal, application, suite.uploads) as session:
            wording = await dialogue.ask("The task, as the model will read it: ") or "Describe the task."
            demonstration = Demonstration(wording, files=suite.upload_names)
            play = Play.of(session, [], [])
            final_answer = await _take_actions(session, demonstration, play, dialogue)
            await session.exchange_log.wait_for_jobs(application.target.jobs)
            await session.exchange_log.close()
        demonstration.experiments = Experiments(play, session.login_rows)
        has_written = any(each.rows and each.operations and each.cause != "load" for each in play.exchanges)
        if "=" in final_answer:
            add_answer(demonstration.answers, final_answer, dialogue)
        elif final_answer and not (has_written or play.downloads or demonstration.answers.entries):
            # Otherwise it is only a closing word, such as "done".
            add_answer(demonstration.answers, f"answer = {final_answer}", dialogue)
        drafted = await draft_by_experiment(
            context, target, slot, suite, demonstration, gestures_of(play.steps)
        )
        suite.add(wording, drafted)


async def _take_actions(
    session: SlotSession, demonstration: Demonstration, play: Play, dialogue: Dialogue
) -> str:
    """Shows each page and runs the author's action on it. Returns the text that they type after `finish`."""
    decide = partial(_is_approved, dialogue)
    history, message = History(demonstration.prompt), Message(HELP)
    await session.settle(decide)
    while True:
        history.show(message, session.page)
        dialogue.say(message.content)
        action = await _next_action(demonstration.answers, dialogue)
        if isinstance(action, str):
            return action
        elements = session.page.elements
        result = await session.act(action, decide)
        if result.outcome == "done":
            play.steps.append(Step.describing(action, elements))
        message = Message(result.message if result.outcome == "done" else f"{result.outcome}: {result.message}")


async def _is_approved(dialogue: Dialogue, held: Held) -> bool:
    return (await live.ask_for_decision(held, dialogue)).allow


async def _next_action(answers: Answers, dialogue: Dialogue) -> AnyAction | str:
    """Reads the author's next action. Returns the answer's text instead when they type `finish`."""
    while (line := await dialogue.ask("> ")) is not None and not line.startswith("finish"):
        if line.startswith("answer "):
            add_answer(answers, line.removeprefix("answer "), dialogue)
        elif (action := _parse_action(line)) is None:
            dialogue.say(HELP)
        elif isinstance(action, Type) and action.text.startswith("<<"):
            return action.model_copy(
                update={"text": await _lines_up_to(action.text[2:].strip() or "END", dialogue)}
            )
        else:
            return action
    return (line or "").removeprefix("finish").strip()


async def _lines_up_to(end: str, dialogue: Dialogue) -> str:
    """Reads a text of several lines, which the line `end` closes."""
    lines = []
    while (line := await dialogue.ask("| ", verbatim=True)) not in (None, end):
        lines.append(line or "")
    return "\n".join(lines)


def _parse_action(line: str) -> AnyAction | None:
    """Reads a line such as `type 12 hello`. Returns None if it is not a valid action."""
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
