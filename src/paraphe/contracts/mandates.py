"""A catalogue of an application's writes, and what an agent says that it will write before it reads any page."""

import json
import re
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, PositiveInt, model_validator

from paraphe.contracts.operations import OperationMatch
from paraphe.contracts.wire import Many, Wire, suggest
from paraphe.service.text import visible

OPEN = "?"
NO_CATALOGUE = "A mandate needs a target that names its `operations`."
HOLE = re.compile(r"\{(\w+)\}")
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,59}$")]
Coverage = Literal["pinned", "open", "outside"]


class ValueSpec(Wire):
    """A value that matters in a write."""

    about: str = ""
    label: str | None = None
    """What the console calls it. Default: its name."""
    type: Literal["text", "number"] = "text"
    options: Annotated[
        dict[str, str],
        BeforeValidator(
            lambda given: {each: each for each in given} if isinstance(given, list) else given,
            json_schema_input_type=list[str] | dict[str, str],
        ),
    ] = {}
    """Its possible values: a list, or what a person calls each and what the request holds for it."""
    optional: bool = False
    """A field of a form. Unless the mandate names it, it must stay as the form had it."""


class WriteSpec(Wire):
    """One kind of write, by any of its routes."""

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
    """As in a policy rule. `{name}` stands for a value, as a part of the path or as a whole field."""
    ignore: Many = []
    """Fields that do not matter. `*` stands for any text."""
    idempotent: bool = False
    """Sending it again with the same values does no more, so it counts once."""

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        if "times" in self.values:
            raise ValueError("no value can be named `times`")
        for route in self.match:
            used = {*HOLE.findall(route.path), *field_holes(route).values()}
            if unknown := used - self.values.keys():
                raise ValueError(f"{{{min(unknown)}}} is not in `values`. {suggest(min(unknown), self.values)}")
            if unused := [name for name, spec in self.values.items() if name not in used and not spec.optional]:
                raise ValueError(f"the match on {route.path} does not say where {{{unused[0]}}} is")
        return self


Catalogue = dict[Name, WriteSpec]


class Grant(Wire):
    """One write that the agent means to make."""

    operation: str
    values: dict[str, str] = {}
    """Those that the instruction gives. `?` is one that must be looked up."""
    times: PositiveInt | None = None
    """Unset: once if no value is open, else as often as needed."""

    def pinned(self) -> dict[str, str]:
        return {name: value for name, value in self.values.items() if value != OPEN}

    def open_values(self, spec: WriteSpec) -> list[str]:
        return [
            name
            for name, value in spec.values.items()
            if self.values.get(name) == OPEN or (name not in self.values and not value.optional)
        ]

    def limit(self, spec: WriteSpec) -> int | None:
        return self.times or (None if self.open_values(spec) else 1)

    def fault(self, catalogue: Catalogue) -> str | None:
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
    """A grant, in the target's own words."""

    title: str
    values: list[tuple[str, str | None]]
    """Each label with its value, or with None if that is open."""
    limit: int | None
    """How many times. None is as often as needed."""

    @classmethod
    def of(cls, grant: Grant, spec: WriteSpec) -> Self:
        given = grant.pinned() | dict.fromkeys(grant.open_values(spec))
        values = [(each.label or name, given[name]) for name, each in spec.values.items() if name in given]
        return cls(title=spec.title, values=values, limit=grant.limit(spec))


class Mandate(Wire):
    grants: list[Grant]
    signed: bool = False
    """A person approved it: a write that it pins goes at once, and one outside it is held. Else that is refused."""


def field_holes(route: OperationMatch) -> dict[str, str]:
    """The fields that hold a value, with its name."""
    found = {field: HOLE.fullmatch(wanted) for field, wanted in route.fields.items() if isinstance(wanted, str)}
    return {field: hole[1] for field, hole in found.items() if hole}


def in_words(grants: list[Grant], catalogue: Catalogue) -> str:
    """What an operator signs. A model wrote the values, so each is quoted."""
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
