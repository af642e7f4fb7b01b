"""Describes what a request or a socket message asks the application to do, and tests it against rules."""

import posixpath
import re
from fnmatch import fnmatchcase
from typing import Literal

from pydantic import Field, field_validator

from paraphe.contracts.wire import Many, Pattern, Wire

Fields = dict[str, str | list[str]]
Pairs = list[tuple[str, str]]
BODY = "(body)"
"""A body that has no fields is shown as one field with this name."""
MESSAGE = "MESSAGE"
"""This stands for the method of a message on a WebSocket."""
_POSITION = re.compile(r"\[(\d+)\]\.(.*)", re.S)


def values_of(value: str | list[str]) -> list[str]:
    return value if isinstance(value, list) else [value]


class Operation(Wire):
    """Describes one form or REST call, JSON-RPC call, GraphQL operation, or element of a batch."""

    method: str
    """This is the effective method, such as PATCH for a POST that says `_method=patch`."""
    sent_as: str
    """This is the method on the wire."""
    other_methods: list[str] = []
    """Some servers would take one of these for the method instead."""
    path: str
    name: str | None = None
    """This is a JSON-RPC method, or `query NAME`, `mutation NAME` or `subscription NAME`."""
    short_name: str | None = None
    """If the parameters name a model and its method, `name` joins the two and this is the method alone."""
    other_names: list[str] = []
    """Some servers would take one of these for the name."""
    position: int | None = None
    """This is the operation's place in its batch, counted from 0."""
    fields: Fields = {}
    """These are the operation's own fields, the query's, and the headers that choose an action, such as
    `(SOAPAction)`.
    """
    doubt: Literal["name", "fields"] | None = None
    """This says which part could not be decoded, and so may be anything."""
    is_json: bool = Field(default=False, exclude=True, repr=False)
    """This is true if the fields are those of a JSON document, in which a repeated field is a list."""
    # The next two hold the request's bytes in forms that masking would miss, so they never leave the gate.
    other_fields: Pairs = Field(default=[], exclude=True, repr=False)
    """These are the fields that a server would find if it split the same bytes differently."""
    recoded_fields: Pairs = Field(default=[], exclude=True, repr=False)
    """These are the fields as read in other character sets than the page's."""

    @property
    def is_mutation(self) -> bool:
        return any(name.partition(" ")[0] == "mutation" for name in [self.name or "", *self.other_names])


class ValuePattern(Wire):
    """Matches a field's value by a regular expression."""

    pattern: Pattern
    """This regular expression must match the whole value."""


class OperationMatch(Wire):
    """Selects operations by their method, path, name and fields. Every part that is given must match."""

    method: str | None = Field(default=None, pattern=r"^[A-Za-z]+$")
    """This is the effective method, or MESSAGE for the messages of a WebSocket."""
    path: str = Field(default="*", pattern=r"^[/*]")
    """This is the URL's path, in which `*` stands for any text."""
    operation: Many | None = None
    """This is a JSON-RPC method, `query NAME` or `mutation NAME`, or a list of them. `*` stands for any text."""
    fields: dict[str, str | ValuePattern] = {}
    """Each of these fields must hold an exact value, or match `{pattern: REGEX}`."""

    @field_validator("operation")
    @classmethod
    def _names_something(cls, patterns: list[str] | None) -> list[str] | None:
        if patterns is not None and not (patterns and all(patterns)):
            raise ValueError("give at least one name, and no empty one")
        return patterns


def fits(match: OperationMatch, operation: Operation) -> bool:
    """Returns whether an operation matches, however a server reads the request. Use it to let something through."""
    if not all(glob(match.path, path) for path in _paths(operation.path, match.path)):
        return False
    if operation.method == MESSAGE and not (match.method or match.operation or match.fields):
        return False  # A path alone matches the opening of a socket, and not its messages.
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
    """Returns whether an operation matches as some server could read the request. Use it to stop something.

    With `other_routes`, the path is also tried without `/index.php` and without its extension.
    """
    pattern = match.path.lower()
    paths = _paths(operation.path.lower(), pattern, other_routes)
    if not any(glob(pattern, path) for path in paths):
        return False
    if match.operation and not _may_be_named(operation, match.operation):
        return False
    if operation.doubt == "fields":
        return True
    methods = {operation.method, operation.sent_as, *operation.other_methods}
    if "HEAD" in methods:  # Servers run GET's handler for HEAD.
        methods.add("GET")
    if match.method and match.method.upper() not in methods:
        return False
    conditions = _conditions(match, operation)
    if conditions is None:
        return False
    pairs = _pairs(operation.fields) + operation.other_fields + operation.recoded_fields
    return all(any(_holds(wanted, value) for value in _values(name, pairs)) for name, wanted in conditions)


def field_key(name: str) -> str:
    """Returns one key for all the names that some server takes for the same field.

    For example, `is_admin`, `is.admin`, `Is[admin` and `[is_admin]` have the same key.
    """
    name = name.lstrip("?").partition("\0")[0].lstrip(" []").replace("[]", "")
    name = re.sub(r"\]+(?=[\[.]|$)", "", name)
    return re.sub(r"[\[\]. ]", "_", name).casefold()


def _conditions(match: OperationMatch, operation: Operation) -> list[tuple[str, str | ValuePattern]] | None:
    """Returns the match's conditions on fields that apply to this operation.

    A name such as `[1].name` applies to one element of a batch. Returns None if the match has such names, and
    none is for this element.
    """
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
    """Returns whether the operation's name is certain and matches one of the patterns."""
    names = [name for name in (operation.name, operation.short_name) if name]
    return any(_names(pattern, name) and _ends_in_verb(pattern, name) for pattern in patterns for name in names)


def _may_be_named(operation: Operation, patterns: list[str]) -> bool:
    """Returns whether any name that the operation might have matches one of the patterns, in any case."""
    names = [name for name in (operation.name, operation.short_name, *operation.other_names) if name]
    return any(_names(pattern.lower(), name.lower()) for pattern in patterns for name in names)


def _names(pattern: str, name: str) -> bool:
    # With a space after it, an unnamed query fits `query *`.
    return glob(pattern, name) or glob(pattern, f"{name} ")


def _ends_in_verb(pattern: str, name: str) -> bool:
    """Returns whether a pattern's last word matches within the name's last dotted part, which is its verb.

    A `*` that ends a word must stop at a dot, so that `*.list_*` does not pass `product.list_price.delete`.
    """
    if "." not in name or not re.search(r"[^.*]\*$", pattern):
        return True
    start_of_verb = name.rindex(".") + 1
    return any(glob(pattern[:-1], name[:end]) for end in range(start_of_verb, len(name) + 1))


def glob(pattern: str, text: str) -> bool:
    """Returns whether a text matches a pattern in which only `*` is special."""
    return fnmatchcase(text, pattern.replace("[", "[[]").replace("?", "[?]"))


def _paths(path: str, pattern: str, other_routes: bool = False) -> list[str]:
    """Returns each way in which a server may read a path. A final slash is added where the pattern may want one."""
    without_parameters = re.sub(r";[^/]*", "", path.replace("\\", "/"))
    routes = [posixpath.normpath(re.sub(r"/+", "/", without_parameters))]
    if other_routes:
        # PHP serves /index.php/a as /a, and Rails /a.json as /a.
        routes.append(routes[0].replace("/index.php/", "/", 1))
        routes += [re.sub(r"\.[^/.]+$", "", route) for route in routes]
    return [path, *(route if glob(pattern, route) else f"{route}/" for route in routes)]
