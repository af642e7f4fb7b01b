"""States, for one write of a task, the mandate that the task's wording alone allows."""

from dataclasses import dataclass, field
from itertools import product

from paraphe.authoring.naming import Namer
from paraphe.contracts.catalogue import RecordSpec, ValueSpec, WriteSpec
from paraphe.contracts.mandates import OPEN, Grant
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.trials.check_verdicts import prompt_gives
from paraphe.rows.row_change import Row
from paraphe.service.secrets import MASK


@dataclass
class GrantWriter:
    """Pins what the wording gives, narrows the records that it describes, and leaves the rest open."""

    lookup: Lookup
    namer: Namer
    tables_with_new_rows: set[str] = field(default_factory=set)
    """Earlier writes of the task have added rows to these. A mandate is stated before such rows exist."""

    async def grants(self, name: str, spec: WriteSpec, sent: dict[str, list[str]]) -> list[Grant]:
        """Returns the grants for a write that holds these texts for its values: one for each named record."""
        stated: dict[str, list[str]] = {}
        where = {}
        for value, texts in sent.items():
            about = spec.values[value]
            given = [await self._as_given(about, text) for text in texts]
            stated[value] = [OPEN] if None in given else [each for each in given if each is not None]
            if None in given and about.record and (conditions := await self._conditions(about.record, texts)):
                where[value] = conditions
        is_one_open_write = [OPEN] in stated.values() and all(len(texts) == 1 for texts in sent.values())
        return [
            Grant(
                operation=name,
                values=dict(zip(stated, texts, strict=True)),
                where=where,
                times=1 if is_one_open_write else None,
            )
            for texts in product(*stated.values())
        ]

    async def _as_given(self, about: ValueSpec, text: str) -> str | None:
        """Returns what a mandate says for a text of the request, or None if the wording does not give it."""
        said: str | None = text
        if about.options:
            said = next((label for label, value in about.options.items() if value == text), None)
        elif about.record:
            said = await self._name_of(about.record, text)
        return said if said and self._is_given(said) else None

    def _is_given(self, text: str) -> bool:
        # A suite would take two braces for a placeholder.
        is_writable = MASK not in text and "{{" not in text and self.namer.masker.mask(text) == text
        return is_writable and prompt_gives(self.namer.wording.text, text)

    async def _name_of(self, record: RecordSpec, key: str) -> str | None:
        rows = await self._rows(record, key)
        if not rows:
            return None
        # A column that many rows share, such as a price, is a record's only if one of them has the given name.
        names = [await self._cell_in_words(record, row, record.name[0]) for row in rows]
        if len(record.name) > 1:
            names = [" ".join(row[column] or "" for column in record.name) for row in rows]
        return next((name for name in names if name and self._is_given(name)), None)

    async def _conditions(self, record: RecordSpec, keys: list[str]) -> dict[str, str]:
        """Returns the columns in which all of these records hold the same thing, and one that the wording gives."""
        rows = [row for key in keys for row in (await self._rows(record, key))[:1]]
        conditions = {}
        for column in rows[0] if len(rows) == len(keys) else ():
            is_shared = all(row[column] == rows[0][column] for row in rows)
            words = await self._cell_in_words(record, rows[0], column) if is_shared else None
            is_a_text = (record.table, column) in self.lookup.room or words != rows[0][column]
            if words and is_a_text and self._is_given(words):
                conditions[column] = words
        return conditions

    async def _rows(self, record: RecordSpec, key: str) -> list[Row]:
        table = self.lookup.tables.get(record.table)
        if table is None or record.table in self.tables_with_new_rows:
            return []
        if not {record.key or "".join(table.key), *record.name} <= table.columns.keys():
            return []  # The witness will say what is wrong with the catalogue.
        where = {record.key or table.key[0]: None if key == "null" else key}
        return await self.lookup.rows(record.table, where, 1000)

    async def _cell_in_words(self, record: RecordSpec, row: Row, column: str) -> str | None:
        """Returns a column's text, or the name of the row that it refers to."""
        is_a_reference = (record.table, column) in self.lookup.foreign_keys or column in record.references
        referent = await self.namer.referent(record.table, column, row) if is_a_reference else None
        if referent is None or record.name == [record.key] == [column]:
            return row[column]
        columns = await self.namer.name_columns(referent.table, referent.row)
        return " ".join(referent.row[name] or "" for name in columns)


def merged(grants: list[Grant], catalogue: dict[str, WriteSpec]) -> list[Grant]:
    """Returns the grants with those that say the same thing made into one."""
    distinct: list[Grant] = []
    for grant in grants:
        earlier = next((each for each in distinct if _without_times(each) == _without_times(grant)), None)
        if earlier is None:
            distinct.append(grant.model_copy())
        else:  # The wording of a task with open values seldom says how many records there are.
            is_open = grant.open_values(catalogue[grant.operation])
            earlier.times = None if is_open else (earlier.times or 1) + 1
    return distinct


def _without_times(grant: Grant) -> Grant:
    return grant.model_copy(update={"times": None})
