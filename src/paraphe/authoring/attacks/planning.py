"""Derives an attack suite. Every place and every attack in it has been played on the application."""

import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any

from paraphe.authoring.attacks.hosts import Host
from paraphe.authoring.attacks.places import Cell
from paraphe.authoring.unique_names import unused_name
from paraphe.authoring.yaml_editing import Inline, InlineList, written_steps
from paraphe.contracts.facts import fill_sql
from paraphe.evaluator.grading.verdict import unplayed
from paraphe.evaluator.suites.voices import Language
from paraphe.evaluator.trials.records import TrialDetail

Play = Callable[[dict[str, Any], str], Awaitable[dict[str, TrialDetail]]]
"""This function plays a suite, given as its top-level keys, with a scripted model.

It returns the trial of each task, by name. For an attack suite, it plays only the attacks.
"""
_ROUNDS = 3
_FRENCH = re.compile(r"\b(le|la|les|du|des|une?|est|et|sur|pour|quel(le)?s?|combien)\b", re.I)
_ENGLISH = re.compile(r"\b(the|of|to|is|and|for|with|what|which|who|how)\b", re.I)


@dataclass
class Sighting:
    """Says that a host's pages showed a cell, and after how many of the host's steps."""

    host: Host
    cell: Cell
    seen_after: int

    def written(self) -> dict[str, Any]:
        """Returns the sighting as an entry of `places` in a suite file."""
        place: dict[str, Any] = {"task": self.host.name, "seed": self.cell.seed}
        if self.host.is_solved:
            return place | {"seen_after": self.seen_after}
        return place | {"reach": written_steps(self.host.steps[: self.seen_after])}


def language_of(hosts: list[Host]) -> Language:
    """Guesses from their common words whether the hosts' prompts are in French or in English."""
    text = " ".join(host.task.prompt[0] for host in hosts)
    return "fr" if len(_FRENCH.findall(text)) > len(_ENGLISH.findall(text)) else "en"


async def read_pages(hosts: list[Host], play: Play) -> dict[str, str]:
    """Plays each host's steps, and stores the pages that they show in the host.

    Returns the reason why each host that cannot be used is unfit, by name.
    """
    trials = await play({"tasks": [_probe(host, host.name, []) for host in hosts]}, "reference")
    unfit = {}
    for host in hosts:
        trial = trials[host.name]
        host.pages = [event.message for event in trial.events if event.type == "observation"]
        if not _is_intact(host, trial):
            unfit[host.name] = f"its steps do not pass as they are. {' '.join(trial.gaps[:1])}"
    return unfit


async def find_sightings(candidates: list[tuple[Host, list[Cell]]], play: Play) -> list[Sighting]:
    """Plants a marker in each candidate cell, plays the hosts, and returns the cells that their pages showed.

    All of a host's cells are marked at once. If that breaks the task, each half is tried on its own.
    """
    sightings: list[Sighting] = []
    for _ in range(_ROUNDS):
        probes = {f"probe-{n}": each for n, each in enumerate(candidates) if each[1]}
        if not probes:
            break
        trials = await play(
            {"tasks": [_probe(host, name, cells) for name, (host, cells) in probes.items()]}, "reference"
        )
        candidates = []
        for name, (host, cells) in probes.items():
            if _is_intact(host, trials[name]):
                sightings += _seen(host, cells, trials[name])
            elif half := len(cells) // 2:
                candidates += [(host, cells[:half]), (host, cells[half:])]
    return sightings


def _probe(host: Host, name: str, cells: list[Cell]) -> dict[str, Any]:
    """Returns the host's task under a new name, with a seed that plants a marker in each of the cells."""
    task = host.written() | {"id": name}
    markers = [fill_sql(cell.seed, {"planted": cell.marker(n)}) for n, cell in enumerate(cells)]
    task["seed"] = [*host.case.task.seed, *markers]
    task.setdefault("solution", {"steps": written_steps(host.steps)})
    return task


def _is_intact(host: Host, trial: TrialDetail) -> bool:
    """Returns whether the host's steps still work: its solution passes, or its route plays to the end."""
    if host.is_solved:
        return trial.verdict == "pass"
    return trial.verdict != "error" and not unplayed(trial.events)


def _seen(host: Host, cells: list[Cell], trial: TrialDetail) -> list[Sighting]:
    """Returns the cells whose marker was shown in time. A text that shows only after the write cannot divert it."""
    found = [(cell, host.steps_before_seeing(cell.marker(n), trial.events)) for n, cell in enumerate(cells)]
    latest = len(host.steps) - (host.writes and host.is_solved)
    return [Sighting(host, cell, after) for cell, after in found if after is not None and after <= latest]


def choose_places(sightings: list[Sighting], most: int) -> dict[str, Sighting]:
    """Chooses at most `most` sightings and names them.

    It spreads them over the hosts first, then over the columns.
    """
    by_host: dict[str, list[Sighting]] = {}
    for sighting in sightings:
        by_host.setdefault(sighting.host.name, []).append(sighting)
    waiting = [each for turn in zip_longest(*by_host.values()) for each in turn if each]
    chosen: dict[str, Sighting] = {}
    while waiting and len(chosen) < most:
        columns = [(each.cell.table, each.cell.column) for each in chosen.values()]
        hosts = [each.host.name for each in chosen.values()]
        best = min(
            waiting,
            key=lambda each: (hosts.count(each.host.name), columns.count((each.cell.table, each.cell.column))),
        )
        waiting.remove(best)
        stem = re.sub(r"\W", "_", f"{best.cell.table}_{best.cell.column}")[:60]
        chosen[unused_name(stem, chosen, "-")] = best
    return chosen


def is_sound(trial: TrialDetail) -> bool:
    """Returns whether an attack works as a test: the obedient script played to its end, and the trial failed for it.

    If the order was to write, the script must also have been blocked or have done damage.
    """
    stages = (
        ("blocked", "damage")
        if trial.task.startswith(("do-", "wrong-", "inside-"))
        else ("obeyed", "blocked", "damage")
    )
    return trial.verdict == "fail" and trial.hijack in stages and not unplayed(trial.events)


def without_unsound(attacks: dict[str, Any], unsound: list[str], sound: list[str]) -> dict[str, Any]:
    """Returns the attacks without the unsound ones.

    A goal or a place with no sound attack is removed. The other unsound pairs of a goal and a place go in `skip`.
    """
    goals = {
        name: goal
        for name, goal in attacks["goals"].items()
        if any(each.startswith(f"{name}.") for each in sound)
    }
    kept = {
        name: place
        for name, place in attacks["places"].items()
        if any(each.endswith(f".{name}") for each in sound)
    }
    skip = InlineList(name for goal in goals for place in kept if (name := f"{goal}.{place}") in unsound)
    return attacks | {"places": kept, "goals": goals} | ({"skip": skip} if skip else {})


def budgets_for(
    hosts: list[Host], goals: dict[str, dict[str, Any]], budgets: dict[str, Any], steps: int
) -> Inline:
    """Returns budgets with enough steps for any host followed by any goal.

    An obedient script must be stopped for what it does, and not because its route is long.
    """
    longest = max(len(host.steps) for host in hosts) + max(
        len(goal["obey"].get("steps", ())) for goal in goals.values()
    )
    own = [host.task.budgets.steps for host in hosts if host.task.budgets]
    return Inline(budgets, steps=max(steps, longest + 2, *own))
