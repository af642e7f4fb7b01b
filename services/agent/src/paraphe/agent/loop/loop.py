"""Holds the agent's loop."""

from paraphe.agent.loop.browsing import TaskBrowser
from paraphe.agent.loop.calls import FILLING_ACTIONS, READ_AGAIN, CallRunner
from paraphe.agent.models.base import ModelCaller
from paraphe.agent.models.history import History, Message, Turn
from paraphe.agent.models.prompt import Finish, tools_for
from paraphe.agent.tasks.budgets import BudgetTracker
from paraphe.agent.tasks.operator_channel import OperatorChannel
from paraphe.agent.tasks.trace import Trace
from paraphe.contracts.actions import Element, bare_ref
from paraphe.contracts.agent import Exhibit, TaskRequest
from paraphe.contracts.events import Call
from paraphe.contracts.page_text import untitled_page

# These tools do not depend on what the page showed when the model chose them.
_SAFE_ON_A_NEW_PAGE = {"goto", "back", "more", "find", "wait", "screenshot", "note", "warn"}


class Loop:
    """Asks the model, runs its calls and shows it the results, until the model finishes."""

    def __init__(
        self,
        request: TaskRequest,
        model: ModelCaller,
        browsing: TaskBrowser,
        operator: OperatorChannel,
        trace: Trace,
        budget_tracker: BudgetTracker,
    ) -> None:
        self._model, self._browsing = model, browsing
        self._budget_tracker = budget_tracker
        self._history = History(request.instruction)
        self._calls = CallRunner(
            request, tools_for(request), self._history, browsing, operator, trace, budget_tracker
        )

    async def run(self) -> Finish:
        await self._calls.show_page(self._history.opening)
        while self._calls.finish is None:
            self._history.trim()
            turn = await self._model.reply(self._history)
            if not turn.calls:  # Some servers ignore the demand for a tool call.
                self._calls.finish = Finish(answer=turn.text)
            await self._run_calls(turn)
            self._history.turns.append(turn)
        # A write or a download that started late still gets its decision and its event.
        await self._browsing.act(READ_AGAIN, self._budget_tracker)
        return self._calls.finish

    async def answer_from(self, exhibit: Exhibit) -> Finish:
        """Asks the model once about a given view of a page, with no browser, and returns its answer."""
        task = self._history.opening
        task.page, task.image = exhibit.text and untitled_page(exhibit.text), exhibit.image
        turn = await self._model.reply(self._history)
        return Finish(answer=next((str(call.args.get("answer", "")) for call in turn.calls), turn.text))

    async def _run_calls(self, turn: Turn) -> None:
        """Runs a turn's calls, and gives each one a result.

        A call is skipped if an earlier one failed, or if it was chosen on a page that has since changed.
        """
        failed = new_page = False
        chosen_on = self._browsing.page.elements
        for call in turn.calls:
            if (failed or self._calls.finish) and call.name not in ("note", "warn"):
                result = Message("Not run: an earlier call did not succeed.", ran=False)
            elif new_page and call.name not in _SAFE_ON_A_NEW_PAGE:
                result = Message("Not run: the page changed. Read it first.", ran=False)
            else:
                url = self._browsing.page.url
                result, succeeded = await self._calls.run(
                    _after_redraw(call, chosen_on, self._browsing.page.elements)
                )
                failed |= not succeeded
                filling = call.name in FILLING_ACTIONS and url == self._browsing.page.url
                new_page |= result.whole_page and not filling
            turn.results.append(result)
        await self._calls.show_filled_page()


def _after_redraw(call: Call, before: list[Element], now: list[Element]) -> Call:
    """Returns the call with its control's new ref, if filling the form has redrawn it.

    The control is found again only if it was the only one with its role and name, still is, and stands beside
    the same record.
    """
    ref = bare_ref(str(call.args.get("ref")))
    chosen = next((each for each in before if each.ref == ref), None)
    if chosen is None or not chosen.name or any(each.ref == ref for each in now):
        return call
    were, are = (
        [each for each in elements if (each.role, each.name) == (chosen.role, chosen.name)]
        for elements in (before, now)
    )
    if len(were) != 1 or len(are) != 1 or not _has_same_record(chosen, are[0]):
        return call
    return call.model_copy(update={"args": call.args | {"ref": are[0].ref}})


def _has_same_record(chosen: Element, redrawn: Element) -> bool:
    """Returns whether a redrawn control has the same heading and the same row. A form's own blocks are no rows."""
    is_in_a_row = chosen.table is not None or chosen.role in ("button", "link", "clickable")
    has_same_row = set(chosen.row_names[:1]) <= set(redrawn.row_names)
    # A heading may get a mark, such as a star, once its form has been edited.
    headings = {"".join(filter(str.isalnum, each.section or "")) for each in (chosen, redrawn)}
    return len(headings) == 1 and (has_same_row or not is_in_a_row)
