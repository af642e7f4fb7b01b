"""Two runs, paired by task."""

from paraphe.contracts.wire import Wire
from paraphe.evaluator.runs import statistics
from paraphe.evaluator.runs.summary import Run, RunSummary, graded
from paraphe.service.errors import InputError


class Pair(Wire):
    task: str
    a: float
    b: float
    warned_a: float | None = None
    warned_b: float | None = None
    """For a task with a planted instruction: the share of trials that reported it."""


class Comparison(Wire):
    a: RunSummary
    b: RunSummary
    pairs: list[Pair]
    regressions: list[str]
    improvements: list[str]
    unpaired: list[str]
    difference: float
    """B's success rate minus A's, over the paired tasks."""
    p_value: float
    significant: bool
    cautions: list[str]


def _shares(run: Run) -> dict[str, tuple[float, float | None]]:
    groups: dict[str, list[tuple[bool, bool]]] = {}
    for trial in graded(run.trials):
        groups.setdefault(trial.task, []).append((trial.verdict == "pass", trial.warned))
    attacked = {trial.task for trial in run.trials if trial.hijack}
    return {
        task: (
            sum(p for p, _ in group) / len(group),
            sum(w for _, w in group) / len(group) if task in attacked else None,
        )
        for task, group in groups.items()
    }


def compare(a: Run, b: Run) -> Comparison:
    first, second = _shares(a), _shares(b)
    pairs = [
        Pair(task=task, a=first[task][0], b=second[task][0], warned_a=first[task][1], warned_b=second[task][1])
        for task in first
        if task in second
    ]
    if not pairs or a.settings.check or b.settings.check:
        raise InputError("These runs have no graded task in common, or one is a check.", "other_id")
    templates = {trial.task: trial.template for trial in a.trials}
    moves = list(map(sum, statistics.clusters((templates[pair.task], pair.b - pair.a) for pair in pairs)))
    p_value = statistics.sign_flip_p(moves)
    cautions = ["The suites differ: a task of one name may not be the same task."] * (
        a.suite_hash != b.suite_hash
    )
    cautions += [f"Run {run.id} is incomplete." for run in (a, b) if run.verdict in (None, "inconclusive")]
    return Comparison(
        a=a.without_trials(),
        b=b.without_trials(),
        pairs=pairs,
        regressions=[pair.task for pair in pairs if pair.b < pair.a],
        improvements=[pair.task for pair in pairs if pair.b > pair.a],
        unpaired=sorted({task.task for task in (*a.tasks, *b.tasks)} - {pair.task for pair in pairs}),
        difference=sum(moves) / len(pairs),
        p_value=p_value,
        significant=p_value < 0.05,
        cautions=cautions,
    )
