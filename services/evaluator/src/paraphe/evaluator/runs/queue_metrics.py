"""Measures the queue for the evaluator's `/metrics`. It reads the database, so it is right with no worker."""

import asyncio

from prometheus_client import Metric
from prometheus_client.core import GaugeMetricFamily

from paraphe.evaluator.runs.queue import Queue
from paraphe.service.errors import ServiceError

_SECONDS_TO_MEASURE = 5


async def measure_queue(queue: Queue) -> list[Metric]:
    """Returns the queue's depth. While Postgres is away it returns nothing, since a zero would scale the workers down."""
    try:
        depth = await asyncio.wait_for(queue.depth(), _SECONDS_TO_MEASURE)
    except (ServiceError, TimeoutError):
        return []
    return [
        GaugeMetricFamily("paraphe_trials_waiting", "Trials that are yet to be played.", depth.waiting),
        GaugeMetricFamily(
            "paraphe_trials_startable", "Waiting trials that lack only a worker.", depth.startable
        ),
        GaugeMetricFamily("paraphe_trials_running", "Trials that hold a slot.", depth.running),
    ]
