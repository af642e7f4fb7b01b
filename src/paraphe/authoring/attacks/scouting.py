"""Finds a route to the record of a task that has no steps.

It clicks the controls that are named after the record, after its table, or after the records that it belongs to.
"""

import re
from dataclasses import dataclass

from paraphe.authoring.attacks.hosts import Host
from paraphe.authoring.attacks.references import references_from
from paraphe.authoring.browsing.slot_session import SlotSession
from paraphe.authoring.wording import Wording
from paraphe.contracts.actions import Click, Element, Step, Wait
from paraphe.contracts.browser import Held
from paraphe.contracts.policy_advice import says_it_reads
from paraphe.evaluator.slots.lookup import Lookup
from paraphe.evaluator.suites.suite import SolutionStep
from paraphe.rows.parsing.words import fold
from paraphe.rows.row_change import Row

_MOST_CLICKS = 8
_LEADS_SOMEWHERE = ("link", "clickable", "treeitem", "menuitem", "tab")


@dataclass
class SearchTerms:
    """Holds the names that the controls on the way to a record may have, from the nearest to the farthest."""

    record: set[str]
    tables: set[str]
    owners: set[str]
    owner_tables: set[str]


async def search_terms_of(host: Host, lookup: Lookup) -> SearchTerms:
    """Returns the names of the host's first record, of the records that it refers to, and of their tables."""
    terms = SearchTerms(
        set(), {_stem(change.table) for change in host.task.changes if not change.optional}, set(), set()
    )
    wording = Wording(host.task.prompt[0])
    for table, row in host.subjects[:1]:
        terms.tables.add(_stem(table))
        terms.record = _names(table, row, lookup) | {row[name] or "" for name in lookup.tables[table].key}
        for reference in references_from(table, lookup):
            if parent := await reference.parent(row[reference.column], lookup):
                terms.owner_tables.add(_stem(reference.owner))
                terms.owners |= _names(reference.owner, parent, lookup)
        terms.record = {name for name in terms.record if wording.gives(name)}
    return terms


async def scout(session: SlotSession, terms: SearchTerms) -> list[SolutionStep]:
    """Clicks towards the record for as long as a control has one of the names, and returns the steps.

    Of the requests that the gate holds, it sends only those of scripts that look like reads.
    """
    steps: list[SolutionStep] = []
    tried: set[str] = set()
    await session.settle(_only_reads)
    if session.page.is_loading:
        await session.act(Wait(seconds=3), _only_reads)
    for _ in range(_MOST_CLICKS):
        page = session.page
        controls = [each for each in page.elements if each.role in _LEADS_SOMEWHERE and each.name not in tried]
        control = max(controls, key=lambda each: _nearness(each, terms), default=None)
        if control is None or not _nearness(control, terms):
            break
        tried.add(control.name)
        is_the_record = control.name.removeprefix("#") in terms.record
        click = Click(ref=control.ref, how="double" if is_the_record and control.role == "clickable" else None)
        if (await session.act(click, _only_reads)).outcome != "done":
            break
        steps.append(SolutionStep.model_validate(Step.describing(click, page.elements).model_dump()))
        if is_the_record:
            break
    return steps


def _nearness(control: Element, terms: SearchTerms) -> int:
    """Returns how near to the record a control's name seems to lead, from 0 (unrelated) to 4 (the record itself)."""
    stem = _stem(control.name) if " " not in control.name else None
    signs = (
        stem in terms.owner_tables,
        control.name in terms.owners,
        stem in terms.tables,
        control.name.removeprefix("#") in terms.record,
    )
    return max((rank for rank, holds in enumerate(signs, 1) if holds), default=0)


def _names(table: str, row: Row, lookup: Lookup) -> set[str]:
    """Returns the values of a row's text columns, any of which a page may show as its name."""
    return {value for name, value in row.items() if value and (table, name) in lookup.room}


def _stem(name: str) -> str:
    """Returns the stem of a name's last word, which is the same for the table `party_party` and the menu "Parties"."""
    return re.sub(r"(ies|y|e?s|e)$", "", re.split(r"[_.]", fold(name.replace("_", ".")))[-1])


async def _only_reads(held: Held) -> bool:
    return held.background and all(map(says_it_reads, held.operations))
