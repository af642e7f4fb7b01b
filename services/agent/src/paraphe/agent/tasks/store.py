"""Stores tasks, their events and their files in Postgres."""

import asyncio
from typing import NamedTuple

from paraphe.agent.tasks.leases import Leases
from paraphe.contracts.agent import EventPage, TaskState
from paraphe.contracts.events import Event
from paraphe.service.database import Database
from paraphe.service.errors import ConflictError, NotFoundError

_POLL = 0.2


class TakenOverError(ConflictError):
    """Another agent has taken the task over, and will end it."""


class StoredFile(NamedTuple):
    name: str
    content: bytes


class TaskStore:
    """Runs the queries on the `tasks`, `events` and `files` tables."""

    def __init__(self, db: Database, leases: Leases) -> None:
        self._db, self.leases = db, leases

    async def create(self, state: TaskState, fingerprint: str, attended: bool, own_url: str | None) -> bool:
        """Stores a new task and returns True. A trial agent gives its `own_url`, and gets a lease.

        Returns False if the same task already exists, and raises ConflictError if another has its id.
        """
        lease = self.leases.length if own_url else None
        created = await self._db.query(
            "INSERT INTO tasks (id, fingerprint, attended, state, holder, holder_url, held_until) "
            "VALUES (%s, %s, %s, %s, %s, %s, now() + %s::interval) ON CONFLICT DO NOTHING RETURNING id",
            (state.id, fingerprint, attended, state.model_dump_json(), self.leases.own_id, own_url, lease),
        )
        same = "SELECT id FROM tasks WHERE id = %s AND fingerprint = %s"
        if not created and not await self._db.query(same, (state.id, fingerprint)):
            raise ConflictError(f"Task {state.id} already exists, with other settings. Use a new id.")
        return bool(created)

    async def append(self, state: TaskState, events: list[Event], sealed_recovery: bytes | None) -> None:
        """Stores a task's state with its new events. Raises TakenOverError if this process no longer holds it.

        Repeating the call is harmless. It is one statement, so that a task is never seen as ended without its
        last event.
        """
        numbers, texts = [event.seq for event in events], [event.model_dump_json() for event in events]
        is_running = state.status == "running"
        saved = await self._db.query(
            "WITH saved AS (UPDATE tasks SET state = %s, running = %s, sealed_recovery = %s "
            "WHERE id = %s AND holder = %s RETURNING id), "
            "added AS (INSERT INTO events SELECT id, seq, event::json "
            "FROM saved, unnest(%s::int[], %s::text[]) AS new (seq, event) ON CONFLICT DO NOTHING) "
            "SELECT id FROM saved",
            (
                state.model_dump_json(),
                is_running,
                sealed_recovery if is_running else None,
                state.id,
                self.leases.own_id,
                numbers,
                texts,
            ),
        )
        if not saved:
            raise TakenOverError(f"Another agent has taken over task {state.id}.")

    async def state(self, task_id: str) -> TaskState:
        for row in await self._db.query("SELECT state FROM tasks WHERE id = %s", (task_id,)):
            return TaskState.model_validate(row["state"])
        raise NotFoundError(f"No task {task_id}.")

    async def recent(self, limit: int, offset: int = 0, attended: bool | None = None) -> list[TaskState]:
        rows = await self._db.query(
            "SELECT state FROM tasks WHERE attended = coalesce(%s, attended) ORDER BY created_at DESC LIMIT %s OFFSET %s",
            (attended, limit, offset),
        )
        return [TaskState.model_validate(row["state"]) for row in rows]

    async def ended(self, limit: int, offset: int) -> list[TaskState]:
        """Returns the attended tasks that have ended, newest first."""
        rows = await self._db.query(
            "SELECT state FROM tasks WHERE attended AND NOT running ORDER BY created_at DESC LIMIT %s OFFSET %s",
            (limit, offset),
        )
        return [TaskState.model_validate(row["state"]) for row in rows]

    async def wait_for_end(self, task_id: str) -> None:
        while await self.leases.holder_of_task(task_id):
            await asyncio.sleep(_POLL)

    async def sealed_recovery(self, task_id: str) -> bytes:
        rows = await self._db.query("SELECT sealed_recovery FROM tasks WHERE id = %s", (task_id,))
        return bytes(rows[0]["sealed_recovery"] or b"")

    async def page(self, task_id: str, after: int) -> EventPage:
        """Returns a task's state and its events after number `after`.

        It is one statement, so that both are of the same moment.
        """
        events = "SELECT event FROM events WHERE task_id = id AND seq > %s ORDER BY seq"
        for row in await self._db.query(
            f"SELECT state, array({events}) FROM tasks WHERE id = %s", (after, task_id)
        ):
            return EventPage(task=row["state"], events=row["array"])
        raise NotFoundError(f"No task {task_id}.")

    async def keep_file(self, task_id: str, file_id: str, name: str, content: bytes) -> None:
        await self._db.query(
            "INSERT INTO files VALUES (%s, %s, %s, %s) ON CONFLICT DO NOTHING",
            (task_id, file_id, name, content),
        )

    async def file(self, task_id: str, file_id: str) -> StoredFile:
        for row in await self._db.query(
            "SELECT * FROM files WHERE task_id = %s AND id = %s", (task_id, file_id)
        ):
            return StoredFile(row["name"], row["content"])
        raise NotFoundError(f"Task {task_id} has no file {file_id}.")

    async def forget_files(self, task_id: str, prefix: str) -> None:
        await self._db.query("DELETE FROM files WHERE task_id = %s AND starts_with(id, %s)", (task_id, prefix))

    async def delete(self, task_id: str) -> None:
        await self._db.query("DELETE FROM tasks WHERE id = %s", (task_id,))
