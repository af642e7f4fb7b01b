"""Reads what a database remembers of its adoption."""

from datetime import datetime
from typing import Any, NamedTuple

from pydantic import BaseModel

from paraphe.contracts.upkeep import LeaveOut
from paraphe.evaluator.slots.catalog import Connection, Table, read_tables, value_of
from paraphe.service.errors import InputError

FORMAT = 3


class Writer(NamedTuple):
    """Identifies a connection to the database, as Postgres describes it."""

    role: str | None
    application: str | None
    process: int | None

    @property
    def program(self) -> tuple[str | None, str | None]:
        """Returns what all the connections of one program have in common."""
        return self.role, self.application


class Adoption(BaseModel):
    """Holds the single row of the table paraphe.adoption."""

    format: int
    shape: dict[str, Any]
    in_trial: bool
    """This is true from the start of a trial until the slot is reset."""
    proven_in: str | None = None
    """This names the last run that checked that the slot's URL serves this database."""
    leave_out: LeaveOut = LeaveOut()
    out_of_reach: list[str] = []
    """These tables belong to extensions, and the upgrade from format 1 had no right to journal them."""
    proofs: dict[str, set[str]] = {}
    """Each URL that was proven to serve this database has its hash here, with the kinds of write of its login."""
    proof_failed: bool = False
    """The last URL that was tried did not prove to serve this database."""
    marked_at: datetime | None = None
    """This is when the current trial last marked the journal. It is unset until the trial's login is checked."""
    expects_write: bool = False
    """At the trial's last mark, the application had a write to make, or could be sent one with no other mark."""
    trial_writers: list[Writer] = []
    """These connections of the application wrote during the last trial that was reset."""
    late_until: datetime | None = None
    """Until this time, the application may still write because of a trial that has been reset."""
    job_until: datetime | None = None
    """Until this time, a job that a trial waited for in vain may still write."""
    job_writers: list[Writer] = []
    """These connections were open when that trial gave up waiting, so the job may run on one of them."""

    async def tables(self, db: Connection) -> dict[int, Table]:
        """Returns the tables that this adoption should cover, as they are now."""
        tables = await read_tables(db, self.leave_out)
        return {oid: table for oid, table in tables.items() if self._covers(table)}

    def _covers(self, table: Table) -> bool:
        if self.format == 1:
            return not table.of_extension
        return table.label not in self.out_of_reach


async def read_adoption(db: Connection) -> Adoption | None:
    """Returns None if the database is not adopted."""
    if await value_of(db, "SELECT to_regclass('paraphe.adoption')") is None:
        return None
    row = await value_of(db, "SELECT to_jsonb(adoption) FROM paraphe.adoption")
    if row["format"] > FORMAT:
        raise InputError(f"{db.info.dbname} was adopted by a later version of Paraphe. Use that one.", "target")
    row.setdefault("in_trial", row["last_task"] is not None)  # Format 1 had no other sign of a trial.
    return Adoption.model_validate(row)
