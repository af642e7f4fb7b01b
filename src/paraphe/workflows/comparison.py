"""Compares two runs, each given as a stored run's id or as a saved report."""

import asyncio
import re
from pathlib import Path

from pydantic import ValidationError

from paraphe.evaluator.runs.compare import Comparison, compare
from paraphe.evaluator.runs.summary import Run
from paraphe.evaluator.suites.yaml_reading import decode
from paraphe.service.errors import InputError
from paraphe.service.settings import Settings
from paraphe.workflows import connection
from paraphe.workflows.dialogue import Dialogue
from paraphe.workflows.runs import evaluator_client

_RUN_ID = re.compile(r"\d{8}-\d{6}-\w+")


def compare_runs(first: str, second: str, url: str | None, dialogue: Dialogue) -> Comparison:
    """Pairs two runs by task. It needs a stack only if a run is given by its id."""
    run_ids = {name for name in (first, second) if _RUN_ID.fullmatch(name) and not Path(name).exists()}
    runs = {name: read_report(name) for name in (first, second) if name not in run_ids}
    if run_ids:
        with connection.running_stack(dialogue, url) as settings:
            runs |= asyncio.run(_fetch(settings, run_ids))
    return compare(runs[first], runs[second])


def read_report(name: str) -> Run:
    """Reads a run from a report.json, or from the folder that holds one."""
    path = Path(name) / "report.json" if Path(name).is_dir() else Path(name)
    try:
        return Run.model_validate_json(decode(str(path), path.read_bytes()))
    except ValidationError as error:
        fault = error.errors()[0]
        raise InputError(
            f"{path} is not a report that this version reads: {'.'.join(map(str, fault['loc']))} {fault['msg']}"
        ) from None


async def _fetch(settings: Settings, run_ids: set[str]) -> dict[str, Run]:
    async with evaluator_client(settings) as evaluator:
        return {run_id: await evaluator.run(run_id) for run_id in run_ids}
