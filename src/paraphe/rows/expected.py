"""Defines how a task says which rows must change, and which values they must hold."""

from collections.abc import Iterable, Iterator
from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, Tag, model_validator

from paraphe.contracts.history import History
from paraphe.contracts.wire import Many, Pattern, Wire, only_one
from paraphe.rows.parsing.values import READERS


def check_readable(kind: str, texts: list[str]) -> None:
    """Raises ValueError if a text is not one clear value of that kind, such as a date.

    A text with a placeholder passes.
    """
    for text in texts:
        if kind in READERS and "{{" not in text and READERS[kind](text) is None:
            example = {"date": "2026-11-04", "time": "10:30"}.get(kind, "1284.50")
            raise ValueError(f"{text!r} is not one clear {kind}: write it like {example}")


class Match(Wire):
    """Tests a field or a column more loosely than equality does. Give exactly one of its keys."""

    text: str | None = None
    """The value must have the same words, whatever their case, accents and punctuation."""
    lines: Many | None = None
    """The value must have the same text on the same lines, whatever the spaces that end them.

    A list gives one line each.
    """
    contains: Many | None = None
    number: str | None = None
    date: str | None = None
    pattern: Pattern | None = None
    one_of: Many | None = None
    any: bool | None = None
    as_json: "dict[str, Value] | None" = None
    """The value must be a JSON document with exactly these values, each under its path, such as `lines.0.price`.

    With the path `*`, it may hold other values too.
    """
    same_as: str | None = Field(default=None, pattern=r"^.+\.[^.]+$")
    """The value must equal a column of a row that fits another entry. Write that entry's table or `name`, a dot and the column."""

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kind, value = only_one(self, type(self).model_fields)
        if self.any is False:
            raise ValueError("`any` can only be true")
        check_readable(kind, [value])
        return self


def _shape(value: Any) -> str:
    return "(match)" if isinstance(value, dict | Match) else "(list)" if isinstance(value, list) else "(text)"


Value = Annotated[
    Annotated[str | None, Tag("(text)")]
    | Annotated[list[str], Tag("(list)")]
    | Annotated[Match, Tag("(match)")],
    Discriminator(_shape),
]
Match.model_rebuild()


def matches_in(values: Iterable[Value]) -> Iterator[Match]:
    """Yields the looser tests among these values, and those inside their JSON documents."""
    for value in values:
        if isinstance(value, Match):
            yield value
            yield from matches_in((value.as_json or {}).values())


class Repeatable(Wire):
    """An entry of this kind can be repeated for each member of a list."""

    each: str | None = None
    """This names a list. The entry is repeated for each of its members, which `{{ item }}` stands for."""


class Change(Repeatable):
    """Describes a row that must change. Exactly one of `insert`, `update` and `delete` names its table."""

    insert: str | None = None
    update: str | None = None
    delete: str | None = None
    where: dict[str, Value] = {}
    """The row must hold these values before an update or a deletion."""
    set: dict[str, Value] = {}
    """The row must hold these values after an insertion or an update. An update may change no other column."""
    empty: Many = []
    """An insertion must leave these columns NULL or blank."""
    ignore: Many = []
    """An update may also change these columns, and more than once, as each save changes a clock or a counter."""
    name: str | None = Field(default=None, pattern=r"^\w+$")
    """`same_as` can refer to the entry by this name, which tells it from other entries of its table."""
    many: bool = False
    """If true, the entry covers one row or more, as in a history table."""
    optional: bool = False

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needs = {"insert": ["set"], "update": ["where", "set"], "delete": ["where"]}[self.operation]
        if [name for name in ("where", "set") if getattr(self, name)] != needs:
            raise ValueError(f"`{self.operation}` takes {' and '.join(f'`{name}`' for name in needs)}")
        if self.empty and self.operation != "insert":
            raise ValueError("`empty` goes with `insert`")
        if self.ignore and self.operation != "update":
            raise ValueError("`ignore` goes with `update`")
        return self

    @property
    def links(self) -> list[tuple[str, str]]:
        """Returns the entry and the column that each of its `same_as` tests refers to."""
        tests = matches_in([*self.where.values(), *self.set.values()])
        parts = (test.same_as.rpartition(".") for test in tests if test.same_as)
        return [(entry, column) for entry, _, column in parts]

    def is_called(self, name: str) -> bool:
        return name in (self.name, self.table)

    @property
    def operation(self) -> str:
        return only_one(self, ("insert", "update", "delete"))[0]

    @property
    def table(self) -> str:
        return str(getattr(self, self.operation))


def with_history(changes: list[Change], history: list[History]) -> list[Change]:
    """Returns the changes, with an optional entry for each kind of history that is about their tables."""
    entries = list(changes)
    waiting = [
        Change(
            insert=each.table,
            set={**each.set, **{column: Match(same_as=source) for column, source in each.refers.items()}},
            empty=each.empty,
            many=True,
            optional=True,
        )
        for each in history
    ]
    # One kind of history may be about another, which must then come first.
    while ready := [each for each in waiting if _has_sources(each, entries)]:
        entries += ready
        waiting = [each for each in waiting if each not in ready]
    return entries


def _has_sources(change: Change, entries: list[Change]) -> bool:
    return all(any(entry.is_called(name) for entry in entries) for name, _ in change.links)
