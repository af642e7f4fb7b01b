"""Asks an application's database on behalf of one task, and turns its failures into something to tell the operator."""

import asyncio
import time
from contextlib import suppress
from dataclasses import dataclass, field, replace

from paraphe.contracts.catalogue import Catalogue
from paraphe.contracts.jobs import Jobs
from paraphe.contracts.mandates import CheckedGrant, Grant
from paraphe.contracts.readings import Reading
from paraphe.contracts.witness import RecordLine
from paraphe.contracts.write_outcomes import CATEGORIES, Write
from paraphe.service.errors import InputError
from paraphe.witness.connection import WitnessDatabase, WitnessError
from paraphe.witness.expectation import Expectation, Testimony, examine
from paraphe.witness.inspection import tables_of
from paraphe.witness.looking import Look, look_at
from paraphe.witness.naming import RecordNamer
from paraphe.witness.presenting import present_values
from paraphe.witness.records import RecordFinder, check_grants_on, names_records
from paraphe.witness.selecting import now, select_rows
from paraphe.witness.staleness import StalenessJudge

_USUAL_PATIENCE = 1.0  # Some frameworks commit just after they answer.
_PATIENCE_FOR_LATE_ROWS = 3.0
_MOST_PATIENCE = 10.0
_POLL = 0.1


@dataclass
class Review:
    """Holds what the witness said of a write that has not left yet."""

    look: Look | None = None
    outage: str | None = None
    stale: list[RecordLine] = field(default_factory=list)
    """These lines say what someone else has done to the write's records."""


class TaskWitness:
    """Holds one task's connection to the database. A passive witness finds no write stale, and waits for none."""

    def __init__(
        self,
        address: str,
        catalogue: Catalogue,
        jobs: Jobs,
        is_passive: bool = False,
        lent: WitnessDatabase | None = None,
    ) -> None:
        """Uses the `lent` connection if there is one, such as a batch's, and then leaves it open at the end."""
        self.address, self.jobs, self.is_passive = address, jobs, is_passive
        self.database, self._catalogue = lent or WitnessDatabase(address), catalogue
        self._owns_database = lent is None
        self._staleness = StalenessJudge()
        self._started_at = 0  # If the start could not be marked, every row counts as written since.

    async def start(self) -> None:
        """Marks the moment before any page is loaded, and reads the tables' shapes so that no write waits for them."""
        with suppress(WitnessError, InputError):
            async with self.database.reading() as reader:
                moment = await now(reader)
                self._started_at = moment.transaction
                self._staleness.transactions_under_way = moment.under_way
                for table in [] if self.is_passive else tables_of(self._catalogue):
                    await reader.shape(table)

    async def aclose(self) -> None:
        if self._owns_database:
            await self.database.aclose()

    # The next three serve the mandate. They raise WitnessError if the database does not answer.

    async def columns(self) -> dict[str, list[str]]:
        """Returns the columns by which each table's records can be narrowed."""
        if not names_records(self._catalogue):
            return {}
        async with self.database.reading() as reader:
            return await RecordFinder(reader, self._catalogue).columns()

    async def check_grants(self, grants: list[Grant]) -> list[CheckedGrant]:
        return await check_grants_on(self.database, grants, self._catalogue)

    async def present_values(self, grant: CheckedGrant) -> list[RecordLine]:
        async with self.database.reading() as reader:
            return await present_values(reader, self._catalogue, grant)

    async def review(self, reading: Reading, shown: Look | None = None, may_stop: bool = True) -> Review:
        """Looks at a write's records. `shown` is an earlier look at them, on which the operator approved it."""
        try:
            async with self.database.reading() as reader:
                review = Review(look := await look_at(reader, self._catalogue, reading, self._started_at))
                namer = RecordNamer(reader, self._catalogue)
                if may_stop and not self.is_passive:
                    review.stale = await (
                        self._staleness.stale_since(shown, look, namer)
                        if shown
                        else self._staleness.stale_since_loading(look, namer)
                    )
        except (WitnessError, InputError) as error:
            return Review(outage=str(error))
        if review.stale:
            self._staleness.note_versions(look.records)
        return review

    async def note_own_write(self, look: Look) -> None:
        """Notes the versions that the task's own write gave its records, so that they pass for no one else's edit."""
        # A write that changes one field leaves the page as outdated as it was.
        written = [
            each for each in look.records if each.is_written and not self._staleness.has_unseen_edit(each)
        ]
        if self.is_passive or not written:
            return
        with suppress(WitnessError):
            async with self.database.reading() as reader:
                for record in written:
                    for row in await select_rows(reader, record.table, record.where, []):
                        self._staleness.note_versions([replace(record, row=row)])

    async def testify(self, write: Write, expectation: Expectation, is_patient: bool = True) -> Testimony:
        """Says whether a write that has left was made. Raises WitnessError if the database does not answer."""
        was_turned_down = CATEGORIES[write.reported_outcome] == "not_written"
        patience, may_be_late = (0, False) if was_turned_down else self._patience_for(write, expectation)
        if self.is_passive or not is_patient:
            patience, may_be_late = 0, may_be_late or (self.is_passive and patience > 0)
        deadline = time.monotonic() + patience
        while True:
            async with self.database.reading() as reader:
                testimony = await examine(reader, expectation, was_turned_down)
            if testimony.finding == "confirmed" or time.monotonic() >= deadline:
                break
            await asyncio.sleep(_POLL)
        if may_be_late and testimony.finding == "absent":
            testimony.finding = "late"
        return testimony

    def _patience_for(self, write: Write, expectation: Expectation) -> tuple[float, bool]:
        """Returns how many seconds to wait for a write's rows, and whether they may still come after that."""
        wait = self.jobs.wait
        is_under_way = (
            write.status is None or write.reported_outcome == "unknown" or write.is_accepted_for_later
        )
        if is_under_way or expectation.is_on_replica or self.jobs.pending or (wait or 0) > _MOST_PATIENCE:
            return _PATIENCE_FOR_LATE_ROWS, True
        return _USUAL_PATIENCE if wait is None else wait, False
