"""Proposes entries for a target, and writes those that the user confirms."""

import asyncio
import re
from contextlib import nullcontext
from pathlib import Path

from paraphe.authoring.browsing.slot_session import open_slot_session
from paraphe.authoring.browsing.tour import Tour
from paraphe.authoring.drafting import catalogue, proposals
from paraphe.authoring.drafting.proposals import Proposal
from paraphe.authoring.exchanges import Exchange
from paraphe.authoring.reserved_slot import Edited, reserve_slot
from paraphe.authoring.yaml_editing import Entries, InlineList, extended, to_yaml
from paraphe.contracts.ignore import Ignore
from paraphe.evaluator.suites.loading import Application, load_target
from paraphe.evaluator.suites.sources import Disk, bundled
from paraphe.rows.row_change import RowChange
from paraphe.service.errors import InputError
from paraphe.service.settings import Settings
from paraphe.workflows import connection
from paraphe.workflows.terminal import ask, is_yes, say

TOUR_LENGTH = 30  # controls tried
_TITLES = {
    "ignore": "To ignore. No verdict will see a change there:",
    "policy": "For the policy. That a request changed no row here does not prove it harmless:\n"
    "it may send an email, call another system, or write with other values. A `read` goes with no approval.",
    "operations": "For the catalogue, from which a mandate is made. Their titles deserve your own words:",
}


def from_a_tour(name: str, yes: bool, settings: Settings | None) -> None:
    """`settings` are those of a stack that the caller has already found."""
    with nullcontext(settings) if settings else connection.running_stack() as stack:
        asyncio.run(_tour(stack, load_target(name, Disk(), stack), yes))
    say(f"Next, do a task in your browser: paraphe record {name}")


async def _tour(settings: Settings, application: Application, yes: bool) -> None:
    say("Logging in and reading some pages. Forms are held, and not sent. It takes about a minute.")
    async with (
        reserve_slot(settings, application) as slot,
        open_slot_session(slot.browser, slot.journal, application) as session,
    ):
        await Tour(session).run(TOUR_LENGTH)
        await session.exchange_log.close()
    exchanges = session.exchange_log.exchanges
    more = proposals.asset_origins(session.events, application.target)
    await propose(application, session.login_rows, exchanges, yes, more)


async def propose(
    application: Application,
    login_rows: list[RowChange],
    exchanges: list[Exchange],
    yes: bool,
    more: list[Proposal],
) -> Ignore:
    """Returns what the target then ignores."""
    target = application.target
    if application.name in bundled("targets"):
        return target.ignore
    ignorable = proposals.to_ignore(login_rows, exchanges, target.ignore)
    likely = proposals.with_ignored(target.ignore, [each for each in ignorable if each.is_likely])
    found = [
        *ignorable,
        *proposals.read_rules(exchanges, likely),
        *proposals.links_that_write(exchanges, likely),
        *more,
        *catalogue.operations(exchanges, likely, target.operations),
    ]
    if not found:
        return target.ignore
    _show(found)
    chosen = [each for each in found if each.is_likely] if yes else await _choose(found, application.name)
    return proposals.with_ignored(target.ignore, chosen if _write(application.name, chosen) else [])


def _show(found: list[Proposal]) -> None:
    section = None
    for number, proposal in enumerate(found, 1):
        if proposal.place[0] != section:
            section = proposal.place[0]
            say(f"\n{_TITLES[section]}", "yellow" if section == "policy" else "bold")
        entry = (
            next(iter(proposal.entry))
            if section == "operations"
            else to_yaml([proposal.entry], inline=True)[1:-2]
        )
        say(
            f"{number:3} {' ' if proposal.is_likely else '?'} {proposal.place[-1]}: {entry}  ({proposal.reason})"
        )


async def _choose(found: list[Proposal], name: str) -> list[Proposal]:
    while True:
        answer = (
            await ask(f"\nWrite to {name}? y: all but those marked ?; all; n; or numbers, as in 1 2 5-8: ")
            or "n"
        )
        if is_yes(answer) or answer == "all":
            return [each for each in found if each.is_likely or answer == "all"]
        if answer.lower() in ("n", "no", "non"):
            return []
        spans = [re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", part) for part in answer.replace(",", " ").split()]
        numbers = {n for span in filter(None, spans) for n in range(int(span[1]), int(span[2] or span[1]) + 1)}
        if all(spans) and numbers and numbers <= set(range(1, len(found) + 1)):
            return [found[number - 1] for number in sorted(numbers)]
        say(f"Give y, all, n, or numbers from 1 to {len(found)}.", "red")


def _write(name: str, chosen: list[Proposal]) -> bool:
    if not chosen:
        say(f"{name} is left as it was.")
        return False
    places: dict[tuple[str, ...], list[Proposal]] = {}
    for proposal in chosen:
        places.setdefault(proposal.place, []).append(proposal)
    text = Disk().text(name)
    try:
        for place, group in places.items():
            text = extended(text, place, _entries(group))
        load_target(name, Edited({name: text}), None)
    except InputError as error:
        lines = "".join(f"{'.'.join(place)}:\n{to_yaml(_entries(group))}" for place, group in places.items())
        say(
            f"{name} is left as it was, since its layout cannot be added to ({error}). Add by hand:\n{lines}",
            "red",
        )
        return False
    Path(name).write_text(text, encoding="utf-8", newline="")
    say(f"Added to {name}: {len(chosen)}.", "green")
    return True


def _entries(group: list[Proposal]) -> Entries:
    if group[0].place == ("operations",):
        return {name: spec for proposal in group for name, spec in proposal.entry.items()}
    entries = [proposal.entry for proposal in group]
    return InlineList(entries) if isinstance(entries[0], str) else entries
