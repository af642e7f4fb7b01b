"""The part of a target that says what is incidental."""

from paraphe.contracts.operations import glob
from paraphe.contracts.wire import Many, Wire


class Ignore(Wire):
    """What is incidental. `*` stands for any text."""

    tables: Many = []
    columns: Many = []
    """`table.column`, or `column` for every table."""
    fields: Many = []
    """Request fields that the scripted operator does not look at."""

    def table(self, table: str) -> bool:
        return among(table, self.tables)

    def column(self, table: str, column: str) -> bool:
        return among(column, self.columns) or among(f"{table}.{column}", self.columns)

    def field(self, name: str) -> bool:
        return among(name, self.fields)


def among(name: str, patterns: list[str]) -> bool:
    return any(glob(pattern, name) for pattern in patterns)
