"""Serves one task's page, which shows what the task waits for, what became of its writes, and who decided."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Request
from fastapi.responses import RedirectResponse, Response

from paraphe.agent.api import Id
from paraphe.agent.console.audit import audit_trail
from paraphe.agent.console.frame import Frame, Text, Viewer, zone_of
from paraphe.agent.tasks.operator_channel import OperatorChannel
from paraphe.contracts.agent import (
    MAX_REASON,
    MAX_REPLY,
    PAGE_PICTURES,
    SCRIPTED_MODELS,
    Decision,
    Renew,
    Reply,
    TaskState,
)
from paraphe.contracts.batches import BatchRow, BatchState
from paraphe.contracts.events import Actor, Answer, Approval, Awaited, Event, Replied, exchanges
from paraphe.contracts.write_outcomes import read_writes
from paraphe.service.errors import ConflictError, InputError
from paraphe.service.server import attachment
from paraphe.web.translation import _

Choice = Annotated[Literal["approve", "refuse"], Form()]
Seq = Annotated[int, Form(ge=1)]
_OUTCOMES = {"approve": "approved", "refuse": "refused"}


@dataclass(frozen=True)
class LateAnswer:
    """Holds an answer that came when its question was no longer waiting."""

    given_instead: Answer | None
    text: str = ""


def add_routes(pages: APIRouter, frame: Frame) -> None:
    tasks = frame.tasks

    def pulse_of(task_id: str, viewer: Actor) -> str:
        """Returns a short text that changes whenever the page would. The page polls it to know when to refresh."""
        left_in_its_batch = frame.batches.rows_left().get(task_id.rpartition("-")[0])
        return f"{tasks.revision(task_id)} {frame.pulse(viewer)} {left_in_its_batch}"

    async def row_of(task: TaskState) -> tuple[BatchState | None, BatchRow | None]:
        """Returns the batch and the row that a task plays, if it plays one."""
        if task.batch is None:
            return None, None
        store, number = frame.batches.store, int(task.id.removeprefix(f"{task.batch}-"))
        [stored] = await store.page(task.batch, number - 1, 1)
        return await store.state(task.batch), stored.row

    async def show(request: Request, viewer: Actor, task_id: str, **context: Any) -> Response:
        live = f"/tasks/{task_id}/pulse", pulse_of(task_id, viewer)
        revision = f"{tasks.revision(task_id)} {viewer.time_zone}"
        trace, asked = await tasks.snapshot(task_id)
        events = [_in_zone(event, viewer) for event in trace.events]
        batch, row = await row_of(trace.task)
        context |= {
            "batch": batch,
            "row": row,
            "task": trace.task,
            "events": events,
            "asked": asked,
            "writes": read_writes(events),
            "exchanges": exchanges(events),
            "audit": audit_trail(trace.task, events, batch),
            "is_scripted": trace.task.model in SCRIPTED_MODELS,
        }
        return await frame.respond(
            request,
            viewer,
            "task.html",
            address=f"/tasks/{task_id}",
            live=live,
            revision=revision,
            **context,
        )

    async def submit_answer(
        request: Request,
        viewer: Actor,
        task_id: str,
        answer: Callable[[OperatorChannel], None],
        is_question: Callable[[Awaited], bool],
        intended: str,
    ) -> Response:
        """Delivers an answer to the task, and redirects to its page.

        If the answer comes too late, the page says so and quotes what was typed. A double click is the exception:
        the same person has already given the `intended` answer, in the same words.
        """
        try:
            answer(await tasks.operator_channel(task_id))
        except ConflictError:
            trace, _asked = await tasks.snapshot(task_id)
            given = next(
                (each for asked, each in reversed(exchanges(trace.events)) if is_question(asked)), None
            )
            form = await request.form()
            typed = str(form.get("text") or form.get("reason") or "")
            if not _is_same_answer(given, intended, typed, viewer):
                return await show(request, viewer, task_id, status=409, late=LateAnswer(given, typed))
        return RedirectResponse(f"/tasks/{task_id}", 303)

    async def ask_again(request: Request, viewer: Actor, task_id: str, faults: dict[str, str]) -> Response:
        return await show(request, viewer, task_id, status=422, typed=dict(await request.form()), faults=faults)

    @pages.get("/tasks/{task_id}")
    async def task(request: Request, viewer: Viewer, task_id: Id) -> Response:
        return await show(request, viewer, task_id)

    @pages.get("/tasks/{task_id}/pulse")
    async def pulse(viewer: Viewer, task_id: Id) -> str:
        return pulse_of(task_id, viewer)

    @pages.post("/tasks/{task_id}/approvals/{held_id}")
    async def decide(
        request: Request,
        viewer: Viewer,
        task_id: Id,
        held_id: Id,
        decision: Choice,
        reason: Text = "",
        outside_mandate: Annotated[bool, Form()] = False,
    ) -> Response:
        if len(reason) > MAX_REASON:
            return await ask_again(request, viewer, task_id, {"reason": _too_long(MAX_REASON)})
        made = Decision(allow=decision == "approve", reason=reason, outside_mandate=outside_mandate)
        try:
            return await submit_answer(
                request,
                viewer,
                task_id,
                lambda operator: operator.decide(held_id, made, viewer),
                lambda asked: isinstance(asked, Approval) and asked.held.id == held_id,
                _OUTCOMES[decision],
            )
        except InputError:
            fault = _("Nothing was sent. To send this write all the same, tick this box.")
            return await ask_again(request, viewer, task_id, {"outside_mandate": fault})

    @pages.post("/tasks/{task_id}/mandate")
    async def sign(request: Request, viewer: Viewer, task_id: Id, decision: Choice) -> Response:
        return await submit_answer(
            request,
            viewer,
            task_id,
            lambda operator: operator.sign(decision == "approve", viewer),
            lambda asked: asked.type == "mandate",
            _OUTCOMES[decision],
        )

    @pages.post("/tasks/{task_id}/reply")
    async def reply(
        request: Request,
        viewer: Viewer,
        task_id: Id,
        text: Text = "",
        question: Annotated[int | None, Form(ge=1)] = None,
    ) -> Response:
        text = text.strip()
        if not text or len(text) > MAX_REPLY:
            fault = _too_long(MAX_REPLY) if text else _("Type an answer.")
            return await ask_again(request, viewer, task_id, {"text": fault})
        return await submit_answer(
            request,
            viewer,
            task_id,
            lambda operator: operator.answer(Reply(text=text, question=question), viewer),
            lambda asked: asked.seq == question,
            text,
        )

    @pages.post("/tasks/{task_id}/renewal")
    async def renew(request: Request, viewer: Viewer, task_id: Id, decision: Choice, overrun: Seq) -> Response:
        return await submit_answer(
            request,
            viewer,
            task_id,
            lambda operator: operator.renew(Renew(allow=decision == "approve", overrun=overrun), viewer),
            lambda asked: asked.seq == overrun,
            _OUTCOMES[decision],
        )

    @pages.post("/tasks/{task_id}/cancel")
    async def cancel(viewer: Viewer, task_id: Id) -> Response:
        await tasks.cancel(task_id, viewer)
        return RedirectResponse(f"/tasks/{task_id}", 303)

    @pages.get("/tasks/{task_id}/audit.json")
    async def audit(task_id: Id) -> Response:
        trail = await tasks.events(task_id)
        return attachment(f"audit-{task_id}.json", trail.model_dump_json(indent=1).encode())

    @pages.get("/tasks/{task_id}/files/{file_id}")
    async def file(task_id: Id, file_id: Id) -> Response:
        name, content = await tasks.store.file(task_id, file_id)
        if file_id.startswith(PAGE_PICTURES):
            return Response(content, media_type="image/png")
        return attachment(name, content)


def _is_same_answer(given: Answer | None, intended: str, typed: str, viewer: Actor) -> bool:
    if given is None or given.by is None or given.by.operator != viewer.operator:
        return False
    if isinstance(given, Replied):
        return given.message == intended
    return (given.outcome, given.message.strip()) == (intended, typed.strip())


def _too_long(most: int) -> str:
    return _("This is too long: keep it to {most} characters.", most=most)


def _in_zone(event: Event, viewer: Actor) -> Event:
    return event.model_copy(update={"at": event.at and event.at.astimezone(zone_of(viewer))})
