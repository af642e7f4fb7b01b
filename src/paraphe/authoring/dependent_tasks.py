"""Finds the tasks that a change to their target would break."""

import os
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from paraphe.authoring.drafting.proposal import Proposal
from paraphe.contracts.browser import Rule
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.operations import glob
from paraphe.evaluator.grading.gap_phrases import listing
from paraphe.evaluator.suites.loading import load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.evaluator.suites.suite import Task
from paraphe.service.errors import InputError


def tasks_on(target: str, suite: Path | None) -> dict[str, Task]:
    """Returns the target's tasks by their suite and id, from `suite` and from the files in and just below its folder."""
    folder = Path(target).parent
    files = [file for pattern in ("*.y*ml", "*/*.y*ml") for file in sorted(folder.glob(pattern))]
    tasks: dict[str, Task] = {}
    for file in dict.fromkeys(map(os.path.normpath, [*files, *filter(None, [suite])])):
        with suppress(InputError):  # The file is no suite, or one that is already broken.
            loaded = load_suite(file, Disk(), None)
            if (Path(file).parent / loaded.suite.target).resolve() == Path(target).resolve():
                tasks |= {f"{task.id} in {file}": task for task in loaded.suite.tasks}
    return tasks


def with_warning(proposal: Proposal, tasks: dict[str, Task], ignore: Ignore) -> Proposal:
    """Returns the proposal, made unlikely and with the tasks' names in its reason if it would break any.

    `ignore` is what the target would ignore if every proposal were accepted.
    """
    broken = [name for name, task in tasks.items() if _breaks(proposal, task, ignore.watching(task.watch))]
    if not broken:
        return proposal
    remedy = ", unless they `watch` it" if proposal.place[0] == "ignore" else ""
    return replace(proposal, is_likely=False, reason=f"{proposal.reason}. It breaks {listing(broken)}{remedy}")


def _breaks(proposal: Proposal, task: Task, ignore: Ignore) -> bool:
    match proposal.place:
        case ("ignore", "tables"):
            required = [change.table for change in task.changes if not change.optional]
            return proposal.entry not in task.watch and proposal.entry in required
        case ("ignore", "columns"):
            # An update is still seen, and all of its `set` is checked, as long as one of its columns is watched.
            return any(
                proposal.entry in {f"{change.table}.{name}" for name in change.set}
                and all(ignore.column(change.table, name) for name in change.set)
                for change in task.changes
                if change.update and not change.optional
            )
        case ("history",):
            # A required row that the entry would fit could then be written twice unseen.
            inserts = [
                each for each in task.changes if each.insert == proposal.entry["table"] and not each.optional
            ]
            return any(each.set.keys().isdisjoint(proposal.entry.get("empty", [])) for each in inserts)
        case ("policy", "rules"):
            rule = Rule.model_validate(proposal.entry)
            writes = [write for entry in task.accept if not entry.optional for write in entry.writes]
            is_matched = (
                rule.method in (None, each.method) and glob(rule.path, each.path or "") for each in writes
            )
            return rule.action == "read" and any(is_matched)
    return False
