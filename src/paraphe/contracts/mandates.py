"""Defines the catalogue of an application's writes, and the mandate in which an agent states its own beforehand."""

import json
import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from paraphe.contracts.operations import OperationMatch
from paraphe.contracts.wire import Many, Wire, suggest
from paraphe.service.text import visible

OPEN = "?"
"""A grant gives this for a value that the agent must look up."""
NO_CATALOGUE = "A mandate needs a target that names its `operations`."
PLACEHOLDER = re.compile(r"\{(\w+)\}")
"""This matches a placeholder such as `{order}` in a route."""
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,59}$")]
Coverage = Literal["pinned", "open", "outside"]


class ValueSpec(Wire):
    """Describes one value that matters in a write, such as an amount."""

    about: str = ""
    """This tells the model what the value is."""
    label: str | None = None
    """The console shows the value under this label. The default is the value's name."""
    type: Literal["text", "number"] = "text"
    options: Annotated[
        dict[str, str],
        BeforeValidator(
            lambda given: {each: each for each in given} if isinstance(given, list) else given,
            json_schema_input_type=list[str] | dict[str, str],
        ),
    ] = {}
    """These are the possible values: a list, or a map from what a person calls each to what the request holds."""
    optional: bool = False
    """If true, the value is a form's field that must stay as the form had it, unless the mandate names it."""


class WriteSpec(Wire):
    """Describes one kind of write, with every route by which it can be sent."""

    title: str
    values: dict[
        Name,
        Annotated[
            ValueSpec,
            BeforeValidator(
                lambda given: {"about": given} if isinstance(given, str) else given,
                json_schema_input_type=str | ValueSpec,
            ),
        ],
    ] = {}
    match: Annotated[
        list[OperationMatch],
        BeforeValidator(
            lambda given: [given] if isinstance(given, dict) else given,
            json_schema_input_type=OperationMatch | list[OperationMatch],
        ),
    ] = Field(min_length=1)
    """Each route is written as in a policy rule.

    `{name}` stands for a value, as part of the path or as a whole field.
    """
    ignore: Many = []
    """These fields do not matter. `*` stands for any text."""
    idempotent: bool = False
    """If true, sending the write again with the same values changes nothing more, so it counts once."""

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        if "times" in self.values:
            raise ValueError("no value can be named `times`")
        for route in self.match:
            used = {*PLACEHOLDER.findall(route.path), *field_placeholders(route).values()}
            if unknown := used - self.values.keys():
                raise ValueError(f"{{{min(unknown)}}} is not in `values`. {suggest(min(unknown), self.values)}")
            if unused := [name for name, spec in self.values.items() if name not in used and not spec.optional]:
                raise ValueError(f"the match on {route.path} does not say where {{{unused[0]}}} is")
        return self


Catalogue = dict[Name, WriteSpec]


class Grant(Wire):
    """States one write that the agent means to make."""

    operation: str
    values: dict[str, str] = {}
    """These are the values that the instruction gives. `?` stands for one that must be looked up."""
    times: PositiveInt | None = None
    """The write may be made this many times. The default is once if no value is open, and otherwise no limit."""

    def pinned(self) -> dict[str, str]:
        """Returns the values that the grant gives, without those that must be looked up."""
        return {name: value for name, value in self.values.items() if value != OPEN}

    def open_values(self, spec: WriteSpec) -> list[str]:
        """Returns the names of the values that are given as `?`, or are required and not given."""
        return [
            name
            for name, value in spec.values.items()
            if self.values.get(name) == OPEN or (name not in self.values and not value.optional)
        ]

    def limit(self, spec: WriteSpec) -> int | None:
        """Returns how many times the write may be made, or None if there is no limit."""
        return self.times or (None if self.open_values(spec) else 1)

    def find_error(self, catalogue: Catalogue) -> str | None:
        """Returns a sentence that says why the grant does not fit the catalogue, or None if it fits."""
        if self.operation not in catalogue:
            return f"There is no operation {self.operation!r}. {suggest(self.operation, catalogue)}"
        specs = catalogue[self.operation].values
        if unknown := self.values.keys() - specs.keys():
            return f"{self.operation} has no value {min(unknown)!r}. {suggest(min(unknown), specs)}"
        for name, value in self.pinned().items():
            if specs[name].options and value not in specs[name].options:
                return f"{self.operation}: {name} cannot be {value!r}. {suggest(value, specs[name].options)}"
        return None


class Clause(Wire):
    """Presents a grant in the target's own words, for a person to read."""

    title: str
    values: list[tuple[str, str | None]]
    """Each pair is a label and its value. The value is None if it is open."""
    limit: int | None
    """The write may be made this many times. None means as often as needed."""

    @classmethod
    def of(cls, grant: Grant, spec: WriteSpec) -> Self:
        given = grant.pinned() | dict.fromkeys(grant.open_values(spec))
        values = [(each.label or name, given[name]) for name, each in spec.values.items() if name in given]
        return cls(title=spec.title, values=values, limit=grant.limit(spec))


class Mandate(Wire):
    """Lists the writes that an agent said it would make, before it read any page."""

    grants: list[Grant]
    signed: bool = False
    """It is true if a person approved the mandate.

    Under a signed mandate, a write that it pins is sent at once, and a write outside it is held. Under an
    unsigned one, a write outside it is refused.
    """


def field_placeholders(route: OperationMatch) -> dict[str, str]:
    """Maps each field of a route that is a `{value}` placeholder to the name of that value."""
    found = {
        field: PLACEHOLDER.fullmatch(wanted)
        for field, wanted in route.fields.items()
        if isinstance(wanted, str)
    }
    return {field: hole[1] for field, hole in found.items() if hole}


def in_words(grants: list[Grant], catalogue: Catalogue) -> str:
    """Returns the text of the mandate that an operator signs. A model wrote the values, so each is quoted."""
    lines = []
    for grant in grants:
        spec = catalogue[grant.operation]
        limit = grant.limit(spec)
        how_often = "as often as needed" if limit is None else "once" if limit == 1 else f"{limit} times"
        lines.append(f"{spec.title}, {how_often}")
        lines += [
            f"  {name} = {json.dumps(value, ensure_ascii=False)}" for name, value in grant.pinned().items()
        ]
        lines += [f"  {name}: open, to be looked up" for name in grant.open_values(spec)]
    return "\n".join(map(visible, lines)) or "No write at all"
