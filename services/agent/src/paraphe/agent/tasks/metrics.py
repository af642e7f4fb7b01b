"""Counts what an operator watches of an agent: its tasks, their held writes and their tokens."""

from itertools import product
from typing import get_args

from prometheus_client import Counter, Gauge, Histogram

from paraphe.contracts.events import Status, Usage

_OPERATORS = ("person", "program")
_DECISIONS = ("approved", "refused", "expired", "none")
_MOST_TOKENS = 2**40  # A provider gives the counts, and may give nonsense.

RUNNING_TASKS = Gauge("paraphe_agent_running_tasks", "Tasks that this agent is doing.")
ENDED_TASKS = Counter("paraphe_agent_ended_tasks", "Tasks that this agent has ended.", ["status"])
RECOVERED_TASKS = Counter("paraphe_agent_recovered_tasks", "Tasks that it ended for an agent that was gone.")
HELD_WRITES = Gauge("paraphe_held_writes", "Writes that wait for their operator.", ["operator"])
HELD_WRITE_WAIT = Histogram(
    "paraphe_held_write_wait_seconds",
    "How long a write waited for its operator.",
    ["operator", "decision"],
    buckets=(0.1, 0.5, 2, 10, 30, 60, 120, 300, 600, 900),
)
_MODEL_CALLS = Counter("paraphe_model_calls", "Calls that a model answered.")
_INPUT_TOKENS = Counter("paraphe_model_input_tokens", "Tokens sent to models, the cached ones included.")
_CACHED_TOKENS = Counter("paraphe_model_cached_tokens", "Input tokens that a provider read from its cache.")
_OUTPUT_TOKENS = Counter("paraphe_model_output_tokens", "Tokens that models wrote.")

# Each series starts at zero, or a query for its increase would miss the first event.
for _status in set(get_args(Status)) - {"running"}:
    ENDED_TASKS.labels(_status)
for _operator, _decision in product(_OPERATORS, _DECISIONS):
    HELD_WRITES.labels(_operator)
    HELD_WRITE_WAIT.labels(_operator, _decision)


def count_model_call(usage: Usage) -> None:
    _MODEL_CALLS.inc()
    for counter, tokens in (
        (_INPUT_TOKENS, usage.input_tokens),
        (_CACHED_TOKENS, usage.cached_tokens),
        (_OUTPUT_TOKENS, usage.output_tokens),
    ):
        if tokens and 0 < tokens < _MOST_TOKENS:
            counter.inc(tokens)
