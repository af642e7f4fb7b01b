"""What a database remembers of its adoption."""

from typing import Any

from pydantic import BaseModel

from paraphe.contracts.upkeep import LeaveOut
from paraphe.evaluator.slots.catalog import Connection, Table, read_tables, value_of
from paraphe.service.errors import InputError

FORMAT = 2


class Adoption(BaseModel):
    """The row of paraphe.adoption. format_2.sql explains its columns."""

    format: int
    shape: dict[str, Any]
    in_trial: bool
    proven_in: str | None = None
    leave_out: LeaveOut = LeaveOut()
    out_of_reach: list[str] = []

    async def tables(self, db: Connection) -> dict[int, Table]:
        """Those that it should cover, as they are now."""
        tables = await read_tables(db, self.leave_out)
        return {oid: table for oid, table in tables.items() if self._covers(table)}

    def _covers(self, table: Table) -> bool:
        if self.format == 1:
            return not table.of_extension
        return table.label not in self.out_of_reach


async def read_adoption(db: Connection) -> Adoption | None:
    if await value_of(db, "SELECT to_regclass('paraphe.adoption')") is None:
        return None
    row = await value_of(db, "SELECT to_jsonb(adoption) FROM paraphe.adoption")
    if row["format"] > FORMAT:
        raise InputError(f"{db.info.dbname} was adopted by a later version of Paraphe. Use that one.", "target")
    row.setdefault("in_trial", row["last_task"] is not None)  # all that format 1 knew
    return Adoption.model_validate(row)
