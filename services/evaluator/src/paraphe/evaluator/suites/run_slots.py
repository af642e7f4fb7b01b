"""Gives a loaded suite the slots that one run plays on, in place of those that its target lists."""

from dataclasses import replace

from paraphe.contracts.agent import BUNDLED_TARGET
from paraphe.contracts.copies import NAME_VARIABLE, Copy
from paraphe.contracts.target import Slot
from paraphe.evaluator.suites.loading import Application, Loaded, load_target
from paraphe.evaluator.suites.sources import Bundle, Source
from paraphe.service.errors import InputError
from paraphe.service.settings import ALL_SLOT_DATABASES, SLOT_DATABASES


def with_run_slots(loaded: Loaded, bundle: Bundle, jobs: int | None) -> Loaded:
    """Returns the suite on the bundle's copies if it has any, or on as many of Comptoir's slots as there are jobs."""
    application, copies = loaded.application, bundle.copies
    if application.name == BUNDLED_TARGET:
        if copies:
            raise InputError("The stack itself makes Comptoir's slots: give `jobs` alone.", "copies")
        return replace(loaded, application=_grown(application, jobs or 0))
    if not copies:
        return loaded
    origins, databases = {copy.origin for copy in copies}, {copy.database for copy in copies}
    if min(len(origins), len(databases)) < len(copies):
        raise InputError("Two copies have the same origin or the same database.", "copies")
    application = _on_copies(application, copies)
    readings = {}
    if f"${{{NAME_VARIABLE}:-" in bundle.files[application.name]:
        for slot in application.target.slots:
            named = bundle.model_copy(
                update={"variables": bundle.variables | {NAME_VARIABLE: slot.database_name}}
            )
            readings[slot.name] = _on_copies(load_target(application.name, Source(named), None), copies)
    return replace(loaded, application=application, on_copies=readings)


def _on_copies(application: Application, copies: list[Copy]) -> Application:
    return replace(application, target=application.target.on_copies(copies))


def _grown(comptoir: Application, count: int) -> Application:
    slots = comptoir.target.slots
    added = [_comptoir_slot(slots[0], name) for name in ALL_SLOT_DATABASES[len(SLOT_DATABASES) : count]]
    return replace(comptoir, target=comptoir.target.model_copy(update={"slots": [*slots, *added]}))


def _comptoir_slot(first: Slot, database: str) -> Slot:
    headers = {"X-Dossier": database.removeprefix("backoffice_")}
    return first.on_database(database).model_copy(update={"headers": headers})
