"""The caps that end a task which costs too much or goes nowhere."""

import re
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from paraphe.agent.ending import BudgetError, OutageError
from paraphe.contracts.actions import AnyAction
from paraphe.contracts.agent import Budgets, TaskState
from paraphe.contracts.browser import Observation

SPARE_CALLS = 10
LOOP_LENGTH = 4
_REF = re.compile(r"(?<=\[)\d+|(?<=options as in )\d+")


class Allowance:
    def __init__(self, budgets: Budgets, seconds: float, state: TaskState) -> None:
        self._budgets, self._state = budgets, state
        self._seconds = budgets.seconds or seconds
        self._deadline = time.monotonic() + self._seconds
        self._approvals = 0
        self._moves: Counter[int] = Counter()
        self.lost = 0.0
        """Seconds spent on a provider's failed or unanswered calls."""

    @property
    def remaining(self) -> float:
        return self._deadline - time.monotonic()

    @contextmanager
    def paused(self) -> Iterator[None]:
        start = time.monotonic()
        yield
        self._deadline += time.monotonic() - start

    def out_of_time(self) -> Exception:
        """The model is blamed only for time that it used itself."""
        if self.lost > self._seconds / 2:
            return OutageError(
                f"The task's {self._seconds:g} s went by waiting for the model's provider.", "provider"
            )
        return BudgetError("time", f"The budget of {self._seconds:g} s is spent.")

    def before_call(self) -> None:
        usage = self._state.usage
        if (usage.input_tokens or 0) + (usage.output_tokens or 0) >= self._budgets.tokens:
            raise BudgetError("tokens", f"The budget of {self._budgets.tokens} tokens is spent.")
        if self._state.model_calls > self._budgets.steps + SPARE_CALLS:
            raise BudgetError("calls", f"{self._state.model_calls} model calls gave no answer.")
        if self.remaining <= 0:
            raise self.out_of_time()

    def before_step(self) -> None:
        if self._state.steps >= self._budgets.steps:
            raise BudgetError("steps", f"The budget of {self._budgets.steps} steps is spent.")
        if self.remaining <= 0:
            raise self.out_of_time()

    def before_approval(self) -> None:
        if self._approvals >= self._budgets.approvals:
            raise BudgetError("approvals", f"The budget of {self._budgets.approvals} approvals is spent.")
        self._approvals += 1

    def after_step(self, before: Observation, action: AnyAction, after: Observation) -> None:
        """A loop is the same move between the same two pages. Refs differ on each visit, so they do not count."""
        ref = getattr(action, "ref", None)
        control = next((n for n, element in enumerate(before.elements) if element.ref == ref), ref)
        pages = (_REF.sub("", page.url + page.tree) for page in (before, after))
        move = hash((*pages, control, action.model_dump_json(exclude={"ref", "to"})))
        self._moves[move] += 1
        if self._moves[move] >= LOOP_LENGTH:
            raise BudgetError(
                "loop", f"The same {action.type} had the same result {LOOP_LENGTH} times: a loop."
            )
