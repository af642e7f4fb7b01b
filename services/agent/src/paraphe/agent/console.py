"""The operator's pages: give a task, watch it, decide on each write."""

import uuid
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import FastAPI, Form, Query, Request
from fastapi.responses import RedirectResponse, Response

from paraphe.agent.api import Id
from paraphe.agent.models import catalog
from paraphe.agent.tasks import Tasks
from paraphe.contracts.agent import DEFAULT_MODEL, SCRIPTED_MODELS, Decision, Reply, TaskRequest
from paraphe.contracts.events import Actor
from paraphe.service.errors import InputError
from paraphe.service.server import attachment
from paraphe.web.login import page_router
from paraphe.web.pages import Pages

PAGES = Pages(Path(__file__).with_name("templates"))
TASKS_PER_PAGE = 30
Text = Annotated[str, Form()]


def add_console(app: FastAPI, tasks: Tasks, token: str) -> None:
    pages = page_router(app, PAGES, token, "agent")

    def back_to(task_id: str) -> Response:
        return RedirectResponse(f"/tasks/{task_id}", 303)

    @pages.get("/")
    async def home(request: Request, page: Annotated[int, Query(ge=1, le=100_000)] = 1) -> Response:
        past = await tasks.store.recent(TASKS_PER_PAGE, (page - 1) * TASKS_PER_PAGE, attended=True)
        models = catalog.available()
        # The form carries the new task's id, so sending it twice starts one task.
        form: dict[str, Any] = {
            "new_id": uuid.uuid4().hex[:16],
            "model": DEFAULT_MODEL if models.gemini else "",
            "models": models,
        }
        return PAGES.respond(
            request, "home.html", tasks=past, page=page, more=len(past) == TASKS_PER_PAGE, **form
        )

    @pages.post("/tasks/{task_id}")
    async def start(task_id: Id, instruction: Text, model: Text) -> Response:
        if model in SCRIPTED_MODELS:
            raise InputError(f"{model} only plays a suite's scripts. Real work needs a real model.", "model")
        await tasks.start(
            task_id,
            TaskRequest(instruction=instruction.replace("\r\n", "\n"), model=model.strip(), attended=True),
            Actor(via="console"),
        )
        return back_to(task_id)

    @pages.get("/tasks/{task_id}")
    async def show(request: Request, task_id: Id) -> Response:
        trace = await tasks.events(task_id)
        running = trace.task.status == "running"
        live = (f"/tasks/{task_id}/pulse", str(len(trace.events))) if running else None
        waiting = trace.events[-1] if running and trace.events else None
        return PAGES.respond(
            request, "task.html", task=trace.task, events=trace.events, waiting=waiting, live=live
        )

    @pages.get("/tasks/{task_id}/pulse")
    async def pulse(task_id: Id) -> str:
        return str(await tasks.store.count_events(task_id))

    @pages.post("/tasks/{task_id}/approvals/{held_id}")
    async def decide(
        task_id: Id,
        held_id: Id,
        decision: Annotated[Literal["approve", "refuse"], Form()],
        reason: Text = "",
        outside_mandate: Annotated[bool, Form()] = False,
    ) -> Response:
        made = Decision(allow=decision == "approve", reason=reason, outside_mandate=outside_mandate)
        (await tasks.operator(task_id)).decide(held_id, made, Actor(via="console"))
        await tasks.events(task_id, await tasks.store.count_events(task_id), wait=0.3)
        return back_to(task_id)

    @pages.post("/tasks/{task_id}/reply")
    async def reply(task_id: Id, text: Text) -> Response:
        (await tasks.operator(task_id)).answer(Reply(text=text), Actor(via="console"))
        return back_to(task_id)

    @pages.post("/tasks/{task_id}/cancel")
    async def cancel(task_id: Id) -> Response:
        await tasks.cancel(task_id)
        return back_to(task_id)

    @pages.get("/tasks/{task_id}/audit.json")
    async def audit(task_id: Id) -> Response:
        return attachment(
            f"audit-{task_id}.json", (await tasks.events(task_id)).model_dump_json(indent=1).encode()
        )

    @pages.get("/tasks/{task_id}/files/{file_id}")
    async def file(task_id: Id, file_id: Id) -> Response:
        name, content = await tasks.store.file(task_id, file_id)
        return (
            Response(content, media_type="image/png")
            if file_id.startswith("page-")
            else attachment(name, content)
        )

    app.include_router(pages)
