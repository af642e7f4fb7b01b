"""The part of a target that says when the application has finished writing."""

from pydantic import Field

from paraphe.contracts.wire import Wire


class Jobs(Wire):
    """What the application writes after it has answered."""

    pending: str | None = None
    """A query that gives no row, 0 or false once every job is done."""
    wait: float | None = Field(default=None, ge=0, le=3600)
    """With `pending`, the most seconds to wait. Alone, how long after a write its rows may come: 0 if never."""
