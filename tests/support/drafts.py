"""Drafts a task from plays that are made with no browser, and judges other plays against it."""

from contextlib import asynccontextmanager
from dataclasses import dataclass

import psycopg

from paraphe.authoring.drafting.proof import Proof, outcome_of
from paraphe.authoring.drafting.task import Demonstration, TaskDrafter
from paraphe.authoring.exchanges import Exchange, ExchangeLog
from paraphe.authoring.experiments import refusals
from paraphe.authoring.experiments.analyst import Analyst
from paraphe.authoring.experiments.plays import Experiments, Play
from paraphe.contracts.agent import Budgets
from paraphe.contracts.operations import Operation
from paraphe.contracts.target import Slot, Target
from paraphe.evaluator.slots import adoption
from paraphe.evaluator.slots.connection import hold
from paraphe.evaluator.slots.journal import open_journal
from paraphe.evaluator.suites.loading import Application
from paraphe.evaluator.trials.recordings import Outcome
from paraphe.service.secrets import Masker


@dataclass
class Request:
    """Stands for one request of a play. `work` is SQL, or a function that takes a connection and gives a status."""

    work: object
    method: str = "POST"
    path: str = "/save"
    fields: dict = None
    background: bool = False


class Bench:
    def __init__(self, journal, database, application):
        self.journal, self.database, self.application = journal, database, application

    async def play(self, requests, steps=(), moves_sequences=False):
        log = ExchangeLog(self.journal)
        await log.begin(Exchange(cause="load", page="http://app.test/"))
        if moves_sequences:
            await self.journal.move_sequences_on()
        for request in (Request(each) if isinstance(each, str) else each for each in requests):
            call = Operation(method="POST", sent_as="POST", path=request.path, fields=request.fields or {})
            exchange = Exchange(
                [call] if request.method == "POST" else [], request.background, page=request.path
            )
            exchange.cause = "click" if exchange.operations else "load"
            await log.begin(exchange)
            with psycopg.connect(self.database) as db:
                exchange.status = (
                    request.work(db) if callable(request.work) else db.execute(request.work) and 303
                )
        await log.close()
        await self.journal.reset()
        return Play(log.exchanges, list(steps))

    async def experiments(self, requests, steps=(), control=(), other_record=None, other_value=None):
        return Experiments(
            await self.play(requests, steps),
            replay=await self.play(requests, steps),
            repeat=await self.play(requests, steps, moves_sequences=True),
            control=await self.play(control),
            other_record=other_record and await self.play(other_record),
            other_value=other_value and await self.play(other_value),
        )

    async def analyse(self, prompt, experiments):
        analyst = Analyst(prompt, False, await self.journal.lookup(), self.application)
        return analyst, await analyst.rows(experiments)

    async def draft(self, prompt, experiments, with_accept=False):
        refusals.check_answers_of_application(experiments.demonstration)
        analyst, rows = await self.analyse(prompt, experiments)
        refusals.check_something_was_saved(experiments, rows, bool(experiments.demonstration.downloads))
        demonstration = Demonstration(prompt, experiments=experiments)
        drafter = TaskDrafter(demonstration, rows, analyst, self.journal, self.application)
        return await drafter.draft(Budgets(), with_accept)

    async def setup(self, drafted):
        return await self._proof.setup_for_draft(drafted.task)

    async def passes(self, drafted, *requests):
        outcome = outcome_of(await self.play(requests, moves_sequences=True), Outcome())
        return not self._proof.gaps(outcome, await self.setup(drafted))

    @property
    def _proof(self):
        return Proof(self.journal, self.application.target, Masker())


@asynccontextmanager
async def open_bench(database, schema=None, application=None):
    slot = Slot(url="http://app.test/", database=database)
    async with hold(slot) as db:
        if schema:
            await db.execute(schema)
        await adoption.adopt(db, slot.upkeep.leave_out)
    async with open_journal(slot) as journal:
        yield Bench(journal, database, application or Application("t", Target(slots=[slot]), None, {}))
