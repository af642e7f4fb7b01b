"""Defines the agent's `/v1` routes."""

from collections.abc import AsyncIterator
from typing import Annotated, Literal

from fastapi import APIRouter, Depends, HTTPException, Path, Query, Request
from fastapi.responses import Response

from paraphe.agent.models import catalog
from paraphe.agent.peers import HeldElsewhereError
from paraphe.agent.supervisor import Supervisor
from paraphe.contracts.agent import (
    STEP_PICTURES,
    TARGET_NAME,
    Decision,
    EventPage,
    LiveApplication,
    Models,
    NewOperator,
    OperatorInfo,
    OperatorKey,
    Renew,
    Reply,
    TargetInfo,
    TaskRequest,
    TaskState,
)
from paraphe.contracts.browser import Held, Release
from paraphe.contracts.events import Actor
from paraphe.service.errors import ConflictError, ServiceError
from paraphe.service.server import attachment, replica_url

Id = Annotated[str, Path(pattern=r"^[A-Za-z0-9_-]{1,100}$")]
TargetName = Annotated[str, Path(pattern=TARGET_NAME)]


def _api_caller(
    via: Annotated[Literal["api", "terminal"], Query(description="For the audit trail.")] = "api",
) -> Actor:
    return Actor(via=via)


ApiCaller = Annotated[Actor, Depends(_api_caller)]


def redirect_to_holders(api: APIRouter, tasks: Supervisor) -> None:
    """Makes the routes that are added from now on answer 307 for a task that another agent holds."""

    async def redirect(request: Request) -> AsyncIterator[None]:
        # A process that starts again may have the address of the one that held the task.
        if request.query_params.get("holder") not in (None, "", tasks.leases.own_id):
            raise ServiceError("The agent that held this task has stopped.")
        try:
            yield
        except HeldElsewhereError as error:
            there = request.url.include_query_params(holder=error.holder.id or "")
            raise HTTPException(
                307, str(error), {"Location": f"{error.url}{there.path}?{there.query}"}
            ) from None

    api.dependencies.append(Depends(redirect))


def add_task_routes(api: APIRouter, tasks: Supervisor) -> None:
    @api.get("/models")
    async def models() -> Models:
        return catalog.available()

    @api.get("/tasks")
    async def list_tasks(
        limit: Annotated[int, Query(ge=1, le=1000)] = 50, offset: Annotated[int, Query(ge=0, lt=2**31)] = 0
    ) -> list[TaskState]:
        return await tasks.store.recent(limit, offset)

    @api.put("/tasks/{task_id}")
    async def create(task_id: Id, request: TaskRequest, by: ApiCaller, received: Request) -> TaskState:
        """Starts a task. Sending the same request again starts nothing."""
        return await tasks.start(task_id, request, by, replica_url(received))

    @api.get("/tasks/{task_id}")
    async def state(task_id: Id) -> TaskState:
        return await tasks.store.state(task_id)

    @api.delete("/tasks/{task_id}", status_code=204)
    async def delete(task_id: Id) -> None:
        """Stops a task if it is running, and erases its trace."""
        await tasks.cancel(task_id)
        await tasks.store.delete(task_id)

    @api.get("/tasks/{task_id}/events")
    async def events(
        task_id: Id,
        after: Annotated[int, Query(ge=0, lt=2**31)] = 0,
        wait: Annotated[float, Query(ge=0, le=60)] = 0,
        until: Annotated[list[str] | None, Query()] = None,
    ) -> EventPage:
        """Returns the task's events after event number `after`. With `wait`, waits up to that many seconds for
        a new one.

        With `until`, only an event of one of those types, or the task's last event, ends the wait.
        """
        return await tasks.events(task_id, after, wait, until or ())

    @api.post("/tasks/{task_id}/start", status_code=204)
    async def start(task_id: Id) -> None:
        """Lets a paused task go on."""
        (await tasks.operator_channel(task_id)).may_proceed.set()

    @api.get("/tasks/{task_id}/approvals")
    async def approvals(task_id: Id) -> list[Held]:
        """Returns the write that waits for a decision, in a list that is empty if there is none."""
        try:
            pending = (await tasks.operator_channel(task_id)).pending
        except ConflictError:
            return []
        return [pending] if pending else []

    @api.post("/tasks/{task_id}/approvals/{held_id}", status_code=204)
    async def decide(task_id: Id, held_id: Id, decision: Decision, by: ApiCaller) -> None:
        (await tasks.operator_channel(task_id)).decide(held_id, decision, by)

    @api.post("/tasks/{task_id}/mandate", status_code=204)
    async def sign(task_id: Id, signature: Release, by: ApiCaller) -> None:
        """Signs the mandate of an attended task, or ends the task by declining it."""
        (await tasks.operator_channel(task_id)).sign(signature.allow, by)

    @api.post("/tasks/{task_id}/reply", status_code=204)
    async def reply(task_id: Id, reply: Reply, by: ApiCaller) -> None:
        (await tasks.operator_channel(task_id)).answer(reply, by)

    @api.post("/tasks/{task_id}/renewal", status_code=204)
    async def renew(task_id: Id, choice: Renew, by: ApiCaller) -> None:
        """Gives a renewable task its budgets again, or lets it fail."""
        (await tasks.operator_channel(task_id)).renew(choice, by)

    @api.post("/tasks/{task_id}/cancel")
    async def cancel(task_id: Id, by: ApiCaller) -> TaskState:
        return await tasks.cancel(task_id, by)

    @api.delete("/tasks/{task_id}/pictures", status_code=204)
    async def forget_pictures(task_id: Id) -> None:
        """Erases the pictures that the task kept because of its `pictures` option."""
        await tasks.store.forget_files(task_id, STEP_PICTURES)

    @api.get("/tasks/{task_id}/files/{file_id}", response_class=Response)
    async def file(task_id: Id, file_id: Id) -> Response:
        """Returns one of the task's files, which is a download or a picture of a page."""
        return attachment(*await tasks.store.file(task_id, file_id))


def add_live_routes(api: APIRouter, tasks: Supervisor) -> None:
    @api.get("/targets")
    async def list_targets() -> list[TargetInfo]:
        return await tasks.targets.all()

    @api.put("/targets/{name}")
    async def register(name: TargetName, application: LiveApplication, check: bool = False) -> TargetInfo:
        """Registers an application under a name. With `check`, it is registered only if its login and its database work."""
        return await tasks.targets.register(name, application, check)

    @api.delete("/targets/{name}", status_code=204)
    async def remove(name: TargetName) -> None:
        await tasks.targets.remove(name)

    @api.get("/operators")
    async def list_operators() -> list[OperatorInfo]:
        return await tasks.accounts.all()

    @api.post("/operators", status_code=201)
    async def add_operator(operator: NewOperator) -> OperatorKey:
        """Adds an operator and returns their personal key. The key opens the console, and not this API."""
        return await tasks.accounts.add(operator.name)

    @api.delete("/operators/{name}", status_code=204)
    async def revoke(name: str) -> None:
        await tasks.accounts.revoke(name)
