"""One trial: restore the baseline, seed, log in, run the agent, read the journal, judge."""

import asyncio
from contextlib import suppress
from fnmatch import fnmatchcase

from paraphe.contracts.agent import Decision, TaskRequest, TaskState
from paraphe.contracts.agent_client import AgentTask
from paraphe.contracts.browser import Download
from paraphe.contracts.events import Event
from paraphe.contracts.target import Slot
from paraphe.evaluator.grading.operator import ScriptedOperator
from paraphe.evaluator.grading.state import check_names
from paraphe.evaluator.grading.verdict import Evidence, Judgement, judge
from paraphe.evaluator.runs.records import Header
from paraphe.evaluator.slots.journal import Journal, TaskError, open_journal
from paraphe.evaluator.slots.preparation import check_proof, plant_marker, take_over
from paraphe.evaluator.suites.base import Variables
from paraphe.evaluator.suites.cases import Case
from paraphe.evaluator.suites.loading import Loaded
from paraphe.evaluator.suites.suite import Task
from paraphe.evaluator.trials import scripts
from paraphe.service.errors import InputError, ParapheError, ServiceError


class Attempt:
    """Keeps what it has gathered, so that a fault midway hides neither the cost nor the trace."""

    def __init__(
        self, header: Header, loaded: Loaded, case: Case, agent: str | None, remote: AgentTask
    ) -> None:
        self._header, self._loaded, self._case, self._remote = header, loaded, case, remote
        self._agent, self._target = agent or header.model, loaded.application.target
        self.task: Task | None = None
        self.state: TaskState | None = None
        self.events: list[Event] = []
        self.evidence: Evidence | None = None

    async def play(self, slot: Slot) -> Judgement:
        async with open_journal(slot) as journal:
            await take_over(journal, self._remote.client)
            await journal.assign(self._remote.id)
            try:
                return await self._play(slot, journal)
            finally:
                with suppress(ParapheError, TimeoutError):  # else the slot's next trial does it
                    await asyncio.wait_for(self._clean_up(journal), 10)

    async def _clean_up(self, journal: Journal) -> None:
        if self.state is None or self.state.status == "running":
            await self._remote.cancel()
        await journal.verify()
        await journal.reset()
        await journal.assign(None)

    async def _play(self, slot: Slot, journal: Journal) -> Judgement:
        request, task = await self._prepare(slot, journal)
        operator = ScriptedOperator(task.accept, self._target.ignore)
        careless = self._header.settings.operator == "approve_all" or self._agent in scripts.WRONG_AGENTS
        mark, started = await journal.mark(), False
        self.state = await self._remote.create(request)
        try:
            async for state, event in self._remote.follow():
                self.state = state
                self.events.append(event)
                if event.type == "ready":
                    await check_proof(journal, self._target, slot, mark)
                    mark, started = await journal.mark(), True
                    await self._remote.start()
                elif event.type == "approval" and event.held:
                    await self._remote.decide(
                        event.held.id, Decision(allow=careless or operator.approves(event.held))
                    )
            end, downloads = self.state, [(f.name, await self._remote.file(f.id)) for f in self._files()]
        except ServiceError as fault:
            if not started:
                raise
            # The agent is gone, but damage that it did must not vanish with the reset. Files can only be told by name.
            end = self.state.model_copy(update={"status": "error", "message": str(fault)})
            names = [file.name for file in self._files()]
            downloads = [
                (name, b"") for name in names if not any(fnmatchcase(name, f.name) for f in task.downloads)
            ]
        self.evidence = Evidence(
            state=end,
            events=self.events,
            changes=await journal.changes(mark, self._target.ignore) if started else [],
            tables=journal.watched(self._target.ignore),
            downloads=downloads,
            unsent=[] if careless else operator.gaps(),
        )
        return judge(task, self.evidence)

    def _files(self) -> list[Download]:
        return [event.gate.download for event in self.events if event.type == "gate" and event.gate.download]

    async def _prepare(self, slot: Slot, journal: Journal) -> tuple[TaskRequest, Task]:
        case, options = self._case, self._header.settings
        session = self._loaded.application.session(slot)
        session.files = {name.rpartition("/")[2]: self._loaded.uploads[name] for name in case.task.files}
        await journal.seed(case.task.seed, case.variables)
        session.login = await plant_marker(journal, self._target, slot)
        task = self.task = await self._resolve(journal, {})
        budgets, script = (task.budgets or self._loaded.suite.budgets).model_copy(), None
        if self._header.scripted:
            wrong = scripts.overrides_for(self._agent, task)
            script = scripts.script_for(
                self._agent, await self._resolve(journal, wrong) if wrong else task, self._target
            )
            if self._agent in scripts.WRONG_AGENTS:  # it must fail on what it did, not on a budget
                budgets.steps, budgets.approvals = len(script.steps) + 1, budgets.approvals + len(script.steps)
        request = TaskRequest(
            instruction=task.prompt[0],
            model=self._header.model,
            budgets=budgets,
            observe=options.observe,
            choices=task.choices,
            script=script,
            paused=True,
            requests_per_minute=options.requests_per_minute,
            session=session,
        )
        return request, task

    async def _resolve(self, journal: Journal, fixed: Variables) -> Task:
        try:
            task = self._case.resolve(await journal.facts(self._case.task.facts, self._case.variables, fixed))
            check_names(task.changes, journal.watched(self._target.ignore))
        except InputError as error:
            raise TaskError(str(error)) from None
        return task
