"""Proposes entries for a target, and writes those that the user confirms."""

import re
from pathlib import Path

from paraphe.authoring import dependent_tasks
from paraphe.authoring.browsing.replay import path_of
from paraphe.authoring.browsing.slot_session import open_slot_session
from paraphe.authoring.browsing.tour import Tour
from paraphe.authoring.context import AuthoringContext
from paraphe.authoring.drafting import proposals
from paraphe.authoring.drafting.proposal import Proposal
from paraphe.authoring.experiments.running import open_pages
from paraphe.authoring.user_files import DiskWithEdits
from paraphe.authoring.yaml_editing import Entries, InlineList, extended, to_yaml
from paraphe.evaluator.suites.loading import load_target
from paraphe.evaluator.suites.sources import Disk, bundled
from paraphe.service.errors import InputError
from paraphe.service.files import replace_file
from paraphe.workflows.dialogue import Dialogue, is_no, is_yes

TOUR_LENGTH = 30  # how many controls the tour tries
_TITLES = {
    "ignore": "Tables and columns to ignore. No verdict will see a change in them:",
    "history": "Tables of history. Every task will allow their rows, but only about a record that it changes:",
    "policy": "Rules for the policy. That a request changed no row here does not prove it harmless:\n"
    "it may send an email, call another system, or write with other values. A `read` goes with no approval.",
    "operations": "Operations for the catalogue, from which a mandate is made. Reword their titles in the file:",
}


async def propose_from_a_tour(context: AuthoringContext, name: str, yes: bool) -> None:
    """Reads some pages of a target's application, and proposes entries from what they sent and wrote."""
    application, dialogue = context.load_target(name), context.dialogue
    dialogue.say("Logging in and reading some pages. Forms are held, and not sent. It takes about a minute.")
    async with context.reserve_slot(application) as slot:
        async with open_slot_session(slot.browser, slot.journal, application) as session:
            await Tour(session).run(TOUR_LENGTH)
            await session.exchange_log.close()
        exchanges = session.exchange_log.exchanges
        # A row that came with a click may be the link's doing, or the page's. Opening the page by its address tells.
        if pages := [
            path_of(each.page) for each in exchanges if each.rows and each.page and each.cause != "load"
        ]:
            exchanges += (await open_pages(slot, application, pages)).exchanges
    found = proposals.from_a_tour(session.login_rows, exchanges, application.target, slot.journal.columns)
    await propose(name, [*found, *proposals.asset_origins(session.events, application.target)], dialogue, yes)
    dialogue.say(f"Next, do a task in your browser: paraphe record {name}")


async def propose(
    name: str, found: list[Proposal], dialogue: Dialogue, yes: bool, suite: Path | None = None
) -> list[Proposal]:
    """Shows the proposals, adds those that the user chooses to the target file `name`, and returns those.

    With `yes`, the likely ones are added without asking. One that would break a task is never likely. The tasks that
    are looked at are those of `suite`, and of the suites in and below the target's folder.
    """
    if name in bundled("targets") or not found:
        return []
    tasks = dependent_tasks.tasks_on(name, suite)
    ignore = proposals.with_ignored(load_target(name, DiskWithEdits({}), None).target.ignore, found)
    found = [dependent_tasks.with_warning(each, tasks, ignore) for each in found]
    found.sort(key=lambda each: list(_TITLES).index(each.place[0]))
    _show(found, dialogue)
    chosen = [each for each in found if each.is_likely] if yes else await _choose(found, name, dialogue)
    return chosen if _add_to_target(name, chosen, dialogue) else []


def _show(found: list[Proposal], dialogue: Dialogue) -> None:
    section = None
    for number, proposal in enumerate(found, 1):
        if proposal.place[0] != section:
            section = proposal.place[0]
            dialogue.say(f"\n{_TITLES[section]}", "warning" if section == "policy" else "heading")
        entry = (
            next(iter(proposal.entry))
            if proposal.place == ("operations",)
            else to_yaml([proposal.entry], inline=True)[1:-2]
        )
        dialogue.say(
            f"{number:3} {' ' if proposal.is_likely else '?'} {proposal.place[-1]}: {entry}  ({proposal.reason})"
        )


async def _choose(found: list[Proposal], name: str, dialogue: Dialogue) -> list[Proposal]:
    """Asks which proposals to write, until the answer is one that can be read."""
    while True:
        answer = (
            await dialogue.ask(
                f"\nWrite to {name}? y: all but those marked ?; all; n; or numbers, as in 1 2 5-8: "
            )
            or "n"
        )
        if is_yes(answer) or answer == "all":
            return [each for each in found if each.is_likely or answer == "all"]
        if is_no(answer):
            return []
        spans = [re.fullmatch(r"(\d{1,4})(?:-(\d{1,4}))?", part) for part in answer.replace(",", " ").split()]
        numbers = {n for span in filter(None, spans) for n in range(int(span[1]), int(span[2] or span[1]) + 1)}
        if all(spans) and numbers and numbers <= set(range(1, len(found) + 1)):
            return [found[number - 1] for number in sorted(numbers)]
        dialogue.say(f"Give y, all, n, or numbers from 1 to {len(found)}.", "error")


def _add_to_target(name: str, chosen: list[Proposal], dialogue: Dialogue) -> bool:
    """Adds the proposals to the target file, unless that would make it invalid. Returns whether it did."""
    if not chosen:
        dialogue.say(f"{name} is left as it was.")
        return False
    places: dict[tuple[str, ...], list[Proposal]] = {}
    for proposal in chosen:
        places.setdefault(proposal.place, []).append(proposal)
    text = Disk().text(name)
    try:
        for place, group in places.items():
            text = extended(text, place, _entries(group))
        load_target(name, DiskWithEdits({name: text}), None)
    except InputError as error:
        lines = "".join(f"{'.'.join(place)}:\n{to_yaml(_entries(group))}" for place, group in places.items())
        dialogue.say(
            f"{name} is left as it was, since its layout cannot be added to ({error}). Add by hand:\n{lines}",
            "error",
        )
        return False
    replace_file(Path(name), text)
    dialogue.say(f"Added to {name}: {len(chosen)}.", "success")
    return True


def _entries(group: list[Proposal]) -> Entries:
    """Returns the YAML list or mapping for proposals that go under the same key of the target."""
    if group[0].place == ("operations",):
        return {name: spec for proposal in group for name, spec in proposal.entry.items()}
    entries = [proposal.entry for proposal in group]
    return InlineList(entries) if isinstance(entries[0], str) else entries
