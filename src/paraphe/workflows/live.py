"""`paraphe run`: one task on the live application, with the operator at the terminal."""

import asyncio
import re
import uuid
from pathlib import Path

from paraphe.contracts.advice import policy_advice, policy_warnings
from paraphe.contracts.agent import SCRIPTED_MODELS, TARGET_NAME, Budgets, Decision, ModelOptions, TaskRequest
from paraphe.contracts.agent_client import AgentTask
from paraphe.contracts.browser import Download, Held, SessionRequest
from paraphe.contracts.events import Event
from paraphe.contracts.target import Site, Target
from paraphe.contracts.wire import origin_of
from paraphe.evaluator.suites.loading import load_target
from paraphe.evaluator.suites.sources import Disk, bundled
from paraphe.service.errors import InputError
from paraphe.service.settings import Settings
from paraphe.workflows import connection
from paraphe.workflows.terminal import INCONCLUSIVE, ask, is_yes, quote, say


def run(
    instruction: str,
    target: str | None,
    model: str | None,
    options: ModelOptions,
    files: list[Path],
    steps: int,
    mandate: bool,
    out: Path,
) -> int:
    registered = target if target and is_a_name(target) else None
    session = live_session(target) if target and not registered else None
    if files and session is None:
        raise InputError("--file needs a --target file or URL.")
    if session:
        for warning in policy_warnings(session.policy):
            say(warning, "yellow")
        session.files = {file.name: file.read_bytes() for file in files}
    with connection.running_stack() as settings:
        budgets = Budgets(steps=steps)
        return asyncio.run(
            _run(settings, instruction, registered, session, model, options, budgets, mandate, out)
        )


def is_a_name(target: str) -> bool:
    """Of an application that the agent knows: its own, or a registered one."""
    return target in bundled("targets") or (
        bool(re.fullmatch(TARGET_NAME, target)) and not Path(target).is_file()
    )


def live_session(target: str) -> SessionRequest:
    """From a URL or a target file."""
    if origin_of(target):
        return Target(live=(site := Site(url=target))).session(site, None)
    application = load_target(target, Disk(), None)
    return application.session(application.target.live)


async def _run(
    settings: Settings,
    instruction: str,
    target: str | None,
    session: SessionRequest | None,
    model: str | None,
    options: ModelOptions,
    budgets: Budgets,
    mandate: bool,
    out: Path,
) -> int:
    async with connection.client(settings, "agent") as agent:
        model = await connection.choose_model(agent, model)
        if model in SCRIPTED_MODELS:
            raise InputError(
                "Real work needs a real model: set GEMINI_API_KEY, or OPENAI_BASE_URL with --model openai:NAME."
            )
        task, events = AgentTask(agent, uuid.uuid4().hex[:16], "terminal"), []
        request = TaskRequest(
            instruction=instruction,
            model=model,
            model_options=options,
            budgets=budgets,
            attended=True,
            mandate=mandate,
            session=session,
            target=target,
        )
        state = await task.create(request)
        try:
            async for state, event in task.follow():  # noqa: B007 (the last state is the result)
                events.append(event)
                await _attend(task, event, out)
        except BaseException:
            await task.cancel()
            raise
    for advice in policy_advice(events):
        say(advice.message, "yellow")
    quote("answer" if state.status == "finished" else state.status, state.answer or state.message, "bold")
    return {"finished": 0, "failed": 1}.get(state.status, INCONCLUSIVE)


async def _attend(task: AgentTask, event: Event, out: Path) -> None:
    if event.type == "approval":
        await task.decide(event.held.id, await decide(event.held))
    elif event.type == "mandate":
        say(f"\nBefore reading any page, the model asks for this mandate:\n{event.message}", "bold yellow")
        await task.sign(
            is_yes(await ask("Sign it? A write that it pins entirely will go without asking. [y/N] "))
        )
    elif event.type == "gate" and event.gate.type == "allowed":
        quote("write", event.message)
    elif event.type == "question":
        quote("the agent asks", event.message, "bold")
        await task.reply(event.seq, await ask("Your answer: ") or "No answer. Change nothing more, and finish.")
    elif event.type == "gate" and event.gate.download:
        say(f"  saved {_save(out, event.gate.download, await task.file(event.gate.download.id))}")
    elif event.type == "action":
        control = f' "{event.control.name}"' if event.control else ""
        quote(f"{event.calls[0].name}{control}", event.message)
    elif event.type in ("warning", "retry") or (event.type == "gate" and event.gate.is_fault):
        quote(event.type, event.message, "yellow")


async def decide(held: Held) -> Decision:
    say(f"\nHeld at the gate:\n{held.description}", "bold yellow")
    answer = await ask("Send it? y approves; anything else refuses, and is passed on as the reason: ")
    reason = "" if answer is None or is_yes(answer) or answer.lower() in ("n", "no", "non") else answer
    if is_yes(answer) and held.mandate == "outside":
        insists = await ask("It is outside the mandate. Type `outside` to send it all the same: ") == "outside"
        return Decision(allow=insists, outside_mandate=insists)
    return Decision(allow=is_yes(answer), reason=reason[:2000])


def _save(folder: Path, download: Download, content: bytes) -> Path:
    """A page chose the name: it must not leave the folder, hide the file, or replace another."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / (re.sub(r"[^\w.-]", "_", download.name).lstrip(".-")[-60:] or "download")
    while path.exists():
        path = path.with_name(f"{uuid.uuid4().hex[:4]}-{path.name}")
    path.write_bytes(content)
    return path
