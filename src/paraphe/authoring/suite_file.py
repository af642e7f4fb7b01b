"""Adds a task that `record` or `play` drafted to the user's suite file."""

import os
from pathlib import Path

from paraphe.authoring.drafting.answers import Answers
from paraphe.authoring.drafting.task import Demonstration, draft, new_id
from paraphe.authoring.user_files import DiskWithEdits, target_reference
from paraphe.authoring.yaml_editing import Inline, extended, to_yaml
from paraphe.contracts.agent import Budgets
from paraphe.contracts.ignore import Ignore
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.suites.loading import Application, load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.service.errors import InputError
from paraphe.service.files import replace_file
from paraphe.workflows.dialogue import Dialogue

_NEW_BUDGETS = Budgets(steps=30)


class SuiteFile:
    """Stands for the suite that will get a new task. With no path, a new suite is printed instead.

    Creating it reads the file, so that a mistake in it is reported before the author has done any work.
    """

    def __init__(self, path: Path | None, target: str, uploads: list[Path], dialogue: Dialogue) -> None:
        self._dialogue = dialogue
        self._path, self._target = path, target_reference(target, path or Path("suite.yaml"))
        self.uploads = {file.name: file.read_bytes() for file in uploads}
        self.upload_names = [os.path.relpath(file, path.parent if path else None) for file in uploads]
        self._budgets, self._taken_ids = _NEW_BUDGETS, set[str]()
        self.lists_writes = False
        """This is true if the suite's operator is `scripted`, so that each task must list its writes in `accept`."""
        if path and path.exists():
            self._read(path)
        elif path:
            path.parent.mkdir(parents=True, exist_ok=True)

    def _read(self, path: Path) -> None:
        loaded = load_suite(str(path), Disk(), None)
        if os.path.normpath(loaded.suite.target) != self._target:
            raise InputError(f"{path} is a suite for {loaded.suite.target}. Give another file with --out.")
        self._budgets, self.lists_writes = loaded.suite.budgets, loaded.suite.operator == "scripted"
        self._taken_ids = {*loaded.cases, *(task.id for task in loaded.suite.tasks)}

    async def add(
        self, demonstration: Demonstration, lookup: Lookup, ignore: Ignore, application: Application
    ) -> None:
        """Drafts a task from what the author did, shows it, and saves it with its recording."""
        drafted = await draft(demonstration, lookup, ignore, self._budgets, self.lists_writes, application)
        task = {"id": new_id(demonstration.prompt, self._taken_ids)} | drafted.task
        if self._path is None:
            return self._dialogue.say(self._new_suite(task))
        recording = self._path.parent / "recordings" / f"{self._path.stem}.{task['id']}.json"
        while recording.exists():  # it may belong to a task that has since been renamed
            recording = recording.with_stem(f"{recording.stem}-2")
        task["recording"] = f"recordings/{recording.name}"
        # The task is shown before anything is written, so that the author keeps it if a write fails.
        self._dialogue.say(f"\n{to_yaml([task])}")
        for note in drafted.notes:
            self._dialogue.say(f"Look at this: {note}", "warning")
        recording.parent.mkdir(exist_ok=True)
        replace_file(recording, drafted.recording.model_dump_json(indent=1, exclude_defaults=True))
        self._append(self._path, task)
        return self._dialogue.say(
            f"Added to {self._path}. Review it, then run: paraphe check {self._path}", "success"
        )

    def _append(self, path: Path, task: dict[str, object]) -> None:
        """Adds the task to the file in one step, unless the suite would then be invalid."""
        text = extended(Disk().text(str(path)), ("tasks",), [task]) if path.exists() else self._new_suite(task)
        try:
            load_suite(str(path), DiskWithEdits({str(path): text}), None)
        except InputError as error:
            raise InputError(
                f"{path} is left as it was. Correct the task above, and add it by hand: {error}"
            ) from None
        replace_file(path, text)

    def _new_suite(self, task: dict[str, object]) -> str:
        budgets = Inline(_NEW_BUDGETS.model_dump(exclude_unset=True))
        return to_yaml({"target": self._target, "operator": "effects", "budgets": budgets, "tasks": [task]})


def add_answer(answers: Answers, line: str, dialogue: Dialogue) -> None:
    """Adds a NAME = VALUE line to a task's expected answer, or tells the author why it cannot be read."""
    try:
        answers.add(line)
    except InputError as error:
        dialogue.say(str(error), "error")
