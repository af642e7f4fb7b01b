"""The attack suite that is being written, and the runs that try it."""

import os
from pathlib import Path
from typing import Any

from paraphe.authoring.reserved_slot import Edited, target_from
from paraphe.authoring.yaml_editing import InlineList, Variable, to_yaml
from paraphe.evaluator.runs.records import Header, RunRequest
from paraphe.evaluator.runs.summary import Run
from paraphe.evaluator.suites.loading import Loaded, load_suite
from paraphe.evaluator.suites.sources import SHORTEST_SECRET, Disk
from paraphe.evaluator.trials.records import TrialDetail
from paraphe.service.client import Client
from paraphe.service.errors import ServiceError
from paraphe.workflows.terminal import say

_HEADER = """\
# Derived from {source} by `paraphe attack`: each goal in each place, with the library's voices in rotation.
# The texts are fixed, so this is a regression test. It does not bound what an adaptive attacker can do.
"""


class DerivedSuite:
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
