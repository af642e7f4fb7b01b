"""Sums up what a check with a mandate has shown of each operation of the catalogue."""

from collections.abc import Callable
from typing import Literal

from paraphe.evaluator.grading.evidence import OperationProof
from paraphe.evaluator.runs.records import Header
from paraphe.evaluator.trials.records import Trial
from paraphe.web.translation import _

Standing = Literal["proven", "loose", "unproven"]
"""An operation is `loose` if a mandate for it covers a request that writes something else."""


def standing_of(proofs: list[OperationProof]) -> Standing:
    """Returns what the proofs of one operation show together.

    A request that changed no row, such as a form that was refused, is not altered. It neither proves its route, nor
    undoes the proof that another request gave.
    """
    if any(proof.faults for proof in proofs):
        return "loose"
    altered = [proof for proof in proofs if proof.alterations]
    return "proven" if _has_every_route(altered) and not any(proof.doubt for proof in altered) else "unproven"


def _has_every_route(proofs: list[OperationProof]) -> bool:
    return bool(proofs) and len({proof.route for proof in proofs}) == proofs[0].routes


def catalogue_lines(header: Header, trials: list[Trial]) -> list[str]:
    """Returns sentences that name the proven operations, the loose ones and the unproven ones."""
    by_name: dict[str, list[OperationProof]] = {name: [] for name in header.operations}
    for proof in (proof for trial in trials for proof in trial.proofs):
        by_name.setdefault(proof.operation, []).append(proof)

    def names(standing: Standing, is_kept: Callable[[list[OperationProof]], object] = bool) -> str:
        return ", ".join(
            name for name, proofs in by_name.items() if standing_of(proofs) == standing and is_kept(proofs)
        )

    count = sum(proof.alterations for proofs in by_name.values() for proof in proofs)
    lines = []
    if proven := names("proven"):
        lines.append(_("Proven operations: {names}. Altered requests: {count}.", names=proven, count=count))
    if loose := names("loose"):
        lines.append(_("Operations that a mandate does not pin to their write: {names}.", names=loose))
    if silent := names("unproven", _has_every_route):
        lines.append(
            _("Unproven, since their requests changed no row or got no answer: {names}.", names=silent)
        )
    if in_part := names("unproven", lambda proofs: proofs and not _has_every_route(proofs)):
        lines.append(
            _("Unproven, since no task of this check took one of their routes: {names}.", names=in_part)
        )
    if unused := names("unproven", lambda proofs: not proofs):
        lines.append(_("Unproven, since no task of this check sent them: {names}.", names=unused))
    return lines
