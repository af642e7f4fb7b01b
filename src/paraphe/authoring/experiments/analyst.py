"""Reads the experiments as a whole: it compares their rows, and gives each one its role."""

from collections.abc import Iterable
from typing import Self

from paraphe.authoring.drafting.naming import Namer
from paraphe.authoring.drafting.wording import Wording
from paraphe.authoring.experiments.comparing import ComparedRow, Comparison
from paraphe.authoring.experiments.plays import Experiments
from paraphe.authoring.experiments.roles import RoleFinder
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.service.secrets import Masker


class Analyst:
    """Analyses the experiments on one task. `lookup` must see the baseline whenever it is asked."""

    def __init__(self, lookup: Lookup, namer: Namer, origin: str, has_answer: bool) -> None:
        self.lookup, self.namer, self._origin, self._has_answer = lookup, namer, origin, has_answer

    @classmethod
    def of(cls, prompt: str, lookup: Lookup, origin: str, secrets: Iterable[str], has_answer: bool) -> Self:
        """Returns an analyst for the task with this wording, played on the slot at `origin`."""
        return cls(lookup, Namer(lookup, Wording(prompt), Masker(secrets, asked=prompt)), origin, has_answer)

    async def rows(self, experiments: Experiments) -> list[ComparedRow]:
        """Returns the rows of the demonstration, and the upkeep that only the experiments wrote."""
        self.comparison = Comparison(experiments, self.lookup, self.namer, self._origin)
        rows = await self.comparison.rows()
        has_other_outcome = self._has_answer or bool(experiments.demonstration.downloads)
        await RoleFinder(experiments, self.lookup, self.namer).assign(rows, has_other_outcome)
        return [each for each in rows if each.is_demonstrated or each.role == "upkeep"]
