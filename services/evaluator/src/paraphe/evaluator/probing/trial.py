"""Plays, in a check with a mandate, the trial that proves the operations of a task."""

from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass

from paraphe.contracts.browser_client import BrowserSession
from paraphe.evaluator.grading.evidence import Evidence, OperationProof, Setup, Staging
from paraphe.evaluator.probing.proof import Prover
from paraphe.evaluator.probing.rehearsal import Rehearsal, StuckError
from paraphe.evaluator.slots.journal import Journal
from paraphe.evaluator.slots.logging_in import logged_in
from paraphe.evaluator.trials import scripts
from paraphe.evaluator.trials.archive import Archive
from paraphe.evaluator.trials.attempt import AttemptContext
from paraphe.evaluator.trials.recording_evidence import evidence_of
from paraphe.evaluator.trials.recordings import Outcome
from paraphe.evaluator.trials.setup import Assignment
from paraphe.service.client import Client
from paraphe.service.secrets import Masker
from paraphe.witness.records import check_grants


@dataclass
class ProofTrial:
    """Alters the requests of a task's solution and of its other routes. No agent plays."""

    assignment: Assignment
    context: AttemptContext
    archive: Archive
    browser: Client

    async def play(self) -> Evidence:
        """Returns evidence that holds the proofs, for a task that expects nothing else."""
        async with self.context.use.open_journal() as journal:
            await self.archive.take_over(journal, self.context.agent, self.context.use)
            setup, prover = await self._prepare(journal)
            staging = Staging()
            try:
                staging.proofs = await self._prove(setup, prover, journal)
            except StuckError as error:
                staging.stuck = str(error)
        nothing: dict[str, object] = {
            "changes": [],
            "downloads": [],
            "answer": [],
            "choices": [],
            "planted": None,
        }
        setup.task = setup.task.model_copy(update=nothing)
        return evidence_of(Outcome(), setup, journal.columns, staging)

    async def _prepare(self, journal: Journal) -> tuple[Setup, Prover]:
        """Reads the task's facts and its mandate's records, which may be rows of its seed."""
        case, target, loaded = self.assignment.case, self.context.target, self.assignment.loaded
        try:
            await journal.seed(case.task.seed, case.variables)
            setup = self.assignment.setup(await journal.facts(case.task.facts, case.variables), journal.columns)
            stated = scripts.mandate_for(setup.task, target)
            grants = await check_grants(stated, target.operations, self.context.use.slot.database)
        finally:
            if case.task.seed:
                await journal.reset()
        masker = Masker(loaded.secrets, asked=setup.task.prompt[0])
        return setup, Prover(target.operations, grants, await journal.lookup(), masker)

    async def _prove(self, setup: Setup, prover: Prover, journal: Journal) -> list[OperationProof]:
        proofs, target = [], self.context.target
        for name in scripts.right_routes(setup.task):
            steps = scripts.script_for(name, setup.task, target).steps
            async with Rehearsal(lambda: self._session(journal), journal, steps, target.jobs) as rehearsal:
                async for write in rehearsal.writes(setup.rules.ignore):
                    proofs += await prover.prove(write)
        return proofs

    @asynccontextmanager
    async def _session(self, journal: Journal) -> AsyncIterator[BrowserSession]:
        case, use = self.assignment.case, self.context.use
        request = self.assignment.loaded.application.session(use.slot)
        request.files, request.probes = self.assignment.uploads, True
        await journal.seed(case.task.seed, case.variables)
        async with AsyncExitStack() as resources:
            async with AsyncExitStack() as turn:
                # No other slot may log in while this one's URL is checked.
                if journal.adoption.proven_in != use.run:
                    await turn.enter_async_context(self.archive.turn(use.target))
                session, _ = await resources.enter_async_context(logged_in(self.browser, journal, use, request))
            yield session
