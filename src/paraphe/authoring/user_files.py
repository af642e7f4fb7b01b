"""Checks a user's suite and target files, as they are on the disk or as they are about to be written."""

import os
from pathlib import Path

from paraphe.evaluator.suites.loading import load_target
from paraphe.evaluator.suites.sources import Disk, bundled
from paraphe.service.errors import InputError


class DiskWithEdits(Disk):
    """Reads the user's files, but gives a new text for some of them, so that an edit is checked before it is saved."""

    def __init__(self, texts: dict[str, str]) -> None:
        super().__init__()
        self._texts = {os.path.abspath(name): text for name, text in texts.items()}  # noqa: PTH100 (no link is followed)

    def text(self, name: str, kind: str = "") -> str:
        if (text := self._texts.get(os.path.abspath(name))) is None:  # noqa: PTH100
            return super().text(name, kind)
        self.bundle.files[name] = text
        return text

    def variable(self, name: str, default: str | None) -> str | None:
        """Gives a variable that is not set a value that suits a password and a database, since no edit is at fault."""
        value = super().variable(name, default)
        return "postgresql:///not-set" if value is None else value


def check_has_slot(target: str) -> None:
    """Raises InputError unless the target file is valid and has a slot. It needs no stack."""
    if not load_target(target, Disk(), None).target.slots:
        raise InputError(f"{target} has no `slots`. A task is written on a test copy, so add one there.")


def target_reference(target: str, suite: Path) -> str:
    """Returns how a suite file must name a target: by its bundled name, or by its path from the suite's folder."""
    return target if target in bundled("targets") else os.path.relpath(target, suite.parent)
