"""Holds the scripted operator, which approves the writes that a task lists, each entry once, and nothing else."""

from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from paraphe.contracts.browser import Held, values_of
from paraphe.contracts.ignore import Ignore
from paraphe.evaluator.suites.expectations import Accept, Write
from paraphe.rows.matching import Expected, holds, pair


@dataclass
class RequestPart:
    """Holds a whole request, or the part of a batch that one `accept` entry must match."""

    held: Held
    batch_field: str | None = None
    """This is the field by which the part was split from its batch."""


@dataclass
class OtherPath:
    """Says that no `accept` entry has the request's method and path."""


@dataclass
class Repeated:
    """Says that the request matches only entries that earlier writes have used up."""


@dataclass
class WrongField:
    """Says that a field which the entry lists is missing, or holds another value."""

    name: str
    expected: Expected
    sent: str | list[str] | None


@dataclass
class UnlistedField:
    """Says that the request sends a field which is not listed, unchanged, secret or ignored."""

    name: str
    sent: str | list[str]


Mismatch = OtherPath | Repeated | WrongField | UnlistedField


class ScriptedOperator:
    """Reviews the held writes of one attempt against the task's `accept` entries."""

    def __init__(self, accept: list[Accept], ignore: Ignore) -> None:
        self._entries = sorted(accept, key=lambda entry: entry.optional)
        self._writes = [write for entry in self._entries for write in entry.writes]
        self._ignore = ignore
        self._approved: list[RequestPart] = []

    def review(self, held: Held) -> Mismatch | None:
        """Returns why a write is refused. Returns None if it is approved, in which case it uses up its entries."""
        splits = self._ways_to_split(held)
        for split_parts in splits:
            parts = [*self._approved, *split_parts]
            if len(pair(self._entries, parts, self._fits)) == len(parts):
                self._approved = parts
                return None
        return self._explain(splits[-1])

    def unsent(self) -> list[Write]:
        """Returns the first write of each required entry that no approved request has matched."""
        used = set(pair(self._entries, self._approved, self._fits).values())
        return [
            entry.writes[0] for n, entry in enumerate(self._entries) if n not in used and not entry.optional
        ]

    def _ways_to_split(self, held: Held) -> list[list[RequestPart]]:
        """Returns the ways to match a request: first whole, then split by each field that may carry several entries."""
        splits = [[RequestPart(held)]]
        batches = {write.batch for write in self._writes if write.batch and _same_route(write, held)}
        for name in sorted(batches & held.fields.keys()):
            split = ({"fields": held.fields | {name: value}} for value in values_of(held.fields[name]))
            splits.append([RequestPart(held.model_copy(update=part), name) for part in split])
        return splits

    def _fits(self, entry: Accept, part: RequestPart) -> bool:
        held, batch = part.held, part.batch_field
        return any(
            batch in (None, write.batch)
            and _same_route(write, held)
            and not self._mismatched_fields(write, held)
            for write in entry.writes
        )

    def _mismatched_fields(self, write: Write, held: Held) -> list[Mismatch]:
        """Returns each field of a request that keeps it from matching a listed write."""
        mismatches: list[Mismatch] = [
            WrongField(name, expected, held.fields.get(name))
            for name, expected in write.fields.items()
            if not holds(expected, held.fields.get(name))
        ]
        passed_over = {*write.fields, *held.unchanged, *held.masked}
        for name, sent in held.fields.items():
            if name not in passed_over and not self._ignore.field(name):
                mismatches.append(UnlistedField(name, sent))
        return mismatches

    def _explain(self, split_parts: list[RequestPart]) -> Mismatch:
        """Returns why a request was refused, by comparing it with the listed write that it is nearest to."""
        for held in (part.held for part in split_parts):
            candidates = [
                self._mismatched_fields(write, held) for write in self._writes if _same_route(write, held)
            ]
            if not candidates:
                return OtherPath()
            if nearest := min(candidates, key=len):
                return nearest[0]
        return Repeated()


def _same_route(write: Write, held: Held) -> bool:
    return write.method.upper() == held.method and unquote(str(write.path)) == unquote(urlsplit(held.url).path)
