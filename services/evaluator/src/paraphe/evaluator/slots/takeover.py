"""Brings a slot to its baseline, and erases nothing that is not shown to be Paraphe's own."""

from collections.abc import AsyncIterator, Callable
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext, suppress
from dataclasses import dataclass

import psycopg

from paraphe.contracts.ignore import Ignore
from paraphe.contracts.target import Slot, Target
from paraphe.contracts.wire import origin_of
from paraphe.evaluator.slots import adoption
from paraphe.evaluator.slots.adoption_state import FORMAT, read_adoption
from paraphe.evaluator.slots.authorship import Transaction, read_authorship
from paraphe.evaluator.slots.connection import connect, hold
from paraphe.evaluator.slots.journal import Journal, open_journal
from paraphe.evaluator.slots.outside_changes import (
    Choice,
    OutsideChanges,
    OutsideChangesError,
    describe,
    watched_changes,
)
from paraphe.evaluator.slots.url_proof import LogIn, UnprovenSlotError, prove, site_hash
from paraphe.rows.parsing.epochs import from_epoch
from paraphe.service.errors import InputError, ParapheError
from paraphe.service.settings import ALL_SLOT_DATABASES, Settings


def is_bundled(slot: Slot, settings: Settings) -> bool:
    """Returns whether the slot is one of Comptoir's, whose database and application the stack itself has made."""
    database = f"backoffice_{slot.headers.get('X-Dossier')}"
    return (
        database in ALL_SLOT_DATABASES
        and slot.name == f"{settings.postgres}/{database}"
        and origin_of(slot.url) == origin_of(settings.url_of("backoffice"))
    )


@dataclass(frozen=True)
class SlotUse:
    """Holds what a trial or a command needs in order to take a slot over."""

    target: Target
    slot: Slot
    log_in: LogIn
    is_bundled: bool = False
    """A bundled slot holds only demo data, so it is reset with no proof and no question."""
    choice: Choice | None = None
    run: str | None = None
    """This names the run, and changes each time that the run is resumed. A command has none."""

    @asynccontextmanager
    async def open_journal(self) -> AsyncIterator[Journal]:
        async with open_journal(self.slot) as journal:
            journal.protects_outside_changes = not self.is_bundled
            yield journal


async def restore_baseline(
    journal: Journal, use: SlotUse, turn: Callable[[], AbstractAsyncContextManager[None]] = nullcontext
) -> None:
    """Resets the slot once its URL is proven to serve it. `turn` keeps other slots' proofs from running meanwhile.

    Raises UnprovenSlotError or OutsideChangesError, and then erases nothing.
    """
    if await _needs_proof(journal, use):
        if use.slot.original and not use.target.marker:
            async with turn():
                await _prove_copy(journal, use)
        else:
            await _prove_and_remember(journal, use, turn())
    try:
        await journal.reset(use.choice)
    except OutsideChangesError as error:
        # A run's choice will cover its other slots too, so the user must hear of those first.
        others = [slot for slot in use.target.slots if use.run and slot.name != use.slot.name]
        findings = [finding for slot in others if (finding := await _describe_outside_changes(slot))]
        raise OutsideChangesError(*error.findings, *findings) from None


async def _needs_proof(journal: Journal, use: SlotUse) -> bool:
    """A remembered proof may be out of date, so it is not enough to erase what others have written since."""
    if not journal.protects_outside_changes:
        return False
    if site_hash(use.slot) not in journal.adoption.proofs:
        return True
    is_checked_in_this_run = use.run is not None and journal.adoption.proven_in == use.run
    return not (is_checked_in_this_run or (await journal.authorship()).is_all_own)


async def _prove_copy(journal: Journal, use: SlotUse) -> None:
    """Proves the first of a run's copies in full, and lets it vouch for the command that started them all.

    Each other copy is then proven by its first login, which must write in its own clone the rows that the first
    one's did. That takes one login in place of seven. A clone that holds rows to erase gets the full proof.
    """
    usual_writes = (
        await _login_writes_of_a_proven_copy(use) if (await journal.authorship()).is_all_own else None
    )
    if usual_writes:
        await journal.remember_proof(site_hash(use.slot), usual_writes, run=None)
    else:
        await _prove_and_remember(journal, use, nullcontext())


async def _login_writes_of_a_proven_copy(use: SlotUse) -> set[str] | None:
    for other in use.target.slots:
        with suppress(psycopg.Error):
            async with await connect(other) as db:
                adopted = await read_adoption(db)
            if adopted and use.run and adopted.proven_in == use.run:
                return adopted.proofs.get(site_hash(other))
    return None


async def _prove_and_remember(journal: Journal, use: SlotUse, turn: AbstractAsyncContextManager[None]) -> None:
    try:
        async with turn:  # Leaving it raises an error if the turn was lost meanwhile.
            logins = await prove(journal, use.target, use.slot, use.log_in)
    except UnprovenSlotError:
        await journal.forget_proof(site_hash(use.slot))
        raise
    logins = [[each for each in login if not each.is_by_paraphe] for login in logins]
    logins = [login for login in logins if login] or [[]]
    usual_writes = set.intersection(*map(_write_kinds, logins))
    await journal.excuse(await _caused_by(logins, usual_writes, journal))
    await journal.remember_proof(site_hash(use.slot), usual_writes, use.run)


async def _caused_by(
    logins: list[list[Transaction]], usual_writes: set[str], journal: Journal
) -> list[Transaction]:
    """Returns the transactions that the logins caused, without what somebody else wrote during one of them.

    The first login may write more than the others. Any login may also renew or clear away sessions, or move a date
    that the application updates once a minute.
    """
    first, *later = logins
    on_sessions = {kind.replace("insert", verb) for kind in usual_writes for verb in ("update", "delete")}
    repeated = [
        each
        for login in later
        for each in login
        if each.write_kinds & usual_writes
        or each.write_kinds <= on_sessions
        or await _only_moves_clocks(each, journal)
    ]
    programs = set.intersection(*({each.writer.program for each in login} for login in logins))
    return [each for each in (*first, *repeated) if each.writer.program in programs]


async def _only_moves_clocks(transaction: Transaction, journal: Journal) -> bool:
    """Returns whether all that a transaction did, apart from what is ignored, was to replace some timestamps."""
    return all(
        change.before and change.after and _is_time(change.before[name], journal.columns[change.table][name])
        for change in await journal.watched_changes([transaction])
        for name in change.changed or change.before or change.after or ()
    )


def _is_time(value: str | None, kind: str) -> bool:
    return value is not None and (kind == "moment" or (kind == "number" and from_epoch(value) is not None))


def _write_kinds(transactions: list[Transaction]) -> set[str]:
    return {kind for each in transactions for kind in each.write_kinds}


async def check_login(journal: Journal, use: SlotUse, before_login: str) -> None:
    """Checks, before any write is released, that the login which has just ended went to this database.

    The login must have made the kinds of write that it made during the proof. If only other rows came, the proof
    is made again. A login with a marker has already checked itself.
    """
    if use.target.marker:
        return
    slot, site = use.slot, site_hash(use.slot)
    written = _write_kinds(await journal.transactions_since(before_login))
    if not written:
        await journal.forget_proof(site)
        cause = f"Logging in at {slot.url} wrote nothing to {slot.name}"
        raise UnprovenSlotError(slot, cause, "give the target a `marker`, since its login writes nothing")
    usual = journal.adoption.proofs.get(site)
    if not journal.protects_outside_changes or (usual and usual <= written):
        return
    await _prove_and_remember(journal, use, nullcontext())
    await journal.remember_proof(site, (usual or set()) & written or written, use.run)


async def settle_outside_changes(slot: Slot, ignore: Ignore, choice: OutsideChanges) -> None:
    """Keeps all that was changed outside any trial as the baseline, or discards it, ignored tables included."""
    if choice == "keep":
        async with hold(slot) as db:
            return await adoption.adopt(db, slot.upkeep.leave_out)
    async with open_journal(slot) as journal:
        if journal.adoption.proof_failed:
            raise InputError(
                f"Nothing was erased: the last URL that was tried did not prove to serve {slot.name}, so its changes "
                "may be somebody else's. Correct the slot, then give `--outside-changes discard` to a run.",
                "target",
            )
        return await journal.reset()


async def _describe_outside_changes(slot: Slot) -> str | None:
    """Looks at a slot without taking it. Returns None if it has no outside change, or cannot be read now."""
    with suppress(psycopg.Error, ParapheError, LookupError):
        async with await connect(slot) as db:
            adopted = await read_adoption(db)
            if adopted and adopted.format == FORMAT:
                outside = (await read_authorship(db)).outside
                tables = await adopted.tables(db)
                if changes := await watched_changes(db, tables, slot.upkeep.ignore, outside):
                    return describe(slot.name, tables, changes, outside)
    return None
