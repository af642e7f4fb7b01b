"""Before any write is released, the slot's URL must be shown to serve its database."""

import secrets

from paraphe.contracts.browser import Login
from paraphe.contracts.target import Slot, Target
from paraphe.evaluator.slots.journal import Journal
from paraphe.service.errors import InputError


async def plant_marker(journal: Journal, target: Target, slot: Slot) -> Login | None:
    """The login to use. If the target has a marker, it succeeds only where a fresh one is shown."""
    marker = f"paraphe-marker-{secrets.token_hex(4)}"
    if target.marker:
        await journal.seed([target.marker.seed], {"marker": marker})
    return target.marked_login(slot, marker)


async def check_proof(journal: Journal, target: Target, slot: Slot, before_login: str) -> None:
    if not target.marker and not await journal.entries(before_login):
        raise InputError(
            f"Logging in at {slot.url} wrote nothing to {slot.name}, so that URL may serve another database. "
            "No write was released. Correct the slot, or give the target a `marker` if its login writes nothing.",
            "target",
        )
