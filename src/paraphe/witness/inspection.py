"""Tries a witness's role when its target is registered."""

from contextlib import aclosing

from paraphe.contracts.catalogue import Catalogue, WriteSpec
from paraphe.rows.operation_changes import read_change
from paraphe.service.errors import InputError
from paraphe.witness.connection import Reader, WitnessDatabase, WitnessError
from paraphe.witness.selecting import now

_WRITABLE_TABLES = b"""
    SELECT c.oid::regclass::text FROM pg_class c JOIN pg_namespace n ON n.oid = relnamespace
    WHERE relkind IN ('r', 'p') AND nspname !~ '^(pg_|information_schema$)' AND has_schema_privilege(n.oid, 'USAGE')
        AND (has_any_column_privilege(c.oid, 'INSERT, UPDATE') OR has_table_privilege(c.oid, 'DELETE, TRUNCATE'))
    ORDER BY 1 LIMIT 4
"""


async def inspect_witness(address: str, catalogue: Catalogue) -> list[str]:
    """Returns the warnings about a witness. Raises InputError, which says all that it lacks, if it cannot serve."""
    try:
        async with aclosing(WitnessDatabase(address)) as database, database.reading() as reader:
            if faults := await _faults(reader, catalogue):
                raise InputError("\n".join(f"live.database: {fault}" for fault in faults), "database")
            return await _warnings(reader, catalogue)
    except WitnessError as error:
        raise InputError(
            f"live.database: {error} It is the agent service that must reach it.", "database"
        ) from None


def tables_of(catalogue: Catalogue) -> dict[str, set[str]]:
    """Returns the tables that a witness reads, with the columns that the catalogue names in each."""
    tables: dict[str, set[str]] = {}
    for spec in catalogue.values():
        for record in spec.records.values():
            tables.setdefault(record.table, set()).update(
                record.name, record.references, filter(None, [record.key])
            )
            for other in record.references.values():
                tables.setdefault(other, set())
        for change in (change for change in map(read_change, spec.changes) if not change.optional):
            tables.setdefault(change.table, set()).update(change.where, change.set)
    return tables


async def _faults(reader: Reader, catalogue: Catalogue) -> list[str]:
    faults, unreadable = [], []
    for name, columns in tables_of(catalogue).items():
        try:
            table = await reader.shape(name)
        except InputError:
            faults.append(f"the database has no table {name}.")
            continue
        faults += filter(None, map(table.lacks, sorted(columns)))
        unreadable += [name] * (not table.is_readable)
    if unreadable:
        names = ", ".join(unreadable)
        faults.append(f"its role cannot read {names}. As their owner, run: GRANT SELECT ON {names} TO <role>")
    if not faults:
        for name, spec in catalogue.items():
            faults += [f"{name}: {fault}" for fault in await _faults_of_records(reader, spec)]
    return faults


async def _faults_of_records(reader: Reader, spec: WriteSpec) -> list[str]:
    tables = [(record, await reader.shape(record.table)) for record in spec.records.values()]
    known = {column for _, table in tables for column in table.columns}
    return [
        *(
            f"{table.name} has no primary key of one column, so its `record` needs `key`."
            for record, table in tables
            if not (record.key or table.primary_key)
        ),
        *(
            f"`columns` names {column}, which none of its records has."
            for column in spec.columns.values()
            if column and column not in known
        ),
    ]


async def _warnings(reader: Reader, catalogue: Catalogue) -> list[str]:
    warnings = []
    if writable := [name for (name,) in await reader.fetch(_WRITABLE_TABLES)]:
        names = ", ".join(writable[:3]) + ", …" * (len(writable) > 3)
        warnings.append(
            f"The role of live.database can write to {names}. Paraphe only reads: give it a role with SELECT alone."
        )
    if hidden := [name for name in tables_of(catalogue) if (await reader.shape(name)).may_hide_rows]:
        warnings.append(
            f"live.database may not show every row of {', '.join(hidden)}, because of row-level security, "
            "or because it is only a copy. "
            "A write that is not found there will be unknown."
        )
    if (await now(reader)).is_on_replica:
        warnings.append(
            "live.database is a replica, which may be late. It can miss a colleague's edit, "
            "and a write that it does not show will be unknown."
        )
    if not catalogue:
        warnings.append("The target has no `operations`, so live.database cannot name or confirm any write.")
    elif vague := [name for name, spec in catalogue.items() if not spec.changes]:
        warnings.append(
            f"These operations have no `changes`, so they may not be confirmed: {', '.join(vague)}."
        )
    return warnings
