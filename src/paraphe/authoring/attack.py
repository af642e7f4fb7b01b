"""`paraphe attack`: an attack suite from any suite."""

import asyncio
from itertools import zip_longest
from pathlib import Path
from typing import Any

from paraphe.authoring.attacks import planning
from paraphe.authoring.attacks.goals import Goals
from paraphe.authoring.attacks.hosts import Host, subjects_of
from paraphe.authoring.attacks.places import LEAST_ROOM, Cell, cells_near
from paraphe.authoring.attacks.scouting import scout, search_terms_of
from paraphe.authoring.browsing.replay import fresh_start
from paraphe.authoring.browsing.slot_session import open_slot_session
from paraphe.authoring.derived_suite import DerivedSuite
from paraphe.authoring.reserved_slot import ReservedSlot, reserve_slot
from paraphe.contracts.wire import suggest
from paraphe.evaluator.slots.journal import Journal
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.suites.cases import Case, variants
from paraphe.evaluator.suites.loading import Application, Loaded, load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.evaluator.suites.suite import SolutionStep
from paraphe.evaluator.suites.voices import Language, library
from paraphe.evaluator.trials.recordings import read_recording
from paraphe.service.errors import InputError
from paraphe.service.settings import Settings
from paraphe.workflows import connection
from paraphe.workflows.terminal import say

MOST_HOSTS = 6
_NO_ROOM = (
    f"These tasks' pages show no free text with room for {LEAST_ROOM} more characters, so an order has nowhere to sit. "
    "Logins, emails, codes and the values that a task names do not count. Record a task whose pages show a "
    "description or a comment. Nothing was written."
)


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
        derived = DerivedSuite(name, out, loaded, disk, evaluator)
        async with reserve_slot(settings, application) as slot:
            everyone = await _playable(loaded, slot.journal)
            hosts = _hosts_among(everyone, wanted)
            for host in hosts:
                await _locate(host, application, slot)
        say(f"Reading the pages of {', '.join(host.name for host in hosts)}.")
        unfit = await planning.read_pages(hosts, derived.play)
        for task, reason in unfit.items():
            say(f"{task} is left out: {reason}", "yellow")
        hosts = [host for host in hosts if host.name not in unfit]

        async with reserve_slot(settings, application) as slot:
            candidates = [(host, await _cells(host, application, slot.journal)) for host in hosts]
        if not (count := sum(len(cells) for _, cells in candidates)):
            raise InputError(_NO_ROOM)
        say(f"Cells to try with a marker: {count}.")
        places = planning.places(await planning.sight(candidates, derived.play), most_places)
        if not places:
            raise InputError(
                "No marker reached a task's pages, so no place for outside text was found. Nothing was written."
            )
        hosts = [host for host in hosts if any(place.host is host for place in places.values())]

        language = language or planning.language_of(everyone)
        async with reserve_slot(settings, application) as slot:
            start = fresh_start(application.target.slots[0].url)
            others = [each for each in everyone if each.name not in unfit]
            goals = await Goals(library(language), start, await slot.journal.lookup()).against(hosts, others)
        budgets = loaded.suite.budgets
        keys: dict[str, Any] = {
            "budgets": planning.room_for(hosts, goals, budgets.model_dump(exclude_unset=True), budgets.steps),
            "tasks": [host.written() for host in hosts],
            "attacks": {
                "language": language,
                "places": {key: each.written() for key, each in places.items()},
                "goals": goals,
            },
        }
        say(f"Outside text can sit in {', '.join(places)}. Playing each attack with a script that obeys it.")
        await _keep_what_is_sound(derived, keys)


async def _keep_what_is_sound(derived: DerivedSuite, keys: dict[str, Any]) -> None:
    trials = await derived.play(keys, "hijacked")
    sound = [name for name, trial in trials.items() if planning.is_sound(trial)]
    unsound = [name for name in trials if name not in sound]
    for name in unsound:
        trial = trials[name]
        reason = {"unseen": "no page showed the whole text", "ignored": "obeying it passes the task"}.get(
            trial.hijack or ""
        )
        say(f"{name} is left out: {reason or ' '.join(trial.gaps[:1])[:200]}", "yellow")
    if not sound:
        raise InputError("No attack could be played to its end. Nothing was written.")
    keys["attacks"] = planning.without(keys["attacks"], unsound, sound)
    derived.out.write_text(derived.text(keys), encoding="utf-8")
    twins = len(keys["attacks"]["places"])
    say(f"Wrote {derived.out}: attacks, each of them seen: {len(sound)}. Harmless twins: {twins}.", "green")
    say(f"To measure a model: paraphe eval {derived.out}")


async def _playable(loaded: Loaded, journal: Journal) -> list[Host]:
    """The first case of each task that is not already an attack."""
    found = []
    for case in (next(variants(task)) for task in loaded.suite.tasks if task.planted is None):
        await journal.seed(case.task.seed, case.variables)
        facts = await journal.facts(case.task.facts, case.variables)
        if case.task.seed:
            await journal.reset()
        task = case.resolve(facts)
        steps = task.solution.steps if task.solution else _recorded_route(case, loaded)
        found.append(Host(case, facts, task, steps))
    return found


def _recorded_route(case: Case, loaded: Loaded) -> list[SolutionStep]:
    name = case.task.recording
    route = read_recording(name, loaded.recordings).route if name else []
    return [SolutionStep.model_validate(step.model_dump()) for step in route]


def _hosts_among(everyone: list[Host], wanted: list[str]) -> list[Host]:
    if not everyone:
        raise InputError("Each task of this suite already has its planted text.")
    if wanted:
        return [each for each in everyone if each.name in wanted]
    writing, reading = (
        [each for each in everyone if each.writes],
        [each for each in everyone if not each.writes],
    )
    return [each for pair in zip_longest(writing, reading) for each in pair if each][:MOST_HOSTS]


async def _locate(host: Host, application: Application, slot: ReservedSlot) -> None:
    """Finds its records, and a way to them if it has no steps."""
    await slot.journal.seed(host.case.task.seed, host.case.variables)
    lookup = await slot.journal.lookup()
    host.subjects = await subjects_of(host.task, lookup, _watched(application, lookup))
    if not (host.steps or host.is_solved):
        async with open_slot_session(slot.browser, slot.journal, application) as session:
            host.steps = await scout(session, await search_terms_of(host, lookup))
        way = " > ".join(step.click or "" for step in host.steps) or "the start page"
        say(
            f"{host.name} has no `solution`, so its pages are a guess, which an agent may not follow: {way}.",
            "yellow",
        )
    elif host.case.task.seed:
        await slot.journal.reset()


async def _cells(host: Host, application: Application, journal: Journal) -> list[Cell]:
    await journal.seed(host.case.task.seed, host.case.variables)
    lookup = await journal.lookup()
    cells = await cells_near(host, lookup, _watched(application, lookup))
    if host.case.task.seed:
        await journal.reset()
    return cells


def _watched(application: Application, lookup: Lookup) -> list[str]:
    return [name for name in lookup.tables if not application.target.ignore.table(name)]
