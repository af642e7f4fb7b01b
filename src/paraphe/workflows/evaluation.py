"""Evaluates a suite: starts or resumes a run, plays an outside agent's trials, and gathers the reports."""

import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from paraphe.contracts.policy_advice import policy_warnings
from paraphe.evaluator.client import EvaluatorClient
from paraphe.evaluator.runs.planning import check_volumes, plan, select
from paraphe.evaluator.runs.records import Header, Resume
from paraphe.evaluator.suites.loading import Loaded, load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.outside.runner import Runner
from paraphe.service.settings import Settings
from paraphe.workflows import connection, resuming
from paraphe.workflows.copies import SlotSupply
from paraphe.workflows.dialogue import Dialogue
from paraphe.workflows.evaluation_options import EvaluationOptions, Spelling, outside_agent, run_request
from paraphe.workflows.outside_changes import ask_keep_or_discard
from paraphe.workflows.runs import FinishedRun, OnProgress, RunFollower, evaluator_client

_AGENT_LOGS = "agent-logs"
_FREE_QUOTA = (
    "A free key allows about 20 Flash calls a day, which even the demo can exceed. "
    "Flash-Lite allows about 500: make e2e MODEL=gemini-3.5-flash-lite"
)


class Evaluation:
    """Plays one run for `paraphe eval`, `paraphe check` and `client.evaluate`.

    Creating it checks the options and reads the suite, so that a mistake is reported before a stack is started.
    """

    def __init__(self, options: EvaluationOptions, dialogue: Dialogue, spell: Spelling) -> None:
        self._options, self._dialogue, self._spell = options, dialogue, spell
        self._request = run_request(options, spell)
        self._agent = outside_agent(options, spell)
        self._loaded = None if options.resume else self._attach_suite()
        if options.out:
            options.out.mkdir(parents=True, exist_ok=True)

    def _attach_suite(self) -> Loaded:
        """Reads the suite and its target from the caller's disk, and adds their files to the request."""
        disk = Disk()
        loaded = load_suite(self._request.suite, disk, None)
        select(list(loaded.cases.values()), self._request)  # this raises if a task or a tag is unknown
        check_volumes(self._request, loaded)
        for warning in policy_warnings(loaded.application.target.policy):
            self._dialogue.say(warning, "warning")
        self._request = self._request.model_copy(update=dict(disk.bundle))
        return loaded

    async def run(self, settings: Settings, on_progress: OnProgress) -> FinishedRun:
        """Plays the run on a stack to its end. The reports are also saved, if the options name a folder."""
        options = self._options
        async with (
            evaluator_client(settings) as evaluator,
            SlotSupply(settings, evaluator, self._dialogue) as supply,
        ):
            if options.resume:
                header = await self._resume(evaluator, supply, options.resume)
            else:
                header = await self._start(evaluator, supply)
            follower = RunFollower(evaluator, self._dialogue, on_progress, options.lang)
            finished = await self._play(header, follower, settings)
            while finished.run.stopped_by_outside_changes and (
                choice := await ask_keep_or_discard(finished.run.stopped or "", self._dialogue)
            ):
                header = await evaluator.resume(header.id, Resume(outside_changes=choice, copies=supply.copies))
                finished = await self._play(header, follower, settings)
        if options.out:
            finished.save(options.out)
        return finished

    async def _start(self, evaluator: EvaluatorClient, supply: SlotSupply) -> Header:
        request, loaded = self._request, self._loaded
        assert loaded, "a new run has read its suite"
        asked = "reference" if request.check else connection.requested_model(request.model)
        request.model = asked or (await evaluator.models()).default
        if request.model == "reference" and not asked:
            self._dialogue.say("GEMINI_API_KEY is not set, so the scripted `reference` model runs.", "warning")
        elif request.model.startswith("gemini") and "lite" not in request.model:
            self._dialogue.say(_FREE_QUOTA, "hint")
        jobs = request.jobs or 1
        if jobs > 1:  # No more copies are started than there are trials.
            _, trials = plan(request, request.model, loaded)
            jobs = min(jobs, len(trials))
        request.copies = await supply.provide(loaded.application, jobs, request.outside_changes)
        return supply.note_run(await evaluator.start(request))

    async def _resume(self, evaluator: EvaluatorClient, supply: SlotSupply, run_id: str) -> Header:
        run = await evaluator.run(run_id)
        resuming.check_same_player(run, self._request, self._agent is not None, self._spell)
        if self._agent and not self._agent.is_metered and resuming.needs_meter(run):
            self._agent = replace(self._agent, is_metered=True)
            self._dialogue.say(
                f"This run has a limit on its cost or its tokens, so {self._spell('meter')} is on.", "warning"
            )
        if ignored := resuming.ignored_options(run, self._options):
            self._dialogue.say(resuming.explain_ignored(run, ignored, self._spell), "warning")
        if resuming.is_joined(run):
            return run
        request = Resume(max_cost=self._request.max_cost, outside_changes=self._request.outside_changes)
        if run.copies:  # If its command was killed, the run stops once a worker finds that its copies are gone.
            run = await evaluator.run(run_id, wait=2 * Settings().lease_seconds)
        if run.copies and run.can_resume:
            application = resuming.application_of(run, self._options, self._spell)
            request.copies = await supply.provide(application, run.copies, request.outside_changes)
        return supply.note_run(await evaluator.resume(run_id, request))

    async def _play(self, header: Header, follower: RunFollower, settings: Settings) -> FinishedRun:
        """Waits for the run to end. Meanwhile it runs the outside agent on each trial, if there is one."""
        if self._agent is None:
            return await follower.finish(header)
        with ExitStack() as resources:
            folder = self._options.out or Path(resources.enter_context(tempfile.TemporaryDirectory()))
            runner = Runner(self._agent, settings, follower.evaluator, folder / _AGENT_LOGS)
            jobs = self._request.jobs or header.settings.jobs or 1
            finished = await follower.finish(header, runner.serving(header.id, jobs))
            if self._options.out is None:  # the folder is about to go, so the logs are kept with the reports
                logs = (folder / _AGENT_LOGS).glob("*")
                finished.files |= {f"{_AGENT_LOGS}/{log.name}": log.read_bytes() for log in logs}
        return finished
