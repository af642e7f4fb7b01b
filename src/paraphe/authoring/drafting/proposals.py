"""Proposes entries for a target, from what an application was seen to do."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any
from urllib.parse import unquote, urlsplit

from paraphe.authoring.drafting import incidental
from paraphe.authoring.exchanges import Exchange
from paraphe.authoring.yaml_editing import Inline
from paraphe.contracts.browser import GateEvent, Rule
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.operations import Operation, fits
from paraphe.contracts.policy_advice import may_pass, narrowest_rule, says_it_reads, says_it_writes
from paraphe.contracts.target import Target
from paraphe.contracts.wire import origin_of
from paraphe.rows.row_change import RowChange

ID_IN_A_PATH = re.compile(r"(?<=/)[^/.]*\d[^/.]*(?=/|\.\w+$|$)(?<!/v\d)")
_POLL = re.compile(r"(^|[/._])(bus|poll|longpoll(ing)?)$")
_DRAWS_A_FORM = re.compile(r"/(new|edit)\.js$")


@dataclass(frozen=True)
class Proposal:
    """Holds an entry that could be added to a target, and the reason to show to the author."""

    place: tuple[str, ...]
    """These keys lead to where the entry goes in the target."""
    entry: Any
    reason: str
    is_likely: bool = True
    """This is true if the name of the table or the request bears the proposal out.

    Any other is written only if a person picks it.
    """


def is_a_poll(operation: Operation) -> bool:
    return _POLL.search(operation.name or operation.path.rstrip("/")) is not None


def to_ignore(login_rows: list[RowChange], exchanges: list[Exchange], ignore: Ignore) -> list[Proposal]:
    """Proposes the tables and the columns that the application seems to write for its own upkeep."""
    found: dict[tuple[str, str], Proposal] = {}
    sightings = [("logging in", login_rows)]
    sightings += [("reading", each.rows) for each in exchanges if all(map(says_it_reads, each.operations))]
    sightings += [("saving", each.rows) for each in exchanges]
    for occasion, rows in sightings:
        candidates = (each for row in rows for each in _ignore_candidates(row, ignore, occasion))
        for kind, name, is_likely in candidates:
            found.setdefault(
                (kind, name), Proposal(("ignore", kind), name, f"written by {occasion}", is_likely)
            )
    return list(found.values())


def _ignore_candidates(row: RowChange, ignore: Ignore, occasion: str) -> Iterator[tuple[str, str, bool]]:
    """Yields the table or the columns of a changed row that the target could ignore.

    Each comes as the list of `ignore` to extend, the name to add, and whether to add it without a person picking it.
    No verdict checks what is ignored. So a row that a save wrote gives only housekeeping tables, such as sessions,
    and columns such as `updated_at`.
    """
    table, is_login, is_save = row.table, occasion == "logging in", occasion == "saving"
    if ignore.table(table):
        return
    if incidental.may_be_upkeep(table):
        yield "tables", table, incidental.is_upkeep(table) or not is_save
        return
    if row.operation != "update" and not is_save:
        yield "tables", table, is_login or incidental.is_history(table)
    for name in row.changed:
        if ignore.column(table, name):
            continue
        if incidental.is_stamp(name, (row.before or {})[name], (row.after or {})[name]):
            yield "columns", name if incidental.is_stamp(name) else f"{table}.{name}", True
        elif not is_save:
            yield "columns", f"{table}.{name}", is_login


def with_ignored(ignore: Ignore, proposals: list[Proposal]) -> Ignore:
    """Returns `ignore` with the proposed tables and columns added."""
    more = {
        kind: [*getattr(ignore, kind), *(each.entry for each in proposals if each.place == ("ignore", kind))]
        for kind in ("tables", "columns")
    }
    return ignore.model_copy(update=more)


def is_a_write(exchange: Exchange, ignore: Ignore) -> bool:
    """Returns whether an exchange must be treated as a write.

    It must if it changed a row that counts, sent a form, is named like a write, or was not sent and is no long
    poll.
    """

    def counts(row: RowChange) -> bool:
        is_watched = row.operation != "update" or any(
            not ignore.column(row.table, name) for name in row.changed
        )
        return is_watched and not ignore.table(row.table)

    if any(map(counts, exchange.rows)):
        return True
    if exchange.held and exchange.held.method == "WEBSOCKET":
        return False
    is_unsent = not exchange.was_sent and not all(map(is_a_poll, exchange.operations))
    is_a_form = bool(exchange.operations) and not exchange.background
    return is_unsent or is_a_form or any(map(says_it_writes, exchange.operations))


def read_rules(exchanges: list[Exchange], ignore: Ignore) -> list[Proposal]:
    """Proposes a `read` rule for each request that a script sent and that changed no row.

    No rule passes a write that was seen.
    """
    writes = [each for exchange in exchanges if is_a_write(exchange, ignore) for each in exchange.operations]
    found: dict[str, Proposal] = {}
    for exchange in exchanges:
        for operation in exchange.operations if not is_a_write(exchange, ignore) else ():
            rules = (
                rule for rule in _rules_for(operation) if not any(may_pass(rule, write) for write in writes)
            )
            if rule := next(rules, None):
                is_likely = says_it_reads(operation) or _DRAWS_A_FORM.search(operation.path) is not None
                reason = "changed no row that counts"
                reason = reason if exchange.was_sent else "a long poll, which was not sent"
                proposal = Proposal(("policy", "rules"), _written(rule), reason, is_likely)
                found.setdefault(rule.model_dump_json(), proposal)
    return list(found.values())


def _rules_for(operation: Operation) -> list[Rule]:
    """Returns the rules that would pass an operation: one that also serves other records and models, then the narrowest."""
    narrow = narrowest_rule(operation)
    if narrow is None:
        return []
    broad = narrow.model_copy(update={"path": ID_IN_A_PATH.sub("*", narrow.path)})
    parts = (operation.name or "").split(".")
    if len(parts) > 3:
        broad.operation = [f"{parts[0]}.*.{parts[-1]}"]
    return [rule for rule in (broad, narrow) if fits(rule, operation)]


def _written(rule: Rule) -> Inline:
    """Returns a rule as a target file writes it."""
    entry = Inline(rule.model_dump(exclude_defaults=True))
    if rule.operation:
        entry["operation"] = rule.operation[0]
        del entry["method"]
    return entry


def links_that_write(exchanges: list[Exchange], ignore: Ignore) -> list[Proposal]:
    """Proposes a `confirm` rule for each page whose GET changed rows."""
    pages = {each.page for each in exchanges if each.page and not each.operations and is_a_write(each, ignore)}
    paths = sorted({ID_IN_A_PATH.sub("*", unquote(urlsplit(page).path)) for page in pages})
    reason = "rows changed on the way to this page. If its link redirects, write the link's own path"
    return [
        Proposal(("policy", "rules"), Inline(action="confirm", method="GET", path=path), reason, False)
        for path in paths
    ]


def asset_origins(events: list[GateEvent], target: Target) -> list[Proposal]:
    """Proposes each origin from which a page tried to load an asset, and was blocked."""
    blocked = [
        each for each in events if (each.type, each.kind, each.method) == ("blocked", "subresource", "GET")
    ]
    origins = sorted({origin_of(each.url) or "" for each in blocked} - {"", *target.policy.asset_origins})
    reason = "pages load from it. A page could also leak data to it"
    return [Proposal(("policy", "asset_origins"), origin, reason, False) for origin in origins]
