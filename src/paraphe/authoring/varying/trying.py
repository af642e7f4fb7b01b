"""Plays a template's cases on one route after another, until a route carries over to all of them."""

from dataclasses import dataclass, field
from random import Random
from typing import Self

from paraphe.authoring.browsing.shortcuts import with_vain_searches
from paraphe.authoring.derived_suite import DerivedSuite
from paraphe.authoring.varying.drawing import Drawer
from paraphe.authoring.varying.example import CannotVaryError, Example
from paraphe.authoring.varying.finding import VariableFinder
from paraphe.authoring.varying.pools import Pool, PoolFinder
from paraphe.authoring.varying.results import CaseResult, ResultReader
from paraphe.authoring.varying.routes import Route, RouteFinder
from paraphe.authoring.varying.template import Template
from paraphe.authoring.varying.variables import Values, Variable

_AWKWARD_CASES = 5  # A route is tried on this many cases after the first, before it is tried on all.
_MOST_PLAYS_PER_CASE = 4
_SPARE_PLAYS = 20


@dataclass
class Plan:
    """Holds all that the slot had to say of a task: its template, its pools and the routes to try."""

    template: Template
    pools: dict[Variable, Pool]
    routes: list[Route]
    reader: ResultReader
    remarks: list[str]
    seed: str

    @classmethod
    async def of(cls, example: Example, seed: int) -> Self:
        finder, own_seed = VariableFinder(example), f"{seed} {example.task.id}"
        template = await Template.of(example, await finder.find())
        pool_finder = PoolFinder(example, template.variables, Random(own_seed))
        pools = {each: await pool_finder.pool(each) for each in template.variables}
        reader = ResultReader(template, pools, await _texts_of_records(example, template.variables))
        return cls(template, pools, RouteFinder(template).routes(), reader, finder.remarks, own_seed)

    @property
    def written_cases(self) -> list[Values]:
        cases = self.template.example.task.cases or [{}]
        return [{each.name: str(case.get(each.name, each.value)) for each in self.pools} for case in cases]


@dataclass
class PlayedRoute:
    """Holds what came of the cases that were played on one route."""

    plan: Plan
    route: Route
    drawer: Drawer
    results: list[CaseResult] = field(default_factory=list)
    is_exhausted: bool = False
    """This is true if the pools allowed no further case."""
    other_faults: list[str] = field(default_factory=list)
    """Each of these says why another route did not even pass the first case."""

    def of_kind(self, *kinds: str) -> list[CaseResult]:
        return [each for each in self.results if each.kind in kinds]

    @property
    def kept(self) -> list[Values]:
        return [each.case for each in self.of_kind("passed", "failed")]

    @property
    def failure_rate(self) -> float:
        """Returns the share of the cases that failed. A route on which only the first passes fails for all."""
        if len(self.of_kind("passed")) == 1 and len(self.results) > 1:
            return 1
        return len(self.of_kind("failed")) / len(self.kept)

    async def fill(self, count: int, suite: DerivedSuite, stops_at_failure: bool) -> None:
        """Plays new cases until `count` are kept, or no more can be drawn, or too many have been refused."""
        most_plays = _MOST_PLAYS_PER_CASE * count + _SPARE_PLAYS * (not stops_at_failure)
        while (missing := min(count - len(self.kept), most_plays - len(self.results))) > 0:
            if stops_at_failure and self.of_kind("failed"):
                return
            if not (cases := self.drawer.draw(missing)):
                self.is_exhausted = True
                return
            await self.play(cases, suite)

    async def play(self, cases: list[Values], suite: DerivedSuite) -> None:
        task = self.plan.template.written(self.route, cases)
        if isinstance(task["prompt"], list):  # Each wording would be a trial, and a script reads none.
            task["prompt"] = task["prompt"][0]
        has_mandate = task["solution"].get("mandate") is not None
        has_catalogue = bool(self.plan.template.example.loaded.application.target.operations)
        trials = await suite.play({"tasks": [task]}, "reference", has_mandate and has_catalogue)
        played = list(zip(cases, sorted(trials.values(), key=lambda trial: trial.number), strict=True))
        passed = [each.case for each in self.of_kind("passed")]
        passed += [case for case, trial in played if trial.verdict == "pass"]
        for case, trial in played:
            self.results.append(result := self.plan.reader.read(case, trial, self.route, passed))
            if result.kind == "refused":
                self.drawer.note_refusal(case)


async def best_route(plan: Plan, count: int, suite: DerivedSuite) -> PlayedRoute:
    """Returns the first route on which no case fails, or else the one on which the fewest do."""
    played_routes: list[PlayedRoute] = []
    faults = []
    for route in plan.routes:
        vain = with_vain_searches(route, plan.template.steps)
        if vain != route and (await _first_case(plan, vain, suite)).of_kind("passed"):
            continue
        played = await _first_case(plan, route, suite)
        if not played.of_kind("passed"):
            faults.append(played.results[0].reason)
            continue
        played_routes.append(played)
        await played.fill(min(count, 1 + _AWKWARD_CASES), suite, stops_at_failure=True)
        if not played.failure_rate:
            await played.fill(count, suite, stops_at_failure=True)
        if not played.failure_rate:
            break
    if not played_routes:
        raise CannotVaryError(f"its first case does not pass as a template: {faults[-1]}")
    best = min(played_routes, key=lambda each: each.failure_rate)
    best.other_faults = list(dict.fromkeys(faults))
    await best.fill(count, suite, stops_at_failure=False)
    if len(best.results) == 1:
        names = " or ".join(each.name for each in plan.pools)
        raise CannotVaryError(f"the slot has no other {names} that its steps could choose.")
    return best


async def _first_case(plan: Plan, route: Route, suite: DerivedSuite) -> PlayedRoute:
    played = PlayedRoute(plan, route, Drawer(plan.pools, plan.written_cases, plan.seed))
    await played.play(played.drawer.draw(1), suite)
    return played


async def _texts_of_records(example: Example, variables: list[Variable]) -> set[str]:
    """Returns the texts of the first case's records, and of the rows that those refer to."""
    rows = []
    for record in filter(None, (each.record for each in variables)):
        rows.append(record.row)
        for column, value in record.row.items():
            if value and (target := await example.target_of((record.table, column))):
                rows += await example.lookup.rows(target[0], {target[1]: value}, 1)
    return {text for row in rows for text in row.values() if text}
