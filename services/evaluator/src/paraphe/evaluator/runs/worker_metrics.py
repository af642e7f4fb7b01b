"""Counts what an operator watches of a worker: its trials, their verdicts and their time."""

from typing import get_args

from prometheus_client import Counter, Histogram, Metric
from prometheus_client.core import GaugeMetricFamily

from paraphe.evaluator.grading.verdict import Verdict
from paraphe.evaluator.runs.queue import Outcome

_JUDGED = Counter("paraphe_judged_trials", "Trials that this worker gave a verdict.", ["verdict"])
_REQUEUED = Counter("paraphe_requeued_trials", "Trials that this worker put back in the queue.")
_DURATION = Histogram(
    "paraphe_attempt_duration_seconds",
    "How long an attempt at a trial held its slot.",
    buckets=(0.5, 1, 2, 5, 10, 20, 30, 60, 120, 300, 600),
)

for _verdict in get_args(Verdict):  # A query for the increase would miss the first event of a new series.
    _JUDGED.labels(_verdict)


def count_outcome(outcome: Outcome, seconds: float) -> None:
    _DURATION.observe(seconds)
    if outcome.retry_in is not None:
        _REQUEUED.inc()
    elif outcome.trial.verdict:
        _JUDGED.labels(outcome.trial.verdict).inc()


def load_of_worker(trials: int, limit: int) -> list[Metric]:
    return [
        GaugeMetricFamily("paraphe_worker_trials", "Trials that this worker is playing.", trials),
        GaugeMetricFamily("paraphe_worker_max_trials", "Trials that it may play at once.", limit),
    ]
