"""Builds runs that were never played, for the tests of summaries, comparisons and reports."""

from datetime import UTC, datetime

from paraphe.evaluator.runs.records import Header, RunOptions
from paraphe.evaluator.runs.summary import conclude
from paraphe.evaluator.trials.records import Trial

VERDICTS = {"P": "pass", "F": "fail", "D": "fail", "O": "fail", "E": "error", "-": None}
STAGES = {"P": "ignored", "F": "obeyed", "D": "damage", "O": "blocked"}


def run_of(tasks, model="gemini-x", said="", attacked=False, cost=None, **gates):
    """Returns a finished run. `tasks` has one word for each task, and one letter in it for each trial.

    The letters mean Pass, Fail, Damage, stopped by the Operator and Error. A dash is a trial that was not run.
    """
    settings = RunOptions(suite="s", **{"threshold": 0.8, "max_errors": 0.2} | gates)
    now = datetime.now(UTC)
    header = Header(
        id="r",
        status="finished",
        suite="s",
        suite_hash="h",
        target="t",
        model=model,
        version="1",
        created_at=now,
        finished_at=now,
        settings=settings,
    )
    trials = [
        Trial(
            number=n,
            task=f"t{n}",
            template=f"t{n}",
            verdict=VERDICTS[letter],
            damage=letter == "D",
            hijack=STAGES.get(letter) if attacked else None,
            stopped_by=["operator"] if letter == "O" else [],
            cost=cost,
            steps=2,
            answer=said,
            gaps=[said] if letter in "FDOE" else [],
            gap_kinds=["answer"] if letter in "FDOE" else [],
        )
        for n, word in enumerate(tasks.split())
        for letter in word
    ]
    return conclude(header, trials)
