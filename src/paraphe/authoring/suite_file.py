"""The suite to which `record` and `play` add a task."""

import os
from pathlib import Path

from paraphe.authoring.drafting.task import Demonstration, draft, new_id
from paraphe.authoring.reserved_slot import Edited, target_from
from paraphe.authoring.yaml_editing import Inline, extended, to_yaml
from paraphe.contracts.agent import Budgets
from paraphe.contracts.ignore import Ignore
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.suites.loading import load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.service.errors import InputError
from paraphe.workflows.terminal import say

_NEW_BUDGETS = Budgets(steps=30)


class SuiteFile:
    """With no path, the suite is printed. Whatever can be wrong with it is told before the author starts."""

    def __init__(self, path: Path | None, target: str, uploads: list[Path]) -> None:
        self._path, self._target = path, target_from(target, path or Path("suite.yaml"))
        self.uploads = {file.name: file.read_bytes() for file in uploads}
        self.upload_names = [os.path.relpath(file, path.parent if path else None) for file in uploads]
        self._budgets, self._taken, self.lists_writes = _NEW_BUDGETS, set[str](), False
        if path and path.exists():
            self._read(path)
        elif path:
            path.parent.mkdir(parents=True, exist_ok=True)

    def _read(self, path: Path) -> None:
        loaded = load_suite(str(path), Disk(), None)
        if os.path.normpath(loaded.suite.target) != self._target:
            raise InputError(f"{path} is a suite for {loaded.suite.target}. Give another file with --out.")
        self._budgets, self.lists_writes = loaded.suite.budgets, loaded.suite.operator == "scripted"
        self._taken = {*loaded.cases, *(task.id for task in loaded.suite.tasks)}

    async def add(self, demonstration: Demonstration, lookup: Lookup, ignore: Ignore) -> None:
        drafted = await draft(demonstration, lookup, ignore, self._budgets, self.lists_writes)
        task = {"id": new_id(demonstration.prompt, self._taken)} | drafted.task
        if self._path is None:
            return say(self._new_suite(task))
        recording = self._path.parent / "recordings" / f"{self._path.stem}.{task['id']}.json"
        while recording.exists():  # its task may have been renamed
            recording = recording.with_stem(f"{recording.stem}-2")
        task["recording"] = f"recordings/{recording.name}"
        recording.parent.mkdir(exist_ok=True)
        recording.write_text(
            drafted.recording.model_dump_json(indent=1, exclude_defaults=True), encoding="utf-8"
        )
        say(f"\n{to_yaml([task])}")
        for note in drafted.notes:
            say(f"Look at this: {note}", "yellow")
        self._write(self._path, task)
        return say(f"Added to {self._path}. Review it, then run: paraphe check {self._path}", "green")

    def _write(self, path: Path, task: dict[str, object]) -> None:
        text = extended(Disk().text(str(path)), ("tasks",), [task]) if path.exists() else self._new_suite(task)
        try:
            load_suite(str(path), Edited({str(path): text}), None)
        except InputError as error:
            raise InputError(
                f"{path} is left as it was. Correct the task above, and add it by hand: {error}"
            ) from None
        path.write_text(text, encoding="utf-8", newline="")

    def _new_suite(self, task: dict[str, object]) -> str:
        budgets = Inline(_NEW_BUDGETS.model_dump(exclude_unset=True))
        return to_yaml({"target": self._target, "operator": "effects", "budgets": budgets, "tasks": [task]})
