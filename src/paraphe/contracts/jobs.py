"""Defines the part of a target that says when the application has finished writing."""

from pydantic import Field

from paraphe.contracts.wire import Wire


class Jobs(Wire):
    """Says how to wait for the rows that the application writes after it has answered."""

    pending: str | None = None
    """This query gives no row, 0 or false once every job is done."""
    wait: float | None = Field(default=None, ge=0, le=3600)
    """With `pending`, this is the most seconds to wait. Alone, it is how late a write's rows may come: 0 if never."""
