"""Proves that a catalogue's operation covers one real request, and no altered one that writes something else."""

from dataclasses import dataclass

from paraphe.contracts.catalogue import Catalogue
from paraphe.contracts.mandates import CheckedGrant
from paraphe.contracts.probes import Alteration, Probe, ProbeResult
from paraphe.contracts.readings import CoveredWrite
from paraphe.evaluator.grading.evidence import OperationProof
from paraphe.evaluator.grading.gap_phrases import describe_expected, describe_row_change, listing
from paraphe.evaluator.probing.alterations import METHOD, PATH, Alterations, NamedAlteration
from paraphe.evaluator.probing.effects import UsualEffect
from paraphe.evaluator.probing.other_values import OtherValues
from paraphe.evaluator.probing.rehearsal import RehearsedWrite
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.trials.masking import masked_row
from paraphe.rows.operation_changes import missing_changes
from paraphe.service.secrets import Masker

_LONGEST_TEXT = 120


@dataclass
class Prover:
    """Proves the operations that the writes of one task use. `grants` are those of its mandate."""

    catalogue: Catalogue
    grants: list[CheckedGrant]
    lookup: Lookup
    masker: Masker

    async def prove(self, write: RehearsedWrite) -> list[OperationProof]:
        """Returns a proof for each operation that a write is. There is none if the mandate does not cover it."""
        real = await self._judge(write, Alteration())
        if not real.writes:
            return []
        usual = await write.usual()
        if not usual.first.rows:
            doubt = "its request changed no row, so nothing shows which of its parts matter"
            return [self._proof(covered, doubt=doubt) for covered in real.writes]
        attempts = await self._attempts(write, usual, real)
        unnoticed = [
            each for each in attempts if _is_taken_for(await self._judge(write, each.alteration), real)
        ]
        effects = await write.effects_of([each.alteration for each in unnoticed])
        faults: dict[str, str] = {}
        for attempt, effect in zip(unnoticed, effects, strict=True):
            if usual.compare(effect) == "other":
                rows = [describe_row_change(masked_row(row, self.masker)) for row in usual.unusual_rows(effect)]
                faults.setdefault(attempt.part, _fault(attempt, listing(rows, most=2) or "fewer rows"))
        has_no_answer = any(effect.status is None for effect in effects)
        return [
            self._proof(
                covered,
                alterations=len(attempts),
                faults=[*faults.values(), *self._missing_changes(covered, usual)],
                doubt="an altered request got no answer" if has_no_answer else None,
            )
            for covered in real.writes
        ]

    async def _judge(self, write: RehearsedWrite, alteration: Alteration) -> ProbeResult:
        granted = {grant.operation: self.catalogue[grant.operation] for grant in self.grants}
        return await write.judge(Probe(alteration=alteration, operations=granted, grants=self.grants))

    async def _attempts(
        self, write: RehearsedWrite, usual: UsualEffect, real: ProbeResult
    ) -> list[NamedAlteration]:
        records = [
            each for covered in real.writes for each in self.catalogue[covered.operation].records.values()
        ]
        others = OtherValues(self.lookup, usual.first.all_rows, records)
        return [
            attempt
            for operation in write.held.operations
            for attempt in await Alterations(
                operation, write.form, usual.first.rows, others, self.catalogue
            ).all()
        ]

    def _missing_changes(self, covered: CoveredWrite, usual: UsualEffect) -> list[str]:
        tables = {name: table.columns for name, table in self.lookup.tables.items()}
        missing = missing_changes(self.catalogue[covered.operation], covered, usual.first.all_rows, tables)
        return [
            f"its `changes` has “{describe_expected(change)}”, and the request did not do that."
            for change in missing
        ]

    def _proof(
        self,
        covered: CoveredWrite,
        alterations: int = 0,
        faults: list[str] | None = None,
        doubt: str | None = None,
    ) -> OperationProof:
        return OperationProof(
            operation=covered.operation,
            digest=self.catalogue[covered.operation].digest,
            route=covered.route,
            routes=len(self.catalogue[covered.operation].match),
            alterations=alterations,
            faults=faults or [],
            doubt=doubt,
        )


def _is_taken_for(altered: ProbeResult, real: ProbeResult) -> bool:
    """Returns whether the gate sees an altered request as the real one: the same values, and no more doubts."""
    seen, usual = ([(each.operation, each.values) for each in result.writes] for result in (altered, real))
    return seen == usual and set(altered.doubts) <= set(real.doubts)


def _fault(attempt: NamedAlteration, rows: str) -> str:
    remedies = {
        PATH: "Write a `{value}` in place of the `*`.",
        METHOD: "Give the route its `method`.",
    }
    values = next(iter(attempt.alteration.fields.values()), [])
    is_repeated = len(set(values)) < len(values)
    remedy = (
        "If it is a value, give it `many: true`."
        if is_repeated
        else "Make it a value or a constant of the route."
    )
    how = attempt.how if len(attempt.how) <= _LONGEST_TEXT else f"{attempt.how[:_LONGEST_TEXT]}…"
    return f"the mandate covers it just as well when {attempt.part} {how}, which writes: {rows}. {remedies.get(attempt.part, remedy)}"
