"""What to do with a request. No I/O here."""

import posixpath
import re
from fnmatch import fnmatchcase
from typing import Literal
from urllib.parse import unquote

from paraphe.browser.gate.fields import Pairs, hides_fields
from paraphe.browser.gate.proxy import Request
from paraphe.contracts.browser import Rule, SessionRequest

Ruling = Literal["pass", "block", "forbid", "drop", "confirm", "allow"]
_STRICTEST_FIRST: tuple[Ruling, ...] = ("forbid", "drop", "confirm", "allow")
_READS = {"GET", "HEAD", "OPTIONS"}


def rule_on(request: Request, fields: Pairs, session: SessionRequest) -> Ruling:
    # Frameworks let a header or a field replace the method, so each one that is named counts.
    methods = {request.method, *(value for name, value in fields if name.lstrip("?") == "_method")}
    methods = {method.upper() for method in methods if method}
    reads = methods <= _READS and not request.body and not request.header("upgrade")
    if request.origin not in session.allowed_origins:
        is_asset = request.origin in session.policy.asset_origins and methods == {"GET"}
        return "pass" if is_asset and reads and not request.is_document else "block"
    known = None if hides_fields(request, fields) else fields
    matched = {rule.action for rule in session.policy.rules if _matches(rule, methods, request.target, known)}
    default: Ruling = "pass" if reads else "confirm"
    ruling = next((action for action in _STRICTEST_FIRST if action in matched), default)
    # Nobody asked for a speculative load, so nobody is asked about one that writes.
    return "drop" if ruling == "confirm" and "prefetch" in request.header("sec-purpose") else ruling


def _matches(rule: Rule, methods: set[str], target: str, fields: Pairs | None) -> bool:
    """A rule that lets through needs every reading of the request to fit; one that stops, any."""
    opens = rule.action == "allow"
    fits = all if opens else any
    if not fits(_path_readings(rule, unquote(target.partition("?")[0]))):
        return False
    if fields is None:  # unreadable: it may name any method, and hold any field
        return not opens or (rule.method is None and not rule.fields)
    if not opens and "HEAD" in methods:  # servers run GET's handler for HEAD
        methods = methods | {"GET"}

    def values(wanted: str) -> list[str | None]:
        return [value for name, value in fields if name.lstrip("?") == wanted] or [None]

    return (rule.method is None or fits(method == rule.method.upper() for method in methods)) and all(
        fits(value == wanted for value in values(name)) for name, wanted in rule.fields.items()
    )


def _path_readings(rule: Rule, path: str) -> list[bool]:
    """Whether the rule's path matches, for each way in which a server may read the request's."""
    pattern = rule.path.replace("[", "[[]").replace("?", "[?]")
    if rule.action != "allow":
        pattern, path = pattern.lower(), path.lower()
    routes = [posixpath.normpath(re.sub(r"/+", "/", re.sub(r";[^/]*", "", path.replace("\\", "/"))))]
    if rule.action in ("forbid", "confirm"):
        # PHP serves /index.php/a as /a, and Rails /a.json as /a.
        routes.append(routes[0].replace("/index.php/", "/", 1))
        routes += [re.sub(r"\.[^/.]+$", "", route) for route in routes]
    return [
        fnmatchcase(path, pattern),
        *(any(fnmatchcase(route + end, pattern) for end in ("", "/")) for route in routes),
    ]
