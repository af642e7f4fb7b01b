"""Names a row by values that a person recognises, and a reference by the row that it points to."""

import re
from dataclasses import dataclass, replace
from itertools import combinations, permutations

from paraphe.authoring.unique_names import unused_name
from paraphe.authoring.wording import Wording
from paraphe.evaluator.slots.lookup import REFERENCE, Column, Lookup
from paraphe.rows.row_change import Row
from paraphe.service.secrets import Masker, is_token_like

_LABELS = (
    "reference",
    "name",
    "title",
    "subject",
    "label",
    "libelle",
    "nom",
    "titre",
    "code",
    "sku",
    "login",
    "email",
)
_LONGEST_LABEL = 120
_LONGEST_NAME = 40
_MOST_NAMED_ROWS = 20


@dataclass
class Referent:
    """Describes the row that a reference points to.

    `label` holds the values that single it out, and `is_given` says that the wording gives them.
    """

    table: str
    key: str
    row: Row
    label: Row
    is_given: bool
    is_a_guess: bool = False
    """This is true if only the wording suggests the table, so that a small key may be equal by chance."""


class Namer:
    """Finds names for rows in the baseline, which is what a task's `facts` and `where` will see."""

    def __init__(self, lookup: Lookup, wording: Wording, masker: Masker) -> None:
        self._lookup, self.wording, self.masker = lookup, wording, masker
        self._variables: dict[tuple[str, str], str] = {}
        self._referents: dict[tuple[str, str, str], Referent | None] = {}
        self._named_keys: dict[str, list[str]] | None = None

    def facts_for(self, text: str) -> list[str]:
        """Returns the queries that define the placeholders which stand in a text."""
        queries = []
        for (expression, source), name in self._variables.items():
            if f"{{{{ {name} }}}}" in text:
                alias = name if re.match(r"[a-z_]", name) else f'"{name}"'
                queries.append(f"SELECT {expression} AS {alias} {source}".strip())
        return queries

    def gives(self, table: str, column: str, value: str | None) -> bool:
        return self.wording.gives(value, self._lookup.tables[table].columns[column])

    async def where(self, table: str, row: Row) -> Row:
        """Returns the fewest columns that single the row out. Those that the wording gives come first."""
        key = {name: row[name] for name in self._lookup.tables[table].key}
        if given := await self._label(table, row, given_only=True):
            return given
        if key and all(self.gives(table, name, value) for name, value in key.items()):
            return key
        referents = {name: await self.referent(table, name, row) for name in row}
        named = [name for name, referent in referents.items() if referent and referent.is_given]
        chosen = await self._singling_out(table, row, [*named, *self._texts(table, row, given_only=True)])
        if chosen is None:
            return await self._label(table, row, given_only=False) or await self._identity(table, row)
        return {name: self.placeholder_for(name, value, referents.get(name)) for name, value in chosen.items()}

    async def name_columns(self, table: str, row: Row) -> list[str]:
        """Returns the columns whose texts, joined with a space, are what a person calls the row.

        The wording's way comes first: a text, then the key, then the name of a row that this one refers to.
        """
        given, key = self._texts(table, row, given_only=True), self._lookup.tables[table].key
        pairs = [
            list(pair)
            for pair in permutations(given, 2)
            if self.wording.gives(" ".join(row[name] or "" for name in pair))
        ]
        candidates = [*pairs, *([name] for name in given)]
        candidates += [key] if len(key) == 1 and self.gives(table, key[0], row[key[0]]) else []
        for name in row:
            referent = await self.referent(table, name, row)
            candidates += [[name]] if referent and referent.is_given and not referent.is_a_guess else []
        candidates += [[name] for name in self._texts(table, row, given_only=False)]
        for columns in candidates:
            if len(await self._lookup.rows(table, {name: row[name] for name in columns}, 2)) == 1:
                return columns
        return key[:1] or list(row)[:1]

    async def named_rows(self, key: str) -> list[tuple[str, Row]]:
        """Returns the rows that have this key and that the wording names by a text, each with its table."""
        found = []
        for table in dict.fromkeys((await self._tables_by_named_key()).get(key, [])):
            referent = await self._referent_in((table, self._lookup.tables[table].key[0]), key, given_only=True)
            found += [(table, referent.row)] if referent else []
        return found

    async def is_named(self, table: str, row: Row) -> bool:
        """Returns whether the wording singles a row out, by a text or by its key."""
        key = self._lookup.tables[table].key
        has_key = bool(key) and all(self.gives(table, name, row[name]) for name in key)
        return has_key or await self._label(table, row, given_only=True) is not None

    async def referent(self, table: str, column: str, row: Row) -> Referent | None:
        """Returns the row that a column of `row` points to, or None if none is found.

        With no foreign key, that is a row of a table that the column's name suggests, or one that the wording names.
        Every value of the column must then be a key of that table.
        """
        if (value := row[column]) is None:
            return None
        is_shared = sum(other == value for other in row.values()) > 1
        if is_shared and value.isdecimal() and not self._lookup.is_reference(table, column):
            return None  # Small numbers are often equal by chance.
        if (table, column, value) not in self._referents:
            self._referents[table, column, value] = await self._find_referent(table, column, value)
        return self._referents[table, column, value]

    async def _find_referent(self, table: str, column: str, value: str) -> Referent | None:
        if declared := self._lookup.foreign_keys.get((table, column)):
            return await self._referent_in(declared, value, given_only=False)
        if self._lookup.tables[table].key == [column]:
            return None
        likely = self._lookup.likely_tables(table, column)
        may_refer = self._lookup.is_reference(table, column) or not self.gives(table, column, value)
        named = (await self._tables_by_named_key()).get(value, []) if may_refer else []
        for name in dict.fromkeys([*likely, *named]):
            key = self._lookup.tables[name].key
            found = (
                await self._referent_in((name, key[0]), value, name not in likely) if len(key) == 1 else None
            )
            if found and await self._lookup.refers_to((table, column), (name, key[0])):
                return replace(found, is_a_guess=name not in likely)
        return None

    async def _tables_by_named_key(self) -> dict[str, list[str]]:
        """Returns the key of each row that has a text of the wording, with the tables of those rows."""
        if self._named_keys is None:
            self._named_keys = {}
            for name, table in self._lookup.tables.items():
                texts = [column for column in table.columns if (name, column) in self._lookup.room]
                if len(table.key) == 1:
                    for row in await self._lookup.rows_named_in(
                        name, texts, self.wording.text, _MOST_NAMED_ROWS
                    ):
                        self._named_keys.setdefault(row[table.key[0]] or "", []).append(name)
        return self._named_keys

    async def placeholder_for_row(self, table: str, row: Row) -> str | None:
        """Returns a placeholder for a row's key, which finds the row by its name."""
        key = self._lookup.tables[table].key[0]
        referent = await self._referent_in((table, key), row[key] or "", given_only=False)
        return self.placeholder_for(table.removesuffix("s"), row[key], referent)

    def placeholder_for(self, column: str, value: str | None, referent: Referent | None) -> str | None:
        """Returns a placeholder for a reference, and adds its query to `facts`.

        Returns the value itself if a name would say no more.
        """
        if referent is None or referent.label == {referent.key: value}:
            return value
        lookup = self._lookup
        source = f"FROM {lookup.table_in_sql(referent.table)} WHERE {lookup.condition(referent.label)}"
        found = REFERENCE.fullmatch(column)
        return self.define(
            (found[1] or found[3]) if found else column, lookup.column_in_sql(referent.key), source
        )

    def define(self, wished_name: str, expression: str, source: str = "") -> str:
        """Returns the placeholder for an SQL expression, and adds its query to `facts` if that is new."""
        if (expression, source) not in self._variables:
            stem = re.sub(r"\W", "_", wished_name).lower()
            self._variables[expression, source] = unused_name(stem, self._variables.values())
        return f"{{{{ {self._variables[expression, source]} }}}}"

    async def _identity(self, table: str, row: Row) -> Row:
        """Returns the row's key, or the whole row if the table has none.

        Other columns stand in for a key that looks secret, but only if they single the row out too.
        """
        identity = {name: row[name] for name in self._lookup.tables[table].key} or row
        readable = self._readable(table, row)
        if identity.keys() <= readable.keys():
            return identity
        if stand_ins := await self._singling_out(table, row, list(readable)):
            return stand_ins
        for value in filter(None, identity.values()):  # the task holds the key, so its recording must too
            self.masker.keep(value)
        return identity

    def _readable(self, table: str, row: Row) -> Row:
        """Returns the columns of a row that hold no secret."""
        masked = self.masker.mask_row(table, row)
        return {name: value for name, value in row.items() if masked[name] == value}

    async def _referent_in(self, target: Column, value: str, given_only: bool) -> Referent | None:
        table, key = target
        for row in await self._lookup.rows(table, {key: value}, 1):
            if label := await self._label(table, row, given_only=True):
                return Referent(table, key, row, label, True)
            if given_only:
                return None
            if self.gives(table, key, value):
                return Referent(table, key, row, {key: value}, True)
            return Referent(
                table, key, row, await self._label(table, row, given_only=False) or {key: value}, False
            )
        return None

    async def _label(self, table: str, row: Row, given_only: bool) -> Row | None:
        return await self._singling_out(table, row, self._texts(table, row, given_only))

    def _texts(self, table: str, row: Row, given_only: bool) -> list[str]:
        """Returns the text columns that could name the row, the likeliest first."""

        def rank(name: str) -> int:
            last_word = name.lower().rpartition("_")[2]
            last_word = "name" if last_word.endswith("name") else last_word
            return _LABELS.index(last_word) if last_word in _LABELS else len(_LABELS)

        readable = self._readable(table, row)
        names = [
            name for name, value in readable.items() if (table, name) in self._lookup.room and _is_label(value)
        ]
        if given_only:
            names = [name for name in names if self.wording.gives(row[name])]
            # "Emma Rossi" is a first and a last name. The login `emma` is only a part of that.
            return sorted(names, key=lambda name: (rank(name), -len(row[name] or "")))
        # A column with a usual name comes first. Failing that, a short text may still name the row.
        names = [name for name in names if rank(name) < len(_LABELS) or _is_short_name(row[name] or "")]
        return sorted(names, key=rank)

    async def _singling_out(self, table: str, row: Row, names: list[str]) -> Row | None:
        """Returns one or two of the columns, with their values, that no other row shares.

        Returns None if there are none.
        """
        for size in (1, 2):
            for columns in combinations(names[:6], size):
                where = {name: row[name] for name in columns}
                if len(await self._lookup.rows(table, where, 2)) == 1:
                    return where
        return None


def _is_label(value: str | None) -> bool:
    return value is not None and 1 < len(value) <= _LONGEST_LABEL and value.isprintable() and "{{" not in value


def _is_short_name(value: str) -> bool:
    return len(value) <= _LONGEST_NAME and value[0].isalpha() and not is_token_like(value)
