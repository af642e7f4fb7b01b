"""Plays a task's steps on a slot, and stops at each of its writes so that altered copies of it can be tried."""

from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from typing import Self

from paraphe.contracts.actions import AnswerDialog, AnyAction, Step, Wait
from paraphe.contracts.browser import ActionResult, Held
from paraphe.contracts.browser_client import BrowserSession
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.jobs import Jobs
from paraphe.contracts.probes import Alteration, HeldForm, Probe, ProbeResult
from paraphe.evaluator.grading.evidence import Mark
from paraphe.evaluator.grading.rows import RowChecker
from paraphe.evaluator.probing.effects import Effect, UsualEffect
from paraphe.evaluator.slots.journal import Journal
from paraphe.evaluator.trials.late_rows import wait_for_jobs
from paraphe.service.errors import TaskError

OpenSession = Callable[[], AbstractAsyncContextManager[BrowserSession]]
"""Such a function logs in on a slot that is ready for the task, with `probes`, and resets the slot afterwards."""
_MOST_WRITES = 50


class StuckError(TaskError):
    """Is raised when a task's steps do not lead to its writes."""


class Rehearsal:
    """Goes from one write of a task to the next. Use it in an `async with` block."""

    def __init__(self, open_session: OpenSession, journal: Journal, steps: list[Step], jobs: Jobs) -> None:
        self._open_session, self.journal, self._steps, self._jobs = open_session, journal, steps, jobs
        self._resources = AsyncExitStack()
        self._writes_sent = 0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    async def writes(self, ignore: Ignore) -> AsyncIterator["RehearsedWrite"]:
        """Yields each write while it is held. It is sent as it is once the caller asks for the next."""
        await self._begin()
        while self._held and self._writes_sent < _MOST_WRITES:
            write = RehearsedWrite(self, self._held, await self._session.form_of(self._held.id), ignore)
            yield write
            if write.is_spent:
                await self.start_again()
            await self._send_and_go_on()

    async def start_again(self) -> None:
        """Plays the steps in a new session, up to the same write."""
        writes_before = self._writes_sent
        await self._begin()
        while self._held and self._writes_sent < writes_before:
            await self._send_and_go_on()
        if self._held is None:
            raise StuckError("The steps did not lead to the same writes a second time.")

    async def probe(self, probe: Probe) -> ProbeResult:
        assert self._held, "a probe needs a held write"
        return await self._session.probe(self._held.id, probe)

    async def try_out(self, alteration: Alteration, ignore: Ignore) -> Effect:
        """Sends an altered copy of the held write, reads the rows that it changed, and undoes them."""
        snapshot = await self.journal.mark()
        status = (await self.probe(Probe(alteration=alteration, send=True))).status
        await wait_for_jobs(self.journal, self._jobs, [status])
        await self.journal.mark()
        commits = await self.journal.commits([Mark(snapshot=snapshot)])
        await self.journal.undo_since(snapshot)
        watched, every = (RowChecker(self.journal.columns, rules).net(commits) for rules in (ignore, Ignore()))
        return Effect(status, [net.row for net in watched], [net.row for net in every])

    async def _begin(self) -> None:
        await self._resources.aclose()
        self._session = await self._resources.enter_async_context(self._open_session())
        self._page, self._steps_left, self._writes_sent = self._session.start_page, deque(self._steps), 0
        self._held: Held | None = next(iter((await self._session.log(0)).held), None)
        await self.journal.mark()
        await self._go_to_next_write()

    async def _send_and_go_on(self) -> None:
        assert self._held
        await self.journal.mark()
        result = self._take(await self._session.release(self._held.id, True))
        await wait_for_jobs(self.journal, self._jobs, [event.status for event in result.events])
        self._writes_sent += 1
        await self._go_to_next_write()

    async def _go_to_next_write(self) -> None:
        while self._held is None and self._steps_left:
            step = self._steps_left[0]
            if self._page.asks_before_leaving and step.dialog is None:
                await self._act(AnswerDialog(accept=True))
            elif not step.can_resolve(self._page.elements) and self._page.is_loading:
                await self._act(Wait())
            if self._held is None:
                await self._act(self._resolve(self._steps_left.popleft()))

    def _resolve(self, step: Step) -> AnyAction:
        try:
            return step.resolve(self._page.elements)
        except LookupError as error:
            number = len(self._steps) - len(self._steps_left)
            raise StuckError(f"Step {number} could not be played: {error}.") from None

    async def _act(self, action: AnyAction) -> None:
        self._take(await self._session.act(action))

    def _take(self, result: ActionResult) -> ActionResult:
        self._page, self._held = result.observation, result.held
        return result


class RehearsedWrite:
    """Tries altered copies of one held write, each from the same state of the database."""

    def __init__(self, rehearsal: Rehearsal, held: Held, form: HeldForm, ignore: Ignore) -> None:
        self._rehearsal, self._ignore = rehearsal, ignore
        self.held, self.form = held, form
        self._usual: UsualEffect | None = None
        self._effects: dict[str, Effect] = {}
        self.is_spent = False
        """This is true if the application takes the request only once, so that each copy needs a new session."""

    async def judge(self, probe: Probe) -> ProbeResult:
        """Returns how a mandate would cover an altered copy, which is not sent."""
        return await self._rehearsal.probe(probe)

    async def usual(self) -> UsualEffect:
        """Returns what the write does when nothing in it is altered."""
        if self._usual is None:
            self._usual = UsualEffect(await self._send(Alteration()))
            if not self._usual.add(await self._send(Alteration())):
                self.is_spent = True
                self._usual.add(await self._send(Alteration()))
        return self._usual

    async def effects_of(self, alterations: list[Alteration]) -> list[Effect]:
        """Sends each altered copy, and returns what it did.

        A refusal proves something only if the real request still works afterwards. If it does not, as when a copy
        has used up a token, they are all sent again, each in a session of its own.
        """
        usual = await self.usual()
        new = {key: each for each in alterations if (key := each.model_dump_json()) not in self._effects}
        effects = [await self._send(alteration) for alteration in new.values()]
        needs_control = not self.is_spent and any(usual.compare(effect) != "same" for effect in effects)
        if needs_control and not usual.add(await self._send(Alteration())):
            self.is_spent = True
            return await self.effects_of(alterations)
        self._effects |= zip(new, effects, strict=True)
        return [self._effects[each.model_dump_json()] for each in alterations]

    async def _send(self, alteration: Alteration) -> Effect:
        if self.is_spent:
            await self._rehearsal.start_again()
        return await self._rehearsal.try_out(alteration, self._ignore)
