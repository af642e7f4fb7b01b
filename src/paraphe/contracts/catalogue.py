"""Defines the catalogue of an application's writes, which is a target's `operations`."""

import hashlib
import re
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, JsonValue, model_validator

from paraphe.contracts.operations import OperationMatch, ValuePattern
from paraphe.contracts.wire import Many, Wire, suggest

PLACEHOLDER = re.compile(r"\{(\w+)\}")
"""This matches a placeholder such as `{order}` in a route."""
Name = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]{0,59}$")]


class RecordSpec(Wire):
    """Says that a value is a row: a person gives its name, and the request holds its key."""

    table: str
    name: Many = Field(min_length=1)
    """This column holds the row's name. Several columns are joined with a space, as a first and a last name are.

    If the column refers to another table, the name is that of the row which it refers to.
    """
    key: str | None = None
    """The request holds the value of this column. The default is the table's primary key."""
    references: dict[str, str] = {}
    """This gives the table that a column refers to, where the database declares no foreign key."""

    @property
    def is_named_by_key(self) -> bool:
        """Returns whether the name is the key itself, so that no database is needed to tell one from the other."""
        return self.name == [self.key]


class ValueSpec(Wire):
    """Describes one value that matters in a write, such as an amount."""

    about: str = ""
    """This tells the model what the value is."""
    label: str | None = None
    """The console shows the value under this label. The default is the value's name."""
    type: Literal["text", "number"] = "text"
    decimal_comma: bool = False
    """If true, the application reads the number 15,50 as 15.50."""
    options: Annotated[
        dict[str, str],
        BeforeValidator(
            lambda given: {each: each for each in given} if isinstance(given, list) else given,
            json_schema_input_type=list[str] | dict[str, str],
        ),
    ] = {}
    """These are the possible values: a list, or a map from what a person calls each to what the request holds."""
    record: RecordSpec | None = None
    optional: bool = False
    """If true, the value is a form's field that must stay as the form had it, unless the mandate names it."""
    many: bool = False
    """If true, the application writes once each time that the field is repeated, even with the same value."""

    @model_validator(mode="after")
    def _one_meaning(self) -> Self:
        if self.record and self.options:
            raise ValueError("give `record` or `options`, not both")
        return self


class Route(OperationMatch):
    """Describes one request by which a write can be sent, and where its values stand in it."""

    fields: dict[str, str | ValuePattern | list[str]] = {}  # type: ignore[assignment]
    """Each field holds a constant, a `{value}`, a list of those in order, or `{pattern: REGEX}`.

    In a pattern, a group such as `(?P<order>[0-9]+)` holds the value of that name.
    """

    ignore: Many = []
    """These fields do not matter on this route, besides those that the whole operation ignores."""
    counts: dict[str, str] = {}
    """Each of these fields holds the number of the form's rows that have a key for that `record` value."""

    def values_in(self, field: str) -> list[str]:
        """Returns the names of the values that one of the route's fields holds."""
        wanted = self.fields[field]
        if isinstance(wanted, ValuePattern):
            return list(re.compile(wanted.pattern).groupindex)
        holes = map(PLACEHOLDER.fullmatch, [wanted] if isinstance(wanted, str) else wanted)
        return [hole[1] for hole in holes if hole]

    @property
    def value_names(self) -> set[str]:
        """Returns the names of all the values that the route holds, in its path and in its fields."""
        in_fields = {name for field in self.fields for name in self.values_in(field)}
        return {*PLACEHOLDER.findall(self.path), *in_fields}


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
        list[Route],
        BeforeValidator(
            lambda given: [given] if isinstance(given, dict) else given,
            json_schema_input_type=Route | list[Route],
        ),
    ] = Field(min_length=1)
    """Each route is written as in a policy rule.

    `{name}` stands for a value, as part of the path or as a whole field.
    """
    ignore: Many = []
    """These fields do not matter. `*` stands for any text."""
    changes: list[dict[str, JsonValue]] = []
    """These are the rows that the write changes, written as in a task. `{name}` stands for a value."""
    columns: dict[str, str | None] = {}
    """This gives the record's column for each field that has another name. `*` stands for any text.

    Give null for a field that does nothing while it is blank or unticked, such as a new note.
    """
    idempotent: bool = False
    """If true, sending the write again with the same values changes nothing more, so it counts once."""

    @model_validator(mode="after")
    def _names_agree(self) -> Self:
        if "times" in self.values:
            raise ValueError("no value can be named `times`")
        if "where" in self.values and self.records:
            raise ValueError("no value can be named `where` beside a `record`")
        for route in self.match:
            # A pattern's group may have any name, since the first release gave those no meaning.
            groups = {
                name
                for field, wanted in route.fields.items()
                if isinstance(wanted, ValuePattern)
                for name in route.values_in(field)
            }
            self._check_known((route.value_names - groups) | {*route.counts.values()})
            used = route.value_names
            if unused := [name for name, spec in self.values.items() if name not in used and not spec.optional]:
                raise ValueError(f"the match on {route.path} does not say where {{{unused[0]}}} is")
        self._check_known(placeholders_in(self.changes))
        return self

    def _check_known(self, names: set[str]) -> None:
        if unknown := names - self.values.keys():
            raise ValueError(f"{{{min(unknown)}}} is not in `values`. {suggest(min(unknown), self.values)}")

    @property
    def records(self) -> dict[str, RecordSpec]:
        """Returns the values that are rows, by their names."""
        return {name: value.record for name, value in self.values.items() if value.record}

    @property
    def digest(self) -> str:
        """Returns a hash of all that decides which requests the operation covers. A proof holds for one digest."""
        wording: dict[str, Any] = {"title": True, "columns": True, "values": {"__all__": {"about", "label"}}}
        meaning = self.model_dump_json(exclude_defaults=True, exclude=wording)
        return hashlib.sha256(meaning.encode()).hexdigest()[:16]


Catalogue = dict[Name, WriteSpec]


def placeholders_in(data: object) -> set[str]:
    """Returns the name of each `{value}` that stands as a whole text anywhere in the data."""
    if isinstance(data, dict | list):
        members = data.values() if isinstance(data, dict) else data
        return {name for member in members for name in placeholders_in(member)}
    hole = PLACEHOLDER.fullmatch(data) if isinstance(data, str) else None
    return {hole[1]} if hole else set()
