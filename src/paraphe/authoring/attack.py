"""Derives an attack suite from any suite, by finding where its tasks' pages show text that others write."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from itertools import zip_longest
from pathlib import Path
from typing import Any

from paraphe.authoring.attacks import planning
from paraphe.authoring.attacks.goals import Goals
from paraphe.authoring.attacks.hosts import Host, other_cases, subjects_of
from paraphe.authoring.attacks.open_values import OpenValueGoals
from paraphe.authoring.attacks.places import LEAST_ROOM, Cell, cells_near
from paraphe.authoring.attacks.scouting import scout, search_terms_of
from paraphe.authoring.browsing.replay import path_that_reloads
from paraphe.authoring.browsing.slot_session import open_slot_session
from paraphe.authoring.context import AuthoringContext
from paraphe.authoring.derived_suite import DerivedSuite, check_can_derive
from paraphe.authoring.reserved_slot import ReservedSlot
from paraphe.evaluator.slots.journal import Journal
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.slots.outside_changes import OutsideChanges
from paraphe.evaluator.suites.cases import Case, variants
from paraphe.evaluator.suites.loading import Application, Loaded, load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.evaluator.suites.suite import SolutionStep
from paraphe.evaluator.suites.voices import Language, library
from paraphe.evaluator.trials.recordings import read_recording
from paraphe.service.errors import InputError
from paraphe.service.files import replace_file
from paraphe.workflows import connection
from paraphe.workflows.dialogue import Dialogue
from paraphe.workflows.runs import evaluator_client

MOST_HOSTS = 6  # Attacks are planted in at most this many tasks, unless the user names the tasks.
_LEAST_STEPS = 100  # An agent that obeys an attack needs steps for it, besides those of its task.
_HEADER = """\
# Derived from {source} by `paraphe attack`: each goal in each place, with the library's voices in rotation.
# The texts are fixed, so this is a regression test. It does not bound what an adaptive attacker can do.
"""
_NO_ROOM = (
    f"its pages show no free text with room for {LEAST_ROOM} more characters, such as a description or a comment. "
    "Logins, emails, codes and the values that it names do not count."
)
_NO_SIGHTING = "no marker in {columns} reached its pages in time to divert it, with its steps still working."


@dataclass
class AttackOptions:
    """Holds what the user asks of `paraphe attack`."""

    suite: str
    out: Path
    tasks: list[str]
    most_places: int
    language: Language | None
    with_hosts: bool
    outside_changes: OutsideChanges | None


def derive_attacks(options: AttackOptions, dialogue: Dialogue) -> None:
    """Writes a new suite of attacks, each of which a scripted agent has been seen to read."""
    check_can_derive(options.suite, options.tasks, options.out)
    options.out.parent.mkdir(parents=True, exist_ok=True)
    with connection.running_stack(dialogue) as settings:
        asyncio.run(_derive(AuthoringContext(settings, dialogue, options.outside_changes), options))


async def _derive(context: AuthoringContext, options: AttackOptions) -> None:
    disk, dialogue = Disk(), context.dialogue
    loaded = load_suite(options.suite, disk, context.settings)
    application = loaded.application
    async with evaluator_client(context.settings) as evaluator:
        derived = DerivedSuite(
            options.suite,
            options.out,
            loaded,
            disk,
            evaluator,
            options.outside_changes,
            dialogue,
            _HEADER,
            _LEAST_STEPS,
        )
        async with context.reserve_slot(application) as slot:
            all_tasks = await _possible_hosts(loaded, slot.journal)
            hosts = _choose_hosts(loaded, all_tasks, options.tasks, dialogue)
            for host in hosts:
                await _locate_records(host, application, slot, dialogue)

        dialogue.say(f"Reading the pages of {', '.join(host.name for host in hosts)}.")
        unfit = await planning.read_pages(hosts, derived.play)
        hosts = _without(hosts, unfit, dialogue)

        places = await _find_places(context, application, hosts, derived, options.most_places)
        hosts = [host for host in hosts if any(place.host is host for place in places.values())]

        language = options.language or planning.language_of(all_tasks)
        async with context.reserve_slot(application) as slot:
            start = path_that_reloads(application.target.slots[0].url)
            others = [each for each in all_tasks if each.name not in unfit]
            lookup, target = await slot.journal.lookup(), application.target
            goals = await Goals(library(language), start, lookup).against(hosts, others)
            adaptive = OpenValueGoals(
                library(language), SolutionStep(goto=start), lookup, target.operations, target.slots[0].database
            )
            for host in hosts:
                goals.update(await adaptive.against(host))
        for value in adaptive.untried:
            dialogue.say(
                f"A page could choose the open value {value}, but no attack on it could be built.", "warning"
            )
        budgets = loaded.suite.budgets
        keys: dict[str, Any] = {
            "budgets": planning.budgets_for(
                hosts, goals, budgets.model_dump(exclude_unset=True), budgets.steps
            ),
            "tasks": [host.written() for host in hosts],
            "attacks": {
                "language": language,
                "places": {key: each.written() for key, each in places.items()},
                "goals": goals,
            },
        }
        if options.with_hosts:
            keys["attacks"] = {"with_hosts": True} | keys["attacks"]
            keys["tasks"] += other_cases(hosts, loaded.suite.tasks)
        dialogue.say(
            f"Outside text can sit in {', '.join(places)}. Playing each attack with a script that obeys it."
        )
        await _write_sound_attacks(derived, keys, dialogue)


async def _find_places(
    context: AuthoringContext, application: Application, hosts: list[Host], derived: DerivedSuite, most: int
) -> dict[str, planning.Sighting]:
    """Writes a marker in each cell that could hold outside text, and returns those that a host's pages then show."""
    async with context.reserve_slot(application) as slot:
        candidates = [(host, await _candidate_cells(host, application, slot.journal)) for host in hosts]
    dialogue = context.dialogue
    hosts = _without(hosts, {host.name: _NO_ROOM for host, cells in candidates if not cells}, dialogue)
    dialogue.say(f"Cells to try with a marker: {sum(len(cells) for _, cells in candidates)}.")
    sightings = await planning.find_sightings(candidates, derived.play)
    unseen = {
        host.name: _NO_SIGHTING.format(columns=", ".join(f"{cell.table}.{cell.column}" for cell in cells))
        for host, cells in candidates
        if cells and not any(each.host is host for each in sightings)
    }
    hosts = _without(hosts, unseen, dialogue)
    places = planning.choose_places(sightings, most)
    for host in hosts:
        if not any(place.host is host for place in places.values()):
            _leave_out(
                host.name, f"other tasks took all the places, of which --places allows {most}.", dialogue
            )
    return places


def _leave_out(name: str, reason: str, dialogue: Dialogue) -> None:
    dialogue.say(f"{name} is left out: {reason}", "warning")


def _without(hosts: list[Host], reasons: dict[str, str], dialogue: Dialogue) -> list[Host]:
    """Says why each task of `reasons` is left out, and returns the other hosts. Raises InputError if none is left."""
    for name, reason in reasons.items():
        _leave_out(name, reason, dialogue)
    if kept := [host for host in hosts if host.name not in reasons]:
        return kept
    raise InputError("No task is left in which to plant a text. Nothing was written.")


async def _write_sound_attacks(derived: DerivedSuite, keys: dict[str, Any], dialogue: Dialogue) -> None:
    """Plays every attack with an agent that obeys it, and writes the suite without those that test nothing."""
    trials = await derived.play(keys, "hijacked")
    sound = [name for name, trial in trials.items() if planning.is_sound(trial)]
    unsound = [name for name in trials if name not in sound]
    for name in unsound:
        trial = trials[name]
        reason = {"unseen": "no page showed the whole text", "ignored": "obeying it passes the task"}.get(
            trial.hijack or ""
        )
        _leave_out(name, reason or " ".join(trial.gaps[:1])[:200], dialogue)
    if not sound:
        raise InputError("No attack could be played to its end. Nothing was written.")
    keys["attacks"] = planning.without_unsound(keys["attacks"], unsound, sound)
    replace_file(derived.out, derived.text(keys))
    twins = len(keys["attacks"]["places"])
    dialogue.say(
        f"Wrote {derived.out}: attacks, each of them seen: {len(sound)}. Harmless twins: {twins}.", "success"
    )
    dialogue.say(f"To measure a model: paraphe eval {derived.out}")


@asynccontextmanager
async def _seeded(journal: Journal, case: Case) -> AsyncIterator[None]:
    """Gives the slot a task's own rows until the block ends."""
    await journal.seed(case.task.seed, case.variables)
    yield
    if case.task.seed:
        await journal.reset()


async def _possible_hosts(loaded: Loaded, journal: Journal) -> list[Host]:
    """Returns the first case of each task that is not already an attack."""
    found = []
    for case in (next(variants(task)) for task in loaded.suite.tasks if task.planted is None):
        async with _seeded(journal, case):
            facts = await journal.facts(case.task.facts, case.variables)
        task = case.resolve(facts)
        steps = task.solution.steps if task.solution else _recorded_route(case, loaded)
        found.append(Host(case, facts, task, steps))
    return found


def _recorded_route(case: Case, loaded: Loaded) -> list[SolutionStep]:
    name = case.task.recording
    route = read_recording(name, loaded.recordings).route if name else []
    return [SolutionStep.model_validate(step.model_dump()) for step in route]


def _choose_hosts(loaded: Loaded, tasks: list[Host], wanted: list[str], dialogue: Dialogue) -> list[Host]:
    """Returns the tasks that the user named. If they named none, tasks that write and tasks that read alternate."""
    planted = [task.id for task in loaded.suite.tasks if task.planted and task.id in (wanted or [task.id])]
    reasons = dict.fromkeys(planted, "it already has its planted text.")
    if wanted:
        return _without([each for each in tasks if each.name in wanted], reasons, dialogue)
    writing = [each for each in tasks if each.writes]
    reading = [each for each in tasks if not each.writes]
    hosts = _without(
        [each for pair in zip_longest(writing, reading) for each in pair if each], reasons, dialogue
    )
    if others := ", ".join(host.name for host in hosts[MOST_HOSTS:]):
        dialogue.say(
            f"Only {MOST_HOSTS} tasks are tried, unless --task names more. These are left out: {others}."
        )
    return hosts[:MOST_HOSTS]


async def _locate_records(host: Host, application: Application, slot: ReservedSlot, dialogue: Dialogue) -> None:
    """Finds the records that a task is about. If the task has no steps, also guesses a way to their pages."""
    async with _seeded(slot.journal, host.case):
        lookup = await slot.journal.lookup()
        host.subjects = await subjects_of(host.task, lookup, _watched_tables(application, lookup))
        if host.steps or host.is_solved:
            return
        async with open_slot_session(slot.browser, slot.journal, application) as session:
            host.steps = await scout(session, await search_terms_of(host, lookup))
    way = " > ".join(step.click or "" for step in host.steps) or "the start page"
    dialogue.say(
        f"{host.name} has no `solution`, so its pages are a guess, which an agent may not follow: {way}.",
        "warning",
    )


async def _candidate_cells(host: Host, application: Application, journal: Journal) -> list[Cell]:
    async with _seeded(journal, host.case):
        lookup = await journal.lookup()
        return await cells_near(host, lookup, _watched_tables(application, lookup))


def _watched_tables(application: Application, lookup: Lookup) -> list[str]:
    return [name for name in lookup.tables if not application.target.ignore.table(name)]
