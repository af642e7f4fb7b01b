"""Where a task waits for a person, or for the program that stands for one."""

import asyncio

from paraphe.agent.ending import DeclinedError, OutageError
from paraphe.agent.trace import Trace
from paraphe.contracts.agent import Decision
from paraphe.contracts.browser import Held
from paraphe.contracts.events import Approval, Decided, Mandated, Paused, Question, Replied, Signed
from paraphe.service.errors import ConflictError, InputError


class Operator:
    def __init__(self, trace: Trace, patience: float) -> None:
        self._trace, self._patience = trace, patience
        self._decision: asyncio.Future[Decision] = asyncio.Future()
        self._reply: asyncio.Future[str] = asyncio.Future()
        self._signature: asyncio.Future[bool] | None = None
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

    async def submit(self, mandate: Mandated, to_sign: bool) -> None:
        if not to_sign:
            return await self._trace.add(mandate)
        self._signature = asyncio.Future()
        await self._trace.add(mandate)
        try:
            is_signed = await asyncio.wait_for(self._signature, self._patience)
        except TimeoutError:
            raise OutageError(f"The operator did not sign the mandate within {self._patience:g} s.") from None
        await self._trace.add(Signed(outcome="approved" if is_signed else "refused"))
        if not is_signed:
            raise DeclinedError("The operator did not sign the mandate, so nothing was done.")
        return None

    def sign(self, allow: bool) -> None:
        if self._signature is None or self._signature.done():
            raise ConflictError("No mandate is waiting to be signed.")
        self._signature.set_result(allow)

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
        if decision.allow and self.pending.mandate == "outside" and not decision.outside_mandate:
            raise InputError(
                "This write is outside the mandate. To send it all the same, say so.", "outside_mandate"
            )
        self._decision.set_result(decision)

    def answer(self, text: str) -> None:
        if self.question is None or self._reply.done():
            raise ConflictError("The agent is not waiting for an answer.")
        self._reply.set_result(text)
