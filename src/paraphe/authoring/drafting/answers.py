"""Turns the values that an author gives into what a task expects."""

import re
from dataclasses import dataclass, field

from paraphe.authoring.yaml_editing import Inline
from paraphe.contracts.agent import Values
from paraphe.rows.parsing.dates import TIME
from paraphe.rows.parsing.values import quantities_in, read_date, read_number
from paraphe.rows.parsing.words import fold
from paraphe.service.errors import InputError

_NAMED = re.compile(r"([^\W\d][\w. -]{0,62}?) *= *(.+)", re.S)
_YES_OR_NO = (["yes", "no"], ["oui", "non"])
_LONGEST_VALUE = 6  # words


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
    return "money" if any(number.money for number in quantities_in(fold(value), value)) else "number"
