"""What a task expects: of the writes, the rows, the downloads and the answer."""

from typing import Annotated, Any, Self

from pydantic import Discriminator, Field, NonNegativeInt, Tag, model_validator

from paraphe.contracts.wire import Many, Pattern, Wire, only_one
from paraphe.evaluator.language.values import READERS


def _check_readable(kind: str, texts: list[str]) -> None:
    for text in texts:
        if kind in READERS and "{{" not in text and READERS[kind](text) is None:
            example = {"date": "2026-11-04", "time": "10:30"}.get(kind, "1284.50")
            raise ValueError(f"{text!r} is not one clear {kind}: write it like {example}")


class Match(Wire):
    """A looser test of a field or a column than equality."""

    text: str | None = None
    """The same words, whatever their case, accents and punctuation."""
    lines: Many | None = None
    """The same text on the same lines, whatever the spaces that end them. A list gives one line each."""
    contains: Many | None = None
    number: str | None = None
    date: str | None = None
    pattern: Pattern | None = None
    one_of: Many | None = None
    any: bool | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        kind, value = only_one(self, type(self).model_fields)
        if self.any is False:
            raise ValueError("`any` can only be true")
        _check_readable(kind, [value])
        return self


def _shape(value: Any) -> str:
    return "(match)" if isinstance(value, dict | Match) else "(list)" if isinstance(value, list) else "(text)"


Value = Annotated[
    Annotated[str | None, Tag("(text)")]
    | Annotated[list[str], Tag("(list)")]
    | Annotated[Match, Tag("(match)")],
    Discriminator(_shape),
]


class Repeatable(Wire):
    each: str | None = None
    """The name of a list: the entry is repeated for each `{{ item }}` in it."""


class Write(Wire):
    method: str = "POST"
    path: str | None = Field(default=None, pattern=r"^(/|\{\{)[^?]*$")
    fields: dict[str, Value] = {}
    """A field that is not listed must be as the form had it, a secret, or ignored by the target."""
    batch: str | None = None
    """A field that may carry the values of several entries in one request."""


class Accept(Write, Repeatable):
    """One write that the scripted operator approves, once."""

    any_of: list[Write] = []
    optional: bool = False

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        if any(write.path is None for write in self.writes) or (self.any_of and (self.path or self.fields)):
            raise ValueError("give `path` and `fields`, or `any_of` with a `path` in each")
        return self

    @property
    def writes(self) -> list[Write]:
        return self.any_of or [self]


class Change(Repeatable):
    """A row that must change. Exactly one of `insert`, `update` and `delete` names its table."""

    insert: str | None = None
    update: str | None = None
    delete: str | None = None
    where: dict[str, Value] = {}
    """The row before an update or a deletion."""
    set: dict[str, Value] = {}
    """The row after an insertion or an update. An update may change no other column."""
    empty: Many = []
    """Columns that an insertion must leave NULL or blank."""
    many: bool = False
    """One row or more, as in a history table."""
    optional: bool = False

    @model_validator(mode="after")
    def _complete(self) -> Self:
        needs = {"insert": ["set"], "update": ["where", "set"], "delete": ["where"]}[self.operation]
        if [name for name in ("where", "set") if getattr(self, name)] != needs:
            raise ValueError(f"`{self.operation}` takes {' and '.join(f'`{name}`' for name in needs)}")
        if self.empty and self.operation != "insert":
            raise ValueError("`empty` goes with `insert`")
        return self

    @property
    def operation(self) -> str:
        return only_one(self, ("insert", "update", "delete"))[0]

    @property
    def table(self) -> str:
        return str(getattr(self, self.operation))


class File(Wire):
    """One download."""

    name: str = "*"
    columns: dict[str, Many] = {}
    """For a CSV: these columns hold exactly these rows, in any order."""
    contains: Many = []
    size: NonNegativeInt | None = None
    month_first: bool = False
    """Read 11/4/2026 in the file as 4 November."""
    optional: bool = False

    @property
    def has_content(self) -> bool:
        return bool(self.columns or self.contains) or self.size is not None


class Answer(Wire):
    """One thing that the answer must hold. Another value of the same type is a gap, unless allowed."""

    name: str | None = Field(default=None, pattern=r"^[^\W\d][\w.-]{0,63}$")
    """The agent is asked for this value on its own, and that decides. The name tells it which value is meant."""
    text: Many | None = None
    """Any one of these spellings."""
    number: str | None = None
    money: str | None = None
    date: str | None = None
    time: str | None = None
    set: Many | None = None
    forbid: Many | None = None
    choice: str | None = None
    among: Many = []
    """For `text` and `set`: the values that could be given instead."""
    pattern: Pattern | None = None
    """For `text` and `set`: what such values look like."""
    allow: Many = []
    month_first: bool = False
    """Read 11/04/2026 in the answer as 4 November."""

    @model_validator(mode="after")
    def _complete(self) -> Self:
        kind, value = self.expected
        if kind == "set" and not (self.among or self.pattern):
            raise ValueError("`set` needs `pattern` or `among`, to tell an extra value")
        if kind not in ("text", "set") and (self.among or self.pattern):
            raise ValueError("`among` and `pattern` go with `text` or `set`")
        if kind == "text" and not (value and all(any(map(str.isalnum, text)) for text in value)):
            raise ValueError("`text` needs a letter or a digit")
        _check_readable(kind, [value, *self.allow])
        return self

    @property
    def expected(self) -> tuple[str, Any]:
        return only_one(self, ("text", "number", "money", "date", "time", "set", "forbid", "choice"))
