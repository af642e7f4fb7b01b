"""Takes trials from the queue and plays them. Any number of workers can share one queue."""

import asyncio
import logging
import signal
from collections import OrderedDict
from contextlib import suppress

from paraphe.contracts.agent_client import AgentTask
from paraphe.evaluator.grading.verdict import Judgement
from paraphe.evaluator.runs.outcomes import RETRY_DELAYS, outcome_of
from paraphe.evaluator.runs.queue import Job, Outcome, Queue
from paraphe.evaluator.runs.records import Trace
from paraphe.evaluator.runs.store import Store
from paraphe.evaluator.runs.trial import Attempt
from paraphe.evaluator.suites.loading import Loaded, load_suite
from paraphe.evaluator.suites.sources import Source
from paraphe.service import logs
from paraphe.service.client import Client
from paraphe.service.errors import InputError, ParapheError, ServiceError
from paraphe.service.settings import Settings

log = logging.getLogger(__name__)
POLL = 0.2
_SUITES_KEPT = 8


class Worker:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._store = settings, Store(settings)
        self._queue = Queue(self._store.db, settings.lease_seconds)
        self._agent = Client("agent", settings.url_of("agent"), settings.api_token())
        self._suites: OrderedDict[str, Loaded] = OrderedDict()
        self._loading = asyncio.Lock()
        self._stopping = False

    async def run(self) -> None:
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, setattr, self, "_stopping", True)
        jobs: set[asyncio.Task[None]] = set()
        async with self._store.db.connected(), self._agent:
            while not self._stopping:
                jobs = {job for job in jobs if not job.done()}
                job = None
                with suppress(ServiceError):  # Postgres is away
                    job = await self._queue.claim() if len(jobs) < self._settings.worker_trials else None
                    self._settings.heartbeat_file().touch()
                if job:
                    jobs.add(asyncio.create_task(self._handle(job)))
                elif jobs:
                    await asyncio.wait(jobs, timeout=POLL, return_when=asyncio.FIRST_COMPLETED)
                else:
                    await asyncio.sleep(POLL)
            await asyncio.gather(*jobs)

    async def _handle(self, job: Job) -> None:
        logs.bind(run=job.run, trial=job.number, attempt=job.attempt)
        playing = asyncio.create_task(self._play(job))
        while not (await asyncio.wait([playing], timeout=0.5))[0]:
            with suppress(ServiceError):
                if not playing.cancelling() and (not await self._queue.renew(job) or self._stopping):
                    playing.cancel()
        outcome = Outcome(job.trial, Trace(), retry_in=0) if playing.cancelled() else playing.result()
        while True:  # the result has been paid for: wait for Postgres rather than lose it
            try:
                await self._queue.settle(job, outcome)
                break
            except ServiceError:
                if self._stopping:
                    return
                await asyncio.sleep(1)
        log.info("Trial of %s: %s", job.trial.task, outcome.trial.verdict or "queued again")

    async def _play(self, job: Job) -> Outcome:
        attempt, secrets, plan = None, set(), job.trial
        result: Judgement | Exception
        try:
            if job.abandoned:
                if len(plan.retries) >= len(RETRY_DELAYS):
                    raise ServiceError("Its worker stopped.")
                plan.retries.append("Its worker stopped.")
            header = await self._store.header(job.run)
            loaded = await self._suite(job.run, header.suite)
            slots = {slot.name: slot for slot in loaded.application.target.slots}
            if loaded.hash != header.suite_hash:
                raise InputError("The suite has changed since this run started. Start a new run.")
            secrets, remote = loaded.secrets, AgentTask(self._agent, job.task_id)
            attempt = Attempt(header, loaded, loaded.cases[plan.task], plan.agent, remote)
            # A stack that has restarted may have its bundled databases on another port.
            moved = (
                slot for name, slot in slots.items() if name.partition("/")[2] == job.slot.partition("/")[2]
            )
            result = await attempt.play(slots.get(job.slot) or next(moved))
        except ParapheError as error:
            result = error
        except Exception as error:
            log.exception("A trial broke")
            result = ServiceError(f"The evaluator broke ({type(error).__name__}); see the worker's log.")
        return outcome_of(plan, attempt, result, secrets)

    async def _suite(self, run_id: str, name: str) -> Loaded:
        async with self._loading:
            if run_id not in self._suites:
                source = Source(await self._store.bundle(run_id))
                self._suites[run_id] = await asyncio.to_thread(load_suite, name, source, self._settings)
                if len(self._suites) > _SUITES_KEPT:
                    self._suites.popitem(last=False)
            self._suites.move_to_end(run_id)
            return self._suites[run_id]
