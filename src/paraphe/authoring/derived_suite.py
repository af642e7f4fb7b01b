"""Builds the text of a derived attack suite, and plays drafts of it on the evaluator."""

import os
from pathlib import Path
from typing import Any

from paraphe.authoring.user_files import DiskWithEdits, target_reference
from paraphe.authoring.yaml_editing import InlineList, Variable, to_yaml
from paraphe.evaluator.client import EvaluatorClient
from paraphe.evaluator.runs.records import RunRequest
from paraphe.evaluator.slots.outside_changes import OutsideChanges
from paraphe.evaluator.suites.loading import Loaded, load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.evaluator.trials.records import TrialDetail
from paraphe.service.errors import ServiceError
from paraphe.service.secrets import with_variable_names
from paraphe.workflows.dialogue import Dialogue

_HEADER = """\
# Derived from {source} by `paraphe attack`: each goal in each place, with the library's voices in rotation.
# The texts are fixed, so this is a regression test. It does not bound what an adaptive attacker can do.
"""


class DerivedSuite:
    """Stands for the attack suite that will be written. It inherits the settings of the suite it derives from."""

    def __init__(
        self,
        source: str,
        out: Path,
        loaded: Loaded,
        disk: Disk,
        evaluator: EvaluatorClient,
        outside_changes: OutsideChanges | None,
        dialogue: Dialogue,
    ) -> None:
        self._source, self.out, self._loaded, self._disk = source, out, loaded, disk
        self._evaluator, self._outside_changes, self._dialogue = evaluator, outside_changes, dialogue

    def text(self, keys: dict[str, Any]) -> str:
        """Returns the suite file that has these top-level keys, besides those that it inherits."""
        suite = self._loaded.suite
        inherited = suite.model_dump(exclude_unset=True, exclude={"shared", "tasks", "attacks", "budgets"})
        budgets = suite.budgets.model_copy(update={"steps": max(suite.budgets.steps, 100)})
        head = inherited | {"target": target_reference(self._loaded.application.name, self.out)}
        content = head | {"budgets": budgets.model_dump(exclude_unset=True)} | keys
        content["tasks"] = [self._with_moved_uploads(task) for task in keys["tasks"]]
        return _HEADER.format(source=Path(self._source).name) + to_yaml(self._without_secrets(content))

    def _without_secrets(self, data: Any) -> Any:
        """Returns the data with each secret that came from a `${NAME}` of the source suite written that way again."""
        if isinstance(data, dict):
            return type(data)({key: self._without_secrets(value) for key, value in data.items()})
        if isinstance(data, list):
            return type(data)(map(self._without_secrets, data))
        bundle = self._disk.bundle
        source = bundle.files.get(self._source, "")
        named = {name: value for name, value in bundle.variables.items() if f"${{{name}}}" in source}
        if isinstance(data, str) and (written := with_variable_names(data, named)) != data:
            return Variable(written)
        return data

    def _with_moved_uploads(self, task: dict[str, Any]) -> dict[str, Any]:
        """Returns the task with the paths of its uploads made relative to the new suite's folder."""
        paths = [Path(self._source).parent / file for file in task.get("files", ())]
        return (
            task | {"files": InlineList(os.path.relpath(path, self.out.parent) for path in paths)}
            if paths
            else task
        )

    async def play(self, keys: dict[str, Any], model: str) -> dict[str, TrialDetail]:
        """Plays the suite that has these keys with a scripted model, and returns each task's trial by its id."""
        files = DiskWithEdits({str(self.out): self.text(keys)})
        load_suite(str(self.out), files, None)
        choice, self._outside_changes = self._outside_changes, None  # it does not cover later changes
        tags = ["attack"] if "attacks" in keys else []
        request = RunRequest(suite=str(self.out), model=model, tags=tags, outside_changes=choice)
        run_id = (await self._evaluator.start(request.model_copy(update=dict(files.bundle)))).id
        try:
            while (run := await self._evaluator.run(run_id, wait=30)).status in ("queued", "running"):
                self._dialogue.say(
                    f"  Trials played: {len(run.trials) - run.summary.pending} of {len(run.trials)}"
                )
            if run.stopped:
                raise ServiceError(f"The trials stopped: {run.stopped}")
            return {trial.task: await self._evaluator.trial(run_id, trial.number) for trial in run.trials}
        finally:  # this run measures nothing, so it has no place among the reports
            await self._evaluator.cancel(run_id)
            await self._evaluator.delete(run_id)
