"""What a task expects: of the writes, the rows, the downloads and the answer."""

from typing import Any, Self

from pydantic import Field, NonNegativeInt, model_validator

from paraphe.contracts.wire import Many, Pattern, Wire, only_one
from paraphe.rows.expected import Repeatable, Value, check_readable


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
        check_readable(kind, [value, *self.allow])
        return self

    @property
    def expected(self) -> tuple[str, Any]:
        return only_one(self, ("text", "number", "money", "date", "time", "set", "forbid", "choice"))
