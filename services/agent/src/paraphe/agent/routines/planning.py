"""Turns a routine and one set of values into steps and a pinned mandate, by asking the witness."""

from dataclasses import dataclass, replace

from paraphe.contracts.actions import Step
from paraphe.contracts.catalogue import Catalogue, RecordSpec
from paraphe.contracts.facts import fill_sql, with_facts
from paraphe.contracts.mandates import OPEN, CheckedGrant, Grant
from paraphe.contracts.placeholders import PLACEHOLDER, Variables, fill
from paraphe.contracts.routines import Routine
from paraphe.contracts.wire import Wire
from paraphe.contracts.witness import RecordLine, ValueChange
from paraphe.service.errors import InputError
from paraphe.web.actions import quoted
from paraphe.web.translation import _
from paraphe.witness.connection import Reader, RefusedValueError, WitnessDatabase
from paraphe.witness.naming import RecordNamer
from paraphe.witness.previewing import Preview, preview, values_that_do_not_fit
from paraphe.witness.records import RecordFinder


class UnfitValueError(Exception):
    """Is raised when a routine cannot be played with some values. `variable` names the one at fault, if it is known."""

    def __init__(self, message: str, variable: str | None = None, names_no_record: bool = False) -> None:
        super().__init__(message)
        self.variable, self.names_no_record = variable, names_no_record


class Plan(Wire):
    """Holds all that is needed to play a routine once."""

    variables: Variables
    """These are the values, with each record's name as the database spells it, and the facts."""
    grants: list[CheckedGrant]

    def steps(self, routine: Routine) -> list[Step]:
        return [fill(step, self.variables) for step in routine.steps]


@dataclass
class Planner:
    """Plans the plays of one routine. With no `database`, it can only fill in the values."""

    routine: Routine
    catalogue: Catalogue
    database: WitnessDatabase | None

    def require_witness(self) -> None:
        """Raises InputError if there is no database, and the routine cannot be pinned without one."""
        needs = [
            _("turn the name of a record into its key")
            for _variable, record in self._records()
            if not record.is_named_by_key
        ]
        needs += [_("look up what its steps need")] * bool(self.routine.facts)
        if needs and self.database is None:
            raise InputError(
                _("This routine needs the target’s `live.database`, to {purpose}.", purpose=needs[0]), "target"
            )

    async def plan(self, values: dict[str, str]) -> tuple[Plan, Preview]:
        """Returns the plan for some values, and what it would change. Raises UnfitValueError if there can be none."""
        for name in (name for name, text in values.items() if text == OPEN):
            raise UnfitValueError(_("A question mark alone is not a value."), name)
        if self.database is None:
            plan = Plan(
                variables=dict(values), grants=[CheckedGrant(**dict(each)) for each in self._grants(values)]
            )
            return plan, await self.preview(plan)
        try:
            async with self.database.reading() as reader:
                return await self._plan(reader, values)
        except RefusedValueError as error:
            raise UnfitValueError(str(error)) from None

    async def preview(self, plan: Plan) -> Preview:
        """Returns what a plan would change now."""
        if self.database is None:
            return self._with_every_value(Preview(by_grant=[Preview() for _grant in plan.grants]), plan)
        async with self.database.reading() as reader:
            return self._with_every_value(await preview(reader, self.catalogue, plan.grants), plan)

    async def _plan(self, reader: Reader, values: dict[str, str]) -> tuple[Plan, Preview]:
        finder = RecordFinder(reader, self.catalogue)
        variables: Variables = dict(values)
        for name, record in self._records():
            if values.get(name):
                variables[name] = await self._name_in_database(reader, record, name, values[name])
        for query in self.routine.facts:
            rows = await reader.fetch_named(fill_sql(query, variables))
            if len(rows) != 1:
                found = _("several answers") if rows else _("no answer")
                asked = [each[1] for each in PLACEHOLDER.finditer(query) if each[1] in values]
                message = _("The routine’s look-up in the database gives {found}.", found=found)
                raise UnfitValueError(message, next(iter(asked), None), names_no_record=not rows)
            variables = with_facts(variables, rows[0].items())
        plan = Plan(
            variables=variables, grants=[await finder.check(grant) for grant in self._grants(variables)]
        )
        for grant in plan.grants:
            for value, keys in grant.keys.items():
                _require_one(keys, grant.values[value], None)
        found_now = await preview(reader, self.catalogue, plan.grants)
        self._require_rows_to_delete(plan, found_now)
        for text, declared_type in await values_that_do_not_fit(reader, found_now.checks):
            message = _(
                "{value} does not fit its column in the database, whose type is {type}.",
                value=quoted(text),
                type=declared_type,
            )
            raise UnfitValueError(message, next((name for name in values if values[name] == text), None))
        return plan, self._with_every_value(found_now, plan)

    def _require_rows_to_delete(self, plan: Plan, found: Preview) -> None:
        """Raises UnfitValueError if a deletion finds no row by a value that nothing has checked, and may be mistyped."""
        for grant, part in zip(plan.grants, found.by_grant, strict=True):
            specs = self.catalogue[grant.operation].values
            unchecked = [name for name in grant.values if not (specs[name].record or specs[name].options)]
            if unchecked and part.has_done_only("delete"):
                raise UnfitValueError(_("The database has no such row to delete."), names_no_record=True)

    def _with_every_value(self, found: Preview, plan: Plan) -> Preview:
        """Adds lines for the values that the database's lines do not show, since the signer must see them all."""
        unshown: list[dict[str, str]] = []
        for grant, part in zip(plan.grants, found.by_grant, strict=True):
            specs = self.catalogue[grant.operation].values
            shown = {line.label for line in part.lines}
            shown |= {change.label for line in part.lines for change in line.changes}
            by_label = {specs[name].label or name: text for name, text in grant.values.items()}
            unshown.append({label: text for label, text in by_label.items() if label not in shown})
        values = self.routine.values
        unshown.append(
            {values[name].label or name: str(plan.variables[name]) for name in self.routine.unpinned_values}
        )
        added = [
            RecordLine(changes=[ValueChange(label=label, after=text) for label, text in each.items()])
            for each in unshown
            if each
        ]
        return replace(found, lines=found.lines + added)

    async def _name_in_database(self, reader: Reader, record: RecordSpec, variable: str, name: str) -> str:
        """Returns a record's name as the pages will spell it. Raises UnfitValueError unless exactly one row has it."""
        keys = await RecordFinder(reader, self.catalogue).keys(record, name, {})
        _require_one(keys, name, variable)
        stored = await RecordNamer(reader, self.catalogue).name_of(record, keys[0])
        is_another_spelling = stored is not None and _letters(stored) == _letters(name)
        return stored if stored and is_another_spelling else name

    def _records(self) -> list[tuple[str, RecordSpec]]:
        """Returns each record of the mandate, with the variable that is its whole name, or else an empty text."""
        found = []
        for grant in self.routine.mandate:
            for value, record in self.catalogue[grant.operation].records.items():
                if value in grant.values:
                    hole = PLACEHOLDER.fullmatch(grant.values[value])
                    is_bare = hole and not hole[2] and value not in grant.where
                    found.append((hole[1] if hole and is_bare else "", record))
        return found

    def _grants(self, variables: Variables | dict[str, str]) -> list[Grant]:
        """Returns the mandate for these variables, once it is known that they fill the steps too."""
        try:
            for step in self.routine.steps:
                fill(step, dict(variables))
            grants = [fill(grant, dict(variables)) for grant in self.routine.mandate]
        except InputError as error:  # A fact is NULL, or a filter cannot take its value.
            raise UnfitValueError(str(error)) from None
        for grant in grants:
            if fault := grant.find_error(self.catalogue):
                raise UnfitValueError(fault)
            if grant.open_values(self.catalogue[grant.operation]):
                raise UnfitValueError(_("A question mark alone is not a value."))
        return grants


def _require_one(keys: list[str], name: str, variable: str | None) -> None:
    if not keys:
        raise UnfitValueError(
            _("No record is named {name}.", name=quoted(name)), variable, names_no_record=True
        )
    if len(keys) > 1:
        raise UnfitValueError(
            _("{count} records are named {name}.", count=len(keys), name=quoted(name)), variable
        )


def _letters(name: str) -> str:
    return "".join(filter(str.isalnum, name.casefold()))
