"""Adds the journal to a database, upgrades it, and removes it."""

import logging
from pathlib import Path

from psycopg.sql import SQL, Identifier
from psycopg.types.json import Jsonb

from paraphe.contracts.ignore import Ignore
from paraphe.contracts.upkeep import LeaveOut
from paraphe.evaluator.slots.adoption_state import FORMAT, Adoption, read_adoption
from paraphe.evaluator.slots.authorship import read_authorship
from paraphe.evaluator.slots.catalog import (
    Connection,
    Sequence,
    Table,
    differences,
    read_sequences,
    read_tables,
    shape_of,
    value_of,
)
from paraphe.evaluator.slots.connection import transaction
from paraphe.evaluator.slots.partial_reset import undo_transactions
from paraphe.evaluator.slots.privileges import check_privileges
from paraphe.evaluator.slots.reset import undo_journal, with_writers_paused
from paraphe.evaluator.slots.reset_rehearsal import rehearse
from paraphe.evaluator.slots.writers import OpenTransaction, Writers
from paraphe.service.errors import InputError

log = logging.getLogger(__name__)
# With ALWAYS, the triggers also record a session that has switched ordinary triggers off.
_TRIGGERS = """
    CREATE TRIGGER paraphe_rows AFTER INSERT OR UPDATE OR DELETE ON {0} FOR EACH ROW EXECUTE FUNCTION paraphe.record({1});
    CREATE TRIGGER paraphe_truncate BEFORE TRUNCATE ON {0} EXECUTE FUNCTION paraphe.record();
    ALTER TABLE {0} ENABLE ALWAYS TRIGGER paraphe_rows, ENABLE ALWAYS TRIGGER paraphe_truncate
"""
_DROP_TRIGGERS = "DROP TRIGGER paraphe_rows ON {0}; DROP TRIGGER paraphe_truncate ON {0}"
# These tables need their rows written column by column. paraphe.row_text, in format_2.sql, says why.
_WRITTEN_BY_COLUMN = """
    SELECT attrelid FROM pg_attribute JOIN pg_type ON pg_type.oid = atttypid
    WHERE attgenerated = 'v' OR ARRAY[atttypid, typbasetype] && ARRAY['xml', 'xml[]']::regtype[]::oid[]
"""
_OWNED = "SELECT oid FROM pg_class WHERE pg_has_role(relowner, 'USAGE') AND has_schema_privilege(relnamespace, 'USAGE')"


async def adopt(db: Connection, leave_out: LeaveOut | None = None) -> None:
    """Adds the journal to the database. Its data becomes the baseline, less what a trial has left in it."""
    leave_out = leave_out or LeaveOut()
    await check_privileges(db, leave_out)
    await _undo_trial(db)
    async with transaction(db):
        await _drop(db)
        await _run_file(db, "journal.sql")
        await _run_file(db, "format_2.sql")
        await _run_file(db, "format_3.sql")
        tables = await read_tables(db, leave_out)
        await _add_triggers(db, list(tables.values()))
        await rehearse(db, tables)
        await _keep_sequences(db, await read_sequences(db, leave_out))
        shape = await shape_of(db, await read_tables(db, leave_out), leave_out)
        await db.execute(
            "INSERT INTO paraphe.adoption (format, shape, leave_out) VALUES (%s, %s, %s)",
            (FORMAT, Jsonb(shape), Jsonb(leave_out.model_dump())),
        )


async def release(db: Connection) -> None:
    """Removes the journal. What a trial has left is undone first, since nothing could undo it afterwards."""
    await _undo_trial(db)
    async with transaction(db):
        await _drop(db)


async def upgrade(db: Connection, adoption: Adoption) -> None:
    """Brings an adoption to the current format. Its baseline, its journal and any change of shape stay."""
    if adoption.format == 1:
        await _upgrade_format_1(db, adoption)
    async with transaction(db):
        await _run_file(db, "format_3.sql")


async def _upgrade_format_1(db: Connection, adoption: Adoption) -> None:
    """Brings an adoption to format 2, which also journals the tables of extensions."""
    async with transaction(db):
        await _run_file(db, "format_2.sql")
        tables = (await read_tables(db, LeaveOut())).values()
        owned, by_column = await _oids(db, _OWNED), await _oids(db, _WRITTEN_BY_COLUMN)
        # A table's entries must all be written in one way.
        renewable = (by_column & owned) - await _oids(db, "SELECT DISTINCT relation FROM paraphe.journal")
        known = adoption.shape["tables"]
        renewed = [
            table for table in tables if table.oid in renewable and known.get(table.label) == table.shape
        ]
        added = [table for table in tables if table.of_extension and table.oid in owned]
        out_of_reach = [table.label for table in tables if table.of_extension and table.oid not in owned]
        for table in renewed:
            await db.execute(SQL(_DROP_TRIGGERS).format(table.identifier))
        await _add_triggers(db, [*renewed, *added])
        sequences = await read_sequences(db, LeaveOut())
        await _keep_sequences(db, [each for each in sequences if each.of_extension and each.oid in owned])
        now = await read_tables(db, LeaveOut())
        shapes = known | {table.label: now[table.oid].shape for table in (*renewed, *added)}
        await db.execute(
            "UPDATE paraphe.adoption SET shape = %s, out_of_reach = %s",
            (Jsonb(adoption.shape | {"tables": shapes}), out_of_reach),
        )
    if out_of_reach:
        log.warning("In %s, another role owns %s, which stay unjournaled.", db.info.dbname, out_of_reach)


async def check_trial_can_be_undone(db: Connection, adoption: Adoption) -> None:
    """Raises InputError if the schema has changed so that the journal may lack some of a trial's writes.

    A new table is no obstacle while it is empty.
    """
    tables = {}
    for oid, table in (await adoption.tables(db)).items():
        is_new = table.label not in adoption.shape["tables"]
        if not is_new or await _has_rows(db, table):
            tables[oid] = table
    now = await shape_of(db, tables, adoption.leave_out) | {"database": adoption.shape["database"]}
    if changed := differences(adoption.shape, now):
        raise InputError(
            f"{db.info.dbname} still holds what a trial wrote, and its schema has changed ({'; '.join(changed[:5])}), "
            "so the journal cannot undo it all. Nothing was changed. Empty or drop the tables that were added and "
            "try again, or restore this copy from a dump. To keep the data as it is, run: DROP SCHEMA paraphe CASCADE",
            "target",
        )


async def _undo_trial(db: Connection) -> None:
    """Undoes a trial that was never reset. What was written outside that trial stays."""
    adoption = await read_adoption(db)
    if adoption is None or not adoption.in_trial:
        return
    await check_trial_can_be_undone(db, adoption)
    if adoption.format < FORMAT:
        await upgrade(db, adoption)
    tables = await read_tables(db, adoption.leave_out)

    async def undo(lingering: list[OpenTransaction]) -> None:
        found = await read_authorship(db)
        if found.outside or (found.excused and adoption.marked_at is None):
            await undo_transactions(db, tables, [*found.own, *found.late])
        else:
            await undo_journal(db, tables, lingering)

    await with_writers_paused(db, tables, Writers(db, Ignore()), undo)


async def _has_rows(db: Connection, table: Table) -> bool:
    async with transaction(db):
        return bool(await value_of(db, f"SELECT EXISTS (SELECT FROM ONLY {table.identifier.as_string()})"))


async def _drop(db: Connection) -> None:
    """Drops the schema `paraphe`, unless it holds no adoption and so belongs to somebody else."""
    if await read_adoption(db):
        await db.execute("DROP SCHEMA paraphe CASCADE")


async def _add_triggers(db: Connection, tables: list[Table]) -> None:
    by_column = await _oids(db, _WRITTEN_BY_COLUMN)
    for table in tables:
        argument = SQL("'by column'" if table.oid in by_column else "")
        await db.execute(SQL(_TRIGGERS).format(table.identifier, argument))


async def _keep_sequences(db: Connection, sequences: list[Sequence]) -> None:
    keep = SQL("INSERT INTO paraphe.sequences SELECT tableoid, last_value, is_called FROM {}")
    for sequence in sequences:
        await db.execute(keep.format(Identifier(sequence.schema, sequence.name)))


async def _run_file(db: Connection, name: str) -> None:
    await db.execute(Path(__file__).with_name(name).read_bytes())


async def _oids(db: Connection, query: str) -> set[int]:
    return {oid for (oid,) in await (await db.execute(query)).fetchall()}
