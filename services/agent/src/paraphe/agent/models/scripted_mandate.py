"""States the mandate that a script was written with."""

from typing import Any

from paraphe.agent.models.history import History, Turn
from paraphe.contracts.events import Call
from paraphe.contracts.mandates import Grant


class ScriptedMandate:
    """Stands in for a model, and answers with the grants that it was given."""

    def __init__(self, grants: list[Grant]) -> None:
        self._writes: dict[str, list[dict[str, Any]]] = {}
        for grant in grants:
            entry: dict[str, Any] = grant.values | {"times": grant.times}
            for value, columns in grant.where.items():
                entry.setdefault("where", []).extend(f"{value}.{name}={text}" for name, text in columns.items())
            self._writes.setdefault(grant.operation, []).append(entry)

    async def reply(self, history: History) -> Turn:
        return Turn([Call(name="mandate", args=self._writes)])

    async def aclose(self) -> None:
        pass
