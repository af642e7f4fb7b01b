"""Moves a slot's sequences on, so that an experiment can tell which values are drawn from them."""

from paraphe.evaluator.slots.catalog import Connection

# Each sequence moves by an amount of its own, so that two of them do not give the same number by chance.
_MOVE_ON = """
    SELECT setval(name, (value + step)::bigint) FROM (
        SELECT name, value::numeric, seqmin, seqmax, seqincrement * (100 + 37 * row_number() OVER (ORDER BY name)) AS step
        FROM paraphe.sequences JOIN pg_sequence ON seqrelid = name
    ) AS moves WHERE value + 2 * step BETWEEN seqmin AND seqmax
"""


async def move_sequences_on(db: Connection) -> None:
    """Moves each sequence that a reset rewinds, unless it is close to its end."""
    await db.execute(_MOVE_ON)
