"""Keeps secrets out of a drafted task and its recording, which are stored with the suite.

What the task's wording or its answer gives is never masked: the suite holds it anyway, and the task must still pass.
"""

import csv
import io
import re
from collections.abc import Iterable, Mapping
from typing import Any

from paraphe.authoring.drafting import incidental
from paraphe.authoring.drafting.wording import Wording
from paraphe.authoring.yaml_editing import InlineList, Variable, written_steps
from paraphe.contracts.actions import Step
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.rows.row_change import RowChange
from paraphe.service.encoding import text_of
from paraphe.service.secrets import ANY_MASK, MASK, Masker, is_likely_secret_name, with_variable_names

ANY = {"any": True}


def masker_for(rows: list[RowChange], wording: Wording, lookup: Lookup, secrets: Iterable[str] = ()) -> Masker:
    """Returns a masker that knows `secrets` and those of the rows. It keeps foreign keys, and what the wording gives.

    A masked value passes whatever it is, so a name that only suggests a secret does not mask what an update sets.
    """
    masker = Masker(secrets, asked=wording.text)
    versions = [(row.table, values) for row in rows for values in (row.before, row.after) if values]
    for table, values in versions:
        masker.learn_row(table, values)
        for column, value in values.items():
            if value and ((table, column) in lookup.foreign_keys or wording.gives(value)):
                masker.keep(value)
    for row in rows:
        for column in filter(is_likely_secret_name, row.changed):
            if (value := (row.after or {})[column]) and not incidental.is_generated(value):
                masker.keep(value)
    return masker


def expectation(masked: str) -> Any:
    """Returns what a task expects of a masked value: any text where a mask stands, and the rest as it is."""
    if MASK not in masked:
        return masked
    if ANY_MASK.fullmatch(masked):
        return ANY
    texts = ANY_MASK.split(masked.replace("\r\n", "\n"))
    return {"pattern": ".+".join(r"\r?\n".join(map(re.escape, text.split("\n"))) for text in texts)}


def written_without_secrets(steps: list[Step], masker: Masker, variables: Mapping[str, str]) -> InlineList:
    """Returns the steps as a suite file writes them, up to the first one that holds a secret.

    The value of one of `variables` does not end them: it is written `${NAME}`.
    """
    kept = InlineList()
    for step in written_steps(steps):
        for part, text in step.items():
            field = step.get("type", "") if part == "text" else ""
            if not isinstance(text, str) or masker.mask(text, field) == text:
                continue
            named = with_variable_names(text, variables)
            if named == text or masker.mask(named) != named:
                return kept
            step[part] = Variable(named)
        kept.append(step)
    return kept


def masked_file(content: bytes, masker: Masker) -> bytes:
    """Returns a download with its secrets masked, as UTF-8. A file that is no text or has no secret stays as it is."""
    text = text_of(content)
    if text is None:
        return content
    delimiter = max(",;\t|", key=text.partition("\n")[0].count)
    try:
        for row in csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter):
            masker.learn_row("", {title: cell for title, cell in row.items() if title})
    except csv.Error:
        pass  # it is no table, so only its values and their shapes can tell a secret
    masked = masker.mask(text)
    return content if masked == text else masked.encode()
