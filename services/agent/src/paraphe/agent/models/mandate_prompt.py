"""Holds the instructions and the tool that the model is given when it is asked for its mandate."""

from typing import Any

from paraphe.agent.models.prompt import Tool
from paraphe.contracts.mandates import Catalogue, ValueSpec, WriteSpec

INSTRUCTIONS = """\
You are about to do a task in a web application. First call mandate, to state every write that it needs: \
any other will be refused. If it only reads, state none.
Give one entry for each write, or one for all the records that must be looked up, \
with the values that the task itself gives, as the application would take them. \
Write ? for a value that must be looked up, worked out or corrected."""


def declaration(catalogue: Catalogue) -> Tool:
    properties = {name: _entries(spec) for name, spec in catalogue.items()}
    return {
        "name": "mandate",
        "description": "State the writes.",
        "parameters": {"type": "object", "properties": properties},
    }


def _entries(spec: WriteSpec) -> dict[str, Any]:
    values = {name: _value(about) for name, about in spec.values.items()}
    values["times"] = {"type": "integer", "description": "Default: 1, or any number if a value is ?."}
    return {"type": "array", "description": spec.title, "items": {"type": "object", "properties": values}}


def _value(spec: ValueSpec) -> dict[str, Any]:
    schema: dict[str, Any] = {"type": "string"}
    if about := " ".join(filter(None, [spec.about, "Only if it changes." if spec.optional else ""])):
        schema["description"] = about
    if spec.options:
        schema["enum"] = [*spec.options, "?"]
    return schema
