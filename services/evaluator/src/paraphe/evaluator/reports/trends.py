"""Runs that can be read as one series."""

from collections import defaultdict

from paraphe.evaluator.runs.conditions import conditions
from paraphe.evaluator.runs.summary import RunSummary

MOST_TRENDS = 4
MOST_POINTS = 12


def trends(newest_first: list[RunSummary]) -> list[list[RunSummary]]:
    """Each series is one model on one suite under the same conditions, from its oldest run on."""
    series = defaultdict(list)
    for run in filter(_is_whole, newest_first):
        settings = conditions(run.model_copy(update={"version": ""}))  # a new version is what a trend follows
        series[run.suite_hash, run.model, *settings.values()].append(run)
    return [runs[:MOST_POINTS][::-1] for runs in series.values() if len(runs) > 1][:MOST_TRENDS]


def _is_whole(run: RunSummary) -> bool:
    has_verdict = (
        run.status == "finished" and run.verdict in ("pass", "fail") and run.summary.success is not None
    )
    return has_verdict and not (run.is_partial or run.summary.pending or run.settings.check or run.regrade_of)
