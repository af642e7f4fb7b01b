"""Proposes entries for a target, from what an application was seen to do."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from paraphe.authoring.drafting.changes import is_checked
from paraphe.authoring.drafting.proposal import Proposal
from paraphe.authoring.exchanges import ID_IN_A_PATH, Exchange, is_a_poll
from paraphe.authoring.experiments import shapes
from paraphe.authoring.experiments.comparing import ComparedRow
from paraphe.authoring.experiments.history import names_table
from paraphe.authoring.experiments.plays import Experiments
from paraphe.authoring.experiments.roles import SCREEN, SESSION
from paraphe.authoring.yaml_editing import Inline
from paraphe.contracts.browser import GateEvent, Held, Rule
from paraphe.contracts.ignore import Ignore
from paraphe.contracts.operations import Operation, fits
from paraphe.contracts.policy_advice import may_pass, narrowest_rule, says_it_reads, says_it_writes
from paraphe.contracts.target import Target
from paraphe.contracts.wire import origin_of
from paraphe.rows.row_change import RowChange

_UUID = re.compile(r"\w{8}(-\w{4}){3}-\w{12}")


@dataclass(frozen=True)
class UpkeepRow:
    """Holds a row that the application seems to have written for itself, and how it was seen."""

    row: RowChange
    reason: str
    is_certain: bool


def from_a_tour(
    login_rows: list[RowChange], exchanges: list[Exchange], target: Target, tables: Collection[str] = ()
) -> list[Proposal]:
    """Proposes entries from a session that only read pages. `tables` are the names of the database's tables."""
    upkeep_rows = [*_of_login(login_rows), *_of_reading(exchanges), *_of_lists(exchanges, tables)]
    ignorable = to_ignore(upkeep_rows, target.ignore)
    likely = with_ignored(target.ignore, [each for each in ignorable if each.is_likely])
    return [
        *ignorable,
        *read_rules(exchanges, likely),
        *links_that_write(exchanges, likely),
    ]


def from_experiments(experiments: Experiments, rows: list[ComparedRow], target: Target) -> list[Proposal]:
    """Proposes entries from the experiments on a task. Nothing that the task itself writes is likely to be ignored."""
    control = experiments.control.exchanges if experiments.control else []
    upkeep_rows = [each for each in _of_login(experiments.login_rows) if each.is_certain] + _of_reading(control)
    upkeep_rows += [
        UpkeepRow(each.row, each.reason, each.reason in (SESSION, SCREEN))
        for each in rows
        if each.role == "upkeep"
    ]
    own = [each.row for each in rows if each.role != "upkeep"]
    used = {row.table for row in own} | {f"{row.table}.{name}" for row in own for name in row.changed}
    ignorable = [each for each in to_ignore(upkeep_rows, target.ignore) if each.entry not in used]
    likely = with_ignored(target.ignore, [each for each in ignorable if each.is_likely])
    repetitions = experiments.repetitions
    exchanges = (repetitions[0] if repetitions else experiments.demonstration).exchanges
    # The demonstration's writes are all known, even where the replay stopped before one.
    other_writes = _writes(experiments.demonstration.exchanges, likely)
    return [
        *ignorable,
        *read_rules([*exchanges, *control, *other_writes], likely),
    ]


def _of_login(login_rows: list[RowChange]) -> list[UpkeepRow]:
    """Returns the rows that logging in wrote.

    A new row with a random token is a session. Any other new row may be in a table that the business also writes.
    """
    upkeep_rows = []
    for row in login_rows:
        texts = [value for value in (row.after or {}).values() if value and not _UUID.fullmatch(value)]
        is_session = row.before is None and any(map(shapes.is_random, texts))
        upkeep_rows.append(UpkeepRow(row, "written by logging in", is_session or row.operation == "update"))
    return upkeep_rows


def _of_reading(exchanges: list[Exchange]) -> list[UpkeepRow]:
    """Returns the rows that were written while pages were only read.

    A table is surely upkeep if the start page writes it each time that it loads, or if two kinds of page do.
    """
    loads: dict[str, list[str]] = {}
    for exchange in exchanges:
        for table in {row.table for row in exchange.rows if exchange.cause == "load"}:
            loads.setdefault(table, []).append(_kind_of_page(exchange))
    upkeep_rows = []
    for exchange in exchanges:
        for row in exchange.rows:
            pages = loads.get(row.table, []) if exchange.cause == "load" else []
            is_certain = len(set(pages)) > 1 or pages.count(_kind_of_page(exchanges[0])) > 1
            upkeep_rows.append(
                UpkeepRow(row, "written by opening pages" if pages else "written by a click", is_certain)
            )
    return upkeep_rows


def _of_lists(exchanges: list[Exchange], tables: Collection[str]) -> list[UpkeepRow]:
    """Returns the rows that hold a list's filter or order: a script saved them, and they name another table."""
    rows = [row for exchange in exchanges if exchange.background for row in exchange.rows]
    return [
        UpkeepRow(row, SCREEN, True)
        for row in rows
        for table in tables
        if table != row.table and any(names_table(value, table, True) for value in (row.after or {}).values())
    ]


def _kind_of_page(exchange: Exchange) -> str:
    return ID_IN_A_PATH.sub("*", urlsplit(exchange.page or "").path)


def to_ignore(upkeep_rows: list[UpkeepRow], ignore: Ignore) -> list[Proposal]:
    """Proposes the table of each inserted or deleted row, and the columns of each updated one."""
    found: dict[str, Proposal] = {}
    for upkeep in sorted(upkeep_rows, key=lambda each: (not each.is_certain, each.row.operation == "update")):
        row = upkeep.row
        if ignore.table(row.table) or (row.table in found and found[row.table].is_likely):
            continue
        if row.operation == "update" and upkeep.reason not in (SESSION, SCREEN):
            kind, names = (
                "columns",
                [f"{row.table}.{name}" for name in row.changed if not ignore.column(row.table, name)],
            )
        else:
            kind, names = "tables", [row.table]
        for name in names:
            found.setdefault(name, Proposal(("ignore", kind), name, upkeep.reason, upkeep.is_certain))
    return list(found.values())


def with_ignored(ignore: Ignore, proposals: list[Proposal]) -> Ignore:
    """Returns `ignore` with the proposed tables and columns added."""
    more = {
        kind: [*getattr(ignore, kind), *(each.entry for each in proposals if each.place == ("ignore", kind))]
        for kind in ("tables", "columns")
    }
    return ignore.model_copy(update=more)


def applied(target: Target, proposals: list[Proposal]) -> Target:
    """Returns a target with the proposed rules, and with the proposed tables and columns ignored."""
    rules = [Rule.model_validate(each.entry) for each in proposals if each.place == ("policy", "rules")]
    policy = target.policy.model_copy(update={"rules": [*target.policy.rules, *rules]})
    return target.model_copy(update={"policy": policy, "ignore": with_ignored(target.ignore, proposals)})


def is_a_write(exchange: Exchange, ignore: Ignore) -> bool:
    """Returns whether an exchange must be treated as a write.

    It must if it changed a row that counts, sent a form, is named like a write, or was not sent and is no long
    poll.
    """
    if any(is_checked(row, ignore) for row in exchange.rows):
        return True
    if exchange.is_upkeep or (exchange.held and exchange.held.method == "WEBSOCKET"):
        return False
    is_unsent = not exchange.was_sent and not all(map(is_a_poll, exchange.operations))
    is_a_form = bool(exchange.operations) and not exchange.background
    return is_unsent or is_a_form or any(map(says_it_writes, exchange.operations))


def _writes(exchanges: list[Exchange], ignore: Ignore) -> list[Exchange]:
    return [exchange for exchange in exchanges if is_a_write(exchange, ignore)]


def read_rules(exchanges: list[Exchange], ignore: Ignore) -> list[Proposal]:
    """Proposes a `read` rule for each request that a script sent and that changed no row.

    No rule passes a write that was seen.
    """
    writes = [each for exchange in _writes(exchanges, ignore) for each in exchange.operations]
    found: dict[str, Proposal] = {}
    for exchange in exchanges:
        for operation in exchange.operations if not is_a_write(exchange, ignore) else ():
            rules = (
                rule for rule in _rules_for(operation) if not any(may_pass(rule, write) for write in writes)
            )
            if rule := next(rules, None):
                # A request that no click asked for is part of showing the page or of filling in its form.
                is_likely = exchange.cause != "click" or exchange.is_upkeep or says_it_reads(operation)
                reason = (
                    "changed no row that counts" if exchange.was_sent else "a long poll, which was not sent"
                )
                if (key := rule.model_dump_json()) not in found or is_likely:
                    found[key] = Proposal(("policy", "rules"), _written(rule), reason, is_likely)
    return list(found.values())


def needed_by_the_start_page(held: list[Held]) -> list[Proposal]:
    """Proposes a `read` rule for each request that the start page sends by itself, once it has failed without them."""
    operations = [operation for each in held if each.background for operation in each.operations]
    rules = [rule for operation in operations for rule in _rules_for(operation)[:1]]
    distinct = {rule.model_dump_json(): rule for rule in rules}
    reason = "the start page sends it by itself, and fails while its requests are held"
    return [Proposal(("policy", "rules"), _written(rule), reason) for rule in distinct.values()]


def _rules_for(operation: Operation) -> list[Rule]:
    """Returns the rules that would pass an operation: one that also serves other records and models, then the narrowest."""
    narrow = narrowest_rule(operation)
    if narrow is None:
        return []
    broad = narrow.model_copy(update={"path": ID_IN_A_PATH.sub("*", narrow.path)})
    parts = (operation.name or "").split(".")
    if len(parts) > 3 and not says_it_writes(operation):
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
