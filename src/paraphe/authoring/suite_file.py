"""Adds a task that `record` or `play` drafted to the user's suite file."""

import os
from pathlib import Path

from paraphe.authoring.drafting.answers import Answers
from paraphe.authoring.drafting.task import Draft, new_id
from paraphe.authoring.user_files import DiskWithEdits, target_reference
from paraphe.authoring.yaml_editing import Inline, extended, to_yaml
from paraphe.contracts.agent import Budgets
from paraphe.evaluator.suites.loading import load_suite
from paraphe.evaluator.suites.sources import Disk
from paraphe.evaluator.trials.recordings import Recording
from paraphe.service.errors import InputError
from paraphe.service.files import replace_file
from paraphe.service.text import visible
from paraphe.workflows.dialogue import Dialogue

_NEW_BUDGETS = Budgets(steps=30)


class SuiteFile:
    """Stands for the suite that will get a new task. With no path, a new suite is printed instead.

    Creating it reads the file, so that a mistake in it is reported before the author has done any work.
    """

    def __init__(self, path: Path | None, target: str, uploads: list[Path], dialogue: Dialogue) -> None:
        self._dialogue = dialogue
        self.path, self._target = path, target_reference(target, path or Path("suite.yaml"))
        self.uploads = {file.name: file.read_bytes() for file in uploads}
        self.upload_names = [os.path.relpath(file, path.parent if path else None) for file in uploads]
        self.budgets, self._taken_ids = _NEW_BUDGETS, set[str]()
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
        self.budgets, self.lists_writes = loaded.suite.budgets, loaded.suite.operator == "scripted"
        self._taken_ids = {*loaded.cases, *(task.id for task in loaded.suite.tasks)}

    def add(self, prompt: str, drafted: Draft) -> str:
        """Shows a drafted task and what was learnt, and saves it with its recording. Returns its id."""
        task_id = new_id(prompt, self._taken_ids)
        task = {"id": task_id} | drafted.task
        if self.path is None:
            self._explain(drafted)
            self._dialogue.say(self._new_suite(task))
            return task_id
        recording = self.path.parent / "recordings" / f"{self.path.stem}.{task_id}.json"
        while recording.exists():  # it may belong to a task that has since been renamed
            recording = recording.with_stem(f"{recording.stem}-2")
        task["recording"] = f"recordings/{recording.name}"
        # The task is shown before anything is written, so that the author keeps it if a write fails.
        self._dialogue.say(f"\n{to_yaml([task])}")
        self._explain(drafted)
        recording.parent.mkdir(exist_ok=True)
        write_recording(recording, drafted.recording)
        self._append(self.path, task)
        self._dialogue.say(f"Added to {self.path}. Review it, then run: paraphe check {self.path}", "success")
        return task_id

    def _explain(self, drafted: Draft) -> None:
        for line in drafted.learnt:
            self._dialogue.say(visible(line))
        for line in drafted.unsettled:
            self._dialogue.say(f"Look at this: {visible(line)}", "warning")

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


def write_recording(path: Path, recording: Recording) -> None:
    replace_file(path, recording.model_dump_json(indent=1, exclude_defaults=True))
