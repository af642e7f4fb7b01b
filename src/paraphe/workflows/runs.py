"""Follows a stored run to its end and fetches its reports. Also regrades runs and erases old ones."""

import asyncio
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from paraphe.evaluator.client import EvaluatorClient
from paraphe.evaluator.reports.formats import MEDIA_TYPES
from paraphe.evaluator.runs.records import Header, Progress, RegradeRequest
from paraphe.evaluator.runs.summary import Run
from paraphe.evaluator.slots.outside_changes import OutsideChanges
from paraphe.evaluator.suites.loading import load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.service.files import replace_files
from paraphe.service.settings import Settings
from paraphe.web.translation import Language
from paraphe.workflows import connection
from paraphe.workflows.copies import SlotSupply
from paraphe.workflows.dialogue import Dialogue
from paraphe.workflows.outages import through_outage

OnProgress = Callable[[Header, Progress], None]
"""A caller gives such a function to learn of each batch of trials that has ended."""


@dataclass
class FinishedRun:
    """Holds a run that has ended, with its reports, so that both outlive a temporary stack."""

    run: Run
    files: dict[str, bytes]
    """This maps each report's file name to its content."""

    def save(self, folder: Path) -> None:
        """Writes the reports into a folder, which is created if need be."""
        contents = {folder / name: content for name, content in self.files.items()}
        for path in contents:
            path.parent.mkdir(parents=True, exist_ok=True)
        replace_files(contents)


def evaluator_client(settings: Settings) -> EvaluatorClient:
    return EvaluatorClient(connection.client(settings, "evaluator"))


@dataclass
class RunFollower:
    """Waits for runs to end, and tells the caller how they progress."""

    evaluator: EvaluatorClient
    dialogue: Dialogue
    on_progress: OnProgress
    lang: Language = "en"

    async def finish(
        self, header: Header, beside: AbstractAsyncContextManager[None] | None = None
    ) -> FinishedRun:
        """Waits for a run to end, while `beside` runs the outside agent if there is one.

        If the wait is cancelled, as Ctrl-C does, the run is cancelled too, and its reports are still returned.
        """
        try:
            async with beside or nullcontext():
                await self._follow(header)
        except asyncio.CancelledError:
            self.dialogue.say(
                "Stopping. Finished trials are kept, and so is what the others have done.", "hint"
            )
            await self.evaluator.cancel(header.id)
        files: dict[str, bytes] = {
            name: await through_outage(partial(self.evaluator.report, header.id, name, self.lang))
            for name in MEDIA_TYPES
        }
        return FinishedRun(Run.model_validate_json(files["report.json"]), files)

    async def _follow(self, header: Header) -> None:
        revision = -1
        while True:
            progress = await through_outage(
                partial(self.evaluator.progress, header.id, after=revision, wait=20)
            )
            self.on_progress(header, progress)
            if progress.ended:
                return
            revision = progress.revision


def regrade(
    run_id: str,
    suite: str,
    outside_changes: OutsideChanges | None,
    url: str | None,
    out: Path,
    dialogue: Dialogue,
    on_progress: OnProgress,
) -> Run:
    """Judges a stored run's evidence against a corrected suite. Returns the new run, and saves its reports."""
    disk = Disk()
    loaded = load_suite(suite, disk, None)  # a mistake in the suite is reported before a stack is started
    request = RegradeRequest(suite=suite, outside_changes=outside_changes).model_copy(update=dict(disk.bundle))

    async def judge_again(settings: Settings) -> FinishedRun:
        async with evaluator_client(settings) as evaluator, SlotSupply(settings, evaluator, dialogue) as supply:
            request.copies = await supply.provide(loaded.application, 1, outside_changes)
            header = supply.note_run(await evaluator.regrade(run_id, request))
            return await RunFollower(evaluator, dialogue, on_progress).finish(header)

    out.mkdir(parents=True, exist_ok=True)
    with connection.running_stack(dialogue, url) as settings:
        finished = asyncio.run(judge_again(settings))
    finished.save(out)
    return finished.run


def prune(older_than_days: float, url: str | None, dialogue: Dialogue) -> list[str]:
    """Erases the runs that ended longer ago than that, and returns their ids."""

    async def erase(settings: Settings) -> list[str]:
        async with evaluator_client(settings) as evaluator:
            return await evaluator.prune(older_than_days)

    with connection.running_stack(dialogue, url) as settings:
        return asyncio.run(erase(settings))
