"""Defines the mandate, in which an agent states its writes before it reads any page."""

from typing import Literal, Self

from pydantic import Field, PositiveInt

from paraphe.contracts.catalogue import Catalogue, WriteSpec
from paraphe.contracts.wire import Wire, suggest
from paraphe.contracts.witness import RecordLine
from paraphe.service.text import quoted, visible

OPEN = "?"
"""A grant gives this for a value that the agent must look up."""
NO_CATALOGUE = "A mandate needs a target that names its `operations`."
Coverage = Literal["pinned", "open", "outside"]


class Grant(Wire):
    """States one write that the agent means to make."""

    operation: str
    values: dict[str, str] = {}
    """These are the values that the instruction gives. `?` stands for one that must be looked up."""
    where: dict[str, dict[str, str]] = Field(default={}, exclude_if=lambda where: not where)
    """This narrows a `record` value to the rows whose columns hold these texts, as in `{order: {status: Waiting}}`.

    For a column that refers to another table, give the name of the row that it refers to.
    """
    times: PositiveInt | None = None
    """The write may be made this many times. The default is once if no value is open, and otherwise no limit."""

    def pinned(self) -> dict[str, str]:
        """Returns the values that the grant gives, without those that must be looked up."""
        return {name: value for name, value in self.values.items() if value != OPEN}

    def names(self, value: str) -> bool:
        """Returns whether the grant speaks of a value at all, even to leave it open."""
        return value in self.values or value in self.where

    def open_values(self, spec: WriteSpec) -> list[str]:
        """Returns the names of the values that are given as `?` or only narrowed, or are required and not given."""
        pinned = self.pinned()
        return [
            name
            for name, value in spec.values.items()
            if name not in pinned and (self.names(name) or not value.optional)
        ]

    def limit(self, spec: WriteSpec) -> int | None:
        """Returns how many times the write may be made, or None if there is no limit."""
        return self.times or (None if self.open_values(spec) else 1)

    def find_error(self, catalogue: Catalogue) -> str | None:
        """Returns a sentence that says why the grant does not fit the catalogue, or None if it fits."""
        if self.operation not in catalogue:
            return f"There is no operation {self.operation!r}. {suggest(self.operation, catalogue)}"
        specs = catalogue[self.operation].values
        if unknown := {*self.values, *self.where} - specs.keys():
            return f"{self.operation} has no value {min(unknown)!r}. {suggest(min(unknown), specs)}"
        for name, value in self.pinned().items():
            if specs[name].options and value not in specs[name].options:
                return f"{self.operation}: {name} cannot be {value!r}. {suggest(value, specs[name].options)}"
        for name in self.where:
            if specs[name].record is None:
                return f"{self.operation}: {name} is no record, so `where` cannot narrow it."
        return None


class CheckedGrant(Grant):
    """Holds a grant with the rows that the database found for its `record` values."""

    keys: dict[str, list[str]] = {}
    """This gives the only keys that each of those values may have. A value is left out if no database was asked."""

    @property
    def stated(self) -> Grant:
        """Returns the grant as the agent stated it, without the keys."""
        return Grant(**self.model_dump(exclude={"keys"}))

    def is_certain(self, value: str, spec: WriteSpec) -> bool:
        """Returns whether the grant gives a value, and it is known what a request must hold for it."""
        record = spec.values[value].record
        if value not in self.pinned():
            return False
        if value in self.keys:
            return len(self.keys[value]) == 1
        return record is None or record.is_named_by_key


class Clause(Wire):
    """Presents a grant in the target's own words, for a person to read."""

    title: str
    values: list[tuple[str, str | None]]
    """Each pair is a label and its value. The value is None if it is open."""
    limit: int | None
    """The write may be made this many times. None means as often as needed."""
    narrowed: dict[str, str] = {}
    """This gives, by its label, the conditions on each value that the database has narrowed."""
    has_unknown_record: bool = False
    """This is true if a name could not be turned into one row, so that the write will need an approval."""
    records: list[RecordLine] = Field(default=[], exclude_if=lambda records: not records)
    """These are the records that the database found, with their present values."""

    @classmethod
    def of(cls, grant: CheckedGrant, spec: WriteSpec) -> Self:
        given = grant.pinned() | dict.fromkeys(grant.open_values(spec))
        labels = {name: each.label or name for name, each in spec.values.items()}
        return cls(
            title=spec.title,
            values=[(label, given[name]) for name, label in labels.items() if name in given],
            limit=grant.limit(spec),
            narrowed={labels[name]: _conditions(grant, name) for name in grant.where if name in grant.keys},
            has_unknown_record=not all(grant.is_certain(name, spec) for name in grant.pinned()),
        )


class Mandate(Wire):
    """Lists the writes that an agent said it would make, before it read any page."""

    grants: list[CheckedGrant]
    signed: bool = False
    """It is true if a person approved the mandate.

    Under a signed mandate, a write that it pins is sent at once, and a write outside it is held. Under an
    unsigned one, a write outside it is refused.
    """
    holds_pinned: bool = False
    """If this is true, a pinned write is held too, so that the caller can store and check it before it leaves."""
    is_of_routine: bool = False
    """If this is true, no `allow` rule lets one of the catalogue's writes past it, and each write names its grants."""
    is_one_of_a_series: bool = False
    """If this is true, another mandate may take this one's place, as each row of a batch brings its own."""


def in_words(grants: list[CheckedGrant], catalogue: Catalogue) -> str:
    """Returns the text of the mandate that an operator signs. A model wrote the values, so each is quoted."""
    lines = []
    for grant in grants:
        spec = catalogue[grant.operation]
        limit = grant.limit(spec)
        how_often = "as often as needed" if limit is None else "once" if limit == 1 else f"{limit} times"
        lines.append(f"{spec.title}, {how_often}")
        for name, value in grant.pinned().items():
            lines.append(f"  {name} = {quoted(value)}{_findings(grant, name, spec)}")
        for name in grant.open_values(spec):
            lines.append(f"  {name}: open, to be looked up{_findings(grant, name, spec)}")
    return "\n".join(map(visible, lines)) or "No write at all"


def _findings(grant: CheckedGrant, value: str, spec: WriteSpec) -> str:
    """Returns what to add to a value's line about the rows that it may be. It is empty if there is nothing to say."""
    if value not in grant.keys:
        is_unchecked = value in grant.where or (value in grant.pinned() and not grant.is_certain(value, spec))
        return " (not checked on a database, so it may be any record)" if is_unchecked else ""
    conditions = f", with {_conditions(grant, value)}" if value in grant.where else ""
    count = "" if grant.is_certain(value, spec) else f" (records that fit: {len(grant.keys[value])})"
    return conditions + count


def _conditions(grant: Grant, value: str) -> str:
    return ", ".join(f"{column} = {quoted(text)}" for column, text in grant.where[value].items())
