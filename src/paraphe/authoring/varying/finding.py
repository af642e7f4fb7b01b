"""Finds what can vary in a task: the records and the values that its prompt gives, and where the database has them."""

import re
from collections.abc import AsyncIterator, Iterator
from dataclasses import dataclass
from decimal import Decimal

from paraphe.authoring.browsing.replay import control_of
from paraphe.authoring.unique_names import unused_name
from paraphe.authoring.varying.example import Example
from paraphe.authoring.varying.spellings import ISO_DATE, PLAIN_NUMBER, mentions, plain_number, simplified
from paraphe.authoring.varying.variables import Kind, Record, Variable
from paraphe.contracts.actions import Step
from paraphe.contracts.browser import Observation
from paraphe.contracts.catalogue import RecordSpec, ValueSpec, WriteSpec, placeholders_in
from paraphe.contracts.page_text import option_lists, was_shown
from paraphe.contracts.placeholders import PLACEHOLDER
from paraphe.evaluator.slots.lookup import Column
from paraphe.rows.expected import Match, Value

_FACT_OF_A_ROW = re.compile(
    r'SELECT "?(\w+)"? AS "?(\w+)"? FROM ([\w."]+) WHERE ((?:[\w"]+ = \'(?:[^\']|\'\')*\'(?: AND )?)+)'
)
_CONDITION = re.compile(r"\"?(\w+)\"? = '((?:[^']|'')*)'")
_MOST_NAMED_ROWS = 20


@dataclass
class RowFact:
    """Describes a query of `facts` that reads one column of a row, which it finds by constants."""

    query: str
    column: str
    alias: str
    table: str
    where: dict[str, str]

    def is_about(self, variable: Variable) -> bool:
        record = variable.record
        is_its_row = (
            record is not None and record.table == self.table and self.where.items() <= record.row.items()
        )
        return is_its_row and any(mentions(text, "text", variable.value) for text in self.where.values())


def row_facts(queries: list[str]) -> Iterator[RowFact]:
    for query in queries:
        if found := _FACT_OF_A_ROW.fullmatch(query.strip()):
            where = {name: text.replace("''", "'") for name, text in _CONDITION.findall(found[4])}
            yield RowFact(query, found[1], found[2], found[3].replace('"', ""), where)


def text_of(value: Value) -> str | None:
    """Returns the one text that an expected value spells out, or None if it spells out none."""
    if isinstance(value, Match):
        return value.text or value.number or value.date or next(iter(value.contains or ()), None)
    return value if isinstance(value, str) else None


class VariableFinder:
    """Finds the variables of one task. The mandate comes first, since its operations say what each value is."""

    def __init__(self, example: Example) -> None:
        self._example, self._lookup = example, example.lookup
        first = example.task.cases[0] if example.task.cases else {}
        self._written = {
            name: text for name, text in first.items() if isinstance(text, str) and example.is_used(name)
        }
        self._found: list[Variable] = []
        self._ambiguous: list[str] = []
        self.remarks: list[str] = []

    async def find(self) -> list[Variable]:
        """Returns the variables, in the order in which the prompt gives them."""
        for source in (self._in_mandate, self._in_changes, self._in_facts, self._in_cases, self._in_prompt):
            async for variable in source():
                self._add(variable)
        prompt = self._example.filled.prompt[0]
        self._found.sort(
            key=lambda each: next((mention.start for mention in each.mentions(prompt)), len(prompt))
        )
        self._give_names()
        return self._found

    def _add(self, variable: Variable) -> None:
        """Keeps a variable that every wording gives, unless it is already known or is a part of a known one."""
        example = self._example
        is_a_part = any(
            variable.mentions(each.value) for each in self._found if each.kind not in ("number", "date")
        )
        if is_a_part and variable.spec is None:
            return
        if any(map(variable.whole_mention, [*self._ambiguous, *(each.value for each in self._found)])):
            return
        if written := [name for name, text in self._written.items() if variable.whole_mention(text)]:
            variable.name = variable.name if variable.name in written else written[0]
            variable.value, variable.is_written = self._written[variable.name], True
            if variable.name not in {found[1] for found in PLACEHOLDER.finditer(" ".join(example.task.prompt))}:
                return
        elif not all(map(variable.mentions, example.task.prompt)) or example.is_secret(variable.value):
            return
        elif variable.kind == "number":  # The prompt's own digits say how many decimals a person gives.
            start, end, _ = variable.mentions(prompt := example.task.prompt[0])[0]
            variable.value = plain_number(prompt[start:end], variable.value) or variable.value
        self._found.append(variable)

    def _give_names(self) -> None:
        example = self._example
        replaced = {
            each.alias for each in row_facts(example.task.facts) if any(map(each.is_about, self._found))
        }
        taken = {*example.known, "item"} - replaced
        for variable in (each for each in self._found if not each.is_written):
            stem = re.sub(r"\W", "_", variable.name, flags=re.A).lower()
            variable.name = unused_name(stem, taken)
            taken.add(variable.name)

    async def _in_mandate(self) -> AsyncIterator[Variable]:
        solution, catalogue = self._example.filled.solution, self._example.loaded.application.target.operations
        grants = [each for each in (solution and solution.mandate) or () if not each.find_error(catalogue)]
        stated = {
            (name, text): catalogue[each.operation] for each in grants for name, text in each.pinned().items()
        }
        for (name, text), operation in sorted(stated.items(), key=lambda pair: -len(pair[0][1])):
            spec, twins = (
                operation.values[name],
                [pair for pair in stated if pair[1] == text and pair[0] != name],
            )
            record = await self._record(spec.record, text) if spec.record else None
            for twin, _ in twins if text not in self._written.values() else ():
                # A party and its address both go by the party's name, and are then one variable.
                twin_spec = stated[twin, text].values[twin].record
                other = await self._record(twin_spec, text) if twin_spec else None
                if record and other and (record.table, record.row) == (other.table, other.row):
                    record.owner = record.owner or other.owner
                else:
                    self._ambiguous.append(text)
                    self.remarks.append(f"{name} stays {text!r}, since the task cannot tell it from {twin}.")
            if spec.record is None:
                yield await self._value(name, text, self._column_of(name, text, operation), spec)
            elif record:
                variable = self._named(name, record, spec)
                variable.column = self._column_of(name, text, operation)
                yield variable

    async def _in_changes(self) -> AsyncIterator[Variable]:
        changes = [each for each in self._example.filled.changes if not each.optional]
        for change in changes:
            for column, value in change.where.items():
                if isinstance(value, str) and (record := await self._row_with(change.table, [column], value)):
                    yield self._named(_singular(change.table), record)
        for change in changes:
            for column, value in change.set.items():
                text = text_of(value)
                place = (change.table, column)
                is_entered = text and self._entry_of(text, self._kind_of(text, place))
                if text and is_entered and not await self._example.target_of(place):
                    yield await self._value(column, text, place)

    async def _in_facts(self) -> AsyncIterator[Variable]:
        for fact in row_facts(self._example.task.facts):
            if record := await self._row_with(fact.table, list(fact.where), " ".join(fact.where.values())):
                yield self._named(fact.alias, record)

    async def _in_cases(self) -> AsyncIterator[Variable]:
        """Yields each variable of the written cases that no write holds, if one column has it in all of those cases."""
        for name, text in self._written.items():
            written = {str(case.get(name, text)) for case in self._example.task.cases}
            if column := await self._column_with(written):
                yield await self._sought(name, text, column)

    async def _in_prompt(self) -> AsyncIterator[Variable]:
        """Yields the texts and the keys of the database that a question or an export names."""
        task = self._example.filled
        if not (task.answer or task.downloads):
            return
        named = set()
        for table in self._watched_tables():
            columns = [name for other, name in self._lookup.room if other == table]
            for row in await self._lookup.rows_named_in(table, columns, task.prompt[0], _MOST_NAMED_ROWS):
                named |= {
                    text for name in columns if (text := row[name]) and mentions(text, "text", task.prompt[0])
                }
        for text in sorted(named, key=lambda text: (-len(text), text)):
            if column := await self._column_with({text}):
                yield await self._sought(None, text, column)
        for number in re.findall(r"(?<![\w.,-])\d+(?![\w-]|[.,]\d)", task.prompt[0]):
            if record := await self._shown_row(number):
                yield self._named(_singular(record.table), record)

    async def _shown_row(self, key: str) -> Record | None:
        """Returns the row that has a key and whose texts the last page shows, if one table alone has such a row."""
        found, last_page = [], [self._example.pages[-1].tree]
        for table in self._watched_tables():
            columns = self._lookup.tables[table].key
            for row in await self._lookup.rows(table, {columns[0]: key}, 1) if len(columns) == 1 else ():
                texts = [text for name, text in row.items() if text and (table, name) in self._lookup.room]
                shown = sum(len(text) for text in texts if was_shown(text, last_page))
                found.append((shown, Record(table, columns, row)))
        found.sort(key=lambda pair: -pair[0])
        # A menu may show another table's short name by chance.
        is_clear = found and found[0][0] > 2 * sum(shown for shown, _ in found[1:2])
        return found[0][1] if is_clear else None

    def _watched_tables(self) -> list[str]:
        target = self._example.loaded.application.target
        history = {each.table for each in target.history}
        return [name for name in self._lookup.tables if not target.ignore.table(name) and name not in history]

    async def _column_with(self, texts: set[str]) -> Column | None:
        """Returns a text column that holds all of these texts. The one in which they single rows out comes first."""
        tables, found = self._watched_tables(), []
        for table in [each for each in tables if await self._lookup.has_text(each, min(texts))]:
            for column in (name for other, name in self._lookup.room if other == table):
                counts = [len(await self._lookup.rows(table, {column: text}, 2)) for text in sorted(texts)]
                if all(counts):
                    is_key = self._lookup.tables[table].key == [column]
                    found.append(
                        (max(counts), not is_key, -len(await self._example.rows(table)), (table, column))
                    )
        return min(found)[-1] if found else None

    async def _sought(self, name: str | None, text: str, column: Column) -> Variable:
        """Returns the variable for a text that the task looks up: a record, or a value that several rows share."""
        if record := await self._row_with(column[0], [column[1]], text):
            return self._named(name or _singular(column[0]), record)
        variable = Variable(name or column[1], text, "choice", column)
        variable.codes = {each: each for each in await self._stored(column)}
        return variable

    def _named(self, name: str, record: Record, spec: ValueSpec | None = None) -> Variable:
        return self._with_options(
            Variable(name, record.name_of(record.row), "record", record=record, spec=spec)
        )

    def _with_options(self, variable: Variable) -> Variable:
        entry = self._entry_of(variable.value, "text")
        if entry and entry[0].option is not None:
            variable.is_selected, variable.offered = True, _options_beside(entry[0].option, entry[1])
        return variable

    async def _record(self, spec: RecordSpec, name: str) -> Record | None:
        """Returns the one row that has a name. For a row that is named after another, it returns that other."""
        if spec.table not in self._lookup.tables:
            return None
        column = (spec.table, spec.name[0])
        other = self._lookup.foreign_keys.get(column, (spec.references.get(column[1]),))[0]
        if other is None or other not in self._lookup.tables or spec.is_named_by_key:
            return await self._row_with(spec.table, spec.name, name)
        for text_column in (each for table, each in self._lookup.room if table == other):
            if record := await self._row_with(other, [text_column], name):
                record.owner = column
                return record
        return None

    async def _row_with(self, table: str, columns: list[str], name: str) -> Record | None:
        if table not in self._lookup.tables or not {*columns} <= self._lookup.tables[table].columns.keys():
            return None
        record = Record(table, columns, {})
        rows = await self._lookup.rows(table, {columns[0]: name}, 2) if len(columns) == 1 else []
        rows = rows or [
            row
            for row in await self._example.rows(table)
            if simplified(record.name_of(row)) == simplified(name)
        ]
        return Record(table, columns, rows[0]) if len(rows) == 1 else None

    def _column_of(self, name: str, text: str, operation: WriteSpec) -> Column | None:
        """Returns the column in which an operation stores one of its values, or else the one in which the task does."""
        for change in operation.changes:
            cells, table = change.get("set"), change.get("insert") or change.get("update")
            for column, value in cells.items() if isinstance(cells, dict) else ():
                if name in placeholders_in(value) and str(table) in self._lookup.tables:
                    return str(table), column
        columns = (
            (each.table, column)
            for each in self._example.filled.changes
            for column, value in each.set.items()
            if text_of(value) == text
        )
        return next(columns, None)

    def _kind_of(self, text: str, column: Column | None, spec: ValueSpec | None = None) -> Kind:
        if ISO_DATE.fullmatch(text):
            return "date"
        is_stored_as_number = column and self._lookup.tables[column[0]].columns.get(column[1]) == "number"
        is_a_number = is_stored_as_number or (spec and spec.type == "number")
        return "number" if is_a_number and PLAIN_NUMBER.fullmatch(text.replace(",", ".")) else "text"

    async def _value(
        self, name: str, text: str, column: Column | None, spec: ValueSpec | None = None
    ) -> Variable:
        kind = self._kind_of(text, column, spec)
        entry = self._entry_of(text, kind)
        label = entry and entry[0].text is None and (entry[0].option or entry[0].click or entry[0].check)
        if label or (spec and spec.options):
            variable = self._with_options(Variable(name, label or text, "choice", column, spec=spec))
            variable.codes = await self._codes(variable, text)
            return variable
        # What an export is searched by is one of the database's texts, and not a new one.
        if self._example.filled.downloads and (holder := await self._column_with({text})):
            return await self._sought(name, text, holder)
        value = str(Decimal(text.replace(",", "."))) if kind == "number" else text
        return Variable(name, value, kind, column, spec=spec)

    async def _codes(self, choice: Variable, stated: str) -> dict[str, str]:
        """Returns the labels that a choice may take, each with what is stored for it."""
        if choice.spec and choice.spec.options:
            return dict(choice.spec.options)
        stored = await self._stored(choice.column) if choice.column else []
        by_words = {simplified(code): code for code in [stated, *stored]}
        if choice.offered is not None and by_words[simplified(stated)] == choice.value:
            return {label: label for label in choice.offered}
        labels = choice.offered or self._menu_of(choice.value)
        return {label: by_words[simplified(label)] for label in labels if simplified(label) in by_words}

    def _menu_of(self, label: str) -> list[str]:
        """Returns the names of the controls that are of the same kind as the one that a step chooses."""
        entry = self._entry_of(label, "text")
        chosen = entry and control_of(*entry)
        return (
            [each.name for each in entry[1].elements if each.role == chosen.role]
            if entry and chosen
            else [label]
        )

    async def _stored(self, column: Column) -> list[str]:
        values = (row.get(column[1]) for row in await self._example.rows(column[0]))
        return list(dict.fromkeys(filter(None, values)))

    def _entry_of(self, value: str, kind: Kind) -> tuple[Step, Observation] | None:
        """Returns the last step that types, chooses or clicks a value, with its page."""
        sought = Variable("", value.replace(",", ".") if kind == "number" else value, kind)
        entries = (
            (step, page)
            for step, page in reversed(self._example.played)
            if any(map(sought.whole_mention, (step.text, step.option, step.click, step.check)))
        )
        return next(entries, None)


def _options_beside(chosen: str, page: Observation) -> list[str] | None:
    """Returns the options of a page's lists that hold a chosen one, or None if the page does not show them all."""
    lists = [[re.sub(r"\\(.)", r"\1", each) for each in options] for options in option_lists(page.tree)]
    options = [each for found in lists if chosen in found for each in found]
    return None if any(each.endswith("more: use find") for each in options) else options or None


def _singular(table: str) -> str:
    return re.sub(r"(?<=ss|us|ch)es$|(?<![su])s$", "", re.sub(r"ies$", "y", table.rpartition(".")[2]))
