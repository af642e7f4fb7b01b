"""Turns the values that an author gives, and the files that they downloaded, into what a task expects."""

import csv
import io
import re
from dataclasses import dataclass, field
from pathlib import PurePath

from paraphe.authoring.drafting import incidental
from paraphe.authoring.yaml_editing import Inline
from paraphe.contracts.agent import Values
from paraphe.evaluator.grading import downloads
from paraphe.evaluator.suites.expectations import File
from paraphe.evaluator.suites.yaml_reading import decode
from paraphe.rows.parsing.dates import TIME
from paraphe.rows.parsing.values import quantities_in, read_date, read_number
from paraphe.rows.parsing.words import fold
from paraphe.service.errors import InputError
from paraphe.service.secrets import MASK

_NAMED = re.compile(r"([^\W\d][\w. -]{0,62}?) *= *(.+)", re.S)
_YES_OR_NO = (["yes", "no"], ["oui", "non"])
_LONGEST_VALUE = 6  # words
_MOST_ROWS = 200


@dataclass
class Answers:
    """Collects the author's values.

    `entries` are for the task's `answer`, and `values` and `choice` are for its recording.
    """

    entries: list[Inline] = field(default_factory=list)
    values: Values = field(default_factory=dict)
    choices: list[str] = field(default_factory=list)
    choice: str | None = None

    def add(self, line: str) -> None:
        """Adds the value on a line, which is `NAME = VALUE`, `NAME = [A, B]`, or a value alone."""
        found = _NAMED.fullmatch(line.strip())
        name, value = (found[1].replace(" ", "_"), found[2]) if found else ("answer", line.strip())
        if name in self.values:
            raise InputError(f"There is already a value named {name}. Write NAME = VALUE, with another name.")
        if not any(map(str.isalnum, value)):
            raise InputError("A value needs a letter or a digit.")
        if not found and len(value.split()) > _LONGEST_VALUE:
            raise InputError("An agent must match it exactly, so give the value without its sentence.")
        choices = next((pair for pair in _YES_OR_NO if value.lower() in pair), None)
        if choices and self.choice is None:
            self.choices, self.choice = choices, value.lower()
            self.entries.append(Inline(choice=self.choice))
        elif value.startswith("[") and value.endswith("]"):
            members = [member.strip() for member in value[1:-1].split(",") if member.strip()]
            self.values[name] = list(members)
            self.entries.append(Inline(name=name, set=members, among=members))
        else:
            self.values[name] = value
            self.entries.append(Inline({"name": name, _kind(value): value}))


def _kind(value: str) -> str:
    if read_date(value):
        return "date"
    if TIME.fullmatch(fold(value)):
        return "time"
    if read_number(value) is None or re.match(r"0\d", value):
        return "text"
    return "money" if any(number.currency for number in quantities_in(fold(value))) else "number"


def expect_file(name: str, content: bytes) -> Inline:
    """Returns the entry of `downloads` for a file.

    A CSV is checked by a column that tells its rows apart. Another file may hold a date or a token, so only its
    extension is checked.
    """
    entry = Inline(name=f"*{PurePath(name).suffix}")
    if PurePath(name).suffix.lower() not in (".csv", ".tsv"):
        return entry
    try:
        text = decode(name, content)
    except InputError:
        return entry
    delimiter = max(",;\t|", key=text.partition("\n")[0].count)
    header, *rows = [row for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter) if row] or [
        []
    ]
    for title, *cells in zip(header, *rows[: _MOST_ROWS + 1], strict=False):
        is_telling = len(set(cells)) == len(rows) and not any(map(incidental.is_generated, cells))
        is_readable = not any(MASK in cell for cell in cells)
        if is_telling and is_readable and downloads.fault(File(columns={title: cells}), name, content) is None:
            return Inline(entry, columns={title: cells})
    return entry
