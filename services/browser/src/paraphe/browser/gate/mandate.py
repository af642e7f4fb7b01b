"""Holds a session's mandate, and says how far it covers each write."""

import itertools
import re
import unicodedata
from dataclasses import dataclass, field
from decimal import Decimal

from paraphe.browser.gate.route_values import RouteValues, read_route_values
from paraphe.contracts.browser import Held
from paraphe.contracts.mandates import OPEN, Catalogue, Coverage, Grant, Mandate, ValueSpec, WriteSpec
from paraphe.contracts.operations import Operation


@dataclass(frozen=True)
class GrantUse:
    """Counts one written record against one grant of the mandate."""

    grant_index: int
    required_values: tuple[str, ...]


@dataclass
class CoverageResult:
    """Says how far the mandate covers a write, and which grants the write uses up."""

    coverage: Coverage
    uses: list[GrantUse] = field(default_factory=list)


class MandateKeeper:
    """Checks each write against a mandate, and counts how often each grant has been used."""

    def __init__(self, mandate: Mandate, catalogue: Catalogue) -> None:
        self.signed, self._grants, self._catalogue = mandate.signed, mandate.grants, catalogue
        self._used: list[GrantUse] = []

    def take(self, operations: list[Operation], held: Held) -> CoverageResult:
        """Counts a write against the mandate. If any of its operations is outside the mandate, none is counted."""
        whole = CoverageResult("pinned")
        for operation in operations:
            result = self._cover_operation(operation, held)
            whole.uses += result.uses
            self._used += result.uses
            if result.coverage == "outside":
                self.give_back(whole)
                return CoverageResult("outside")
            if result.coverage == "open":
                whole.coverage = "open"
        return whole if operations else CoverageResult("outside")

    def give_back(self, result: CoverageResult) -> None:
        """Undoes `take`. Call it for a write that was never sent, or that the application turned down."""
        for use in result.uses:
            self._used.remove(use)

    def _cover_operation(self, operation: Operation, held: Held) -> CoverageResult:
        """Returns whether the mandate pins an operation, leaves some of its values open, or does not allow it.

        It uses the first route of the catalogue that matches, and for which the mandate allows every record written.
        """
        for name, spec in self._catalogue.items():
            for route in spec.match:
                found = read_route_values(operation, held, route, spec)
                if found and (result := self._cover_each_record(name, spec, found)):
                    return result
        return CoverageResult("outside")

    def _cover_each_record(self, name: str, spec: WriteSpec, found: RouteValues) -> CoverageResult | None:
        """Finds a grant for each record that an operation writes. Returns None if some record has no grant.

        A field that is repeated, as by the checkboxes of a list, writes one record for each of its values.
        """
        required = [value for value, about in spec.values.items() if not about.optional]
        result = CoverageResult("open" if found.trusts_page else "pinned")
        for record in itertools.product(*(found.sent[value] for value in required)):
            sent = found.sent | {value: [text] for value, text in zip(required, record, strict=True)}
            candidates = (GrantUse(index, record) for index in self._agreeing_grants(name, spec, sent))
            use = next((each for each in candidates if self._has_room(each, spec, result.uses)), None)
            if use is None:
                return None
            result.uses.append(use)
            if self._grants[use.grant_index].open_values(spec):
                result.coverage = "open"
        return result

    def _agreeing_grants(self, name: str, spec: WriteSpec, sent: dict[str, list[str]]) -> list[int]:
        """Returns the indexes of the grants that allow these values, with the narrowest first.

        Spending the narrowest first keeps an open grant for the writes that only it covers.
        """
        indexes = [
            index
            for index, grant in enumerate(self._grants)
            if grant.operation == name and _agrees(grant, spec, sent)
        ]
        return sorted(indexes, key=lambda index: len(self._grants[index].open_values(spec)))

    def _has_room(self, use: GrantUse, spec: WriteSpec, pending: list[GrantUse]) -> bool:
        """Returns whether a grant's limit allows one more use, after those counted and those still pending."""
        uses = [each for each in (*self._used, *pending, use) if each.grant_index == use.grant_index]
        limit = self._grants[use.grant_index].limit(spec)
        return limit is None or len(set(uses) if spec.idempotent else uses) <= limit


def _agrees(grant: Grant, spec: WriteSpec, sent: dict[str, list[str]]) -> bool:
    """Returns whether a grant allows every value that is sent. It must name an optional value to allow it."""
    for name, texts in sent.items():
        about = spec.values[name]
        if about.optional and name not in grant.values:
            return False
        wanted = grant.values.get(name, OPEN)
        if wanted != OPEN and not all(_is_same(about, wanted, text) for text in texts):
            return False
    return True


def _is_same(about: ValueSpec, wanted: str, sent: str) -> bool:
    if about.options:
        return about.options.get(wanted) == sent
    if about.type == "number" and (number := _parse_number(wanted)) is not None:
        return number == _parse_number(sent)
    return _normalize(wanted) == _normalize(sent)


def _parse_number(text: str) -> Decimal | None:
    """Returns the number in a text. Returns None for no number, and for 1,250, which servers read in two ways."""
    # A space is dropped only where it separates thousands: "1 2" is not 12.
    digits = re.sub(r"(?<=\d)\s(?=\d{3}\b)", "", text.strip())
    if re.fullmatch(r"-?\d+([.,]\d+)?", digits) and not re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", digits):
        return Decimal(digits.replace(",", "."))
    return None


def _normalize(text: str) -> str:
    """Evens out case, spacing and the shape of apostrophes, none of which changes what was asked for."""
    return " ".join(unicodedata.normalize("NFC", text).replace("’", "'").casefold().split())
