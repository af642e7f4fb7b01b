"""What a request or a socket message asks the application to do, and whether a match names it."""

import posixpath
import re
from fnmatch import fnmatchcase
from typing import Literal

from pydantic import Field, field_validator

from paraphe.contracts.wire import Many, Pattern, Wire

Fields = dict[str, str | list[str]]
Pairs = list[tuple[str, str]]
BODY = "(body)"
"""The name under which a body that has no fields is shown."""
MESSAGE = "MESSAGE"
"""The method of a message on a WebSocket."""
_POSITION = re.compile(r"\[(\d+)\]\.(.*)", re.S)


def values_of(value: str | list[str]) -> list[str]:
    return value if isinstance(value, list) else [value]


class Operation(Wire):
    """A form or REST call, a JSON-RPC call, a GraphQL operation, or one element of a batch."""

    method: str
    """The effective method: PATCH for a POST that says `_method=patch`."""
    sent_as: str
    """The method on the wire."""
    other_methods: list[str] = []
    """What some servers would take for the method instead."""
    path: str
    name: str | None = None
    """A JSON-RPC method, or `query NAME`, `mutation NAME` or `subscription NAME`."""
    short_name: str | None = None
    """Where the parameters name a model and its method, `name` joins them and this is the method alone."""
    other_names: list[str] = []
    """What some servers would take for the name."""
    position: int | None = None
    """Its place in a batch, from 0."""
    fields: Fields = {}
    """Its own, with the query's and with the headers that choose an action, such as `(SOAPAction)`."""
    doubt: Literal["name", "fields"] | None = None
    """What could not be decoded, and so may be anything."""
    # These two repeat the request's bytes in forms that masking would miss, so they stay in the gate.
    other_fields: Pairs = Field(default=[], exclude=True, repr=False)
    """What servers that split the same bytes differently would find."""
    recoded_fields: Pairs = Field(default=[], exclude=True, repr=False)
    """The fields in character sets other than the page's."""

    @property
    def is_mutation(self) -> bool:
        return any(name.partition(" ")[0] == "mutation" for name in [self.name or "", *self.other_names])


class ValuePattern(Wire):
    pattern: Pattern
    """A regular expression for the whole value."""


class OperationMatch(Wire):
    """Names some operations. Every part that is given must hold."""

    method: str | None = Field(default=None, pattern=r"^[A-Za-z]+$")
    """The effective method, or MESSAGE for the messages of a WebSocket."""
    path: str = Field(default="*", pattern=r"^[/*]")
    """`*` stands for any text."""
    operation: Many | None = None
    """A JSON-RPC method, `query NAME` or `mutation NAME`, or a list of them. `*` stands for any text."""
    fields: dict[str, str | ValuePattern] = {}
    """Each is an exact value, or `{pattern: REGEX}`."""

    @field_validator("operation")
    @classmethod
    def _names_something(cls, patterns: list[str] | None) -> list[str] | None:
        if patterns is not None and not (patterns and all(patterns)):
            raise ValueError("give at least one name, and no empty one")
        return patterns


def fits(match: OperationMatch, operation: Operation) -> bool:
    """Whether it matches however a server reads the request. Use this to let something through."""
    if not all(glob(match.path, path) for path in _paths(operation.path, match.path)):
        return False
    if operation.method == MESSAGE and not (match.method or match.operation or match.fields):
        return False  # a path alone names the socket, and not what is said on it
    if operation.doubt == "fields":
        return not (match.method or match.operation or match.fields)
    if match.method and {operation.method, *operation.other_methods} != {match.method.upper()}:
        return False
    if match.operation and not _is_named(operation, match.operation):
        return False
    conditions = _conditions(match, operation)
    if conditions is None:
        return False
    pairs = _pairs(operation.fields) + operation.other_fields
    for name, wanted in conditions:
        is_sent = name in operation.fields or f"?{name}" in operation.fields
        if not is_sent or not all(_holds(wanted, value) for value in _values(name, pairs)):
            return False
    return True


def may_fit(match: OperationMatch, operation: Operation, other_routes: bool = True) -> bool:
    """Whether it matches as some server reads the request. Use this to stop something."""
    pattern = match.path.lower()
    paths = _paths(operation.path.lower(), pattern, other_routes)
    if not any(glob(pattern, path) for path in paths):
        return False
    if match.operation and not _may_be_named(operation, match.operation):
        return False
    if operation.doubt == "fields":
        return True
    methods = {operation.method, operation.sent_as, *operation.other_methods}
    if "HEAD" in methods:  # servers run GET's handler for HEAD
        methods.add("GET")
    if match.method and match.method.upper() not in methods:
        return False
    conditions = _conditions(match, operation)
    if conditions is None:
        return False
    pairs = _pairs(operation.fields) + operation.other_fields + operation.recoded_fields
    return all(any(_holds(wanted, value) for value in _values(name, pairs)) for name, wanted in conditions)


def field_key(name: str) -> str:
    """The same for names that some server takes for one field: `is_admin`, `is.admin`, `Is[admin`, `[is_admin]`."""
    name = name.lstrip("?").partition("\0")[0].lstrip(" []").replace("[]", "")
    name = re.sub(r"\]+(?=[\[.]|$)", "", name)
    return re.sub(r"[\[\]. ]", "_", name).casefold()


def _conditions(match: OperationMatch, operation: Operation) -> list[tuple[str, str | ValuePattern]] | None:
    """`[1].name` speaks of one element of a batch. None if the match speaks of other elements only."""
    common, own, has_positions = [], [], False
    for name, wanted in match.fields.items():
        found = _POSITION.fullmatch(name)
        if found is None or name in operation.fields:
            common.append((name, wanted))
            continue
        has_positions = True
        if found[1] == str(operation.position):
            own.append((found[2], wanted))
    return None if has_positions and not own else common + own


def _pairs(fields: Fields) -> Pairs:
    return [(name, value) for name, values in fields.items() for value in values_of(values)]


def _values(wanted: str, pairs: Pairs) -> list[str]:
    key = field_key(wanted)
    return [value for name, value in pairs if field_key(name) == key]


def _holds(wanted: str | ValuePattern, value: str) -> bool:
    if isinstance(wanted, ValuePattern):
        return re.fullmatch(wanted.pattern, value, re.S) is not None
    return wanted == value


def _is_named(operation: Operation, patterns: list[str]) -> bool:
    names = [name for name in (operation.name, operation.short_name) if name]
    return any(_names(pattern, name) and _ends_in_verb(pattern, name) for pattern in patterns for name in names)


def _may_be_named(operation: Operation, patterns: list[str]) -> bool:
    names = [name for name in (operation.name, operation.short_name, *operation.other_names) if name]
    return any(_names(pattern.lower(), name.lower()) for pattern in patterns for name in names)


def _names(pattern: str, name: str) -> bool:
    # With a space after it, an unnamed query fits `query *`.
    return glob(pattern, name) or glob(pattern, f"{name} ")


def _ends_in_verb(pattern: str, name: str) -> bool:
    """A `*` that ends a word stops at a dot: `*.list_*` must not pass `product.list_price.delete`."""
    if "." not in name or not re.search(r"[^.*]\*$", pattern):
        return True
    start_of_verb = name.rindex(".") + 1
    return any(glob(pattern[:-1], name[:end]) for end in range(start_of_verb, len(name) + 1))


def glob(pattern: str, text: str) -> bool:
    """Only `*` is special."""
    return fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))


def _paths(path: str, pattern: str, other_routes: bool = False) -> list[str]:
    """Each way in which a server may read a path. A final slash is added where the pattern wants one."""
    without_parameters = re.sub(r";[^/]*", "", path.replace("\\", "/"))
    routes = [posixpath.normpath(re.sub(r"/+", "/", without_parameters))]
    if other_routes:
        # PHP serves /index.php/a as /a, and Rails /a.json as /a.
        routes.append(routes[0].replace("/index.php/", "/", 1))
        routes += [re.sub(r"\.[^/.]+$", "", route) for route in routes]
    return [path, *(route if glob(pattern, route) else f"{route}/" for route in routes)]
