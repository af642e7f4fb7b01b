"""Defines what a task expects of the agent's writes, downloads and answer."""

from typing import Any, Self

from pydantic import Field, NonNegativeInt, model_validator

from paraphe.contracts.wire import Many, Pattern, Wire, only_one
from paraphe.rows.expected import Repeatable, Value, check_readable


class Write(Wire):
    """Describes a request that changes the application."""

    method: str = "POST"
    path: str | None = Field(default=None, pattern=r"^(/|\{\{)[^?]*$")
    fields: dict[str, Value] = {}
    """The request must have these fields. Any other must be as the form had it, a secret, or ignored by the target."""
    batch: str | None = None
    """This names a field that may carry the values of several entries in one request."""


class Accept(Write, Repeatable):
    """Describes one write that the scripted operator approves, once."""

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
    """Describes one file that the agent must download."""

    name: str = "*"
    columns: dict[str, Many] = {}
    """In a CSV, an Excel sheet or a JSON list, these columns must hold exactly these rows, in any order."""
    rows: NonNegativeInt | None = None
    """The file must have this many rows. `columns` may then give only some of them."""
    contains: Many = []
    size: NonNegativeInt | None = None
    month_first: bool = False
    """If true, 11/4/2026 in the file is 4 November."""
    optional: bool = False

    @property
    def has_content(self) -> bool:
        return bool(self.columns or self.contains) or self.size is not None or self.rows is not None


class Answer(Wire):
    """Describes one thing that the answer must hold.

    Another value of the same type is a gap, unless `allow` lists it.
    """

    name: str | None = Field(default=None, pattern=r"^[^\W\d][\w.-]{0,63}$")
    """With a name, the agent is asked for this value apart from its prose, and that value decides.

    The name tells it which is meant.
    """
    text: Many | None = None
    """The answer must hold any one of these spellings."""
    number: str | None = None
    money: str | None = None
    date: str | None = None
    time: str | None = None
    set: Many | None = None
    forbid: Many | None = None
    choice: str | None = None
    among: Many = []
    """For `text` and `set`, these are the wrong values that could be given instead."""
    pattern: Pattern | None = None
    """For `text` and `set`, this regular expression says what a value looks like, so that a wrong one is noticed."""
    allow: Many = []
    month_first: bool = False
    """If true, 11/04/2026 in the answer is 4 November."""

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
        """Returns the key that says what is expected, such as `money`, and its value."""
        return only_one(self, ("text", "number", "money", "date", "time", "set", "forbid", "choice"))
