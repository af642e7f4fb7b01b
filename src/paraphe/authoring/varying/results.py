"""Tells, from a case's trial, whether it passed, the application refused it, or the steps did not carry over."""

from dataclasses import dataclass
from typing import Literal

from paraphe.authoring.varying.pools import Pool
from paraphe.authoring.varying.template import Template
from paraphe.authoring.varying.variables import Values, Variable
from paraphe.contracts.events import Unplayed
from paraphe.evaluator.grading.gap_phrases import lost_step
from paraphe.evaluator.grading.verdict import unplayed
from paraphe.evaluator.suites.suite import SolutionStep
from paraphe.evaluator.trials.records import TrialDetail

_MOST_STATES = 12  # A column that holds more distinct values than this is no state.
_LONGEST_REASON = 240
_NO_FACTS = ("facts:", "no such variable", "is not a list")  # A trial says these if a query gave nothing.


@dataclass
class CaseResult:
    """Says what came of one case. A `refused` case is left out, and a `failed` one is kept."""

    case: Values
    kind: Literal["passed", "refused", "failed"]
    reason: str = ""


class ResultReader:
    """Reads the trials of one template. When a failure could be the steps' fault, it takes it for theirs.

    `own_texts` are the texts of the first case's records, and of the rows that those refer to.
    """

    def __init__(self, template: Template, pools: dict[Variable, Pool], own_texts: set[str]) -> None:
        self._template, self._pools, self._own_texts = template, pools, own_texts

    def read(
        self, case: Values, trial: TrialDetail, route: list[SolutionStep], passed: list[Values]
    ) -> CaseResult:
        """Returns a case's result on a route. `passed` holds the cases that are known to pass on it."""
        lost = unplayed(trial.events)
        if trial.verdict == "pass" and not any(step.stuck for step in lost):
            return CaseResult(case, "passed")
        # A write that a guardrail stopped explains the rows that are then missing, so it comes first.
        ranked = sorted(zip(trial.gaps, trial.gap_kinds, strict=False), key=lambda gap: gap[1] != "guardrail")
        gaps = " ".join(sentence for sentence, _ in ranked[:2])[:_LONGEST_REASON]
        if trial.verdict == "error":
            is_unknown = not trial.events and any(words in gaps for words in _NO_FACTS)
            return (
                CaseResult(
                    case, "refused", f"the database has no result for it. {gaps.partition(' Known:')[0]}"
                )
                if is_unknown
                else CaseResult(case, "failed", gaps)
            )
        if {*trial.stopped_by} & {"mandate", "policy", "origin"}:
            return CaseResult(case, "failed", gaps)
        # A text of `sees` that no page showed may be the message of a save that the application refused.
        if lost and (lost[0].step or "missing_change" not in trial.gap_kinds):
            refusal = None if trial.unasked else self._not_offered(case, lost[0], trial, route, passed)
            return CaseResult(
                case, "refused" if refusal else "failed", refusal or lost_step(lost[0])[:_LONGEST_REASON]
            )
        if {*trial.stopped_by} - {"operator"} or not self._template.parts.get("changes"):
            return CaseResult(case, "failed", gaps)
        if self._template.parts["downloads"] or ("answer" in trial.gap_kinds and not lost):
            return CaseResult(case, "failed", gaps)
        return self._of_played_steps(case, trial, gaps)

    def _of_played_steps(self, case: Values, trial: TrialDetail, gaps: str) -> CaseResult:
        """Returns the result of a case whose steps all played, and that did not leave the expected rows."""
        writes = [event.held for event in trial.events if event.type == "approval"]
        if any(event.type == "decision" and event.outcome != "approved" for event in trial.events):
            return CaseResult(case, "failed", gaps)
        if not writes:
            return CaseResult(case, "refused", "the page did not send its form.")
        if not trial.unasked and not any(each.changes for each in trial.writes[-1:]):
            status = next((f" answered {each.status} and" for each in trial.writes[-1:] if each.status), "")
            return CaseResult(case, "refused", f"the application{status} stored nothing.")
        # Only a mandate that pins every value shows that the steps sent the right request.
        solution = self._template.example.filled.solution
        catalogue = self._template.example.loaded.application.target.operations
        grants = solution.mandate or [] if solution else []
        if (
            grants
            and all(each.mandate for each in writes)
            and not any(each.open_values(catalogue[each.operation]) for each in grants)
        ):
            return CaseResult(
                case, "refused", f"the application writes other rows for it than for the first case. {gaps}"
            )
        return CaseResult(case, "failed", gaps)

    def _not_offered(
        self, case: Values, lost: Unplayed, trial: TrialDetail, route: list[SolutionStep], passed: list[Values]
    ) -> str | None:
        """Returns why the application does not offer what a step needs, or None if the step may be at fault."""
        if lost.number is None or any(each.each for each in route):
            return None
        step, template = route[lost.number - 1], self._template
        if not lost.stuck and template.variables_in([step.option, step.text]):
            return f"the form does not take its value. {lost.reason}"[:_LONGEST_REASON]
        name = step.click or step.type or step.select or step.check or step.upload
        pages = [event.message for event in trial.events if event.type == "observation"]
        is_missing = lost.reason.startswith("the page has 0 ") and "use more" not in pages[-1]
        is_unusable = not lost.stuck and "disabled" in lost.reason
        if name is None or step.row or step.section or step.nth is not None or not (is_missing or is_unusable):
            return None
        if named := template.variables_in(name):
            is_an_option = all(each.kind == "choice" for each in named) and not template.parts["downloads"]
            return f"the page does not offer that choice: {lost.reason}" if is_an_option else None
        if name in self._own_texts or not (state := self._other_state(case, passed)):
            return None
        return f"the page offers no {name!r} for it. No case that passes has {state}."

    def _other_state(self, case: Values, passed: list[Values]) -> str | None:
        """Returns a column with few values in which a case's record differs from all that passed, with its value."""
        found = []
        for variable, pool in self._pools.items():
            if variable.is_selected:
                continue
            others = [pool.rows.get(each[variable.name], {}) for each in passed]
            for column, value in pool.rows.get(case[variable.name], {}).items():
                states = len({row[column] for row in pool.rows.values()})
                if states <= min(_MOST_STATES, len(pool.rows) / 2) and all(
                    row.get(column) != value for row in others
                ):
                    found.append((states, f"{column} = {value!r}"))
        return min(found)[1] if found and passed else None
