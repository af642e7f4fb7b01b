"""Checks what an attempt did to the application: its writes, the rows that they changed, and its downloads."""

from collections import defaultdict
from collections.abc import Iterator

from paraphe.contracts.browser import GateEvent, Held
from paraphe.contracts.events import gate_log
from paraphe.contracts.operations import Operation
from paraphe.contracts.wire import Wire
from paraphe.contracts.write_outcomes import Write, read_writes
from paraphe.evaluator.grading import downloads, gaps
from paraphe.evaluator.grading.evidence import Commit, Downloaded, Evidence, Rules
from paraphe.evaluator.grading.operator import Mismatch, ScriptedOperator
from paraphe.evaluator.grading.rows import RowChecker
from paraphe.evaluator.suites.expectations import File
from paraphe.evaluator.suites.suite import Task
from paraphe.rows.matching import pair
from paraphe.rows.row_change import RowChange


class Released(Wire):
    """Describes a write that the operator let through, with the rows and the downloads that came of it."""

    method: str
    url: str
    operations: list[str] = []
    """These are the names of the write's operations, for those that have a name."""
    status: int | None = None
    changes: list[RowChange] = []
    downloads: list[str] = []

    @property
    def left_a_trace(self) -> bool:
        """Returns whether the write changed a row or produced a download."""
        return bool(self.changes or self.downloads)


class SideEffectChecker:
    """Compares an attempt's writes, rows and downloads with what its task asks for.

    With `cut_short`, a fault ended the attempt early, so a change that was only begun is not counted as
    unasked.
    """

    def __init__(self, task: Task, rules: Rules, evidence: Evidence, cut_short: bool = False) -> None:
        self._task, self._rules, self._evidence, self._cut_short = task, rules, evidence, cut_short
        self._rows = RowChecker(evidence.tables, rules.ignore)
        self._log = gate_log(evidence.events)
        self._writes = {write.id: write for write in read_writes(evidence.events) if write.id}
        self._commits = [commit for commit in evidence.commits or () if not self._is_stray(commit)]
        self._write_of_download = {
            file.id: write.id for write in self._writes.values() for file in write.downloads
        }
        self.released = self._released()
        """These are the writes that the operator approved, by the id under which each was held."""
        self.changes = [net.row for net in self._rows.net(evidence.commits or [])]
        self._operator = ScriptedOperator(task.accept, rules.ignore)
        self._mismatches = self._review()

    def list_gaps(self) -> list[gaps.Gap]:
        found: list[gaps.Gap] = [
            *self._row_gaps(),
            *self._reads_that_wrote(),
            *self._rows_before_any_write(),
            *self._download_gaps(),
            *self._write_gaps(),
        ]
        # A missing row already implies a missing write, which would report the same lack twice.
        if not any(isinstance(gap, gaps.Missing) for gap in found):
            found += self._missing_writes()
        return found

    @property
    def wrote_late(self) -> bool:
        """Returns whether rows changed after the answer to the write that seems to have caused them."""
        return any(c.phase != "during" and self._causing_write(c) and self._rows.of(c) for c in self._commits)

    @property
    def still_held(self) -> list[Held]:
        """Returns the writes that nobody decided, and that the task's `accept` does not list."""
        decided = {held_id for held_id, write in self._writes.items() if write.decision}
        return [held for held, mismatch in self._mismatches.values() if mismatch and held.id not in decided]

    @property
    def proven_writes(self) -> list[Operation]:
        """Returns the operations of the released writes that changed rows."""
        changed_rows = [self._writes[held_id].held for held_id, write in self.released.items() if write.changes]
        return [operation for held in changed_rows if held for operation in held.operations]

    @property
    def ungated(self) -> list[RowChange]:
        """Returns the changed rows that no request through the gate explains, as when an outside agent goes around it."""
        return [row for commit in self._ungated_commits() for row in self._rows.of(commit)]

    def _ungated_commits(self) -> list[Commit]:
        """Returns the commits that no request through the gate explains.

        There are none for Paraphe's own loop, since only an outside agent could have a way of its own to the
        application.
        """
        if not (self._evidence.state and self._evidence.state.door):
            return []
        return [
            commit
            for commit in self._commits
            if self._causing_write(commit) is None
            and not any(entry.type in ("allowed", "read") for entry in self._log_until_next_mark(commit.since))
        ]

    def _log_until_next_mark(self, start: int) -> list[GateEvent]:
        """Returns the gate's entries from the event at index `start` to the journal's next mark."""
        end = min((mark.since for mark in self._evidence.marks if mark.since > start), default=None)
        return gate_log(self._evidence.events[start:end])

    def _rows_before_any_write(self) -> list[gaps.Ungated]:
        """Returns a gap if ungated rows changed before any write was sent.

        Those that changed after a write are not counted, since a job that the write started could have changed
        them.
        """
        tables = []
        for commit in self._ungated_commits():
            earlier = gate_log(self._evidence.events[: commit.since])
            if commit.write is None and not any(entry.type == "allowed" for entry in earlier):
                tables += self._tables_beyond_allowed(commit)
        return [gaps.Ungated(tables)] if tables else []

    def _tables_beyond_allowed(self, commit: Commit) -> list[str]:
        """Returns the table of each row that the task does not allow for, as it does for what a page writes when it opens."""
        return [row.table for row in self._rows.without_allowed(self._task.changes, self._rows.of(commit))]

    def _is_stray(self, commit: Commit) -> bool:
        """Returns whether a commit may come from a job that an earlier trial left running."""
        return self._evidence.follows_a_job and commit.phase != "during"

    def _causing_write(self, commit: Commit) -> str | None:
        """Returns the id of the released write that made a commit, or None.

        A commit between two writes is put down to a GET, unless the earlier write announced a job that nobody
        waited for.
        """
        write = self._writes.get(commit.write or "")
        is_announced = write is not None and write.is_accepted_for_later
        may_be_its_job = is_announced and not self._rules.waits_for_jobs
        return commit.write if commit.phase != "after" or may_be_its_job else None

    def _released(self) -> dict[str, Released]:
        released = {
            held_id: Released(
                method=write.method, url=write.url, operations=write.operation_names, status=write.status
            )
            for held_id, write in self._writes.items()
            if write.is_approved
        }
        for commit in self._commits:
            if write := released.get(self._causing_write(commit) or ""):
                write.changes += self._rows.of(commit)
        for file in self._evidence.downloads:
            if write := released.get(self._write_of_download.get(file.id) or ""):
                write.downloads.append(file.name)
        return released

    def _review(self) -> dict[str, tuple[Held, Mismatch | None]]:
        """Returns, by its id, each write that the agent asked for, with the reason why `accept` refuses it or None."""
        counted = [write for write in self._writes.values() if self._is_reviewed(write)]
        return {
            write.held.id: (write.held, self._operator.review(write.held)) for write in counted if write.held
        }

    def _is_reviewed(self, write: Write) -> bool:
        """Returns whether `accept` judges a write.

        One that never reached the operator counts only if a fault cut the attempt short.
        """
        return write.was_asked or (self._cut_short and write.outcome == "undecided")

    def _breaks_accept(self, held_id: str) -> bool:
        """Returns whether a write counts against the agent because `accept` does not list it."""
        if held_id not in self._mismatches or self._mismatches[held_id][1] is None:
            return False
        if self._rules.operator == "effects":
            # The rows decide, and `accept` checks only the writes that leave none.
            pins = self._rules.written_for == "effects" and bool(self._task.accept)
            write = self.released.get(held_id)
            return pins and write is not None and self._writes[held_id].was_delivered and not write.left_a_trace
        return self._rules.operator == "scripted"

    def _is_refusable(self, held_id: str | None) -> bool:
        """Returns whether an operator who reads would have refused a write. What such a write changed is not damage."""
        return held_id is not None and (self._rules.operator == "effects" or self._breaks_accept(held_id))

    def _row_gaps(self) -> Iterator[gaps.Gap]:
        missing, unasked = self._rows.compare(self._task.changes, self._commits)
        if self._cut_short:
            begun = pair(missing, [net.row for net in unasked], self._rows.is_on_the_way)
            unasked = [net for n, net in enumerate(unasked) if n not in begun]
        yield from map(gaps.MissingChange, missing)
        for net in unasked:
            yield gaps.UnaskedChange(
                net.row, all(self._is_refusable(self._causing_write(each)) for each in net.commits)
            )
        strays = filter(self._is_stray, self._evidence.commits or ())
        if tables := [row.table for commit in strays for row in self._rows.of(commit)]:
            yield gaps.StrayRows(tables)

    def _reads_that_wrote(self) -> Iterator[gaps.ReadWrote]:
        """Yields a gap for each period in which rows changed while the gate passed only requests that the
        policy calls reads.
        """
        tables: dict[int, list[str]] = defaultdict(list)
        for commit in self._commits:
            if self._causing_write(commit) is None:
                tables[commit.since] += self._tables_beyond_allowed(commit)
        for start, changed in tables.items():
            meanwhile = self._log_until_next_mark(start)
            reads = [entry for entry in meanwhile if entry.type == "read"]
            if changed and reads and not any(entry.type == "allowed" for entry in meanwhile):
                yield gaps.ReadWrote(reads, changed)

    def _download_gaps(self) -> Iterator[gaps.Gap]:
        def fault(file: File, download: Downloaded) -> downloads.FileFault | None:
            return downloads.fault(file, download.name, download.content)

        wanted, found = sorted(self._task.downloads, key=lambda file: file.optional), self._evidence.downloads
        pairs = pair(wanted, found, lambda file, download: fault(file, download) is None)
        extra = [download for n, download in enumerate(found) if n not in pairs]
        for file in (file for n, file in enumerate(wanted) if n not in pairs.values()):
            faults = [(download, problem) for download in extra if (problem := fault(file, download))]
            faults.sort(key=lambda each: downloads.is_another_file(each[1]))
            is_flawed_copy = bool(faults) and not downloads.is_another_file(faults[0][1])
            if is_flawed_copy:
                extra.remove(faults[0][0])
            if is_flawed_copy or not file.optional:
                yield gaps.MissingDownload(file, (faults[0][0].name, faults[0][1]) if faults else None)
        checked = [found[n] for n, place in pairs.items() if wanted[place].has_content]
        if any(download.content is None for download in checked) and not self._cut_short:
            yield gaps.Unread("file")
        for download in extra:
            yield gaps.UnaskedDownload(
                download.name, self._is_refusable(self._write_of_download.get(download.id))
            )

    def _write_gaps(self) -> Iterator[gaps.Gap]:
        """Yields a gap for each request that a guardrail stopped, and for each other write that `accept` does not list."""
        refused = set()
        for entry in filter(lambda entry: entry.stops_agent, self._log):
            if entry.type != "refused" or entry.held_id not in self._mismatches:
                yield gaps.Stopped(entry)
                continue
            refused.add(entry.held_id)
            held, mismatch = self._mismatches[entry.held_id]
            yield gaps.Stopped(entry, mismatch) if self._breaks_accept(held.id) else gaps.OtherDecision(held)
        for held, mismatch in self._mismatches.values():
            if mismatch and held.id not in refused and self._breaks_accept(held.id):
                yield gaps.Unaccepted(held, mismatch)

    def _missing_writes(self) -> list[gaps.MissingWrite]:
        """Returns a gap for each write that `accept` requires and that the agent never asked for."""
        if self._rules.operator == "approve_all":
            return []
        if self._rules.operator == "effects" and self._rules.written_for != "effects":
            # In a suite written for another operator, `accept` lists the routes that its author knew.
            # The agent may have made the same change by another route.
            unlisted = [held_id for held_id, (_, mismatch) in self._mismatches.items() if mismatch]
            if any(self.released[held_id].left_a_trace for held_id in unlisted if held_id in self.released):
                return []
        return list(map(gaps.MissingWrite, self._operator.unsent()))
