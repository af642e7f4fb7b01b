"""Keeps secrets out of a drafted task and its recording, which are stored with the suite.

What the task's wording or its answer gives is never masked: the suite holds it anyway, and the task must still pass.
"""

import re
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import Any

from paraphe.authoring.experiments.plays import Experiments
from paraphe.authoring.wording import Wording
from paraphe.authoring.yaml_editing import InlineList, Variable, written_steps
from paraphe.contracts.actions import Step
from paraphe.contracts.agent import Values
from paraphe.contracts.page_text import was_shown
from paraphe.evaluator.grading.export_tables import read_table
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.trials.masking import learn_request
from paraphe.service.encoding import text_of
from paraphe.service.errors import InputError
from paraphe.service.secrets import (
    ANY_MASK,
    MASK,
    Masker,
    is_likely_secret_name,
    is_token_like,
    with_variable_names,
)
from paraphe.service.text import strings_in

ANY = {"any": True}


def masker_for(
    experiments: Experiments, answers: Values, wording: Wording, lookup: Lookup, secrets: Collection[str]
) -> Masker:
    """Returns a masker that knows `secrets`, and those of every play.

    A masked value passes whatever it is. So a name alone does not mask a foreign key, what an agent is told or must
    give, what the pages showed in clear, or a plain value under a name that only suggests a secret.
    """
    masker = Masker(secrets, asked=wording.text)
    pages = [page for play in experiments.plays for page in play.pages]
    for row in (row for play in experiments.plays for row in play.rows):
        for values in filter(None, (row.before, row.after)):
            masker.learn_row(row.table, values)
            for column, value in values.items():
                if value and ((row.table, column) in lookup.foreign_keys or wording.gives(value)):
                    masker.keep(value)
        for column in row.changed if row.before else row.after or {}:
            value = (row.after or {})[column]
            if not value or is_token_like(value) or any(secret in value for secret in secrets):
                continue
            is_masked = masker.mask_row(row.table, row.after or {})[column] != value
            was_typed = value in experiments.demonstration.typed
            if is_likely_secret_name(column) or (is_masked and not was_typed and was_shown(value, pages)):
                masker.keep(value)
    for play in experiments.plays:
        for held in filter(None, (exchange.held for exchange in play.exchanges)):
            learn_request(masker, held)
        for step in play.steps:
            masker.learn(step.type or "", step.text or "")
    given = [text for text in experiments.demonstration.typed if wording.gives(text)]
    for text in (*given, *masker.known_in(wording.text), *strings_in(answers)):
        masker.keep(text)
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
    with suppress(InputError):  # If it is no table, only its values and their shapes can tell a secret.
        if table := read_table("download.csv", content):
            titles = list(filter(None, table.header))
            for cells in table.cells(titles, table.rows):
                masker.learn_row("", dict(zip(titles, cells, strict=True)))
    masked = masker.mask(text)
    return content if masked == text else masked.encode()
