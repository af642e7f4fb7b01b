"""Decides what the gate does with a request. This module does no I/O."""

from typing import Literal

from paraphe.browser.gate.operation_names import STORED_DOCUMENT
from paraphe.browser.gate.proxy import Request
from paraphe.contracts.browser import Rule, SessionRequest
from paraphe.contracts.operations import BODY, Operation, field_key, fits, may_fit

Ruling = Literal["pass", "block", "forbid", "drop", "confirm", "allow", "read"]
"""`pass` is for a plain read that no rule stops, and `block` for a foreign origin. The others are rules' actions."""
_STRICTEST_FIRST: tuple[Ruling, ...] = ("forbid", "drop", "confirm", "allow", "read", "pass")
_SAFE_METHODS = {"GET", "HEAD", "OPTIONS"}


def rule_on(request: Request, operations: list[Operation], session: SessionRequest) -> Ruling:
    """Returns the ruling on a request. A request is sent whole, so it gets the strictest ruling of its operations."""
    if request.origin not in session.allowed_origins:
        return "pass" if _is_asset(request, operations, session) else "block"
    rulings = {rule_on_operation(request, operation, session.policy.rules) for operation in operations}
    ruling = _strictest(rulings or {"confirm"})
    # The agent did not ask for a prefetch, so one that would need approval is dropped instead of held.
    return "drop" if ruling == "confirm" and request.is_prefetch else ruling


def rule_on_operation(request: Request, operation: Operation, rules: list[Rule]) -> Ruling:
    """Returns the strictest ruling of the rules that match. With no match, a plain read passes and the rest is held."""
    matched = {ruling for rule in rules if (ruling := _apply(rule, operation))}
    if _is_plain_read(request, operation):
        return _strictest(matched - {"read"} | {"pass"})
    return _strictest(matched or {"confirm"})


def _strictest(rulings: set[Ruling]) -> Ruling:
    return min(rulings, key=_STRICTEST_FIRST.index)


def _is_plain_read(request: Request, operation: Operation) -> bool:
    """Returns whether an operation is a GET, HEAD or OPTIONS that has no body, opens no socket and is no mutation."""
    is_safe = {operation.method, *operation.other_methods} <= _SAFE_METHODS
    return is_safe and not (request.body or request.header("upgrade") or operation.is_mutation)


def _is_asset(request: Request, operations: list[Operation], session: SessionRequest) -> bool:
    """Returns whether a request is a plain GET of a subresource from one of the policy's asset origins."""
    if request.origin not in session.policy.asset_origins or request.is_document or request.method != "GET":
        return False
    return all(_is_plain_read(request, each) and not each.other_methods for each in operations)


def _apply(rule: Rule, operation: Operation) -> Ruling | None:
    """Returns a rule's ruling on an operation, or None if the rule does not apply.

    A rule that lets something through must match however a server reads the request. A rule that stops
    something needs to match only one reading.
    """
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
    """Returns whether a `read` rule that matches an operation may pass it.

    A mutation says that it writes, so only a rule that names it as a mutation can pass it. A call that the gate
    could not decode passes only if the rule gives the id of its stored document.
    """
    if operation.doubt and not _pins_stored_document(rule, operation):
        return False
    if not operation.is_mutation:
        return True
    patterns = [pattern for pattern in rule.operation or () if pattern.startswith("mutation")]
    return bool(patterns) and fits(rule.model_copy(update={"operation": patterns}), operation)


def _pins_stored_document(rule: Rule, operation: Operation) -> bool:
    """Returns whether a rule gives the id of the GraphQL document that an operation calls.

    The gate cannot read a document that only the server holds, so its id is all that a rule can check.
    """
    ids = {name for name in operation.fields if field_key(name) in STORED_DOCUMENT}
    has_text = any(field_key(name) in ("query", "operations") for name in operation.fields)
    return bool(ids) and ids <= rule.fields.keys() and not has_text
