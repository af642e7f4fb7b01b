"""Defines what the loop expects of a model, and retries the calls that fail."""

import asyncio
import time
from collections.abc import Awaitable, Callable
from typing import Protocol

from paraphe.agent.models.history import History, Turn
from paraphe.agent.tasks.budgets import BudgetTracker
from paraphe.agent.tasks.ending import ModelFaultError, OutageError
from paraphe.agent.tasks.trace import Trace
from paraphe.contracts.agent import Cause
from paraphe.contracts.events import ModelCall, Retry, Usage
from paraphe.service.text import well_formed

ATTEMPTS = 5
EMPTY_REPLIES = 3
LONGEST_WAIT = 120.0


class Model(Protocol):
    """A model gives the next turn of a task, from the history so far."""

    async def reply(self, history: History) -> Turn: ...

    async def aclose(self) -> None: ...


class TransientError(Exception):
    """The provider failed, and may not next time."""

    def __init__(self, message: str, delay: float | None = None, cause: Cause = "provider") -> None:
        super().__init__(message)
        self.delay, self.cause = delay, cause


class AdaptedError(Exception):
    """The server refused the request's form, and the adapter has changed it."""


class WastedReplyError(Exception):
    """The reply was billed and is of no use, through no fault of the model's."""

    def __init__(self, turn: Turn, fault: TransientError | OutageError) -> None:
        super().__init__(str(fault))
        self.turn, self.fault = turn, fault


class UnusableReplyError(Exception):
    """The model answered, at a cost, but with nothing to act on."""

    def __init__(self, message: str, turn: Turn, retry: bool) -> None:
        super().__init__(message)
        self.turn, self.retry = turn, retry


class ModelCaller:
    """Calls a model within the task's budgets, and accounts for every attempt."""

    def __init__(
        self,
        model: Model,
        trace: Trace,
        budget_tracker: BudgetTracker,
        timeout: float,
        pace: Callable[[], Awaitable[None]],
    ) -> None:
        self._model, self._trace, self._budget_tracker = model, trace, budget_tracker
        self._timeout, self._pace = timeout, pace

    async def reply(self, history: History) -> Turn:
        failures = empties = 0
        while True:
            await self._budget_tracker.before_call()
            with self._budget_tracker.paused():
                await self._pace()
            start = time.monotonic()
            try:
                turn = await self._attempt(history, start)
            except AdaptedError as change:
                await self._trace.add(Retry(message=str(change), adapted=True))
            except UnusableReplyError as error:
                await self._count(error.turn, start, str(error))
                empties += 1
                if not error.retry or empties == EMPTY_REPLIES:
                    raise ModelFaultError(str(error)) from error
            except TransientError as error:
                self._budget_tracker.lost += time.monotonic() - start
                failures += 1
                await self._back_off(error, failures)
            else:
                await self._count(turn, start, turn.text)
                return turn

    async def _attempt(self, history: History, start: float) -> Turn:
        limit = min(self._timeout, self._budget_tracker.remaining)
        try:
            return await asyncio.wait_for(self._model.reply(history), limit)
        except TimeoutError:
            raise TransientError(f"The model gave no reply within {limit:.3g} s (timeout).") from None
        except WastedReplyError as error:
            if error.turn.usage != Usage():
                await self._count(error.turn, start, str(error))
            raise error.fault from None

    async def _back_off(self, error: TransientError, failures: int) -> None:
        """Waits before the next attempt.

        Raises if the attempts or the task's time are used up, or the wait would be too long.
        """
        if self._budget_tracker.remaining <= 0:
            raise self._budget_tracker.out_of_time()
        delay = 0.5 * 2 ** (failures - 1) if error.delay is None else error.delay
        if failures == ATTEMPTS or delay > LONGEST_WAIT:
            raise OutageError(f"{error} Gave up after {failures} attempts.", error.cause) from error
        await self._trace.add(Retry(message=well_formed(f"{error} Trying again in {delay:g} s.")))
        with self._budget_tracker.paused():
            await asyncio.sleep(delay)

    async def _count(self, turn: Turn, start: float, message: str) -> None:
        """Adds a call's usage to the task's totals, and the call to its trace."""
        state = self._trace.state
        state.model_calls += 1
        state.usage = state.usage.plus(turn.usage)
        turn.text, turn.version = well_formed(turn.text), well_formed(turn.version)
        state.model_version = turn.version or state.model_version
        seconds = round(time.monotonic() - start, 3)
        await self._trace.add(
            ModelCall(
                message=well_formed(message),
                calls=turn.calls,
                usage=turn.usage,
                seconds=seconds,
                model_version=turn.version,
                model_status=turn.status,
                server=turn.server,
                unplayed=turn.unplayed,
            )
        )
