"""Warns, before a target is used for live work, of the operations on which a mandate should not be trusted."""

import re

from paraphe.contracts.catalogue import Catalogue, WriteSpec, placeholders_in
from paraphe.evaluator.runs.proofs import Standing

# Only a proof can tell what a field does. A name is enough for a warning.
_LIKE_A_KEY = re.compile(r"(?i:(^|[^a-z])(id|ids|pk|keys?|uuid|ref|reference|selected)([^a-z]|$))|[a-z]Ids?$")
_HOW_TO_PROVE = "paraphe check SUITE --mandate"


def catalogue_warnings(catalogue: Catalogue, standings: dict[str, Standing]) -> list[str]:
    """Returns the warnings about a catalogue. `standings` gives the outcome of the latest proof for each digest."""
    warnings, unproven = [], []
    for name, spec in catalogue.items():
        standing = standings.get(spec.digest, "unproven")
        if standing == "loose":
            warnings.append(
                f"The operation {name} failed its last proof: a mandate for it also pins other writes, as when a "
                f"record's key is ignored. Correct it, then run: {_HOW_TO_PROVE}"
            )
        elif standing == "unproven":
            unproven.append(name)
            warnings += [
                f"The operation {name} {sign}, so a mandate for one record may pin them all."
                for sign in _signs(spec)
            ]
    if unproven:
        warnings.append(
            f"These operations have never been proven on this stack: {', '.join(unproven)}. Run: {_HOW_TO_PROVE}"
        )
    return warnings


def _signs(spec: WriteSpec) -> list[str]:
    """Returns a phrase for each sign that an operation leaves its record's key unchecked."""
    is_a_call = all(route.operation for route in spec.match)  # A JSON-RPC call has an `id` of its own.
    ignored = [*spec.ignore, *(field for route in spec.match for field in route.ignore)]
    keys = [field for field in ignored if _LIKE_A_KEY.search(field) and not (is_a_call and field == "id")]
    signs = [f"ignores {field}, which may be a record's key" for field in keys]
    signs += ["ignores every field that it does not name"] * ("*" in ignored)
    signs += [
        f"has a `*` in {route.path}, which may stand for a record's key"
        for route in spec.match
        if "/*" in route.path
    ]
    is_unkeyed = any("where" in entry and not placeholders_in(entry["where"]) for entry in spec.changes)
    return signs + ["changes a row that none of its values names"] * is_unkeyed
