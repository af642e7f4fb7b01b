"""Holds the instructions and the tool that the model is given when it is asked for its mandate."""

from typing import Any

from paraphe.agent.models.prompt import Tool
from paraphe.contracts.catalogue import Catalogue, ValueSpec, WriteSpec

Columns = dict[str, list[str]]
"""This gives the columns of each table whose records can be narrowed. It is empty if there is no database to ask."""

_INSTRUCTIONS = """\
You are about to do a task in a web application. First call mandate, to state every write that it needs: \
any other will be refused. If it only reads, state none.
Give one entry for each write, or one for all the records that must be looked up, \
with the values that the task itself gives, as the application would take them. \
Write ? for a value that must be looked up, worked out or corrected."""
_NARROWING = """\
If the task describes records and does not name them, write ? and narrow it with where: \
the value's name, a column and a text, as in ["order.status=Waiting"]. \
Give only equalities that the task states. For a column that refers to another record, give that record's name. Columns:"""


def instructions(columns: Columns) -> str:
    tables = [f"{table}: {', '.join(names)}" for table, names in columns.items()]
    return "\n".join([_INSTRUCTIONS, _NARROWING, *tables] if tables else [_INSTRUCTIONS])


def declaration(catalogue: Catalogue, columns: Columns) -> Tool:
    properties = {name: _entries(spec, can_narrow=bool(columns)) for name, spec in catalogue.items()}
    return {
        "name": "mandate",
        "description": "State the writes.",
        "parameters": {"type": "object", "properties": properties},
    }


def _entries(spec: WriteSpec, can_narrow: bool) -> dict[str, Any]:
    values = {name: _value(about) for name, about in spec.values.items()}
    if can_narrow and spec.records:
        values["where"] = {"type": "array", "items": {"type": "string"}}
    values["times"] = {"type": "integer", "description": "Default: 1, or any number if a value is ?."}
    return {"type": "array", "description": spec.title, "items": {"type": "object", "properties": values}}


def _value(spec: ValueSpec) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": "string"}
    of_record = f"One of {spec.record.table}, by its {' and '.join(spec.record.name)}." if spec.record else ""
    if about := " ".join(filter(None, [of_record, spec.about, "Only if it changes." if spec.optional else ""])):
        schema["description"] = about
    if spec.options:
        schema["enum"] = [*spec.options, "?"]
    return schema
