"""Writes the `facts` that derive from a case's variables what a person would not give, such as a record's key."""

import re
from collections.abc import Iterable

from psycopg.sql import Literal

from paraphe.authoring.unique_names import unused_name
from paraphe.authoring.varying.spellings import placeholder
from paraphe.authoring.varying.variables import Variable
from paraphe.contracts.placeholders import PLACEHOLDER
from paraphe.evaluator.slots.lookup import Lookup


class Facts:
    """Collects a template's new facts. Those that read the same rows share one query."""

    def __init__(self, lookup: Lookup, taken: Iterable[str]) -> None:
        self._lookup, self._taken = lookup, set(taken)
        self._names: dict[tuple[str, str], str] = {}

    def define(self, wished_name: str, expression: str, source: str = "") -> str:
        """Returns the name of the fact that an SQL expression gives."""
        if (source, expression) not in self._names:
            stem = re.sub(r"\W", "_", wished_name, flags=re.A).lower()
            name = unused_name(stem, self._taken)
            self._names[source, expression] = name
            self._taken.add(name)
        return self._names[source, expression]

    def of_record(self, variable: Variable, column: str) -> str:
        """Returns the name of the variable or the fact that holds one column of a record."""
        assert variable.record
        if variable.record.name_columns == [column]:
            return variable.name
        return self.define(
            f"{variable.name}_{column}", self._lookup.column_in_sql(column), self.source(variable)
        )

    def source(self, variable: Variable) -> str:
        """Returns the end of a query that reads the row which a variable names."""
        assert variable.record
        table = self._lookup.table_in_sql(variable.record.table)
        return f"FROM {table} WHERE {variable.record.name_in_sql(self._lookup)} = {variable.placeholder()}"

    def code_of(self, choice: Variable) -> str:
        """Returns the name of the variable or the fact that holds what is stored for a choice's label."""
        label, codes, name = choice.placeholder(), choice.codes, f"{choice.name}_code"
        if all(shown == code for shown, code in codes.items()):
            return choice.name
        if all(shown.lower().replace(" ", "_") == code and shown.isascii() for shown, code in codes.items()):
            return self.define(name, f"lower(replace({label}, ' ', '_'))")
        pairs = ", ".join(f"({Literal(a).as_string()}, {Literal(b).as_string()})" for a, b in codes.items())
        return self.define(name, "code", f"FROM (VALUES {pairs}) AS known (label, code) WHERE label = {label}")

    def in_cents(self, number: Variable) -> str:
        return placeholder(
            self.define(f"{number.name}_in_cents", f"round({number.placeholder()}::numeric * 100)")
        )

    def queries_for(self, text: str) -> list[str]:
        """Returns the queries that define the placeholders which stand in a text."""
        used = {found[1] for found in PLACEHOLDER.finditer(text)}
        columns: dict[str, list[str]] = {}
        for (source, expression), name in self._names.items():
            if name in used:
                columns.setdefault(source, []).append(f"{expression} AS {name}")
        return [f"SELECT {', '.join(each)} {source}".strip() for source, each in columns.items()]
