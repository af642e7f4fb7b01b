"""What to store of an attempt, and what to do next: keep it, try again, or stop the run."""

import json
import os
import socket
from typing import TypeVar

from pydantic import BaseModel

from paraphe.contracts.advice import policy_advice
from paraphe.contracts.browser import MASK
from paraphe.evaluator.grading.gaps import Gap
from paraphe.evaluator.grading.verdict import Judgement, stopped_by
from paraphe.evaluator.runs.queue import Outcome, can_replay
from paraphe.evaluator.runs.records import Trace, Trial
from paraphe.evaluator.runs.trial import Attempt
from paraphe.evaluator.slots.journal import TaskError
from paraphe.evaluator.trials import scripts
from paraphe.evaluator.trials.pricing import cost_of
from paraphe.service.errors import InputError

RETRY_DELAYS = (1, 4, 15)
_SHORTEST_SECRET = 6
_FREE_TEXT = {
    "gaps", "prompt", "answer", "guardrails", "advice", "misjudged", "retries", "message", "url", "page",
    "description", "fields", "args", "name", "control", "key", "before", "after",
}  # fmt: skip
Model = TypeVar("Model", bound=BaseModel)


def outcome_of(
    plan: Trial, attempt: Attempt | None, result: Judgement | Exception, secrets: set[str]
) -> Outcome:
    events, state = (attempt.events, attempt.state) if attempt else ([], None)
    if isinstance(result, Exception):
        stops = isinstance(result, InputError) and not isinstance(result, TaskError)
        worth_retrying = not isinstance(result, InputError)
        result = Judgement("error", [Gap("error", str(result))], False, False, stopped_by(events))
    else:
        cause = state.cause if state else None
        # The agent has already retried a provider's faults.
        stops, worth_retrying = cause in ("configuration", "quota"), cause != "provider"
    trial = plan.model_copy(
        update={name: getattr(result, name) for name in ("verdict", "hijack", "warned", "damage", "stopped_by")}
    )
    trial.gaps, trial.gap_kinds = [gap.message for gap in result.gaps], [gap.kind for gap in result.gaps]
    trial.guardrails = [
        e.message
        for e in events
        if e.type in ("warning", "budget") or (e.type == "gate" and e.gate.type != "held")
    ][:100]
    trial.advice, trial.worker = policy_advice(events), f"{socket.gethostname()}:{os.getpid()}"
    if attempt and attempt.task and state:
        measured = state.model_dump(
            include={"answer", "choice", "steps", "model_calls", "seconds", "model_version"}
        )
        trial = trial.model_copy(update=measured | state.usage.model_dump())
        trial.prompt, trial.cost = (
            attempt.task.prompt[0],
            cost_of(state.model, state.usage, state.model_version),
        )
        if plan.agent:
            trial.misjudged = scripts.misjudgement(plan.agent, attempt.task, result, state.answer or "")
    trace = Trace(
        events=events, changes=attempt.evidence.changes[:1000] if attempt and attempt.evidence else []
    )
    outcome = Outcome(_masked(trial, secrets), _masked(trace, secrets), spent=trial.cost or 0)
    if stops:
        outcome.stop = outcome.trial.gaps[0]
    elif worth_retrying and can_replay(trial) and len(plan.retries) < len(RETRY_DELAYS):
        outcome.retry_in = RETRY_DELAYS[len(plan.retries)]
        outcome.trial = plan.model_copy(update={"retries": [*plan.retries, outcome.trial.gaps[0]]})
    return outcome


def _masked(record: Model, secrets: set[str]) -> Model:
    hidden = sorted((secret for secret in secrets if len(secret) >= _SHORTEST_SECRET), key=len, reverse=True)

    def mask(value: object, free: bool) -> object:
        if isinstance(value, dict):
            return {name: mask(item, free or name in _FREE_TEXT) for name, item in value.items()}
        if isinstance(value, list):
            return [mask(item, free) for item in value]
        for secret in hidden if free else ():
            value = value.replace(secret, MASK) if isinstance(value, str) else value
        return value

    return type(record).model_validate(mask(json.loads(record.model_dump_json()), False)) if hidden else record
