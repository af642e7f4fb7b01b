"""Does the work of one task: logs in, then plays a routine, runs the loop, or does one after the other."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import aclosing
from dataclasses import dataclass, field

from paraphe.agent.live.witness import TaskWitness
from paraphe.agent.loop.browsing import SharedSession, TaskBrowser
from paraphe.agent.loop.loop import Loop
from paraphe.agent.loop.mandate import MandateLookup, ask_for_mandate
from paraphe.agent.models import catalog
from paraphe.agent.models.base import Model, ModelCaller
from paraphe.agent.models.prompt import Finish
from paraphe.agent.routines.fates import Play, Result
from paraphe.agent.routines.picking import Pick, ask_for_pick
from paraphe.agent.routines.planning import Plan, Planner, UnfitValueError
from paraphe.agent.routines.player import RoutinePlayer
from paraphe.agent.tasks.budgets import BudgetTracker
from paraphe.agent.tasks.ending import ModelFaultError
from paraphe.agent.tasks.operator_channel import OperatorChannel
from paraphe.agent.tasks.trace import Trace
from paraphe.contracts.agent import LiveApplication, TaskRequest
from paraphe.contracts.browser import SessionRequest
from paraphe.contracts.events import Actor, Event, Ready, RoutineNews, Signed
from paraphe.contracts.jobs import Jobs
from paraphe.contracts.mandates import CheckedGrant, Mandate
from paraphe.contracts.routines import AdmittedRoutine, Routine, RoutineUse
from paraphe.contracts.write_outcomes import own_writes
from paraphe.service.errors import InputError
from paraphe.service.settings import Settings
from paraphe.witness.connection import WitnessError

NO_MODEL = "routine"
"""A row's task has this for its model, if no model may take it over."""
_DONE = ("confirmed", "unconfirmed", "exported")
_TAKING_OVER = "A script began this task and stopped, with nothing written. Go on from this page."


@dataclass
class SignedRow:
    """Holds one row of a signed batch, and what its batch lends to its task."""

    batch: str
    routine_name: str
    planner: Planner
    plan: Plan
    signer: Actor
    application: LiveApplication
    session: SharedSession
    stop: str | None = "The row was cut short."
    """The task sets this to None if the steps reach their end, and otherwise to where they stopped."""

    @property
    def routine(self) -> Routine:
        return self.planner.routine

    async def result(self, events: list[Event], stop: str | None) -> Result:
        return await Play(self.routine, events, stop, self.application.jobs).checked_result(
            self.planner, self.plan
        )


@dataclass
class TaskWork:
    """Holds the parts of one task that Paraphe does itself."""

    request: TaskRequest
    session: SessionRequest | None
    witness: TaskWitness | None
    browsing: TaskBrowser
    trace: Trace
    operator: OperatorChannel
    settings: Settings
    pace: Callable[[], Awaitable[None]]
    _mandate_in_words: str | None = field(default=None, init=False)

    async def run(self, on_offer: dict[str, AdmittedRoutine]) -> None:
        """Does a task from its instruction. A routine that is on offer comes first, if the model picks one."""
        request = self.request
        async with aclosing(await self._connect()) as model:
            await self._begin()
            finish = await self._play_on_trial(request.routine) if request.routine else None
            if finish is None and request.routines:
                finish = await self._try_routines(on_offer)
            if finish is None and request.mandate and self._mandate_in_words is None:
                await self._state_mandate()
            finish = finish or await self._loop(model)
        state = self.trace.state
        state.answer, state.choice, state.values = finish.answer, finish.choice, finish.values or None

    async def play_row(self, row: SignedRow) -> None:
        """Plays one row under the mandate that its batch was signed for. The model, if any, takes over stale steps."""
        trace, use = self.trace, RoutineUse(way="routine", name=row.routine_name)
        trace.state.routine = use
        await self._begin()
        lookup = MandateLookup(None, self._session.operations, attended=False)
        mandated = await lookup.describe(row.plan.grants)
        trace.keep(mandated)
        trace.keep(Signed(outcome="approved", by=row.signer, message=f"Signed with batch {row.batch}."))
        await self.browsing.bind(Mandate(grants=row.plan.grants, signed=True), True, row.routine)
        self._mandate_in_words = mandated.message
        row.stop = await self._player.play(row.plan.steps(row.routine))
        result = await row.result(trace.events, row.stop)
        if result.fate != "stopped":
            trace.state.answer = result.message or None
            return
        await trace.add(RoutineNews(outcome="stopped", name=row.routine_name, message=result.message))
        # Only a mandate can hold the model to the row, so it takes over no routine that has none.
        if self.request.model == NO_MODEL or not row.routine.mandate:
            raise ModelFaultError(result.message)
        use.way = "both"
        async with aclosing(await self._connect()) as model:
            trace.state.answer = (await self._loop(model)).answer

    @property
    def _session(self) -> SessionRequest:
        assert self.session, "a task that only reads an exhibit has no mandate and no routine"
        return self.session

    @property
    def _player(self) -> RoutinePlayer:
        return RoutinePlayer(self.browsing, self.trace, self._budget_tracker, self._session.start_url)

    async def _connect(self) -> Model:
        return await asyncio.to_thread(catalog.connect, self.request, self.settings.model_timeout)

    def _caller(self, model: Model) -> ModelCaller:
        return ModelCaller(model, self.trace, self._budget_tracker, self.settings.model_timeout, self.pace)

    async def _begin(self) -> None:
        """Logs in, waits to be started if the task is paused, and starts the task's clock."""
        if self.session:
            await self.browsing.open(self.session)
            await self.trace.add(Ready(message=self.browsing.page.url if self.browsing.is_fresh else ""))
        if self.request.paused:
            await self.operator.wait_for_start()
        renews = self.operator.renews if self.request.renewable else None
        self._budget_tracker = BudgetTracker(
            self.request.budgets, self.settings.task_timeout, self.trace.state, renews
        )

    async def _state_mandate(self) -> None:
        request, catalogue = self.request, self._session.operations
        lookup = MandateLookup(self.witness, catalogue, request.attended)
        writer = await asyncio.to_thread(
            catalog.connect_for_mandate, request, catalogue, await lookup.columns(), self.settings.model_timeout
        )
        async with aclosing(writer):
            grants = await ask_for_mandate(self._caller(writer), request.instruction, catalogue, lookup)
        await self._bind(grants, lookup)

    async def _bind(
        self, grants: list[CheckedGrant], lookup: MandateLookup, routine: Routine | None = None
    ) -> None:
        """Has the operator sign a mandate, if the task has one, and holds the session to it."""
        is_signed, mandated = self.request.attended, await lookup.describe(grants)
        with self._budget_tracker.paused():
            await (self.operator.submit(mandated) if is_signed else self.trace.add(mandated))
        may_pin = is_signed and not lookup.has_failed
        await self.browsing.bind(Mandate(grants=grants, signed=is_signed), may_pin, routine)
        self._mandate_in_words = mandated.message

    async def _loop(self, model: Model) -> Finish:
        request, use = self.request, self.trace.state.routine
        parts = [request.instruction]
        parts += [f"Your mandate:\n{self._mandate_in_words}"] if self._mandate_in_words else []
        parts += [_TAKING_OVER] if use and use.way == "both" and self.trace.state.steps else []
        request = request.model_copy(update={"instruction": "\n".join(parts)})
        loop = Loop(
            request, self._caller(model), self.browsing, self.operator, self.trace, self._budget_tracker
        )
        return await (loop.answer_from(request.exhibit) if request.exhibit else loop.run())

    async def _try_routines(self, on_offer: dict[str, AdmittedRoutine]) -> Finish | None:
        """Plays the routine that the model picks. Returns None if the loop is to do the task."""
        request, use = self.request, RoutineUse()
        self.trace.state.routine = use
        cases = [(name, case) for name, each in on_offer.items() for case in each.admission.cases]
        use.is_admitting_case = any(case.prompt == request.instruction for _, case in cases)
        try:
            pick = await self._pick({name: each.routine for name, each in on_offer.items()})
        except LookupError as error:
            await self.trace.add(RoutineNews(outcome="none", message=str(error)))
            return None
        use.way, use.name = "routine", pick.name
        use.is_admitting_case |= any((name, case.values) == (pick.name, pick.values) for name, case in cases)
        await self.trace.add(RoutineNews(outcome="picked", name=pick.name, values=pick.values))
        result = await self._play(on_offer[pick.name].routine, pick.values, pick.name)
        if result.fate in _DONE:
            return Finish(answer=f"Done by the routine {pick.name}.", choice=pick.choice_if_done)
        if result.fate == "already" and (pick.choice_if_already_so or not request.choices):
            return Finish(
                answer="It was already so, and nothing was changed.", choice=pick.choice_if_already_so
            )
        was_refused = any(write.outcome == "refused" for write in own_writes(self.trace.events))
        if result.fate == "unknown" or was_refused:
            raise ModelFaultError(result.message)
        use.way = "both"
        if request.script and self.trace.state.steps:  # A script can only begin at its first step.
            await self._player.return_to_start()
        return None

    async def _play_on_trial(self, routine: Routine) -> Finish:
        """Plays one case of a routine that is being admitted. Its values are the script's."""
        script = self.request.script
        assert script, "a routine on trial comes with a script"
        self.trace.state.routine = RoutineUse(way="routine")
        values = {name: script.variables.get(name, "") for name in routine.values}
        result = await self._play(routine, values, None)
        if result.fate not in (*_DONE, "already"):
            raise ModelFaultError(result.message)
        return Finish(answer=script.answer, choice=script.choice)

    async def _pick(self, routines: dict[str, Routine]) -> Pick:
        request, timeout = self.request, self.settings.model_timeout
        if not routines:
            raise LookupError("The application has no routine.")
        if request.values or self._session.files:
            raise LookupError("The task asks for an answer or gives a file, which no routine can deal with.")
        async with aclosing(
            await asyncio.to_thread(catalog.connect_for_picking, request, routines, timeout)
        ) as picker:
            return await ask_for_pick(self._caller(picker), request.instruction, routines, request.choices)

    async def _play(self, routine: Routine, values: dict[str, str], name: str | None) -> Result:
        """Plays a routine once, under a mandate that pins it, and records why it stopped if it did."""
        try:
            result = await self._plan_and_play(routine, values)
        except UnfitValueError as error:
            result = Result("stopped", str(error))
        if result.fate not in (*_DONE, "already"):
            await self.trace.add(RoutineNews(outcome="stopped", name=name, message=result.message))
        return result

    async def _plan_and_play(self, routine: Routine, values: dict[str, str]) -> Result:
        request, catalogue = self.request, self._session.operations
        planner = Planner(routine, catalogue, self.witness.database if self.witness else None)
        try:
            planner.require_witness()
            plan, preview = await planner.plan(values)
        except (InputError, WitnessError) as error:
            return Result("stopped", str(error))
        if preview.standing == "as_asked" and preview.is_repeatable and not routine.downloads:
            return Result("already")
        await self._bind(plan.grants, MandateLookup(self.witness, catalogue, request.attended), routine)
        stop = await self._player.play(plan.steps(routine))
        play = Play(routine, self.trace.events, stop, self.witness.jobs if self.witness else Jobs())
        # A passive witness waits for no late row. The trial's journal will say whether it came.
        if play.doubtful_writes and stop is None and request.passive_witness:
            return Result("unconfirmed")
        return await play.checked_result(planner, plan)
