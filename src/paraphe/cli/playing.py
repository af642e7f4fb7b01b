"""`paraphe play`: a person does a task as the model would, and gets its YAML."""

import asyncio
from contextlib import AsyncExitStack
from pathlib import Path

from pydantic import ValidationError

from paraphe.agent.history import History, Message
from paraphe.cli import connection, live
from paraphe.cli.terminal import ask, say
from paraphe.contracts.actions import ACTION, ACTIONS, AnyAction
from paraphe.contracts.agent_client import AgentTask
from paraphe.contracts.browser import ActionResult
from paraphe.contracts.browser_client import BrowserSession
from paraphe.evaluator.authoring import Recording
from paraphe.evaluator.grading.evidence import Mark
from paraphe.evaluator.grading.rows import Rows
from paraphe.evaluator.slots.journal import Journal, open_journal
from paraphe.evaluator.slots.preparation import check_proof, plant_marker
from paraphe.evaluator.suites.loading import Application, load_target
from paraphe.evaluator.suites.sources import Disk
from paraphe.service.client import Client
from paraphe.service.errors import ConflictError, InputError
from paraphe.service.settings import Settings

HELP = """\
click REF [double|right|hover] | drag REF TO | type REF TEXT | select REF OPTION | check REF [no]
press KEY | goto URL | back | dialog yes|no | tab NUMBER | more | find TEXT | wait [TEXT] | finish ANSWER"""


def run(name: str, out: Path | None) -> None:
    if out and out.exists():
        raise InputError(f"{out} exists. Give a new file, and copy the task from it.")
    if not load_target(name, Disk(), None).target.slots:
        raise InputError(f"{name} has no `slots`: a task is recorded on a test copy.")
    with connection.running_stack() as settings:
        recording = asyncio.run(_play(settings, load_target(name, Disk(), settings)))
    if out is None:
        return say(recording.to_yaml(Path()))
    out.write_text(recording.to_yaml(out.parent), encoding="utf-8")
    return say(f"Wrote {out}. Review it, then run: paraphe check {out}")


async def _play(settings: Settings, application: Application) -> Recording:
    target, slot = application.target, application.target.slots[0]
    async with AsyncExitStack() as undo:
        browser, agent, evaluator = [
            await undo.enter_async_context(connection.client(settings, name))
            for name in ("browser", "agent", "evaluator")
        ]
        journal = await undo.enter_async_context(open_journal(slot))
        await _take_over(journal, agent, evaluator)
        undo.push_async_callback(journal.reset)
        request = application.session(slot)
        request.login = await plant_marker(journal, target, slot)
        mark = await journal.mark()
        session = await BrowserSession.open(browser, request)
        undo.push_async_callback(session.close)
        await check_proof(journal, target, slot, mark)
        mark = await journal.mark()
        recording = Recording(
            application, await ask("The task, as the model will read it: ") or "Describe the task."
        )
        await _converse(session, recording)
        commits = await journal.commits([Mark(snapshot=mark)])
        recording.changes = [net.row for net in Rows(journal.columns, target.ignore).net(commits)]
    return recording


async def _take_over(journal: Journal, agent: Client, evaluator: Client) -> None:
    if last := await journal.last_task():
        if (await evaluator.call("GET", f"/v1/attempts/{last}")).json()["open"]:
            raise ConflictError(
                f"{journal.name} holds a trial that was cut short. A worker is about to read it: try again."
            )
        await AgentTask(agent, last).cancel()
    await journal.reset()


async def _converse(session: BrowserSession, recording: Recording) -> None:
    history, message, page = History(recording.prompt), Message(HELP), session.start_page
    while True:
        history.show(message, page)
        recording.pages.append(message.page)
        say(message.content)
        action = await _next_action()
        if isinstance(action, str):
            recording.answer = action
            return
        result = await _perform(session, action, recording)
        if result.outcome == "done":
            recording.add_step(action, page.elements)
        page = result.observation
        message = Message(result.message if result.outcome == "done" else f"{result.outcome}: {result.message}")


async def _next_action() -> AnyAction | str:
    """Or the answer, once the person has finished."""
    while (line := await ask("> ")) is not None and not line.startswith("finish"):
        if action := _parse(line):
            return action
        say(HELP)
    return (line or "").removeprefix("finish").strip()


async def _perform(session: BrowserSession, action: AnyAction, recording: Recording) -> ActionResult:
    result = await session.act(action)
    while True:
        for download in filter(None, (event.download for event in result.events)):
            recording.downloads.append((download.name, await session.download(download.id)))
        if not (held := result.held):
            return result
        decision = await live.decide(held)
        if decision.allow:
            recording.writes.append(held)
        result = await session.release(held.id, decision.allow)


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
