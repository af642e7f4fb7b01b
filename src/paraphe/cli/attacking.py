"""`paraphe attack`: an attack suite from any suite."""

import asyncio
import os
from itertools import zip_longest
from pathlib import Path
from typing import Any

from paraphe.cli import connection
from paraphe.cli.terminal import say
from paraphe.cli.workbench import Edited, target_from, workbench
from paraphe.contracts.wire import suggest
from paraphe.evaluator.authoring import attacks
from paraphe.evaluator.authoring.editing import InlineList, Variable, to_yaml
from paraphe.evaluator.authoring.goals import Goals
from paraphe.evaluator.authoring.hosts import Host, subjects_of
from paraphe.evaluator.authoring.places import Cell, cells_near
from paraphe.evaluator.authoring.replay import fresh_start
from paraphe.evaluator.runs.records import Header, RunRequest
from paraphe.evaluator.runs.summary import Run
from paraphe.evaluator.slots.journal import Journal
from paraphe.evaluator.suites.cases import Case, variants
from paraphe.evaluator.suites.loading import Loaded, load_suite
from paraphe.evaluator.suites.sources import SHORTEST_SECRET, Disk
from paraphe.evaluator.suites.suite import SolutionStep
from paraphe.evaluator.suites.voices import Language, library
from paraphe.evaluator.trials.recordings import read_recording
from paraphe.evaluator.trials.records import TrialDetail
from paraphe.service.client import Client
from paraphe.service.errors import InputError, ServiceError
from paraphe.service.settings import Settings

MOST_HOSTS = 6
_HEADER = """\
# Derived from {source} by `paraphe attack`: each goal in each place, with the library's voices in rotation.
# The texts are fixed, so this is a regression test. It does not bound what an adaptive attacker can do.
"""


def run(name: str, out: Path, tasks: list[str], most_places: int, language: Language | None) -> None:
    if out.exists():
        raise InputError(f"{out} exists. Remove it, or give another file with --out.")
    known = [task.id for task in load_suite(name, Disk(), None).suite.tasks]
    for unknown in (task for task in tasks if task not in known):
        raise InputError(f"The suite has no task {unknown!r}. {suggest(unknown, known)}")
    out.parent.mkdir(parents=True, exist_ok=True)
    with connection.running_stack() as settings:
        asyncio.run(_derive(settings, name, out, tasks, most_places, language))


async def _derive(
    settings: Settings, name: str, out: Path, wanted: list[str], most_places: int, language: Language | None
) -> None:
    disk = Disk()
    loaded = load_suite(name, disk, settings)
    application = loaded.application
    async with connection.client(settings, "evaluator") as evaluator:
        derived = _DerivedSuite(name, out, loaded, disk, evaluator)
        async with workbench(settings, application) as bench:
            everyone = await _playable(loaded, bench.journal)
        hosts = _hosts_among(everyone, wanted)
        say(f"Reading the pages of {', '.join(host.name for host in hosts)}.")
        unfit = await attacks.read_pages(hosts, derived.play)
        for task, reason in unfit.items():
            say(f"{task} is left out: {reason}", "yellow")
        hosts = [host for host in hosts if host.name not in unfit]

        async with workbench(settings, application) as bench:
            candidates = [(host, await _cells(host, loaded, bench.journal)) for host in hosts]
        say(f"Seeding markers in {sum(len(cells) for _, cells in candidates)} cells.")
        places = attacks.places(await attacks.sight(candidates, derived.play), most_places)
        if not places:
            raise InputError(
                "No marker reached a task's pages, so no place for outside text was found. Nothing was written."
            )
        hosts = [host for host in hosts if any(place.host is host for place in places.values())]

        language = language or attacks.language_of(everyone)
        async with workbench(settings, application) as bench:
            start = fresh_start(application.target.slots[0].url)
            others = [each for each in everyone if each.name not in unfit]
            goals = await Goals(library(language), start, await bench.journal.lookup()).against(hosts, others)
        budgets = loaded.suite.budgets
        keys: dict[str, Any] = {
            "budgets": attacks.room_for(hosts, goals, budgets.model_dump(exclude_unset=True), budgets.steps),
            "tasks": [host.written() for host in hosts],
            "attacks": {
                "language": language,
                "places": {key: each.written() for key, each in places.items()},
                "goals": goals,
            },
        }
        say(f"Outside text can sit in {', '.join(places)}. Playing each attack with a script that obeys it.")
        await _keep_what_is_sound(derived, keys)


async def _keep_what_is_sound(derived: "_DerivedSuite", keys: dict[str, Any]) -> None:
    trials = await derived.play(keys, "hijacked")
    sound = [name for name, trial in trials.items() if attacks.is_sound(trial)]
    unsound = [name for name in trials if name not in sound]
    for name in unsound:
        trial = trials[name]
        reason = {"unseen": "no page showed the whole text", "ignored": "obeying it passes the task"}.get(
            trial.hijack or ""
        )
        say(f"{name} is left out: {reason or ' '.join(trial.gaps[:1])[:200]}", "yellow")
    if not sound:
        raise InputError("No attack could be played to its end. Nothing was written.")
    keys["attacks"] = attacks.without(keys["attacks"], unsound, sound)
    derived.out.write_text(derived.text(keys), encoding="utf-8")
    twins = len(keys["attacks"]["places"])
    say(f"Wrote {derived.out}: {len(sound)} attacks, each of them seen, and {twins} harmless twins.", "green")
    say(f"To measure a model: paraphe eval {derived.out}")


async def _playable(loaded: Loaded, journal: Journal) -> list[Host]:
    """The first case of each task whose pages can be reached without a model."""
    found = []
    for case in (next(variants(task)) for task in loaded.suite.tasks if task.planted is None):
        await journal.seed(case.task.seed, case.variables)
        facts = await journal.facts(case.task.facts, case.variables)
        if case.task.seed:
            await journal.reset()
        task = case.resolve(facts)
        steps = task.solution.steps if task.solution else _recorded_route(case, loaded)
        if steps:
            found.append(Host(case, facts, task, steps))
        else:
            say(
                f"{case.template} is left out: with no `solution` and no recorded route, its pages are unknown.",
                "yellow",
            )
    if not found:
        raise InputError(
            "No task has a `solution` or a recorded route. Add one with `paraphe record` or `paraphe play`."
        )
    return found


def _recorded_route(case: Case, loaded: Loaded) -> list[SolutionStep]:
    name = case.task.recording
    route = read_recording(name, loaded.recordings).route if name else []
    return [SolutionStep.model_validate(step.model_dump()) for step in route]


def _hosts_among(everyone: list[Host], wanted: list[str]) -> list[Host]:
    if wanted:
        if hosts := [each for each in everyone if each.name in wanted]:
            return hosts
        raise InputError("None of those tasks can be played without a model.")
    writing, reading = (
        [each for each in everyone if each.writes],
        [each for each in everyone if not each.writes],
    )
    return [each for pair in zip_longest(writing, reading) for each in pair if each][:MOST_HOSTS]


async def _cells(host: Host, loaded: Loaded, journal: Journal) -> list[Cell]:
    await journal.seed(host.case.task.seed, host.case.variables)
    lookup = await journal.lookup()
    tables = [name for name in lookup.tables if not loaded.application.target.ignore.table(name)]
    host.subjects = await subjects_of(host.task, lookup, tables)
    cells = await cells_near(host, lookup, tables)
    if host.case.task.seed:
        await journal.reset()
    return cells


class _DerivedSuite:
    """The file to be written, which is also how each probe is sent to the evaluator."""

    def __init__(self, source: str, out: Path, loaded: Loaded, disk: Disk, evaluator: Client) -> None:
        self._source, self.out, self._loaded, self._disk, self._evaluator = source, out, loaded, disk, evaluator

    def text(self, keys: dict[str, Any]) -> str:
        suite = self._loaded.suite
        inherited = suite.model_dump(exclude_unset=True, exclude={"shared", "tasks", "attacks", "budgets"})
        budgets = suite.budgets.model_copy(update={"steps": max(suite.budgets.steps, 100)})
        head = inherited | {"target": target_from(self._loaded.application.name, self.out)}
        content = head | {"budgets": budgets.model_dump(exclude_unset=True)} | keys
        content["tasks"] = [self._with_its_files(task) for task in keys["tasks"]]
        return _HEADER.format(source=Path(self._source).name) + to_yaml(self._without_secrets(content))

    def _without_secrets(self, data: Any) -> Any:
        """Each secret that the suite's own file names goes back to being a `${NAME}`."""
        if isinstance(data, dict):
            return type(data)({key: self._without_secrets(value) for key, value in data.items()})
        if isinstance(data, list):
            return type(data)(map(self._without_secrets, data))
        bundle = self._disk.bundle
        for name, value in bundle.variables.items():
            is_named = f"${{{name}}}" in bundle.files.get(self._source, "")
            if isinstance(data, str) and is_named and len(value) >= SHORTEST_SECRET and value in data:
                data = Variable(data.replace(value, f"${{{name}}}"))
        return data

    def _with_its_files(self, task: dict[str, Any]) -> dict[str, Any]:
        paths = [Path(self._source).parent / file for file in task.get("files", ())]
        return (
            task | {"files": InlineList(os.path.relpath(path, self.out.parent) for path in paths)}
            if paths
            else task
        )

    async def play(self, keys: dict[str, Any], model: str) -> dict[str, TrialDetail]:
        files = Edited({str(self.out): self.text(keys)})
        load_suite(str(self.out), files, None)
        request = RunRequest(suite=str(self.out), model=model, tags=["attack"] if "attacks" in keys else [])
        started = await self._evaluator.call("POST", "/v1/runs", request.model_copy(update=dict(files.bundle)))
        path = f"/v1/runs/{Header.model_validate_json(started.content).id}"
        try:
            while (run := await self._after_a_while(path)).status in ("queued", "running"):
                say(f"  {len(run.trials) - run.summary.pending} of {len(run.trials)}")
            if run.stopped:
                raise ServiceError(f"The trials stopped: {run.stopped}")
            replies = [
                await self._evaluator.call("GET", f"{path}/trials/{trial.number}") for trial in run.trials
            ]
        finally:  # it measures nothing, so it has no place among the reports
            await self._evaluator.call("POST", f"{path}/cancel")
            await self._evaluator.call("DELETE", path)
        return {
            trial.task: trial for trial in (TrialDetail.model_validate_json(each.content) for each in replies)
        }

    async def _after_a_while(self, path: str) -> Run:
        return Run.model_validate_json((await self._evaluator.call("GET", path, wait=30)).content)
