"""Serves the console's first page, which lists what waits for a person and the other tasks, and starts new ones."""

import uuid
from contextlib import suppress
from typing import Annotated, Any

from fastapi import APIRouter, Form, Query, Request
from fastapi.responses import RedirectResponse, Response
from pydantic import BaseModel

from paraphe.agent.api import Id
from paraphe.agent.console.demo_tasks import demo_tasks
from paraphe.agent.console.frame import Frame, PageNumber, Viewer
from paraphe.agent.console.model_field import fault_of_model
from paraphe.agent.models import catalog
from paraphe.contracts.agent import (
    BUNDLED_TARGET,
    MAX_INSTRUCTION,
    SCRIPTED_MODELS,
    TargetInfo,
    TaskRequest,
    TaskState,
)
from paraphe.contracts.events import Actor
from paraphe.service.errors import ConflictError, InputError, NotFoundError
from paraphe.web.translation import _, english_or

TASKS_PER_PAGE = 20


class NewTask(BaseModel):
    instruction: str = ""
    model: str = ""
    target: str = BUNDLED_TARGET
    mandate: bool = False
    routines: bool = False


def add_routes(pages: APIRouter, frame: Frame) -> None:
    tasks = frame.tasks

    def pulse_of(viewer: Actor) -> str:
        """Returns a short text that changes whenever the page would. The page polls it to know when to refresh."""
        under_way = [
            (each.trace.state.id, each.trace.state.steps, each.operator.awaited and each.operator.awaited.seq)
            for each in tasks.attended()
        ]
        return str(
            hash((frame.pulse(viewer), tasks.ended_count, str(frame.batches.rows_left()), str(under_way)))
        )

    async def show(request: Request, viewer: Actor, page: int = 1, **context: Any) -> Response:
        live = "/pulse", pulse_of(viewer)
        ended = await tasks.store.ended(TASKS_PER_PAGE + 1, (page - 1) * TASKS_PER_PAGE)
        targets = await tasks.targets.all()
        return await frame.respond(
            request,
            viewer,
            "inbox.html",
            address="/" if page == 1 else f"/?page={page}",
            live=live,
            under_way=[each.trace.state for each in tasks.attended() if each.operator.awaited is None],
            ended=ended[:TASKS_PER_PAGE],
            page=page,
            has_older=len(ended) > TASKS_PER_PAGE,
            targets=targets,
            with_routines={each.target for each in await tasks.routines.all() if not each.suspended_by},
            demo_tasks=demo_tasks() if any(each.bundled for each in targets) else {},
            scripted_models=SCRIPTED_MODELS,
            models=catalog.available(),
            # The form carries the new task's id, so sending it twice starts one task.
            new_id=uuid.uuid4().hex[:16],
            **context,
        )

    async def latest_unscripted() -> list[TaskState]:
        """Returns the latest task that had a model, if it is recent. Playing a script must not reset the form."""
        recent = await tasks.store.recent(TASKS_PER_PAGE, attended=True)
        return [task for task in recent if task.model not in SCRIPTED_MODELS][:1]

    @pages.get("/pulse")
    async def pulse(viewer: Viewer) -> str:
        return pulse_of(viewer)

    @pages.get("/")
    async def home(
        request: Request,
        viewer: Viewer,
        page: PageNumber = 1,
        like: Annotated[str | None, Query(pattern=r"^[A-Za-z0-9_-]{1,100}$")] = None,
    ) -> Response:
        """Shows the inbox.

        The form is filled in from the task `like`, or else with the latest task's application and model.
        """
        models = catalog.available()
        typed = {"model": "" if models.default in SCRIPTED_MODELS else models.default}
        earlier = [await tasks.store.state(like)] if like else await latest_unscripted()
        for task in earlier:
            typed |= {"target": task.target or "", "instruction": task.instruction if like else ""}
            if not fault_of_model(task.model):
                typed["model"] = task.model
        return await show(request, viewer, page, typed=typed)

    @pages.post("/tasks/{task_id}")
    async def start(
        request: Request, viewer: Viewer, task_id: Id, form: Annotated[NewTask, Form()]
    ) -> Response:
        form.instruction, form.model = form.instruction.replace("\r\n", "\n").strip(), form.model.strip()
        faults = _faults(form, await tasks.targets.all())
        if not faults:
            try:
                await tasks.start(task_id, TaskRequest(**dict(form), attended=True, renewable=True), viewer)
                return RedirectResponse(f"/tasks/{task_id}", 303)
            except ConflictError:
                faults["instruction"] = _(
                    "This form already started another task. Send it again to start this one."
                )
            except InputError as error:
                faults["target"] = english_or(str(error), _("This application must be registered again."))
        return await show(request, viewer, status=422, typed=dict(form), faults=faults)

    @pages.post("/tasks/{task_id}/demo/{name}")
    async def start_demo(viewer: Viewer, task_id: Id, name: str) -> Response:
        demo = demo_tasks().get(name)
        if demo is None:
            raise NotFoundError(_("There is no such scripted task."))
        # A form that is sent again in the other language has other settings, and still leads to its one task.
        with suppress(ConflictError):
            await tasks.start(task_id, demo.request(), viewer)
        return RedirectResponse(f"/tasks/{task_id}", 303)


def _faults(form: NewTask, targets: list[TargetInfo]) -> dict[str, str]:
    """Returns a sentence for each field of the form that is wrong, by the field's name."""
    faults = {}
    if not form.instruction:
        faults["instruction"] = _("Say what the agent should do.")
    elif len(form.instruction) > MAX_INSTRUCTION:
        faults["instruction"] = _("This is too long: keep it to {most} characters.", most=MAX_INSTRUCTION)
    target = next((each for each in targets if each.name == form.target), None)
    if target is None:
        faults["target"] = _("The application that you chose is no longer registered. Choose another.")
    elif form.mandate and not target.takes_mandate:
        faults["mandate"] = _(
            "This application was registered without a list of its operations, so it cannot take a mandate."
        )
    if fault := fault_of_model(form.model):
        faults["model"] = fault
    return faults
