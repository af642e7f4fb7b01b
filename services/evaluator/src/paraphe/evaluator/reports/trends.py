"""Groups the runs that can be read as one series over time."""

from collections import defaultdict

from paraphe.evaluator.runs.settings_text import conditions
from paraphe.evaluator.runs.summary import RunSummary

MOST_TRENDS = 4
MOST_POINTS = 12


def trends(newest_first: list[RunSummary]) -> list[list[RunSummary]]:
    """Returns the series of runs, each from its oldest run on.

    A series is one model on one suite under the same conditions.
    """
    series = defaultdict(list)
    for run in filter(_is_whole, newest_first):
        # Paraphe's version is left out, since following a result across versions is what a trend is for.
        settings = conditions(run.model_copy(update={"version": ""}))
        series[run.suite_hash, run.model, *settings.values()].append(run)
    return [runs[:MOST_POINTS][::-1] for runs in series.values() if len(runs) > 1][:MOST_TRENDS]


def _is_whole(run: RunSummary) -> bool:
    """Returns whether a run played its whole suite to a verdict, and is neither a check nor a regrade."""
    has_verdict = (
        run.status == "finished" and run.verdict in ("pass", "fail") and run.summary.success is not None
    )
    return has_verdict and not (run.is_partial or run.summary.pending or run.settings.check or run.regrade_of)
