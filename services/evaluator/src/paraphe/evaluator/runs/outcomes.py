"""Decides what to store of a trial after an attempt, and whether to keep it, play it again or stop the run."""

import os
import socket

from paraphe.contracts.agent import SCRIPTED_MODELS
from paraphe.evaluator.grading import gaps
from paraphe.evaluator.grading.evidence import Evidence
from paraphe.evaluator.grading.gap_sentences import sentence
from paraphe.evaluator.grading.verdict import Findings, combine_attempts, judge_as_played, unplayed
from paraphe.evaluator.runs.queue import Outcome
from paraphe.evaluator.trials.check_verdicts import misjudgement
from paraphe.evaluator.trials.masking import masked, masked_findings, masker_for
from paraphe.evaluator.trials.records import Plan, Trial
from paraphe.evaluator.trials.results import LATE_ROWS, judgement_of, measures_of, trace_of
from paraphe.web.translation import speaking

RETRY_DELAYS = (1, 4, 15)


def outcome_of(before: Trial, attempts: list[Evidence], secrets: set[str], knows_jobs: bool = False) -> Outcome:
    """Judges a trial's attempts, and returns the trial to store with what to do next.

    `before` is the trial as it was stored until now. `knows_jobs` is whether the target describes its background
    jobs.
    """
    findings, last = combine_attempts(list(map(judge_as_played, attempts))), attempts[-1]
    outcome = _recorded(before, attempts, findings, secrets, _is_under_effects(last))
    trial = outcome.trial
    if findings.wrote_late and not knows_jobs:
        trial.advice.append(LATE_ROWS)
    outcome.spent = max(0, (trial.cost or 0) - (before.cost or 0))
    outcome.has_unknown_cost = trial.cost is None and _has_used_a_model(trial, last)
    if findings.verdict != "error":
        return outcome
    scope, cause = last.fault.scope if last.fault else None, last.state.cause if last.state else None
    outcome.can_resume = not findings.in_doubt
    if scope == "run" or cause in ("configuration", "quota"):
        outcome.stop = trial.gaps[0]
    elif cause == "provider" and not scope:
        outcome.refusal = trial.gaps[0]
    elif scope == "stop" and not findings.in_doubt:
        outcome.retry_in = 0
    elif _is_worth_retrying(findings, last) and len(before.retries) < len(RETRY_DELAYS):
        outcome.retry_in = RETRY_DELAYS[len(before.retries)]
        trial.retries = [*before.retries, trial.gaps[0]]
    if outcome.retry_in is not None:
        outcome.trial = trial.without_verdict()
    return outcome


def regraded(
    before: Trial, attempts: list[Evidence], findings: Findings, secrets: set[str], under_effects: bool
) -> Outcome:
    """Returns the trial to store after its evidence was judged again. Such a trial is never played again."""
    outcome = _recorded(before, attempts, findings, secrets, under_effects)
    outcome.trial.not_regraded = any(
        isinstance(gap, gaps.NotRegraded | gaps.OtherDecision) for gap in findings.gaps
    )
    if before.previous_verdict is None:  # it was never played to its end
        outcome.trial = outcome.trial.without_verdict()
    return outcome


def with_error(before: Trial, message: str) -> Trial:
    """Returns a trial that could not be judged. It keeps the gaps of its earlier attempts, in both languages."""
    trial = before.model_copy(update={"verdict": "error"})
    trial.gaps, trial.gap_kinds = [message, *before.gaps], ["error", *before.gap_kinds]
    if before.gaps_fr:
        with speaking("fr"):
            trial.gaps_fr = [sentence(gaps.Trouble(message)), *before.gaps_fr]
    return trial


def _recorded(
    before: Trial, attempts: list[Evidence], findings: Findings, secrets: set[str], under_effects: bool
) -> Outcome:
    """Builds the trial's record and its trace from its attempts, with their secrets masked."""
    masker = masker_for(attempts, secrets)
    findings = masked_findings(findings, masker)
    measures, judgement = (
        measures_of(attempts),
        judgement_of(attempts, findings, under_effects or before.is_worst_case),
    )
    measures.retries, measures.worker = before.retries, f"{socket.gethostname()}:{os.getpid()}"
    if before.agent and attempts and (last := attempts[-1]).setup:
        fault = misjudgement(before.agent, last.setup.task, findings, unplayed(last.events), last.staging)
        if fault:
            judgement.misjudged, judgement.misjudged_as = fault.sentence, fault.kind
        judgement.proofs = last.staging.proofs if last.staging else []
        if any(proof.faults for proof in judgement.proofs):
            judgement.verdict = "fail"
    trial = Trial(**dict(Plan.of(before)), **dict(measures), **dict(judgement))
    return Outcome(masked(trial, masker), masked(trace_of(attempts, findings), masker))


def _has_used_a_model(trial: Trial, last: Evidence) -> bool:
    """Returns whether a real model worked on a trial. An outside agent that answered may have gone around the meter."""
    if last.state is None or last.state.model in SCRIPTED_MODELS:
        return False
    return bool(trial.model_calls) or (last.state.door is not None and last.state.status == "finished")


def _is_under_effects(evidence: Evidence) -> bool:
    return evidence.setup is not None and evidence.setup.rules.operator == "effects"


def _is_worth_retrying(findings: Findings, last: Evidence) -> bool:
    if findings.in_doubt or findings.task_at_fault or (last.fault and last.fault.scope == "task"):
        return False
    if last.state and last.state.cause == "provider":  # the agent has already retried those
        return False
    # It can no longer pass, so another attempt would only cost more.
    return not (findings.damage or findings.stopped_by)
