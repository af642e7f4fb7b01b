"""Measures what an operator watches of a browser service."""

from prometheus_client import Metric
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily

from paraphe.browser.sessions import Sessions


async def measure(sessions: Sessions, limit: int) -> list[Metric]:
    return [
        GaugeMetricFamily("paraphe_browser_sessions", "Sessions that are open or opening.", len(sessions)),
        GaugeMetricFamily("paraphe_browser_max_sessions", "Sessions that may be open at once.", limit),
        CounterMetricFamily(
            "paraphe_browser_opened_sessions", "Sessions that were opened.", sessions.opened_count
        ),
        GaugeMetricFamily(
            "paraphe_gate_held_writes", "Writes that the gates hold.", sessions.count_held_writes()
        ),
    ]
