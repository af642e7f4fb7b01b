"""Plays one attempt at a trial: restores the baseline, seeds, lets the player work, and stores all that it did."""

import asyncio
import logging
from contextlib import AsyncExitStack, aclosing, suppress
from dataclasses import dataclass

import psycopg

from paraphe.contracts.target import Target
from paraphe.evaluator.grading.evidence import Evidence, Fault, Mark, Phase
from paraphe.evaluator.grading.operator import ScriptedOperator
from paraphe.evaluator.slots.journal import Journal
from paraphe.evaluator.slots.takeover import SlotUse, check_login
from paraphe.evaluator.trials.archive import Archive, AttemptKey
from paraphe.evaluator.trials.late_rows import (
    LateRows,
    WriteKind,
    may_write_unmarked,
    note_late_rows,
    wait_for_pending,
)
from paraphe.evaluator.trials.player import Player, has_ended, named_downloads
from paraphe.evaluator.trials.setup import Assignment
from paraphe.service.client import Client
from paraphe.service.errors import InputError, NotFoundError, ParapheError, TaskError

log = logging.getLogger(__name__)
CANCEL_LIMIT = 10  # seconds


@dataclass(frozen=True)
class AttemptContext:
    """Holds the slot and the agent service with which an attempt is played."""

    use: SlotUse
    agent: Client
    prompt_writes: set[WriteKind]

    @property
    def target(self) -> Target:
        return self.use.target


def fault_of(error: ParapheError) -> Fault:
    if isinstance(error, InputError):
        return Fault(message=str(error), scope="task" if isinstance(error, TaskError) else "run")
    return Fault(message=str(error))


async def _check_row_order(journal: Journal, assignment: Assignment) -> None:
    """Raises TaskError if a fact depends on the order of rows in a table that the suite changes."""
    case = assignment.case
    if not case.task.facts:
        return
    changed = {change.table for task in assignment.loaded.suite.tasks for change in task.changes}
    if moving := await journal.facts_that_move(case.task.facts, case.variables, changed):
        raise TaskError(
            f"facts: `{moving[0]}` depends on the order of the rows, which a reset changes. "
            "Give its query an ORDER BY that leaves no tie."
        )


class Attempt:
    """Plays one attempt. If `play` is cut short, or its process dies, `close` gathers the evidence that is left."""

    def __init__(self, key: AttemptKey, archive: Archive, player: Player, evidence: Evidence) -> None:
        self._key, self._archive, self._player = key, archive, player
        self.evidence = evidence
        self.is_closed = False

    async def play(self, context: AttemptContext, assignment: Assignment) -> None:
        # With aclosing, a failure of the slot's database is not taken for one of the archive's.
        async with context.use.open_journal() as journal, aclosing(AsyncExitStack()) as turn:
            await wait_for_pending(journal, context.target.jobs)
            await self._archive.take_over(journal, context.agent, context.use)
            if journal.adoption.proven_in != context.use.run:
                await turn.enter_async_context(self._archive.turn(context.target))
            await journal.assign(self._key.id)
            try:
                await self._follow(journal, context, assignment, turn)
            except BaseException:
                if not self.evidence.marks:  # the agent never started, so the slot holds nothing of its own
                    await self._clean_up(journal, context)
                raise
            await self._close(journal, context)

    async def close(self, context: AttemptContext, without_player: bool = False) -> None:
        """Completes and stores the evidence. Raises ParapheError while the slot or the player cannot be reached."""
        if not self.evidence.marks:
            return await self.close_as_it_is()
        async with context.use.open_journal() as journal:
            stored = await self._archive.find(self._key.id)
            if stored and not stored.is_open:  # its first worker was only slow
                self.evidence, self.is_closed = stored.evidence, True
                return None
            if stored:
                self.evidence.commits = stored.evidence.commits  # whoever reset the slot meanwhile kept them
            return await self._close(journal, context, without_player)

    async def close_without_slot(self) -> None:
        with suppress(ParapheError):
            await self._stop_player()
        await self.close_as_it_is()

    async def close_as_it_is(self) -> None:
        self.evidence.downloads = self.evidence.downloads or named_downloads(self.evidence)
        await self._archive.save(self._key, self.evidence, is_open=False)
        self.is_closed = True

    async def _follow(
        self, journal: Journal, context: AttemptContext, assignment: Assignment, turn: AsyncExitStack
    ) -> None:
        evidence = self.evidence
        evidence.setup, request = await assignment.prepare(context.use.slot, journal)
        if assignment.script == "reference":
            await _check_row_order(journal, assignment)
        evidence.tables, rules = journal.columns, evidence.setup.rules
        operator = ScriptedOperator(evidence.setup.task.accept, rules.ignore)
        before_login = await journal.begin_login()
        await self._player.prepare(request)
        async for event in self._player.follow(evidence):
            if event.type == "ready":
                await check_login(journal, context.use, before_login)
                await turn.aclose()  # This raises an error if the turn was lost meanwhile.
                if journal.adoption.proven_in != context.use.run:
                    await journal.note_checked(context.use.run)
                await self._mark(journal, context, "after")
                evidence.follows_a_job = await self._archive.begin(self._key, self._so_far())
                if evidence.follows_a_job:
                    await self._save()
                await self._player.start()
            elif event.type == "approval":
                allow = rules.operator != "scripted" or operator.review(event.held) is None
                if allow:
                    await self._let_a_colleague_in(journal, evidence.setup.meanwhile)
                    await self._mark(journal, context, "during", event.held.id)
                    await self._save()
                await self._player.decide(event.held.id, allow)
            elif event.type == "pause":
                await wait_for_pending(journal, context.target.jobs)
                await self._mark(journal, context, "after")
                await self._save()
                await self._player.start()

    async def _let_a_colleague_in(self, journal: Journal, statements: list[str]) -> None:
        marks = self.evidence.marks
        if statements and not any(mark.colleague for mark in marks):
            async with journal.as_a_colleague(statements) as transaction_id:
                marks[-1].colleague = transaction_id
                await self._save()

    async def _mark(
        self, journal: Journal, context: AttemptContext, phase: Phase, write: str | None = None
    ) -> None:
        marks = self.evidence.marks
        latest_write = write or (marks[-1].write if marks else None)
        expects_write = phase != "after" or may_write_unmarked(context.target, self.evidence)
        snapshot = await journal.mark(expects_write)
        marks.append(Mark(snapshot=snapshot, write=latest_write, phase=phase, since=len(self.evidence.events)))

    async def _save(self) -> None:
        """Stores the evidence so far, before the agent goes on, so that the slot's next holder can read what it did."""
        await self._archive.save(self._key, self._so_far(), is_open=True)

    def _so_far(self) -> Evidence:
        return self.evidence.model_copy(update={"events": [], "state": None})  # the player keeps those

    async def _close(self, journal: Journal, context: AttemptContext, without_player: bool = False) -> None:
        evidence = self.evidence
        if not without_player:
            await self._stop_player()
        is_ours = await journal.last_task() == self._key.id
        if is_ours and evidence.marks and evidence.commits is None:
            await self._mark(journal, context, "late")
            evidence.commits = await LateRows(
                journal, context.target.jobs, evidence, context.prompt_writes
            ).read()
        await self.close_as_it_is()
        if is_ours:
            await self._clean_up(journal, context)

    async def _stop_player(self) -> None:
        if not has_ended(self.evidence):
            await self._player.cancel()
        with suppress(NotFoundError):  # its trace was erased, and the verdict will say that it is unread
            await self._player.result(self.evidence)

    async def _clean_up(self, journal: Journal, context: AttemptContext) -> None:
        """Stops the player and resets the slot. If that fails, the slot's next use resets it, or says why it cannot."""
        try:
            if not has_ended(self.evidence):
                async with asyncio.timeout(CANCEL_LIMIT):
                    await self._player.cancel()
            await journal.reset()
            await note_late_rows(journal, context.target.jobs, self.evidence)
            await journal.assign(None)
        except (ParapheError, TimeoutError, psycopg.Error) as error:
            log.warning("%s was not reset: %s", journal.name, str(error) or "its agent did not stop in time")
