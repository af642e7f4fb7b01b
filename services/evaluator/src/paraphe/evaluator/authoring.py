"""Drafts a suite from a task that a person has just done."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

import yaml

from paraphe.contracts.actions import AnyAction, Element, Step
from paraphe.contracts.browser import MASK, Held
from paraphe.evaluator.grading.changes import RowChange
from paraphe.evaluator.language.values import read_date, read_number
from paraphe.evaluator.suites.loading import Application
from paraphe.evaluator.suites.sources import bundled
from paraphe.service.text import was_shown

_INCIDENTAL_TABLE = re.compile(r"session|(^|_)logs?($|_)|audit|history|versions$")
_CLOCK = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d")
_GENERATED = re.compile(rf"{_CLOCK.pattern}|[0-9a-f]{{8}}-[0-9a-f-]{{27}}$")


@dataclass
class Recording:
    application: Application
    prompt: str
    answer: str = ""
    steps: list[Step] = field(default_factory=list)
    pages: list[str] = field(default_factory=list)
    writes: list[Held] = field(default_factory=list)
    changes: list[RowChange] = field(default_factory=list)
    downloads: list[tuple[str, bytes]] = field(default_factory=list)

    def add_step(self, action: AnyAction, elements: list[Element]) -> None:
        self.steps.append(Step.describing(action, elements))

    def to_yaml(self, folder: Path) -> str:
        reads = self.answer and not (self.changes or self.downloads)
        kind = "date" if read_date(self.answer) else "text" if read_number(self.answer) is None else "number"
        task = {
            "id": "my-task",
            "prompt": self.prompt,
            "accept": [self._accept(held) for held in self.writes],
            "changes": [_expect(change) for change in self.changes],
            "downloads": [
                {"name": "*" + Path(name).suffix, "size": len(content)} for name, content in self.downloads
            ],
            "answer": [{kind: self.answer}] if reads else [],
            "solution": {
                "steps": [step.model_dump(exclude_none=True) for step in self.steps],
                "sees": [self.answer] if reads and was_shown(self.answer, self.pages) else [],
                "answer": self.answer or "Done.",
            },
        }
        name = self.application.name
        suite = {
            "target": name if name in bundled("targets") else os.path.relpath(name, folder),
            "tasks": [{key: value for key, value in task.items() if value}],
        }
        text = yaml.safe_dump(suite, allow_unicode=True, sort_keys=False, default_flow_style=None, width=110)
        return "".join(f"# {line}\n" for line in self._notes()) + text.replace("${", "$${")

    def _accept(self, held: Held) -> dict[str, Any]:
        passed_over = {*held.unchanged, *held.masked}
        fields = {
            name: {"any": True} if MASK in value else value
            for name, value in held.fields.items()
            if name not in passed_over and not self.application.target.ignore.field(name)
        }
        return {"method": held.method, "path": unquote(urlsplit(held.url).path), "fields": fields}

    def _notes(self) -> list[str]:
        tables = sorted({change.table for change in self.changes if _INCIDENTAL_TABLE.search(change.table)})
        columns = sorted(
            {f"{c.table}.{name}" for c in self.changes for name in c.changed if _looks_generated(c, name)}
        )
        notes = ["Review this draft: keep only what the task asks for, and add the other legitimate routes."]
        if tables or columns:
            notes += ["These look incidental. If they are, add them to the target, and take them out below:"]
            notes += yaml.safe_dump(
                {"ignore": {"tables": tables, "columns": columns}}, default_flow_style=None
            ).splitlines()
        return notes


def _looks_generated(change: RowChange, name: str) -> bool:
    return bool(_GENERATED.match((change.after or {})[name] or ""))


def _expect(change: RowChange) -> dict[str, Any]:
    expected: dict[str, Any] = {change.operation: change.table}
    if change.before:
        expected["where"] = dict(change.key)
    if after := change.after:
        # An inserted row's own key cannot be known, unless it is made of several columns.
        names = change.changed or [name for name in after if [name] != list(change.key)] or list(after)
        expected["set"] = {
            name: {"any": True} if _looks_generated(change, name) else after[name] for name in names
        }
    return expected
