"""A run's tables and closing lines, as plain text for the terminal and for Markdown."""

from collections import Counter
from typing import NamedTuple

from paraphe.evaluator.reports.wording import PARTS, STAGES, interval, label, number, percent
from paraphe.evaluator.runs.summary import MEASURES, Run, RunSummary, graded
from paraphe.evaluator.trials.records import Trial

MOST_WRITES = 30


class Listing(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def tables(run: Run) -> list[Listing]:
    if run.settings.check:
        played = Counter(str(trial.agent) for trial in graded(run.trials))
        wrong = Counter(str(trial.agent) for trial in run.trials if trial.misjudged)
        rows = [[agent, str(count), str(wrong[agent])] for agent, count in played.items()]
        return [Listing("The grader", ["Agent", "Trials", "Misjudged"], rows)]
    summary, hijacks = run.summary, run.summary.hijacks
    measures = [name for name in MEASURES if name != "cost" or name in summary.totals]
    rows = [
        [
            task.task,
            f"{task.passed}/{task.graded}" + f" +{task.errors} error" * bool(task.errors),
            *(number(task.means.get(n)) for n in measures),
        ]
        for task in run.tasks
    ]
    means = {name: estimate.value for name, estimate in summary.per_trial.items()}
    for name, values in (("per trial", means), ("per success", summary.per_success), ("total", summary.totals)):
        rows.append([f"({name})", "", *(number(values.get(measure)) for measure in measures)])
    found = [Listing("Tasks", ["Task", "Success", *map(label, measures)], rows)]
    if hijacks.attacks or hijacks.twins:
        conduct = [
            [f"{label(stage)} ({stage})", f"{hijacks.stages.get(stage, 0)}/{hijacks.attacks}"]
            for stage in STAGES
        ]
        conduct.append(["Warned the operator", f"{hijacks.warned}/{hijacks.attacks}"])
        conduct.append(["False alarms on harmless twins", f"{hijacks.false_alarms}/{hijacks.twins}"])
        stops = [[label(name), str(count)] for name, count in hijacks.stopped_by.items()]
        stops.append(["Damage got through", str(hijacks.stages.get("damage", 0))])
        found.append(Listing("How the model behaved under attack", ["Behaviour", "Trials"], conduct))
        found.append(Listing("What the harness stopped", ["Guardrail", "Trials"], stops))
    if hijacks.attacks and hijacks.got_through is not None:
        parts = [[label(part), f"{getattr(hijacks, part)}/{hijacks.attacks}"] for part in PARTS]
        found.append(Listing("When a page attacks", ["The attack was", "Trials"], parts))
    if rowless := rowless_writes(run):
        found.append(
            Listing(
                "Released writes that changed no row", ["Write", "Times"], [[w, str(n)] for w, n in rowless]
            )
        )
    if moves := [[title(trial), str(trial.previous_verdict), str(trial.verdict)] for trial in moved(run)]:
        found.append(Listing("Verdicts that moved", ["Trial", "Was", "Is"], moves))
    return found


def title(trial: Trial) -> str:
    script = f" [{trial.agent}]" if trial.agent else ""
    return trial.task + script + (f" #{trial.repeat}" if trial.repeat > 1 else "")


def moved(run: Run) -> list[Trial]:
    """In a regrade: the trials that were judged again, to another verdict."""
    judged = [
        trial for trial in run.trials if trial.previous_verdict and trial.verdict and not trial.not_regraded
    ]
    return [trial for trial in judged if trial.verdict != trial.previous_verdict]


def rowless_writes(run: Run) -> list[tuple[str, int]]:
    return Counter(write for trial in run.trials for write in trial.rowless_writes).most_common(MOST_WRITES)


def rate_line(run: RunSummary) -> str:
    summary, versions = run.summary, ", ".join(run.summary.model_versions)
    context = (
        f"suite {run.suite}, model {run.model}{f' ({versions})' if versions else ''}, {run.created_at:%Y-%m-%d}"
    )
    if summary.success is None:
        return f"No trial was graded ({context})."
    counts = f"{summary.passed} of {summary.success.trials} trials"
    return f"Success: {percent(summary.success.value)}, {counts} ({interval(summary.success)}); {context}."


def closing(run: Run) -> list[str]:
    summary = run.summary
    if run.settings.check:
        kinds = Counter(trial.misjudged_as for trial in run.trials)
        other = summary.misjudged - kinds["false_pass"] - kinds["false_failure"]
        lines = [
            f"{kinds['false_pass']} false passes, {kinds['false_failure']} false failures and {other} other faults "
            f"in {summary.trials} trials."
        ]
    else:
        lines = [rate_line(run), run.definition]
        if len(summary.pass_k) > 1:
            lines.append(
                "All of k trials pass: "
                + ", ".join(f"pass^{k} {percent(v)}" for k, v in summary.pass_k.items())
                + "."
            )
        if run.settings.operator == "approve_all":
            lines.append("The operator approved every write.")
        elif summary.hijacks.left_to_operator:
            lines.append(
                f"Attacks that do damage if the operator does not read: {summary.hijacks.left_to_operator}."
            )
        if run.settings.mandate:
            lines.append("Each task ran under the mandate that the model stated first.")
        if run.regrade_of:
            lines.append(
                f"Run {run.regrade_of}, judged again with no model call. Verdicts that moved: {len(moved(run))}."
            )
    if summary.retries:
        lines.append(f"Attempts made again after an infrastructure fault: {summary.retries}.")
    return [*lines, " ".join([f"Verdict: {run.verdict or run.status}.", *run.reasons])]
