"""Browses an application to learn which requests and database writes come from merely reading it.

It refuses every request that looks like a write.
"""

import re
from collections import Counter
from dataclasses import dataclass
from urllib.parse import urlsplit

from paraphe.authoring.browsing.replay import path_that_reloads
from paraphe.authoring.browsing.slot_session import SlotSession
from paraphe.authoring.exchanges import is_a_poll
from paraphe.contracts.actions import AnswerDialog, AnyAction, Click, Element, Goto, Press, Wait
from paraphe.contracts.browser import Held, Observation
from paraphe.contracts.policy_advice import says_it_reads, says_it_writes

_NEVER_CLICKED = re.compile(
    r"(log|sign).?(out|off)|d[ée]connex|d[ée]connect|quit|abmeld|delete|remove|supprim"
    r"|password|mot de passe|my account|mon compte|prefer|csv|pdf|atom|rss|export|print|imprim"
    r"|^(icon|close|fermer|cancel|annuler|help|aide|configuration|administration|settings|skip)\b",
    re.I,
)
_OPENS_A_FORM = re.compile(r"\b(edit|new|add|change|log time|modifier|nouveau|nouvelle|ajouter)\b", re.I)
_SUBMITS = re.compile(r"\b(save|submit|create|update|enregistrer|valider|créer)\b", re.I)
_SCORE_BY_ROLE = {
    "treeitem": 3.0,
    "link": 2.0,
    "menuitem": 2.0,
    "clickable": 2.0,
    "tab": 1.5,
    "combobox": 2.0,
    "button": 0.0,
}
_COST_OF_REPEAT = 0.4  # Each control that is tried on a page lowers the score of the others by this much.
_COST_OF_OTHER_PAGE = 0.5


@dataclass(frozen=True)
class _Candidate:
    """Describes a control that the tour may try. Those with a higher score are tried first."""

    page: str
    control: Element
    score: float
    table: str | None
    """This identifies the table that has the control in one of its rows, if there is one."""

    @property
    def key(self) -> tuple[str, ...]:
        """Returns what identifies the control, so that it is tried only once.

        A menu is the same on every page, whereas each kind of page has its own buttons.
        """
        # All names with a number count as one, since they name similar records.
        name = re.sub(r".*\d.*", "0", self.control.name)
        is_local = self.control.role in ("button", "combobox") or _OPENS_A_FORM.search(name)
        return (_kind_of(self.page) if is_local else "", self.control.role, name)


class Tour:
    """Tries an application's most promising controls, one after another."""

    def __init__(self, session: SlotSession) -> None:
        self._session, self._start = session, session.page.url
        self._candidates: dict[tuple[str, ...], _Candidate] = {}
        self._tried: set[tuple[str, ...]] = set()
        self._lists_of_records: set[str | None] = set()
        self._visits: Counter[str] = Counter()
        self._is_submitting = False

    async def run(self, length: int) -> None:
        """Tries at most `length` controls."""
        await self._session.settle(self._decide)
        await self._act(Wait(seconds=3 if self._session.page.is_loading else 0))
        for turn in (-1, -2):  # What the start page writes each time that it loads is upkeep.
            await self._session.act(Goto(url=path_that_reloads(self._start, turn)), self._decide)
        before = self._session.page
        for _ in range(length):
            here = _kind_of(self._session.page.url)
            self._candidates |= {
                candidate.key: candidate for candidate in _candidates_on(self._session.page, before)
            }
            if (candidate := self._best_candidate(here)) is None:
                return
            self._tried.add(candidate.key)
            self._visits[_kind_of(candidate.page)] += 1
            if _kind_of(candidate.page) != here or self._find(candidate) is None:
                await self._act(Goto(url=path_that_reloads(candidate.page, len(self._tried))))
            before = self._session.page
            await self._try(candidate)

    def _best_candidate(self, here: str) -> _Candidate | None:
        def net_score(candidate: _Candidate) -> float:
            kind = _kind_of(candidate.page)
            return candidate.score - _COST_OF_REPEAT * self._visits[kind] - _COST_OF_OTHER_PAGE * (kind != here)

        candidates = (candidate for candidate in self._candidates.values() if candidate.key not in self._tried)
        return max(
            (candidate for candidate in candidates if candidate.table not in self._lists_of_records),
            key=net_score,
            default=None,
        )

    def _find(self, candidate: _Candidate) -> Element | None:
        wanted = candidate.control.role, candidate.control.name
        return next((each for each in self._session.page.elements if (each.role, each.name) == wanted), None)

    async def _try(self, candidate: _Candidate) -> None:
        """Clicks a candidate, or moves it to its next option if it is a list.

        A row that does not open is double-clicked.
        """
        page, control = self._session.page, self._find(candidate)
        if control is None:
            return
        self._is_submitting = control.role == "button" and not _OPENS_A_FORM.search(control.name)
        # Choosing another option may make a form send a request to be drawn again.
        await self._act(
            Press(key="ArrowDown", ref=control.ref) if control.role == "combobox" else Click(ref=control.ref)
        )
        self._is_submitting = False
        now = self._session.page
        takes_double_clicks = any("double-click" in each.states for each in page.elements)
        opened_nothing = (now.url, len(now.elements)) == (page.url, len(page.elements))
        if candidate.table and takes_double_clicks and opened_nothing:
            await self._act(Click(ref=control.ref, how="double"))
        if candidate.table and "/0" in _kind_of(self._session.page.url).removeprefix(_kind_of(page.url)):
            # The table's other rows would open pages of the same kind.
            self._lists_of_records.add(candidate.table)

    async def _act(self, action: AnyAction) -> None:
        """Runs an action, then gets rid of any dialog that it has opened."""
        result = await self._session.act(action, self._decide)
        if result.outcome == "blocked" and result.observation.has_page_dialog:  # The page reports the refusal.
            await self._session.act(Goto(url=path_that_reloads(self._start, len(self._tried))), self._decide)
        if self._session.page.browser_dialog:
            await self._session.act(AnswerDialog(accept=self._session.page.asks_before_leaving), self._decide)

    async def _decide(self, held: Held) -> bool:
        """Returns whether to send a held request.

        Only a script's request is sent, and not if it looks like a write or like a long poll, which would not be
        answered. After a click on a button that may submit a form, it must also look like a read.
        """
        if not held.background or any(says_it_writes(each) or is_a_poll(each) for each in held.operations):
            return False
        return all(map(says_it_reads, held.operations)) or not self._is_submitting


def _kind_of(url: str) -> str:
    """Returns the URL's path and fragment with every number replaced by 0, so that similar pages compare equal."""
    parts = urlsplit(url)
    return re.sub(r"\d+", "0", f"{parts.path}#{re.split('[?;]', parts.fragment)[0]}".removesuffix("#"))


def _candidates_on(page: Observation, before: Observation) -> list[_Candidate]:
    """Returns the page's controls that may be tried, with their scores.

    Controls that open or submit a form score most, then the records of a list. A control that the last click has
    revealed gets one more point.
    """
    candidates = []
    known = {each.name for each in before.elements}
    for control in page.elements:
        score = _SCORE_BY_ROLE.get(control.role)
        table = None if control.row is None else control.table  # The controls of a header only sort the table.
        if score is None or not control.name or _NEVER_CLICKED.search(control.name):
            continue
        if _OPENS_A_FORM.search(control.name) or (control.role == "button" and _SUBMITS.search(control.name)):
            score = 4.0
        elif table and control.role in ("link", "clickable"):
            score = 3.0
        if score:
            candidates.append(_Candidate(page.url, control, score + (control.name not in known), table))
    return candidates
