"""Turns the keys and the codes that a database holds into the words of a catalogue."""

from paraphe.contracts.catalogue import Catalogue, RecordSpec, ValueSpec
from paraphe.service.secrets import MASK, is_secret_name
from paraphe.witness.connection import Reader
from paraphe.witness.selecting import select_rows
from paraphe.witness.tables import TableShape


def option_words(text: str, about: ValueSpec | None) -> str:
    """Returns what a person calls the option that a request holds, or else the text itself."""
    return next((words for words, held in (about.options if about else {}).items() if held == text), text)


class RecordNamer:
    """Names records as the catalogue says, during one reading."""

    def __init__(self, reader: Reader, catalogue: Catalogue) -> None:
        self._reader = reader
        self._records = [record for spec in catalogue.values() for record in spec.records.values()]
        self._names: dict[tuple[str, str], str | None] = {}

    async def name_of(self, record: RecordSpec, key: str, follows_reference: bool = True) -> str | None:
        """Returns the name of the row that has a key, or None if there is no such row."""
        place = record.model_dump_json(), key
        if place not in self._names:
            table = await self._reader.shape(record.table)
            rows = await select_rows(self._reader, table, {table.key(record.key): key}, record.name)
            parts = [(column, rows[0].values[column]) for column in record.name] if rows else []
            if follows_reference:
                parts = [
                    (column, await self._referred_name(table, column, text) or text) for column, text in parts
                ]
            self._names[place] = " ".join(filter(None, (text for _, text in parts))) or key if rows else None
        return self._names[place]

    async def words_for(self, table: TableShape, column: str, text: str | None, about: ValueSpec | None) -> str:
        """Returns a column's value for a person to read. `about` is the catalogue's value that goes in it."""
        if not text:
            return ""
        if is_secret_name(column):
            return MASK
        if about and about.record:
            return await self.name_of(about.record, text) or text
        return await self._referred_name(table, column, text) or option_words(text, about)

    async def _referred_name(self, table: TableShape, column: str, key: str | None) -> str | None:
        """Returns the name of the row that a column refers to, if the catalogue says how that table's rows are named."""
        other, other_key = table.foreign_keys.get(column, (None, None))
        for record in self._records:
            if record.table == table.name:
                other = other or record.references.get(column)
        known = next((record for record in self._records if record.table == other), None)
        if known is None or not key:
            return None
        return await self.name_of(known.model_copy(update={"key": other_key}), key, follows_reference=False)
