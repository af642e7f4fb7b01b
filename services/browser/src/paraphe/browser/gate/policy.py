"""What to do with a request. No I/O here."""

from typing import Literal

from paraphe.browser.gate.naming import STORED_DOCUMENT
from paraphe.browser.gate.proxy import Request
from paraphe.contracts.browser import Rule, SessionRequest
from paraphe.contracts.operations import BODY, Operation, field_key, fits, may_fit

Ruling = Literal["pass", "block", "forbid", "drop", "confirm", "allow", "read"]
_STRICTEST_FIRST: tuple[Ruling, ...] = ("forbid", "drop", "confirm", "allow", "read", "pass")
_SAFE_METHODS = {"GET", "HEAD", "OPTIONS"}


def rule_on(request: Request, operations: list[Operation], session: SessionRequest) -> Ruling:
    """A request goes as a whole, so it gets the strictest ruling of its operations."""
    if request.origin not in session.allowed_origins:
        return "pass" if _is_asset(request, operations, session) else "block"
    rulings = {rule_on_operation(request, operation, session.policy.rules) for operation in operations}
    ruling = _strictest(rulings or {"confirm"})
    # Nobody asked for a speculative load, so nobody is asked about one that writes.
    return "drop" if ruling == "confirm" and "prefetch" in request.header("sec-purpose") else ruling


def rule_on_operation(request: Request, operation: Operation, rules: list[Rule]) -> Ruling:
    matched = {ruling for rule in rules if (ruling := _apply(rule, operation))}
    if _is_plain_read(request, operation):
        return _strictest(matched - {"read"} | {"pass"})
    return _strictest(matched or {"confirm"})


def _strictest(rulings: set[Ruling]) -> Ruling:
    return min(rulings, key=_STRICTEST_FIRST.index)


def _is_plain_read(request: Request, operation: Operation) -> bool:
    is_safe = {operation.method, *operation.other_methods} <= _SAFE_METHODS
    return is_safe and not (request.body or request.header("upgrade") or operation.is_mutation)


def _is_asset(request: Request, operations: list[Operation], session: SessionRequest) -> bool:
    if request.origin not in session.policy.asset_origins or request.is_document or request.method != "GET":
        return False
    return all(_is_plain_read(request, each) and not each.other_methods for each in operations)


def _apply(rule: Rule, operation: Operation) -> Ruling | None:
    if rule.action == "allow":
        return "allow" if fits(rule, operation) else None
    if rule.action == "read":
        return "read" if fits(rule, operation) and _can_be_a_read(rule, operation) else None
    other_routes = rule.action != "drop"
    if may_fit(rule, operation, other_routes):
        return rule.action
    # The rule cannot be checked on a call whose name is unknown, so a person looks at it.
    name_is_unknown = operation.doubt or (operation.name is None and BODY in operation.fields)
    if rule.operation and name_is_unknown and rule.action != "drop":
        return "confirm" if may_fit(rule.model_copy(update={"operation": None}), operation) else None
    return None


def _can_be_a_read(rule: Rule, operation: Operation) -> bool:
    """A mutation says that it writes. Only a rule that names it as one can say otherwise."""
    if operation.doubt and not _pins_stored_document(rule, operation):
        return False
    if not operation.is_mutation:
        return True
    patterns = [pattern for pattern in rule.operation or () if pattern.startswith("mutation")]
    return bool(patterns) and fits(rule.model_copy(update={"operation": patterns}), operation)


def _pins_stored_document(rule: Rule, operation: Operation) -> bool:
    """The gate cannot read a document that the server holds, but a rule can name it by its id."""
    ids = {name for name in operation.fields if field_key(name) in STORED_DOCUMENT}
    has_text = any(field_key(name) in ("query", "operations") for name in operation.fields)
    return bool(ids) and ids <= rule.fields.keys() and not has_text
