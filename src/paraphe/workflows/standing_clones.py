"""Makes the clones that a cluster's copies serve."""

import asyncio

from paraphe.contracts.target import Slot
from paraphe.evaluator.slots.standing_clones import keep_clones


def keep_clones_of(database: str, count: int) -> list[str]:
    """Leaves exactly `count` numbered clones of the adopted database at that address, and returns their names."""
    template = Slot(url="http://unused.invalid/", database=database)  # Cloning opens no page.
    return asyncio.run(keep_clones(template, count))
