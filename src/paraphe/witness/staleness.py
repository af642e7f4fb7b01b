"""Tells whether sending a form would undo what someone else has saved since the form was loaded."""

from collections import Counter

from paraphe.contracts.readings import SentField
from paraphe.contracts.witness import RecordLine, ValueChange
from paraphe.witness.fields import column_holds, is_blank_or_off
from paraphe.witness.forms import FormRecord
from paraphe.witness.looking import Look
from paraphe.witness.naming import RecordNamer
from paraphe.witness.selecting import StoredRow

_MOST_RELOADS = 2
"""A record is reloaded this many times on a mere suspicion, since some rows change all the time."""


class StalenessJudge:
    """Remembers, for one task, which version of each record its pages can be trusted to show.

    A field can differ from its column because a page writes it another way. So a difference makes a form stale only
    if someone has written the row during the task, and the page has not been loaded again since.
    """

    def __init__(self) -> None:
        self.transactions_under_way: frozenset[str] = frozenset()
        """These began before the task, and may end during it."""
        self._rows_seen: dict[tuple[str, str], StoredRow] = {}
        self._reloads: Counter[tuple[str, str]] = Counter()

    def note_versions(self, records: list[FormRecord]) -> None:
        """Notes that the next page will show these records as they are, as after a reload or the task's own write."""
        self._rows_seen |= {record.place: record.row for record in records if record.row}

    def has_unseen_edit(self, record: FormRecord) -> bool:
        """Returns whether someone has written a record during the task, and a page may still show it as it was."""
        row, seen = record.row, self._rows_seen.get(record.place)
        if row is None or (seen and seen.version == row.version):
            return False
        return row.is_recent or row.version in self.transactions_under_way

    async def stale_since_loading(self, look: Look, namer: RecordNamer) -> list[RecordLine]:
        """Returns a line for each record that has been written since the form was loaded, and may be overwritten."""
        lines = []
        for record in filter(self.has_unseen_edit, look.records):
            outdated = [
                sent for sent in record.fields + record.maybe_saved_fields if self._is_outdated(sent, record)
            ]
            if outdated or self._needs_reload(record):
                before = {sent.name: ", ".join(sent.before or sent.values) for sent in outdated}
                lines.append(await _line(record, before, namer))
        return lines

    async def stale_since(self, shown: Look, look: Look, namer: RecordNamer) -> list[RecordLine]:
        """Returns a line for each record that no longer is as the operator was shown it."""
        earlier = {record.place: record for record in shown.records if record.row}
        lines = []
        for record in look.records:
            was = earlier.get(record.place)
            if was is None or was.row is None or (record.row and record.row.version == was.row.version):
                continue
            moved = [
                sent
                for sent in record.fields + record.maybe_saved_fields
                if sent.name in was.columns
                and was.stored(sent) != record.stored(sent)
                and not record.holds(sent, sent.values)
            ]
            if record.row is None or moved:
                lines.append(await _line(record, {sent.name: was.stored(sent) for sent in moved}, namer))
        return (
            lines
            or _overtaken_checks(shown, look)
            or _vanished_records(shown, look)
            or await self.stale_since_loading(look, namer)
        )

    def _is_outdated(self, sent: SentField, record: FormRecord) -> bool:
        """Returns whether a field would replace a value that its page did not show."""
        if sent.name not in record.columns or record.holds(sent, sent.values):
            return False
        seen, column = self._rows_seen.get(record.place), record.columns[sent.name]
        if seen and column in seen.values and seen.values[column] == record.stored(sent):
            return False  # The page was loaded with this very value, so it only writes it another way.
        return not sent.is_named if sent.before is None else not record.holds(sent, sent.before)

    def _needs_reload(self, record: FormRecord) -> bool:
        """Returns whether a record is to be reloaded because any edit may concern a field whose column is not known."""
        if not any(_is_sent_back_unchecked(sent, record) for sent in record.fields):
            return False
        self._reloads[record.place] += 1
        return self._reloads[record.place] <= _MOST_RELOADS


def _is_sent_back_unchecked(sent: SentField, record: FormRecord) -> bool:
    is_idle = sent.name in record.declared and is_blank_or_off(sent.values)
    is_accounted_for = sent.is_button or sent.is_named or sent.name in record.columns or is_idle
    return (sent.is_unchanged or sent.before is None) and not is_accounted_for


async def _line(
    record: FormRecord, before: dict[str, str | None] | dict[str, str], namer: RecordNamer
) -> RecordLine:
    """Describes what someone else did to a record. `before` has the earlier value of each field that they changed."""
    name = await namer.name_of(record.record, record.key)
    changes = [
        ValueChange(
            label=sent.label,
            before=await namer.words_for(record.table, record.columns[sent.name], before[sent.name], None),
            after=await namer.words_for(record.table, record.columns[sent.name], record.stored(sent), None),
        )
        for sent in record.fields + record.maybe_saved_fields
        if record.row and sent.name in before
    ]
    return RecordLine(
        label=record.label, name=name or record.key, changes=changes, is_missing=record.row is None
    )


def _vanished_records(shown: Look, look: Look) -> list[RecordLine]:
    """Returns a line for each record that is gone, including one that a new row would only refer to."""
    return [line for line in look.missing_records if line not in shown.missing_records]


def _overtaken_checks(shown: Look, look: Look) -> list[RecordLine]:
    """Returns the lines whose "before" no longer holds, unless someone has just made the very same change."""
    earlier = {
        (check.table, *check.where.items()): check for check in shown.expectation.checks if check.is_keyed
    }
    lines = []
    for check in look.expectation.checks:
        was = earlier.get((check.table, *check.where.items()))
        if was is None or len(was.before) != 1 or len(check.before) > 1:
            continue
        if not check.before:
            lines.append(was.line.model_copy(update={"changes": [], "is_missing": True, "is_deletion": False}))
        elif any(
            stored != was.before[0].get(column, stored) and not column_holds(check.set[column], stored, "text")
            for column, stored in check.before[0].items()
        ):
            olds = {change.label: change.before for change in was.line.changes}
            changes = [
                ValueChange(label=each.label, before=olds.get(each.label), after=each.before)
                for each in check.line.changes
                if each.before != olds.get(each.label)
            ]
            lines.append(check.line.model_copy(update={"changes": changes}))
    return lines
