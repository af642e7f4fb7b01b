"""Does one task on a live application, and asks the caller to approve each write."""

import asyncio
import re
import uuid
from dataclasses import dataclass
from pathlib import Path

from paraphe.contracts.agent import (
    MAX_REASON,
    SCRIPTED_MODELS,
    Budgets,
    Decision,
    LiveApplication,
    ModelOptions,
    TaskRequest,
    TaskState,
)
from paraphe.contracts.agent_client import AgentClient, AgentTask
from paraphe.contracts.browser import Download, Held
from paraphe.contracts.events import Event, Mandated
from paraphe.contracts.policy_advice import policy_advice, policy_warnings
from paraphe.contracts.witness import record_in_words
from paraphe.contracts.write_outcomes import WriteTracker
from paraphe.service.errors import InputError
from paraphe.service.files import replace_file
from paraphe.service.settings import Settings
from paraphe.web.outcomes import explain_outcome
from paraphe.workflows import connection
from paraphe.workflows.dialogue import Dialogue, is_no, is_yes
from paraphe.workflows.live_targets import aim_at, is_target_name, live_application


@dataclass
class LiveTask:
    """Holds what the caller asks of `paraphe run`."""

    instruction: str
    target: str | None
    model: str | None
    model_options: ModelOptions
    uploads: list[Path]
    steps: int
    mandate: bool
    downloads_folder: Path
    routines: bool = False


def run_task(task: LiveTask, dialogue: Dialogue) -> TaskState:
    """Runs the task with the caller as its operator, and returns its final state."""
    application = live_application(task.target) if task.target and not is_target_name(task.target) else None
    if task.uploads and application is None:
        raise InputError("--file needs a --target file or URL.")
    if application:
        for warning in policy_warnings(application.policy):
            dialogue.say(warning, "warning")
        application.files = {file.name: file.read_bytes() for file in task.uploads}
    with connection.running_stack(dialogue) as settings:
        return asyncio.run(_run(settings, task, application, dialogue))


async def _run(
    settings: Settings, task: LiveTask, application: LiveApplication | None, dialogue: Dialogue
) -> TaskState:
    async with connection.client(settings, "agent") as agent:
        model = connection.requested_model(task.model) or (await AgentClient(agent).models()).default
        if model in SCRIPTED_MODELS:
            raise InputError(
                "Real work needs a real model: set GEMINI_API_KEY, or OPENAI_BASE_URL with --model openai:NAME."
            )
        request = TaskRequest(
            instruction=task.instruction,
            model=model,
            model_options=task.model_options,
            budgets=Budgets(steps=task.steps),
            attended=True,
            mandate=task.mandate,
            routines=task.routines,
            target=None if application else task.target,
        )
        if application:
            aim_at(request, application)
        running, events = AgentTask(agent, uuid.uuid4().hex[:16], "terminal"), []
        state, writes = await running.create(request), WriteTracker()
        try:
            async for state, event in running.follow():  # noqa: B007 (the last state is the result)
                events.append(event)
                _report_writes(writes, event, dialogue)
                await _handle_event(running, event, task.downloads_folder, dialogue)
        except BaseException:
            await running.cancel()
            raise
    for advice in policy_advice(events):
        dialogue.say(advice.message, "hint")
    return state


def _report_writes(writes: WriteTracker, event: Event, dialogue: Dialogue) -> None:
    """Says what became of each write that this event settles, or what else the gate has stopped."""
    concerned = writes.add(event)
    for write in writes.take_settled():
        request = " ".join([write.method, write.url, *write.operation_names]).strip()
        dialogue.quote(
            "write",
            f"{request}: {explain_outcome(write)}",
            "plain" if write.category == "written" else "warning",
        )
        for line in write.witnessed.records if write.witnessed else ():
            if words := record_in_words(line):
                dialogue.say(f"    {words}{' (not in the database)' * (line.is_made is False)}")
    if concerned is None and event.type == "gate" and event.gate.is_fault:
        dialogue.quote(event.type, event.message, "warning")


async def _handle_event(task: AgentTask, event: Event, downloads_folder: Path, dialogue: Dialogue) -> None:
    """Shows an event to the operator. If the task waits for an answer, asks for it and passes it on."""
    if event.type == "approval":
        await task.decide(event.held.id, await ask_for_decision(event.held, dialogue))
    elif event.type == "mandate":
        await task.sign(await _ask_for_signature(event, dialogue))
    elif event.type == "routine":
        picked = ", ".join(f"{name} = {text!r}" for name, text in event.values.items())
        dialogue.quote("routine", f"{event.name} ({picked})" if event.outcome == "picked" else event.message)
    elif event.type == "login":
        dialogue.say("  The application's login had expired, so Paraphe logged in again.", "warning")
    elif event.type == "question":
        dialogue.quote("the agent asks", event.message, "heading")
        answer = await dialogue.ask("Your answer: ")
        await task.reply(event.seq, answer or "No answer. Change nothing more, and finish.")
    elif event.type == "gate" and (download := event.gate.download):
        dialogue.say(f"  saved {save_download(downloads_folder, download, await task.file(download.id))}")
    elif event.type == "action":
        control = f' "{event.control.name}"' if event.control else ""
        dialogue.quote(f"{event.calls[0].name}{control}", event.message)
    elif event.type in ("warning", "retry"):
        dialogue.quote(event.type, event.message, "warning")


async def _ask_for_signature(mandate: Mandated, dialogue: Dialogue) -> bool:
    dialogue.say(f"\nBefore reading any page, the model asks for this mandate:\n{mandate.message}", "question")
    if records := [line for clause in mandate.clauses for line in clause.records]:
        dialogue.say("\n  ".join(["The database now holds:", *map(record_in_words, records)]), "question")
    promise = {
        "present": "A write that it pins will go without asking, if the database finds the rest of its form unchanged.",
        "unavailable": "The database did not answer, so you will still approve each write.",
        None: "A write that it pins will go without asking, unless its form sends other fields too.",
    }[mandate.witness]
    return await dialogue.confirm(f"Sign it? {promise}")


async def ask_for_decision(held: Held, dialogue: Dialogue) -> Decision:
    """Shows a held write, and returns the operator's decision. A write outside the mandate is asked about twice."""
    dialogue.say(f"\nHeld at the gate:\n{held.description}", "question")
    answer = await dialogue.ask("Send it? y approves; anything else refuses, and is passed on as the reason: ")
    if not is_yes(answer):
        reason = "" if answer is None or is_no(answer) else answer
        return Decision(allow=False, reason=reason[:MAX_REASON])
    if held.mandate == "outside":
        insists = await dialogue.ask("It is outside the mandate. Type `outside` to send it all the same: ")
        return Decision(allow=insists == "outside", outside_mandate=insists == "outside")
    return Decision(allow=True)


def save_download(folder: Path, download: Download, content: bytes) -> Path:
    """Saves a download under a safe name, and returns its path.

    A page chose the name, so it must not leave the folder, hide the file or replace another.
    """
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / (re.sub(r"[^\w.-]", "_", download.name).lstrip(".-")[-60:] or "download")
    while path.exists():
        path = path.with_name(f"{uuid.uuid4().hex[:4]}-{path.name}")
    replace_file(path, content)
    return path
