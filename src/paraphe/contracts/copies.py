"""Defines the copies of an application that are made on demand, each on a clone of its adopted database."""

import re
from copy import deepcopy
from typing import Any
from urllib.parse import quote, urlsplit, urlunsplit

from psycopg.conninfo import make_conninfo
from pydantic import Field

from paraphe.contracts.wire import Origin, Wire, origin_of

NAME_VARIABLE = "PARAPHE_SLOT_DATABASE_NAME"
"""A copy's command finds its database's name here. So does the target, for an application whose URLs hold that name."""
_DATABASE_URL = re.compile(r"(postgres(?:ql)?://(?:[^@/]*@)?[^/?]*)[^?]*(?:\?(.*))?", re.DOTALL)


class Copies(Wire):
    """Says how to start the application on a clone of the first slot's database."""

    command: str = Field(pattern=r"\S")
    """This shell command serves the database PARAPHE_SLOT_DATABASE on the port PARAPHE_SLOT_PORT, until it is ended.

    It runs in the target's folder, on the machine where `paraphe` was typed. The shell expands its variables.
    """
    start_timeout: float = Field(default=180, gt=0, le=3600)
    """A copy must answer within this many seconds."""


class Copy(Wire):
    """Names a running copy. All else about it is as for the target's first slot: path, headers and database server."""

    origin: Origin
    database: str = Field(min_length=1, max_length=63, pattern=r"^[^\x00]+$")
    """This is the name of the copy's database."""


def with_database_name(address: str, name: str) -> str:
    """Returns the address of another database on the same server. A URL stays a URL, since applications expect one."""
    url = _DATABASE_URL.fullmatch(address)
    if url is None:
        return make_conninfo(address, dbname=name)
    parameters = [each for each in (url[2] or "").split("&") if each and not each.startswith("dbname=")]
    return f"{url[1]}/{quote(name, safe='')}?{'&'.join(parameters)}".removesuffix("?")


def is_loopback(url: str) -> bool:
    """Returns whether a URL names the machine on which it is opened."""
    host = urlsplit(url).hostname or ""
    return host in ("127.0.0.1", "::1", "localhost") or host.endswith(".localhost")


def moved(url: str, old_origin: str, new_origin: str) -> str:
    """Returns the URL on the new origin if it is on the old one, and otherwise as it is."""
    if origin_of(url) != old_origin:
        return url
    return new_origin + urlunsplit(urlsplit(url)._replace(scheme="", netloc=""))


def moved_state(state: dict[str, Any], old_origin: str, new_origin: str) -> dict[str, Any]:
    """Returns a browser's storage state in which the new origin has the cookies and the storage of the old one."""
    state = deepcopy(state)
    old_host, new_host = urlsplit(old_origin).hostname, urlsplit(new_origin).hostname
    for store in _entries(state, "origins", "origin"):
        store["origin"] = moved(store["origin"], old_origin, new_origin)
    for cookie in _entries(state, "cookies", "domain") if old_host != new_host else ():
        domain = cookie["domain"]
        if domain == old_host or (domain.startswith(".") and f".{old_host}".endswith(domain)):
            state["cookies"].append(cookie | {"domain": new_host})
    return state


def _entries(state: dict[str, Any], part: str, key: str) -> list[dict[str, Any]]:
    """Returns the entries of a state's part that have a text under `key`. The browser service judges the others."""
    entries = state[part] if isinstance(state.get(part), list) else []
    return [entry for entry in entries if isinstance(entry, dict) and isinstance(entry.get(key), str)]
