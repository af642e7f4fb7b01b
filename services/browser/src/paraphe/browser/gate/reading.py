"""Reads a write in the catalogue's terms, whether or not a mandate covers it."""

from dataclasses import dataclass

from paraphe.browser.gate.form_facts import FormFacts
from paraphe.browser.gate.mandate import CoverageResult
from paraphe.browser.gate.route_values import RouteValues, is_same_record, read_route_values
from paraphe.contracts.catalogue import Catalogue, WriteSpec
from paraphe.contracts.ignore import matches_any
from paraphe.contracts.operations import Operation, values_of
from paraphe.contracts.readings import CoveredWrite, OperationReading, Reading, SentField
from paraphe.service.secrets import MASK, Secrets


@dataclass
class _Match:
    """Holds one route of the catalogue that a request takes."""

    operation: str
    route: int
    found: RouteValues


@dataclass
class RequestReader:
    """Reads one request. Its secrets are masked in the reading."""

    catalogue: Catalogue
    facts: FormFacts
    secrets: Secrets

    def read(self, operations: list[Operation], coverage: CoverageResult) -> Reading:
        """Returns the reading. Of the routes that fit, it takes those by which the mandate covers the write."""
        covered = {(write.operation, write.route) for write in coverage.writes}
        return Reading(
            operations=[self._read_operation(operation, covered) for operation in operations],
            doubts=sorted(coverage.doubts),
        )

    def _read_operation(self, operation: Operation, covered: set[tuple[str, int]]) -> OperationReading:
        matches = self._matches(operation, self.catalogue)
        matches = [each for each in matches if (each.operation, each.route) in covered] or matches
        if not matches:
            return self._without_record(operation)
        if whole := [each for each in matches if not each.found.foreign]:
            return self._reading(operation, [min(whole, key=lambda each: len(each.found.doubtful))])
        if combined := self._combined(matches):
            return self._reading(operation, combined)
        return self._reading(operation, matches[:1]).model_copy(update={"only_names_records": True})

    def _matches(self, operation: Operation, catalogue: Catalogue) -> list[_Match]:
        return [
            _Match(name, place, found)
            for name, spec in catalogue.items()
            for place, route in enumerate(spec.match)
            if (found := read_route_values(operation, self.facts, route, spec))
        ]

    def _combined(self, matches: list[_Match]) -> list[_Match]:
        """Returns the operations on one record that each account for another of the request's changed fields."""
        chosen: list[_Match] = []
        named = set(self.facts.unchanged)
        for match in sorted(matches, key=lambda each: len(each.found.foreign)):
            with_values = match.found.holds.keys()
            adds_something = with_values - named if with_values else not chosen
            if adds_something and (not chosen or is_same_record(chosen[0].found, match.found)):
                chosen.append(match)
                named |= match.found.named
        return chosen

    def _without_record(self, operation: Operation) -> OperationReading:
        """Reads a request that would take a route, if only it held the key of a record."""
        lenient = {name: _with_optional_records(spec) for name, spec in self.catalogue.items() if spec.records}
        for match in self._matches(operation, lenient):
            if not match.found.foreign:
                return self._reading(operation, [match]).model_copy(update={"lacks_record": True})
        return OperationReading()

    def _reading(self, operation: Operation, matches: list[_Match]) -> OperationReading:
        ignored = [
            pattern
            for match in matches
            for spec in [self.catalogue[match.operation]]
            for pattern in (*spec.ignore, *spec.match[match.route].ignore)
        ]
        unsent: dict[str, list[str]] = {name: [] for name in (*self.facts.emptied, *self.facts.unticked)}
        sent = unsent | {name: values_of(value) for name, value in operation.fields.items()}
        named = {name for match in matches for name in match.found.named}
        reading = OperationReading(writes=list(map(self._write, matches)))
        for name, values in sent.items():
            if name in named or name not in self.facts.tokens:
                group = reading.ignored if name not in named and matches_any(name, ignored) else reading.fields
                texts = ["" if operation.is_json and text == "null" else text for text in values]
                group.append(self._field(name, texts, matches))
        return reading

    def _field(self, name: str, values: list[str], matches: list[_Match]) -> SentField:
        facts = self.facts
        values = [text.replace("\r\n", "\n") for text in values]
        before = values if name in facts.unchanged or name in facts.unticked else facts.before.get(name)
        return SentField(
            name=name,
            label=self.secrets.scrub(facts.labels.get(name) or name),
            values=self._masked(name, values),
            before=None if before is None else self._masked(name, before),
            is_button=name in facts.buttons,
            is_named=any(name in match.found.named for match in matches),
            holds=[value for match in matches for value in match.found.holds.get(name, [])],
        )

    def _write(self, match: _Match) -> CoveredWrite:
        found = match.found
        secret = {value for name, held in found.holds.items() if self._is_secret(name) for value in held}

        def masked(value: str, text: str) -> str:
            return MASK if value in secret else self.secrets.scrub(text)

        rows = [
            row.model_copy(update={"values": {name: masked(name, text) for name, text in row.values.items()}})
            for row in found.rows
        ]
        values = {name: [masked(name, text) for text in texts] for name, texts in found.sent.items()}
        return CoveredWrite(operation=match.operation, route=match.route, values=values, rows=rows)

    def _masked(self, name: str, values: list[str]) -> list[str]:
        return [MASK if self._is_secret(name) and text else self.secrets.scrub(text) for text in values]

    def _is_secret(self, name: str) -> bool:
        """Returns whether a field is secret, be it in the body or in the query."""
        return self.secrets.is_secret(name.lstrip("?"))


def _with_optional_records(spec: WriteSpec) -> WriteSpec:
    records = {name: spec.values[name].model_copy(update={"optional": True}) for name in spec.records}
    return spec.model_copy(update={"values": spec.values | records})
