"""What to do with a request. No I/O here."""

import posixpath
import re
from fnmatch import fnmatchcase
from typing import Literal
from urllib.parse import unquote

from paraphe.browser.gate.fields import Pairs
from paraphe.browser.gate.proxy import Request
from paraphe.shared.browser_api import Rule, SessionRequest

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
    matched = {rule.action for rule in session.policy.rules if _matches(rule, methods, request.target, fields)}
    default: Ruling = "pass" if reads else "confirm"
    ruling = next((action for action in _STRICTEST_FIRST if action in matched), default)
    # Nobody asked for a speculative load, so nobody is asked about one that writes.
    return "drop" if ruling == "confirm" and "prefetch" in request.header("sec-purpose") else ruling


def _matches(rule: Rule, methods: set[str], target: str, fields: Pairs) -> bool:
    """A rule that lets through needs every reading of the request to fit; one that stops, any."""
    opens = rule.action == "allow"
    fits = all if opens else any
    pattern, path = rule.path.replace("[", "[[]").replace("?", "[?]"), unquote(target.partition("?")[0])
    canonical = posixpath.normpath(re.sub(r"/+", "/", re.sub(r";[^/]*", "", path.replace("\\", "/"))))
    if not opens:
        pattern, path, canonical = pattern.lower(), path.lower(), canonical.lower()
        methods = methods | {"GET"} if "HEAD" in methods else methods  # servers run GET's handler for HEAD

    def values(wanted: str) -> list[str | None]:
        return [value for name, value in fields if name.lstrip("?") == wanted] or [None]

    return (
        (rule.method is None or fits(method == rule.method.upper() for method in methods))
        and fits((fnmatchcase(path, pattern), any(fnmatchcase(canonical + end, pattern) for end in ("", "/"))))
        and all(fits(value == wanted for value in values(name)) for name, wanted in rule.fields.items())
    )
