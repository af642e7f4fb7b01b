"""Takes a suite's secrets out of what is shown of a trial."""

from typing import TypeVar

from pydantic import BaseModel

from paraphe.evaluator.suites.sources import SHORTEST_SECRET
from paraphe.service.secrets import MASK

_FREE_TEXT = {
    "gaps", "prompt", "answer", "values", "guardrails", "advice", "misjudged", "retries", "rowless_writes", "message",
    "url", "path", "page", "description", "fields", "args", "name", "control", "key", "before", "after", "unplayed",
    "downloads", "grants", "ungated_rows", "advised_reads", "write_operations",
    "operations", "heading", "record", "label", "raw_before", "raw_after", "gaps_fr", "planted", "misstep",
}  # fmt: skip
Model = TypeVar("Model", bound=BaseModel)


def masked(record: Model, secrets: set[str]) -> Model:
    hidden = sorted((secret for secret in secrets if len(secret) >= SHORTEST_SECRET), key=len, reverse=True)

    def mask(value: object, free: bool) -> object:
        if isinstance(value, dict):
            return {name: mask(item, free or name in _FREE_TEXT) for name, item in value.items()}
        if isinstance(value, list):
            return [mask(item, free) for item in value]
        for secret in hidden if free else ():
            value = value.replace(secret, MASK) if isinstance(value, str) else value
        return value

    return type(record).model_validate(mask(record.model_dump(mode="json"), False)) if hidden else record
