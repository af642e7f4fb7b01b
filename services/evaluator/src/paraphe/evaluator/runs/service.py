"""Holds what the API and the pages can do with runs."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from paraphe.contracts.agent import BUNDLED_TARGET, ON_OPENAI_SERVER, OUTSIDE, SCRIPTED_MODELS, Models
from paraphe.contracts.agent_client import client_for_trials
from paraphe.contracts.events import Usage
from paraphe.evaluator.runs.comptoir_slots import ComptoirSlots
from paraphe.evaluator.runs.planning import plan, plan_regrade
from paraphe.evaluator.runs.records import Header, Progress, RegradeRequest, Resume, RunRequest
from paraphe.evaluator.runs.slot_supply import copies_for, served_copies
from paraphe.evaluator.runs.store import RunState, Store
from paraphe.evaluator.runs.summary import Run, RunSummary, conclude, digest_of, summarized
from paraphe.evaluator.suites.loading import Loaded, load_suite
from paraphe.evaluator.suites.run_slots import with_run_slots
from paraphe.evaluator.suites.sources import Bundle, Source
from paraphe.evaluator.trials.archive import attempt_id
from paraphe.evaluator.trials.pricing import cost_of
from paraphe.evaluator.trials.records import Trial
from paraphe.service.errors import ConflictError, InputError, NotFoundError, ParapheError
from paraphe.service.settings import SLOT_DATABASES, Settings
from paraphe.web.translation import _

POLL = 0.05
CANCEL_LIMIT = 90
_LAST_TIDY_LIMIT = 5
SMALL_RUN = 200  # up to this many trials, a run is quick enough to read whole for each listing


def _slot_names(loaded: Loaded) -> list[str]:
    return [slot.name for slot in loaded.application.target.slots]


class Runs:
    """Starts, reads, cancels and erases runs. The workers play them."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.store = settings, Store(settings)
        self.agent = client_for_trials(settings)
        self.served_copies = served_copies(settings)
        self._comptoir = ComptoirSlots(settings, self.store)

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self.store.db.connected(), self.agent:
            tidying = asyncio.create_task(self._tidy())
            yield
            tidying.cancel()
            with suppress(ParapheError, TimeoutError):  # The next evaluator drops what is left.
                await asyncio.wait_for(self._comptoir.drop_unused(), _LAST_TIDY_LIMIT)

    async def models(self) -> Models:
        return Models.model_validate_json((await self.agent.call("GET", "/v1/models")).content)

    async def choose_model(self, model: str | None) -> str:
        """Returns the model that will play. Raises InputError if the agent service lacks what that model needs."""
        if model in SCRIPTED_MODELS:
            return str(model)
        models = await self.models()
        if problem := models.lacks(model or models.default):
            raise InputError(problem, "model")
        return model or models.default

    async def start(self, request: RunRequest) -> Header:
        bundle, loaded = await self._load(request.suite, request, request.jobs)
        if request.door:  # its models are known only once it calls them
            model = request.model or f"{OUTSIDE}agent"
        else:
            model = await self.choose_model(request.model or ("reference" if request.check else None))
            if request.max_cost and model not in SCRIPTED_MODELS:
                await self._require_price(model)
        return await self._create(*plan(request, model, loaded), request, bundle, loaded)

    async def resume(self, run_id: str, request: Resume) -> None:
        """Queues again the trials that a stopped run has left. The copies that it played on may be gone by now."""
        await self.store.check_stopped(run_id)
        header, bundle = await self.store.header(run_id), await self.store.bundle(run_id)
        slots = await self.store.slots(run_id)
        if bundle.copies or request.copies:
            bundle.copies = request.copies
            bundle, loaded = await self._load(header.suite, bundle)
            slots = _slot_names(loaded)
        async with self._comptoir.at_least(len(slots) if header.target == BUNDLED_TARGET else 0):
            await self.store.resume(run_id, request, bundle, slots)

    async def _require_price(self, model: str) -> None:
        server = (await self.models()).openai_server if model.startswith(ON_OPENAI_SERVER) else None
        if cost_of(model, Usage(input_tokens=1, output_tokens=1), server=server) is None:
            raise InputError(f"No price is known for {model}, so a cost limit could not be kept.", "max_cost")

    async def regrade(self, run_id: str, request: RegradeRequest) -> Header:
        if not (await self.store.progress(run_id)).ended:
            raise ConflictError(f"Run {run_id} is under way. Wait for its end, or cancel it.")
        if not await self.store.has_evidence(run_id):
            raise InputError(
                f"Run {run_id} has no evidence: it played no trial, or an earlier version played it."
            )
        bundle, loaded = await self._load(request.suite, request)
        played, trials = await self.store.header(run_id), await self.store.trials(run_id)
        return await self._create(*plan_regrade(played, trials, request, loaded), request, bundle, loaded)

    async def _load(self, suite: str, request: Bundle, jobs: int | None = None) -> tuple[Bundle, Loaded]:
        """Returns the bundle to store with a run, and its suite with the slots that the run will play on."""
        bundle = Bundle().model_copy(update={name: getattr(request, name) for name in Bundle.model_fields})
        loaded = await asyncio.to_thread(load_suite, suite, Source(bundle), self.settings)
        bundle.copies = await copies_for(loaded.application.target, request.copies, self.served_copies)
        return bundle, await asyncio.to_thread(with_run_slots, loaded, bundle, jobs)

    async def _create(
        self, header: Header, trials: list[Trial], request: Bundle, bundle: Bundle, loaded: Loaded
    ) -> Header:
        if request.copies and (original := loaded.application.target.slots[0].original):
            header.copies, header.copies_of = len(request.copies), original.name
        slots, is_comptoir = _slot_names(loaded), header.target == BUNDLED_TARGET
        if is_comptoir:  # No slot is added that no trial would use.
            slots = slots[: max(len(trials), len(SLOT_DATABASES))]
        async with self._comptoir.at_least(len(slots) if is_comptoir else 0):
            await self.store.create(header, bundle, slots, trials)
        if len(trials) > SMALL_RUN:
            await self._conclude(await self.store.state(header.id), trials)
        return header

    async def get(self, run_id: str) -> Run:
        state = await self.store.state(run_id)  # read first, so that an ended run has all its trials
        return await self._conclude(state, await self.store.trials(run_id))

    async def _conclude(self, state: RunState, trials: list[Trial]) -> Run:
        """Computes a run's numbers and verdict from its trials, and stores their digest for later listings."""
        run = await asyncio.to_thread(conclude, state.header, trials)
        lacks_worst_case = any(trial.verdict in (None, "error") for trial in run.worst_case)
        if run.finished_at and (run.summary.pending or run.summary.errors or lacks_worst_case):
            run.can_resume = await self.store.can_resume(run.id)
        if not state.is_current:
            await self.store.keep_digest(run.id, digest_of(run, run.summary, run.tasks), state.revision)
        return run

    async def recent(self, limit: int, offset: int = 0) -> list[RunSummary]:
        """Returns the latest runs, without their trials. The counts of a large run that is under way may be a few seconds old."""
        listed = []
        for state in await self.store.recent(limit, offset):
            may_lag = state.total > SMALL_RUN and state.header.finished_at is None
            if state.digest and (state.is_current or may_lag):
                listed.append(summarized(state.header, state.digest))
            else:
                listed.append((await self.get(state.header.id)).without_trials())
        return listed

    async def _tidy(self) -> None:
        """Keeps recomputing the counts of large runs, for listings, and dropping the slots that no run needs.

        It rests ten times as long as it works, so that a long run takes no greater share of the processor than a
        short one.
        """
        while True:
            start = time.monotonic()
            with suppress(ParapheError):
                for run_id in await self.store.large_and_stale(SMALL_RUN):
                    await self.get(run_id)
                await self._comptoir.drop_unused()
            await asyncio.sleep(max(2, 10 * (time.monotonic() - start)))

    async def wait(self, run_id: str, seconds: float, after: int | None = None) -> None:
        """Waits at most `seconds` for the run to end or, with `after`, for more than that many trials to end."""
        deadline, counted = time.monotonic() + seconds, None
        while time.monotonic() < deadline and not (progress := await self.store.progress(run_id)).ended:
            if after is not None and progress.revision != counted:
                counted = progress.revision
                if await self.store.count_done(run_id) > after:
                    return
            await asyncio.sleep(POLL)

    async def progress(self, run_id: str, after: int, seconds: float) -> Progress:
        deadline = time.monotonic() + seconds
        while True:
            progress = await self.store.progress(run_id, after)
            if progress.ended or progress.revision > after or time.monotonic() >= deadline:
                return progress
            await asyncio.sleep(POLL)

    async def cancel(self, run_id: str) -> None:
        """Stops a run, and returns once the trials that were under way have stored what they did."""
        await self.store.cancel(run_id)
        await self.wait(run_id, CANCEL_LIMIT)

    async def delete(self, run_id: str) -> None:
        """Erases a run that has ended, with the traces that the agent service keeps of it."""
        if not (await self.store.progress(run_id)).ended:
            raise ConflictError(_("Run {id} is under way. Cancel it first.", id=run_id))
        played = (await self.store.header(run_id)).regrade_of is None
        for number, attempt in await self.store.attempts(run_id) if played else ():
            with suppress(NotFoundError):
                await self.agent.call("DELETE", f"/v1/tasks/{attempt_id(run_id, number, attempt)}")
        await self.store.delete(run_id)
