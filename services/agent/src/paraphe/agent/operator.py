"""Where a task waits for a person, or for the program that stands for one."""

import asyncio

from paraphe.agent.ending import OutageError
from paraphe.agent.trace import Trace
from paraphe.contracts.agent import Decision
from paraphe.contracts.browser import Held
from paraphe.contracts.events import Approval, Decided, Paused, Question, Replied
from paraphe.service.errors import ConflictError


class Operator:
    def __init__(self, trace: Trace, patience: float) -> None:
        self._trace, self._patience = trace, patience
        self._decision: asyncio.Future[Decision] = asyncio.Future()
        self._reply: asyncio.Future[str] = asyncio.Future()
        self.go = asyncio.Event()
        self.pending: Held | None = None
        self.question: str | None = None

    async def wait_for_start(self) -> None:
        try:
            await asyncio.wait_for(self.go.wait(), self._patience)
        except TimeoutError:
            raise OutageError(f"The task was paused, and not started within {self._patience:g} s.") from None

    async def pause(self) -> None:
        self.go.clear()
        await self._trace.add(Paused())
        await self.wait_for_start()

    async def approve(self, held: Held) -> Decision:
        self._decision, self.pending = asyncio.Future(), held
        try:
            await self._trace.add(Approval(message=held.description, held=held))
            decision = await asyncio.wait_for(self._decision, self._patience)
        except TimeoutError:
            message = f"The operator gave no decision within {self._patience:g} s, so nothing was sent."
            await self._trace.add(Decided(outcome="refused", message=message, held=held))
            raise OutageError(message) from None
        finally:
            self.pending = None
        await self._trace.add(
            Decided(outcome="approved" if decision.allow else "refused", message=decision.reason, held=held)
        )
        return decision

    async def ask(self, question: str) -> str:
        self._reply, self.question = asyncio.Future(), question
        try:
            await self._trace.add(Question(message=question))
            reply = await asyncio.wait_for(self._reply, self._patience)
        except TimeoutError:
            raise OutageError(f"The operator did not answer within {self._patience:g} s.") from None
        finally:
            self.question = None
        await self._trace.add(Replied(message=reply))
        return reply

    def decide(self, held_id: str, decision: Decision) -> None:
        """A decision names its request, so a late or repeated one cannot release another."""
        if self.pending is None or self.pending.id != held_id or self._decision.done():
            raise ConflictError(f"Request {held_id} is not waiting for a decision.")
        self._decision.set_result(decision)

    def answer(self, text: str) -> None:
        if self.question is None or self._reply.done():
            raise ConflictError("The agent is not waiting for an answer.")
        self._reply.set_result(text)
