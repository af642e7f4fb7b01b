"""Takes trials from the queue and plays them. Any number of workers can share one queue."""

import asyncio
import logging
import signal
import time
from collections import OrderedDict
from contextlib import suppress
from dataclasses import replace

from prometheus_client import Metric

from paraphe.contracts.agent_client import client_for_trials
from paraphe.evaluator.runs.job import RunContext, Services, Work, fault_from
from paraphe.evaluator.runs.outcomes import with_error
from paraphe.evaluator.runs.queue import Job, Outcome, Queue
from paraphe.evaluator.runs.store import Store
from paraphe.evaluator.runs.worker_metrics import count_outcome, load_of_worker
from paraphe.evaluator.suites.loading import load_suite
from paraphe.evaluator.suites.run_slots import with_run_slots
from paraphe.evaluator.suites.sources import Source, bundled
from paraphe.evaluator.trials.late_rows import WriteKind
from paraphe.evaluator.trials.records import Trace
from paraphe.service import logs
from paraphe.service.client import Client
from paraphe.service.draining import Drain
from paraphe.service.errors import InputError, ServiceError
from paraphe.service.settings import Settings

log = logging.getLogger(__name__)
POLL = 0.1
_RUNS_KEPT = 8


class Worker:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._store = settings, Store(settings)
        self._queue = Queue(self._store.db, settings.lease_seconds)
        self._agent = client_for_trials(settings)
        self._browser = Client("browser", settings.url_of("browser"), settings.api_token())
        self._services = Services(settings, self._store.archive, self._agent, self._browser)
        self._runs: OrderedDict[str, RunContext] = OrderedDict()
        self._prompt_writes: set[WriteKind] = set()
        self._loading = asyncio.Lock()
        self._jobs: set[asyncio.Task[None]] = set()
        self._drain = Drain(settings.drain_seconds, lambda: not self._jobs)
        self._stopping = False

    async def run(self) -> None:
        """Plays trials until a signal stops it. After a SIGTERM, those under way first get the time of the drain."""
        loop = asyncio.get_running_loop()
        loop.add_signal_handler(signal.SIGINT, setattr, self, "_stopping", True)
        loop.add_signal_handler(signal.SIGTERM, self._drain.begin)
        async with self._store.db.connected(), self._agent, self._browser:
            while not (self._stopping or self._drain.is_over):
                await self._take_a_trial_or_wait()
                self._jobs = {job for job in self._jobs if not job.done()}
            self._stopping = True
            await asyncio.gather(*self._jobs)

    async def measure(self) -> list[Metric]:
        return load_of_worker(len(self._jobs), self._settings.worker_trials)

    async def _take_a_trial_or_wait(self) -> None:
        has_room = len(self._jobs) < self._settings.worker_trials and not self._drain.has_begun
        job = None
        with suppress(ServiceError):  # Postgres is away
            job = await self._queue.claim() if has_room else None
            self._settings.heartbeat_file().touch()
        if job:
            self._jobs.add(asyncio.create_task(self._handle(job)))
        elif self._jobs:
            await asyncio.wait(self._jobs, timeout=POLL, return_when=asyncio.FIRST_COMPLETED)
        else:
            await asyncio.sleep(POLL)

    async def _handle(self, job: Job) -> None:
        logs.bind(run=job.key.run, trial=job.key.number, attempt=job.key.attempt)
        work = Work(job, self._services, self._context)
        settling = asyncio.create_task(self._settle(job, work))
        while not (await asyncio.wait([settling], timeout=0.5))[0]:
            with suppress(ServiceError):
                if not await self._queue.renew(job):
                    work.stop()
            if self._stopping:
                work.stop()
        settling.result()

    async def _settle(self, job: Job, work: Work) -> None:
        start = time.monotonic()
        while True:  # the result has been paid for: wait for what is away rather than lose it
            try:
                outcome = await _outcome(job, work)
                if await self._queue.settle(job, outcome):
                    count_outcome(outcome, time.monotonic() - start)
                return log.info("Trial of %s: %s", job.trial.task, outcome.trial.verdict or "no verdict yet")
            except ServiceError:
                if self._stopping:  # the lease will end, and the next worker gathers the evidence
                    return None
                await asyncio.sleep(0.5)

    async def _context(self, job: Job) -> RunContext:
        """Returns the job's run. It is read again after each resumption, which may have given it other copies."""
        run_id, start = job.key.run, job.run_start
        async with self._loading:
            if start not in self._runs:
                header, bundle = await self._store.header(run_id), await self._store.bundle(run_id)
                loaded = await asyncio.to_thread(load_suite, header.suite, Source(bundle), self._settings)
                is_bundled = header.suite in bundled("suites")  # any other is sealed
                if is_bundled and loaded.hash != header.suite_hash:
                    raise InputError("The suite has changed since this run started. Start a new run.")
                loaded = await asyncio.to_thread(with_run_slots, loaded, bundle, header.settings.jobs)
                # A check takes nothing on trust: it looks for late rows after each kind of write.
                self._runs[start] = RunContext(
                    header, loaded, set() if header.settings.check else self._prompt_writes
                )
                if len(self._runs) > _RUNS_KEPT:
                    self._runs.popitem(last=False)
            self._runs.move_to_end(start)
            context = self._runs[start]
        return replace(context, loaded=context.loaded.on_slot(job.key.slot))


async def _outcome(job: Job, work: Work) -> Outcome:
    """Returns the trial's outcome, or an error if it cannot be judged: otherwise each worker would take it in turn."""
    try:
        return await work.outcome()
    except ServiceError:
        raise
    except Exception as error:
        trial = with_error(job.trial, fault_from(error).message)
        return Outcome(trial, Trace())
