"""Records which process holds each running task. Only its holder can store a task's events.

A trial agent holds a task for a short lease, which it renews. The live agent's tasks have no lease: there is one live
agent, so whatever it finds running when it starts was left by the one before.
"""

import hashlib
import uuid
from collections.abc import Collection
from dataclasses import dataclass
from datetime import timedelta

from paraphe.service.database import Database

_TAKE_OVER = "UPDATE tasks SET holder = %s, holder_url = NULL, held_until = now() + %s WHERE running"


@dataclass(frozen=True)
class Holder:
    """Describes the process that holds a running task."""

    task_id: str
    id: str | None
    url: str | None
    """This is the address of a trial agent that plays the task. A process that only ends the task gives none."""
    is_live_agent: bool


class Leases:
    """Runs the queries on who holds which task, in the name of this process."""

    def __init__(self, db: Database, seconds: float) -> None:
        self._db, self.length = db, timedelta(seconds=seconds)
        self.own_id = uuid.uuid4().hex
        """This is new at each start, because a process that starts again has forgotten its tasks."""

    async def renew(self, task_ids: Collection[str]) -> list[str]:
        """Extends the leases of these tasks. Returns the ids of those that another process has taken over."""
        rows = await self._db.query(
            "WITH renewed AS (UPDATE tasks SET held_until = now() + %(length)s "
            "WHERE id = ANY(%(ids)s) AND holder = %(own)s AND running AND held_until IS NOT NULL) "
            "SELECT id FROM tasks WHERE id = ANY(%(ids)s) AND holder <> %(own)s",
            {"length": self.length, "ids": list(task_ids), "own": self.own_id},
        )
        return [row["id"] for row in rows]

    async def take_from_last_live_agent(self) -> list[str]:
        statement = "UPDATE tasks SET holder = %s WHERE running AND held_until IS NULL RETURNING id"
        return [row["id"] for row in await self._db.query(statement, (self.own_id,))]

    async def take_expired(self, except_for: Collection[str]) -> list[str]:
        statement = f"{_TAKE_OVER} AND held_until < now() AND id <> ALL(%s) RETURNING id"
        rows = await self._db.query(statement, (self.own_id, self.length, list(except_for)))
        return [row["id"] for row in rows]

    async def take_from(self, holder: Holder) -> bool:
        """Takes one task from a trial agent. Returns False if that agent no longer has it."""
        statement = f"{_TAKE_OVER} AND held_until IS NOT NULL AND id = %s AND holder = %s RETURNING id"
        return bool(await self._db.query(statement, (self.own_id, self.length, holder.task_id, holder.id)))

    async def offer(self, task_id: str, door_key: str) -> None:
        """Tells the other agents that a task waits for a runner, and how to recognise its door's key."""
        statement = "UPDATE tasks SET offered = true, door_key_hash = %s WHERE id = %s"
        await self._db.query(statement, (_hash(door_key), task_id))

    async def withdraw(self, task_id: str) -> None:
        await self._db.query("UPDATE tasks SET offered = false WHERE id = %s", (task_id,))

    async def holder_of_task(self, task_id: str) -> Holder | None:
        """Returns the holder of a task, or None if the task is not running."""
        return await self._find("id = %s", task_id)

    async def holder_of_door(self, key: str) -> Holder | None:
        return await self._find("door_key_hash = %s", _hash(key))

    async def holder_of_an_offer(self, prefix: str) -> Holder | None:
        """Returns another trial agent with a task that waits for a runner, and whose id starts with `prefix`."""
        is_elsewhere = "holder <> %s AND holder_url IS NOT NULL AND held_until > now()"
        return await self._find(f"offered AND starts_with(id, %s) AND {is_elsewhere}", prefix, self.own_id)

    async def _find(self, condition: str, *parameters: object) -> Holder | None:
        """Returns any holder that fits. It is drawn at random, so that a dead one hides no other."""
        statement = f"SELECT id, holder, holder_url, held_until FROM tasks WHERE running AND {condition}"
        for row in await self._db.query(f"{statement} ORDER BY random() LIMIT 1", parameters):
            return Holder(row["id"], row["holder"], row["holder_url"], row["held_until"] is None)
        return None


def _hash(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()
