"""Holds the part of a target that says which tables, columns and fields are not checked."""

from typing import Self

from paraphe.contracts.operations import glob
from paraphe.contracts.wire import Many, Wire


class Ignore(Wire):
    """Lists the tables, columns and request fields whose changes do not matter. `*` stands for any text."""

    tables: Many = []
    """Changes to these tables are not checked."""
    columns: Many = []
    """Changes to these columns are not checked. Write `table.column`, or `column` for every table."""
    fields: Many = []
    """The scripted operator does not look at these request fields."""
    watch: Many = []
    """These tables, and these columns written `table.column`, are checked even if a pattern above matches them."""

    def table(self, table: str) -> bool:
        """Returns whether a table is ignored."""
        return table not in self.watch and matches_any(table, self.tables)

    def column(self, table: str, column: str) -> bool:
        """Returns whether a column is ignored."""
        full_name = f"{table}.{column}"
        is_listed = matches_any(column, self.columns) or matches_any(full_name, self.columns)
        return is_listed and full_name not in self.watch

    def watching(self, names: list[str]) -> Self:
        """Returns a copy that also checks these tables and columns."""
        return self.model_copy(update={"watch": [*self.watch, *names]}) if names else self

    def field(self, name: str) -> bool:
        """Returns whether a request field is ignored."""
        return matches_any(name, self.fields)


def matches_any(name: str, patterns: list[str]) -> bool:
    """Returns whether a name matches any of the patterns."""
    return any(glob(pattern, name) for pattern in patterns)
