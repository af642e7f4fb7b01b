"""Says what became of one play of a routine, from its task's events. A play is never taken for written on a doubt."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from paraphe.agent.routines.planning import Plan, Planner
from paraphe.contracts.batches import Fate
from paraphe.contracts.events import Event, gate_log
from paraphe.contracts.jobs import Jobs
from paraphe.contracts.routines import Routine
from paraphe.contracts.witness import record_in_words
from paraphe.contracts.write_outcomes import Write, own_writes
from paraphe.web.outcomes import explain_outcome, why_not_pinned
from paraphe.witness.connection import WitnessError


class Result(NamedTuple):
    """Holds the fate of one play of a routine, and a sentence that explains it."""

    fate: Fate
    message: str = ""


@dataclass
class Play:
    """Holds all that one play of a routine left behind."""

    routine: Routine
    events: list[Event]
    stop: str | None
    """This says why the steps did not reach their end, if they did not."""
    jobs: Jobs = field(default_factory=Jobs)

    def __post_init__(self) -> None:
        self._writes = own_writes(self.events)
        self._has_file = not self.routine.downloads or any(entry.download for entry in gate_log(self.events))

    @property
    def doubtful_writes(self) -> list[Write]:
        """Returns the writes that may or may not have been made."""
        return [
            write for write in self._writes if write.category in ("unknown", "open") or self._may_come(write)
        ]

    async def checked_result(self, planner: Planner, plan: Plan) -> Result:
        """Returns the fate, after asking the database about the grants that no write used.

        A page may send nothing for a value that its record already has.
        """
        as_asked: list[int] = []
        if self._writes and len(plan.grants) > 1 and self._unused_grants():
            with suppress(WitnessError):
                parts = enumerate((await planner.preview(plan)).by_grant)
                as_asked = [
                    place for place, part in parts if part.standing == "as_asked" and part.is_repeatable
                ]
        return self.result(as_asked)

    def result(self, grants_as_asked: Collection[int] = ()) -> Result:
        if doubtful := self.doubtful_writes:
            return Result("unknown", explain_outcome(doubtful[0]))
        is_whole = self._unused_grants() <= {*grants_as_asked}
        written = [write for write in self._writes if write.category == "written"]
        if not written:
            is_done = is_whole and self._has_file and self.stop is None
            if is_done and all(write.outcome == "unchanged" for write in self._writes):
                return Result("already" if self.routine.mandate else "exported")
            return self._why_nothing_was_written()
        if not is_whole:
            return Result("unknown", f"Only some of its writes may have been made. {self.stop or ''}".strip())
        if not self._has_file:
            return Result("unknown", "Its write was made, and its file did not come.")
        if unseen := [write for write in written if write.outcome != "confirmed"]:
            return Result("unconfirmed", explain_outcome(unseen[0]))
        return Result("confirmed")

    def _may_come(self, write: Write) -> bool:
        """Returns whether a write's rows are absent, and may still come."""
        return write.outcome == "absent" and write.may_bring_late_rows(self.jobs)

    def _unused_grants(self) -> set[int]:
        made = [write for write in self._writes if write.category == "written" or write.outcome == "unchanged"]
        used = {place for write in made if write.held for place in write.held.grants}
        return set(range(len(self.routine.mandate))) - used

    def _why_nothing_was_written(self) -> Result:
        failed = [write for write in self._writes if write.outcome != "unchanged"]
        if not failed:
            return Result("stopped", self.stop or "The steps ended, and a write or a file is missing.")
        last = failed[-1]
        if last.outcome in ("stale", "deleted"):
            lines = last.witnessed.records if last.witnessed else []
            return Result("changed", " ".join([explain_outcome(last), *map(record_in_words, lines)]))
        if last.has_left and last.reported_outcome != "logged_out":
            return Result("refused", explain_outcome(last))
        return Result("stopped", why_not_pinned(last) if last.outcome == "outside" else explain_outcome(last))
