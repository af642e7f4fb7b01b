"""Tells which of the journal's transactions are Paraphe's own, from when they came and who wrote them.

A transaction is Paraphe's own if Paraphe wrote it, if it came during a trial, or if it is a late row of a trial.
Whatever cannot be shown to be one of these counts as made outside any trial.
"""

from dataclasses import dataclass, field
from datetime import datetime, timedelta

from paraphe.evaluator.slots.adoption_state import Adoption, Writer, read_adoption
from paraphe.evaluator.slots.catalog import Connection
from paraphe.evaluator.slots.connection import OWN_APPLICATION

JOB_LIFE = timedelta(minutes=2)  # A job that was announced, and has shown no row, may write for this long.
LATE_LIFE = timedelta(seconds=30)  # A job that nothing announced may write for this long.
# A script and a job look the same if neither names itself. Above this many rows, the user is asked.
MOST_GUESSED_ROWS = 100

_TRANSACTIONS = """
    SELECT tx::text, role, application, process, min(written_at), bool_and(excused), count(*),
        array_agg(DISTINCT concat(
            CASE WHEN old IS NULL THEN 'insert' WHEN new IS NULL THEN 'delete' ELSE 'update' END, ' ', relation
        ))
    FROM paraphe.journal WHERE %(since)s::text IS NULL OR NOT pg_visible_in_snapshot(tx, %(since)s::pg_snapshot)
    GROUP BY tx, role, application, process ORDER BY min(id)
"""


@dataclass(frozen=True)
class Transaction:
    """Sums up the entries that one transaction left in the journal."""

    id: str
    writer: Writer
    written_at: datetime | None
    """This is None for a transaction that was journaled in format 1 or 2."""
    is_excused: bool
    row_count: int
    write_kinds: frozenset[str]
    """Each kind is an operation and a table's oid, such as `insert 16384`."""

    @property
    def tables(self) -> set[int]:
        """Returns the oids of the tables that were written."""
        return {int(kind.split()[1]) for kind in self.write_kinds}

    @property
    def is_by_paraphe(self) -> bool:
        return self.writer.application == OWN_APPLICATION


@dataclass
class Authorship:
    """Holds the journal's transactions, sorted by who made them."""

    own: list[Transaction] = field(default_factory=list)
    """Paraphe wrote these, or they came during a trial."""
    late: list[Transaction] = field(default_factory=list)
    """The application wrote these after a trial, because of that trial."""
    excused: list[Transaction] = field(default_factory=list)
    """These came with one of Paraphe's logins, or they have already been undone on their own."""
    outside: list[Transaction] = field(default_factory=list)

    @property
    def is_all_own(self) -> bool:
        return not (self.late or self.excused or self.outside)


async def read_transactions(db: Connection, since: str | None = None) -> list[Transaction]:
    """Returns the journal's transactions in order. With `since`, leaves out those that this snapshot sees."""
    rows = await (await db.execute(_TRANSACTIONS, {"since": since})).fetchall()
    return [
        Transaction(xid, Writer(role, application, process), written_at, is_excused, count, frozenset(kinds))
        for xid, role, application, process, written_at, is_excused, count, kinds in rows
    ]


async def read_authorship(db: Connection) -> Authorship:
    transactions = await read_transactions(db)
    adoption = await read_adoption(db) if transactions else None
    return sort_by_author(transactions, adoption) if adoption else Authorship()


def sort_by_author(transactions: list[Transaction], adoption: Adoption) -> Authorship:
    found, others = Authorship(), []
    for transaction in transactions:
        if transaction.is_excused:
            found.excused.append(transaction)
        elif transaction.is_by_paraphe or _came_during_trial(transaction, adoption):
            found.own.append(transaction)
        elif _is_unchecked_login(transaction, adoption):
            found.excused.append(transaction)
        else:
            others.append(transaction)
    trial_writers = {each.writer for each in found.own if not each.is_by_paraphe} | {*adoption.trial_writers}
    late = _late_among(others, adoption, trial_writers)
    for transaction in others:
        (found.late if transaction in late else found.outside).append(transaction)
    return found


def _came_during_trial(transaction: Transaction, adoption: Adoption) -> bool:
    """Returns whether the transaction came before the last mark of a trial that was never reset."""
    if adoption.marked_at is None:
        return False
    return transaction.written_at is None or transaction.written_at <= adoption.marked_at


def _is_unchecked_login(transaction: Transaction, adoption: Adoption) -> bool:
    """Returns whether the transaction looks like the login of a trial that ended before its login was checked."""
    is_unchecked = adoption.in_trial and adoption.marked_at is None
    return is_unchecked and any(transaction.write_kinds & login for login in adoption.proofs.values())


def _late_among(others: list[Transaction], adoption: Adoption, trial_writers: set[Writer]) -> set[Transaction]:
    """Returns the transactions that can be put down to a trial, although they came after it."""
    written = {kind for transaction in others for kind in transaction.write_kinds}
    if any(login and login <= written for login in adoption.proofs.values()):
        return set()  # Somebody has logged in, so the application may have written for that person.
    programs = {writer.program for writer in trial_writers}
    job_programs = programs | {writer.program for writer in adoption.job_writers}
    late_until, job_until = _deadlines(adoption)
    by_named_program, guessed = set(), set()
    for transaction in others:
        writer = transaction.writer
        is_job_awaited = _came_before(transaction, job_until)
        if not (is_job_awaited or _came_before(transaction, late_until)):
            continue
        if writer.application and writer.program in programs:
            by_named_program.add(transaction)
        elif writer in trial_writers or (is_job_awaited and (writer.program in job_programs or not programs)):
            guessed.add(transaction)
    is_small = sum(transaction.row_count for transaction in guessed) <= MOST_GUESSED_ROWS
    return by_named_program | guessed if is_small else by_named_program


def _deadlines(adoption: Adoption) -> tuple[datetime | None, datetime | None]:
    """Returns `late_until` and `job_until`, extended for a trial that was never reset."""
    if adoption.marked_at is None:
        return adoption.late_until, adoption.job_until
    job_until = adoption.marked_at + JOB_LIFE if adoption.expects_write else adoption.job_until
    return adoption.marked_at + LATE_LIFE, job_until


def _came_before(transaction: Transaction, deadline: datetime | None) -> bool:
    return deadline is not None and transaction.written_at is not None and transaction.written_at <= deadline
