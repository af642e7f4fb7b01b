"""What the API and the pages can do with runs."""

import asyncio
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from paraphe.contracts.agent import SCRIPTED_MODELS, Models
from paraphe.evaluator.runs.planning import plan
from paraphe.evaluator.runs.queue import task_id
from paraphe.evaluator.runs.records import Header, RunRequest
from paraphe.evaluator.runs.store import Store
from paraphe.evaluator.runs.summary import Run, conclude
from paraphe.evaluator.suites.loading import load_suite
from paraphe.evaluator.suites.sources import Bundle, Source
from paraphe.service.client import Client
from paraphe.service.errors import ConflictError, InputError, NotFoundError
from paraphe.service.settings import Settings


class Runs:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.store = settings, Store(settings)
        self.agent = Client("agent", settings.url_of("agent"), settings.api_token())

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with self.store.db.connected(), self.agent:
            yield

    async def models(self) -> Models:
        return Models.model_validate_json((await self.agent.call("GET", "/v1/models")).content)

    async def choose_model(self, model: str | None) -> str:
        if model in SCRIPTED_MODELS:
            return str(model)
        models = await self.models()
        if problem := models.lacks(model or models.default):
            raise InputError(problem, "model")
        return model or models.default

    async def start(self, request: RunRequest) -> Header:
        bundle = Bundle().model_copy(update={name: getattr(request, name) for name in Bundle.model_fields})
        loaded = await asyncio.to_thread(load_suite, request.suite, Source(bundle), self.settings)
        model = await self.choose_model(request.model or ("reference" if request.check else None))
        header, trials = plan(request, model, loaded)
        await self.store.create(header, bundle, [slot.name for slot in loaded.application.target.slots], trials)
        return header

    async def get(self, run_id: str) -> Run:
        header = await self.store.header(run_id)  # first: an ended run's trials are then all there
        return conclude(header, await self.store.trials(run_id))

    async def wait(self, run_id: str, seconds: float, after: int | None = None) -> None:
        """Until the run ends or, with `after`, more than that many trials are done."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            status, done, total = await self.store.progress(run_id)
            if status in ("finished", "cancelled") or (after is not None and done > after):
                return
            await asyncio.sleep(0.1 + total / 5_000)

    async def delete(self, run_id: str) -> None:
        if (await self.store.header(run_id)).finished_at is None:
            raise ConflictError(f"Run {run_id} is under way. Cancel it first.")
        for number, attempt in await self.store.attempts(run_id):
            with suppress(NotFoundError):
                await self.agent.call("DELETE", f"/v1/tasks/{task_id(run_id, number, attempt)}")
        await self.store.delete(run_id)
