"""Defines a probe, which is an altered copy of a held request that is tried on a slot."""

from typing import Literal

from paraphe.contracts.catalogue import Catalogue
from paraphe.contracts.mandates import CheckedGrant, Coverage
from paraphe.contracts.readings import CoveredWrite
from paraphe.contracts.wire import Wire


class FormField(Wire):
    """Describes a field of the form that a held request was sent from."""

    kind: Literal["shown", "hidden", "button"]
    label: str = ""
    choices: dict[str, str] = {}
    """This maps each value that a list, a box or a button offers to what a person reads for it."""


class HeldForm(Wire):
    """Describes the form behind a held request, including the boxes and the buttons that it did not send."""

    fields: dict[str, FormField] = {}
    tokens: list[str] = []
    """These fields of the request hold the session's own token, so they need no entry in a catalogue."""


class Alteration(Wire):
    """Says how a probe differs from the held request. With nothing given, it is the same request."""

    method: str | None = None
    path: str | None = None
    fields: dict[str, list[str]] = {}
    """These fields get these values, and are added if need be. A field with no value is left out."""
    position: int | None = None
    """In a batch, the fields are those of this element."""


class Probe(Wire):
    """Asks the gate how a mandate would cover an altered request, and to send it. The held request stays held."""

    alteration: Alteration = Alteration()
    operations: Catalogue = {}
    grants: list[CheckedGrant] = []
    send: bool = False


class ProbeResult(Wire):
    """Reports how a mandate covers a probe, and what the application answered to it."""

    coverage: Coverage
    writes: list[CoveredWrite] = []
    doubts: list[str] = []
    """These fields and values keep the request from being pinned."""
    status: int | None = None
    """This is the HTTP status of the answer. There is none if the probe was not sent, or got no answer."""
