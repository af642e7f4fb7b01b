"""Reads the experiments as a whole: it compares their rows, and gives each one its role."""

from paraphe.authoring.experiments.comparing import ComparedRow, Comparison
from paraphe.authoring.experiments.plays import Experiments
from paraphe.authoring.experiments.roles import RoleFinder
from paraphe.authoring.experiments.stamps import StampFinder
from paraphe.authoring.naming import Namer
from paraphe.authoring.wording import Wording
from paraphe.contracts.wire import origin_of
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.suites.loading import Application
from paraphe.service.secrets import Masker


class Analyst:
    """Analyses the experiments on the task with this prompt. `lookup` must see the baseline whenever it is asked."""

    comparison: Comparison
    """This is the comparison that `rows` made last."""

    def __init__(self, prompt: str, has_answer: bool, lookup: Lookup, application: Application) -> None:
        self.lookup, self._target, self._has_answer = lookup, application.target, has_answer
        masker = Masker(application.secrets - application.login_names, asked=prompt)
        self.namer = Namer(lookup, Wording(prompt), masker)

    async def rows(self, experiments: Experiments) -> list[ComparedRow]:
        """Returns the rows of the demonstration, and the upkeep that only the experiments wrote."""
        origin = str(origin_of(self._target.slots[0].url))
        self.comparison = Comparison(experiments, self.lookup, self.namer, origin)
        rows = await self.comparison.rows()
        await StampFinder(experiments, self.lookup).mark(rows)
        has_other_outcome = self._has_answer or bool(experiments.demonstration.downloads)
        history_tables = {each.table for each in self._target.history}
        await RoleFinder(experiments, self.lookup, self.namer, history_tables).assign(rows, has_other_outcome)
        return [each for each in rows if each.is_demonstrated or each.role == "upkeep"]
