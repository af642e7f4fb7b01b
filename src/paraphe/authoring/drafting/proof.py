"""Grades a drafted task against the experiments and against wrong variants, and tightens it where one passes."""

from typing import Any

from paraphe.authoring.experiments.plays import Play
from paraphe.authoring.yaml_editing import to_yaml
from paraphe.contracts.target import Target
from paraphe.evaluator.grading.evidence import Downloaded, Rules, Setup
from paraphe.evaluator.grading.gap_sentences import sentence
from paraphe.evaluator.grading.verdict import judge_as_played
from paraphe.evaluator.slots.journal import Journal
from paraphe.evaluator.suites.cases import Case
from paraphe.evaluator.suites.suite import Task
from paraphe.evaluator.suites.yaml_reading import Document
from paraphe.evaluator.trials import recording_evidence
from paraphe.evaluator.trials.masking import masked_findings
from paraphe.evaluator.trials.recordings import Outcome, RecordedRow
from paraphe.evaluator.trials.wrong_variants import Variant
from paraphe.rows.expected import with_history
from paraphe.service.secrets import Masker

_GRADED = ("facts", "choices", "watch", "changes", "downloads", "answer")
_WRONG_AGENTS = ("recorded_idle", "recorded_wrong_row", "recorded_wrong_value", "recorded_extra_write")


def outcome_of(play: Play, answer: Outcome) -> Outcome:
    """Returns a play's rows and downloads, with the answer of another outcome."""
    return Outcome(
        rows=[RecordedRow(row=row, required=False) for row in play.rows],
        values=answer.values,
        choice=answer.choice,
        downloads=[
            Downloaded(id=str(n), name=name, content=data) for n, (name, data) in enumerate(play.downloads, 1)
        ],
        day=answer.day,
    )


class Proof:
    """Grades outcomes as a trial would. The journal's slot must be at its baseline."""

    def __init__(self, journal: Journal, target: Target, masker: Masker) -> None:
        self._journal, self._target, self._masker = journal, target, masker

    async def setup_for(self, task: Task) -> Setup:
        resolved = Case(task.id, task.id, task, {}).resolve(await self._journal.facts(task.facts, {}))
        resolved.changes = with_history(resolved.changes, self._target.history)
        ignore = self._target.ignore.watching(task.watch)
        return Setup(task=resolved, rules=Rules(operator="effects", written_for="effects", ignore=ignore))

    async def setup_for_draft(self, draft: dict[str, Any]) -> Setup:
        graded = {"id": "draft", "prompt": "Draft"} | {key: draft[key] for key in _GRADED if draft.get(key)}
        return await self.setup_for(
            Document("the drafted task", lambda _, default: default).read(to_yaml(graded), Task)
        )

    def gaps(self, outcome: Outcome, setup: Setup) -> list[str]:
        """Returns the sentences that say why an outcome fails. There are none if it passes."""
        findings = judge_as_played(recording_evidence.evidence_of(outcome, setup, self._journal.columns))
        return list(map(sentence, masked_findings(findings, self._masker).gaps))

    async def wrong_variants(self, outcome: Outcome, setup: Setup) -> list[Variant]:
        """Returns the wrong variants of an outcome's rows, which `paraphe check` will grade too."""
        others = await recording_evidence.other_rows(outcome, await self._journal.lookup())
        agents = _WRONG_AGENTS if any(each.required for each in outcome.rows) else _WRONG_AGENTS[:1]
        return [
            each for agent in agents for each in recording_evidence.variants_for(agent, outcome, setup, others)
        ]

    async def tighten(self, draft: dict[str, Any], right: list[Outcome], wrong: list[Variant]) -> list[Variant]:
        """Takes out of a draft each optional entry that lets a wrong variant pass, unless a right outcome needs it.

        Returns the wrong variants that still pass.
        """
        setup = await self.setup_for_draft(draft)
        passing = [variant for variant in wrong if not self.gaps(variant.outcome, setup)]
        for entry in [entry for entry in draft["changes"] if entry.get("optional")]:
            if not passing:
                break
            changes = [each for each in draft["changes"] if each is not entry]
            setup = await self.setup_for_draft(draft | {"changes": changes})
            still_passing = [variant for variant in passing if not self.gaps(variant.outcome, setup)]
            if len(still_passing) < len(passing) and not any(self.gaps(outcome, setup) for outcome in right):
                draft["changes"], passing = changes, still_passing
        return passing
