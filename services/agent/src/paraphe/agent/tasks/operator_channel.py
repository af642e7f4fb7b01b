"""Lets a task wait for its operator, who is a person or a program that stands in for one.

`Settings.approval_timeout` limits each wait.
"""

import asyncio
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from typing import Literal

from paraphe.agent.tasks import metrics
from paraphe.agent.tasks.ending import BudgetError, DeclinedError, OutageError
from paraphe.agent.tasks.trace import Trace
from paraphe.contracts.agent import Decision, Renew, Reply
from paraphe.contracts.browser import Held
from paraphe.contracts.events import (
    Actor,
    Answer,
    Approval,
    Awaited,
    Decided,
    Mandated,
    Overrun,
    Paused,
    Question,
    Renewal,
    Replied,
    Signed,
)
from paraphe.service.errors import ConflictError, InputError


class OperatorChannel:
    """Carries a task's requests to its operator, and the answers back.

    The task asks one thing at a time. An answer names what it answers, so a late answer cannot reach another
    request.
    """

    def __init__(self, trace: Trace, timeout: float, announce: Callable[[Awaited], None] | None = None) -> None:
        self._trace, self._timeout, self._announce = trace, timeout, announce
        self._answer: asyncio.Future[Answer] = asyncio.Future()
        self.may_proceed = asyncio.Event()
        """Setting this event lets a paused task go on."""
        self.awaited: Awaited | None = None
        """This is the request that waits for an answer now, if there is one."""
        self._standing_refusal: str | None = None

    @property
    def pending(self) -> Held | None:
        """Returns the write that waits for a decision, if there is one."""
        return self.awaited.held if isinstance(self.awaited, Approval) else None

    # The task calls the following methods, which wait for an answer.

    async def wait_for_start(self) -> None:
        try:
            await asyncio.wait_for(self.may_proceed.wait(), self._timeout)
        except TimeoutError:
            raise OutageError(f"The task was paused, and not started within {self._timeout:g} s.") from None

    async def pause(self) -> None:
        self.may_proceed.clear()
        await self._trace.add(Paused())
        await self.wait_for_start()

    async def submit(self, mandate: Mandated) -> None:
        """Waits for the operator to sign a mandate. Raises if they decline it or do not answer in time."""
        signature = await self._wait_for(mandate)
        if not isinstance(signature, Signed):
            raise OutageError(f"The operator did not sign the mandate within {self._timeout:g} s.")
        if signature.outcome != "approved":
            raise DeclinedError("The operator did not sign the mandate, so nothing was done.")

    async def approve(self, held: Held, picture: str | None = None) -> Decision:
        """Waits for the operator's decision on a held write. Raises OutageError if none comes in time."""
        if reason := self._standing_refusal:
            await self._trace.add(Decided(outcome="refused", message=reason, held=held))
            return Decision(allow=False, reason=reason)
        decided = await self._wait_for_decision(Approval(message=held.description, held=held, picture=picture))
        if not isinstance(decided, Decided):
            message = f"The operator gave no decision within {self._timeout:g} s, so nothing was sent."
            await self._trace.add(Decided(outcome="expired", message=message, held=held))
            raise OutageError(message)
        return Decision(allow=decided.outcome == "approved", reason=decided.message)

    async def ask(self, question: str) -> str:
        reply = await self._wait_for(Question(message=question))
        if reply is None:
            raise OutageError(f"The operator did not answer within {self._timeout:g} s.")
        return reply.message

    async def renews(self, spent: BudgetError) -> bool:
        """Asks the operator to renew the task's budgets, and returns whether they did."""
        renewal = await self._wait_for(Overrun(outcome=spent.budget, message=str(spent)))
        return isinstance(renewal, Renewal) and renewal.outcome == "approved"

    async def _wait_for_decision(self, asked: Approval) -> Answer | None:
        """Waits for the decision on a held write, and measures that wait."""
        operator = "person" if self._announce else "program"  # Only a person's tasks are announced.
        start, decision = time.monotonic(), "none"
        try:
            with metrics.HELD_WRITES.labels(operator).track_inprogress():
                answer = await self._wait_for(asked)
            decision = answer.outcome if isinstance(answer, Decided) else "expired"
            return answer
        finally:
            metrics.HELD_WRITE_WAIT.labels(operator, decision).observe(time.monotonic() - start)

    async def _wait_for(self, asked: Awaited) -> Answer | None:
        """Records a request and returns its answer, or None if time runs out.

        The answer is stored before the task can act on it.
        """
        asked.deadline = datetime.now(UTC) + timedelta(seconds=self._timeout)
        self._answer, self.awaited = asyncio.Future(), asked
        try:
            await self._trace.add(asked)
            if self._announce:
                self._announce(asked)
            await asyncio.wait([self._answer], timeout=self._timeout)
        finally:
            self.awaited = None
        await self._trace.save()
        return self._answer.result() if self._answer.done() else None

    # The routes call the following methods, which deliver an answer.

    def decide(self, held_id: str, decision: Decision, by: Actor) -> None:
        held = self.pending
        if held is None or held.id != held_id:
            raise ConflictError(f"Request {held_id} is not waiting for a decision.")
        if decision.allow and held.mandate == "outside" and not decision.outside_mandate:
            raise InputError(
                "This write is outside the mandate. To send it all the same, set `outside_mandate` to true.",
                "outside_mandate",
            )
        self._deliver_answer(
            Decided(outcome=_outcome(decision.allow), message=decision.reason, held=held, by=by)
        )

    def refuse_writes(self, reason: str) -> None:
        """Refuses the write that waits, and each later one until `ask_about_writes` is called."""
        self._standing_refusal = reason
        if held := self.pending:
            self._deliver_answer(Decided(outcome="refused", message=reason, held=held))

    def ask_about_writes(self) -> None:
        """Lets writes reach the operator again, after `refuse_writes`."""
        self._standing_refusal = None

    def sign(self, allow: bool, by: Actor) -> None:
        if not isinstance(self.awaited, Mandated):
            raise ConflictError("No mandate is waiting to be signed.")
        self._deliver_answer(Signed(outcome=_outcome(allow), by=by))

    def answer(self, reply: Reply, by: Actor) -> None:
        if not isinstance(self.awaited, Question):
            raise ConflictError("The agent is not waiting for an answer.")
        if reply.question not in (None, self.awaited.seq):
            raise ConflictError(
                f"The agent waits for an answer to question {self.awaited.seq}, not {reply.question}."
            )
        self._deliver_answer(Replied(message=reply.text, by=by))

    def renew(self, choice: Renew, by: Actor) -> None:
        if not isinstance(self.awaited, Overrun) or self.awaited.seq != choice.overrun:
            raise ConflictError(f"Event {choice.overrun} is not waiting for a renewal.")
        self._deliver_answer(Renewal(outcome=_outcome(choice.allow), by=by))

    def _deliver_answer(self, answer: Answer) -> None:
        self.awaited = None
        self._trace.keep(answer)
        self._answer.set_result(answer)


def _outcome(allow: bool) -> Literal["approved", "refused"]:
    return "approved" if allow else "refused"
