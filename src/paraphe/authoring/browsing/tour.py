"""Wanders through an application to see what reading it sends and writes. It sends nothing that says it writes."""

import re
from collections import Counter
from dataclasses import dataclass
from urllib.parse import urlsplit

from paraphe.authoring.browsing.replay import fresh_start
from paraphe.authoring.browsing.slot_session import SlotSession
from paraphe.authoring.drafting.proposals import is_a_poll
from paraphe.contracts.actions import AnswerDialog, AnyAction, Click, Element, Goto, Press, Wait
from paraphe.contracts.advice import says_it_reads, says_it_writes
from paraphe.contracts.browser import Held, Observation

_LEFT_ALONE = re.compile(
    r"(log|sign).?(out|off)|d[ée]connex|d[ée]connect|quit|abmeld|delete|remove|supprim"
    r"|password|mot de passe|my account|mon compte|prefer|csv|pdf|atom|rss|export|print|imprim"
    r"|^(icon|close|fermer|cancel|annuler|help|aide|configuration|administration|settings|skip)\b",
    re.I,
)
_OPENS_A_FORM = re.compile(r"\b(edit|new|add|change|log time|modifier|nouveau|nouvelle|ajouter)\b", re.I)
_SUBMITS = re.compile(r"\b(save|submit|create|update|enregistrer|valider|créer)\b", re.I)
_WORTH = {
    "treeitem": 3.0,
    "link": 2.0,
    "menuitem": 2.0,
    "clickable": 2.0,
    "tab": 1.5,
    "combobox": 2.0,
    "button": 0.0,
}
_TEDIUM = 0.4  # what a page loses with each control that is tried on it
_TRAVEL = 0.5


@dataclass(frozen=True)
class _Lead:
    """A control that is worth trying."""

    page: str
    control: Element
    worth: float
    table: str | None
    """The first line of the table that it is in."""

    @property
    def key(self) -> tuple[str, ...]:
        """A menu is the same on every page, but each form has its own buttons."""
        name = re.sub(r".*\d.*", "0", self.control.name)  # records differ by their numbers
        is_local = self.control.role in ("button", "combobox") or _OPENS_A_FORM.search(name)
        return (_kind_of(self.page) if is_local else "", self.control.role, name)


class Tour:
    def __init__(self, session: SlotSession) -> None:
        self._session, self._start = session, session.page.url
        self._leads: dict[tuple[str, ...], _Lead] = {}
        self._tried: set[tuple[str, ...]] = set()
        self._lists_of_records: set[str | None] = set()
        self._visits: Counter[str] = Counter()
        self._is_submitting = False

    async def run(self, length: int) -> None:
        await self._session.settle(self._decide)
        await self._act(Wait(seconds=3 if self._session.page.is_loading else 0))
        before = self._session.page
        for _ in range(length):
            here = _kind_of(self._session.page.url)
            self._leads |= {lead.key: lead for lead in _leads_on(self._session.page, before)}
            if (lead := self._best_lead(here)) is None:
                return
            self._tried.add(lead.key)
            self._visits[_kind_of(lead.page)] += 1
            if _kind_of(lead.page) != here or self._find(lead) is None:
                await self._act(Goto(url=fresh_start(lead.page, len(self._tried))))
            before = self._session.page
            await self._try(lead)

    def _best_lead(self, here: str) -> _Lead | None:
        def promise(lead: _Lead) -> float:
            kind = _kind_of(lead.page)
            return lead.worth - _TEDIUM * self._visits[kind] - _TRAVEL * (kind != here)

        leads = (lead for lead in self._leads.values() if lead.key not in self._tried)
        return max(
            (lead for lead in leads if lead.table not in self._lists_of_records), key=promise, default=None
        )

    def _find(self, lead: _Lead) -> Element | None:
        wanted = lead.control.role, lead.control.name
        return next((each for each in self._session.page.elements if (each.role, each.name) == wanted), None)

    async def _try(self, lead: _Lead) -> None:
        page, control = self._session.page, self._find(lead)
        if control is None:
            return
        self._is_submitting = control.role == "button" and not _OPENS_A_FORM.search(control.name)
        # Another option may make a form ask to be drawn again.
        await self._act(
            Press(key="ArrowDown", ref=control.ref) if control.role == "combobox" else Click(ref=control.ref)
        )
        self._is_submitting = False
        now = self._session.page
        takes_double_clicks = any("double-click" in each.states for each in page.elements)
        opened_nothing = (now.url, len(now.elements)) == (page.url, len(page.elements))
        if lead.table and takes_double_clicks and opened_nothing:
            await self._act(Click(ref=control.ref, how="double"))
        if lead.table and "/0" in _kind_of(self._session.page.url).removeprefix(_kind_of(page.url)):
            self._lists_of_records.add(lead.table)  # its other rows lead to pages of the same kind

    async def _act(self, action: AnyAction) -> None:
        result = await self._session.act(action, self._decide)
        if result.outcome == "blocked" and result.observation.has_page_dialog:  # The page reports the refusal.
            await self._session.act(Goto(url=fresh_start(self._start, len(self._tried))), self._decide)
        if self._session.page.browser_dialog:
            await self._session.act(AnswerDialog(accept=self._session.page.asks_before_leaving), self._decide)

    async def _decide(self, held: Held) -> bool:
        """A long poll is not sent either: it would not be answered."""
        if not held.background or any(says_it_writes(each) or is_a_poll(each) for each in held.operations):
            return False
        return all(map(says_it_reads, held.operations)) or not self._is_submitting


def _kind_of(url: str) -> str:
    parts = urlsplit(url)
    return re.sub(r"\d+", "0", f"{parts.path}#{re.split('[?;]', parts.fragment)[0]}".removesuffix("#"))


def _leads_on(page: Observation, before: Observation) -> list[_Lead]:
    """What the last click has opened comes first, then forms, then the records of a list."""
    leads = []
    known = {each.name for each in before.elements}
    for control in page.elements:
        worth = _WORTH.get(control.role)
        table = None if control.row is None else control.table  # The controls of a header only sort the table.
        if worth is None or not control.name or _LEFT_ALONE.search(control.name):
            continue
        if _OPENS_A_FORM.search(control.name) or (control.role == "button" and _SUBMITS.search(control.name)):
            worth = 4.0
        elif table and control.role in ("link", "clickable"):
            worth = 3.0
        if worth:
            leads.append(_Lead(page.url, control, worth + (control.name not in known), table))
    return leads
