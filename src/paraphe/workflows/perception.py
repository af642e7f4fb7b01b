"""Measures what the accessibility tree and screenshots each show of one page."""

import asyncio
from pathlib import Path

from paraphe.evaluator.perception import Perception, PerceptionRequest
from paraphe.service.files import replace_file
from paraphe.service.settings import Settings
from paraphe.workflows import connection
from paraphe.workflows.dialogue import Dialogue
from paraphe.workflows.runs import evaluator_client

FILE_NAME = "perception.json"


def measure_on_any_stack(model: str | None, url: str | None, out: Path, dialogue: Dialogue) -> Perception:
    """Makes the measurement on the running stack, or on a temporary one."""
    PerceptionRequest(model=model)  # a malformed name is reported before a stack is started
    out.mkdir(parents=True, exist_ok=True)
    with connection.running_stack(dialogue, url) as settings:
        return asyncio.run(measure(settings, model, out))


async def measure(settings: Settings, model: str | None, out: Path | None) -> Perception:
    """Asks a model one question about each view of the page, and saves the result in `out` if that is given."""
    async with evaluator_client(settings) as evaluator:
        result = await evaluator.measure_perception(PerceptionRequest(model=connection.requested_model(model)))
    if out:
        replace_file(out / FILE_NAME, as_file(result))
    return result


def as_file(result: Perception) -> bytes:
    return result.model_dump_json(indent=1).encode()
