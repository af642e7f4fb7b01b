"""Plays a task's steps once more, and learns an operation and a grant from each of its writes."""

from dataclasses import dataclass, field, replace
from typing import Any

from pydantic import ValidationError

from paraphe.authoring.drafting.proposal import Proposal
from paraphe.authoring.drafting.task import new_id
from paraphe.authoring.experiments.analyst import Analyst
from paraphe.authoring.experiments.comparing import ComparedRow
from paraphe.authoring.experiments.plays import Experiments
from paraphe.authoring.operations.changes import changes_for
from paraphe.authoring.operations.grants import GrantWriter, merged
from paraphe.authoring.operations.harmless_fields import FieldTester
from paraphe.authoring.operations.keys import KeyFinder
from paraphe.authoring.operations.parts import Counterparts, Splitter
from paraphe.authoring.operations.route import RouteDrafter
from paraphe.authoring.operations.titles import title_from
from paraphe.authoring.operations.values import ValueList, identifier
from paraphe.authoring.unique_names import unused_name
from paraphe.authoring.yaml_editing import Inline, InlineList
from paraphe.contracts.catalogue import Catalogue, Route, WriteSpec
from paraphe.contracts.mandates import OPEN, CheckedGrant, Grant
from paraphe.contracts.operations import Operation
from paraphe.contracts.probes import Probe
from paraphe.contracts.target import Target
from paraphe.evaluator.probing.alterations import Alterations
from paraphe.evaluator.probing.other_values import OtherValues
from paraphe.evaluator.probing.proof import Prover
from paraphe.evaluator.probing.rehearsal import RehearsedWrite
from paraphe.rows.expected import matches_in
from paraphe.rows.operation_changes import read_change
from paraphe.witness.records import check_grants


@dataclass
class Learnt:
    """Holds what the writes of a task have taught."""

    proposals: list[Proposal] = field(default_factory=list)
    grants: list[Grant] = field(default_factory=list)
    is_whole: bool = True
    """This is false if some write has no operation, so that the grants would not let the task be done."""
    unsettled: list[str] = field(default_factory=list)


@dataclass
class Candidate:
    """Holds operations that cover one write, with the grants that the wording gives for it."""

    catalogue: Catalogue
    grants: list[Grant]
    checked: list[CheckedGrant]
    open_count: int
    """This many of the write's values are not tied to one text or one record."""


class OperationLearner:
    """Learns from one task. `rows` are those of its demonstration, and `can_add` is false for a bundled target."""

    def __init__(
        self, experiments: Experiments, rows: list[ComparedRow], analyst: Analyst, target: Target, can_add: bool
    ) -> None:
        self._experiments, self._rows, self._can_add = experiments, rows, can_add
        self._lookup, self._namer = analyst.lookup, analyst.namer
        self._catalogue, self._database = dict(target.operations), target.slots[0].database
        self._grant_writer = GrantWriter(self._lookup, self._namer)
        self._earlier: list[Operation] = []
        self.learnt = Learnt()

    async def learn_from(self, write: RehearsedWrite) -> None:
        """Takes an operation of the catalogue for a write if one is as tight as a new one, and else proposes that one."""
        request = ", ".join(each.name or f"{each.method} {each.path}" for each in write.held.operations)
        usual = (await write.usual()).first
        is_upkeep = write.held.background and usual.all_rows and not usual.rows
        if is_upkeep and not self._experiments.demonstration.downloads:
            advice = (
                "changes only what the target ignores. A mandate will stop it, unless a `read` rule passes it."
            )
            self.learnt.unsettled.append(f"{request} {advice}")
            return
        entries, doubts = await self._new_entries(write) if self._can_add else ({}, [])
        new = await self._candidate(write, _as_catalogue(entries))
        chosen = await self._known_candidate(write, new.open_count if new else None)
        if chosen is None and new:
            chosen = await self._add(write, self._named(entries, new.grants), request)
            self.learnt.unsettled += doubts
        if chosen:
            self.learnt.grants = merged([*self.learnt.grants, *chosen.grants], self._catalogue)
        else:
            self.learnt.is_whole = False
            self.learnt.unsettled.append(
                f"No operation could be learnt for {request}, so the solution has no `mandate`."
            )
        self._earlier += write.held.operations
        new_rows = [row for row in usual.rows if row.before is None]
        self._grant_writer.tables_with_new_rows |= {row.table for row in new_rows}

    async def _add(
        self, write: RehearsedWrite, entries: dict[str, dict[str, Any]], request: str
    ) -> Candidate | None:
        """Proposes new operations, once they are proven. One that does a known job becomes another route of that job."""
        added: Catalogue = {}
        proposals = []
        for name, spec in _as_catalogue(entries).items():
            job = next((known for known, other in self._catalogue.items() if _is_same_job(spec, other)), None)
            if job is None:
                added[name] = spec
                proposals.append(Proposal(("operations",), {name: entries[name]}, request))
                continue
            route = Inline(entries[name]["match"], **({"ignore": spec.ignore} if spec.ignore else {}))
            known = self._catalogue[job]
            added[job] = known.model_copy(update={"match": [*known.match, Route.model_validate(route)]})
            proposals.append(Proposal(("operations", job, "match"), route, f"another route for {job}"))
        candidate = await self._candidate(write, added)
        if candidate:
            faults = await self._faults(write, candidate)
            self._catalogue |= added
            self.learnt.proposals += [replace(each, is_likely=not faults) for each in proposals]
            self.learnt.unsettled += faults
        return candidate

    async def _known_candidate(self, write: RehearsedWrite, most_open: int | None) -> Candidate | None:
        for name, spec in self._catalogue.items():
            known = await self._candidate(write, {name: spec})
            if (
                known
                and (most_open is None or known.open_count <= most_open)
                and not await self._faults(write, known)
            ):
                return known
        return None

    async def _candidate(self, write: RehearsedWrite, catalogue: Catalogue) -> Candidate | None:
        """Returns the grants with which these operations cover a write, or None if they do not."""
        wide_open = [
            CheckedGrant(operation=name, values=dict.fromkeys(spec.values, OPEN), times=10**6)
            for name, spec in catalogue.items()
        ]
        grants = []
        for covered in (await write.judge(Probe(operations=catalogue, grants=wide_open))).writes:
            grants += await self._grant_writer.grants(
                covered.operation, catalogue[covered.operation], covered.values
            )
        grants = merged(grants, catalogue)
        checked = await check_grants(grants, catalogue, self._database)
        result = await write.judge(Probe(operations=catalogue, grants=checked))
        if result.coverage == "outside":
            return None
        open_values = [doubt for doubt in result.doubts if doubt.startswith("{")]
        return Candidate(catalogue, grants, checked, len(open_values))

    async def _faults(self, write: RehearsedWrite, candidate: Candidate) -> list[str]:
        prover = Prover(
            self._catalogue | candidate.catalogue, candidate.checked, self._lookup, self._namer.masker
        )
        return [f"{proof.operation}: {fault}" for proof in await prover.prove(write) for fault in proof.faults]

    async def _new_entries(self, write: RehearsedWrite) -> tuple[dict[str, dict[str, Any]], list[str]]:
        """Returns an entry for each kind of operation in a write, under a passing name, and what stayed unsettled."""
        entries: dict[str, dict[str, Any]] = {}
        unsettled = []
        for place, operation in enumerate(write.held.operations):
            drafter = await self._drafter(write, operation, [*self._earlier, *write.held.operations[:place]])
            entry = await self._entry(drafter)
            if entry not in entries.values():
                entries[unused_name("new_operation", [*self._catalogue, *entries])] = entry
                unsettled += drafter.unsettled
        return entries, unsettled

    async def _drafter(
        self, write: RehearsedWrite, operation: Operation, earlier: list[Operation]
    ) -> RouteDrafter:
        usual, experiments = await write.usual(), self._experiments
        own_tables = {each.row.table for each in self._rows if each.role in ("required", "side effect")}
        required_tables = {each.row.table for each in self._rows if each.role == "required"}
        others = OtherValues(self._lookup, usual.first.all_rows)
        return RouteDrafter(
            Splitter(operation, Counterparts.of(operation, earlier, experiments)),
            KeyFinder(write, usual, own_tables, experiments.other_record, self._lookup, self._namer),
            FieldTester(
                write, usual, Alterations(operation, write.form, usual.first.rows, others, self._catalogue)
            ),
            ValueList(
                [row for row in usual.first.rows if row.table in required_tables], self._lookup, self._namer
            ),
            experiments,
        )

    async def _entry(self, drafter: RouteDrafter) -> dict[str, Any]:
        route = await drafter.draft()
        rows, values = drafter.values.rows, drafter.values.values
        required = [each for each in self._rows if each.role == "required"]
        # The rows of a batch cannot be put down to one of its operations.
        is_alone = len(drafter.tester.write.held.operations) == 1
        if any(row.before for row in rows) and is_alone and not any(value.key for value in values):
            drafter.unsettled.append("No part of the request was found to name the record that it changes.")
        entry = {
            "title": "",
            "values": {value.name: value.entry for value in values},
            "match": route,
            "ignore": InlineList(drafter.ignored),
            "changes": changes_for(rows, required, values, self._lookup, self._namer.masker)
            if is_alone
            else [],
        }
        return {key: value for key, value in entry.items() if value or key == "title"}

    def _named(self, entries: dict[str, dict[str, Any]], grants: list[Grant]) -> dict[str, dict[str, Any]]:
        """Returns the entries with their names and titles, which come from the wording without its values."""
        stated = [values for grant in grants for values in (grant.pinned(), *grant.where.values())]
        said = [text for values in stated for text in values.values()]
        title = title_from(self._namer.masker.mask(self._namer.wording.text), said)
        named: dict[str, dict[str, Any]] = {}
        for entry in entries.values():
            name = unused_name(identifier(new_id(title, ()), "write"), [*self._catalogue, *named])
            is_one_of_several = bool(self.learnt.proposals) or len(entries) > 1
            detail = f" ({_route_in_words(entry['match'])})" if is_one_of_several else ""
            named[name] = entry | {"title": title + detail}
        return named


def _is_same_job(new: WriteSpec, known: WriteSpec) -> bool:
    """Returns whether two operations take the same values and make the same changes, each of which says what it sets."""

    def meaning(spec: WriteSpec) -> object:
        wording: dict[str, Any] = {"about": True, "label": True, "record": {"references"}}
        values = {name: value.model_dump(exclude=wording) for name, value in spec.values.items()}
        return values, [read_change(entry) for entry in spec.changes if not read_change(entry).optional]

    is_vague = any(
        each.any
        for entry in new.changes
        for each in matches_in(read_change(entry).set.values())
        if not entry.get("optional")
    )
    return bool(new.changes) and not is_vague and meaning(new) == meaning(known)


def _route_in_words(route: Inline) -> str:
    return str(route.get("operation") or f"{route['method']} {route['path']}")


def _as_catalogue(entries: dict[str, dict[str, Any]]) -> Catalogue:
    try:
        return {name: WriteSpec.model_validate(entry) for name, entry in entries.items()}
    except ValidationError:  # The request has a path or a name that no catalogue can hold.
        return {}
