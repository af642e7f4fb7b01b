"""Holds a session's mandate, and says how far it covers each write."""

import itertools
import re
import unicodedata
from dataclasses import dataclass, field
from decimal import Decimal

from paraphe.contracts.browser import Held
from paraphe.contracts.ignore import among
from paraphe.contracts.mandates import (
    HOLE,
    OPEN,
    Catalogue,
    Coverage,
    Grant,
    Mandate,
    ValueSpec,
    WriteSpec,
    field_holes,
)
from paraphe.contracts.operations import Operation, OperationMatch, field_key, fits, glob, values_of

Use = tuple[str, ...]  # one record written: the values that say which, and how


@dataclass
class Cover:
    coverage: Coverage
    uses: list[tuple[int, Use]] = field(default_factory=list)
    """With the place of each one's grant."""


@dataclass
class _Reading:
    """An operation, as one route of the catalogue sees it."""

    sent: dict[str, list[str]]
    """By the value's name. Of an optional value, only what is not as in the form."""
    trusts_page: bool
    """Some field passed only because the page says that it is unchanged."""


class MandateKeeper:
    def __init__(self, mandate: Mandate, catalogue: Catalogue) -> None:
        self.signed, self._grants, self._catalogue = mandate.signed, mandate.grants, catalogue
        self._used: list[tuple[int, Use]] = []

    def take(self, operations: list[Operation], held: Held) -> Cover:
        """Counts the write against the mandate, unless any of its operations is outside."""
        whole = Cover("pinned")
        for operation in operations:
            cover = self._cover(operation, held)
            whole.uses += cover.uses
            self._used += cover.uses
            if cover.coverage == "outside":
                self.give_back(whole)
                return Cover("outside")
            if cover.coverage == "open":
                whole.coverage = "open"
        return whole if operations else Cover("outside")

    def give_back(self, cover: Cover) -> None:
        """For a write that was never sent, or that the application turned down."""
        for use in cover.uses:
            self._used.remove(use)

    def _cover(self, operation: Operation, held: Held) -> Cover:
        for name, spec in self._catalogue.items():
            for route in spec.match:
                reading = _read(operation, held, route, spec)
                if reading and (cover := self._cover_each_record(name, spec, reading)):
                    return cover
        return Cover("outside")

    def _cover_each_record(self, name: str, spec: WriteSpec, reading: _Reading) -> Cover | None:
        """A field that is repeated, as by a list's boxes, writes one record for each of its values."""
        required = [value for value, about in spec.values.items() if not about.optional]
        # The narrowest grant is spent first, so that an open one stays for what only it covers.
        grants = sorted(
            ((place, grant) for place, grant in enumerate(self._grants) if grant.operation == name),
            key=lambda each: len(each[1].open_values(spec)),
        )
        cover = Cover("open" if reading.trusts_page else "pinned")
        for use in itertools.product(*(reading.sent[value] for value in required)):
            sent = reading.sent | {value: [text] for value, text in zip(required, use, strict=True)}
            for place, grant in grants:
                if _agrees(grant, spec, sent) and self._has_room(place, spec, [*cover.uses, (place, use)]):
                    cover.uses.append((place, use))
                    if grant.open_values(spec):
                        cover.coverage = "open"
                    break
            else:
                return None
        return cover

    def _has_room(self, place: int, spec: WriteSpec, more: list[tuple[int, Use]]) -> bool:
        uses = [use for grant, use in (*self._used, *more) if grant == place]
        limit = self._grants[place].limit(spec)
        return limit is None or len(set(uses) if spec.idempotent else uses) <= limit


def _read(operation: Operation, held: Held, route: OperationMatch, spec: WriteSpec) -> _Reading | None:
    sent = _values_in_path(route.path, operation.path)
    holes = field_holes(route)
    fixed = {name: wanted for name, wanted in route.fields.items() if name not in holes}
    if sent is None or not fits(
        route.model_copy(update={"path": HOLE.sub("*", route.path), "fields": fixed}), operation
    ):
        return None
    if operation.doubt or not set(operation.other_fields) <= _pairs(operation):
        return None  # some server would find other values in it
    unticked = {change.name: "" for change in held.changes if change.name and not change.raw_after}
    hole_keys, trusts_page = set(map(field_key, holes)), False
    for name, values in (unticked | operation.fields).items():
        value = next((value for pattern, value in holes.items() if glob(pattern, name)), None)
        if value and not (spec.values[value].optional and name in held.unchanged):
            sent.setdefault(value, []).extend(values_of(values))
        elif value is None and field_key(name) in hole_keys:
            return None  # another spelling of a field that matters
        elif value or not (name in fixed or name in held.masked or among(name, spec.ignore)):
            if name not in held.unchanged:
                return None
            trusts_page = True
    is_complete = all(name in sent for name, about in spec.values.items() if not about.optional)
    return _Reading(sent, trusts_page) if is_complete else None


def _pairs(operation: Operation) -> set[tuple[str, str]]:
    return {(name, value) for name, values in operation.fields.items() for value in values_of(values)}


def _values_in_path(pattern: str, path: str) -> dict[str, list[str]] | None:
    texts, names = HOLE.split(pattern)[::2], HOLE.findall(pattern)
    expression = r"([^/;\\]+)".join(re.escape(text).replace(r"\*", "[^/]*") for text in texts)
    if not names:
        return {}
    found = re.fullmatch(expression, path)
    return {name: [text] for name, text in zip(names, found.groups(), strict=True)} if found else None


def _agrees(grant: Grant, spec: WriteSpec, sent: dict[str, list[str]]) -> bool:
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
    if about.type == "number" and (number := _number(wanted)) is not None:
        return number == _number(sent)
    return _as_read(wanted) == _as_read(sent)


def _number(text: str) -> Decimal | None:
    """None for 1,250 too, which servers read in two ways."""
    digits = re.sub(r"(?<=\d)\s(?=\d{3}\b)", "", text.strip())  # a space parts thousands, and 1 2 is no 12
    if re.fullmatch(r"-?\d+([.,]\d+)?", digits) and not re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", digits):
        return Decimal(digits.replace(",", "."))
    return None


def _as_read(text: str) -> str:
    """Case, spacing and the shape of an apostrophe do not change what was asked for."""
    return " ".join(unicodedata.normalize("NFC", text).replace("’", "'").casefold().split())
