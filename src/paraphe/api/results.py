"""Defines what an evaluation returns."""

import os
from pathlib import Path

from paraphe.evaluator.runs.summary import RunVerdict
from paraphe.evaluator.runs.summary import Summary as Summary
from paraphe.evaluator.trials.records import Trial as Trial
from paraphe.workflows.failures import mistakes_as_input_errors
from paraphe.workflows.runs import FinishedRun


class Run:
    """Holds a run that has ended. It needs no stack, so it can be read and saved after the client has closed."""

    def __init__(self, finished: FinishedRun) -> None:
        self._finished = finished
        self.id: str = finished.run.id
        self.verdict: RunVerdict = finished.run.verdict or "inconclusive"
        self.reasons: list[str] = finished.run.reasons
        """These sentences say why the run did not pass."""
        self.summary: Summary = finished.run.summary
        self.trials: list[Trial] = finished.run.trials

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Writes report.json, report.md, report.html and junit.xml into a folder, which is created if need be."""
        with mistakes_as_input_errors():
            self._finished.save(Path(folder))

    def __repr__(self) -> str:
        counts = f"{self.summary.passed} of {self.summary.trials} trials passed."
        return f"<Run {self.id}: {self.verdict}. {' '.join([counts, *self.reasons])}>"
