"""Defines the parts of a target that say how its test databases are journaled and reset."""

from dataclasses import dataclass, field
from typing import Literal, Self

from pydantic import Field, model_validator

from paraphe.contracts.browser import HeaderName, HeaderValue
from paraphe.contracts.ignore import Ignore, matches_any
from paraphe.contracts.wire import Many, Wire, only_one


class LeaveOut(Wire):
    """Names the schemas and tables that are neither journaled nor reset, so no verdict sees them. `*` stands for any text."""

    schemas: Many = []
    tables: Many = []

    def schema_named(self, schema: str) -> bool:
        return matches_any(schema, self.schemas)

    def table(self, schema: str, table: str) -> bool:
        return self.schema_named(schema) or matches_any(table, self.tables)

    def is_like(self, other: Self) -> bool:
        return set(self.schemas) == set(other.schemas) and set(self.tables) == set(other.tables)


class HookRequest(Wire):
    """Describes a request to the slot's own origin, sent with the slot's headers and no login. It must get a 2xx."""

    method: Literal["GET", "POST", "PUT", "PATCH", "DELETE"] = "POST"
    path: str = Field(pattern=r"^/[!-~]*$")
    headers: dict[HeaderName, HeaderValue] = Field(default={}, repr=False)
    body: str = Field(default="", repr=False)


class Hook(Wire):
    """Runs after each reset, such as to empty the application's cache."""

    sql: str | None = None
    request: HookRequest | None = None

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        only_one(self, ("sql", "request"))
        return self


@dataclass(frozen=True)
class Upkeep:
    """Holds the rules for resets that a target gives to all of its slots."""

    ignore: Ignore = field(default_factory=Ignore)
    leave_out: LeaveOut = field(default_factory=LeaveOut)
    after_reset: list[Hook] = field(default_factory=list)
